package builtin

import (
	"encoding/binary"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

// A block of 256 columns is deeper than a tile can be, so the slabs of every scheme of groups have one narrower form. A chunk's word
// has its first four nibbles in the low halves of the bytes. A row's header is two fp16 values, and then any high bits of its codes.
// The first value is the scale. The second is the scale of the next 16 columns, or the negated minimum, or the zero point.

// fp16Of1024 is where fp16 counts in ones, so that an integer in its low bits is converted.
const fp16Of1024 = 0x6400

func hasTwoScales(g *quant.Grouping) bool { return g.GroupValues < stepColumns }

// highWords is how many bits a code has above its nibble, and so how many words those take in a step.
func highWords(g *quant.Grouping) int { return g.CodeBits - 4 }

// highPlace returns where the high bits of half a chunk are: the word, and the bit in each of its bytes.
func highPlace(g *quant.Grouping, chunk, half int) (word, bit int) {
	place := (half*stepChunks + chunk) * highWords(g)
	return place / 8, place % 8
}

func halfBits(x float32) uint16 { return uint16(ir.F16.Bits(float64(x))) }

// regroup returns a packed row as a header and the chunks' words for each slab.
func (l slabLayout) regroup(row []byte) (slabs []byte) {
	g, columns, blockValues := l.scheme.Grouping(), slabColumns(l.scheme), l.scheme.BlockValues()
	var block quant.Block
	for ; len(row) > 0; row = row[l.scheme.RowBytes(blockValues):] {
		g.Unpack(row, &block)
		for first := 0; first < blockValues; first += columns {
			own := block.Groups[first/g.GroupValues]
			second := fp16Of1024 + uint16(own.Zero)
			switch {
			case hasTwoScales(g):
				second = halfBits(block.Groups[first/g.GroupValues+1].Scale)
			case g.HasMin:
				second = halfBits(-own.Min)
			}
			slabs = binary.LittleEndian.AppendUint16(slabs, halfBits(own.Scale))
			slabs = binary.LittleEndian.AppendUint16(slabs, second)
			slabs = appendCodes(slabs, g, block.Codes[first:][:columns])
		}
	}
	return slabs
}

func appendCodes(slabs []byte, g *quant.Grouping, codes []byte) []byte {
	if highWords(g) > 0 {
		var high [8]byte
		for i, code := range codes {
			word, bit := highPlace(g, i/chunkColumns, i%chunkColumns/4)
			high[4*word+i%4] |= code >> 4 << bit
		}
		slabs = append(slabs, high[:4*highWords(g)]...)
	}
	for ; len(codes) > 0; codes = codes[chunkColumns:] {
		for i := range 4 {
			slabs = append(slabs, codes[i]&15|codes[i+4]<<4)
		}
	}
	return slabs
}

// groupFactors decodes a row to what tensor cores are given: scales and minima are rounded to fp16, and so is each value.
func groupFactors(scheme quant.Scheme, row *rowBuffer) {
	g, blockValues, rowScale := scheme.Grouping(), scheme.BlockValues(), float32(1)
	if len(row.scales) > 0 {
		rowScale = row.scales[0]
	}
	var block quant.Block
	for first := 0; first < len(row.decoded); first += g.GroupValues {
		inBlock := first % blockValues
		if inBlock == 0 {
			g.Unpack(row.data[scheme.RowBytes(first):], &block)
		}
		own := block.Groups[inBlock/g.GroupValues]
		scale, minimum := rounded(ir.F16, float64(own.Scale)), rounded(ir.F16, float64(own.Min))
		for i, code := range block.Codes[inBlock:][:g.GroupValues] {
			row.decoded[first+i] = float32(rounded(ir.F16, float64(float64(g.Level(code, own))*scale)-minimum)) * rowScale
		}
	}
}

// A chunkPlace has the shifts that pick a lane's chunk out of a header.
type chunkPlace struct{ highShift, scaleShift ir.Value }

func newChunkPlace(b *ir.Builder, g *quant.Grouping, chunk ir.Value) chunkPlace {
	return chunkPlace{highShift: b.Mul(chunk, ir.Int(highWords(g))), scaleShift: b.Shl(b.Shr(chunk, 1), 4)}
}

// groupPairs unpacks a chunk of a slab to four pairs of fp16 values.
func groupPairs(b *ir.Builder, scheme quant.Scheme, nibbles ir.Value, headerAt ir.Address, place chunkPlace) (pairs []ir.Value) {
	g := scheme.Grouping()
	header := loadWords(b, headerAt, 1+highWords(g), 4+4*highWords(g))
	both := func(bits uint32) ir.Value { return ir.Word(bits * 0x10001).As(ir.F16x2) }
	halves, zero := header[0], both(fp16Of1024)
	var second ir.Value
	switch {
	case hasTwoScales(g):
		halves, zero = b.ShrBy(halves, place.scaleShift), both(fp16Of1024+1<<(g.CodeBits-1))
	case g.HasMin:
		second = b.Permute(halves, halves, 0x3232).As(ir.F16x2)
	default:
		zero = b.Permute(halves, halves, 0x3232).As(ir.F16x2)
	}
	scale := b.Permute(halves, halves, 0x1010).As(ir.F16x2)
	for i := 1; i < len(header); i++ {
		header[i] = b.ShrBy(header[i], place.highShift)
	}
	for half := range 2 {
		if g.IsE2M1 {
			for _, level := range e2m1Pairs(b, nibbles, half) {
				pairs = append(pairs, b.Mul(level, scale))
			}
			continue
		}
		codes := moveBits(b, nibbles, -4*half, 0x0f)
		if highWords(g) > 0 {
			word, bit := highPlace(g, 0, half)
			codes = b.Or(codes, moveBits(b, header[1+word], 4-bit, (1<<highWords(g)-1)<<4))
		}
		for _, selector := range []uint32{0x5150, 0x5352} {
			level := b.Sub(b.Permute(codes, ir.Word(fp16Of1024), selector).As(ir.F16x2), zero)
			if g.HasMin {
				pairs = append(pairs, b.Mad(level, scale, second))
			} else {
				pairs = append(pairs, b.Mul(level, scale))
			}
		}
	}
	return pairs
}

// e2m1Pairs moves the fields of four nibbles to where fp16 has them, and then corrects the exponent's bias.
func e2m1Pairs(b *ir.Builder, nibbles ir.Value, half int) (pairs [2]ir.Value) {
	const twoTo14 = 0x7400
	tops := b.Or(moveBits(b, nibbles, 4-4*half, 0x80), moveBits(b, nibbles, 1-4*half, 0x0e))
	for i, selector := range []uint32{0x1404, 0x3424} {
		pairs[i] = b.Mul(b.Permute(tops, ir.Word(0), selector).As(ir.F16x2), ir.Word(twoTo14*0x10001).As(ir.F16x2))
	}
	return pairs
}
