package registry

import (
	"fmt"
	"strings"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/sweep"
)

// factories has a line for each of [targetinfo.Kinds].
var factories = map[string]factory{
	"sim":     {open: perLayer(openSimulated), check: checkSimulated, canonical: canonicalProfile},
	"cuda":    {open: perLayer(openDevice)},
	"opencl":  {open: perLayer(openDevice)},
	"webgpu":  {open: perLayer(openDevice)},
	"browser": {open: perLayer(openDevice), check: checkBrowser, canonical: canonicalBrowser},
	"onnx":    {open: openONNX, check: checkONNX, canonical: strings.ToLower},
	"command": {open: openCommand, check: checkCommand},
	"replay":  {open: openReplay, check: checkReplay},
}

// A factory makes the back ends of one kind of target.
type factory struct {
	open openFunc
	// check, if set, rejects a target that can exist on no machine.
	check func(target string, read readFunc) error
	// canonical, if set, gives the one spelling of a name's detail.
	canonical func(detail string) string
}

type (
	openFunc func(*Set, request) (backend.Backend, error)
	// A readFunc reads a file that a target names.
	readFunc = func(path string) ([]byte, error)
)

// A request asks for the back end of one sweep on one target.
type request struct {
	target string
	targetinfo.Name
	spec sweep.Spec
	// preview is as in [Set.Preview].
	preview bool
	// unchecked spares a simulator the checking of outputs.
	unchecked bool
}

func (r request) with(spec sweep.Spec) request {
	r.spec = spec
	return r
}

func factoryOf(target string) (factory, error) {
	f, known := factories[targetinfo.KindOf(target).Name]
	if !known {
		return f, unknownTarget(target)
	}
	return f, nil
}

// canonicalTarget puts the product's own words in lower case, and leaves paths, labels and other names alone.
func canonicalTarget(target string) string {
	name := targetinfo.ParseTyped(target)
	f, known := factories[name.Kind.Name]
	if !known {
		return target
	}
	if f.canonical != nil {
		return name.Kind.Target(f.canonical(name.Detail))
	}
	return name.Kind.Name + target[len(name.Kind.Name):]
}

func checkTarget(target string, read readFunc) error {
	f, err := factoryOf(target)
	if err != nil || f.check == nil {
		return err
	}
	return f.check(target, read)
}

func unknownTarget(target string) error {
	word, detail, hasDetail := strings.Cut(target, ":")
	var names, usages []string
	for _, kind := range targetinfo.Kinds() {
		if strings.EqualFold(kind.Name, target) {
			return fmt.Errorf("target %s must be %s", target, kind.Usage)
		}
		names, usages = append(names, kind.Name), append(usages, kind.Usage)
	}
	if nearest, found := suggest.Nearest(word, names); found && nearest != word {
		return fmt.Errorf("unknown target %q; did you mean %q?", target, nearest+target[len(word):])
	}
	if !hasDetail {
		detail = target
	}
	simulated := device.ParseName(detail)
	if nearest, found := suggest.Nearest(simulated.Profile, device.Names()); found {
		simulated.Profile = nearest
		return fmt.Errorf("unknown target %q; did you mean %q?", target, targetinfo.Sim.Target(simulated.String()))
	}
	return fmt.Errorf("unknown target %q; a target is one of %s, and `warpsweep devices` lists the devices", target, strings.Join(usages, ", "))
}
