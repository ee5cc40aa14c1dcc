// Package searchbench measures how well the search strategies do on spaces whose every row is
// known. It drives the code that a sweep does, without the store and the workflows.
package searchbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/report/scorecard"
	"github.com/warpsweep/warpsweep/sweep"
)

// Options says what to run.
type Options struct {
	Paths     []string
	Seeds     int
	FirstSeed int64
	// Only names one table, or is empty for all.
	Only string
	// Budget is 0 for each table's own.
	Budget int
	// Unlisted leaves the points that were not recorded in each space.
	Unlisted bool
	// Keep is a folder for simulated predictions, or empty.
	Keep string
}

var (
	fastest   = []sweep.Objective{{Column: "time_us"}}
	occupancy = sweep.Objective{Column: "occupancy", Maximise: true}
)

type bench struct {
	Options
	out    io.Writer
	spaces []*space
	// err holds the errors of all the searches.
	err error
}

// Run prints tables in Markdown.
func Run(ctx context.Context, out io.Writer, o Options) error {
	b := &bench{Options: o, out: out}
	tables := map[string]func(context.Context) error{"plain": b.plain, "simulated": b.simulated, "misleading": b.misleading, "fronts": b.fronts}
	if o.Only != "" && tables[o.Only] == nil {
		return fmt.Errorf("there is no table %q; choose plain, simulated, misleading or fronts", o.Only)
	}
	for _, path := range o.Paths {
		found, err := scorecard.Find(path)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return fmt.Errorf("%s has no sweep file with a recording beside it; see -help", path)
		}
		for _, files := range found {
			s, err := recorded(files, o.Unlisted)
			if err != nil {
				return fmt.Errorf("%s: %w", files.Name, err)
			}
			b.spaces = append(b.spaces, s)
		}
	}
	for _, name := range []string{"plain", "simulated", "misleading", "fronts"} {
		if o.Only == "" || o.Only == name {
			b.err = errors.Join(tables[name](ctx), b.err)
		}
	}
	return b.err
}

func (b *bench) heading(cells ...string) {
	_, _ = fmt.Fprintf(b.out, "\n| %s |\n%s|\n", strings.Join(cells, " | "), strings.Repeat("|---", len(cells)))
}

func (b *bench) line(label string, scores ...float64) {
	for _, score := range scores {
		label += fmt.Sprintf(" | %.3f", score)
	}
	_, _ = fmt.Fprintf(b.out, "| %s |\n", label)
}

func (b *bench) score(s *space, t experiment, objectives []sweep.Objective) float64 {
	mean, err := s.mean(t, objectives, b.Options)
	b.err = errors.Join(b.err, err)
	return mean
}

// table prints a line for each space, and their means.
func (b *bench) table(budget int, columns []string, scoresOf func(s *space, budget int) []float64) {
	budget = cmp.Or(b.Budget, budget)
	b.heading(append([]string{fmt.Sprintf("Space, with %d evaluations", budget)}, columns...)...)
	means := make([]float64, len(columns))
	for _, s := range b.spaces {
		scores := scoresOf(s, budget)
		b.line(s.name, scores...)
		for i, score := range scores {
			means[i] += score / float64(len(b.spaces))
		}
	}
	b.line("Mean", means...)
}

func (b *bench) plain(context.Context) error {
	b.table(100, []string{"`random`", "`bayes`"}, func(s *space, budget int) []float64 {
		return []float64{
			b.score(s, experiment{strategy: sweep.StrategyRandom, budget: budget}, fastest),
			b.score(s, experiment{strategy: sweep.StrategyBayes, budget: budget}, fastest),
		}
	})
	return nil
}

func (b *bench) simulated(ctx context.Context) error {
	b.table(20, []string{"No prior", "Simulated prior", "Points simulated"}, func(s *space, budget int) []float64 {
		sim, err := openSimulator(ctx, s, b.Keep)
		if err != nil {
			b.err = errors.Join(b.err, fmt.Errorf("%s: %w", s.name, err))
			return make([]float64, 3)
		}
		alone := b.score(s, experiment{strategy: sweep.StrategyBayes, budget: budget}, fastest)
		guided := b.score(s, experiment{strategy: sweep.StrategyBayes, budget: budget, simulator: sim}, fastest)
		b.err = errors.Join(b.err, sim.close())
		return []float64{alone, guided, float64(sim.asked) / float64(b.Seeds)}
	})
	return nil
}

// misleading takes the other recordings of a space's axes in turn. A space with none has no prior in that column.
func (b *bench) misleading(context.Context) error {
	b.table(30, []string{"No prior", "Reversed", "Shuffled", "Another recording"}, func(s *space, budget int) (scores []float64) {
		others := slices.DeleteFunc(slices.Clone(b.spaces), func(o *space) bool { return o == s || !reflect.DeepEqual(o.tunables(), s.tunables()) })
		for _, prior := range []priorOfSeed{nil, s.reversed, s.shuffled, inTurn(others)} {
			scores = append(scores, b.score(s, experiment{strategy: sweep.StrategyBayes, budget: budget, prior: prior}, fastest))
		}
		return scores
	})
	return nil
}

func (b *bench) fronts(ctx context.Context) error {
	b.heading("Simulated space", "Third objective", "Points", "Evaluations", "`random`", "`nsga2`")
	for _, name := range []string{"gemv", "gemm"} {
		spec, err := load(name)
		if err != nil {
			return err
		}
		s, err := simulated(ctx, spec, spec.Targets[0])
		if err != nil {
			return err
		}
		for _, third := range spec.Objectives {
			objectives, budget := []sweep.Objective{fastest[0], occupancy, third}, len(s.rows)/10
			share := b.score(s, experiment{strategy: sweep.StrategyNSGA2, budget: budget}, objectives)
			b.line(fmt.Sprintf("`%s` on `%s` | `%v` | %d | %d", name, spec.Targets[0], third, len(s.rows), budget),
				b.score(s, experiment{strategy: sweep.StrategyRandom, budget: budget}, objectives), share)
		}
	}
	return nil
}
