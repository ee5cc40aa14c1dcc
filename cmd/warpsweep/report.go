package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/report/term"
	"github.com/warpsweep/warpsweep/internal/report/web"
	"github.com/warpsweep/warpsweep/internal/results/export"
	"github.com/warpsweep/warpsweep/internal/store"
)

type reportOptions struct {
	survey.Flags
	output     string
	explainFor time.Duration
}

func (a *app) reportCommand() *cobra.Command {
	var options reportOptions
	cmd := &cobra.Command{
		Use:   "report SWEEP -o FILE.html",
		Short: "Write a page of charts that works offline",
		Long: `Write the rows stored so far as one HTML file that needs no network: each target's
best point and why it wins, the fronts, heat maps, what each parameter decides,
and what failed. "warpsweep serve" shows the same page live.`,
		Example: `  warpsweep report gemv -o report.html
  warpsweep report gemv -o int8.html --where 'quant == "int8"' --explain-time 1m`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSweep(cmd.Context(), args[0], func(sw *store.Sweep) error { return a.report(cmd.Context(), sw, options) })
		},
	}
	cmd.Flags().StringVarP(&options.output, "output", "o", "report.html", "the `file` to write")
	cmd.Flags().DurationVar(&options.explainFor, "explain-time", 5*time.Second, "the most `time` to spend explaining the best points and the fronts")
	addGroupFlags(cmd, &options.Flags)
	return cmd
}

func (a *app) report(ctx context.Context, sw *store.Sweep, options reportOptions) error {
	if !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(options.output))) {
		return badInput(fmt.Errorf("--output: %s does not end in .html; for data, use export", options.output))
	}
	if options.explainFor < 0 {
		return badInput(errors.New("--explain-time must not be negative"))
	}
	destination, err := export.Destination(options.output)
	if err != nil {
		return badInput(err)
	}
	if err := checkOutside(sw, options.output); err != nil {
		return err
	}
	if options.By != nil { // simulated and measured times must not share a group
		others := slices.DeleteFunc(options.By, func(name string) bool { return survey.IsNoGroups(name) || strings.TrimSpace(name) == "target" })
		options.By = append([]string{"target"}, others...)
	}
	return a.withSurvey(ctx, sw, options.Flags, showsRecommended, func(v *survey.Survey) error {
		a.warnOfMixedWorkloads(v)
		p, err := web.Build(ctx, v, web.Options{Where: options.Where, ExplainFor: options.explainFor, AllowCommands: a.allowCommands})
		if err != nil {
			return err
		}
		if err := export.Replace(destination, p.Write); err != nil {
			return err
		}
		if p.TimedOut() && options.explainFor > 0 {
			a.notef("%v was too short to explain all of the best points and fronts; --explain-time gives it longer.", options.explainFor)
		}
		if a.json {
			return a.printJSON(map[string]any{
				"id": sw.ID, "name": sw.Spec.Name, "state": p.State, "file": options.output, "rows": len(p.IDs), "explained": p.Explained(),
			})
		}
		points := term.Count(len(p.IDs), "point")
		if p.Thinning != nil {
			points += " chosen from " + term.Count(p.Thinning.Of, "point")
		}
		_, err = fmt.Fprintf(a.stdout, "Wrote %s: %s, with %s\n", options.output, points, term.Count(p.Explained(), "explanation"))
		return err
	})
}
