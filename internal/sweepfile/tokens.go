package sweepfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/expr"
	"github.com/warpsweep/warpsweep/internal/base/yamldoc"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/sweep"
)

const maxTokenCounts = 64

// readRepeats reads the keys that say how a layer's launches and weights follow from its count.
func (l *loader) readRepeats(layer *sweep.Layer, keys map[string]*node) (err error) {
	if layer.LastToken, err = readBool(keys["last_token"], "last_token"); err != nil {
		return err
	}
	if err := l.readCounts(keys, map[string]*int64{"batch_per_token": &layer.BatchPerToken}); err != nil {
		return err
	}
	if keys["stored"] != nil {
		stored, err := l.readInteger(keys["stored"], "stored", 0, layer.Count)
		if err != nil {
			return err
		}
		layer.Stored = &stored
	}
	n := keys["experts"]
	if n == nil {
		return nil
	}
	const example = "{total: 8, active: 2}"
	experts, err := n.Section("experts", example, "total", "active")
	if err != nil {
		return err
	}
	e := new(sweep.Experts)
	if err := l.readCounts(experts, map[string]*int64{"total": &e.Total, "active": &e.Active}); err != nil {
		return err
	}
	if e.Active == 0 || e.Active > e.Total {
		return n.Errorf("experts needs a total, and no more than that active, as in %s", example)
	}
	layer.Experts = e
	return nil
}

// readLayerAxes is readAxes, except that a built-in kernel's batch follows the axis tokens.
func (l *loader) readLayerAxes(layer *sweep.Layer, keys map[string]*node, shared *node) error {
	space := l.sections["space"]
	written := cmp.Or(keys["space"].Get(sweep.TokensAxis), shared.Get(sweep.TokensAxis))
	scaling := cmp.Or(keys["experts"], keys["batch_per_token"], keys["last_token"])
	hasBatch := l.kernel != nil && l.takesAxis(sweep.BatchAxis)
	switch {
	case !hasBatch && scaling != nil:
		return scaling.Errorf("experts, batch_per_token and last_token are for a built-in kernel that has the axis batch, such as gemv")
	case !hasBatch || written == nil && scaling == nil:
		return l.readAxes(space)
	case space.Get(sweep.BatchAxis) != nil:
		return space.Get(sweep.BatchAxis).Errorf("batch follows from tokens; for more rows than tokens, give the layer a batch_per_token")
	}
	tokens := sweep.Axis{Name: sweep.TokensAxis, Values: []any{int64(1)}}
	if written != nil {
		var err error
		if tokens, err = l.readTokens(written); err != nil {
			return err
		}
	}
	anchor := cmp.Or(written, scaling)
	own := anchor.NewMapping()
	if space != nil {
		own.Fields = slices.DeleteFunc(slices.Clone(space.Fields), func(f yamldoc.Field) bool { return f.Key == sweep.TokensAxis })
	}
	if err := l.readAxes(own); err != nil {
		return err
	}
	batch := l.axis(sweep.BatchAxis)
	info, _ := l.axisInfo(sweep.BatchAxis)
	batch.Values = nil
	for _, count := range tokens.Values {
		rows := any(layer.Batch(count.(int64)))
		if err := info.Check(rows); err != nil {
			return anchor.Errorf("with %d tokens, batch: %w", count, err)
		}
		if !slices.Contains(batch.Values, rows) {
			batch.Values = append(batch.Values, rows)
		}
	}
	if !layer.LastToken {
		l.spec.Axes = slices.Insert(l.spec.Axes, 0, tokens)
	}
	return nil
}

func (l *loader) readTokens(n *node) (sweep.Axis, error) {
	if _, taken := l.spec.Constants[sweep.TokensAxis]; taken {
		return sweep.Axis{}, n.Errorf("tokens is both an axis and a constant; rename the constant")
	}
	value, err := l.readValue(n, "axis tokens")
	if err != nil {
		return sweep.Axis{}, err
	}
	values, isList := value.([]any)
	if !isList {
		values = []any{value}
	}
	if len(values) == 0 || len(values) > maxTokenCounts {
		return sweep.Axis{}, n.Errorf("axis tokens must have from 1 to %d values", maxTokenCounts)
	}
	values = slices.Clone(values)
	if _, err := checkValues(values, catalog.AxisInfo{Check: checkTokens}); err != nil {
		return sweep.Axis{}, n.Errorf("axis tokens: %w", err)
	}
	return sweep.Axis{Name: sweep.TokensAxis, Values: values}, nil
}

func checkTokens(value any) error {
	const maxTokens = 1 << 20
	if count, isCount := value.(int64); !isCount || count < 1 || count > maxTokens {
		return fmt.Errorf("%s is not a whole number from 1 to %d", expr.Format(value), maxTokens)
	}
	return nil
}

// tieBatchesToTokens adds constraints that leave each count of tokens its one batch.
func (l *loader) tieBatchesToTokens() {
	var ties []string
	layersOf := map[string][]string{}
	for n, layer := range l.spec.Layers {
		tokens, batch := l.layers[n].axis(sweep.TokensAxis), l.layers[n].axis(sweep.BatchAxis)
		if layer.Kernel.Builtin == "" || tokens == nil || len(batch.Values) == 1 {
			continue
		}
		tie := tieOf(layer, tokens.Values)
		if layersOf[tie] == nil {
			ties = append(ties, tie)
		}
		layersOf[tie] = append(layersOf[tie], layer.Name)
	}
	for _, tie := range ties {
		for n, layer := range l.spec.Layers {
			if !slices.Contains(layersOf[tie], layer.Name) {
				l.spec.Layers[n].Exempt = append(l.spec.Layers[n].Exempt, len(l.spec.Constraints))
			}
		}
		l.spec.Constraints = append(l.spec.Constraints, tie)
	}
}

func tieOf(layer sweep.Layer, counts []any) string {
	switch {
	case layer.Experts == nil && layer.BatchPerToken <= 1:
		return "batch == tokens"
	case layer.Experts == nil:
		return fmt.Sprintf("batch == %d * tokens", layer.BatchPerToken)
	}
	cases := make([]string, len(counts))
	for i, count := range counts {
		cases[i] = fmt.Sprintf("tokens == %d and batch == %d", count, layer.Batch(count.(int64)))
	}
	return strings.Join(cases, " or ")
}
