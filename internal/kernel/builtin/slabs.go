package builtin

import (
	"encoding/binary"
	"math"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/base/memo"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

// For tensor cores the packed weights are reordered beforehand, as an inference engine does when it loads a model. No code
// or scale changes. A slab is 16 rows by one block's columns: first the codes, in the order in which lanes load them, and then
// each row's scale. So every copy is 16 aligned bytes and no load has a bank conflict, whatever the size of a scheme's block.

const (
	// A lane unpacks chunkColumns at a time, and a warp multiplies stepColumns.
	chunkColumns = 8
	stepColumns  = 32
	stepChunks   = stepColumns / chunkColumns
	vectorWords  = ir.MaxAccessBytes / 4
)

func slabColumns(scheme quant.Scheme) int {
	if g := scheme.Grouping(); g != nil {
		return min(max(g.GroupValues, stepColumns), 2*stepColumns)
	}
	return max(scheme.BlockValues(), stepColumns)
}

// A slabLayout places a scheme's bytes for a matrix unit.
type slabLayout struct {
	scheme quant.Scheme
	unit   *MatrixUnit
}

func (l slabLayout) chunkWords() int { return chunkColumns * formats[l.scheme].valueBits / 32 }

// laneChunks is how many chunks of each of its rows a lane holds in a step.
func (l slabLayout) laneChunks() int { return stepChunks / l.unit.rowLanes }

// laneWords is how many words a lane loads in a step, and laneVector how many at once.
func (l slabLayout) laneWords() int  { return l.laneChunks() * l.chunkWords() * l.unit.laneRows() }
func (l slabLayout) laneVector() int { return min(l.laneWords(), vectorWords) }

// wordIndex orders a lane's words as the matrix instruction wants its registers.
func (l slabLayout) wordIndex(chunk, word, row int) int {
	return (chunk*l.chunkWords()+word)*l.unit.laneRows() + row
}

// wordOffset is where in a slab lane 0 has a word of a step. Each further lane's is a vector on.
func (l slabLayout) wordOffset(step, index int) int {
	vector := l.laneVector()
	return 4 * ((step*l.laneWords()+index/vector*vector)*l.unit.factorLanes() + index%vector)
}

func (l slabLayout) steps() int { return slabColumns(l.scheme) / stepColumns }

// scaleBytes is the size of what a row has beside its codes: a block's header, or else its fp32 scale, or nothing.
func (l slabLayout) scaleBytes() int {
	if header := l.headerBytes(); header > 0 || l.scheme.BlockValues() == 1 {
		return header
	}
	return 4
}

func (l slabLayout) headerBytes() int {
	if g := l.scheme.Grouping(); g != nil {
		return 4 + 4*highWords(g)
	}
	return formats[l.scheme].headerBytes
}

func (l slabLayout) scaleOffset(row int) int { return l.wordOffset(l.steps(), 0) + row*l.scaleBytes() }

func (l slabLayout) slabBytes() int { return l.scaleOffset(groupRows) }

// groupBytes is the size of so many columns of 16 rows.
func (l slabLayout) groupBytes(columns int) int {
	return columns / slabColumns(l.scheme) * l.slabBytes()
}

// place copies a packed row into its group's slabs. Those may end within its last block, where that is padding.
func (l slabLayout) place(group []byte, row int, packed *rowBuffer) {
	header, side, data := l.headerBytes(), l.unit.half.N, packed.data
	if l.scheme.Grouping() != nil {
		data = l.regroup(data)
	}
	var offsets []int // of each word of a block's codes
	for chunk := range l.steps() * stepChunks {
		step, part, own := chunk/stepChunks, chunk%l.unit.rowLanes, chunk%stepChunks/l.unit.rowLanes
		for word := range l.chunkWords() {
			offsets = append(offsets, l.wordOffset(step, l.wordIndex(own, word, row/side))+4*l.laneVector()*l.unit.laneOf(row%side, part))
		}
	}
	slabBytes, scaleAt, hasOwnScales := l.slabBytes(), l.scaleOffset(row), l.scaleBytes() > header
	for i, from := 0, data; i*slabBytes < len(group); i, from = i+1, from[header+4*len(offsets):] {
		slab := group[i*slabBytes:]
		for word, offset := range offsets {
			copy(slab[offset:][:4], from[header+4*word:])
		}
		copy(slab[scaleAt:], from[:header])
		if hasOwnScales {
			binary.LittleEndian.PutUint32(slab[scaleAt:], math.Float32bits(packed.scales[i]))
		}
	}
}

type slabGroup []byte

// Bytes implements memo.Sizer.
func (g slabGroup) Bytes() int { return len(g) }

// slabArgs returns the matrix in slabs, with zeros after its last row, and the scales of whole rows.
func (m *matrix) slabArgs(l slabLayout) []kernel.Arg {
	slabs := m.slabs.Value(l, func() *kernel.Buffer {
		groups := &memo.Cache[int, slabGroup]{MaxBytes: kernel.MaxKeptBytes}
		return kernel.ByRows(intmath.CeilDiv(m.rows, groupRows), l.groupBytes(m.padded), func(index int) []byte {
			return groups.Value(index, func() slabGroup { return m.packGroup(l, index) })
		})
	})
	rowScales := kernel.Zeros(0)
	if hasRowScale(l.scheme) {
		rowScales = m.args(l.scheme)[1]
	}
	return []kernel.Arg{{Buffer: slabs}, rowScales}
}

func (m *matrix) packGroup(l slabLayout, index int) slabGroup {
	group, packed := make(slabGroup, l.groupBytes(m.padded)), m.newRowBuffer(l.scheme)
	for row := range min(groupRows, m.rows-index*groupRows) {
		m.packInto(packed, l.scheme, index*groupRows+row)
		l.place(group, row, packed)
	}
	return group
}
