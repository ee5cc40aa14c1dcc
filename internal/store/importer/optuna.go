package importer

import (
	"regexp"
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
	for _, c := range s.series {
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
		return status, "the state " + word, err
	})
}
