package search_test

import (
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warpsweep/warpsweep/internal/results/pareto"
	"github.com/warpsweep/warpsweep/internal/search"
	"github.com/warpsweep/warpsweep/sweep"
)

var strategies = search.Strategies()

func TestASmallSpaceIsSearchedToItsLastValidPoint(t *testing.T) {
	for _, strategy := range strategies {
		for _, c := range []struct {
			collapsed []string
			want      int
		}{{nil, 4 * 8}, {[]string{"a1"}, 4 * 4}, {[]string{"a0", "a1", "a2"}, 1}} {
			// With a1 ignored, a0 may be 1 although that fails at a1's first value.
			p := newProblem(t, strategy, 3, 4, 100, "(a0 + a1) % 2 == 1")
			history, status := p.run(t, c.collapsed, nil)
			distinct := map[uint64]bool{}
			for _, result := range history {
				distinct[result.Point] = true
				if v := p.values(result.Point); c.collapsed == nil && (v[0]+v[1])%2 != 1 {
					t.Errorf("%s proposed %v", strategy, v)
				}
			}
			if len(history) != c.want || len(distinct) != c.want || !strings.Contains(status.Ended, "no untried") {
				t.Errorf("%s ignoring %v: %d points, %d distinct, want %d; %+v", strategy, c.collapsed, len(history), len(distinct), c.want, status)
			}
		}
	}
}

func TestASpaceTooLargeToListIsSearched(t *testing.T) {
	p := newProblem(t, sweep.StrategyBayes, 12, 10, 120, "(a0+a1+a2+a3+a4+a5+a6+a7+a8+a9+a10+a11) % 3 == 0")
	history, _ := p.run(t, nil, nil)
	for _, result := range history {
		var sum int64
		for _, value := range p.values(result.Point) {
			sum += value
		}
		if sum%3 != 0 {
			t.Fatalf("proposed %v", p.values(result.Point))
		}
	}
	if got, random := best(history), best(p.random(t)); len(history) != 120 || got > 0.6*random {
		t.Errorf("%d points found %v, and as many random ones %v", len(history), got, random)
	}
}

func TestASearchDependsOnlyOnItsSeedAndItsHistory(t *testing.T) {
	// These are the same on every processor. They change when a strategy does.
	sums := map[string]uint32{sweep.StrategyBayes: 261368627, sweep.StrategyNSGA2: 1719232134}
	for _, strategy := range strategies {
		p := newProblem(t, strategy, 5, 7, 30)
		guide := p.prior(t, 300, false)
		whole, _ := p.run(t, nil, guide)
		if sum := crc32.ChecksumIEEE(fmt.Append(nil, whole)); sum != sums[strategy] {
			t.Errorf("%s took the path %d, want %d", strategy, sum, sums[strategy])
		}
		for _, cut := range []int{4, 20} {
			if resumed, _ := p.run(t, nil, guide, slices.Clone(whole[:cut])...); !reflect.DeepEqual(resumed, whole) {
				t.Errorf("%s went another way from point %d", strategy, cut)
			}
		}
		p.spec.Search.Budget = 18
		if shorter, _ := p.run(t, nil, guide); !reflect.DeepEqual(shorter, whole[:18]) {
			t.Errorf("%s went another way on a smaller budget", strategy)
		}
		p.spec.Search.Seed++
		if other, _ := p.run(t, nil, guide); reflect.DeepEqual(other, whole[:18]) {
			t.Errorf("%s went the same way from another seed", strategy)
		}
	}
}

func TestFailuresAreLearntAndOnlyThoseThatRanAreCounted(t *testing.T) {
	for _, strategy := range strategies {
		p := newProblem(t, strategy, 4, 8, 60)
		p.fail = func(v []int64) sweep.Status {
			switch {
			case v[1] > 5:
				return sweep.StatusInvalid
			case v[2] > 5:
				return sweep.StatusRuntimeError
			}
			return ""
		}
		history, status := p.run(t, nil, nil)
		count := map[sweep.Status]int{}
		for _, result := range history {
			count[result.Status]++
		}
		if status.Rejected == 0 || status.Rejected != count[sweep.StatusInvalid] || count[sweep.StatusOK]+count[sweep.StatusRuntimeError] != 60 {
			t.Errorf("%s: %v, %+v", strategy, count, status)
		}
		// Of the space, 39% is ok.
		if share := float64(count[sweep.StatusOK]) / float64(len(history)); share < 0.6 {
			t.Errorf("%s: only %.2f of its points were ok", strategy, share)
		}
	}
}

func TestASearchThatCanLaunchNothingEnds(t *testing.T) {
	p := newProblem(t, sweep.StrategyBayes, 4, 8, 1)
	p.spec.Search.Batch = 64
	s, err := search.New(p.spec, nil, nil)
	must(t, err)
	history := make([]search.Result, 210)
	for i := range history {
		history[i] = search.Result{Point: uint64(i), Status: sweep.StatusInvalid}
	}
	if points, _ := s.Next(history[:209], 0); len(points) != 1 {
		t.Errorf("proposed %v with one evaluation left", points)
	}
	if points, status := s.Next(history, 0); len(points) > 0 || !strings.Contains(status.Ended, "could not be launched") {
		t.Errorf("proposed %v; %+v", points, status)
	}
}

