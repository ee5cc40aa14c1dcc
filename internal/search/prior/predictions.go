package prior

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// File is the name under which a sweep keeps what [Freeze] returned. Its JSON is part of the store's format.
const File = "search.prior"

// A Prediction is the prior's cost for each objective at a point: the value, negated if it is maximised.
type Prediction struct {
	Point uint64 `json:"point"`
	// Costs is nil if the point failed. An objective that the prior lacks is nil.
	Costs []*float64 `json:"costs"`
	// Traits is nil unless the prior is simulated.
	Traits *Traits `json:"traits,omitempty"`
}

// Traits are the simulator's columns that tell where it may be wrong: its errors are alike among points that share them.
type Traits struct {
	Occupancy  float64 `json:"occupancy"`
	SpillBytes int64   `json:"spill_bytes,omitempty"`
	Bottleneck string  `json:"bottleneck,omitempty"`
}

// Simulated returns what a simulator's row predicts.
func Simulated(point uint64, row *sweep.Row, objectives []sweep.Objective) Prediction {
	p := Prediction{Point: point, Costs: Costs(row, objectives)}
	switch {
	case row.Status == sweep.StatusUnsupported || row.Status == sweep.StatusTimeout:
		p.Costs = make([]*float64, len(objectives)) // that says nothing of a real device
	case p.Costs != nil && row.Occupancy != nil:
		p.Traits = &Traits{Occupancy: *row.Occupancy, Bottleneck: row.Bottleneck}
		if row.SpillBytes != nil {
			p.Traits.SpillBytes = *row.SpillBytes
		}
	}
	return p
}

// Costs returns a row's cost for each objective, as in a [Prediction].
func Costs(row *sweep.Row, objectives []sweep.Objective) []*float64 {
	if row.Status != sweep.StatusOK {
		return nil
	}
	costs := make([]*float64, len(objectives))
	for i, objective := range objectives {
		if value, known := number(row, objective.Column); known && !math.IsInf(value, 0) {
			if objective.Maximise {
				value = -value
			}
			costs[i] = &value
		}
	}
	return costs
}

var resultColumns = column.All(nil)

// number returns a row's value of a result, a parameter or a metric, if that is a known number.
func number(row *sweep.Row, name string) (float64, bool) {
	if at := slices.IndexFunc(resultColumns, func(c column.Column) bool { return c.Name == name }); at >= 0 {
		return resultColumns[at].Number(row)
	}
	if value, known := column.Parameter(name).Number(row); known {
		return value, true
	}
	return column.Metric(name, "", 0.0).Number(row)
}

// Earlier is the rows that an earlier sweep has on one target.
type Earlier struct {
	Axes []sweep.Axis
	// Ignored names the axes that the target ignores, in which its rows are nil.
	Ignored []string
	// Scan visits each row, one at a time and in any order. A row may be visited twice, and its memory reused.
	Scan func(visit func(*sweep.Row)) error
}

// Freeze returns what an earlier sweep predicts for a sweep's points. Where several rows
// stand for a point, since they vary a parameter that is not mapped, each cost is their lowest.
func Freeze(spec *sweep.Spec, earlier Earlier) ([]byte, error) {
	parameters := sweep.AxisNames(earlier.Axes)
	mapping, err := NewMapping(spec, parameters)
	if err != nil {
		return nil, err
	}
	matcher, err := mapping.newMatcher(spec, earlier.Ignored)
	if err != nil {
		return nil, err
	}
	lowest := map[uint64][]*float64{}
	err = earlier.Scan(func(row *sweep.Row) {
		for _, point := range matcher.points(row.Config) {
			lowest[point] = lower(lowest[point], Costs(row, spec.Objectives))
		}
	})
	if err != nil {
		return nil, err
	}
	if len(lowest) == 0 {
		return nil, errors.New("none of its rows is a point of this sweep; compare their values, and the map")
	}
	var predictions []Prediction
	useful := false
	for _, point := range slices.Sorted(maps.Keys(lowest)) {
		useful = useful || slices.ContainsFunc(lowest[point], func(cost *float64) bool { return cost != nil })
		predictions = append(predictions, Prediction{Point: point, Costs: lowest[point]})
	}
	if !useful {
		return nil, fmt.Errorf("its rows have no values for the objectives %v; name one that they have, as in `objectives: [min:time_us]`",
			spec.Objectives)
	}
	return json.Marshal(predictions)
}

// Decode reads what [Freeze] returned.
func Decode(frozen []byte) (predictions []Prediction, err error) {
	if err := json.Unmarshal(frozen, &predictions); err != nil {
		return nil, fmt.Errorf("reading the frozen prior: %w", err)
	}
	return predictions, nil
}

// lower gives the lower of each cost.
func lower(a, b []*float64) []*float64 {
	if a == nil {
		return b
	}
	for i, cost := range b {
		if cost != nil && (a[i] == nil || *cost < *a[i]) {
			a[i] = cost
		}
	}
	return a
}
