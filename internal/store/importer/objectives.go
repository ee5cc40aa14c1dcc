package importer

import (
	"regexp"
	"slices"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// higherIsBetter matches rates, which Kernel Tuner maximises by default, and other names of that kind.
var higherIsBetter = regexp.MustCompile(`(?i)(/|_per_)(s|sec|w|j)$|flops|fitness|throughput|bandwidth|accuracy|speed_?up`)

// findObjectives ties the file's objectives to their columns, before any is renamed.
func (s *sheet) findObjectives() {
	for _, name := range s.objectiveNames {
		at := slices.IndexFunc(s.series, func(c *series) bool { return c.name == name && c.role != column.RoleParameter })
		if at >= 0 {
			s.objectiveColumns = append(s.objectiveColumns, s.series[at])
		} else if name != "time" {
			s.notef("The file's objective %.40q is in none of its results.", name)
		}
	}
}

// toolsObjectives returns them by their present names. No tool records their directions.
func (s *sheet) toolsObjectives() (objectives []sweep.Objective) {
	for _, c := range s.objectiveColumns {
		objective := sweep.Objective{Column: c.name, Maximise: higherIsBetter.MatchString(c.name)}
		if c.role == roleTime {
			objective = sweep.Objective{Column: "time_us"}
		}
		if c.role != roleIgnored {
			objectives = append(objectives, objective)
		}
	}
	return objectives
}

// objectives returns the first set of objectives that the rows have values for:
// the file's own, a sweep's default, or the least time.
func (m *rowMaker) objectives(columns []column.Column, kept []int) []sweep.Objective {
	if own := m.toolsObjectives(); own != nil {
		rankable := m.canRank(own, columns, kept)
		for _, objective := range own {
			switch {
			case !rankable:
				m.notef("The rows cannot be ranked by the file's objective %s, so it is not the sweep's.", objective.Column)
			case objective.Column != "time_us":
				m.notef("The file does not say which way its objective goes, so that is taken as %s. pareto's --objectives gives another.", objective)
			}
		}
		if rankable {
			return own
		}
	}
	defaults := []sweep.Objective{{Column: "occupancy", Maximise: true}, {Column: "ilp", Maximise: true}}
	for _, set := range [][]sweep.Objective{m.metadata.Objectives, defaults} {
		if m.canRank(set, columns, kept) {
			return set
		}
	}
	return []sweep.Objective{{Column: "time_us"}}
}

func (m *rowMaker) canRank(objectives []sweep.Objective, columns []column.Column, kept []int) bool {
	named := map[string]bool{}
	for _, objective := range objectives {
		c, err := column.Find(columns, objective.Column)
		if err != nil || named[c.Name] || !c.IsNumeric() {
			return false
		}
		named[c.Name] = true
		// Asking the file first spares making every row to learn that it lacks the column.
		inFile := c.Name == "time_us" || slices.Contains(m.names(), c.Name)
		if !inFile || !slices.ContainsFunc(kept, func(i int) bool { return c.Value(new(m.row(i))) != nil }) {
			return false
		}
	}
	return len(objectives) > 0
}
