package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/warpsweep/warpsweep/internal/cluster"
	"github.com/warpsweep/warpsweep/internal/report"
	"github.com/warpsweep/warpsweep/internal/report/fronts"
	"github.com/warpsweep/warpsweep/internal/report/recommend"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/report/term"
	"github.com/warpsweep/warpsweep/internal/report/verify"
	"github.com/warpsweep/warpsweep/internal/store"
)

// printSummary prints what a run ends with. It suits a stopped sweep too.
func (a *app) printSummary(ctx context.Context, sw *store.Sweep) error {
	shown := []verify.Lister{fronts.Named}
	if sw.Spec.Model != nil {
		shown = append(shown, recommend.Candidates)
	}
	return a.withChecked(ctx, sw, survey.Flags{}, shown, func(v *survey.Survey) error {
		var modelAnswer *term.Page
		if sw.Spec.Model != nil {
			r, err := recommend.For(ctx, v, nil)
			if err != nil {
				return err
			}
			modelAnswer = r.OptionsPage()
		}
		return fronts.Summarise(ctx, v, a.stdout, a.commandsFor(ctx, sw), modelAnswer)
	})
}

// commandsFor says how a suggested command must name the sweep and its store.
func (a *app) commandsFor(ctx context.Context, sw *store.Sweep) report.Commands {
	commands := report.Commands{Sweep: sw.ID}
	name := sw.Spec.Name
	if named, err := sw.Store().Find(ctx, name); err == nil && named.ID == sw.ID && !strings.HasPrefix(name, "-") {
		commands.Sweep = name
	}
	if filepath.Clean(a.store) != filepath.Clean(cmp.Or(os.Getenv("WARPSWEEP_STORE"), "./results")) {
		commands.Store = a.store
	}
	if run, _ := sw.Run(ctx); !run.Private && !run.Served {
		if configured, _ := cluster.Configured(""); configured.String() != run.Address {
			commands.Address = run.Address
		}
	}
	return commands
}
