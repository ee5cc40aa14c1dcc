package web

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/expr"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	idLength = 12
	// Texts, such as compilers' logs, are cut to longText bytes, and once a column has had textBudget, to shortText.
	longText, shortText, textBudget = 8000, 200, 1 << 20
)

// A tableColumn holds numbers or, if it has Levels, indices in those.
type tableColumn struct {
	Name   string      `json:"name"`
	Unit   string      `json:"unit"`
	Role   column.Role `json:"role"`
	Levels []string    `json:"levels"`
	Values numbers     `json:"values"`
	// BareLevels are those that are not text, so that neither an expression nor CSV quotes them.
	BareLevels []string `json:"bare_levels,omitempty"`
	// Nameable says whether --where can name it.
	Nameable bool `json:"nameable"`

	source    column.Column
	codes     map[any]int
	seen      []any // each level's value
	textBytes int
}

// numbers has NaN for unknown.
type numbers struct {
	values []float64
	digits int // significant ones to write, or -1 for all
}

func (n numbers) MarshalJSON() ([]byte, error) {
	text := append(make([]byte, 0, 4*len(n.values)), '[')
	for i, value := range n.values {
		if i > 0 {
			text = append(text, ',')
		}
		switch {
		case math.IsNaN(value) || math.IsInf(value, 0):
			text = append(text, "null"...)
		case value == math.Trunc(value) && math.Abs(value) < 1<<53:
			text = strconv.AppendInt(text, int64(value), 10)
		default:
			text = strconv.AppendFloat(text, value, 'g', n.digits, 64)
		}
	}
	return append(text, ']'), nil
}

func (p *Page) readTable(ctx context.Context) error {
	p.IDs, p.GroupOf, p.Columns = []string{}, []int32{}, p.newColumns()
	if len(p.positions) == 0 {
		return nil // since no positions would mean all
	}
	for rows, err := range p.survey.Snapshot.Chunks(ctx, p.positions) {
		if err != nil {
			return err
		}
		for i := range rows {
			p.IDs = append(p.IDs, rows[i].PointID[:min(len(rows[i].PointID), idLength)])
			for c := range p.Columns {
				p.Columns[c].add(&rows[i])
			}
		}
	}
	for _, position := range p.positions {
		p.GroupOf = append(p.GroupOf, p.survey.GroupOf[position])
	}
	for c := range p.Columns {
		p.Columns[c].orderLevels()
	}
	return nil
}

func (p *Page) newColumns() []tableColumn {
	// Rounding these would make ties that the fronts do not have.
	exact := []string{"time_us", "time_lo_us", "time_hi_us", "occupancy", "ilp", "quant_error", "measured_at_s"}
	for _, objective := range p.Objectives {
		exact = append(exact, objective.Column)
	}
	all := p.survey.Snapshot.Columns()
	filled := column.Names(p.survey.Filled(column.Names(all)...))
	columns := []tableColumn{}
	for _, c := range all {
		isEmpty := c.Role != column.RoleParameter && !slices.Contains(filled, c.Name)
		if isEmpty || c.Kind == column.Floats || c.Name == "point_id" || c.Name == "device" {
			continue
		}
		t := tableColumn{Name: c.Name, Unit: c.Unit, Role: c.Role, Nameable: expr.CheckName(c.Name) == nil, source: c, Values: numbers{digits: 7}}
		if slices.Contains(exact, c.Name) {
			t.Values.digits = -1
		}
		if c.Role == column.RoleParameter || !c.IsNumeric() {
			t.Levels, t.codes = []string{}, map[any]int{}
		}
		columns = append(columns, t)
	}
	return columns
}

func (t *tableColumn) add(row *sweep.Row) {
	number := math.NaN()
	if t.codes == nil {
		if value, known := t.source.Number(row); known {
			number = value
		}
	} else if value := t.source.Value(row); value != nil || t.Role == column.RoleParameter {
		number = float64(t.code(value))
	}
	t.Values.values = append(t.Values.values, number)
}

func (t *tableColumn) code(value any) int {
	if text, isText := value.(string); isText && t.Role != column.RoleParameter {
		room := longText
		if t.textBytes > textBudget {
			room = shortText
		}
		value = clip(text, room)
	}
	code, seen := t.codes[value]
	if !seen {
		code = len(t.Levels)
		t.codes[value], t.seen, t.Levels = code, append(t.seen, value), append(t.Levels, expr.Format(value))
		t.textBytes += len(t.Levels[code])
		if _, isText := value.(string); !isText {
			t.BareLevels = append(t.BareLevels, t.Levels[code])
		}
	}
	return code
}

// orderLevels sorts a numeric parameter's values, with none last, as a cap that is the loosest.
// Words stay as they first appear, which is as the sweep file lists them.
func (t *tableColumn) orderLevels() {
	if t.codes == nil || !t.source.IsNumeric() {
		return
	}
	size := func(value any) float64 {
		switch v := value.(type) {
		case int64:
			return float64(v)
		case float64:
			return v
		}
		return math.Inf(1)
	}
	slices.SortStableFunc(t.seen, func(a, b any) int { return cmp.Compare(size(a), size(b)) })
	recoded := make([]float64, len(t.seen))
	for code, value := range t.seen {
		t.Levels[code], recoded[t.codes[value]] = expr.Format(value), float64(code)
	}
	for i, code := range t.Values.values {
		t.Values.values[i] = recoded[int(code)]
	}
}

func clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "… (cut short; the command gives all of it)"
}
