package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/report/explain"
	"github.com/warpsweep/warpsweep/internal/report/term"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain SWEEP POINT [OTHER]",
		Short: "Say why a point runs as it does, and what to try",
		Long: `Show a simulated point's cycles by cause, its work in flight against the work
needed, and what holds it back. Each piece of advice is simulated first, and
comes with its gain. Given two points, say what differs and why. For a point on a
real device, show what was measured and how to get the simulator's view. For one
that was imported, show what its counters say.

A point is the start of a point_id, "fastest", or values such as
unroll=8,reg_cap=none, which mean the fastest point that has them. Workloads do not
compete: unless one is named, it takes the longest and lists the others' winners.`,
		Example: `  warpsweep explain gemv fastest
  warpsweep explain gemv target=sim:a100,quant=fp32,unroll=1
  warpsweep explain gemv quant=q4_0,reg_cap=24,rows_per_thread=4 quant=q4_0`,
		Args: cobra.RangeArgs(2, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSweep(cmd.Context(), args[0], func(sw *store.Sweep) error {
				result, err := a.explainPoints(cmd.Context(), sw, args[1:])
				_, refused := errors.AsType[explain.Refusal](err)
				switch {
				case refused:
					return badInput(err)
				case err != nil:
					return err
				case a.json:
					return a.printJSON(result)
				}
				return result.Print(a.stdout)
			})
		},
	}
}

type printer interface{ Print(io.Writer) error }

func (a *app) explainPoints(ctx context.Context, sw *store.Sweep, points []string) (printer, error) {
	var rows []sweep.Row
	var remarks []string
	_, err := a.chooseChecked(ctx, sw, func() (_ sweep.Row, err error) {
		if rows, remarks, err = explain.ChooseAll(ctx, sw, points); err != nil {
			return sweep.Row{}, err
		}
		// Of two points, check first one that is still unchecked.
		return rows[max(slices.IndexFunc(rows, func(row sweep.Row) bool { return backend.AwaitsCheck(&row.Outcome) }), 0)], nil
	})
	if err != nil {
		return nil, err
	}
	measured := false
	for _, row := range rows {
		kind := targetinfo.KindOf(row.Target)
		if kind.Replayed && sw.Origin == nil {
			return nil, badInput(fmt.Errorf("%s is a replay, and only points on sim: targets or real devices can be explained", row.Target))
		}
		measured = measured || !kind.Simulated
	}
	for _, remark := range remarks {
		a.notef("%s", term.Printable(remark))
	}
	if sw.Origin != nil {
		return explain.Imported(sw.Spec, rows), nil
	}
	if measured {
		return explain.Recorded(sw.Spec, rows, a.commandsFor(ctx, sw).On), nil
	}
	return a.explainSimulated(ctx, sw, rows)
}

func (a *app) explainSimulated(ctx context.Context, sw *store.Sweep, rows []sweep.Row) (printer, error) {
	spec, err := sw.Frozen(ctx)
	if err != nil {
		return nil, err
	}
	set := registry.NewReadingSet(a.allowCommands)
	defer set.Close()
	if len(rows) == 1 {
		swept, err := explain.SweptNear(ctx, sw, rows[0])
		if err != nil {
			return nil, err
		}
		subject, err := explain.SubjectOf(set.Open, sw.Spec, spec, rows[0], swept)
		if err != nil {
			return nil, err
		}
		return explain.Explain(ctx, subject)
	}
	var described [2]*explain.Explanation
	for i, row := range rows {
		subject, err := explain.SubjectOf(set.Open, sw.Spec, spec, row, nil)
		if err != nil {
			return nil, err
		}
		if described[i], err = explain.Describe(ctx, subject); err != nil {
			return nil, err
		}
	}
	return explain.Differ(described[0], described[1]), nil
}
