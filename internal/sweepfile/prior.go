package sweepfile

import (
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/enumerate"
	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/base/yamldoc"
	"github.com/warpsweep/warpsweep/sweep"
)

// DefaultPriorPoints is the sample that a simulated prior begins with, before it simulates on demand.
const DefaultPriorPoints = 32

func (l *loader) readPrior(n *node) (err error) {
	if n == nil {
		return nil
	}
	if n.Text == "none" {
		l.spec.Search.NoPrior = true
		return nil
	}
	const example = "{from: sim:a100, map: {block_x: block_size_x}}"
	keys := map[string]*node{"from": n}
	if n.Kind == yamldoc.Mapping {
		if keys, err = n.Section("prior", example, "from", "kernel", "map", "points"); err != nil {
			return err
		}
	}
	if keys["from"] == nil {
		return n.Errorf("prior must say where it is from, a simulator or an earlier sweep, as in %s", example)
	}
	from, err := keys["from"].Word("a prior")
	if err != nil {
		return err
	}
	source := targetinfo.ParseTyped(from)
	prior := &sweep.Prior{}
	l.spec.Search.Prior = prior
	if source.Kind.Simulated {
		prior.Target = l.canonicalTarget(from)
		return l.readSimulatedPrior(keys)
	}
	prior.Sweep = from
	if source.Kind.Replayed {
		prior.Sweep = source.Detail
	}
	if prior.Sweep == "" {
		return keys["from"].MustBe("a prior", "a simulator or an earlier sweep, such as sim:a100")
	}
	if err := rejectKeys(n, []string{"kernel", "points"}, "a simulated prior, and "+from+" is taken for an earlier sweep"); err != nil {
		return err
	}
	return l.readPriorMap(keys["map"], nil)
}

func (l *loader) readSimulatedPrior(keys map[string]*node) error {
	prior := l.spec.Search.Prior
	if err := l.checkTarget(prior.Target, l.folder()); err != nil {
		return keys["from"].Errorf("%w", err)
	}
	prior.Points, prior.OnDemand = DefaultPriorPoints, true
	if n := keys["points"]; n != nil {
		points, err := l.readInteger(n, "points", 1, enumerate.MaxPoints)
		if err != nil {
			return err
		}
		prior.Points, prior.OnDemand = int(points), false
	}
	switch {
	case keys["kernel"] != nil:
		return l.readPriorKernel(keys["kernel"], keys["map"])
	case l.layers == nil && l.spec.Kernel.Builtin == "" && l.spec.Kernel.Source == nil:
		return keys["from"].Errorf(
			"the sweep has no kernel for %s to simulate; name one, as in `prior: {from: %[1]s, kernel: {builtin: conv2d}}`", prior.Target)
	case keys["map"] != nil:
		return keys["map"].Errorf(
			"%s runs the sweep's own kernel, whose parameters need no map; to simulate another, give the prior a kernel", prior.Target)
	}
	return nil
}

func (l *loader) readPriorKernel(n, mapping *node) error {
	other := l.subLoader(sweep.Spec{Constants: l.spec.Constants, Files: l.spec.Files})
	if err := other.readKernel(n); err != nil {
		return err
	}
	if other.kernel == nil {
		return n.Errorf("a prior's kernel must be built in; leave it out to simulate the sweep's own")
	}
	l.spec.Search.Prior.Kernel, l.spec.Files = &other.spec.Kernel, other.spec.Files
	var names []string
	for _, axis := range other.kernel.Axes {
		names = append(names, axis.Name)
	}
	return l.readPriorMap(mapping, names)
}

// readPriorMap takes the prior's parameters, or nil if they are not yet known.
func (l *loader) readPriorMap(n *node, parameters []string) error {
	fields, err := n.Entries("map", "{block_x: block_size_x}")
	if err != nil || len(fields) == 0 {
		return err
	}
	sources := make(map[string]string, len(fields))
	for _, f := range fields {
		if parameters != nil && !slices.Contains(parameters, f.Key) {
			return yamldoc.ErrorAt(f.Line, "the map's keys are the prior's parameters: %w", suggest.Unknown("parameter", f.Key, parameters))
		}
		if sources[f.Key], err = f.Value.Word("the map's " + f.Key); err != nil {
			return err
		}
		if _, err := l.compile(sources[f.Key]); err != nil {
			return f.Value.Errorf("the map's %s: `%s`: %w", f.Key, suggest.Abbreviate(sources[f.Key]), err)
		}
	}
	l.spec.Search.Prior.Map = sources
	return nil
}
