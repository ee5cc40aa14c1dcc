package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/results/column"
)

// The names of the formats, which a store records.
const (
	formatCache   = "Kernel Tuner cache"
	formatT4      = "T4"
	formatCSV     = "CSV"
	formatArrow   = "Arrow"
	formatParquet = "Parquet"
	formatJSON    = "JSON"

	formatJSONLines = "JSON Lines"
	formatNsight    = "Nsight Compute CSV"
	formatNVBench   = "nvbench results"
	formatCUTLASS   = "CUTLASS profiler CSV"
	formatTriton    = "Triton autotune cache"
	formatKTT       = "KTT results"
	formatCLBlast   = "CLBlast results"
	formatOptuna    = "Optuna trials"
)

// A sheet is a file as columns of cells.
type sheet struct {
	format string
	series []*series
	byName map[seriesKey]*series
	rows   int
	// place says where a row is in the file, if not by its number.
	place func(row int) string

	// fromTuner says that the file declares its parameters, so a repeated
	// configuration cannot come of a column that is missing.
	fromTuner bool
	// duplicates is the rule for a tuner's repeated configurations, if not to keep the last.
	duplicates string
	// objectiveNames are the tuner's, and objectiveColumns those that were found. workloads are the parameters that state its problem.
	objectiveNames              []string
	objectiveColumns, workloads []*series
	// correct is a table's own check of each row, or has no cells.
	correct series
	// isExport says that warpsweep exported the file, so its names and values mean what they say.
	isExport bool
	// separator is that of a CSV file's fields.
	separator rune
	// unit is that of the times, unless their own column says. If assumed, the file does not give it.
	unit        string
	unitAssumed bool
	device      string
	metadata    exportMetadata
	notes       []string
}

// A series is a column of the file. Its cells may stop short of the last row.
type series struct {
	name string
	role column.Role // empty if the file does not say
	unit string
	cells
}

// A tuner may have a parameter and a metric of one name.
type seriesKey struct {
	name string
	role column.Role
}

// find returns the first row whose cell matches, or -1.
func (c *series) find(matches func(row int, v cell) bool) int {
	for row := range c.len() {
		if matches(row, c.at(row)) {
			return row
		}
	}
	return -1
}

func (c *series) any(matches func(cell) bool) bool {
	return c.find(func(_ int, v cell) bool { return matches(v) }) >= 0
}

func (s *sheet) isCSV() bool { return s.separator != 0 }

func (s *sheet) notef(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *sheet) where(row int) string {
	if s.place != nil {
		return s.place(row)
	}
	return fmt.Sprintf("row %d", row+1)
}

// here is the place of the row that is being read.
func (s *sheet) here() string { return s.where(s.rows - 1) }

// declare adds a column that must be new.
func (s *sheet) declare(name string, role column.Role) (*series, error) {
	if s.byName[seriesKey{name, role}] != nil {
		return nil, fmt.Errorf("two columns are named %q; rename one in the file", name)
	}
	return s.column(name, role)
}

// column finds or adds a column.
func (s *sheet) column(name string, role column.Role) (*series, error) {
	if c := s.byName[seriesKey{name, role}]; c != nil {
		return c, nil
	}
	if err := checkName("column", name); err != nil {
		return nil, err
	}
	if s.byName == nil {
		s.byName = map[seriesKey]*series{}
	}
	c := &series{name: strings.Clone(name), role: role} // a part of the file's text would keep all of it
	s.byName[seriesKey{c.name, role}], s.series = c, append(s.series, c)
	return c, checkShape(s.rows, len(s.series))
}

func (s *sheet) addRow() error {
	s.rows++
	return checkShape(s.rows, len(s.series))
}

// set fills in a cell of the last row.
func (s *sheet) set(name string, role column.Role, v cell) error {
	c, err := s.column(name, role)
	if err != nil {
		return err
	}
	if c.len() == s.rows {
		return fmt.Errorf("%s gives %q twice", s.here(), name)
	}
	for c.len() < s.rows-1 {
		c.add(cell{})
	}
	c.add(v)
	return nil
}

func (s *sheet) names() []string {
	names := make([]string, len(s.series))
	for i, c := range s.series {
		names[i] = c.name
	}
	return names
}

func (s *sheet) withRole(role column.Role) []*series {
	return slices.DeleteFunc(slices.Clone(s.series), func(c *series) bool { return c.role != role })
}

// listed keeps a long list of names from burying its message.
func listed(names []string) string {
	const maxListed = 8
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return strings.Join(names, ", ")
}
