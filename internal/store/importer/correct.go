package importer

import (
	"regexp"
	"slices"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

var correctName = regexp.MustCompile(`(?i)^(is_?)?correct(ness)?$`)

// recogniseCorrect gives a table that has no statuses those of its own check, if it records one as true or false.
func (s *sheet) recogniseCorrect() error {
	at := slices.IndexFunc(s.series, func(c *series) bool {
		return correctName.MatchString(c.name) && !c.any(func(v cell) bool { return !v.isMissing() && !v.isAnyOf("true", "false", "1", "0") })
	})
	hasStatus := slices.ContainsFunc(s.names(), func(name string) bool { return resultName(name) == "status" || resultName(name) == "reason" })
	if at < 0 || hasStatus {
		return nil
	}
	check := s.series[at]
	check.role = column.RoleMetric
	s.notef("Rows in which %s is false have the status wrong_result.", check.name)
	return s.addVerdicts(func(row int) (sweep.Status, string, error) {
		if check.at(row).isAnyOf("false", "0") {
			return sweep.StatusWrongResult, "that " + check.name + " is false", nil
		}
		return sweep.StatusOK, "", nil
	})
}
