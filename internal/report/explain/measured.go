package explain

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/kernel/languages"
	"github.com/warpsweep/warpsweep/internal/report/stalls"
	"github.com/warpsweep/warpsweep/internal/report/term"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Record is what is stored of one point or two, where a real device is involved.
// A measurement gives no causes, so it also says how to get the simulator's view.
type Record struct {
	// Points holds the known columns of each.
	Points []map[string]any `json:"points"`
	// Comparison compares the times of two points.
	Comparison string `json:"verdict,omitempty"`
	// Causes are what a profiler's counters show.
	Causes    []string `json:"causes,omitempty"`
	Simulator string   `json:"simulator"`
	Commands  []string `json:"commands"`

	rows    []sweep.Row
	columns []column.Column
}

// Recorded describes the rows. command gives the line that runs a verb on their sweep.
func Recorded(spec *sweep.Spec, rows []sweep.Row, command func(verb string, args ...string) string) *Record {
	r := newRecord(spec, rows)
	r.offerSimulator(spec, command)
	return r
}

// Imported describes rows that another tool made, and so have no kernel.
func Imported(spec *sweep.Spec, rows []sweep.Row) *Record {
	r := newRecord(spec, rows)
	names := []string{"It"}
	if len(rows) == 2 {
		names = []string{"A", "B"}
	}
	for i, row := range rows {
		if !timed(row) {
			continue
		}
		if class, share := stalls.Of(row.Outcome).Largest(); share > 0 {
			r.Causes = append(r.Causes, fmt.Sprintf("%s stalls most on %s: %.0f%% of the lost cycles.", names[i], class.Subject, 100*share))
		}
		if row.Occupancy != nil && *row.Occupancy < 1 && row.OccupancyLimiter != "" {
			r.Causes = append(r.Causes, fmt.Sprintf("%s has %.0f%% occupancy, limited by %s.", names[i], 100**row.Occupancy, row.OccupancyLimiter))
		}
		if other := rows[len(rows)-1-i]; timed(other) && *other.TimeUS < *row.TimeUS {
			if why := stalls.Of(row.Outcome).WhySlower(stalls.Of(other.Outcome)); why != "" {
				r.Causes = append(r.Causes, fmt.Sprintf("%s is slower, and %s.", names[i], why))
			}
		}
	}
	r.Simulator = "The rows were imported, so there is no kernel on which to try changes. `warpsweep init FILE` writes a sweep of its source."
	return r
}

func newRecord(spec *sweep.Spec, rows []sweep.Row) *Record {
	r := &Record{rows: rows, columns: column.WithMetrics(column.All(spec.Axes), rows), Commands: []string{}}
	for i := range rows {
		point := map[string]any{}
		for _, c := range r.columns {
			if value := c.Value(&rows[i]); value != nil || c.Role == column.RoleParameter {
				point[c.Name] = value
			}
		}
		r.Points = append(r.Points, point)
	}
	if len(rows) == 2 {
		r.Comparison = strings.TrimSpace(unlikeWork(rows[0].Config, rows[1].Config, spec.WorkloadAxes()) + compareTimes(rows[0], rows[1]))
	}
	return r
}

func compareTimes(a, b sweep.Row) string {
	if !timed(a) || !timed(b) {
		return ""
	}
	fast, slow, name := a, b, "A"
	if *b.TimeUS < *a.TimeUS {
		fast, slow, name = b, a, "B"
	}
	ratio := fmt.Sprintf("%s is %.2f times as fast", name, *slow.TimeUS / *fast.TimeUS)
	switch {
	case fast.TimeHiUS == nil || slow.TimeLoUS == nil:
		return ratio + ", but without an interval for each, that may be noise."
	case *slow.TimeLoUS <= *fast.TimeHiUS:
		return "The two are tied: their intervals overlap."
	}
	return ratio + ", and their intervals do not overlap."
}

func timed(row sweep.Row) bool { return row.Status == sweep.StatusOK && row.TimeUS != nil }

