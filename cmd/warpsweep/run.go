package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/sweepfile"
)

const runHelp = `Run starts the sweep in FILE, or continues it if it is unfinished, and ends with
a summary of the results. FILE may also be a T1 file, which needs --target.

Points that any sweep in the store has evaluated are reused, so running a wider
space evaluates only what is new. On a device or with a command, a few stored
points are first measured again, and no row is kept if they have moved. The run
can be stopped or killed at any moment and continued by the same command, or by
resume.

With --address, the TEMPORAL_* settings or a "warpsweep serve" on the store, the
points are left to workers, and the sweep continues when this command ends.`

func (a *app) runCommand() *cobra.Command {
	var flags runFlags
	var settings settingFlags
	var fresh bool
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a sweep, or continue it",
		Long:  runHelp,
		Example: "  warpsweep run gemv.yaml\n  warpsweep run gemv.yaml --detach --max-time 8h\n" +
			"  warpsweep run convolution.t1.json --target sim:a100 --budget 300 --seed 1",
		Args:        cobra.ExactArgs(1),
		Annotations: map[string]string{stopsItself: "yes"},
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runFile(cmd.Context(), args[0], settings.overrides(), fresh, flags)
		},
	}
	cmd.Flags().BoolVar(&fresh, "fresh", false, "evaluate every point, reusing no other sweep's results")
	flags.addTo(cmd)
	settings.addTo(cmd)
	return cmd
}

func (a *app) runFile(ctx context.Context, path string, overrides sweepfile.Overrides, fresh bool, flags runFlags) (err error) {
	// An early Ctrl-C waits for the sweep to be stored, so that there is one to resume.
	setup := context.WithoutCancel(ctx)
	spec, err := sweepfile.LoadToRun(path, registry.CatalogAt(setup, a.store), overrides)
	if err != nil {
		return err
	}
	r, err := a.newRunner(setup, flags)
	if err != nil {
		return err
	}
	r.Request.Refresh = true // unlike resume, it wants the results of the workers as they are now
	stopBrowsers, err := a.hostForRun(ctx, r, flags.browser, spec.Targets)
	if err != nil {
		return err
	}
	defer stopBrowsers()
	targets, err := r.OpenTargets(spec)
	if err != nil {
		return &sweepfile.Error{File: path, Err: err}
	}
	defer targets.Close()
	s, err := store.Create(setup, a.store)
	if err != nil {
		return storeError(err)
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	outliveClosedPipes()
	if r.Server.IsZero() {
		defer raiseHeapFloor()()
	}
	result, err := r.Run(ctx, s, targets, fresh)
	if err != nil {
		return err
	}
	return a.printRun(ctx, result, flags)
}
