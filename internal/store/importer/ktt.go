package importer

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

var kttStatuses = map[string]sweep.Status{
	"Ok": sweep.StatusOK, "ComputationFailed": sweep.StatusRuntimeError, "ValidationFailed": sweep.StatusWrongResult,
	"CompilationFailed": sweep.StatusCompileError, "DeviceLimitsExceeded": sweep.StatusInvalid,
}

// readKTT reads the JSON results of the Kernel Tuning Toolkit.
func readKTT(root object) (*sheet, error) {
	metadata := root.get("Metadata")
	s := &sheet{format: formatKTT, fromTuner: true, unit: jsonText(metadata.Get("TimeUnit")), device: jsonText(metadata.Get("Device"))}
	return s, s.addEach(root.get("Results"), func(result gjson.Result) (err error) {
		for key, value := range result.ForEach {
			switch key.Str {
			case "Status":
			case "KernelName":
				err = cmp.Or(err, s.set("kernel", column.RoleParameter, jsonCell(value)))
			case "Configuration":
				for _, pair := range value.Array() {
					err = cmp.Or(err, s.set(pair.Get("Name").Str, column.RoleParameter, jsonCell(pair.Get("Value"))))
				}
			case "TotalDuration":
				err = cmp.Or(err, s.set(key.Str, roleTime, jsonCell(value)))
			case "ComputationResults":
				err = cmp.Or(err, s.setKTTLaunches(value.Array()))
			default:
				err = cmp.Or(err, s.setMetric(key.Str, value))
			}
		}
		return cmp.Or(err, s.setVerdict("status", result.Get("Status").Str, kttStatuses))
	})
}

// setKTTLaunches fills in result columns only where a result is one launch. Others' metrics are numbered.
func (s *sheet) setKTTLaunches(launches []gjson.Result) (err error) {
	values := counters{}
	for i, launch := range launches {
		prefix := ""
		if len(launches) > 1 {
			prefix = fmt.Sprintf("launch_%d.", i+1)
		}
		for key, value := range launch.ForEach {
			if key.Str != "ProfilingData" {
				err = cmp.Or(err, s.setMetric(prefix+key.Str, value))
			}
		}
		for _, counter := range launch.Get("ProfilingData.Counters").Array() {
			name, value := counter.Get("Name").Str, counter.Get("Value")
			values[name], err = value.Num, cmp.Or(err, s.setMetric(prefix+name, value))
		}
		// OpenCL reports no registers, and KTT writes 0.
		if compiled := launch.Get("CompilationData"); compiled.Get("RegistersCount").Num > 0 {
			values["launch__registers_per_thread"] = compiled.Get("RegistersCount").Num
		}
	}
	if len(launches) != 1 {
		return err
	}
	return cmp.Or(err, s.setCounters(values))
}
