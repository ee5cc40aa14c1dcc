package weightfile

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/warpsweep/warpsweep/internal/base/textfile"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile"
)

const maxConfigBytes = 16 << 20

// int4Tensors are a matrix in AWQ or GPTQ. Package quant describes their layout.
type int4Tensors struct {
	Header
	codes, zeros, scales tensorfile.Tensor
	groups               int
	zeroOffset           byte
	// columns has the file's columns in the order of their groups.
	columns []int
}

func fromInt4(l layer, path string) (*source, error) {
	var t int4Tensors
	var errs [3]error
	t.codes, errs[0] = l.tensor("qweight", 2, "I32")
	t.zeros, errs[1] = l.tensor("qzeros", 2, "I32")
	t.scales, errs[2] = l.tensor("scales", 2, "F16", "BF16", "F32")
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	if err := t.measure(); err != nil {
		return nil, err
	}
	t.zeroOffset, t.columns = t.Origin.ZeroOffset(), upTo(t.Cols)
	if hasTrueZeros(filepath.Dir(path)) {
		t.zeroOffset = 0
	}
	if l.has("g_idx") {
		if err := t.sortColumns(l); err != nil {
			return nil, err
		}
	}
	return &source{t.Header, t.fill}, nil
}

// measure tells the two schemes apart by their shapes.
func (t *int4Tensors) measure() error {
	t.groups, t.Rows = int(t.scales.Shape[0]), int(t.scales.Shape[1])
	switch lines, words := int(t.codes.Shape[0]), int(t.codes.Shape[1]); {
	case words*quant.WordCodes == t.Rows:
		t.Origin, t.Cols = quant.AWQ, lines
	case words == t.Rows:
		t.Origin, t.Cols = quant.GPTQ, lines*quant.WordCodes
	}
	zerosFit := int(t.zeros.Shape[0]) == t.groups && int(t.zeros.Shape[1])*quant.WordCodes == t.Rows
	if t.Origin == "" || !zerosFit || t.Cols%t.groups != 0 || t.Cols%quant.WordCodes != 0 || t.Cols > maxSide {
		return fmt.Errorf("tensor %q has the shape %v, with qzeros of %v and scales of %v; only 4 bits, as GPTQ and AWQ's GEMM version pack them, are read",
			t.codes.Name, t.codes.Shape, t.zeros.Shape, t.scales.Shape)
	}
	// A longer group repeats its scale. Shorter ones have no place in a block, and so are decoded.
	t.Scheme = t.Origin
	if !t.Origin.Fits(t.Cols / t.groups) {
		t.Scheme = quant.FP32
	}
	return nil
}

// hasTrueZeros reports whether the model is in GPTQ's second format, whose tensors look like those of the first.
func hasTrueZeros(folder string) bool {
	for name, key := range map[string]string{"quantize_config.json": "checkpoint_format", "config.json": "quantization_config.checkpoint_format"} {
		config, _ := textfile.Read(filepath.Join(folder, name), maxConfigBytes) // either may be missing
		if gjson.GetBytes(config, key).Str == "gptq_v2" {
			return true
		}
	}
	return false
}

// sortColumns undoes GPTQ's act-order as engines do on loading: it brings each group's columns together.
func (t *int4Tensors) sortColumns(l layer) error {
	index, err := l.tensor("g_idx", 1, "I32")
	if err != nil {
		return err
	}
	groupOf := make([]int32, t.Cols)
	err = eachPiece(index, 4*t.Cols, 0, []int{0}, func(_ int, piece []byte) {
		for col := range groupOf {
			groupOf[col] = int32(binary.LittleEndian.Uint32(piece[4*col:]))
		}
	})
	if err != nil {
		return err
	}
	slices.SortStableFunc(t.columns, func(a, b int) int { return cmp.Compare(groupOf[a], groupOf[b]) })
	for place, col := range t.columns {
		if int(groupOf[col]) != place/(t.Cols/t.groups) {
			return fmt.Errorf("tensor %q does not give each of the %d groups %d columns", index.Name, t.groups, t.Cols/t.groups)
		}
	}
	return nil
}

func (t *int4Tensors) fill(m *Matrix, rows []int) error {
	groups, err := t.readGroups(rows)
	if err != nil {
		return err
	}
	codes, err := t.readCodes(rows)
	if err != nil {
		return err
	}
	sorted, values, groupValues := make([]byte, t.Cols), make([]float32, t.Cols), t.Cols/t.groups
	for i := range rows {
		for place, col := range t.columns {
			sorted[place] = codes[i*t.Cols+col]
		}
		data, _ := m.row(i)
		if t.Scheme == quant.FP32 {
			for col, code := range sorted {
				group := groups[i*t.groups+col/groupValues]
				values[col] = group.Scale * t.Origin.Grouping().Level(code, group)
			}
			t.Scheme.PackRow(values, data, nil)
			continue
		}
		for col := 0; col < t.Cols; col += t.Scheme.BlockValues() {
			quant.PutInt4Block(data[t.Scheme.RowBytes(col):], groups[i*t.groups+col/groupValues], sorted[col:])
		}
	}
	return nil
}

// readCodes returns a byte for each code of some rows. It holds eight of the file's columns at a time.
func (t *int4Tensors) readCodes(rows []int) ([]byte, error) {
	codes := make([]byte, len(rows)*t.Cols)
	return codes, eachPiece(t.codes, 4*t.Rows, 0, upTo(t.Cols/quant.WordCodes), func(strip int, piece []byte) {
		for i, row := range rows {
			for col := range quant.WordCodes {
				word, shift := t.Origin.CodePlace(t.Rows, row, col)
				codes[i*t.Cols+strip*quant.WordCodes+col] = nibble(piece, word, shift)
			}
		}
	})
}

func (t *int4Tensors) readGroups(rows []int) ([]quant.Group, error) {
	groups := make([]quant.Group, len(rows)*t.groups)
	element := map[string]ir.Type{"F16": ir.F16, "BF16": ir.BF16, "F32": ir.F32}[t.scales.Type]
	err := eachPiece(t.scales, element.Bytes()*t.Rows, 0, upTo(t.groups), func(group int, piece []byte) {
		for i, row := range rows {
			groups[i*t.groups+group].Scale = float32(element.Float(element.Load(piece, row)))
		}
	})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(groups, func(g quant.Group) bool { return g.Scale-g.Scale != 0 }) {
		return nil, fmt.Errorf("tensor %q has a value that is not finite", t.scales.Name)
	}
	return groups, eachPiece(t.zeros, t.Rows/2, 0, upTo(t.groups), func(group int, piece []byte) {
		for i, row := range rows {
			groups[i*t.groups+group].Zero = (nibble(piece, row/quant.WordCodes, t.Origin.RowShift(row)) + t.zeroOffset) & 15
		}
	})
}

func nibble(words []byte, word, shift int) byte { return words[4*word+shift/8] >> (shift % 8) & 15 }
