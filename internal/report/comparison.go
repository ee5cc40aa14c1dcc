package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/analysis"
	"github.com/warpsweep/warpsweep/internal/report/compare"
	"github.com/warpsweep/warpsweep/internal/report/term"
	"github.com/warpsweep/warpsweep/sweep"
)

const worstMisses = 5

// An Agreement is how well one sweep predicts another. Its JSON is what `compare --json` prints.
type Agreement struct {
	Scores
	// Workloads has each one's own scores, if there are several.
	Workloads []WorkloadScores `json:"workloads,omitempty"`
	// Columns compares what else both sides know, if the caller fills it in.
	Columns   []compare.ColumnMeans `json:"columns,omitempty"`
	Predicted sideJSON              `json:"predicted"`
	Measured  sideJSON              `json:"measured"`

	comparison *compare.Comparison
}

// Scores are those of [analysis.AgreementAcross].
type Scores struct {
	Matched int `json:"matched"`
	// A Spearman is null if either side's times are all equal.
	Spearman             *float64 `json:"spearman"`
	SpearmanFastestThird *float64 `json:"spearman_fastest_third"`
	MAPE                 float64  `json:"mape"`
	BestOfTop1           float64  `json:"best_of_top_1"`
	BestOfTop10          float64  `json:"best_of_top_10"`
	// BestOfTop10Overall divides by the best of all measured rows, unmatched ones included.
	BestOfTop10Overall float64 `json:"best_of_top_10_overall"`
	MedianRatio        float64 `json:"median_ratio"`
}

// WorkloadScores are for one workload alone.
type WorkloadScores struct {
	Workload sweep.Constants `json:"workload"`
	Scores
}

type sideJSON struct {
	ID         string   `json:"id"`
	Name       string   `json:"name"`
	Target     string   `json:"target"`
	Parameters []string `json:"parameters"`
	Rows       int      `json:"rows"`
	Unmatched  int      `json:"unmatched"`
	Untimed    int      `json:"untimed"`
}

// AgreementOf scores a comparison.
func AgreementOf(c *compare.Comparison) Agreement {
	side := func(p *compare.Side) sideJSON {
		return sideJSON{p.ID, p.Name, p.Target, p.Joined, p.Len(), p.Unmatched, len(p.Untimed)}
	}
	a := Agreement{Scores: scoresOf(c.Workloads...), Predicted: side(c.Predicted), Measured: side(c.Measured), comparison: c}
	if len(c.Workloads) < 2 {
		return a
	}
	for _, w := range c.Workloads {
		values := sweep.Constants{}
		for _, p := range w.Values {
			values[p.Name] = p.Value
		}
		a.Workloads = append(a.Workloads, WorkloadScores{values, scoresOf(w)})
	}
	return a
}

func scoresOf(workloads ...compare.Workload) (s Scores) {
	var times [][]analysis.TimePair
	for _, w := range workloads {
		bestMatched := slices.MinFunc(w.Times, func(a, b analysis.TimePair) int { return cmp.Compare(a.Measured, b.Measured) }).Measured
		s.BestOfTop10Overall = max(s.BestOfTop10Overall, analysis.AgreementOf(w.Times).BestOfTop10*(bestMatched/w.BestMeasuredUS))
		s.Matched, times = s.Matched+len(w.Times), append(times, w.Times)
	}
	all := analysis.AgreementAcross(times)
	s.MAPE, s.BestOfTop1, s.BestOfTop10, s.MedianRatio = all.MAPE, all.BestOfTop1, all.BestOfTop10, all.MedianRatio
	s.Spearman, s.SpearmanFastestThird = unlessNaN(all.Spearman), unlessNaN(all.SpearmanFastestThird)
	return s
}

func unlessNaN(score float64) *float64 {
	if math.IsNaN(score) {
		return nil
	}
	return &score
}

// ScoreTitles are the titles of [Scores.Cells].
var ScoreTitles = []string{"matched", "spearman", "fastest_third", "mape", "best_of_top_1", "best_of_top_10", "median_ratio"}

// Cells returns the scores as part of a table's row.
func (s Scores) Cells() []string {
	cells := []string{term.Thousands(s.Matched)}
	for _, score := range []*float64{s.Spearman, s.SpearmanFastestThird, &s.MAPE, &s.BestOfTop1, &s.BestOfTop10, &s.MedianRatio} {
		cells = append(cells, scoreText(score))
	}
	return cells
}

func scoreText(score *float64) string {
	if score == nil {
		return term.Unknown
	}
	return fmt.Sprintf("%.3f", *score)
}

