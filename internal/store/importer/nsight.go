package importer

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/results/column"
)

// maxCounters is the most that become metrics unasked. A full report has many more than a sweep may have columns.
const maxCounters = 200

var (
	durationCounters = []string{"gpu__time_duration.sum", "gpu__time_duration.avg", "Duration"}
	signature        = regexp.MustCompile(`^void |\([^()]*\)$`)
	dimensions       = regexp.MustCompile(`^\((\d+), ?(\d+), ?(\d+)\)$`)
)

// readNsight reads the CSV of Nsight Compute, whose header starts at an offset. A point is a kernel and its launch geometry.
func readNsight(text []byte, offset int, options Options) (*sheet, error) {
	r := &nsightReader{sheet: &sheet{format: formatNsight, fromTuner: true, unit: "us", duplicates: "median"}}
	r.place = func(row int) string { return fmt.Sprintf("line %d", r.launches[row].line) }
	if err := r.readLaunches(text[offset:], bytes.Count(text[:offset], []byte("\n"))); err != nil {
		return nil, err
	}
	r.shortenNames()
	written, err := r.notation(options.Decimal)
	if err != nil {
		return nil, err
	}
	names, gridRole := r.metricNames(slices.Concat(options.Metrics, options.Parameters, []string{options.Time})), r.gridRole()
	severalDevices := slices.ContainsFunc(r.launches, func(l *launch) bool { return l.fields["Device"] != r.launches[0].fields["Device"] })
	for _, l := range r.launches {
		if err := cmp.Or(r.addRow(), r.setFields(l, gridRole), r.setDevice(l, severalDevices), r.setReadings(l, written, names)); err != nil {
			return nil, err
		}
	}
	if r.rules+r.strays > 0 {
		r.notef("Lines of advice or of other output are left out: %d of them.", r.rules+r.strays)
	}
	if slices.Contains(r.header, "Average") {
		r.notef("The report is a summary. Its averages are imported, and Minimum and Maximum are left out.")
	}
	return r.sheet, nil
}

// shortenNames drops the kernels' signatures, unless those tell two apart.
func (r *nsightReader) shortenNames() {
	short := func(l *launch) string { return signature.ReplaceAllString(l.fields["Kernel Name"], "") }
	full := map[string]string{}
	for _, l := range r.launches {
		if other, seen := full[short(l)]; seen && other != l.fields["Kernel Name"] {
			return
		}
		full[short(l)] = l.fields["Kernel Name"]
	}
	for _, l := range r.launches {
		l.fields["Kernel Name"] = short(l)
	}
}

// gridRole makes the grid a parameter only where it tells launches apart, since as a rule it follows from the block.
func (r *nsightReader) gridRole() column.Role {
	grids := map[[2]string]string{}
	for _, l := range r.launches {
		key := [2]string{l.fields["Kernel Name"], l.fields["Block Size"]}
		if grid, seen := grids[key]; seen && grid != l.fields["Grid Size"] {
			return column.RoleParameter
		}
		grids[key] = l.fields["Grid Size"]
	}
	return column.RoleMetric
}

func (r *nsightReader) setFields(l *launch, gridRole column.Role) error {
	err := r.set("kernel", column.RoleParameter, cell{quoted, l.fields["Kernel Name"]})
	for _, heading := range slices.Sorted(maps.Keys(l.fields)) {
		sides := dimensions.FindStringSubmatch(l.fields[heading])
		switch {
		case heading == "Kernel Name", heading == "Device":
		case sides != nil && heading == "Block Size":
			err = cmp.Or(err, r.setSides("block_", column.RoleParameter, sides[1:]), r.setSides("launched_block_", column.RoleResult, sides[1:]))
		case sides != nil && heading == "Grid Size":
			err = cmp.Or(err, r.setSides("grid_", gridRole, sides[1:]))
		default:
			err = cmp.Or(err, r.set(heading, roleIgnored, cell{}))
		}
	}
	return err
}

func (r *nsightReader) setSides(prefix string, role column.Role, sides []string) (err error) {
	for i, axis := range []string{"x", "y", "z"} {
		err = cmp.Or(err, r.set(prefix+axis, role, cell{bare, sides[i]}))
	}
	return err
}

func (r *nsightReader) setDevice(l *launch, several bool) error {
	name := ""
	for _, counter := range l.readings {
		if counter.name == "device__attribute_display_name" {
			name = counter.value
		}
	}
	if several {
		name = cmp.Or(name, "GPU") + " #" + l.fields["Device"]
	}
	return r.set("device", column.RoleResult, cell{quoted, name})
}

// A counterKey is a counter in any launch.
type counterKey struct{ section, name string }

func (c reading) key() counterKey {
	if strings.Contains(c.name, "__") {
		return counterKey{name: c.name}
	}
	return counterKey{c.section, c.name}
}

// metricNames chooses the counters that become metrics, and names them. Those that match a pattern always do.
func (r *nsightReader) metricNames(patterns []string) map[counterKey]string {
	names, uses := map[counterKey]string{}, map[string]int{}
	for _, l := range r.launches {
		for _, counter := range l.readings {
			if key := counter.key(); names[key] == "" && counter.value != "" && !slices.Contains(durationCounters, key.name) {
				names[key] = key.name
				uses[key.name]++
			}
		}
	}
	counted := 0
	isAttribute := func(key counterKey) bool { return strings.HasPrefix(key.name, "device__attribute_") }
	for key := range names {
		if uses[key.name] > 1 {
			names[key] = key.section + ": " + key.name
		}
		if !isAttribute(key) {
			counted++
		}
	}
	var globs []*regexp.Regexp
	for _, pattern := range patterns {
		globs = append(globs, glob(pattern))
	}
	before := len(names)
	maps.DeleteFunc(names, func(key counterKey, name string) bool {
		isWanted := slices.ContainsFunc(globs, func(g *regexp.Regexp) bool { return g.MatchString(name) })
		return !isWanted && (counted > maxCounters || isAttribute(key))
	})
	if len(names) < before {
		r.notef("%d counters and attributes are not kept as metrics, though some fill in result columns. Keep any with --metrics, as in --metrics 'dram__*'.",
			before-len(names))
	}
	return names
}

func (r *nsightReader) setReadings(l *launch, written notation, names map[counterKey]string) error {
	values, done := counters{}, map[counterKey]bool{}
	for _, counter := range l.readings {
		unit, power := baseUnit(counter.unit)
		v := csvCell(written.respell(counter.value), false)
		if number, isNumber := v.number(power); isNumber {
			v, values[counter.name], values[counter.name+" ("+unit+")"] = numberCell(number), number, number
		}
		key := counter.key()
		if names[key] == "" || done[key] { // several sections may show one counter
			continue
		}
		if err := r.set(names[key], column.RoleMetric, v); err != nil {
			return err
		}
		done[key], r.byName[seriesKey{names[key], column.RoleMetric}].unit = true, unit
	}
	if us, timed := values.first(durationCounters...); timed {
		if err := r.set("duration", roleTime, numberCell(us)); err != nil {
			return err
		}
	}
	return r.setCounters(values)
}
