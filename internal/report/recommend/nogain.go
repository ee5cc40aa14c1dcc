package recommend

import (
	"cmp"
	"slices"

	"github.com/warpsweep/warpsweep/analysis"
	"github.com/warpsweep/warpsweep/internal/report/stalls"
	"github.com/warpsweep/warpsweep/sweep"
)

// A scheme that gains less than this has lost its accuracy for nothing.
const minGain = 1.05

// NoGain is a scheme that is no faster in a layer than one that loses less, each at its fastest point.
type NoGain struct {
	Layer   string  `json:"layer"`
	Scheme  string  `json:"scheme"`
	PointID string  `json:"point_id"`
	TimeUS  float64 `json:"time_us"`
	// Against is the fastest scheme that loses less and pays itself.
	Against        string  `json:"against"`
	AgainstPointID string  `json:"against_point_id"`
	SpeedUp        float64 `json:"speed_up"`
	// Cause is one word, and Evidence the numbers of the two rows behind it.
	Cause    string `json:"cause"`
	Evidence string `json:"evidence"`
}

// rivalOf returns the point that p must beat to pay: the fastest that loses less and pays itself. It is nil if there is none.
func (m *model) rivalOf(p *point, leaders []*point) (rival *point) {
	if !m.compresses(p.scheme) {
		return nil
	}
	byError := slices.SortedStableFunc(slices.Values(leaders), func(a, b *point) int { return cmp.Compare(a.quantError, b.quantError) })
	for _, other := range byError {
		if other.scheme == p.scheme || other.quantError >= p.quantError {
			continue
		}
		if rival == nil || beats(other.row, rival.row) || !m.compresses(other.scheme) && other.timeUS < rival.timeUS {
			rival = other
		}
	}
	return rival
}

// choose returns a layer's fastest point within the budget, or its rival if it does not pay.
func (m *model) choose(l *layer, target int) *point {
	best := fastest(l.points[target], m.isAllowed)
	if best == nil {
		return nil
	}
	if rival := m.rivalOf(best, l.leaders[target]); rival != nil && !beats(best.row, rival.row) {
		return rival
	}
	return best
}

// noGain looks at every scheme's fastest point, within the budget or not. One that was chosen to save memory pays for that.
func (m *model) noGain(chosen part, target int) (all []NoGain) {
	leaders := chosen.layer.leaders[target]
	for _, p := range leaders {
		rival := m.rivalOf(p, leaders)
		if rival == nil || beats(p.row, rival.row) || chosen.point != nil && p.scheme == chosen.point.scheme {
			continue
		}
		u := NoGain{
			Layer: chosen.layer.Name, Scheme: p.scheme.String(), PointID: p.row.PointID, TimeUS: p.timeUS,
			Against: rival.scheme.String(), AgainstPointID: rival.row.PointID, SpeedUp: rival.timeUS / p.timeUS,
		}
		u.Cause, u.Evidence = causeOf(p.row, rival.row)
		all = append(all, u)
	}
	return all
}

func beats(row, rival *sweep.Row) bool { return gains(row, rival) && !analysis.Overlap(row, rival) }

func gains(row, rival *sweep.Row) bool { return *rival.TimeUS >= minGain**row.TimeUS }

// causeOf says what keeps a row from beating its rival, so far as the two show it.
func causeOf(row, rival *sweep.Row) (cause, evidence string) {
	if gains(row, rival) {
		return "noise", "their intervals overlap"
	}
	return stalls.Of(row.Outcome).WhyNoFaster(stalls.Of(rival.Outcome))
}
