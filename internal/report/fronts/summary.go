package fronts

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/warpsweep/warpsweep/analysis"
	"github.com/warpsweep/warpsweep/internal/report"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/report/term"
	"github.com/warpsweep/warpsweep/internal/store"
)

// summaryLines is what a summary aims at. Answers and warnings are never cut to fit; tables get the room that is left.
const summaryLines = 40

// A summary is what a run ends with.
type summary struct {
	*view
	sweep   *store.Sweep
	scanned *scanned
	winners []int     // see [survey.Survey.Winners]
	answers []*answer // by target
	// lines has all those of each group that there may be room for.
	lines    map[*analysis.Ranking][]line
	rankable *contents
}

// Summarise prints the answer on each target, then whatever qualifies it, then as much of
// the fronts as fits a screen or two, and the next steps. The survey must have the sweep's own flags.
// A whole model's answer is no one point, so the caller gives it as modelAnswer, which is otherwise nil.
func Summarise(ctx context.Context, v *survey.Survey, w io.Writer, commands report.Commands, modelAnswer *term.Page) error {
	s, err := newSummary(ctx, v)
	if err != nil {
		return err
	}
	if s.rankable, err = s.rankableColumns(ctx, s.reportedGroups()); err != nil {
		return err
	}
	if err := s.fetch(ctx, slices.Concat(s.named(), s.tabled(), s.scanned.failures.Examples())); err != nil {
		return err
	}
	warnings, next := s.warnings(), s.nextSteps(commands)
	// The blank lines between five parts.
	room := summaryLines - s.heading().Lines() - warnings.Lines() - next.Lines() - 4
	answers := s.answersInProse()
	switch {
	case modelAnswer != nil:
		answers = modelAnswer
	case answers.Lines() > room && len(s.answers) > 2:
		answers = s.answersInTable()
	}
	whole := s.heading()
	for _, part := range []*term.Page{answers, warnings, s.details(room - answers.Lines()), next} {
		whole.Append(part)
	}
	return whole.Print(w)
}

// Named returns the positions of the rows, beyond the fronts, that a summary may name as the best of their kind.
func Named(ctx context.Context, v *survey.Survey) ([]int, error) {
	s, err := newSummary(ctx, v)
	if err != nil {
		return nil, err
	}
	return s.named(), nil
}

func newSummary(ctx context.Context, v *survey.Survey) (s *summary, err error) {
	s = &summary{view: &view{Survey: v}, sweep: v.Snapshot.Sweep(), winners: v.Winners()}
	if s.scanned, err = s.scan(ctx); err != nil {
		return nil, err
	}
	for target := range s.sweep.Targets {
		s.answers = append(s.answers, s.answerOn(target))
	}
	return s, nil
}

func (s *summary) named() (positions []int) {
	for target, a := range s.answers {
		positions = append(positions, a.positions()...)
		for _, other := range s.scanned.alternatives[target].slowest() {
			positions = append(positions, other.position)
		}
	}
	return positions
}

// isPrior says whether a target only guides the search.
func (s *summary) isPrior(target int) bool {
	return s.sweep.Spec.IsPrior(s.sweep.Targets[target].Target)
}

// reportedGroups returns those of the targets that have an answer.
func (s *summary) reportedGroups() []*analysis.Ranking {
	return slices.DeleteFunc(slices.Clone(s.Groups), func(g *analysis.Ranking) bool {
		a := s.answers[s.TargetIndex(g.Positions[0])]
		return !a.anySucceeded || s.isPrior(a.target)
	})
}

// commonTimeSource returns that of every target that has times, or "" if they differ.
func (s *summary) commonTimeSource() (common string) {
	for _, a := range s.answers {
		if a.timeSource != "" && common != "" && a.timeSource != common {
			return ""
		}
		common = cmp.Or(common, a.timeSource)
	}
	return common
}

func (s *summary) heading() *term.Page {
	var p term.Page
	progress := s.Snapshot.Progress
	p.Linef("%s (%s) is %s: %s%s", s.sweep.Spec.Name, s.sweep.ID, progress.State, report.Tally(progress.Tally), term.TimesAre(s.commonTimeSource()))
	p.Damaged(progress.Damaged)
	return &p
}
