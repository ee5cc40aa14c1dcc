package searchbench

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/search"
	"github.com/warpsweep/warpsweep/internal/search/prior"
	"github.com/warpsweep/warpsweep/internal/sweepfile"
	"github.com/warpsweep/warpsweep/sweep"
)

type priorOfSeed func(seed int64) *search.Prior

func (s *space) asPrior() *search.Prior {
	p := &search.Prior{From: s.name}
	for _, point := range s.points() {
		p.Predictions = append(p.Predictions, prior.Prediction{Point: point, Costs: prior.Costs(s.rows[point], fastest)})
	}
	return p
}

func (s *space) reversed(int64) *search.Prior {
	p := s.asPrior()
	for _, prediction := range p.Predictions {
		if prediction.Costs != nil && prediction.Costs[0] != nil {
			*prediction.Costs[0] = 1 / *prediction.Costs[0]
		}
	}
	return p
}

func (s *space) shuffled(seed int64) *search.Prior {
	p, points := s.asPrior(), s.points()
	shuffle(points, seed)
	for i, point := range points {
		p.Predictions[i].Point = point
	}
	return p
}

func inTurn(others []*space) priorOfSeed {
	if len(others) == 0 {
		return nil
	}
	return func(seed int64) *search.Prior { return others[uint64(seed)%uint64(len(others))].asPrior() }
}

// A simulator answers all the searches of one space, and simulates each point once.
type simulator struct {
	target   string
	evaluate func(point uint64) (sweep.Row, error)
	close    func() error

	mutex sync.Mutex
	known map[uint64]prior.Prediction
	kept  *json.Encoder
	asked int
}

// openSimulator keeps predictions in a folder, unless that is "".
func openSimulator(ctx context.Context, s *space, folder string) (*simulator, error) {
	indices, err := s.spec.Space()
	if err != nil {
		return nil, err
	}
	path := os.DevNull
	if folder != "" {
		path = filepath.Join(folder, s.name+".jsonl")
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	sim := &simulator{target: s.spec.Targets[0], known: map[uint64]prior.Prediction{}, kept: json.NewEncoder(file)}
	for decoder := json.NewDecoder(file); ; {
		var p prior.Prediction
		if err := decoder.Decode(&p); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		sim.known[p.Point] = p
	}
	set := registry.NewSet()
	open := sync.OnceValue(func() registry.Simulator { return set.OpenSimulator(sim.target, *s.spec, true) })
	sim.evaluate = func(point uint64) (row sweep.Row, err error) {
		opened := open()
		if opened.Err != nil {
			return row, opened.Err
		}
		row.Outcome, err = opened.Backend.Evaluate(ctx, indices.Config(point))
		return row, err
	}
	sim.close = func() error {
		set.Close()
		return file.Close()
	}
	return sim, nil
}

// sample returns the prior that a sweep begins with.
func (s *simulator) sample(spec *sweep.Spec) (*search.Prior, error) {
	guided := *spec
	guided.Search.Prior = &sweep.Prior{Target: s.target, Points: sweepfile.DefaultPriorPoints}
	points, err := guided.PointsOf(s.target, nil)
	if err != nil {
		return nil, err
	}
	predictions, err := s.predict(points)
	return &search.Prior{From: s.target, Predictions: predictions}, err
}

func (s *simulator) predict(points []uint64) ([]prior.Prediction, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.asked += len(points)
	predictions := slices.Grow([]prior.Prediction(nil), len(points))
	for _, point := range points {
		if _, known := s.known[point]; !known {
			row, err := s.evaluate(point)
			if err != nil {
				return nil, err
			}
			s.known[point] = prior.Simulated(point, &row, fastest)
			if err := s.kept.Encode(s.known[point]); err != nil {
				return nil, err
			}
		}
		predictions = append(predictions, s.known[point])
	}
	return predictions, nil
}
