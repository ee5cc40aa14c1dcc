package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/report/fronts"
	"github.com/warpsweep/warpsweep/internal/report/plot"
	"github.com/warpsweep/warpsweep/internal/report/recommend"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/report/verify"
	"github.com/warpsweep/warpsweep/internal/results/export"
	"github.com/warpsweep/warpsweep/internal/store"
)

type paretoOptions struct {
	survey.Flags
	plot       string
	importance bool
}

func (a *app) paretoCommand() *cobra.Command {
	var options paretoOptions
	cmd := &cobra.Command{
		Use:   "pareto SWEEP",
		Short: "Show the points that no other beats in every objective",
		Long: `Show a sweep's Pareto fronts, from the rows stored so far. Points that tie show
as their fastest, with a count, and each group's fastest point is shown even when
it is not on the front. --json gives whole rows, ties included.`,
		Example: `  warpsweep pareto gemv
  warpsweep pareto gemv --objectives min:time_us,min:quant_error --plot front.pdf
  warpsweep pareto gemv --objectives max:occupancy,min:time_us --within 2% --importance
  warpsweep pareto gemv --by target,block_x --where 'quant == "int8" and spill_bytes == 0'`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSweep(cmd.Context(), args[0], func(sw *store.Sweep) error { return a.pareto(cmd.Context(), sw, options) })
		},
	}
	addFrontFlags(cmd, &options.Flags)
	cmd.Flags().IntVar(&options.Ranks, "ranks", 1, "show the first `N` fronts, each behind the last")
	cmd.Flags().StringVar(&options.plot, "plot", "", "also draw the fronts in this `file`: .svg, .png or .pdf")
	cmd.Flags().BoolVar(&options.importance, "importance", false, "also show how much each parameter decides the time and the objectives")
	return cmd
}

func (a *app) pareto(ctx context.Context, sw *store.Sweep, options paretoOptions) error {
	plot, err := a.plotter(ctx, sw, options.plot)
	if err != nil {
		return badInput(fmt.Errorf("--plot: %w", err))
	}
	return a.withSurvey(ctx, sw, options.Flags, showsFronts, func(v *survey.Survey) (err error) {
		var effects []survey.Importance
		if options.importance {
			if effects, err = v.Importance(ctx); err != nil {
				return err
			}
		}
		a.warnOfMixedWorkloads(v)
		if a.json {
			err = fronts.PrintJSON(ctx, v, a.stdout, effects)
		} else if err = fronts.Print(ctx, v, a.stdout); err == nil && options.importance {
			err = fronts.PrintImportance(a.stdout, effects)
		}
		if err != nil {
			return err
		}
		return plot(v)
	})
}

// plotter checks a figure's path before any row is read, and returns what draws it.
func (a *app) plotter(ctx context.Context, sw *store.Sweep, path string) (func(*survey.Survey) error, error) {
	if path == "" {
		return func(*survey.Survey) error { return nil }, nil
	}
	format, err := plot.Format(path)
	if err != nil {
		return nil, err
	}
	destination, err := export.Destination(path)
	if err != nil {
		return nil, err
	}
	return func(v *survey.Survey) error {
		f, err := fronts.Figure(ctx, v)
		if err != nil {
			return err
		}
		err = export.Replace(destination, func(w io.Writer) error { return f.Write(w, format) })
		if err == nil {
			a.notef("Drew the fronts in %s", path)
		}
		return err
	}, checkOutside(sw, path)
}

func addGroupFlags(cmd *cobra.Command, flags *survey.Flags) {
	cmd.Flags().StringSliceVar(&flags.Objectives, "objectives", nil,
		"numeric `columns` to trade off, such as max:occupancy,min:time_us (default: the sweep file's)")
	cmd.Flags().StringSliceVar(&flags.By, "by", nil,
		"`columns` whose values each get a front, or none (default: target, the workload, and quant unless an error is an objective)")
	cmd.Flags().StringVar(&flags.Where, "where", "", "use only the rows for which this `expression` holds")
}

func addFrontFlags(cmd *cobra.Command, flags *survey.Flags) {
	addGroupFlags(cmd, flags)
	cmd.Flags().BoolVar(&flags.Noise, "noise", false, "keep the points that may be on a front, given the intervals of measured times")
	cmd.Flags().StringVar(&flags.Within, "within", "", "like --noise, and take times that differ by this `percentage`, such as 2%, for equal")
}

func (a *app) warnOfMixedWorkloads(v *survey.Survey) {
	if mixed := strings.Join(v.MixedWorkloads(), ","); mixed != "" {
		a.notef("--by leaves out %s, so points that do different amounts of work compete. Add it to keep them apart.", mixed)
	}
}

// A showing says which of a survey's points a command puts forward, and so must have checked first.
type showing int

const (
	showsNoPoints showing = iota
	showsFronts
	showsRecommended // as well as the fronts
)

// withSurvey finds the fronts, having warned of any rows that the sweep lacks.
func (a *app) withSurvey(ctx context.Context, sw *store.Sweep, flags survey.Flags, shows showing, use func(*survey.Survey) error) error {
	if flags.Ranks < 0 {
		return badInput(fmt.Errorf("--ranks: %d is not a number of fronts", flags.Ranks))
	}
	if os.Getenv("GOGC") == "" {
		// A survey is columns of numbers, which cost the collector little, so the heap need not double between its runs.
		const growthPercent = 30
		defer debug.SetGCPercent(debug.SetGCPercent(growthPercent))
		// A small heap would then be collected all the time, as in compacting many batches.
		defer runtime.KeepAlive(make([]byte, heapFloorBytes))
	}
	warnAndUse := func(v *survey.Survey) error {
		if err := v.Warn(a.stderr); err != nil {
			return err
		}
		return use(v)
	}
	var err error
	switch shows {
	case showsNoPoints:
		err = survey.With(ctx, sw, flags, warnAndUse)
	case showsFronts:
		err = a.withChecked(ctx, sw, flags, nil, warnAndUse)
	case showsRecommended:
		err = a.withChecked(ctx, sw, flags, []verify.Lister{recommend.Candidates}, warnAndUse)
	}
	if errors.As(err, new(survey.FlagError)) {
		return badInput(err)
	}
	return err
}
