package sweepfile

import (
	"fmt"

	"github.com/warpsweep/warpsweep/internal/base/textfile"
	"github.com/warpsweep/warpsweep/internal/base/yamldoc"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/weightfile"
)

// tensorKeys pick a matrix out of a model's file.
var tensorKeys = []string{"tensor", "expert", "transpose", "sample"}

// readWeights freezes the weights, and makes their shape the kernel's default size.
func (l *loader) readWeights(n *node) (weights []byte, err error) {
	if n == nil {
		return nil, nil
	}
	if !l.kernel.TakesWeights {
		return nil, n.Errorf("%s takes no weights", l.kernel.Name)
	}
	const example = "{file: model.safetensors, tensor: lm_head.weight}"
	keys := map[string]*node{"file": n}
	if n.Kind == yamldoc.Mapping {
		if keys, err = n.Section("weights", example, append([]string{"file"}, tensorKeys...)...); err != nil {
			return nil, err
		}
	}
	if keys["file"] == nil {
		return nil, n.Errorf("weights must name a file, as in %s", example)
	}
	path, err := keys["file"].Word("weights")
	if err != nil {
		return nil, err
	}
	if weightfile.IsModel(path) {
		path, err = l.freezeTensor(path, keys, "weights")
	} else {
		err = rejectKeys(n, tensorKeys, "a .safetensors file or a .gguf file, and "+path+" is taken for an .npy file")
	}
	if err != nil {
		return nil, err
	}
	l.spec.Kernel.Weights = path
	if weights, err = l.freeze(path); err != nil {
		return nil, n.Errorf("weights: %w", err)
	}
	// Any mistake in them is for the catalogue to report.
	if shape, _, err := weightfile.Shape(weights); err == nil && len(shape) == len(l.kernel.WeightShape) {
		for i, size := range l.kernel.WeightShape {
			l.spec.Kernel.Size[size] = int64(shape[i])
		}
	}
	return weights, nil
}

// freezeTensor keeps one matrix of a model, and returns its name among the Spec's files.
func (l *loader) freezeTensor(path string, keys map[string]*node, subject string) (string, error) {
	s, err := l.readSelection(keys)
	if err != nil {
		return "", err
	}
	frozen := fmt.Sprintf("%s[%s]", path, s.Tensor)
	if s.Expert > 0 {
		frozen += fmt.Sprintf("[%d]", s.Expert)
	}
	if s.Transpose {
		frozen += ".T"
	}
	if s.SampleRows > 0 {
		frozen += fmt.Sprintf(" (%d rows)", s.SampleRows)
	}
	if l.spec.Files[frozen] != nil {
		return frozen, nil
	}
	resolved := resolve(l.folder(), path)
	matrix, err := weightfile.Read(resolved, s)
	if err == nil {
		err = l.addFile(frozen, matrix)
	}
	if err != nil {
		return "", keys["file"].Errorf("%s: %s: %w", subject, resolved, textfile.WithoutPath(err))
	}
	return frozen, nil
}

func (l *loader) readSelection(keys map[string]*node) (s weightfile.Selection, err error) {
	if s.Tensor, err = keys["tensor"].OptionalWord("tensor"); err != nil {
		return s, err
	}
	for _, count := range []struct {
		key    string
		lowest int64
		into   *int
	}{{"expert", 0, &s.Expert}, {"sample", 1, &s.SampleRows}} {
		if keys[count.key] == nil {
			continue
		}
		value, err := l.readInteger(keys[count.key], count.key, count.lowest, 1<<24)
		if err != nil {
			return s, err
		}
		*count.into = int(value)
	}
	s.Transpose, err = readBool(keys["transpose"], "transpose")
	return s, err
}
