package search_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/search"
	"github.com/warpsweep/warpsweep/internal/search/prior"
	"github.com/warpsweep/warpsweep/internal/sweepfile"
	"github.com/warpsweep/warpsweep/sweep"
)

// A problem is a made-up kernel. Its time falls towards one value of each axis, and its registers rise with them.
type problem struct {
	spec  *sweep.Spec
	space *sweep.Space
	// fail gives the status of a point that has no time, or "".
	fail func(values []int64) sweep.Status
}

// newProblem has axes a0, a1 and so on, each from 1 to size.
func newProblem(t testing.TB, strategy string, axes, size, budget int, constraints ...string) *problem {
	t.Helper()
	spec := &sweep.Spec{
		Constraints: constraints, Objectives: []sweep.Objective{{Column: "time_us"}},
		Search: sweep.Search{Strategy: strategy, Budget: budget, Seed: 1, Batch: sweepfile.DefaultBatch},
	}
	if strategy == sweep.StrategyNSGA2 {
		spec.Objectives = append(spec.Objectives, sweep.Objective{Column: "registers"}, sweep.Objective{Column: "ilp", Maximise: true})
	}
	for i := range axes {
		axis := sweep.Axis{Name: fmt.Sprint("a", i)}
		for value := range size {
			axis.Values = append(axis.Values, int64(value+1))
		}
		spec.Axes = append(spec.Axes, axis)
	}
	space, err := spec.Space()
	must(t, err)
	return &problem{spec, space, func([]int64) sweep.Status { return "" }}
}

func (p *problem) values(point uint64) (values []int64) {
	for _, param := range p.space.Config(point) {
		values = append(values, param.Value.(int64))
	}
	return values
}

// result has a time of 100 at best. It computes in whole numbers, so it is the same on any processor.
func (p *problem) result(point uint64) search.Result {
	values := p.values(point)
	if status := p.fail(values); status != "" {
		return search.ResultOf(p.spec, point, &sweep.Row{Outcome: sweep.Outcome{Status: status}})
	}
	time, registers := int64(100), int64(16)
	for i, value := range values {
		off := value - int64(2+i%4)
		time, registers = time+10*off*off, registers+value
	}
	return search.ResultOf(p.spec, point, &sweep.Row{Outcome: sweep.Outcome{
		Status: sweep.StatusOK, TimeUS: new(float64(time)), Registers: &registers, ILP: new(float64(values[0] * values[len(values)-1])),
	}})
}

// run searches to the end, from a history.
func (p *problem) run(t testing.TB, collapsed []string, guide *search.Prior, history ...search.Result) ([]search.Result, search.Status) {
	t.Helper()
	s, err := search.New(p.spec, collapsed, guide)
	must(t, err)
	for {
		points, status := s.Next(history, 0)
		if len(points) == 0 {
			return history, status
		}
		for _, point := range points {
			history = append(history, p.result(point))
		}
	}
}

// prior gives the true costs of a sample of so many points, or those costs in another order.
func (p *problem) prior(t testing.TB, size int, shuffled bool) *search.Prior {
	t.Helper()
	p.spec.Search.Prior = &sweep.Prior{Target: "sim:made-up", Points: size}
	points, err := p.spec.PointsOf("sim:made-up", nil)
	must(t, err)
	all := make([]prior.Prediction, len(points))
	for i, point := range points {
		for _, cost := range p.result(point).Costs {
			all[i].Costs = append(all[i].Costs, &cost)
		}
	}
	if shuffled {
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	}
	for i, point := range points {
		all[i].Point = point
	}
	return &search.Prior{From: "sim:made-up", Predictions: all}
}

func (p *problem) random(t testing.TB) (history []search.Result) {
	t.Helper()
	points, err := p.spec.Points(nil)
	must(t, err)
	for _, point := range points {
		history = append(history, p.result(point))
	}
	return history
}

func best(history []search.Result) float64 {
	time := math.Inf(1)
	for _, result := range history {
		if result.Costs != nil {
			time = min(time, result.Costs[0])
		}
	}
	return time
}

var must = testenv.Must