func TestATimeBudgetEndsTheSearch(t *testing.T) {
	p := newProblem(t, sweep.StrategyBayes, 3, 8, 1000)
	p.spec.Search.Time, p.spec.Search.Batch = time.Minute, 32
	s, err := search.New(p.spec, nil, nil)
	must(t, err)
	if points, _ := s.Next(nil, time.Minute-1); len(points) != 32 {
		t.Errorf("proposed %d points with time left", len(points))
	}
	if points, status := s.Next(nil, time.Minute); len(points) > 0 || status.Ended == "" {
		t.Errorf("proposed %v; %+v", points, status)
	}
}

func TestAPartialPriorHelpsAndAShuffledOneIsFoundOut(t *testing.T) {
	p := newProblem(t, sweep.StrategyBayes, 6, 7, 12)
	alone, _ := p.run(t, nil, nil)
	guided, status := p.run(t, nil, p.prior(t, 2000, false))
	if best(guided) > 130 || best(guided) >= best(alone) || *status.Prior.Spearman < 0.99 || !strings.Contains(fmt.Sprint(status.Notes), "ranked well") {
		t.Errorf("found %v with a true prior and %v with none; %v", best(guided), best(alone), status.Notes)
	}
	p = newProblem(t, sweep.StrategyBayes, 4, 8, 60)
	misled, status := p.run(t, nil, p.prior(t, 4096, true))
	if best(misled) > 110 || status.Prior.Compared != 60 || !strings.Contains(fmt.Sprint(status.Notes), "ranked poorly") {
		t.Errorf("found %v with a shuffled prior; %v", best(misled), status.Notes)
	}
}

func TestAFrontIsFoundSoonerThanByChance(t *testing.T) {
	p := newProblem(t, sweep.StrategyNSGA2, 4, 8, 60)
	volume := func(history []search.Result) float64 {
		costs := make(pareto.Costs, 3)
		for _, result := range history {
			for i, cost := range result.Costs {
				costs[i] = append(costs[i], cost)
			}
		}
		return costs.Hypervolume([]float64{700, 42, 0})
	}
	history, _ := p.run(t, nil, nil)
	found, chance := volume(history), volume(p.random(t))
	p.spec.Search.Budget = 4096
	if whole := volume(p.random(t)); whole-found > (whole-chance)/2 {
		t.Errorf("of a volume of %v it found %v, and chance %v", whole, found, chance)
	}
}

func TestASearchSaysWhatItIgnores(t *testing.T) {
	defaults := []sweep.Objective{{Column: "occupancy", Maximise: true}, {Column: "ilp", Maximise: true}}
	for _, c := range []struct {
		strategy              string
		objectives            []sweep.Objective
		untimed, leavesOthers bool
	}{
		{sweep.StrategyNSGA2, defaults, true, false},
		{sweep.StrategyBayes, []sweep.Objective{defaults[0], {Column: "time_us"}}, true, true},
		{sweep.StrategyNSGA2, []sweep.Objective{defaults[0], {Column: "time_us"}}, false, false},
		{sweep.StrategyGrid, defaults, false, false},
	} {
		said := fmt.Sprint(search.Caveats(&sweep.Spec{Objectives: c.objectives, Search: sweep.Search{Strategy: c.strategy}}))
		if strings.Contains(said, "ignores time") != c.untimed || strings.Contains(said, "only the first") != c.leavesOthers {
			t.Errorf("%s on %v says %s", c.strategy, c.objectives, said)
		}
	}
	p := newProblem(t, sweep.StrategyBayes, 2, 4, 12)
	p.spec.Objectives = defaults[:1]
	if _, status := p.run(t, nil, nil); !strings.Contains(fmt.Sprint(status.Notes), "no row has a value for max:occupancy") {
		t.Errorf("the notes are %v", status.Notes)
	}
}

// BenchmarkPropose gives the mean cost of a point over a budget of 1,000, among 10^12 combinations.
func BenchmarkPropose(b *testing.B) {
	for _, strategy := range strategies {
		for _, guided := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/prior=%t", strategy, guided), func(b *testing.B) {
				const budget = 1000
				p := newProblem(b, strategy, 12, 10, budget, "a0 * a1 * a2 <= 256", "a3 + a4 >= a5")
				var guide *search.Prior
				if guided {
					guide = p.prior(b, 5000, false)
				}
				for b.Loop() {
					p.run(b, nil, guide)
				}
				b.ReportMetric(b.Elapsed().Seconds()*1000/budget/float64(b.N), "ms/point")
			})
		}
	}
}

func TestAStrategyFromALaterVersionIsRefusedByName(t *testing.T) {
	p := newProblem(t, "annealing", 2, 4, 12)
	if _, err := search.New(p.spec, nil, nil); err == nil || !strings.Contains(err.Error(), `no adaptive strategy "annealing"`) {
		t.Errorf("got %v", err)
	}
}