// Print prints the scores, what took no part in them, and the worst misses.
func (a Agreement) Print(ctx context.Context, w io.Writer) error {
	var p page
	c := a.comparison
	joined := slices.Clone(c.Predicted.Joined)
	for i, name := range c.Measured.Joined {
		if name != joined[i] {
			joined[i] += "=" + name
		}
	}
	p.Prose("Joined on: ", strings.Join(joined, ", "))
	p.Gap()
	p.scores(a)
	p.workloadScores(a)
	p.columnMeans(a.Columns)
	if err := cmp.Or(p.comparedSide(ctx, "Predicted", c.Predicted), p.comparedSide(ctx, "Measured", c.Measured), p.misses(ctx, c)); err != nil {
		return err
	}
	return p.Print(w)
}

func (p *page) scores(a Agreement) {
	meaning := "undefined, since one side's times are all equal"
	if a.Spearman != nil {
		meaning = "rank correlation of the times; 1 is the same order"
	}
	var t term.Table
	t.Columns(term.Left, "matched")
	t.Columns(term.Right, term.Thousands(a.Matched))
	t.Columns(term.Left, "configurations with a time on both sides")
	t.Row("spearman", scoreText(a.Spearman), meaning)
	t.Row("  fastest third", scoreText(a.SpearmanFastestThird), "the same, within the third that was measured fastest")
	t.Row("mape", fmt.Sprintf("%.3f", a.MAPE), fmt.Sprintf("mean absolute error as a share of the measured time: %.1f%%", 100*a.MAPE))
	t.Row("best_of_top_1", fmt.Sprintf("%.3f", a.BestOfTop1), "measured time of the one predicted fastest, over the best matched")
	t.Row("best_of_top_10", fmt.Sprintf("%.3f", a.BestOfTop10), "best measured time of the ten predicted fastest, over the best matched")
	if a.BestOfTop10Overall != a.BestOfTop10 {
		t.Row("  overall", fmt.Sprintf("%.3f", a.BestOfTop10Overall), "the same, over the best measured time, which is of an unmatched row")
	}
	t.Row("median_ratio", fmt.Sprintf("%.3f", a.MedianRatio), "predicted over measured time; under 1 is optimistic")
	p.Table(t)
}

func (p *page) workloadScores(a Agreement) {
	if a.Workloads == nil {
		return
	}
	var t term.Table
	t.Columns(term.Left, "workload")
	t.Columns(term.Right, ScoreTitles...)
	for i, w := range a.Workloads {
		t.Row(append([]string{a.comparison.Workloads[i].Values.String()}, w.Cells()...)...)
	}
	p.Gap()
	p.Linef("Points are ranked within their workload. Above are the mean spearman and the worst best_of_top_N.")
	p.Table(t)
}

func (p *page) columnMeans(all []compare.ColumnMeans) {
	if len(all) == 0 {
		return
	}
	var t term.Table
	t.Columns(term.Left, "column")
	t.Columns(term.Right, "matched", "predicted", "measured", "difference")
	for _, m := range all {
		t.Row(m.Column, term.Thousands(m.Matched), term.Quantity(m.Predicted, m.Unit), term.Quantity(m.Measured, m.Unit), term.Quantity(m.Difference, m.Unit))
	}
	p.Gap()
	p.Linef("The means of what else both sides know, and their mean absolute difference:")
	p.Table(t)
}

func (p *page) comparedSide(ctx context.Context, role string, side *compare.Side) error {
	p.Gap()
	p.Linef("%s: %s (%s) on %s%s", role, side.Name, side.ID, side.Target, term.TimesAre(strings.Join(side.TimeSources, " or ")))
	p.Linef("%s: %s unmatched, and %s more with no time.",
		term.Count(side.Len(), "row"), term.Thousands(side.Unmatched), term.Thousands(len(side.Untimed)))
	if len(side.Fixed) > 0 {
		p.Prose("Only on this side: ", side.Fixed.String())
	}
	var untimed term.Remarks
	err := side.EachUntimed(ctx, func(position int, row *sweep.Row) {
		untimed.Add(string(row.Status), cmp.Or(row.Reason, "no reason is given"), position)
	})
	p.Remarks(&untimed, nil)
	return err
}

func (p *page) misses(ctx context.Context, c *compare.Comparison) error {
	misses, err := c.WorstMisses(ctx, worstMisses)
	if len(misses) == 0 {
		return err
	}
	var t term.Table
	t.Columns(term.Left, "point")
	for _, parameter := range c.Predicted.Varying {
		t.ColumnOf(parameter)
	}
	t.ColumnUnder(term.Right, "predicted", "time_us")
	t.ColumnUnder(term.Right, "measured", "time_us")
	t.Columns(term.Right, "ratio")
	for _, miss := range misses {
		times := []string{term.Quantity(miss.Predicted, "us"), term.Quantity(miss.Measured, "us"), term.Ratio(miss.Predicted/miss.Measured, true)}
		t.Row(slices.Concat([]string{term.ShortID(miss.Row.PointID)}, term.Cells(c.Predicted.Varying, &miss.Row), times)...)
	}
	p.Gap()
	p.Linef("The worst misses:")
	p.Table(t)
	return nil
}
