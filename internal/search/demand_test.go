package search_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/warpsweep/warpsweep/internal/search"
	"github.com/warpsweep/warpsweep/internal/search/prior"
	"github.com/warpsweep/warpsweep/sweep"
)

// consulting searches to the end with a simulator, and starts afresh at each step if it is forgetful.
func (p *problem) consulting(
	t *testing.T, simulate func(point uint64) *sweep.Row, isForgetful bool, ignored ...string,
) (history []search.Result, simulated []prior.Prediction) {
	t.Helper()
	predict := func(points []uint64) (predictions []prior.Prediction, _ error) {
		for _, point := range points {
			predictions = append(predictions, prior.Simulated(point, simulate(point), p.spec.Objectives))
		}
		return predictions, nil
	}
	var s *search.Search
	for {
		if s == nil || isForgetful {
			var err error
			s, err = search.New(p.spec, nil, &search.Prior{Predictions: simulated, Ignored: ignored})
			must(t, err)
		}
		asked, err := s.Consult(history, 0, predict)
		must(t, err)
		simulated = append(simulated, asked...)
		points, _ := s.Next(history, 0)
		if len(points) == 0 {
			return history, simulated
		}
		for _, point := range points {
			history = append(history, p.result(point))
		}
	}
}

// biased is a simulator that thinks too well of large values of a0.
func (p *problem) biased(point uint64) *sweep.Row {
	time := p.result(point).Costs[0] - 8*float64(p.values(point)[0])
	return &sweep.Row{Outcome: sweep.Outcome{Status: sweep.StatusOK, TimeUS: &time, Occupancy: new(0.5), Bottleneck: "issue"}}
}

func distinctPoints(predictions []prior.Prediction) int {
	points := map[uint64]bool{}
	for _, p := range predictions {
		points[p.Point] = true
	}
	return len(points)
}

func TestASimulatorIsAskedAboutFewPointsAndFindsTheBest(t *testing.T) {
	p := newProblem(t, sweep.StrategyBayes, 6, 9, 16)
	history, simulated := p.consulting(t, p.biased, false)
	alone, _ := p.run(t, nil, nil)
	if best(history) > 110 || best(alone) <= 110 || len(simulated) > 200 || distinctPoints(simulated) != len(simulated) {
		t.Errorf("found %v with %d simulations of %d points, and %v with none", best(history), len(simulated), distinctPoints(simulated), best(alone))
	}
	if again, asked := p.consulting(t, p.biased, true); !reflect.DeepEqual(again, history) || !reflect.DeepEqual(asked, simulated) {
		t.Error("it went another way when it was resumed at each step")
	}
}

func TestEachWorkloadIsSimulatedOnceForAllValuesOfAnIgnoredAxis(t *testing.T) {
	for _, strategy := range strategies {
		p := newProblem(t, strategy, 3, 4, 12)
		p.spec.Workload = []string{"a1"}
		history, simulated := p.consulting(t, p.biased, false, "a2")
		if len(history) != 12 || len(simulated) != 4*4 || distinctPoints(simulated) != 4*4 {
			t.Errorf("%s evaluated %d points, and simulated %d", strategy, len(history), len(simulated))
		}
	}
}

func TestASimulatorThatGivesNoTimeIsGivenUp(t *testing.T) {
	p := newProblem(t, sweep.StrategyBayes, 4, 8, 16)
	unsupported := func(uint64) *sweep.Row { return &sweep.Row{Outcome: sweep.Outcome{Status: sweep.StatusUnsupported}} }
	history, simulated := p.consulting(t, unsupported, false)
	if alone, _ := p.run(t, nil, nil); len(simulated) != 16 || !reflect.DeepEqual(history, alone) {
		t.Errorf("it simulated %d points, and went by %v and not %v", len(simulated), history, alone)
	}
}

func TestFactorsOfAFixedProductAreSearched(t *testing.T) {
	// No axis can move alone. The best values are 2, 3, 4, 5, then again.
	p := newProblem(t, sweep.StrategyBayes, 12, 12, 100, "a0*a1*a2*a3 == 120", "a4*a5*a6*a7 == 120", "a8*a9*a10*a11 == 120", "a0*a4*a8 <= 64")
	history, _ := p.run(t, nil, nil)
	if slices.ContainsFunc(history, func(r search.Result) bool { return !p.space.Contains(r.Point) }) {
		t.Error("it proposed a point that breaks a constraint")
	}
	if got, random := best(history), best(p.random(t)); got > 0.6*random {
		t.Errorf("found %v, and as many random points %v", got, random)
	}
}

func TestASearchKeepsToThePointsOfAnotherSweep(t *testing.T) {
	p := newProblem(t, sweep.StrategyBayes, 3, 8, 30)
	p.spec.Search.PointsOf = "earlier"
	for point := uint64(0); point < 512; point += 3 {
		p.spec.Search.Listed = append(p.spec.Search.Listed, point)
	}
	history, simulated := p.consulting(t, p.biased, false)
	if len(history) != 30 || slices.ContainsFunc(history, func(r search.Result) bool { return r.Point%3 != 0 }) ||
		slices.ContainsFunc(simulated, func(p prior.Prediction) bool { return p.Point%3 != 0 }) {
		t.Errorf("it evaluated %v", history)
	}
}
