package registry

import (
	"fmt"
	"strings"

	"github.com/warpsweep/warpsweep/internal/backend/measured"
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
