// Package web shows a sweep in a browser: as one file that works offline, and live over HTTP.
//
// Whatever needs every row, such as fronts, importance and the simulator's
// agreement with a device, is worked out here. The script in web/ gets those
// answers and a table of rows, which it draws, and ranks again when filters
// leave some out. web/types.d.ts describes the same JSON as the types of this file.
package web

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/report"
	"github.com/warpsweep/warpsweep/internal/report/fronts"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/report/term"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

// Options say how a page is built.
type Options struct {
	// Where is the survey's filter, for the page to quote.
	Where string
	// ExplainFor limits the time spent in the simulator.
	ExplainFor time.Duration
	// AllowCommands lets it run a kernel's file, to compile a point that is not in the cache.
	AllowCommands bool

	onDemand bool // a server will explain the points that are clicked
}

// A Page is all that is shown of a sweep. A row is an index in IDs and in each column's values, and -1 is none.
type Page struct {
	ID     string      `json:"id"`
	Name   string      `json:"name"`
	Kernel string      `json:"kernel"`
	Live   bool        `json:"live"`
	State  store.State `json:"state"`
	store.Tally
	Damaged    int               `json:"damaged"`
	Where      string            `json:"where"`
	Objectives []sweep.Objective `json:"objectives"`
	Pareto     string            `json:"pareto"` // the command
	Targets    []targetInfo      `json:"targets"`
	Layers     []layer           `json:"layers"`
	Model      []modelAnswer     `json:"model"` // for each budget
	Groups     []group           `json:"groups"`

	IDs      []string      `json:"ids"`
	GroupOf  []int32       `json:"group_of"`
	Columns  []tableColumn `json:"columns"`
	Thinning *thinning     `json:"thinning"` // nil if the page has every row

	Importance []survey.Importance `json:"importance"`
	Agreements []agreement         `json:"agreements"`
	Failures   []failure           `json:"failures"`
	Details    map[int]detail      `json:"details"`  // by row
	Verdicts   map[int]verdict     `json:"verdicts"` // by row

	*dataset  `json:"-"`
	options   Options
	commands  report.Commands
	timedOut  bool  // time ran out before all that was wanted was explained
	positions []int // each row's in the snapshot, ascending
}

type targetInfo struct {
	Target string `json:"target"`
	Device string `json:"device"`
	store.Tally
	// Source is that of its times, or empty if it has none and is not simulated.
	Source    string   `json:"source"`
	Prior     bool     `json:"prior"`
	Collapsed []string `json:"collapsed"`
	Notes     []string `json:"notes"`
	// Command shows a point again. It is in two parts, between which goes the point's id.
	Command [2]string `json:"command"`
	// Rerun is empty for a target that cannot evaluate a point.
	Rerun string `json:"rerun"`
	Roofs *roofs `json:"roofs"`

	lead int // the group that the answer opens on, or -1
}

// A layer lacks those of its model's parameters that its kernel does not have.
type layer struct {
	Name  string   `json:"name"`
	Lacks []string `json:"lacks"`
}

func layersOf(spec *sweep.Spec) []layer {
	layers := []layer{}
	for _, l := range spec.Layers {
		lacks := []string{}
		for _, axis := range spec.Axes {
			if !l.Has(axis.Name) && axis.Name != sweep.LayerAxis {
				lacks = append(lacks, axis.Name)
			}
		}
		layers = append(layers, layer{l.Name, lacks})
	}
	return layers
}

// Build reads what a page needs. Each of the survey's groups must be on one target.
func Build(ctx context.Context, v *survey.Survey, options Options) (*Page, error) {
	c, err := readDataset(ctx, v)
	if err != nil {
		return nil, err
	}
	sw, progress := v.Snapshot.Sweep(), v.Snapshot.Progress
	commands, err := commandsFor(sw)
	if err != nil {
		return nil, err
	}
	p := &Page{
		ID: sw.ID, Name: sw.Spec.Name, Kernel: describeKernel(sw), Live: options.onDemand, State: progress.State, Tally: progress.Tally,
		Damaged: len(progress.Damaged), Where: options.Where, Objectives: append([]sweep.Objective{}, v.Objectives...),
		Groups: c.answers(), Agreements: c.agreements(), Failures: c.failures, Details: map[int]detail{},
		Layers: layersOf(sw.Spec), Pareto: paretoCommand(commands, v), Verdicts: map[int]verdict{},
		dataset: c, options: options, commands: commands,
	}
	caveats, err := fronts.Caveats(ctx, v)
	if err != nil {
		return nil, err
	}
	for target, binding := range sw.Targets {
		p.Targets = append(p.Targets, p.describeTarget(target, caveats[binding.Target]))
		p.Targets[target].Roofs = p.roofsOf(ctx, binding.Target)
	}
	if p.Importance, err = v.Importance(ctx); err != nil {
		return nil, err
	}
	if p.Model, err = p.modelAnswers(ctx); err != nil {
		return nil, err
	}
	p.chooseRows()
	if err := p.readTable(ctx); err != nil {
		return nil, err
	}
	return p, p.explainAhead(ctx)
}

// TimedOut says that more time would have explained more points.
func (p *Page) TimedOut() bool { return p.timedOut }

// Explained returns how many points have the simulator's explanation in the page.
func (p *Page) Explained() (points int) {
	for _, d := range p.Details {
		if d.Explanation != nil {
			points++
		}
	}
	return points
}

func (p *Page) describeTarget(target int, caveats []string) targetInfo {
	const placeholder = "POINT-ID-GOES-HERE"
	sw, commands := p.sweep(), p.commands
	b := sw.Targets[target]
	t := targetInfo{
		Target: b.Target, Device: b.Device, Tally: p.survey.Snapshot.Progress.Targets[target], Source: p.sources[target],
		lead: p.survey.Lead(target, p.survey.Winners()), Prior: sw.Spec.IsPrior(b.Target),
		Collapsed: append([]string{}, b.Collapsed...), Notes: caveats,
	}
	if t.Source == "" && targetinfo.KindOf(b.Target).Simulated {
		t.Source = "simulated"
	}
	if t.Search != nil {
		t.Notes = append(slices.DeleteFunc(t.Notes, func(note string) bool { return slices.Contains(t.Search.Notes, note) }), t.Search.Notes...)
	}
	command := commands.Query(fmt.Sprintf("SELECT * FROM results WHERE sweep_id = '%s' AND point_id LIKE '%s%%'", sw.ID, placeholder))
	if p.explainable(target) {
		command = commands.On("explain", placeholder)
	}
	if p.explainable(target) && !t.Prior {
		t.Rerun = commands.Rerun("point.yaml", b.Target)
	}
	t.Command[0], t.Command[1], _ = strings.Cut(command, placeholder)
	return t
}

func describeKernel(sw *store.Sweep) string {
	k := sw.Spec.Kernel
	var words []string
	switch {
	case sw.Origin != nil:
		return "imported from " + sw.Origin.Format
	case sw.Spec.Layers != nil:
		return term.Count(len(sw.Spec.Layers), "layer")
	case k.Builtin != "":
		words = append(words, "built-in "+k.Builtin)
	case k.Source != nil:
		words = append(words, k.Source.Path)
	}
	for _, name := range slices.Sorted(maps.Keys(k.Size)) {
		words = append(words, fmt.Sprintf("%s=%d", name, k.Size[name]))
	}
	return strings.Join(words, " ")
}
