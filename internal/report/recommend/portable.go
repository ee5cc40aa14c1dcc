package recommend

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/sweep"
)

// Portable is one configuration for each layer, to use on all the targets. Its lists repeat for each workload.
type Portable struct {
	Layers []PortableChoice `json:"layers"`
	// Targets has the whole model's time on each. It leaves out any target that has no choice at all.
	Targets []Loss `json:"targets"`

	parts []*Portable // one for each workload
}

// A PortableChoice is the configuration whose worst slowdown is least, of those within the budget on every target.
type PortableChoice struct {
	Layer    string `json:"layer"`
	Count    int64  `json:"count"`
	Workload Config `json:"workload,omitempty"`
	Missing  string `json:"missing,omitempty"`
	Scheme   string `json:"scheme,omitempty"`
	// Config has each axis that some target uses.
	Config Config `json:"config"`
	// Candidates counts the configurations that were compared.
	Candidates int    `json:"candidates"`
	Targets    []Loss `json:"targets"`
}

// caveats returns those of the choice's points, each once.
func (c PortableChoice) caveats() (all []string) {
	for _, loss := range c.Targets {
		for _, caveat := range loss.Caveats {
			if !slices.Contains(all, caveat) {
				all = append(all, caveat)
			}
		}
	}
	return all
}

// A Loss is a time on a target, and that time over the target's own fastest within the budget.
type Loss struct {
	Target   string   `json:"target"`
	Workload Config   `json:"workload,omitempty"`
	PointID  string   `json:"point_id,omitempty"`
	TimeUS   *float64 `json:"time_us"`
	Slowdown *float64 `json:"slowdown"`
	// Caveats are those of the point.
	Caveats []string `json:"caveats,omitempty"`
}

// A candidate is a configuration's point on each target, or nil on one that takes no part.
type candidate []*point

// A compromise is a layer's candidate with the lowest worst slowdown.
type compromise struct {
	points     candidate // nil if there is none
	config     sweep.Config
	candidates int
}

func (m *model) targetsWithAChoice() (among []int) {
	for t := range m.targets {
		if slices.ContainsFunc(m.layers, func(l *layer) bool { return fastest(l.points[t], m.isAllowed) != nil }) {
			among = append(among, t)
		}
	}
	return among
}

func (m *model) portable(among []int, compromises []compromise) *Portable {
	p, ownUS := &Portable{}, make([]float64, len(among))
	for _, t := range among {
		p.Targets = append(p.Targets, Loss{Target: m.targets[t].Target, Workload: Config(m.workload), TimeUS: new(0.0)})
	}
	for n, l := range m.layers {
		best := compromises[n]
		choice := PortableChoice{Layer: l.Name, Count: l.Launches(m.tokens()), Workload: Config(m.workload), Candidates: best.candidates, Targets: []Loss{}}
		if best.points == nil {
			choice.Missing = fmt.Sprintf("no configuration has a time within the budget on all %d targets", len(among))
			for i := range p.Targets {
				p.Targets[i].TimeUS = nil
			}
		} else {
			choice.Scheme, choice.Config = m.schemeOf(l, best.config).String(), Config(best.config)
			for i, t := range among {
				row := best.points[t].row
				fastestUS := fastest(l.points[t], m.isAllowed).timeUS
				ownUS[i] += fastestUS * float64(choice.Count)
				choice.Targets = append(choice.Targets, Loss{
					Target: row.Target, PointID: row.PointID, TimeUS: row.TimeUS, Slowdown: ratio(row.TimeUS, &fastestUS),
					Caveats: survey.RowCaveats(row),
				})
				p.Targets[i].TimeUS = add(p.Targets[i].TimeUS, row.TimeUS, choice.Count)
			}
		}
		p.Layers = append(p.Layers, choice)
	}
	for i := range among {
		p.Targets[i].Slowdown = ratio(p.Targets[i].TimeUS, &ownUS[i])
	}
	return p
}

// bestCompromise goes by the worst slowdown, and then by the sum of them.
func (m *model) bestCompromise(l *layer, among []int) compromise {
	candidates, usedBy := m.candidates(l, among)
	if len(candidates) == 0 {
		return compromise{}
	}
	own := make(candidate, len(m.targets))
	for _, t := range among {
		own[t] = fastest(l.points[t], m.isAllowed)
	}
	slowdowns := func(c candidate) (worst, sum float64) {
		for _, t := range among {
			slowdown := c[t].timeUS / own[t].timeUS
			worst, sum = max(worst, slowdown), sum+slowdown
		}
		return worst, sum
	}
	best := slices.MinFunc(candidates, func(a, b candidate) int {
		worstA, sumA := slowdowns(a)
		worstB, sumB := slowdowns(b)
		return cmp.Or(cmp.Compare(worstA, worstB), cmp.Compare(sumA, sumB))
	})
	config := sweep.Config{}
	for _, a := range l.Axes {
		if t, used := usedBy[a.Name]; used {
			config = append(config, sweep.Param{Name: a.Name, Value: m.axes[a.Name].at(best[t])})
		}
	}
	return compromise{best, config, len(candidates)}
}

// candidates joins the targets' allowed points. A point stands for every value of an axis that its
// target ignores. usedBy has, for each axis, a target whose point gives a candidate its value.
func (m *model) candidates(l *layer, among []int) (candidates []candidate, usedBy map[string]int) {
	candidates, usedBy = []candidate{make(candidate, len(m.targets))}, map[string]int{}
	ignored := func(t int) []string { return l.Collapsed(m.targets[t].Collapsed) }
	// The targets that use the most axes go first, so that the rest only look points up.
	for _, t := range slices.SortedStableFunc(slices.Values(among), func(a, b int) int { return len(ignored(a)) - len(ignored(b)) }) {
		var common []string
		for _, a := range l.Axes {
			switch _, settled := usedBy[a.Name]; {
			case slices.Contains(ignored(t), a.Name):
			case settled:
				common = append(common, a.Name)
			default:
				usedBy[a.Name] = t
			}
		}
		keyOf := func(pointFor func(axis string) *point) string {
			var key []byte
			for _, name := range common {
				key = binary.AppendUvarint(key, uint64(m.axes[name].codes[pointFor(name).position]))
			}
			return string(key)
		}
		matches := map[string][]*point{}
		for _, p := range l.points[t] {
			if p.timed() && m.isAllowed(p) {
				key := keyOf(func(string) *point { return p })
				matches[key] = append(matches[key], p)
			}
		}
		var joined []candidate
		for _, c := range candidates {
			for _, p := range matches[keyOf(func(axis string) *point { return c[usedBy[axis]] })] {
				next := slices.Clone(c)
				next[t] = p
				joined = append(joined, next)
			}
		}
		candidates = joined
	}
	return candidates, usedBy
}
