package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/report/recommend"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/results/export"
	"github.com/warpsweep/warpsweep/internal/store"
)

const recommendHelp = `Recommend compares the schemes on each target: their speed, their error, and why
each does or does not pay. For a model it gives tokens a second, the memory with
the KV cache, and whether that fits. Then it chooses each layer's fastest scheme
and configuration within an error budget, and the one configuration that does
best across all the targets. A sweep of one kernel counts as a model of one
layer. Each workload, such as a count of tokens, gets its own answer.
Given two sweeps, it also sets their totals side by side.

The budget bounds each layer's own quant_error: the relative RMS error of its
output against unquantised float64. It does not bound the model's error.

--format writes the choices for your own code, in place of that report:
  flags   compiler flags, on one line
  macros  a header that defines your source's own macros, by architecture and workload
  python  a module with that table, and for a Triton kernel a list of triton.Config
  table   the table as JSON`

type recommendOptions struct{ maxError, where, output, format string }

func (a *app) recommendCommand() *cobra.Command {
	var options recommendOptions
	cmd := &cobra.Command{
		Use:   "recommend SWEEP [OTHER]",
		Short: "Choose a scheme and a configuration for each layer on each target",
		Long:  recommendHelp,
		Example: `  warpsweep recommend decode --max-error 10%
  warpsweep recommend decode distilled
  warpsweep recommend gemv -o gemv.h
  warpsweep recommend scale --format macros -o tuned.h
  warpsweep recommend matmul -o tuned.py`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error { return a.recommend(cmd.Context(), args, options) },
	}
	cmd.Flags().StringVar(&options.maxError, "max-error", "1%", "the largest quant_error of any layer, as a `share` such as 0.01 or 1%, or none")
	cmd.Flags().StringVar(&options.where, "where", "", "use only the rows for which this `expression` holds")
	cmd.Flags().StringVarP(&options.output, "output", "o", "", "write the choice to this `file`: in the --format, or else as .json, .py or a C header (.h)")
	cmd.Flags().StringVar(&options.format, "format", "", "write the choice for your own code, in this `form`: flags, macros, python or table")
	return cmd
}

func parseMaxError(text string) (*float64, error) {
	if strings.EqualFold(text, "none") {
		return nil, nil
	}
	number, isPercentage := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(number, 64)
	switch {
	case err != nil || !(share >= 0) || math.IsInf(share, 0):
		return nil, fmt.Errorf("--max-error: %q is not a share such as 0.01 or 1%%, nor none", text)
	case isPercentage:
		share /= 100
	case share >= 1:
		return nil, fmt.Errorf("--max-error: %s would allow an output of zeros; write %[1]s%% for a percentage, or none", text)
	}
	return &share, nil
}

func (a *app) recommend(ctx context.Context, refs []string, options recommendOptions) error {
	maxError, err := parseMaxError(options.maxError)
	if err != nil {
		return badInput(err)
	}
	extension := strings.ToLower(filepath.Ext(options.output))
	isHeader := extension == ".h"
	if extension == ".py" {
		options.format = cmp.Or(options.format, "python")
	}
	switch {
	case options.format == "" && options.output != "" && !isHeader && extension != ".json":
		return badInput(fmt.Errorf("%s must end in .json, or in .h for a C header or .py for Python, unless --format is given", options.output))
	case options.format != "" && codeFormats[options.format] == nil:
		return badInput(fmt.Errorf("--format: %w", suggest.Unknown("format", options.format, slices.Sorted(maps.Keys(codeFormats)))))
	case options.format != "" && len(refs) > 1:
		return badInput(fmt.Errorf("the format %s is for one sweep", options.format))
	}
	if options.output != "" {
		if options.output, err = export.Destination(options.output); err != nil {
			return badInput(err)
		}
	}
	all := make([]*recommend.Recommendation, len(refs))
	for i, ref := range refs {
		err := a.withSweep(ctx, ref, func(sw *store.Sweep) error {
			if options.output != "" {
				if err := checkOutside(sw, options.output); err != nil {
					return err
				}
			}
			// One group, ranked by time alone, is the least that a survey can do.
			flags := survey.Flags{Where: options.where, By: []string{}, Objectives: []string{"min:time_us"}}
			return a.withSurvey(ctx, sw, flags, showsRecommended, func(v *survey.Survey) (err error) {
				all[i], err = recommend.For(ctx, v, maxError)
				return err
			})
		})
		if err != nil {
			return err
		}
	}
	if options.format != "" && !all[0].IsEmpty() {
		return a.writeCode(ctx, all[0], options)
	}
	if options.format == "" {
		if err := a.printRecommendations(all); err != nil {
			return err
		}
	}
	for _, r := range all {
		if r.IsEmpty() {
			return fmt.Errorf("%s has no point to recommend with %s", r.Name, r.Budget())
		}
	}
	if options.output == "" {
		return nil
	}
	err = export.Replace(options.output, func(w io.Writer) error {
		if isHeader {
			return recommend.WriteHeader(w, all...)
		}
		return (&app{stdout: w, json: true}).printRecommendations(all)
	})
	if err == nil {
		a.notef("Wrote the choice to %s", options.output)
	}
	return err
}

func (a *app) printRecommendations(all []*recommend.Recommendation) error {
	switch {
	case len(all) == 1 && a.json:
		return a.printJSON(all[0])
	case len(all) == 1:
		return all[0].Print(a.stdout)
	case a.json:
		return a.printJSON(recommend.Beside(all[0], all[1]))
	}
	return recommend.Beside(all[0], all[1]).Print(a.stdout)
}
