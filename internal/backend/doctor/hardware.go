package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/measured"
)

// Hardware is what each API finds on this machine.
type Hardware []API

// An API has devices, or a problem that gives the remedy.
type API struct {
	Name    string   `json:"api"`
	Devices []Device `json:"devices"`
	Problem string   `json:"problem,omitempty"`
}

// A Device is a real one. What its driver does not tell is left out.
type Device struct {
	// Target picks it in a sweep file.
	Target       string `json:"target"`
	Name         string `json:"name"`
	Kind         string `json:"kind"` // GPU or CPU
	Address      string `json:"address,omitempty"`
	Architecture string `json:"architecture,omitempty"`
	SMs          int    `json:"sms,omitempty"`
	MemoryBytes  int64  `json:"memory_bytes,omitempty"`
	Driver       string `json:"driver"`
	Compiler     string `json:"compiler,omitempty"`
	PowerMode    string `json:"power_mode,omitempty"`
	// Hidden says that its page is out of view.
	Hidden bool `json:"hidden,omitempty"`
}

// FindHardware asks all the APIs at once, each in a child process.
func FindHardware(ctx context.Context) Hardware {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	apis := slices.DeleteFunc(measured.APIs(), func(api gpu.API) bool { return api.Remote != nil })
	found := make(Hardware, len(apis))
	var asking sync.WaitGroup
	for i, api := range apis {
		asking.Go(func() {
			infos, err := measured.Devices(ctx, api)
			found[i] = API{Name: api.Name, Devices: make([]Device, len(infos))}
			if err != nil {
				found[i].Problem = err.Error()
			}
			for at := range infos {
				found[i].Devices[at] = describe(api.Name, infos, at)
			}
		})
	}
	asking.Wait()
	return found
}

func describe(api string, infos []gpu.Info, at int) Device {
	info := infos[at]
	d := Device{
		Target: api + ":" + info.Name, Name: info.Name, Kind: "GPU", Address: info.Address, Architecture: info.Architecture,
		SMs: info.SMs, MemoryBytes: info.MemoryBytes, Driver: info.Driver, Compiler: info.Compiler, PowerMode: info.PowerMode,
	}
	if info.IsCPU {
		d.Kind = "CPU"
	}
	if slices.ContainsFunc(infos, func(other gpu.Info) bool { return other.Name == info.Name && other.Address != info.Address }) {
		d.Target = api + ":" + cmp.Or(info.Address, info.Name)
	}
	return d
}

func (h Hardware) String() string { return "On this machine:\n" + listDevices(h) }

func listDevices(apis []API) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, api := range apis {
		if api.Problem != "" {
			fmt.Fprintf(table, "  %s\tnone: %s\n", api.Name, strings.ReplaceAll(api.Problem, "\n", " "))
		}
		for _, d := range api.Devices {
			facts := []string{d.Kind, d.Architecture, d.Driver, d.Compiler, d.PowerMode}
			if d.Hidden {
				facts = append(facts, "hidden, so idle")
			}
			facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
			fmt.Fprintf(table, "  %s\t%s\n\t  %s\n\t  target %q\n", api.Name, d.Name, strings.Join(slices.Compact(facts), "; "), d.Target)
		}
	}
	_ = table.Flush() // a strings.Builder does not fail
	return text.String()
}
