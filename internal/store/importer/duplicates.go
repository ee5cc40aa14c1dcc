package importer

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// A duplicateRule picks one of a configuration's rows, which are in the order of the file, or for the median in that of its objective.
type duplicateRule func(rows []sweep.Row) sweep.Row

var duplicateRules = map[string]duplicateRule{
	"first":  func(rows []sweep.Row) sweep.Row { return rows[0] },
	"last":   func(rows []sweep.Row) sweep.Row { return rows[len(rows)-1] },
	"median": medianRow,
}

// medianRow makes samples of repeated measurements. Other columns are the middle row's.
func medianRow(rows []sweep.Row) sweep.Row {
	timed := slices.DeleteFunc(slices.Clone(rows), func(row sweep.Row) bool { return row.Status != sweep.StatusOK || row.TimeUS == nil })
	if len(timed) == 0 {
		// With no times to go by, a row that succeeded still stands for those that failed.
		succeeded := slices.DeleteFunc(slices.Clone(rows), func(row sweep.Row) bool { return row.Status != sweep.StatusOK })
		if len(succeeded) == 0 {
			return rows[0]
		}
		return succeeded[(len(succeeded)-1)/2]
	}
	var samples []float64
	for _, row := range timed {
		samples = append(samples, row.SamplesUS...)
		if len(row.SamplesUS) == 0 {
			samples = append(samples, *row.TimeUS)
		}
	}
	slices.SortStableFunc(timed, func(a, b sweep.Row) int { return cmp.Compare(*a.TimeUS, *b.TimeUS) })
	middle := timed[(len(timed)-1)/2]
	middle.TimeUS = new(*middle.TimeUS/2 + *timed[len(timed)/2].TimeUS/2)
	middle.SamplesUS, middle.TimeLoUS, middle.TimeHiUS = samples, nil, nil
	return middle
}

// groups holds the rows of each target and configuration.
type groups struct {
	firsts  []int
	repeats map[int][]int // by the first row
}

// group reads every row, and so finds any mistake in one.
func (m *rowMaker) group() (groups, error) {
	var names []string
	for _, c := range m.typed[:m.axes] {
		names = append(names, c.Name)
	}
	g, firsts := groups{repeats: map[int][]int{}}, make(map[column.Digest]int, m.rows)
	var key []byte
	for i := range m.rows {
		row, err := m.parse(i)
		if err != nil {
			return g, err
		}
		key = column.AppendKey(strconv.AppendQuote(key[:0], row.Target), row.Config, names)
		digest := column.DigestOf(key)
		if first, seen := firsts[digest]; seen {
			g.repeats[first] = append(g.repeats[first], i)
		} else {
			firsts[digest], g.firsts = i, append(g.firsts, i)
		}
	}
	return g, nil
}

// resolveDuplicates makes the first row of each group stand for them all.
func (m *rowMaker) resolveDuplicates(g groups, choice string) error {
	if choice == "" && m.fromTuner {
		choice = cmp.Or(m.duplicates, "last") // as a tuner would on reading its file
	}
	rule := duplicateRules[choice]
	if rule == nil && choice != "" {
		return fmt.Errorf("--duplicates: %w", suggest.Unknown("rule", choice, []string{"first", "last", "median"}))
	}
	repeated, example := 0, ""
	for _, first := range slices.Sorted(maps.Keys(g.repeats)) {
		group := append([]int{first}, g.repeats[first]...)
		rows := slices.Collect(m.rowsAt(group))
		other := slices.IndexFunc(rows, func(row sweep.Row) bool { return !reflect.DeepEqual(row, rows[0]) })
		if other < 0 {
			continue
		}
		clash := fmt.Sprintf("%s and %s", m.where(first), m.where(group[other]))
		if rule == nil {
			return fmt.Errorf("%s give different results for %.200s; if they are repeated measurements, add --duplicates median, first or last",
				clash, rows[0].Config)
		}
		if choice == "median" {
			m.sortByObjective(rows)
		}
		m.resolved[first], repeated, example = rule(rows), repeated+1, cmp.Or(example, clash)
	}
	if repeated > 0 {
		m.notef("Some configurations have several rows, such as %s. Each keeps its %s, so %d rows become %d. --duplicates chooses.",
			example, choice, m.rows, len(g.firsts))
	} else if len(g.repeats) > 0 {
		m.notef("Rows that repeat an earlier one exactly are dropped: %d of them.", m.rows-len(g.firsts))
	}
	return nil
}

// sortByObjective goes by the file's first objective, if that is a metric. Rows that lack it come last.
func (m *rowMaker) sortByObjective(rows []sweep.Row) {
	at := slices.IndexFunc(m.typed, func(c typedColumn) bool { return m.objectiveColumns != nil && c.Name == m.objectiveColumns[0].name })
	if at < 0 {
		return
	}
	valueOf := func(row *sweep.Row) float64 {
		switch value := m.typed[at].Value(row).(type) {
		case float64:
			return value
		case int64:
			return float64(value)
		}
		return math.Inf(1)
	}
	slices.SortStableFunc(rows, func(a, b sweep.Row) int { return cmp.Compare(valueOf(&a), valueOf(&b)) })
}
