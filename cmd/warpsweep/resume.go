package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/store"
)

const resumeHelp = `Resume continues a sweep from the store alone: its sweep file, weights and
profiles may have changed or gone. SWEEP is an id, or a name, meaning its newest
sweep.

On a cluster it follows the workflow that is running, or starts another if that
has failed, been terminated or aged out.`

func (a *app) resumeCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:         "resume SWEEP",
		Short:       "Continue a sweep from the store",
		Long:        resumeHelp,
		Example:     "  warpsweep resume gemv\n  warpsweep resume gemv --retry-failed --timeout 10m\n  warpsweep resume gemv --rebind --detach",
		Args:        cobra.ExactArgs(1),
		Annotations: map[string]string{stopsItself: "yes"},
		RunE: func(cmd *cobra.Command, args []string) error {
			// An early Ctrl-C is left for the run, which reports it as a stop.
			return a.withSweep(context.WithoutCancel(cmd.Context()), args[0], func(sw *store.Sweep) error {
				return a.resume(cmd.Context(), sw, flags)
			})
		},
	}
	cmd.Flags().BoolVar(&flags.retryFailed, "retry-failed", false, "also evaluate again each point whose status is not ok")
	cmd.Flags().BoolVar(&flags.rebind, "rebind", false,
		"evaluate from the start each unfinished target whose simulator, compiler or device has changed")
	cmd.Flags().Var(&flags.timeout, "timeout", "the time that one point may take in this run, such as 10m, in place of measure.timeout")
	cmd.Flags().BoolVar(&flags.browser.noLink, "no-link", false, "print no link for browsers")
	cobra.CheckErr(cmd.Flags().MarkHidden("no-link"))
	flags.addTo(cmd)
	return cmd
}

func (a *app) resume(ctx context.Context, sw *store.Sweep, flags runFlags) error {
	setup := context.WithoutCancel(ctx)
	if sw.Origin != nil {
		return a.resumeImported(setup, sw, flags.retryFailed)
	}
	if flags.retryFailed {
		a.notef("%s: using its files as they were frozen on %s; after an edit, use `warpsweep run`",
			sw.Spec.Name, sw.Created.Local().Format(time.DateTime))
	}
	r, err := a.newRunner(setup, flags)
	if err != nil {
		return err
	}
	left, err := targetsLeft(setup, sw, flags.retryFailed)
	if err != nil {
		return err
	}
	stopBrowsers, err := a.hostForRun(ctx, r, flags.browser, left)
	if err != nil {
		return err
	}
	defer stopBrowsers()
	outliveClosedPipes()
	if r.Server.IsZero() {
		defer raiseHeapFloor()()
	}
	result, err := r.Resume(ctx, sw)
	if err != nil {
		return err
	}
	return a.printRun(ctx, result, flags)
}
