package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/report/validate"
)

const validateHelp = `Runs the back end's conformance checks on a real device, calibrates it, measures
seeded samples of the shipped examples and of probes, and scores the simulator
against them, with the nearest shipped profile and with the calibrated one.

Each part gets a share of --max-time. The archive is written even if parts fail,
the time runs out or you interrupt it. The exit status is 1 if a check failed,
nothing was measured or it was interrupted.

TARGET is cuda, opencl or webgpu, with or without :DEVICE-NAME, or else
browser:webgpu or browser:webgl, with or without /DEVICE-NAME. Keep the device
otherwise idle.`

const validateExample = `  warpsweep validate cuda -o h100.zip
  warpsweep validate opencl:Radeon -o radeon.zip --max-time 3m --spaces gemv,gemm`

func (a *app) validateCommand() *cobra.Command {
	options := validate.Options{Version: thisVersion().String(), Progress: a.stderr}
	var browser browserFlags
	cmd := &cobra.Command{
		Use:         "validate TARGET -o FILE.zip",
		Short:       "Test a real device, record kernels on it, and score the simulator against them",
		Long:        validateHelp,
		Example:     validateExample,
		Args:        cobra.ExactArgs(1),
		Annotations: map[string]string{stopsItself: "yes"},
		RunE: func(cmd *cobra.Command, args []string) error {
			if !strings.EqualFold(filepath.Ext(options.Output), ".zip") {
				return badInput(fmt.Errorf("the archive's name must end in .zip, and %q does not", options.Output))
			}
			if options.MaxTime < time.Second {
				return badInput(fmt.Errorf("--max-time must be at least 1s, not %v", options.MaxTime))
			}
			outliveClosedPipes()
			stop, err := a.useBrowser(cmd.Context(), browser, args[0])
			if err != nil {
				return err
			}
			defer stop()
			options.Target = args[0]
			result, err := validate.Run(cmd.Context(), options)
			if result == nil {
				return storeError(err)
			}
			printErr := a.printSheet(result)
			if err == nil {
				a.notef("\nWrote %s", options.Output)
			}
			return cmp.Or(storeError(err), result.Err(), printErr)
		},
	}
	browser.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&options.Output, "output", "o", "", "the archive `file` to write")
	flags.DurationVar(&options.MaxTime, "max-time", 8*time.Minute, "the `time` within which it ends")
	flags.Int64Var(&options.Seed, "seed", 1, "the `number` that chooses the samples")
	flags.StringSliceVar(&options.Only, "spaces", nil, "the `names` of the only spaces to measure, such as gemv or spills")
	flags.BoolVar(&options.Small, "small", false, "use tiny problems, as on a CPU; they test the back end, but their times say little")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}
