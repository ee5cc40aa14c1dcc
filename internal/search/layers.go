package search

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/warpsweep/warpsweep/internal/search/prior"
	"github.com/warpsweep/warpsweep/sweep"
)

// Times of different layers do not compete, so each layer of a model has a search
// and a budget of its own. They advance together, and so share a limit of time alike.
type layers struct {
	space    *sweep.Space
	searches []*Search
}

func newLayered(spec *sweep.Spec, collapsed []string, p *Prior) (*Search, error) {
	space, err := spec.Space()
	if err != nil {
		return nil, err
	}
	priors := make([]*Prior, len(spec.Layers))
	if p != nil {
		for n, layer := range spec.Layers {
			priors[n] = &Prior{From: p.From, Ignored: layer.Collapsed(p.Ignored)}
		}
	}
	all := &layers{space, make([]*Search, len(spec.Layers))}
	listed := make([][]uint64, len(spec.Layers))
	for _, point := range spec.Search.Listed {
		n, within := space.Split(point)
		listed[n] = append(listed[n], within)
	}
	for n, layer := range spec.Layers {
		own := spec.OfLayer(n)
		own.Search.Listed = listed[n]
		if all.searches[n], err = New(own, layer.Collapsed(collapsed), priors[n]); err != nil {
			return nil, fmt.Errorf("layer %s: %w", layer.Name, err)
		}
	}
	if p != nil {
		all.learn(p.Predictions)
	}
	return &Search{spec: spec, layers: all}, nil
}

func (l *layers) learn(predictions []prior.Prediction) {
	byLayer := make([][]prior.Prediction, len(l.searches))
	for _, prediction := range predictions {
		var n int
		n, prediction.Point = l.space.Split(prediction.Point)
		byLayer[n] = append(byLayer[n], prediction)
	}
	for n, search := range l.searches {
		search.learn(byLayer[n])
	}
}

func (l *layers) wanted(history []Result, spent time.Duration) (points []uint64, err error) {
	for n, own := range l.split(history) {
		wanted, err := l.searches[n].wanted(own, spent)
		if err != nil {
			return nil, err
		}
		for _, point := range wanted {
			points = append(points, l.space.Join(n, point))
		}
	}
	return points, nil
}

func (l *layers) split(history []Result) [][]Result {
	histories := make([][]Result, len(l.searches))
	for _, result := range history {
		var n int
		n, result.Point = l.space.Split(result.Point)
		histories[n] = append(histories[n], result)
	}
	return histories
}

// nextOfLayers returns a batch for each layer whose search continues.
func (s *Search) nextOfLayers(history []Result, spent time.Duration) (points []uint64, status Status) {
	histories := s.layers.split(history)
	status.Spent = spent
	var endings, notes []string
	concerned := map[string][]string{} // the layers that each note is about
	for n, search := range s.layers.searches {
		proposed, own := search.Next(histories[n], spent)
		for _, point := range proposed {
			points = append(points, s.layers.space.Join(n, point))
		}
		name := s.spec.Layers[n].Name
		status.Evaluations += own.Evaluations
		status.Rejected += own.Rejected
		status.Layers = append(status.Layers, LayerStatus{name, own.Evaluations, own.Rejected, own.Ended, own.Prior})
		endings = append(endings, own.Ended)
		for _, note := range own.Notes {
			if concerned[note] == nil {
				notes = append(notes, note)
			}
			concerned[note] = append(concerned[note], name)
		}
	}
	if len(points) == 0 {
		status.Ended = endings[0]
		if len(slices.Compact(endings)) > 1 {
			status.Ended = "the search of each layer has ended"
		}
	}
	for _, note := range notes {
		subject := strings.Join(concerned[note], ", ")
		if len(concerned[note]) == len(s.spec.Layers) {
			subject = "each layer"
		}
		status.Notes = append(status.Notes, fmt.Sprintf("For %s: %s", subject, note))
	}
	return points, status
}

// A LayerStatus is the progress of one layer's search. Its fields are those of [Status].
type LayerStatus struct {
	Layer       string         `json:"layer"`
	Evaluations int            `json:"evaluations"`
	Rejected    int            `json:"rejected"`
	Ended       string         `json:"ended,omitempty"`
	Prior       *PriorAccuracy `json:"prior,omitempty"`
}
