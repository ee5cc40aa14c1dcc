package weightfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/safetensors"
)

// A layer is the tensors of a checkpoint whose names differ only in their last part.
type layer struct {
	*safetensors.Checkpoint
	prefix string
}

func (l layer) has(part string) bool { return slices.Contains(l.Names, l.prefix+part) }

// tensor returns a part, which must have one of some types and so many dimensions, or any number if that is negative.
func (l layer) tensor(part string, dimensions int, types ...string) (tensorfile.Tensor, error) {
	t, err := l.Tensor(l.prefix + part)
	switch {
	case err != nil:
		return t, err
	case !slices.Contains(types, t.Type):
		return t, fmt.Errorf("tensor %q has the type %s, where %s is expected", t.Name, t.Type, strings.Join(types, " or "))
	case dimensions >= 0 && len(t.Shape) != dimensions || slices.ContainsFunc(t.Shape, func(n int64) bool { return n < 1 || n > maxSide }):
		return t, fmt.Errorf("tensor %q cannot have the shape %v", t.Name, t.Shape)
	}
	return t, checkBytes(t)
}

// checkBytes comes before any memory is set aside for a shape.
func checkBytes(t tensorfile.Tensor) error {
	needed := map[string]float64{"U8": 1, "F8_E4M3": 1, "F16": 2, "BF16": 2, "F32": 4, "I32": 4}[t.Type]
	for _, n := range t.Shape {
		needed *= float64(max(n, 0))
	}
	if needed != float64(t.Bytes) {
		return fmt.Errorf("tensor %q has %d bytes, but %s of shape %v needs %.0f, so the header is damaged", t.Name, t.Bytes, t.Type, t.Shape, needed)
	}
	return nil
}

func readSafetensors(path string, s Selection) ([]byte, error) {
	checkpoint, err := safetensors.Open(path)
	if err != nil {
		return nil, err
	}
	t, err := checkpoint.Tensor(s.Tensor)
	if err != nil {
		return nil, err
	}
	dot := strings.LastIndex(t.Name, ".") + 1
	l, part := layer{checkpoint, t.Name[:dot]}, t.Name[dot:]
	isNVFP4 := t.Type == "U8" && l.has("weight_scale")
	switch isPacked := part == "qweight" || isNVFP4; {
	case isPacked && (s.Transpose || s.Expert > 0):
		return nil, errors.New("a packed tensor is one matrix whose layout is fixed, so leave out transpose and expert")
	case isNVFP4:
		return encoded(s)(fromNVFP4(l, part))
	case isPacked:
		return encoded(s)(fromInt4(l, path))
	case t.Scheme != "" && !s.Transpose && (s.SampleRows > 0 || s.Expert > 0 || len(t.Shape) == 3):
		if err := checkBytes(t); err != nil {
			return nil, err
		}
		return encoded(s)(fromRows(t, t.Scheme, s.Expert, 1))
	case s.Expert > 0:
		return nil, errors.New("expert is for a tensor in F32, F16 or BF16 that is not transposed")
	}
	// A whole matrix of floats is kept as NumPy would save it, so that it has one digest whichever format it came in.
	whole, err := safetensors.ReadFile(path, t.Name)
	if err == nil && s.Transpose {
		err = whole.Transpose()
	}
	switch {
	case err != nil:
		return nil, err
	case s.SampleRows > 0:
		return encoded(s)(fromNPY(whole.NPY()))
	}
	return whole.NPY(), nil
}

// fromNVFP4 reads what NVIDIA's Model Optimizer and compressed-tensors write: bytes of two
// neighbouring codes, the first in the low nibble, an E4M3 scale for each 16, and one in fp32.
func fromNVFP4(l layer, part string) (*source, error) {
	const groupValues = 16
	codes, err := l.tensor(part, 2, "U8")
	if err != nil {
		return nil, err
	}
	scales, err := l.tensor("weight_scale", 2, "F8_E4M3")
	if err != nil {
		return nil, err
	}
	h := Header{Rows: int(codes.Shape[0]), Cols: 2 * int(codes.Shape[1]), Scheme: quant.NVFP4, Origin: quant.NVFP4}
	if int(scales.Shape[0]) != h.Rows || groupValues*int(scales.Shape[1]) != h.Cols {
		return nil, fmt.Errorf("tensor %q has the shape %v, which is not a scale for each %d of %d by %d values", scales.Name, scales.Shape, groupValues, h.Rows, h.Cols)
	}
	scale, err := l.tensorScale()
	if err != nil {
		return nil, err
	}
	return &source{h, func(m *Matrix, rows []int) error {
		m.setScales(scale)
		rowScales, blockValues := make([][]byte, len(rows)), h.Scheme.BlockValues()
		if err := eachPiece(scales, h.Cols/groupValues, 0, rows, func(i int, piece []byte) { rowScales[i] = slices.Clone(piece) }); err != nil {
			return err
		}
		nibbles := make([]byte, h.Cols)
		return eachPiece(codes, h.Cols/2, 0, rows, func(i int, piece []byte) {
			for j, pair := range piece {
				nibbles[2*j], nibbles[2*j+1] = pair&15, pair>>4
			}
			data, _ := m.row(i)
			for col := 0; col < h.Cols; col += blockValues {
				quant.PutNVFP4Block(data[h.Scheme.RowBytes(col):], rowScales[i][col/groupValues:], nibbles[col:])
			}
		})
	}}, nil
}

// tensorScale is Model Optimizer's weight_scale_2, or the reciprocal of compressed-tensors' weight_global_scale.
func (l layer) tensorScale() (float32, error) {
	part, isReciprocal := "weight_scale_2", l.has("weight_global_scale")
	if isReciprocal {
		part = "weight_global_scale"
	}
	t, err := l.tensor(part, -1, "F32")
	if err != nil {
		return 0, err
	}
	scale, err := readNumber(t, ir.F32, 0)
	if isReciprocal {
		return 1 / float32(scale), err
	}
	return float32(scale), err
}
