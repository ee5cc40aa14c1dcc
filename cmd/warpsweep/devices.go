package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/backend/doctor"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/device/sheet"
)

const devicesHelp = `Lists the devices and runtimes that the simulator knows, and says which
profiles were checked against measurements. Then it lists the real devices that
CUDA, OpenCL and WebGPU find on this machine, or what each lacks, and the
browsers that have joined the store's workers.

NAME is a device, a runtime, a profile file, or DEVICE/RUNTIME. It prints every
constant, marked measured, published or assumed, with its source. Naming a file
also checks it.`

const devicesExample = `  warpsweep devices
  warpsweep devices m1/coreml
  warpsweep devices a100 --template > mine.yaml   # then edit it, and sweep sim:mine.yaml`

func (a *app) devicesCommand() *cobra.Command {
	var template bool
	cmd := &cobra.Command{
		Use:     "devices [NAME]",
		Short:   "List profiles and real devices, or show a profile",
		Long:    devicesHelp,
		Example: devicesExample,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case template && (len(args) == 0 || a.json):
				return badInput(errors.New("--template takes a device and prints YAML, as in: warpsweep devices a100 --template"))
			case template:
				return a.printTemplate(args[0])
			case len(args) == 0:
				catalogue, err := sheet.NewCatalogue()
				if err != nil {
					return err
				}
				return a.printSheet(inventory{catalogue, doctor.FindHardware(cmd.Context()), doctor.BrowsersOf(a.joinedPages(cmd.Context()))})
			}
			described, err := sheet.Describe(args[0])
			if err != nil {
				return badInput(err)
			}
			return a.printSheet(described)
		},
	}
	cmd.Flags().BoolVar(&template, "template", false, "print the device as a profile file to edit")
	return cmd
}

// An inventory is every target that needs nothing more than its name.
type inventory struct {
	*sheet.Catalogue
	Hardware doctor.Hardware `json:"hardware"`
	Browsers doctor.Browsers `json:"browsers"`
}

func (i inventory) String() string {
	return i.Catalogue.String() + "\n" + i.Hardware.String() + "\n" + i.Browsers.String()
}

func (a *app) printTemplate(name string) error {
	profile, _, err := device.Find(name)
	if err != nil {
		return badInput(err)
	}
	_, err = a.stdout.Write(profile.Template())
	return err
}

func (a *app) printSheet(s fmt.Stringer) error {
	if a.json {
		return a.printJSON(s)
	}
	_, err := fmt.Fprint(a.stdout, s)
	return err
}
