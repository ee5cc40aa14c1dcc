package sweep

import (
	"cmp"
	"time"
)

// The search strategies. All but the first two are adaptive: they choose each batch from the results so far.
const (
	StrategyGrid   = "grid"
	StrategyRandom = "random"
	StrategyBayes  = "bayes"
	StrategyNSGA2  = "nsga2"
)

// Search says which configurations to evaluate, and in what order.
type Search struct {
	Strategy string `json:"strategy"`
	// Budget is the most evaluations for each target. It is 0 for a grid.
	Budget int `json:"budget,omitempty"`
	// Time, unless it is 0, ends an adaptive search once a target's evaluations have taken so long.
	Time time.Duration `json:"time_ns,omitempty"`
	Seed int64         `json:"seed"`
	// Batch is the number of points that an adaptive search proposes at once.
	Batch int    `json:"batch,omitempty"`
	Prior *Prior `json:"prior,omitempty"`
	// NoPrior keeps a real device that has a profile from taking its own simulator as the prior.
	NoPrior bool `json:"no_prior,omitempty"`
	// PointsOf is an earlier sweep, as SWEEP or SWEEP/TARGET. Only the configurations that have a time in it
	// are evaluated, and Listed holds their indices in order, cut to the budget unless the search is adaptive.
	PointsOf string   `json:"points_of,omitempty"`
	Listed   []uint64 `json:"listed,omitempty"`
}

// Adaptive reports whether the strategy chooses points from the results of earlier ones.
func (s Search) Adaptive() bool {
	return s.Strategy != "" && s.Strategy != StrategyGrid && s.Strategy != StrategyRandom
}

// IsWholeSpace reports whether every configuration is evaluated.
func (s Search) IsWholeSpace() bool {
	return (s.Strategy == "" || s.Strategy == StrategyGrid) && s.PointsOf == ""
}

// Searches reports whether a target's points are proposed step by step, and so are not known in advance.
func (s *Spec) Searches(target string) bool { return s.Search.Adaptive() && !s.IsPrior(target) }

// IsPrior reports whether a target's rows guide the search on the other targets, which must wait for them.
func (s *Spec) IsPrior(target string) bool {
	return s.Search.Prior != nil && s.Search.Prior.Target == target
}

// A Prior is where a search gets its first idea of which points are good. It has a Target or a Sweep.
type Prior struct {
	// Target is a simulator among the sweep's targets. It is not searched, but evaluates
	// the whole space, or a sample of so many Points.
	Target string `json:"target,omitempty"`
	Points int    `json:"points,omitempty"`
	// OnDemand lets each search simulate further points as it goes. It keeps those in its steps.
	OnDemand bool `json:"on_demand,omitempty"`
	// Kernel, if set, is a built-in kernel that Target runs in place of the sweep's.
	Kernel *Kernel `json:"kernel,omitempty"`
	// Sweep is an earlier sweep, as SWEEP or SWEEP/TARGET.
	Sweep string `json:"sweep,omitempty"`
	// Map gives parameters of the prior as expressions of the sweep's. Any other is the axis of its own name.
	Map map[string]string `json:"map,omitempty"`
}

// String gives the target or the sweep.
func (p *Prior) String() string { return cmp.Or(p.Target, p.Sweep) }
