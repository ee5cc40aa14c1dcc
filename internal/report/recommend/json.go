package recommend

import (
	"encoding/json"
	"slices"
)

// A device is all the workloads of one target. Its own keys are for the first, but for Options, which are for all.
type device struct {
	Target
	OtherWorkloads []Target `json:"other_workloads"`
}

// MarshalJSON gives a whole model one entry for each target, since its options are compared across counts of tokens.
func (r *Recommendation) MarshalJSON() ([]byte, error) {
	type plain Recommendation
	if !r.IsModel() {
		return json.Marshal((*plain)(r))
	}
	devices := []device{}
	for _, t := range r.Targets {
		at := slices.IndexFunc(devices, func(d device) bool { return d.Target.Target == t.Target })
		if at < 0 {
			devices = append(devices, device{t, []Target{}})
			continue
		}
		d := &devices[at]
		d.Options, t.Options = slices.Concat(d.Options, t.Options), nil
		d.OtherWorkloads = append(d.OtherWorkloads, t)
	}
	return json.Marshal(struct {
		*plain
		Targets []device `json:"targets"`
	}{(*plain)(r), devices})
}