func (r *Record) offerSimulator(spec *sweep.Spec, command func(string, ...string) string) {
	source := spec.Kernel.Source
	if n := spec.LayerOf(r.rows[0].Config); n >= 0 {
		source = spec.Layers[n].Kernel.Source
	}
	switch {
	case spec.Kernel.Command != nil || spec.Kernel.Model != nil:
		r.Simulator = "The simulator runs kernels, not commands or models. It can explain a built-in kernel of the same shape, or CUDA source."
		return
	case source != nil && !languages.Of(source.Path).RunsOn(targetinfo.Sim.Name):
		r.Simulator = "The simulator reads " + strings.Join(languages.On(targetinfo.Sim.Name), ", ") + ", but cannot run " + source.Path +
			". It can explain a CUDA version of it, or a built-in kernel."
		return
	}
	target, chosen := targetinfo.Sim.Usage, []string{}
	for _, p := range r.rows[0].Config {
		if at := slices.IndexFunc(spec.Axes, func(axis sweep.Axis) bool { return axis.Name == p.Name }); len(spec.Axes[at].Values) > 1 {
			// A collapsed axis is none in the row, whatever values the sweep gives it.
			if slices.Contains(spec.Axes[at].Values, p.Value) {
				chosen = append(chosen, p.String())
			}
		}
	}
	if at := slices.IndexFunc(spec.Targets, func(t string) bool { return targetinfo.KindOf(t).Simulated }); at >= 0 {
		target, r.Simulator = spec.Targets[at], "A measurement gives no causes, but this sweep has a simulated target:"
	} else {
		r.Simulator = "A measurement gives no causes. For the simulator's, add a target sim:DEVICE to the sweep file and run it again, " +
			"which reuses the measured rows. `warpsweep devices` lists the profiles, and `warpsweep calibrate` writes one of this device. Then:"
	}
	r.Commands = append(r.Commands, command("explain", strings.Join(append([]string{"target=" + target}, chosen...), ",")))
}

// Print writes the record for a terminal.
func (r *Record) Print(w io.Writer) error {
	var page term.Page
	labels, rows := []string{"Point"}, [][]string{}
	if len(r.rows) == 2 {
		labels, rows = []string{"A is", "B is"}, [][]string{{"", "A", "B"}}
	}
	var remarks []string
	for i, row := range r.rows {
		page.Linef("%s %s on %s (%s)", labels[i], term.ShortID(row.PointID), row.Target, row.Device)
		page.Prose("  ", row.Config.String())
		if row.Reason != "" {
			start := fmt.Sprintf("  %s: ", row.Status)
			for line := range strings.Lines(strings.TrimSpace(row.Reason)) {
				page.Linef("%s%s", start, line)
				start = "    "
			}
		}
		if row.Note != "" && !slices.Contains(remarks, row.Note) {
			remarks = append(remarks, row.Note)
		}
	}
	rows = append(rows, r.known()...)
	if len(rows) > len(r.rows)-1 {
		section(&page, "What is known")
		table(&page, rows)
	}
	for _, words := range []string{r.Comparison, strings.Join(r.Causes, " "), r.Simulator} {
		if words != "" {
			page.Gap()
			page.Prose("", words)
		}
	}
	for _, command := range r.Commands {
		page.Linef("  %s", command)
	}
	notes(&page, remarks)
	return page.Print(w)
}

func (r *Record) known() (rows [][]string) {
	for _, c := range r.columns {
		if c.Role == column.RoleIdentity || c.Role == column.RoleParameter || slices.Contains([]string{"status", "reason", "note"}, c.Name) {
			continue
		}
		cells, isKnown := []string{c.Name}, false
		for _, point := range r.Points {
			cells, isKnown = append(cells, recordedCell(c, point[c.Name])), isKnown || point[c.Name] != nil
		}
		if isKnown {
			rows = append(rows, cells)
		}
	}
	return rows
}

func recordedCell(c column.Column, value any) string {
	switch v := value.(type) {
	case nil:
		return "-"
	case []float64:
		return fmt.Sprintf("%d, from %s to %s", len(v), number(slices.Min(v)), number(slices.Max(v)))
	case float64:
		if c.Name == "measured_at_s" {
			return time.Unix(int64(v), 0).UTC().Format(time.RFC3339)
		}
		return number(v)
	}
	return fmt.Sprint(value)
}
