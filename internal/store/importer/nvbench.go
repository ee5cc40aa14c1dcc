package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

var (
	// nvbenchTimes are the summaries that may be the time, in order: with a cold cache, a warm one, or no GPU.
	nvbenchTimes = []string{"cold_time_gpu_mean", "GPU Time (sec)", "batch_time_gpu_mean", "Batch GPU (sec)", "cpu_only_time_cpu_mean", "CPU Time (sec)"}
	// nvbenchWorkload matches the axes that change the work. CCCL marks its own with {io} and {ct}.
	nvbenchWorkload = regexp.MustCompile(`(?i)\{(io|ct)\}$|^(benchmark|(num_?)?(elements|items|rows|cols|bytes)|[mnkt]|in|out|type)$`)
	nvbenchSummary  = regexp.MustCompile(`^(Samples|Noise|BWUtil)( \d+)?$| \(([a-z]+/)?(sec|bytes)\)( \d+)?$`)
	nvbenchUnits    = map[string]string{"duration": "s", "bytes": "bytes", "byte_rate": "bytes/s", "item_rate": "items/s"}
)

// readNVBench reads the file that a benchmark's --json writes.
func readNVBench(root object) (*sheet, error) {
	s := &sheet{format: formatNVBench, fromTuner: true, unit: "s"}
	var ids []string
	for _, benchmark := range root.get("benchmarks").Array() {
		err := s.addEach(benchmark.Get("states"), func(state gjson.Result) error {
			id := state.Get("device").Int()
			ids = append(ids, fmt.Sprint(id))
			device := root.get("devices").Get(fmt.Sprintf("#(id==%d).name", id))
			return cmp.Or(
				s.set("benchmark", column.RoleParameter, jsonCell(benchmark.Get("name"))),
				s.set("device", column.RoleResult, jsonCell(device)), s.setNVBenchState(state))
		})
		if err != nil {
			return nil, err
		}
	}
	s.finishNVBench(ids)
	return s, nil
}

// namedValue reads a number from the text that nvbench makes of it.
func namedValue(item gjson.Result) cell {
	v := jsonCell(item.Get("value"))
	if v.kind == quoted && item.Get("type").Str != "string" {
		v.kind = bare
	}
	return v
}

func (s *sheet) setNVBenchState(state gjson.Result) (err error) {
	for _, axis := range state.Get("axis_values").Array() {
		err = cmp.Or(err, s.set(axis.Get("name").Str, column.RoleParameter, namedValue(axis)))
	}
	for _, summary := range state.Get("summaries").Array() {
		tag := strings.ReplaceAll(strings.TrimPrefix(summary.Get("tag").Str, "nv/"), "/", "_")
		for _, item := range summary.Get("data").Array() {
			name := strings.TrimSuffix(tag+"_"+item.Get("name").Str, "_value")
			if err = cmp.Or(err, s.set(name, column.RoleMetric, namedValue(item))); err != nil {
				return err
			}
			s.byName[seriesKey{name, column.RoleMetric}].unit = nvbenchUnits[summary.Get("hint").Str]
		}
	}
	if state.Get("is_skipped").Bool() {
		return cmp.Or(err, s.setFailure(sweep.StatusInvalid, strings.TrimSuffix("that it was skipped: "+state.Get("skip_reason").Str, ": ")))
	}
	return err
}

func isNVBenchHeader(names []string) bool {
	return len(names) > 3 && slices.Equal(names[:3], []string{"Benchmark", "Device", "Device Name"}) && slices.Contains(names, "Skipped")
}

// numberRepeats tells apart the several columns that nvbench calls Noise or Samples.
func numberRepeats(names []string) {
	seen := map[string]int{}
	for i, name := range names {
		if seen[name]++; seen[name] > 1 {
			names[i] = fmt.Sprintf("%s %d", name, seen[name])
		}
	}
}

// asNVBench takes a table for what a benchmark's --csv writes. The axes of later benchmarks follow the first one's summaries.
func (s *sheet) asNVBench() error {
	s.format, s.fromTuner, s.unit = formatNVBench, true, "s"
	skipped, device := s.take("Skipped"), s.take("Device")
	var ids []string
	for row := range s.rows {
		ids = append(ids, device.at(row).text)
	}
	firstRun := skipped.find(func(_ int, v cell) bool { return v.text == "No" })
	for i, c := range s.series {
		switch {
		case c.name == "Benchmark":
			c.name, c.role = "benchmark", column.RoleParameter
		case c.name == "Device Name":
			c.name, c.role = "device", column.RoleResult
		case strings.HasSuffix(c.name, " (pow2)"): // the next column has the value
			c.role = roleIgnored
		case nvbenchSummary.MatchString(c.name), i >= skipped.position-1 && firstRun == 0 && c.at(0).kind != null:
			c.role = column.RoleMetric
		default:
			c.role = column.RoleParameter
		}
	}
	s.finishNVBench(ids)
	return s.addVerdicts(func(row int) (sweep.Status, string, error) {
		if skipped.at(row).isAnyOf("yes") {
			return sweep.StatusInvalid, "that it was skipped", nil
		}
		return sweep.StatusOK, "", nil
	})
}

// finishNVBench chooses the time and the workload. It takes each row's device number, which tells identical devices apart.
func (s *sheet) finishNVBench(deviceIDs []string) {
	for _, name := range nvbenchTimes {
		if at := slices.IndexFunc(s.series, func(c *series) bool { return c.name == name && c.role == column.RoleMetric }); at >= 0 {
			s.series[at].role = roleTime
			s.notef("The time is %s. --time names another.", name)
			break
		}
	}
	for _, c := range s.series {
		switch {
		case c.role == column.RoleParameter && nvbenchWorkload.MatchString(c.name):
			s.workloads = append(s.workloads, c)
		case c.role == column.RoleResult && c.name == "device":
			firstID, named := map[string]string{}, cells{}
			for row, id := range deviceIDs {
				name := c.at(row)
				if firstID[name.text] = cmp.Or(firstID[name.text], id); firstID[name.text] != id {
					name.text += " #" + id
				}
				named.add(name)
			}
			c.cells = named
		}
	}
}
