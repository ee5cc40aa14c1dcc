package compare

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// ColumnMeans compares a result column, such as a profiler's counter, over the matched rows that have it on both sides.
type ColumnMeans struct {
	Column    string  `json:"column"`
	Unit      string  `json:"unit,omitempty"`
	Matched   int     `json:"matched"`
	Predicted float64 `json:"predicted"`
	Measured  float64 `json:"measured"`
	// Difference is the mean absolute one.
	Difference float64 `json:"difference"`
}

// describesKernel leaves out the times, which are scored, and what only describes a measurement or repeats a parameter.
func describesKernel(c column.Column) bool {
	isOther := strings.HasSuffix(c.Name, "_us") || strings.HasPrefix(c.Name, "launched_") ||
		slices.Contains([]string{"measured_at_s", "runoff", "temperature_c"}, c.Name)
	return c.Role == column.RoleResult && c.IsNumeric() && !isOther
}

// Columns returns those that some matched row has on both sides.
func (c *Comparison) Columns(ctx context.Context) ([]ColumnMeans, error) {
	columns := slices.DeleteFunc(column.All(nil), func(own column.Column) bool {
		named := func(other column.Column) bool { return other.Name == own.Name && other.Role == column.RoleResult }
		inBoth := slices.ContainsFunc(c.Predicted.columns, named) && slices.ContainsFunc(c.Measured.columns, named)
		return !inBoth || !describesKernel(own)
	})
	measured, err := c.Measured.valuesAt(ctx, columns, c.measuredPositions)
	if err != nil {
		return nil, err
	}
	var known []column.Column
	for i, values := range measured {
		if values != nil {
			known = append(known, columns[i])
		}
	}
	measured = slices.DeleteFunc(measured, func(values []float64) bool { return values == nil })
	predicted, err := c.Predicted.valuesAt(ctx, known, c.positions)
	all := []ColumnMeans{}
	for i, values := range predicted {
		m := ColumnMeans{Column: known[i].Name, Unit: known[i].Unit}
		for pair, ours := range values {
			if theirs := measured[i][pair]; !math.IsNaN(ours + theirs) {
				m.Matched++
				m.Predicted, m.Measured, m.Difference = m.Predicted+ours, m.Measured+theirs, m.Difference+math.Abs(ours-theirs)
			}
		}
		if n := float64(m.Matched); n > 0 {
			m.Predicted, m.Measured, m.Difference = m.Predicted/n, m.Measured/n, m.Difference/n
			all = append(all, m)
		}
	}
	return all, err
}

// valuesAt gives NaN for a value that is not known, and nil for a column that has none.
func (s *Side) valuesAt(ctx context.Context, columns []column.Column, positions []int) ([][]float64, error) {
	if len(columns) == 0 {
		return nil, nil
	}
	values, pairAt := make([][]float64, len(columns)), make([]int32, slices.Max(positions)+1)
	for pair, position := range positions {
		pairAt[position] = int32(pair) + 1
	}
	return values, s.scan(ctx, columns, func(position int, row *sweep.Row) {
		if position >= len(pairAt) || pairAt[position] == 0 {
			return
		}
		for i, c := range columns {
			value, known := c.Number(row)
			if !known || math.IsInf(value, 0) {
				continue
			}
			if values[i] == nil {
				values[i] = slices.Repeat([]float64{math.NaN()}, len(positions))
			}
			values[i][pairAt[position]-1] = value
		}
	})
}
