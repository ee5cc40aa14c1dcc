package sweepfile

import (
	"maps"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/sweep"
)

const tensorExample = "{name: embeddings, rows: 32000, cols: 768}"

// readModelInfo reads the section model, and the options that it gives a meaning to.
func (l *loader) readModelInfo(n *node) error {
	if n != nil && l.sections["layers"] == nil {
		return n.Errorf("model describes a sweep's layers, and this one has none; to run an ONNX file, write `kernel: {model: net.onnx}`")
	}
	keys, err := n.Section("model", "{name: tiny, context: 1024}", "name", "context", "mixes", "tensors", "unmapped")
	if err != nil || n == nil {
		return err
	}
	if err := l.readOptions(l.sections["space"].Get(quantAxis), keys["mixes"]); err != nil {
		return err
	}
	info := &sweep.ModelInfo{Options: l.options.names}
	if info.Name, err = keys["name"].OptionalWord("the model's name"); err != nil {
		return err
	}
	if err := l.readCounts(keys, map[string]*int64{"context": &info.Context}); err != nil {
		return err
	}
	if info.Unmapped, err = keys["unmapped"].Words("an unmapped operation"); err != nil {
		return err
	}
	if len(keys["tensors"].List()) > maxNames {
		return keys["tensors"].Errorf("a model may list %d tensors; give those of one shape a count", maxNames)
	}
	for _, item := range keys["tensors"].List() {
		tensor, err := l.readTensor(item)
		if err != nil {
			return err
		}
		info.Tensors = append(info.Tensors, tensor)
	}
	l.spec.Model = info
	return nil
}

func (l *loader) readTensor(n *node) (sweep.Tensor, error) {
	t := sweep.Tensor{Rows: 1, Count: 1}
	keys, err := n.Section("a tensor", tensorExample, "name", "rows", "cols", "count", quantAxis, "mixes")
	if err != nil {
		return t, err
	}
	if keys["name"] == nil || keys["cols"] == nil {
		return t, n.Errorf("a tensor needs a name and cols, as in %s", tensorExample)
	}
	if t.Name, err = keys["name"].Word("a tensor's name"); err != nil {
		return t, err
	}
	if err := l.readCounts(keys, map[string]*int64{"rows": &t.Rows, "cols": &t.Cols, "count": &t.Count}); err != nil {
		return t, err
	}
	if float64(t.Rows)*float64(t.Cols)*float64(t.Count) > 1<<50 {
		return t, n.Errorf("tensor %s has over 2**50 values", t.Name)
	}
	if keys[quantAxis] != nil {
		t.Quant, err = readScheme(keys[quantAxis])
		return t, err
	}
	t.Mixes, err = l.readMixes(keys["mixes"], t.Count)
	return t, err
}

// readCounts reads those of some positive integers that are given.
func (l *loader) readCounts(keys map[string]*node, into map[string]*int64) error {
	for _, key := range slices.Sorted(maps.Keys(into)) {
		if keys[key] == nil {
			continue
		}
		var err error
		if *into[key], err = l.readInteger(keys[key], key, 1, math.MaxInt32); err != nil {
			return err
		}
	}
	return nil
}
