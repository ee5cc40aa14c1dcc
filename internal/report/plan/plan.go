// Package plan says how much work a sweep file asks for, without doing any.
package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/search"
	"github.com/warpsweep/warpsweep/internal/sweepfile"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Plan is the size of a sweep. A count is nil where the space is too large to
// learn it, or the budget is a time.
type Plan struct {
	Name           string       `json:"name"`
	Cartesian      uint64       `json:"cartesian"`
	Configurations *uint64      `json:"configurations"`
	Points         *uint64      `json:"points"` // over all targets
	Axes           []sweep.Axis `json:"axes"`
	// Workload has the axes whose values each get their own fronts and winners.
	Workload         []string     `json:"workload"`
	WorkloadInferred bool         `json:"workload_inferred"`
	Layers           []Layer      `json:"layers,omitempty"`
	LackedAxes       []string     `json:"lacked_axes,omitempty"`
	Constraints      []Constraint `json:"constraints"`
	Search           sweep.Search `json:"search"`
	Targets          []Target     `json:"targets"`
	Notes            []string     `json:"notes"`
	// Trials is set by [Plan.Try].
	Trials []Trial `json:"trials,omitempty"`

	spec        *sweep.Spec
	notRunnable error
}

// A Constraint has the number of configurations that it removes of those that
// the constraints before it leave.
type Constraint struct {
	Expression string  `json:"expression"`
	Removed    *uint64 `json:"removed"`
	// Exempt names the layers that lack something that it reads.
	Exempt []string `json:"exempt,omitempty"`
}

// A Target has its share of the work.
type Target struct {
	Target string  `json:"target"`
	Points *uint64 `json:"points"`
	// Collapsed names the sweep's axes that the target ignores.
	Collapsed []string `json:"collapsed"`
}

// An Opener opens a target. [Load] only asks it to describe itself.
type Opener func(target string, spec sweep.Spec) (backend.Backend, error)

// Load validates a sweep file and counts its points.
func Load(path string, overrides sweepfile.Overrides, known catalog.Catalog, open Opener) (*Plan, error) {
	counted, err := sweepfile.LoadToPlan(path, known, overrides)
	if err != nil {
		return nil, err
	}
	spec, count := counted.Spec, counted.Count
	p := &Plan{
		Name: spec.Name, Cartesian: count.Cartesian, Axes: spec.Axes, Search: spec.Search,
		Workload: append([]string{}, spec.WorkloadAxes()...), WorkloadInferred: spec.Workload == nil || counted.FromT1,
		Points: new(uint64), Constraints: []Constraint{}, Targets: []Target{}, Notes: []string{},
	}
	p.addCounts(spec, count)
	if err := p.addLayers(spec); err != nil {
		return nil, err
	}
	notes, err := kernelNotes(spec)
	if err != nil && !counted.FromT1 {
		return nil, &sweepfile.Error{File: path, Err: err}
	} else if err != nil {
		counted.NotRunnable = fmt.Errorf("the sweep can only be planned: %w", err)
	}
	p.spec, p.notRunnable = spec, counted.NotRunnable
	if counted.NotRunnable != nil {
		p.Notes = append(p.Notes, counted.NotRunnable.Error())
	}
	p.Notes = append(p.Notes, notes...)
	for _, caveat := range search.Caveats(spec) {
		p.Notes = append(p.Notes, strings.ToLower(caveat[:1])+strings.TrimSuffix(caveat[1:], "."))
	}
	for _, name := range spec.Targets {
		target, err := p.planTarget(counted, name, open)
		if err != nil {
			return nil, &sweepfile.Error{File: path, Err: fmt.Errorf("target %s: %w", name, err)}
		}
		p.Targets = append(p.Targets, target)
		if target.Points == nil {
			p.Points = nil
		} else if p.Points != nil {
			*p.Points += *target.Points
		}
	}
	return p, nil
}

func (p *Plan) addCounts(spec *sweep.Spec, count sweep.Count) {
	if count.Configurations > 0 {
		p.Configurations = &count.Configurations
	}
	for i, expression := range spec.Constraints {
		p.Constraints = append(p.Constraints, Constraint{Expression: expression})
		if count.Removed != nil {
			p.Constraints[i].Removed = &count.Removed[i]
		}
	}
	switch {
	case p.Configurations == nil:
		p.Notes = append(p.Notes, "the constraints tie too many combinations together to count them; a search can still sample them")
	case count.Removed == nil:
		p.Notes = append(p.Notes, "what each constraint removes would take too long to count; put those that read the most axes last")
	}
}

func (p *Plan) planTarget(counted sweepfile.Counted, name string, open Opener) (Target, error) {
	spec, target := counted.Spec, Target{Target: name, Collapsed: []string{}}
	if counted.NotRunnable == nil {
		opened, err := open(name, *spec)
		if err != nil {
			return Target{}, err
		}
		ignored := opened.Describe().Collapsed
		for _, axis := range spec.Axes {
			if slices.Contains(ignored, axis.Name) {
				target.Collapsed = append(target.Collapsed, axis.Name)
			}
			for _, layer := range spec.Layers {
				if name := layer.Qualify(axis.Name); slices.Contains(ignored, name) {
					target.Collapsed = append(target.Collapsed, name)
				}
			}
		}
	}
	if spec.Search.IsWholeSpace() && len(target.Collapsed) == 0 {
		target.Points = p.Configurations
		return target, nil
	}
	var points []uint64
	var err error
	switch {
	case !spec.Searches(name):
		points, err = spec.PointsOf(name, target.Collapsed)
	case spec.Search.Time > 0:
		return target, nil
	default:
		// A sample of the budget's size shows whether the space has that many points.
		points, err = spec.Sample(spec.Search.Budget, spec.Search.Seed).Points(target.Collapsed)
	}
	target.Points = new(uint64(len(points)))
	return target, err
}
