package web

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/report/explain"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/sweep"
)

// However much time there is, a file explains no more points than this.
const maxExplained = 1000

// A detail is what `explain` says of a point, beyond its row.
type detail struct {
	Explanation *explain.Explanation `json:"explanation,omitempty"`
	// Remark stands in for it, and may lead to Commands.
	Remark   string   `json:"remark,omitempty"`
	Commands []string `json:"commands,omitempty"`
}

// An explainer keeps its simulators open until set is closed.
type explainer struct {
	*Page
	set    *registry.Set
	frozen func() (sweep.Spec, error)
}

func (p *Page) explainer(ctx context.Context) explainer {
	return explainer{p, registry.NewReadingSet(p.options.AllowCommands), sync.OnceValues(func() (sweep.Spec, error) { return p.sweep().Frozen(ctx) })}
}

func (c *dataset) explainable(target int) bool {
	return c.sweep().Origin == nil && !targetinfo.KindOf(c.sweep().Targets[target].Target).Replayed
}

// explainAhead gives each group its why and then, for a file, checks the points that filters put first,
// and gives those most likely to be clicked their details. What there is no time for is left out.
func (p *Page) explainAhead(parent context.Context) error {
	wanted := p.mostWanted()
	if len(wanted) == 0 {
		return nil
	}
	rows, err := p.wholeRows(parent, wanted)
	if err != nil {
		return err
	}
	e := p.explainer(parent)
	defer e.set.Close()
	ctx, cancel := context.WithTimeout(parent, p.options.ExplainFor)
	defer cancel()
	for _, g := range p.groupsInTurn() {
		best, atMax := slices.Index(wanted, g.Best), slices.Index(wanted, g.MaxOccupancyBest)
		if best >= 0 && atMax >= 0 && p.sources[g.Target] == "simulated" && ctx.Err() == nil {
			g.Why = e.why(ctx, rows[atMax], rows[best])
		}
	}
	// The answers that the page opens on come before the checks, which get half of the time that is then left.
	checkAt := min(2*len(p.Targets), len(wanted)-1)
	for i := 0; i < len(wanted) && !p.options.onDemand && ctx.Err() == nil; i++ {
		if i == checkAt {
			deadline, _ := ctx.Deadline()
			checking, stop := context.WithTimeout(ctx, time.Until(deadline)/2)
			e.checkAhead(checking)
			stop()
		}
		if d := e.detail(ctx, wanted[i], rows[i]); ctx.Err() == nil {
			p.Details[wanted[i]] = d
		}
	}
	p.timedOut = ctx.Err() != nil
	return parent.Err()
}

// explainRow is for a server. It is safe for concurrent use.
func (p *Page) explainRow(ctx context.Context, row int) (detail, error) {
	if !p.explainable(p.Groups[p.GroupOf[row]].Target) {
		return detail{}, nil
	}
	rows, err := p.wholeRows(ctx, []int{row})
	if err != nil {
		return detail{}, err
	}
	e := p.explainer(ctx)
	defer e.set.Close()
	return e.detail(ctx, row, rows[0]), ctx.Err()
}

func (p *Page) wholeRows(ctx context.Context, rows []int) ([]sweep.Row, error) {
	positions := make([]int, len(rows))
	for i, row := range rows {
		positions[i] = p.positions[row]
	}
	return p.survey.Snapshot.Rows(ctx, positions)
}

// groupsInTurn orders the groups that can be explained: those that the page opens on, and then the rest.
func (p *Page) groupsInTurn() []*group {
	var leads, rest []*group
	for i := range p.Groups {
		switch g := &p.Groups[i]; {
		case g.Best == none || !p.explainable(g.Target):
		case p.Targets[g.Target].lead == i:
			leads = append(leads, g)
		default:
			rest = append(rest, g)
		}
	}
	return append(leads, rest...)
}

// mostWanted returns rows in the order in which they are to be explained: the answers, and then the fronts.
func (p *Page) mostWanted() (rows []int) {
	want := func(more ...int) {
		for _, row := range more {
			if row != none && len(rows) < maxExplained && !slices.Contains(rows, row) {
				rows = append(rows, row)
			}
		}
	}
	groups := p.groupsInTurn()
	for _, g := range groups {
		want(g.Best, g.MaxOccupancyBest)
	}
	if p.options.onDemand {
		return rows
	}
	for _, g := range groups {
		surveyed := p.survey.Groups[p.GroupOf[g.Best]]
		for _, position := range surveyed.PositionsOf(surveyed.Distinct(surveyed.Front)...) {
			want(p.rowOf(position))
		}
	}
	for _, g := range groups {
		want(slices.Concat(g.Tied, g.Front)...)
	}
	return rows
}

// why returns nil if the simulator cannot say. The points' details then give the reason.
func (e explainer) why(ctx context.Context, atMax, best sweep.Row) *why {
	var described [2]*explain.Explanation
	for i, row := range []sweep.Row{atMax, best} {
		subject, err := e.subject(row, nil)
		if err == nil {
			described[i], err = explain.Describe(ctx, subject)
		}
		// Another version of the simulator would contradict the rows.
		if err != nil || described[i].TimeUS == nil || subject.Backend.PointID(subject.Row.Config) != row.PointID {
			return nil
		}
	}
	difference := explain.Differ(described[0], described[1])
	return &why{difference.Loss, difference.TimeByCause}
}

func (e explainer) detail(ctx context.Context, row int, whole sweep.Row) (d detail) {
	if !targetinfo.KindOf(whole.Target).Simulated {
		record := explain.Recorded(e.sweep().Spec, []sweep.Row{whole}, e.commands.On)
		return detail{Remark: record.Simulator, Commands: record.Commands}
	}
	subject, err := e.subject(whole, e.neighbours(e.positions[row], whole.Config))
	if err == nil {
		d.Explanation, err = explain.Explain(ctx, subject)
	}
	if err != nil {
		return detail{Remark: "This point could not be explained: " + err.Error()}
	}
	return d
}

func (e explainer) subject(row sweep.Row, swept []sweep.Config) (explain.Subject, error) {
	frozen, err := e.frozen()
	if err != nil {
		return explain.Subject{}, err
	}
	return explain.SubjectOf(e.set.Open, e.sweep().Spec, frozen, row, swept)
}

// neighbours returns the swept configurations that differ in one parameter from that at a position, on its target.
func (c *dataset) neighbours(position int, config sweep.Config) (configs []sweep.Config) {
	for other, end := c.survey.Snapshot.Span(c.survey.TargetIndex(position)); other < end; other++ {
		differs := func(l survey.Levels) bool { return l.Codes[other] != l.Codes[position] }
		first := slices.IndexFunc(c.levels, differs)
		if c.survey.GroupOf[other] != none && first >= 0 && !slices.ContainsFunc(c.levels[first+1:], differs) {
			l := c.levels[first]
			configs = append(configs, config.With(l.Name, l.Values[l.Codes[other]]))
		}
	}
	return configs
}
