package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/backend/calibrate"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/host/atomicfile"
)

const calibrateHelp = `Runs micro-benchmarks on a device, and writes a simulator profile from them:
bandwidths, cache sizes and latencies, FMA and shared memory rates, and the
costs of starting kernels and blocks. The rest comes from the nearest shipped
profile. What could not be measured is marked, with the reason.

TARGET is cuda, opencl or webgpu, with or without :DEVICE-NAME, or else
browser:webgpu or browser:webgl, with or without /DEVICE-NAME. Keep the device
otherwise idle. sim:DEVICE runs the same probes where the truth is known.`

const calibrateExample = `  warpsweep calibrate cuda -o mine.yaml   # then sweep sim:mine.yaml
  warpsweep calibrate opencl:Radeon -o radeon.yaml --extends rx6900xt`

func (a *app) calibrateCommand() *cobra.Command {
	var (
		output  string
		mib     int
		browser browserFlags
		options = calibrate.Options{Progress: func(step string) { fmt.Fprintf(a.stderr, "Measuring %s\n", step) }}
	)
	cmd := &cobra.Command{
		Use:     "calibrate TARGET -o FILE",
		Short:   "Measure a real device, and write a simulator profile of it",
		Long:    calibrateHelp,
		Example: calibrateExample,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if mib < 1 || mib > 4096 {
				return badInput(fmt.Errorf("--memory must be from 1 to 4096 MiB, not %d", mib))
			}
			options.MaxBytes = mib << 20
			return a.calibrate(cmd.Context(), args[0], output, options, browser)
		},
	}
	browser.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&output, "output", "o", "", "the profile `file` to write")
	flags.StringVar(&options.Extends, "extends", "", "the shipped `profile` that gives what is not measured (default: the nearest)")
	flags.IntVar(&mib, "memory", 1024, "the maximum `MiB` that a probe may use")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

func (a *app) calibrate(ctx context.Context, target, output string, options calibrate.Options, browser browserFlags) error {
	if err := checkCalibration(output, options.Extends); err != nil {
		return badInput(err)
	}
	stop, err := a.useBrowser(ctx, browser, target)
	if err != nil {
		return err
	}
	defer stop()
	bench, err := calibrate.Open(ctx, target)
	if err != nil {
		return badInput(err)
	}
	defer bench.Close()
	result, err := calibrate.Run(ctx, bench, options)
	if err != nil {
		return err
	}
	if err := a.printSheet(result); err != nil {
		return err
	}
	err = atomicfile.Replace(output, filepath.Dir(output), func(w io.Writer) error {
		_, err := w.Write(result.File)
		return err
	})
	if err == nil {
		fmt.Fprintf(a.stderr, "\nWrote %s. To simulate it, use the target sim:%[1]s\n", output)
	}
	return err
}

// checkCalibration finds mistakes before the minutes of measuring.
func checkCalibration(output, extends string) error {
	if !slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(output)) {
		return fmt.Errorf("a profile is YAML, so its name must end in .yaml, and %q does not", output)
	}
	probe, err := os.CreateTemp(filepath.Dir(output), atomicfile.TempPrefix)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", output, err)
	}
	_, _ = probe.Close(), os.Remove(probe.Name())
	if extends != "" {
		_, err = device.Load(extends)
	}
	return err
}
