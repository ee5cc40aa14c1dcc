package sweepfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/expr"
	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/base/yamldoc"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	quantAxis  = "quant"
	mixExample = "{q4_k_m: {q4_k: 16, q6_k: 16}}"
)

// options are the values of a model's axis quant. Each is a scheme or a mix.
type options struct {
	names []string
	// usual gives each mix the scheme of whatever names no other.
	usual map[string]string
}

func (l *loader) readOptions(axis, mixes *node) error {
	fields, err := mixes.Entries("mixes", "{q4_k_m: q4_k}")
	if err != nil {
		return err
	}
	l.options.usual = map[string]string{}
	for _, f := range fields {
		if l.options.usual[strings.ToLower(f.Key)], err = readScheme(f.Value); err != nil {
			return err
		}
	}
	if axis == nil {
		return nil
	}
	value, err := l.readValue(axis, "axis quant")
	if err != nil {
		return err
	}
	values, isList := value.([]any)
	if !isList {
		values = []any{value}
	}
	for _, value := range values {
		name := strings.ToLower(expr.Format(value))
		if err := l.options.check(name); err != nil {
			return axis.Errorf("axis quant: %w", err)
		}
		if slices.Contains(l.options.names, name) {
			return axis.Errorf("axis quant: the value %s is repeated", name)
		}
		l.options.names = append(l.options.names, name)
	}
	return nil
}

func (o options) check(name string) error {
	known := slices.Concat(quant.Names(), slices.Sorted(maps.Keys(o.usual)))
	if !slices.Contains(known, name) {
		return suggest.Unknown("scheme or mix", name, known)
	}
	return nil
}

func readScheme(n *node) (string, error) {
	name, err := n.Word("a scheme")
	if err != nil {
		return "", err
	}
	scheme, err := quant.Parse(strings.ToLower(name))
	if err != nil {
		return "", n.Errorf("%w", err)
	}
	return string(scheme), nil
}

// readMixes divides a count among schemes, for each option that is a mix or that the node overrides.
func (l *loader) readMixes(n *node, count int64) (sweep.Mixes, error) {
	fields, err := n.Entries("mixes", mixExample)
	if err != nil {
		return nil, err
	}
	mixes := sweep.Mixes{}
	for name, scheme := range l.options.usual {
		mixes[name] = map[string]int64{scheme: count}
	}
	for _, f := range fields {
		name := strings.ToLower(f.Key)
		if err := l.options.check(name); err != nil {
			return nil, yamldoc.ErrorAt(f.Line, "%w; a mix is first named under model, as in `model: {mixes: {q4_k_m: q4_k}}`", err)
		}
		if mixes[name], err = l.readMix(f.Value, count); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(mixes, func(name string, _ map[string]int64) bool { return !slices.Contains(l.options.names, name) })
	if len(mixes) == 0 {
		return nil, nil
	}
	return mixes, nil
}

func (l *loader) readMix(n *node, count int64) (map[string]int64, error) {
	if n.Kind != yamldoc.Mapping {
		scheme, err := readScheme(n)
		return map[string]int64{scheme: count}, err
	}
	mix, total := map[string]int64{}, int64(0)
	for _, f := range n.Fields {
		scheme, err := readScheme(f.Value.NewText("%s", f.Key))
		if err != nil {
			return nil, err
		}
		share, err := l.readInteger(f.Value, "the count of "+scheme, 1, count)
		if err != nil {
			return nil, err
		}
		mix[scheme] += share
		total += share
	}
	if total != count {
		return nil, n.Errorf("the counts of a mix add up to %d, and must add up to count, which is %d", total, count)
	}
	return mix, nil
}

// expandMixes gives a layer that takes the model's axis quant the schemes that it has under those options.
func (l *loader) expandMixes(layer *sweep.Layer, keys map[string]*node) (err error) {
	space := l.sections["space"]
	shared := space.Get(quantAxis)
	if shared == nil || keys["space"].Get(quantAxis) != nil {
		if keys["mixes"] != nil {
			return keys["mixes"].Errorf("mixes are for a layer that takes its axis quant from the top-level space")
		}
		return nil
	}
	if l.options.names == nil && keys["mixes"] != nil {
		return keys["mixes"].Errorf("a mix is first named under model, as in `model: {mixes: {q4_k_m: q4_k}}`")
	}
	if layer.Mixes, err = l.readMixes(keys["mixes"], layer.Count); err != nil || layer.Mixes == nil {
		return err
	}
	var schemes []*node
	for _, option := range l.options.names {
		used := []string{option}
		if mix := layer.Mixes[option]; mix != nil {
			used = slices.Sorted(maps.Keys(mix))
		}
		for _, scheme := range used {
			if !slices.ContainsFunc(schemes, func(n *node) bool { return n.Is(scheme) }) {
				schemes = append(schemes, shared.NewText("%s", scheme))
			}
		}
	}
	l.sections["space"] = space.With(quantAxis, shared.NewList(schemes...))
	return nil
}
