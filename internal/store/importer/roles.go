package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/results/column"
)

// Roles that a column has only until it is imported.
const (
	roleTime    column.Role = "time"
	roleSamples column.Role = "samples" // in the unit of the file's times
	roleIgnored column.Role = "ignored"
)

// rowNumbers matches what pandas calls a frame's index when it saves one.
var rowNumbers = regexp.MustCompile(`^(|Unnamed: 0|__index_level_0__)$`)

// glob matches a name against a pattern in which * stands for anything.
func glob(pattern string) *regexp.Regexp {
	pattern = strings.ToValidUTF8(strings.TrimSpace(pattern), "\uFFFD")
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
}

// matching returns the columns that a flag's patterns name. Each must name some.
func (s *sheet) matching(flag string, patterns []string) ([]*series, error) {
	var found []*series
	for _, pattern := range patterns {
		matcher := glob(pattern)
		before := len(found)
		for _, c := range s.series {
			if matcher.MatchString(c.name) {
				found = append(found, c)
			}
		}
		if len(found) == before {
			return nil, fmt.Errorf("%s: %w", flag, suggest.Unknown("column", pattern, s.names()))
		}
	}
	return found, nil
}

// assignRoles gives every column a role: the user's, or else the file's, or else one by its name.
func (s *sheet) assignRoles(options Options) error {
	if err := s.rename(options.Rename); err != nil {
		return err
	}
	for _, c := range s.series {
		switch result := resultName(c.name); {
		case c.role == "" && result != "" && (!s.isExport || result == c.name):
			c.role = column.RoleResult
		case c.role == "" && rowNumbers.MatchString(c.name):
			c.role = roleIgnored
		case c.role == "":
			c.role = column.RoleParameter
		}
		if c.role == column.RoleParameter && len(options.Parameters) > 0 {
			c.role = column.RoleMetric
		}
	}
	for _, flag := range []struct {
		name     string
		patterns []string
		role     column.Role
	}{
		{"--parameters", options.Parameters, column.RoleParameter},
		{"--metrics", options.Metrics, column.RoleMetric},
		{"--ignore", options.Ignore, roleIgnored},
	} {
		named, err := s.matching(flag.name, flag.patterns)
		if err != nil {
			return err
		}
		for _, c := range named {
			c.role = flag.role
		}
	}
	if err := s.chooseTime(options.Time); err != nil {
		return err
	}
	var ignored []string
	for _, c := range s.withRole(roleIgnored) {
		ignored = append(ignored, cmp.Or(c.name, "the unnamed one"))
	}
	if len(ignored) > 0 {
		s.notef("These columns are left out: %s.", listed(ignored))
	}
	return s.assignNames()
}

// hintAtMetrics points out the columns that are parameters by rule, but are probably measurements.
func (s *sheet) hintAtMetrics() {
	time := slices.IndexFunc(s.series, func(c *series) bool { return c.role == roleTime })
	var before, after []string
	for i, c := range s.series {
		if c.role == column.RoleParameter && i < time {
			before = append(before, c.name)
		} else if c.role == column.RoleParameter {
			after = append(after, c.name)
		}
	}
	if len(before) > 0 && len(after) > 0 {
		s.notef("These columns follow the time, and are taken as parameters: %s. If they are measurements, import with --parameters %s",
			listed(after), strings.Join(before, ","))
	}
}
