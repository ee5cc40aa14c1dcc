package replay

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/warpsweep/warpsweep/internal/base/expr"
	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

const headerKey = "warpsweep.recording"

// A header travels in the metadata of a recording, which is an Arrow file.
type header struct {
	Device string `json:"device"`
	// Parameters are those that rows are looked up by.
	Parameters []column.Column `json:"parameters"`
	Collapsed  []string        `json:"collapsed,omitempty"`
	Caveats    []string        `json:"caveats,omitempty"`
	// Units are those of the metrics.
	Units map[string]string `json:"units,omitempty"`
}

// Record returns the rows that one of a sweep's targets has now, for a sweep
// with the given axes to freeze and replay.
func Record(ctx context.Context, sw *store.Sweep, target store.Binding, axes []sweep.Axis) (recording []byte, err error) {
	position := slices.IndexFunc(sw.Targets, func(b store.Binding) bool { return b.Target == target.Target })
	err = sw.WithSnapshot(ctx, func(s *store.Snapshot) (err error) {
		recording, err = record(ctx, s, position, axes)
		return err
	})
	return recording, err
}

func record(ctx context.Context, s *store.Snapshot, position int, axes []sweep.Axis) ([]byte, error) {
	sw := s.Sweep()
	target, tally := sw.Targets[position], s.Progress.Targets[position]
	if tally.Done == 0 {
		return nil, store.InputError{Err: fmt.Errorf("%s has no rows to replay yet", sw.Spec.Name)}
	}
	h := header{Device: target.Device, Collapsed: target.Collapsed, Caveats: slices.Clone(target.Caveats)}
	if tally.Done < tally.Points {
		h.Caveats = append(h.Caveats, fmt.Sprintf("The recording was unfinished, with %d of its %d points.", tally.Done, tally.Points))
	}
	if err := h.matchParameters(sw, axes); err != nil {
		return nil, store.InputError{Err: err}
	}
	outcomes := slices.DeleteFunc(s.Filled(position), func(c column.Column) bool { return !isOutcome(c) })
	h.Units = metricUnits(outcomes)
	encoded, err := json.Marshal(h)
	if err != nil {
		return nil, err
	}
	layout := arrowfile.Layout{Columns: slices.Concat(h.Parameters, outcomes), Metadata: map[string]string{headerKey: string(encoded)}}
	var recording bytes.Buffer
	// Every process that runs the sweep holds the recording, in more than one copy.
	if err := layout.WriteChunks(&recording, h.checked(sw, s.Chunks(ctx, s.Positions(position))), ipc.WithZstd()); err != nil {
		return nil, err
	}
	if len(h.Parameters) == 0 {
		recorded := strings.Join(axisNames(sw), ", ")
		return nil, store.InputError{Err: fmt.Errorf("the space has none of the recording's parameters, which are %s", recorded)}
	}
	return bytes.Clone(recording.Bytes()), nil // without the room that the buffer has to spare
}

func metricUnits(columns []column.Column) map[string]string {
	units := map[string]string{}
	for _, c := range columns {
		if c.Role == column.RoleMetric && c.Unit != "" {
			units[c.Name] = c.Unit
		}
	}
	return units
}

func isOutcome(c column.Column) bool {
	return c.Role == column.RoleResult || c.Role == column.RoleMetric
}

func axisNames(sw *store.Sweep) (names []string) {
	for _, axis := range sw.Spec.Axes {
		names = append(names, axis.Name)
	}
	return names
}

// checked passes the rows on, until a parameter that they are not looked up by proves to vary.
func (h *header) checked(sw *store.Sweep, chunks iter.Seq2[[]sweep.Row, error]) iter.Seq2[[]sweep.Row, error] {
	others := slices.DeleteFunc(sw.Columns(), func(c column.Column) bool {
		return c.Role != column.RoleParameter || slices.Contains(column.Names(h.Parameters), c.Name)
	})
	return func(yield func([]sweep.Row, error) bool) {
		var first *sweep.Row
		for rows, err := range chunks {
			if err == nil {
				first = cmp.Or(first, &rows[0])
				err = checkConstant(others, first, rows)
			}
			if !yield(rows, err) {
				return
			}
		}
	}
}

func checkConstant(parameters []column.Column, first *sweep.Row, rows []sweep.Row) error {
	for _, c := range parameters {
		value := c.Value(first)
		for i := range rows {
			if c.Value(&rows[i]) != value {
				return store.InputError{Err: fmt.Errorf(
					"%s varies in the recording, so the space must give it a value or several, as in `%[1]s: [%s]`", c.Name, expr.Format(value))}
			}
		}
	}
	return nil
}

// matchParameters allows an axis that the recording lacks only if it is constant.
func (h *header) matchParameters(sw *store.Sweep, axes []sweep.Axis) error {
	var unrecorded []string
	recorded := axisNames(sw)
	for _, axis := range axes {
		at := slices.Index(recorded, axis.Name)
		switch {
		case slices.Contains(h.Collapsed, axis.Name):
		case at >= 0:
			h.Parameters = append(h.Parameters, column.Parameter(axis.Name, sw.Spec.Axes[at].Values...))
		case len(axis.Values) > 1:
			return errUnrecorded(axis.Name, recorded)
		default:
			unrecorded = append(unrecorded, axis.Name)
		}
	}
	// The order of a file's axes is no part of a point.
	slices.SortFunc(h.Parameters, func(a, b column.Column) int { return strings.Compare(a.Name, b.Name) })
	slices.Sort(unrecorded)
	if len(unrecorded) > 0 {
		h.Caveats = append(h.Caveats, "These axes have no effect, since the recording lacks them: "+strings.Join(unrecorded, ", ")+".")
	}
	return nil
}
