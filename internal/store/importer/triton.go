package importer

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// readTriton reads a NAME.autotune.json from Triton's cache, which is for one value of the autotuner's key.
func readTriton(root object) (*sheet, error) {
	s := &sheet{format: formatTriton, fromTuner: true, unit: "ms"}
	return s, s.addEach(root.get("configs_timings"), func(pair gjson.Result) (err error) {
		config, timings := pair.Get("0"), pair.Get("1").Array()
		if !config.IsObject() || len(timings) == 0 {
			return fmt.Errorf("%s is not a configuration and its timings", s.here())
		}
		for key, value := range config.ForEach {
			switch {
			case key.Str == "kwargs":
				err = cmp.Or(err, s.setEach(value, column.RoleParameter))
			case value.Type == gjson.Null:
			case key.Str == "maxnreg":
				err = cmp.Or(err, s.set("reg_cap", column.RoleParameter, jsonCell(value)))
			default:
				err = cmp.Or(err, s.set(key.Str, column.RoleParameter, jsonCell(value)))
			}
		}
		// The autotuner asks for the median, and then these quantiles.
		for i, name := range []string{"time_p20_ms", "time_p80_ms"} {
			if i+1 < len(timings) {
				err = cmp.Or(err, s.setMetric(name, timings[i+1]))
			}
		}
		err = cmp.Or(err, s.set("key", column.RoleParameter, jsonCell(root.get("key"))), s.set("time", roleTime, jsonCell(timings[0])))
		if jsonCell(timings[0]).isMissing() {
			return cmp.Or(err, s.setFailure(sweep.StatusInvalid, "an infinite time, which means that it did not compile or did not fit the GPU"))
		}
		return err
	})
}
