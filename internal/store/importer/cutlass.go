package importer

import (
	"regexp"
	"slices"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

var (
	cutlassDispositions = map[string]sweep.Status{
		"passed": sweep.StatusOK, "not_verified": sweep.StatusOK, "incorrect": sweep.StatusWrongResult, "failed": sweep.StatusRuntimeError,
		"not_run": sweep.StatusInvalid, "invalid_problem": sweep.StatusInvalid, "not_supported": sweep.StatusInvalid, "invalid": sweep.StatusInvalid,
	}
	// cutlassWorkload matches the arguments that state the problem: its kind, its sizes, and its operands' types and layouts.
	cutlassWorkload = regexp.MustCompile(
		`^([A-Za-z]|OperationKind|Activation|Filter|Output|batch_count|beta|(pad|stride|dilation)_[dhw]|conv_kind|(side|fill|conv)_mode)$`)
)

// asCUTLASS takes a table for what cutlass_profiler's --output writes.
func (s *sheet) asCUTLASS() error {
	s.format, s.fromTuner, s.unit = formatCUTLASS, true, "ms"
	disposition, status := s.take("Disposition"), s.take("Status")
	firstMetric := slices.IndexFunc(s.names(), func(name string) bool { return name == "Bytes" || name == "Runtime" })
	for i, c := range s.series {
		switch {
		case c.name == "Runtime":
			c.role = roleTime
		case c.name == "Problem", i >= firstMetric:
			c.role = column.RoleMetric
		default:
			c.role = column.RoleParameter
		}
		if c.role == column.RoleParameter && cutlassWorkload.MatchString(c.name) {
			s.workloads = append(s.workloads, c)
		}
	}
	checked, err := s.column("checked", column.RoleResult)
	if err != nil {
		return err
	}
	return s.addVerdicts(func(row int) (sweep.Status, string, error) {
		word := disposition.at(row).text
		checked.add(cell{quoted, map[string]string{"passed": "full", "not_verified": "none"}[word]})
		verdict, err := s.verdictAt(row, "disposition", word, cutlassDispositions)
		if verdict == sweep.StatusOK && status.at(row).text != "success" {
			return sweep.StatusRuntimeError, "the status " + status.at(row).text, nil
		}
		return verdict, "the disposition " + word, err
	})
}
