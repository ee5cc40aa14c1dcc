package source

import (
	"github.com/warpsweep/warpsweep/internal/base/memo"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

// packedBlocks is one group of each of a word's rows.
type packedBlocks []byte

// Bytes implements memo.Sizer. They are so small that the cache's own entry counts.
func (b packedBlocks) Bytes() int { return len(b) + 256 }

// interleave gives the matrix the three arrays of AWQ or GPTQ. Only the groups that are read are packed.
func (m *matrix) interleave() {
	groupValues := m.scheme.BlockValues()
	blockBytes, kept := m.scheme.RowBytes(groupValues), &memo.Cache[[2]int, packedBlocks]{MaxBytes: kernel.MaxKeptBytes}
	arrays := quant.Interleaved{Scheme: m.scheme, Rows: m.rows, Blocks: func(firstRow, group int) []byte {
		return kept.Value([2]int{firstRow, group}, func() packedBlocks {
			blocks, values := make(packedBlocks, quant.WordCodes*blockBytes), make([]float32, groupValues)
			for row := range quant.WordCodes {
				m.pack(firstRow+row, group*groupValues, values, blocks[row*blockBytes:][:blockBytes], nil)
			}
			return blocks
		})
	}}
	values := int64(m.rows) * int64(m.cols)
	groups := values / int64(groupValues)
	m.data = part{ir.S32, kernel.Generated(ir.S32, values/quant.WordCodes, arrays.CodeWord)}
	m.scales = part{ir.F16, kernel.Generated(ir.F16, groups, arrays.Scale)}
	m.zeros = part{ir.S32, kernel.Generated(ir.S32, groups/quant.WordCodes, arrays.ZeroWord)}
}
