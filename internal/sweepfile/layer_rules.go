package sweepfile

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/enumerate"
	"github.com/warpsweep/warpsweep/internal/base/expr"
	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/sweep"
)

// checkLayeredSpace is checkSpace for a sweep with layers.
func (l *loader) checkLayeredSpace(mustCount bool) (sweep.Count, error) {
	if prior := l.spec.Search.Prior; prior != nil && prior.Kernel != nil {
		return sweep.Count{}, l.atSection(errors.New("a model's prior simulates each layer's own kernel, so it takes no other"), "search")
	}
	if err := l.shareConstraints(); err != nil {
		return sweep.Count{}, l.atSection(err, "constraints")
	}
	l.tieBatchesToTokens()
	space, err := l.spec.Space()
	if err != nil {
		return sweep.Count{}, l.atSection(err, "layers")
	}
	// The whole model goes first, since a pass over it is bounded however many layers there are.
	isGrid := l.spec.Search.IsWholeSpace()
	if !isGrid {
		if _, err := l.spec.Points(nil); errors.Is(err, enumerate.ErrLayersTooCostly) || errors.Is(err, enumerate.ErrLayersTooBig) {
			return sweep.Count{}, l.atSection(err, "layers")
		}
	}
	var count sweep.Count
	if isGrid || mustCount {
		count, err = space.Count()
	}
	mustList := isGrid && l.checkRunnable() == nil
	switch {
	case isGrid && errors.Is(err, enumerate.ErrLayersTooCostly):
		return sweep.Count{}, l.atSection(err, "layers")
	case isGrid && !mustList && errors.Is(err, enumerate.ErrUncountable):
		return count, nil
	}
	if err := l.checkEachLayer(); err != nil {
		return sweep.Count{}, err
	}
	if mustList && count.Configurations > enumerate.MaxPoints {
		return sweep.Count{}, l.atSection(enumerate.ErrLayersTooBig, "layers")
	}
	if errors.As(err, new(*enumerate.ConstraintError)) { // which a search's sample can miss
		return sweep.Count{}, l.atSection(err, "constraints")
	}
	return count, nil
}

// checkEachLayer finds the mistakes that each layer would have as a sweep of its own.
func (l *loader) checkEachLayer() error {
	for n, layer := range l.spec.Layers {
		alone := l.subLoader(*l.spec.OfLayer(n))
		alone.sections = l.sections
		if _, err := alone.checkSpace(false); err != nil {
			return inLayerNamed(layer.Name, err)
		}
	}
	return nil
}

var errNoLayerApplies = errors.New("no one layer has all the names that it reads; write a constraint for each kernel")

// shareConstraints exempts each layer from the constraints that read an axis, a size or a constant which only others have.
func (l *loader) shareConstraints() error {
	names, all := make([]map[string]bool, len(l.layers)), map[string]bool{}
	for n := range l.layers {
		scope := l.subLoader(*l.spec.OfLayer(n)).scope()
		names[n] = map[string]bool{}
		for _, name := range slices.AppendSeq(scope.Variables, maps.Keys(scope.Constants)) {
			names[n][name], all[name] = true, true
		}
	}
	scope := expr.Scope{Variables: slices.Sorted(maps.Keys(all)), Words: l.scope().Words, Steps: l.used.steps}
	for number, source := range l.spec.Constraints {
		compiled, err := expr.Compile(source, scope)
		if err != nil {
			return enumerate.InConstraint(number, source, err)
		}
		for _, variable := range compiled.Uses() {
			for _, text := range compiled.ComparedStrings(variable) {
				if err := l.checkLayeredString(scope.Variables[variable], text); err != nil {
					return enumerate.InConstraint(number, source, err)
				}
			}
		}
		applies, uses := false, compiled.Uses()
		for n := range l.layers {
			if slices.ContainsFunc(uses, func(variable int) bool { return !names[n][scope.Variables[variable]] }) {
				l.spec.Layers[n].Exempt = append(l.spec.Layers[n].Exempt, number)
			} else {
				applies = true
			}
		}
		if !applies {
			return enumerate.InConstraint(number, source, errNoLayerApplies)
		}
	}
	return nil
}

// checkLayeredString catches a misspelt value, with which a constraint would silently remove nothing.
func (l *loader) checkLayeredString(name, text string) (first error) {
	if name == sweep.LayerAxis {
		var names []string
		for _, layer := range l.spec.Layers {
			names = append(names, layer.Name)
		}
		if slices.Contains(names, text) {
			return nil
		}
		return suggest.Unknown(sweep.LayerAxis, text, names)
	}
	for _, layer := range l.layers {
		if layer.axis(name) == nil {
			continue
		}
		info, _ := layer.axisInfo(name)
		if info.Check == nil || info.Check(text) == nil {
			return nil
		}
		first = cmp.Or(first, info.Check(text))
	}
	return first
}
