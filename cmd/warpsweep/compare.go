package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/report"
	"github.com/warpsweep/warpsweep/internal/report/compare"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/store"
)

const compareHelp = `Compare joins two sweeps on their common parameters, and says how well the times
of the first predict those of the second:

  matched         configurations with a time on both sides, which the rest are taken over
  spearman        rank correlation, with ties at their mean rank; spearman_fastest_third
                  is the same within the third that was measured fastest
  mape            mean absolute error as a share of the measured time: 0.25 is 25%
  best_of_top_10  the best measured time among the ten predicted fastest, over
                  the best measured time of all that are matched: 1 or more
  best_of_top_1   the same for the one predicted fastest

A parameter that only one sweep has must be constant.`

// sideFlags choose the rows of one side of a comparison.
type sideFlags struct{ role, target, where string }

func (a *app) compareCommand() *cobra.Command {
	var options compare.Options
	predicted, measured := &sideFlags{role: "predicted"}, &sideFlags{role: "measured"}
	cmd := &cobra.Command{
		Use:   "compare PREDICTED MEASURED",
		Short: "Score one sweep's times against another's",
		Long:  compareHelp,
		Example: `  warpsweep compare convolution measured
  warpsweep compare gemv measured --predicted-target sim:a100 --map block_x=block_size_x`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withStore(cmd.Context(), func(s *store.Store) error {
				first, err := a.loadSide(cmd.Context(), s, args[0], predicted)
				if err != nil {
					return err
				}
				second, err := a.loadSide(cmd.Context(), s, args[1], measured)
				if err != nil {
					return err
				}
				comparison, err := compare.Join(cmd.Context(), first, second, options)
				if err != nil {
					return err
				}
				agreement := report.AgreementOf(comparison)
				if agreement.Columns, err = comparison.Columns(cmd.Context()); err != nil {
					return err
				}
				if a.json {
					return a.printJSON(agreement)
				}
				return agreement.Print(cmd.Context(), a.stdout)
			})
		},
	}
	for _, side := range []*sideFlags{predicted, measured} {
		cmd.Flags().StringVar(&side.target, side.role+"-target", "", "the `target` to use, if the "+side.role+" sweep has several")
		cmd.Flags().StringVar(&side.where, side.role+"-where", "", "use only the "+side.role+" rows for which this `expression` holds")
	}
	cmd.Flags().StringToStringVar(&options.Map, "map", nil, "parameters whose names differ, as `PREDICTED=MEASURED`")
	cmd.Flags().StringSliceVar(&options.Ignore, "ignore", nil, "`parameters` to leave out of the join; the rest must still tell the rows apart")
	return cmd
}

func (a *app) loadSide(ctx context.Context, s *store.Store, ref string, flags *sideFlags) (*compare.Side, error) {
	sw, err := s.Find(ctx, ref)
	if err != nil {
		return nil, err
	}
	binding, err := sw.OneTarget(flags.target)
	if err != nil {
		return nil, fmt.Errorf("--%s-target: %w", flags.role, err)
	}
	var side *compare.Side
	err = a.withSurvey(ctx, sw, survey.Flags{Where: flags.where}, showsNoPoints, func(v *survey.Survey) error {
		side = compare.NewSide(v, binding.Target)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("the %s sweep: %w", flags.role, err)
	}
	return side, nil
}
