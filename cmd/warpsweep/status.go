package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/cluster"
	"github.com/warpsweep/warpsweep/internal/report"
	"github.com/warpsweep/warpsweep/internal/store"
)

const statusHelp = `Show how far a sweep has come, or list them all. SWEEP is an id, or a name,
meaning the sweep of that name that was run last. A sweep is running, finished,
or one of stopped, paused and cancelled, which can all be resumed.

For a running sweep it shows the rate, the time left, the workers, and whatever
is blocking it.`

func (a *app) statusCommand() *cobra.Command {
	var address addressFlag
	var watch bool
	cmd := &cobra.Command{
		Use:     "status [SWEEP]",
		Short:   "Show how far a sweep has come, or list them all",
		Long:    statusHelp,
		Example: "  warpsweep status\n  warpsweep status gemv --watch\n  warpsweep status gemv --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			server, err := address.configured()
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return a.withStore(ctx, func(s *store.Store) error {
					return a.show(ctx, watch, func() (view, error) { return a.listView(ctx, s) })
				})
			}
			return a.withSweep(ctx, args[0], func(sw *store.Sweep) error { return a.showSweep(ctx, sw, server, watch) })
		},
	}
	cmd.Flags().BoolVar(&watch, "watch", false, "keep showing it for as long as it runs; with --json, as an object on each line")
	address.addTo(cmd)
	return cmd
}

func (a *app) showSweep(ctx context.Context, sw *store.Sweep, server cluster.Endpoint, watch bool) error {
	var c *cluster.Client
	defer func() {
		if c != nil {
			c.Close()
		}
	}()
	connect := func(run store.Run) (_ *cluster.Client, err error) {
		if c == nil {
			c, err = cluster.DialRun(ctx, server, sw, run)
		}
		return c, err
	}
	commands := a.commandsFor(ctx, sw)
	var status report.Status
	err := a.show(ctx, watch, func() (_ view, err error) {
		status, err = statusOf(ctx, sw, connect)
		return view{status, status.State == store.StateRunning, func() error { return status.Print(a.stdout, commands) }}, err
	})
	if err == nil && watch && ctx.Err() == nil && status.State != store.StateFinished {
		return stopped(fmt.Errorf("%s is %s", status.Name, status.State))
	}
	return err
}

// statusOf adds to a sweep's stored status what only its server knows.
func statusOf(ctx context.Context, sw *store.Sweep, connect func(store.Run) (*cluster.Client, error)) (report.Status, error) {
	sw, err := sw.Current(ctx)
	if err != nil {
		return report.Status{}, err
	}
	run, _ := sw.Run(ctx) // the rows can be counted without it
	isEmbedded := run.Private && run.Ending == nil && sw.RunState(ctx) == store.StateRunning
	if !run.Shared() && !isEmbedded {
		return report.StatusOf(ctx, sw)
	}
	var health cluster.Health
	c, unreachable := connect(run)
	if unreachable == nil {
		health, unreachable = c.Inspect(ctx, sw, run)
	}
	// A process that cannot find the store sees no fault in its activities until they give up.
	if holder, _ := sw.Store().Holder(); holder.Fault != "" && (isEmbedded || run.Served) {
		remedy := "pause the sweep and resume it here"
		if run.Served {
			remedy = "start `warpsweep serve` and its workers again here"
		}
		health.Faults = []string{holder.Fault + "; move it back, or " + remedy}
	}
	status, err := report.StatusOf(ctx, sw)
	switch {
	case err != nil || status.Activity == nil:
	case isEmbedded: // whose server is unreachable only as it starts or ends
		status.SetFaults(health.Faults)
	case errors.Is(unreachable, cluster.ErrNoWorkflow):
		status.MarkStopped(unreachable.Error())
	case unreachable != nil:
		status.SetFaults([]string{unreachable.Error()})
	default:
		status.SetFaults(health.Faults)
		if status.LacksWorkers() {
			status.WrongStore = c.ForeignWorkers(ctx, sw.Store())
		}
	}
	return status, err
}

func (a *app) listView(ctx context.Context, s *store.Store) (view, error) {
	ctx = s.ListedOnce(ctx)
	sweeps, unreadable, err := s.Sweeps(ctx)
	if err != nil {
		return view{}, err
	}
	for _, err := range unreadable {
		a.notef("warpsweep: %v", err)
	}
	statuses := make([]report.Status, len(sweeps))
	running := false
	for i, sw := range sweeps {
		if statuses[i], err = report.StatusOf(ctx, sw); err != nil {
			return view{}, err
		}
		running = running || statuses[i].State == store.StateRunning
	}
	return view{statuses, running, func() error { return report.StatusList(a.stdout, statuses, time.Local) }}, nil
}
