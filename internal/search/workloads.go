package search

import (
	"slices"

	"github.com/warpsweep/warpsweep/sweep"
)

// A workload is the points that share a value of each workload axis. Each has a surrogate of its
// own, since one surrogate of them all would learn only that the smallest problem is the fastest.
type workload struct {
	// key is any of its points, with the other axes at their first values.
	key     uint64
	pool    []uint64
	learner *learner // nil until it is needed
}

// splitSpace finds the workloads, in the pool's random order. A sweep without workload axes has one.
func (s *Search) splitSpace() {
	names := s.spec.WorkloadAxes()
	for _, a := range s.space.axes {
		if slices.Contains(names, a.Name) {
			s.workloadAxes = append(s.workloadAxes, a)
		} else {
			s.tunables = append(s.tunables, a)
		}
	}
	s.workloadAt = map[uint64]int{}
	for _, point := range s.space.pool {
		key := project(point, s.tunables)
		if _, seen := s.workloadAt[key]; !seen {
			s.workloadAt[key], s.workloads = len(s.workloads), append(s.workloads, &workload{key: key})
		}
		w := s.workloads[s.workloadAt[key]]
		w.pool = append(w.pool, point)
	}
}

// splitHistory returns each workload's results.
func (s *Search) splitHistory(history []Result) [][]Result {
	histories := make([][]Result, len(s.workloads))
	for _, result := range history {
		if n, known := s.workloadAt[project(result.Point, s.tunables)]; known {
			histories[n] = append(histories[n], result)
		}
	}
	return histories
}

func (s *Search) learnerOf(w *workload) *learner {
	if w.learner != nil {
		return w.learner
	}
	own := new(*s.space)
	own.axes, own.pool = s.tunables, w.pool
	w.learner = &learner{space: own, encoding: newEncoding(own.axes), guides: make([]*guide, len(Objectives(s.spec)))}
	if s.prior != nil {
		p := s.priorOf(w)
		for objective := range w.learner.guides {
			w.learner.guides[objective] = newGuide(own, w.learner.encoding, p, objective, newRandom(s.spec.Search.Seed, -1))
		}
	}
	return w.learner
}

// priorOf keeps the predictions for one workload. A prior that ignores a workload axis speaks for all its values.
func (s *Search) priorOf(w *workload) *Prior {
	own := &Prior{Ignored: s.prior.Ignored}
	for _, prediction := range s.prior.Predictions {
		point := prediction.Point
		for _, a := range s.workloadAxes {
			if slices.Contains(own.Ignored, a.Name) {
				point = a.move(point, a.position(w.key))
			}
		}
		if !slices.ContainsFunc(s.workloadAxes, func(a axis) bool { return a.position(point) != a.position(w.key) }) {
			prediction.Point = point
			own.Predictions = append(own.Predictions, prediction)
		}
	}
	return own
}

func (s *Search) nameOf(w *workload) string {
	var config sweep.Config
	for _, a := range s.workloadAxes {
		config = append(config, sweep.Param{Name: a.Name, Value: a.Values[a.position(w.key)]})
	}
	return config.String()
}

// propose shares a batch among the workloads, each point to the one that has had the fewest.
func (s *Search) propose(histories [][]Result, n int) []uint64 {
	proposed, room := make([][]uint64, len(s.workloads)), slices.Repeat([]int{n}, len(s.workloads))
	for {
		turns, shares := assignTurns(histories, room, n)
		isMet := true
		for i, share := range shares {
			if share > len(proposed[i]) {
				proposed[i] = s.proposeFor(s.workloads[i], histories[i], share)
			}
			if share > len(proposed[i]) { // it has no more points, so the others get its turns
				room[i], isMet = len(proposed[i]), false
			}
		}
		if isMet {
			batch := make([]uint64, len(turns))
			for at, i := range turns {
				batch[at], proposed[i] = proposed[i][0], proposed[i][1:]
			}
			return batch
		}
	}
}

// assignTurns returns the workload that takes each of up to n turns, and how many each takes.
func assignTurns(histories [][]Result, room []int, n int) (turns, shares []int) {
	shares = make([]int, len(histories))
	for range n {
		next := -1
		for i := range histories {
			if shares[i] < room[i] && (next < 0 || len(histories[i])+shares[i] < len(histories[next])+shares[next]) {
				next = i
			}
		}
		if next < 0 {
			break
		}
		turns = append(turns, next)
		shares[next]++
	}
	return turns, shares
}

func (s *Search) proposeFor(w *workload, history []Result, n int) []uint64 {
	l := s.learnerOf(w)
	c := l.space.newCandidates(history, newRandom(s.spec.Search.Seed, len(history)))
	return s.choose(l, c, history, n)
}

func (s *Search) choose(l *learner, c *candidates, history []Result, n int) []uint64 {
	if !l.canFit(history) {
		return l.initialDesign(c, n)
	}
	return s.strategy.propose(l, c, history, n)
}
