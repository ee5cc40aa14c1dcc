package weightfile

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/textfile"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/gguf"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/npy"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/safetensors"
)

// maxKeptBytes bounds a matrix, which every worker holds.
const maxKeptBytes = 8 << 30

// A Selection names a matrix in a model's file.
type Selection struct {
	// Tensor may be empty if the file has only one.
	Tensor string
	// Expert picks a matrix of a tensor of three dimensions.
	Expert    int
	Transpose bool
	// SampleRows, unless it is 0, keeps only so many rows, evenly spaced.
	SampleRows int
}

// IsModel says whether a path names a file that [Read] takes.
func IsModel(path string) bool { return gguf.IsFile(path) || safetensors.IsCheckpoint(path) }

// Read returns a file for [Open] with one matrix of a model. It reads nothing of the other tensors. Its errors do not name the path.
func Read(path string, s Selection) ([]byte, error) {
	if gguf.IsFile(path) {
		return encoded(s)(fromGGUF(path, s))
	}
	return readSafetensors(path, s)
}

// encoded returns what takes the selected rows of a source.
func encoded(s Selection) func(*source, error) ([]byte, error) {
	return func(from *source, err error) ([]byte, error) {
		if err != nil {
			return nil, err
		}
		m, err := from.take(s.SampleRows)
		if err != nil {
			return nil, err
		}
		return m.Encoded(), nil
	}
}

// A source is a matrix that is still in its file.
type source struct {
	Header
	// fill gives each of the matrix's rows the contents of one of the file's.
	fill func(m *Matrix, rows []int) error
}

func (s *source) take(sampleRows int) (*Matrix, error) {
	h := s.Header
	h.SampleRows = min(sampleRows, h.Rows)
	switch {
	case !h.isValid():
		return nil, fmt.Errorf("a matrix of %d by %d cannot be used: each side must be from 1 to %d, and a row whole blocks of %s", h.Rows, h.Cols, maxSide, h.Scheme)
	case h.bodyBytes() > maxKeptBytes:
		return nil, fmt.Errorf("the matrix is over %d GiB; keep a part of it, as with `sample: 256`", maxKeptBytes>>30)
	}
	m, rows := newMatrix(h), make([]int, h.KeptRows())
	for i := range rows {
		rows[i] = i * h.Rows / len(rows)
	}
	if err := s.fill(m, rows); err != nil {
		return nil, err
	}
	values := make([]float32, h.Cols)
	for i, row := range rows {
		m.Decode(i, 0, values)
		if col := slices.IndexFunc(values, func(x float32) bool { return x-x != 0 }); col >= 0 {
			return nil, fmt.Errorf("element [%d %d] is %v; every value must be finite", row, col, values[col])
		}
	}
	return m, nil
}

func fromNPY(file []byte) (*source, error) {
	shape, values, err := npy.Read(file)
	if err != nil {
		return nil, err
	}
	if len(shape) != 2 {
		return nil, fmt.Errorf("the shape is %v, and weights must be a matrix", shape)
	}
	h := Header{Rows: shape[0], Cols: shape[1], Scheme: quant.FP32, Origin: quant.FP32}
	return &source{h, func(m *Matrix, rows []int) error {
		for i, row := range rows {
			data, _ := m.row(i)
			quant.FP32.PackRow(values[row*h.Cols:][:h.Cols], data, nil)
		}
		return nil
	}}, nil
}

// fromRows is for a tensor whose bytes are the scheme's rows, one after another. Each has the same scale, if the scheme has one.
func fromRows(t tensorfile.Tensor, scheme quant.Scheme, expert int, scale float32) (*source, error) {
	experts := int64(1)
	switch len(t.Shape) {
	case 2:
	case 3:
		experts = t.Shape[0]
	default:
		return nil, fmt.Errorf("tensor %q has the shape %v, and weights must be a matrix, or one for each expert", t.Name, t.Shape)
	}
	if int64(expert) >= experts {
		return nil, fmt.Errorf("tensor %q has the shape %v, so it has no expert %d; they count from 0", t.Name, t.Shape, expert)
	}
	h := Header{Rows: int(t.Shape[len(t.Shape)-2]), Cols: int(t.Shape[len(t.Shape)-1]), Scheme: scheme, Origin: scheme}
	return &source{h, func(m *Matrix, rows []int) error {
		m.setScales(scale)
		return eachPiece(t, scheme.RowBytes(h.Cols), expert*h.Rows, rows, func(i int, piece []byte) {
			data, _ := m.row(i)
			copy(data, piece)
		})
	}}, nil
}

func (m *Matrix) setScales(scale float32) {
	scales := m.body[m.dataBytes():]
	for i := range len(scales) / 4 {
		ir.F32.Store(scales, i, uint64(math.Float32bits(scale)))
	}
}

// eachPiece reads some of the equal pieces that a tensor is made of, counted from first.
func eachPiece(t tensorfile.Tensor, pieceBytes, first int, indices []int, use func(i int, piece []byte)) error {
	file, err := textfile.Open(t.Path, math.MaxInt64) // only a part is read
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	tensor, piece := io.NewSectionReader(file, t.Offset, t.Bytes), make([]byte, pieceBytes)
	for i, index := range indices {
		if _, err := tensor.ReadAt(piece, int64(first+index)*int64(pieceBytes)); err != nil {
			return fmt.Errorf("reading tensor %q: %w", t.Name, err)
		}
		use(i, piece)
	}
	return nil
}

// readNumber returns one element of a tensor.
func readNumber(t tensorfile.Tensor, element ir.Type, index int) (x float64, err error) {
	err = eachPiece(t, element.Bytes(), 0, []int{index}, func(_ int, piece []byte) { x = element.Decode(element.Load(piece, 0)) })
	return x, err
}

func upTo(count int) []int {
	indices := make([]int, count)
	for i := range indices {
		indices[i] = i
	}
	return indices
}
