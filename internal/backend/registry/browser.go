package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/backend/measured"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
)

func checkBrowser(target string, _ readFunc) error {
	if _, _, known := measured.Lookup(target); !known {
		return fmt.Errorf("target %s must be browser:webgpu or browser:webgl, with or without /DEVICE-NAME", target)
	}
	return nil
}

func canonicalBrowser(detail string) string {
	api, _, _ := strings.Cut(detail, "/")
	return strings.ToLower(api) + detail[len(api):]
}

// An OtherPage is the error for pages that a target names, none of which has the device that it is bound to.
type OtherPage struct {
	// Target picks one of them.
	Target      string
	bound, here string
}

func (e *OtherPage) Error() string {
	return fmt.Sprintf("the sweep is bound to %s, and the page here has another GPU, browser or timer: %s", e.bound, e.here)
}

// PageFor returns the target that picks a visible page with a binding's fingerprint. With no fingerprint, any will do that the target names.
func PageFor(target string, bound targetinfo.Description) (string, error) {
	api, name, _ := measured.Lookup(target)
	infos, err := api.Remote.Devices()
	if err != nil {
		return "", err
	}
	at := slices.IndexFunc(infos, func(info gpu.Info) bool { return measured.Fingerprint(api, info) == bound.Fingerprint })
	if at < 0 {
		chosen, err := gpu.Choose(infos, name)
		if err != nil {
			return "", err
		}
		at = chosen[0]
		if bound.Fingerprint != "" {
			return "", &OtherPage{api.Name + "/" + infos[at].Address, bound.Device, infos[at].Name + " in " + infos[at].Driver}
		}
	}
	return api.Name + "/" + infos[at].Address, browser.CheckVisible(infos[at].Address)
}
