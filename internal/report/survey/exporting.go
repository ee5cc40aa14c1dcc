package survey

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/warpsweep/warpsweep/analysis"
	"github.com/warpsweep/warpsweep/internal/report/term"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/results/export"
	"github.com/warpsweep/warpsweep/sweep"
)

// Positions returns those of the rows that --where keeps, or just of those that
// pareto lists, ties included, in its order. It is never nil.
func (v *Survey) Positions(listedOnly bool) []int {
	positions := []int{}
	for _, g := range v.Groups {
		if listedOnly {
			positions = append(positions, g.PositionsOf(g.Listed()...)...)
		} else {
			positions = append(positions, g.Positions...)
		}
	}
	if !listedOnly {
		slices.Sort(positions)
	}
	return positions
}

// TimeOverBest returns the value of the column time_over_best, which is nil where it is unknown.
func TimeOverBest(g *analysis.Ranking, point int) any {
	if ratio, known := g.TimeOverBest(point); known {
		return ratio
	}
	return nil
}

// An OffFront is a group's fastest point, where its front lacks that.
type OffFront struct {
	Group sweep.Config
	Row   sweep.Row
	// FrontOverBest is the time of the front's fastest point over the row's, or nil if the front has no time.
	FrontOverBest any

	group int32
}

// FastestOffFront returns the fastest point of each group in which it is neither on the front nor, with a margin for noise, may be.
func (v *Survey) FastestOffFront(ctx context.Context) ([]OffFront, error) {
	var all []OffFront
	positions := []int{}
	for i, g := range v.Groups {
		if g.Fastest < 0 || g.WithinNoise[g.Fastest] || slices.Contains(g.Front, g.Fastest) {
			continue
		}
		off := OffFront{Group: g.Key, group: int32(i)}
		if len(g.Front) > 0 {
			off.FrontOverBest = TimeOverBest(g, slices.MinFunc(g.Front, func(p, q int) int { return cmp.Compare(g.TimesUS[p], g.TimesUS[q]) }))
		}
		all, positions = append(all, off), append(positions, g.Positions[g.Fastest])
	}
	rows, err := v.Snapshot.Rows(ctx, positions)
	for i := range rows {
		all[i].Row = rows[i]
	}
	return all, err
}

// Objects gives each point's identity, parameters, objectives and time, as an export's columns have them.
func (v *Survey) Objects(points []OffFront) []export.Object {
	columns := slices.DeleteFunc(slices.Clone(v.Columns), func(c column.Column) bool {
		always := slices.Contains([]string{"point_id", "target", "status", "time_us", "time_source"}, c.Name)
		return !always && c.Role != column.RoleParameter && !has(v.Ranked, c.Name) && !has(v.By, c.Name)
	})
	objects := make([]export.Object, len(points))
	for i := range points {
		objects[i] = export.Object{Names: column.Names(columns), Values: column.Values(columns, &points[i].Row)}
	}
	return objects
}

// rankColumns returns what gives the added columns of the nth row of an export.
func (v *Survey) rankColumns(positions []int, caveats Caveats, offFront []OffFront) export.RanksOf {
	ranks, remarks := make([][]int, len(v.Groups)), map[int32]string{}
	var ranking sync.WaitGroup // while the rows are being sorted
	ranking.Go(func() {
		for i, g := range v.Groups {
			ranks[i] = g.AllRanks()
		}
	})
	for _, off := range offFront {
		remarks[off.group] = "The group's fastest point, " + term.ShortID(off.Row.PointID) + ", is not on the front."
	}
	return func(n int, row *sweep.Row) export.RankColumns {
		ranking.Wait()
		group := v.GroupOf[positions[n]]
		g := v.Groups[group]
		p := g.PointAt(positions[n])
		s := export.RankColumns{
			OnFront: ranks[group][p] == 1 || g.WithinNoise[p], Rank: ranks[group][p], TimeOverBest: TimeOverBest(g, p),
			Caveats: slices.Concat(caveats[row.Target], RowCaveats(row)),
		}
		if remark, isOff := remarks[group]; isOff && s.OnFront {
			s.Caveats = append(s.Caveats, remark)
		}
		return s
	}
}

// Export streams the rows at the positions to a file, each with its rank and caveats.
func (v *Survey) Export(ctx context.Context, file export.File, positions []int, caveats Caveats) error {
	offFront, err := v.FastestOffFront(ctx)
	if err != nil {
		return err
	}
	layout, err := v.Snapshot.Layout()
	if err != nil {
		return err
	}
	// An objective that no point has reported is a column too, which a notebook will ask for.
	for _, c := range v.Ranked {
		if !has(layout.Columns, c.Name) {
			layout.Columns = append(layout.Columns, c)
		}
	}
	sw, progress := v.Snapshot.Sweep(), v.Snapshot.Progress
	layout, frames, err := export.Annotate(layout, v.Snapshot.Frames(ctx, layout.Columns, positions), export.Provenance{
		SweepID: sw.ID, Created: sw.Created, State: string(progress.State), Points: progress.Points, Rows: len(positions),
		Objectives: v.ObjectiveNames(), By: column.Names(v.By), Where: v.Where, Noise: v.Noise, FastestOffFront: v.Objects(offFront),
	}, v.rankColumns(positions, caveats, offFront))
	if err != nil {
		return err
	}
	return file.Stream(layout, frames)
}
