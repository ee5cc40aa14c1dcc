// Package compare joins two sweeps' rows on their common parameters.
//
// It holds a digest and a time for each row, and reads whole only those that it shows.
package compare

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/analysis"
	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// Options say how parameters correspond.
type Options struct {
	// Map gives the measured sweep's name for a parameter of the predicted one.
	Map map[string]string
	// Ignore names parameters, of either side, to leave out of the join.
	Ignore []string
}

// A Comparison is two sides, joined.
type Comparison struct {
	Predicted, Measured *Side
	// Times has a pair for each configuration with a time on both sides, in the predicted side's order.
	Times []analysis.TimePair
	// Workloads splits Times by the work done. A sweep with no workload axes or layers has one.
	Workloads []Workload

	positions, measuredPositions []int // of each pair's predicted row, and of its measured one
}

// A Workload is the pairs that do the same work.
type Workload struct {
	// Values has the predicted side's names.
	Values sweep.Config
	Times  []analysis.TimePair
	// BestMeasuredUS is over all the measured rows that do this work, matched or not.
	BestMeasuredUS float64
}

// Join matches the rows of two sides. An error that is the user's to correct is a store.InputError.
func Join(ctx context.Context, predicted, measured *Side, options Options) (*Comparison, error) {
	c := &Comparison{Predicted: predicted, Measured: measured}
	if err := c.pairParameters(options); err != nil {
		return nil, err
	}
	ours, theirs := analysis.WorkAxes(predicted.survey.Snapshot.Sweep().Spec), analysis.WorkAxes(measured.survey.Snapshot.Sweep().Spec)
	for i, name := range predicted.Joined {
		if slices.Contains(ours, name) || slices.Contains(theirs, measured.Joined[i]) {
			predicted.work, measured.work = append(predicted.work, name), append(measured.work, measured.Joined[i])
		}
	}
	if err := cmp.Or(predicted.load(ctx), measured.load(ctx)); err != nil {
		return nil, err
	}
	err := cmp.Or(predicted.checkRest("predicted", measured, options.Ignore), measured.checkRest("measured", predicted, options.Ignore))
	if err != nil {
		return nil, err
	}
	if err := c.pairRows(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Comparison) pairRows(ctx context.Context) error {
	if _, err := c.Predicted.byKey(ctx); err != nil {
		return err
	}
	indices, err := c.Measured.byKey(ctx)
	if err != nil {
		return err
	}
	common, workloadAt, bestUS := 0, map[int32]int{}, c.Measured.bestTimesUS()
	for _, predicted := range c.Predicted.entries {
		index, matched := indices[predicted.key]
		if !matched {
			continue
		}
		common++
		measured := c.Measured.entries[index]
		c.Predicted.noteIfUntimed(predicted)
		c.Measured.noteIfUntimed(measured)
		if predicted.timeUS > 0 && measured.timeUS > 0 {
			if _, seen := workloadAt[predicted.workload]; !seen {
				workloadAt[predicted.workload] = len(c.Workloads)
				c.Workloads = append(c.Workloads, Workload{Values: c.Predicted.workloads[predicted.workload], BestMeasuredUS: bestUS[measured.workload]})
			}
			pair, own := analysis.TimePair{Predicted: predicted.timeUS, Measured: measured.timeUS}, &c.Workloads[workloadAt[predicted.workload]]
			c.Times, own.Times, c.positions = append(c.Times, pair), append(own.Times, pair), append(c.positions, predicted.position)
			c.measuredPositions = append(c.measuredPositions, measured.position)
		}
	}
	c.Predicted.Unmatched, c.Measured.Unmatched = c.Predicted.Len()-common, c.Measured.Len()-common
	switch {
	case common == 0:
		return c.explainNoMatch(ctx)
	case len(c.Times) == 0:
		return c.explainNoTimes(ctx, common)
	}
	return nil
}

func (c *Comparison) pairParameters(options Options) error {
	predicted, measured := column.Names(c.Predicted.parameters), column.Names(c.Measured.parameters)
	for _, from := range slices.Sorted(maps.Keys(options.Map)) {
		if !slices.Contains(predicted, from) {
			return refusef("--map PREDICTED=MEASURED: in %s, %w", c.Predicted.Name, suggest.Unknown("parameter", from, predicted))
		}
		if to := options.Map[from]; !slices.Contains(measured, to) {
			return refusef("--map PREDICTED=MEASURED: in %s, %w", c.Measured.Name, suggest.Unknown("parameter", to, measured))
		}
	}
	for _, name := range options.Ignore {
		if all := slices.Concat(predicted, measured); !slices.Contains(all, name) {
			return refusef("--ignore: %w", suggest.Unknown("parameter", name, all))
		}
	}
	mappedTo := slices.Collect(maps.Values(options.Map))
	for _, name := range predicted {
		other, mapped := options.Map[name]
		if !mapped {
			other = name
		}
		switch {
		case !slices.Contains(measured, other), !mapped && slices.Contains(mappedTo, other):
		case slices.Contains(options.Ignore, name), slices.Contains(options.Ignore, other):
		case slices.Contains(c.Measured.Joined, other):
			return refusef("--map gives the name %s to two parameters", other)
		default:
			c.Predicted.Joined, c.Measured.Joined = append(c.Predicted.Joined, name), append(c.Measured.Joined, other)
		}
	}
	if len(c.Predicted.Joined) == 0 {
		return refusef("the sweeps have no parameter in common: %s has %s, and %s has %s; pair them with --map PREDICTED=MEASURED",
			c.Predicted.Name, strings.Join(predicted, ", "), c.Measured.Name, strings.Join(measured, ", "))
	}
	return nil
}

// A Miss is a predicted row whose time is not the measured one.
type Miss struct {
	analysis.TimePair
	Row sweep.Row
}

// WorstMisses goes by the ratio, so that half the time is as bad as twice. It returns at most count.
func (c *Comparison) WorstMisses(ctx context.Context, count int) ([]Miss, error) {
	var order []int
	distances := make([]float64, len(c.Times))
	for i, t := range c.Times {
		distances[i] = math.Abs(math.Log(t.Predicted / t.Measured))
		if distances[i] > 0 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(distances[b], distances[a]), a-b) })
	var positions []int
	for _, i := range order[:min(len(order), count)] {
		positions = append(positions, c.positions[i])
	}
	rows, err := c.Predicted.Rows(ctx, positions...)
	misses := make([]Miss, len(rows))
	for n, row := range rows {
		misses[n] = Miss{c.Times[order[n]], row}
	}
	return misses, err
}
