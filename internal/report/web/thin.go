package web

import (
	"math/rand/v2"
	"slices"

	"github.com/warpsweep/warpsweep/analysis"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	// A page has every row of a sweep up to this size. Beyond it, half as many
	// are a sample, at most as many again make heat maps exact, and likewise filters.
	maxRows = 20_000
	// Beyond so many front points, those that tie in every objective are thinned.
	maxFrontRows = 50_000
)

// thinning says what a page lacks.
type thinning struct {
	Of int `json:"of"`
	// FrontTies counts the front points that are left out, each for a faster one with the same objectives.
	FrontTies int `json:"front_ties"`
	// Exact holds the pairs of parameters for which the fastest point with every two values is kept.
	Exact [][2]string `json:"exact"`
	// Fronts holds the parameters under a filter on any one of which the fronts and the best points are kept.
	Fronts []string `json:"fronts"`
}

// references visits every position that the page names, but for the fronts.
func (p *Page) references(visit func(position *int)) {
	each := func(positions []int) {
		for i := range positions {
			visit(&positions[i])
		}
	}
	for i := range p.Groups {
		g := &p.Groups[i]
		visit(&g.Best)
		visit(&g.MaxOccupancyBest)
		visit(&g.Knee)
		each(g.Tied)
		each(g.Elsewhere)
	}
	for _, a := range p.Agreements {
		each(a.Pairs)
	}
	for i := range p.Failures {
		visit(&p.Failures[i].Example)
	}
}

// chooseRows decides which points the page holds, and turns every position in it into a row.
func (p *Page) chooseRows() {
	for position, group := range p.survey.GroupOf {
		if group != none {
			p.positions = append(p.positions, position)
		}
	}
	if len(p.positions) > maxRows {
		p.thin()
	}
	p.references(func(position *int) { *position = p.rowOf(*position) })
	for i := range p.Groups {
		rows := []int{}
		for _, position := range p.Groups[i].Front {
			if row := p.rowOf(position); row != none {
				rows = append(rows, row)
			} else {
				p.Thinning.FrontTies++
			}
		}
		p.Groups[i].Front = rows
	}
}

func (p *Page) rowOf(position int) int {
	if row, found := slices.BinarySearch(p.positions, position); found {
		return row
	}
	return none
}

func (p *Page) thin() {
	all := len(p.positions)
	kept := sample(p.positions, maxRows/2)
	p.references(func(position *int) { kept = append(kept, *position) })
	onFronts := 0
	for _, g := range p.Groups {
		onFronts += len(g.Front)
	}
	for _, g := range p.survey.Groups {
		front := g.Front
		if onFronts > maxFrontRows {
			front = g.Distinct(front)
		}
		kept = slices.Concat(kept, g.PositionsOf(front...), p.plottedFronts(g))
	}
	cells, exact := p.heatCells()
	leaders, filterable := p.filteredLeaders()
	kept = slices.DeleteFunc(slices.Concat(kept, cells, leaders), func(position int) bool { return position == none })
	slices.Sort(kept)
	p.positions = slices.Compact(kept)
	if len(p.positions) < all {
		p.Thinning = &thinning{Of: all, Exact: exact, Fronts: filterable}
	}
}

// sample returns at most n of the items, and always the same. A stride would fall in step with a grid's axes.
func sample[T any](items []T, n int) (chosen []T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i, item := range items {
		if random.IntN(len(items)-i) < n-len(chosen) {
			chosen = append(chosen, item)
		}
	}
	return chosen
}

// plottedFronts returns the fastest of each set of ties on the fronts that the page opens with, whatever the objectives.
func (c *dataset) plottedFronts(g *analysis.Ranking) (positions []int) {
	at := func(name string, position int) *float64 {
		if numbers := c.numbers[name]; numbers != nil {
			return &numbers[position]
		}
		return nil
	}
	for _, objectives := range [][]sweep.Objective{
		{{Column: "occupancy", Maximise: true}, {Column: "ilp", Maximise: true}},
		{{Column: "quant_error"}, {Column: "time_us"}},
	} {
		if c.numbers[objectives[0].Column] == nil {
			continue
		}
		ranker := analysis.NewRanker(analysis.Query{Objectives: objectives}, len(g.Positions))
		row := sweep.Row{Outcome: sweep.Outcome{Status: sweep.StatusOK}}
		for p, position := range g.Positions {
			row.TimeUS, row.Occupancy, row.ILP, row.QuantError = &g.TimesUS[p], at("occupancy", position), at("ilp", position), at("quant_error", position)
			ranker.Add(p, &row)
		}
		plotted := ranker.Rankings()[0]
		positions = append(positions, g.PositionsOf(plotted.Distinct(plotted.Front)...)...)
	}
	return positions
}

// heatCells returns the fastest point in each cell of as many heat maps as fit, the usual ones first.
func (c *dataset) heatCells() (positions []int, exact [][2]string) {
	var pairs [][2]survey.Levels
	for i, a := range c.levels {
		for _, b := range c.levels[:i] {
			at, names := len(pairs), []string{min(a.Name, b.Name), max(a.Name, b.Name)}
			if slices.Equal(names, []string{"reg_cap", "unroll"}) || slices.Equal(names, []string{"block_x", "block_y"}) {
				at = 0
			}
			pairs = slices.Insert(pairs, at, [2]survey.Levels{a, b})
		}
	}
	exact = [][2]string{}
	for _, pair := range pairs {
		a, b := pair[0], pair[1]
		size := len(c.survey.Groups) * len(a.Values) * len(b.Values)
		if len(positions)+size > maxRows/2 {
			continue
		}
		fastest := slices.Repeat([]int{none}, size)
		for position, group := range c.survey.GroupOf {
			if group == none {
				continue
			}
			cell := &fastest[(int(group)*len(a.Values)+int(a.Codes[position]))*len(b.Values)+int(b.Codes[position])]
			if *cell == none || c.timesUS[position] < c.timesUS[*cell] {
				*cell = position
			}
		}
		positions, exact = append(positions, fastest...), append(exact, [2]string{a.Name, b.Name})
	}
	return positions, exact
}
