package importer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

var (
	optunaStates = map[string]sweep.Status{
		"COMPLETE": sweep.StatusOK, "FAIL": sweep.StatusRuntimeError,
		"PRUNED": sweep.StatusInvalid, "RUNNING": sweep.StatusInvalid, "WAITING": sweep.StatusInvalid,
	}
	optunaValue = regexp.MustCompile(`^values?(_|$)`)
)

func isOptunaParameter(name string) bool { return strings.HasPrefix(name, "params_") }

// asOptuna takes a table for a study's trials_dataframe(). A sampler may try one configuration many times.
func (s *sheet) asOptuna() error {
	s.format, s.fromTuner, s.duplicates = formatOptuna, true, "median"
	state := s.take("state")
	var constraints cells
	for _, c := range s.series {
		if c.name == "system_attrs_constraints" {
			constraints = c.cells
		}
		switch {
		case isOptunaParameter(c.name):
			c.role = column.RoleParameter
		case !rowNumbers.MatchString(c.name):
			c.role = column.RoleMetric
		}
		if optunaValue.MatchString(c.name) {
			s.objectiveNames = append(s.objectiveNames, c.name)
		}
	}
	return s.addVerdicts(func(row int) (sweep.Status, string, error) {
		word := strings.TrimPrefix(state.at(row).text, "TrialState.")
		status, err := s.verdictAt(row, "state", word, optunaStates)
		if recorded := constraints.at(row).text; status == sweep.StatusOK && isInfeasible(recorded) {
			return sweep.StatusInvalid, "the broken constraints " + recorded, nil
		}
		return status, "the state " + word, err
	})
}

// isInfeasible reads a trial's constraints, as a tuple or a list. Optuna takes one above 0 as broken.
func isInfeasible(constraints string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(constraints, func(r rune) bool { return strings.ContainsRune(`()[], "`, r) }), func(item string) bool {
		value, err := strconv.ParseFloat(item, 64)
		return err == nil && value > 0
	})
}
