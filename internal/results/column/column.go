// Package column lets code treat result rows as a table: it names the columns,
// and reads and writes them by name. The tags on [sweep.Row] are its only source.
package column

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Kind is the type of a column's values.
type Kind int

// The kinds, with the Go types that [Column.Value] gives.
const (
	Int    Kind = iota // int64
	Float              // float64
	Bool               // bool
	Text               // string
	Floats             // []float64
)

// kindNames are Arrow's names for the kinds, under which a store records them.
var kindNames = []string{Int: "int64", Float: "float64", Bool: "bool", Text: "string", Floats: "list<float64>"}

// MarshalText gives the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(kindNames[k]), nil }

// UnmarshalText reads what [Kind.MarshalText] gives.
func (k *Kind) UnmarshalText(name []byte) error {
	*k = Kind(slices.Index(kindNames, string(name)))
	if *k < 0 {
		return suggest.Unknown("type of column", string(name), kindNames)
	}
	return nil
}

// A Role says what part a column plays in a row.
type Role string

// The roles.
const (
	RoleIdentity  Role = "identity"
	RoleParameter Role = "parameter"
	RoleResult    Role = "result"
	RoleMetric    Role = "metric" // a result that a program reported or a file recorded
)

// A Column is a field of [sweep.Row], or one of its parameters or metrics.
// The JSON of those two is part of the store's format.
type Column struct {
	Name string `json:"name"`
	Kind Kind   `json:"type"`
	Role Role   `json:"role"`
	Unit string `json:"unit,omitempty"`

	// Reflection would be most of the cost of reading or writing a row.
	isField bool // and not a parameter or a metric
	offset  uintptr
}

// fixed holds the columns that every row has; parameters go at parametersAt.
var fixed, parametersAt = fromTags()

func fromTags() (columns []Column, parametersAt int) {
	kinds := map[reflect.Type]Kind{
		reflect.TypeFor[*int64]():       Int,
		reflect.TypeFor[*float64]():     Float,
		reflect.TypeFor[string]():       Text,
		reflect.TypeFor[sweep.Status](): Text,
		reflect.TypeFor[[]float64]():    Floats,
	}
	for _, f := range reflect.VisibleFields(reflect.TypeFor[sweep.Row]()) {
		if f.Name == "Config" {
			parametersAt = len(columns)
		}
		name, tagged := f.Tag.Lookup("col")
		if !tagged {
			continue
		}
		kind, known := kinds[f.Type]
		if !known {
			panic(fmt.Sprintf("column %s has type %s, which no file can hold", name, f.Type))
		}
		role, offset := RoleIdentity, f.Offset
		if inOutcome := len(f.Index) > 1; inOutcome {
			role, offset = RoleResult, offset+unsafe.Offsetof(sweep.Row{}.Outcome)
		}
		columns = append(columns, Column{name, kind, role, f.Tag.Get("unit"), true, offset})
	}
	return columns, parametersAt
}

// All returns the columns of a sweep with the given axes, in the order of its files.
func All(axes []sweep.Axis) []Column {
	parameters := make([]Column, len(axes))
	for i, axis := range axes {
		parameters[i] = Parameter(axis.Name, axis.Values...)
	}
	// A stored sweep may be older than a result column, and have an axis of its name.
	results := slices.DeleteFunc(slices.Clone(fixed[parametersAt:]), func(c Column) bool {
		return slices.ContainsFunc(axes, func(axis sweep.Axis) bool { return axis.Name == c.Name })
	})
	return slices.Concat(fixed[:parametersAt], parameters, results)
}

// Parameter returns the column of a parameter that takes the given values. One
// that is always none is an integer, as a register cap would be.
func Parameter(name string, values ...any) Column {
	c := Column{Name: name, Kind: Int, Role: RoleParameter}
	for _, value := range values {
		switch value.(type) {
		case float64:
			c.Kind = Float
		case bool:
			c.Kind = Bool
		case string:
			c.Kind = Text
		}
	}
	return c
}

