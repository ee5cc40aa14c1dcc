// Package weightfile takes one matrix out of a model's file, as it is packed there, and keeps it in a form of its own.
package weightfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/npy"
)

// The form is this line, a line of JSON with the header, the packed rows, and any fp32 scale of each.
const magic = "warpsweep weights 1\n"

// maxSide is beyond any model, and keeps sizes from overflowing.
const maxSide = 1 << 24

// A Header describes a matrix.
type Header struct {
	Rows int `json:"rows"`
	Cols int `json:"cols"`
	// SampleRows is how many rows are kept, if only a sample was asked for. They repeat.
	SampleRows int `json:"sample_rows,omitempty"`
	// Scheme is that of the rows here, and Origin that of the file. They differ if the file's groups were too short for its scheme.
	Scheme quant.Scheme `json:"scheme"`
	Origin quant.Scheme `json:"origin"`
}

// KeptRows is how many different rows there are.
func (h Header) KeptRows() int {
	if h.SampleRows > 0 {
		return h.SampleRows
	}
	return h.Rows
}

func (h Header) dataBytes() int { return h.KeptRows() * h.Scheme.RowBytes(h.Cols) }

func (h Header) bodyBytes() int { return h.dataBytes() + 4*h.KeptRows()*h.Scheme.RowScales(h.Cols) }

// A Matrix is rows in one scheme. It is safe for concurrent use.
type Matrix struct {
	Header
	// body shares the memory of file.
	file, body []byte
}

func newMatrix(h Header) *Matrix {
	line, _ := json.Marshal(h) // it has only numbers and strings
	file := make([]byte, len(magic)+len(line)+1+h.bodyBytes())
	return &Matrix{h, file, file[copy(file, magic+string(line)+"\n"):]}
}

// Encoded returns what [Open] reads.
func (m *Matrix) Encoded() []byte { return m.file }

// IsEncoded reports whether a file is from [Matrix.Encoded].
func IsEncoded(file []byte) bool { return bytes.HasPrefix(file, []byte(magic)) }

// Shape returns the shape of what [Open] reads, or of any other .npy file of floats. isSample says that its rows repeat.
func Shape(file []byte) (shape []int, isSample bool, err error) {
	if !IsEncoded(file) {
		shape, err = npy.Shape(file)
		return shape, false, err
	}
	m, err := Open(file)
	if err != nil {
		return nil, false, err
	}
	return []int{m.Rows, m.Cols}, m.SampleRows > 0, nil
}

// Open reads an encoded matrix, whose memory it shares, or one in NumPy's format.
func Open(file []byte) (*Matrix, error) {
	if !IsEncoded(file) {
		source, err := fromNPY(file)
		if err != nil {
			return nil, err
		}
		return source.take(0)
	}
	line, body, _ := bytes.Cut(file[len(magic):], []byte("\n"))
	m := &Matrix{file: file, body: body}
	if json.Unmarshal(line, &m.Header) != nil || !m.isValid() || m.bodyBytes() != len(body) {
		return nil, errors.New("the stored copy of the weights is damaged")
	}
	return m, nil
}

func (h Header) isValid() bool {
	return min(h.Rows, h.Cols) > 0 && max(h.Rows, h.Cols) <= maxSide && h.SampleRows >= 0 && h.SampleRows <= h.Rows &&
		h.Origin.Number() > 0 && h.Scheme.Number() > 0 && h.Scheme.Fits(h.Cols) && h.Scheme.RowScales(2*h.Cols) <= 1
}

// row returns the bytes of a row, and those of any scale that it has.
func (m *Matrix) row(index int) (data, scale []byte) {
	index %= m.KeptRows()
	rowBytes, scaleBytes := m.Scheme.RowBytes(m.Cols), 4*m.Scheme.RowScales(m.Cols)
	return m.body[index*rowBytes:][:rowBytes], m.body[m.dataBytes()+index*scaleBytes:][:scaleBytes]
}

func scalesOf(scale []byte) []float32 {
	if len(scale) == 0 {
		return nil
	}
	return []float32{math.Float32frombits(binary.LittleEndian.Uint32(scale))}
}

// Decode gives the values of a row from a column on. It leaves alone any part of values that is beyond the row.
func (m *Matrix) Decode(row, firstCol int, values []float32) {
	data, scale := m.row(row)
	values = values[:min(len(values), m.Cols-firstCol)]
	start := firstCol - firstCol%m.Scheme.BlockValues()
	blocks, length := values, intmath.RoundUp(firstCol+len(values), m.Scheme.BlockValues())-start
	if length != len(values) {
		blocks = make([]float32, length)
	}
	m.Scheme.DecodeRow(data[m.Scheme.RowBytes(start):], scalesOf(scale), blocks)
	copy(values, blocks[firstCol-start:])
}

// Pack is [quant.Scheme.PackRow] of the values that [Matrix.Decode] gave. In the matrix's own scheme the bytes are the file's.
func (m *Matrix) Pack(scheme quant.Scheme, row, firstCol int, values []float32, data []byte, scales []float32) {
	if scheme != m.Scheme {
		scheme.PackRow(values, data, scales)
		return
	}
	own, scale := m.row(row)
	// Zero bytes are zeros in every scheme.
	clear(data[copy(data, own[scheme.RowBytes(firstCol):]):])
	copy(scales, scalesOf(scale))
}

// EarlierError estimates the relative error that the values had before they were read. Their originals are not in the file.
func (m *Matrix) EarlierError() float64 { return m.Origin.TypicalError() }

// EarlierErrorPhrase is in every [Matrix.Note].
const EarlierErrorPhrase = "so the errors include an estimated"

// Note says what [Matrix.EarlierError] adds to a row's errors, if anything.
func (m *Matrix) Note() string {
	if m.EarlierError() == 0 {
		return ""
	}
	return fmt.Sprintf("the file's weights are %s, %s %.2g%% that this lost", m.Origin, EarlierErrorPhrase, 100*m.EarlierError())
}
