package importer

import (
	"regexp"
	"slices"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

var correctName = regexp.MustCompile(`(?i)^(is_?)?correct(ness)?$`)

// recogniseCorrect finds a table's own check, if it records one as true or false.
func (s *sheet) recogniseCorrect() {
	at := slices.IndexFunc(s.series, func(c *series) bool {
		return correctName.MatchString(c.name) && !c.any(func(v cell) bool { return !v.isMissing() && !v.isAnyOf("true", "false", "1", "0") })
	})
	if at < 0 {
		return
	}
	check := s.series[at]
	check.role, s.correct = column.RoleMetric, *check
	s.notef("Rows in which %s is false have the status wrong_result.", check.name)
}

// applyCorrect overrides a status of ok, which may say only that the point ran.
func (s *sheet) applyCorrect(position int, row *sweep.Row) {
	if s.correct.at(position).isAnyOf("false", "0") && (row.Status == "" || row.Status == sweep.StatusOK) {
		row.Status, row.Reason = sweep.StatusWrongResult, failureReason("that "+s.correct.name+" is false")
	}
}