// Metric returns the column of a metric that takes the given values.
func Metric(name, unit string, values ...any) Column {
	c := Parameter(name, values...)
	c.Role, c.Unit = RoleMetric, unit
	return c
}

// Find returns the named column, or an error that gives the nearest spelling.
func Find(columns []Column, name string) (Column, error) {
	for _, c := range columns {
		if c.Name == name {
			return c, nil
		}
	}
	return Column{}, suggest.Unknown("column", name, Names(columns))
}

// Named returns those of the columns that every sweep has that have the given names.
func Named(names ...string) []Column {
	return slices.DeleteFunc(All(nil), func(c Column) bool { return !slices.Contains(names, c.Name) })
}

// Filled returns the columns in which some row has a value.
func Filled(columns []Column, rows []sweep.Row) []Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c Column) bool {
		for i := range rows {
			if c.Value(&rows[i]) != nil {
				return false
			}
		}
		return true
	})
}

// Names returns the name of each column.
func Names(columns []Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// Values returns a row's value in each column.
func Values(columns []Column, row *sweep.Row) []any {
	values := make([]any, len(columns))
	for i, c := range columns {
		values[i] = c.Value(row)
	}
	return values
}

// IsNumeric says whether [Column.Number] makes sense.
func (c Column) IsNumeric() bool { return c.Kind == Int || c.Kind == Float }

// Number returns a numeric value, and false if it is unknown: null or NaN.
func (c Column) Number(row *sweep.Row) (float64, bool) {
	switch v := c.slot(row).(type) {
	case **float64:
		if *v != nil {
			return **v, !math.IsNaN(**v)
		}
	case **int64:
		if *v != nil {
			return float64(**v), true
		}
	case float64:
		return v, !math.IsNaN(v)
	case int64:
		return float64(v), true
	}
	return 0, false
}

// Value returns the value in a row, or nil if it is unknown. A result that is
// NaN or empty is unknown.
func (c Column) Value(row *sweep.Row) any {
	switch v := c.slot(row).(type) {
	case **float64:
		if *v != nil && !math.IsNaN(**v) {
			return **v
		}
	case **int64:
		if *v != nil {
			return **v
		}
	case *string:
		if *v != "" {
			return *v
		}
	case *[]float64:
		if len(*v) > 0 {
			return *v
		}
	default:
		return v
	}
	return nil
}

// Set fills in a column of a row being built, with nil or a value of the
// column's kind. A field that is a number also takes a pointer, which the row
// keeps. Parameters and metrics are appended, so each is set once, in order.
func (c Column) Set(row *sweep.Row, value any) {
	if c.Role == RoleParameter {
		row.Config = append(row.Config, sweep.Param{Name: c.Name, Value: value})
		return
	}
	if value == nil {
		return
	}
	if c.Role == RoleMetric {
		row.Metrics = append(row.Metrics, sweep.Param{Name: c.Name, Value: c.widen(value)})
		return
	}
	switch slot := c.slot(row).(type) {
	case **float64:
		*slot = pointerTo[float64](value)
	case **int64:
		*slot = pointerTo[int64](value)
	case *string:
		*slot = value.(string)
	case *[]float64:
		*slot = value.([]float64)
	}
}

func pointerTo[T any](value any) *T {
	if pointer, isPointer := value.(*T); isPointer {
		return pointer
	}
	return new(value.(T))
}

// slot returns a parameter's or a metric's value, or a pointer to a field.
func (c Column) slot(row *sweep.Row) any {
	if c.Role == RoleMetric {
		value, _ := row.Metrics.Lookup(c.Name)
		return c.widen(value)
	}
	if !c.isField {
		value, _ := row.Config.Lookup(c.Name)
		return value
	}
	field := unsafe.Add(unsafe.Pointer(row), c.offset)
	switch c.Kind {
	case Int:
		return (**int64)(field)
	case Float:
		return (**float64)(field)
	case Floats:
		return (*[]float64)(field)
	}
	return (*string)(field)
}
