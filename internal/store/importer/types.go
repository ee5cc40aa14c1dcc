package importer

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/results/column"
)

// typedValues gives a parameter's or a metric's values one type: the first of bool,
// int64 and float64 that holds each of them exactly, or else text as the file spells it.
func (s *sheet) typedValues(c *series) []any {
	absent, asInt := cell.isMissing, cell.asInt
	if c.role == column.RoleParameter {
		absent = cell.isNone
		if s.isCSV() && !s.isExport {
			asInt = cell.asWhole // pandas writes 32.0 in a column that has a gap
		}
	}
	// A table that holds the word none among its numbers has had to make them all text.
	unquote := c.any(func(v cell) bool { return v.kind == quoted && v.isAnyOf("none") })
	values := make([]any, s.rows)
	misfit := -1
	for _, convert := range []func(cell) (any, bool){cell.asBool, asInt, cell.asFloat} {
		misfit = c.find(func(row int, v cell) bool {
			if absent(v) {
				return false
			}
			var fits bool
			values[row], fits = convert(v)
			return !fits || v.kind == quoted && !unquote
		})
		if misfit < 0 {
			return values
		}
	}
	if !s.isExport && c.any(cell.isNumber) {
		cause := fmt.Sprintf("%.40q", c.at(misfit).text)
		if c.at(misfit).kind == quoted {
			cause = "the string " + cause
		}
		s.notef("The column %s has numbers, but is imported as text, since %s has %s.", c.name, s.where(misfit), cause)
	}
	clear(values)
	for row := range c.len() {
		if v := c.at(row); !v.isNone() {
			values[row] = v.text
		}
	}
	return values
}

// respellSchemes makes a table's Q4_0 join and group with a sweep's q4_0.
func (s *sheet) respellSchemes(values []any) {
	schemes, example := quant.Names(), ""
	for row, value := range values {
		text, _ := value.(string)
		if lower := strings.ToLower(text); lower != text && slices.Contains(schemes, lower) {
			values[row], example = lower, cmp.Or(example, text)
		}
	}
	if example != "" {
		s.notef("Schemes are imported in lower case, so %s is %s.", example, strings.ToLower(example))
	}
}

// distinct returns the different values in order, and makes equal ones share their memory.
func distinct(values []any) (found []any) {
	firsts := map[any]any{}
	for i, value := range values {
		if first, seen := firsts[value]; seen {
			values[i] = first
		} else {
			firsts[value], found = value, append(found, value)
		}
	}
	return found
}

// resultValue reads a cell as a value of one of the columns that every sweep has.
func resultValue(c column.Column, v cell) (any, error) {
	switch {
	case v.text == "":
		return nil, nil
	case c.Name == "status":
		return statusNamed(v.text)
	case strings.HasSuffix(c.Name, "_source"):
		return strings.ToLower(v.text), nil
	case c.Kind == column.Text:
		return v.text, nil
	case c.Kind == column.Floats:
		return v.numbers(0)
	case v.isMissing():
		return nil, nil
	}
	// A share that was summed from floats can be a little over 1.
	const maxShare = 1 + 1e-6
	number, isNumber := v.number(0)
	switch {
	case !isNumber:
		return nil, fmt.Errorf("%.40q is not a number", v.text)
	case c.Unit == "share" && (number < 0 || number > maxShare):
		return nil, fmt.Errorf("%.40s is not a share from 0 to 1", v.text)
	case c.Kind == column.Float:
		return number, nil
	case number != math.Trunc(number) || math.Abs(number) > maxExactInteger:
		return nil, fmt.Errorf("%.40s is not a whole number", v.text)
	}
	return int64(number), nil
}

var statusNames = func() (names []string) {
	for status := range maps.Values(invalidities) {
		names = append(names, string(status))
	}
	slices.Sort(names)
	return names
}()

// statusNamed takes the words of T4 and of Kernel Tuner too.
func statusNamed(text string) (any, error) {
	lower := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), " ", "_")
	if slices.Contains(statusNames, lower) {
		return lower, nil
	}
	if status := cmp.Or(invalidities[lower], tunerFailures[text]); status != "" {
		return string(status), nil
	}
	return nil, suggest.Unknown("status", fmt.Sprintf("%.40s", text), statusNames)
}
