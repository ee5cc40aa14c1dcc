package builtin

import (
	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

// A groupedFormat places the parts of a block, for a scheme that has a [quant.Grouping]. The header has the scales, and
// the body has the rest. A chunk is some words of the body's nibbles. Its low nibbles are one run of columns, and its high ones another.
type groupedFormat struct {
	headerAt, headerBytes int
	// nibblesAt counts from the start of the body.
	nibblesAt int
	// apart moves a row's headers behind its bodies, which they would misalign. Engines do so when they load a model.
	apart bool
	unpacker
}

// An unpacker emits what is particular to one layout.
type unpacker interface {
	// locate completes a chunk's address, given its block's body, its span in that, and its place in the span.
	locate(r *packedReader, at *chunkAddress, body ir.Address, span, inSpan ir.Value)
	// load reads all but the nibbles.
	load(c *groupedChunk)
}

// A group is a [quant.Group] in registers. A minimum is there only if the scheme has one.
type group struct{ scale, min, zero ir.Value }

// A groupedChunk is a chunk of such a scheme, in registers.
type groupedChunk struct {
	*packedReader
	at      chunkAddress
	nibbles []ir.Value
	// groups has that of each run, or one for both.
	groups []group
	// highBits returns what the four codes of a word and run have above their nibbles, moved up by so many bits. It is nil if they have nothing.
	highBits func(word, run, up int) ir.Value
	// moved holds the results of codes.
	moved map[[3]int]ir.Value
}

// strides returns the distances between a row's bodies, and between its headers.
func (r *packedReader) strides() (body, header int) {
	block := r.scheme.RowBytes(r.scheme.BlockValues())
	if r.grouped.apart {
		return block - r.grouped.headerBytes, r.grouped.headerBytes
	}
	return block, block
}

// starts returns where a row's first body and first header are.
func (r *packedReader) starts() (body, header int) {
	switch f := r.grouped; {
	case f.apart:
		bodyBytes, _ := r.strides()
		return 0, r.cols / r.scheme.BlockValues() * bodyBytes
	case f.headerAt == 0:
		return f.headerBytes, 0
	default:
		return 0, f.headerAt
	}
}

// storedRowBytes is the distance between the rows that a kernel reads.
func storedRowBytes(scheme quant.Scheme, cols int) int {
	if f := formats[scheme].grouped; f != nil && f.apart {
		return intmath.RoundUp(scheme.RowBytes(cols), ir.MaxAccessBytes)
	}
	return scheme.RowBytes(cols)
}

// moveApart copies a packed row, with its headers last.
func (f *groupedFormat) moveApart(to, row []byte, blockBytes int) {
	headers := to[len(row)/blockBytes*(blockBytes-f.headerBytes):]
	for ; len(row) > 0; row = row[blockBytes:] {
		to = to[copy(to, row[:f.headerAt]):]
		to = to[copy(to, row[f.headerAt+f.headerBytes:blockBytes]):]
		headers = headers[copy(headers, row[f.headerAt:][:f.headerBytes]):]
	}
}

func (r *packedReader) groupedAt(row chunkAddress, chunk ir.Value) chunkAddress {
	b := r.b
	bodyStride, headerStride := r.strides()
	bodyStart, headerStart := r.starts()
	block, within := b.DivMod(chunk, r.chunksPerBlock())
	body := b.Index(row.codes, block, bodyStride)
	header := body
	if r.grouped.apart {
		header = b.Index(row.codes, block, headerStride)
	}
	body = body.Plus(bodyStart)
	at := chunkAddress{codes: b.Index(body, within, 4*r.words).Plus(r.grouped.nibblesAt), scale: header.Plus(headerStart)}
	span, inSpan := b.DivMod(within, r.span/r.runValues())
	r.grouped.locate(r, &at, body, span, inSpan)
	return at
}

func (r *packedReader) groupedOffset(p chunkAddress, rows, blocks int) chunkAddress {
	bodyStride, headerStride := r.strides()
	down := rows * storedRowBytes(r.scheme, r.cols)
	p.codes, p.highBits = p.codes.Plus(down+blocks*bodyStride), p.highBits.Plus(down+blocks*bodyStride)
	p.scale, p.groupScale = p.scale.Plus(down+blocks*headerStride), p.groupScale.Plus(down+blocks*headerStride)
	return p
}

func (r *packedReader) loadGrouped(at chunkAddress) *groupedChunk {
	c := &groupedChunk{packedReader: r, at: at, nibbles: r.loadFromBody(at.codes)}
	r.grouped.load(c)
	return c
}

// loadFromBody reads as many words as a chunk has, in the widest accesses that every body is aligned for.
func (r *packedReader) loadFromBody(at ir.Address) []ir.Value {
	stride, _ := r.strides()
	start, _ := r.starts()
	return loadWords(r.b, at, r.words, gcd(stride, start))
}

// runsPerGroup is 2 if a chunk's runs share a group.
func (r *packedReader) runsPerGroup() int {
	if r.span < r.scheme.Grouping().GroupValues {
		return 2
	}
	return 1
}

// codes returns the four unsigned codes from value i on as bytes, moved up by so many bits.
func (c *groupedChunk) codes(i, up int) ir.Value {
	word, run := i%c.runValues()/4, i/c.runValues()
	return once(&c.moved, [3]int{word, run, up}, func() ir.Value {
		codes := moveBits(c.b, c.nibbles[word], up-4*run, 0x0f<<up)
		if c.highBits != nil {
			codes = c.b.Or(codes, c.highBits(word, run, up))
		}
		return codes
	})
}

// bias is by how much [groupedChunk.biased] is too large. It is as small as the codes allow, since sums lose digits to it.
func (c *groupedChunk) bias() (bias float64, up int) {
	switch g := c.scheme.Grouping(); {
	case g.IsE2M1:
		return 0, 0
	case g.CodeBits <= 5:
		return 32, 2
	}
	return 128, 0
}

// biased returns code i plus the bias, as fp32. That takes one instruction, which puts its byte below an exponent.
func (c *groupedChunk) biased(i int) ir.Value {
	if c.scheme.Grouping().IsE2M1 {
		return widenSmallFloat(c.b, c.nibbles[i%c.runValues()/4], 8*(i%4)+4*(i/c.runValues())+3, 2, 1)
	}
	bias, up := c.bias()
	return c.b.Permute(c.codes(i, up), f32(bias).As(ir.U32), 0x7044|uint32(i%4)<<8).As(ir.F32)
}

// decoded returns the chunk's values without the row's scale, to the bits that [quant.Scheme.DecodeRow] gives.
func (c *groupedChunk) decoded() (values []ir.Value) {
	b := c.b
	bias, _ := c.bias()
	for _, g := range c.groups {
		zero := c.zeroPlus(g, bias)
		for range c.runsPerGroup() * c.runValues() {
			level := c.biased(len(values))
			if bias > 0 {
				level = b.Sub(level, zero)
			}
			value := b.Mul(level, g.scale)
			if c.scheme.Grouping().HasMin {
				value = b.Sub(value, g.min)
			}
			values = append(values, value)
		}
	}
	return values
}

func (c *groupedChunk) zeroPlus(g group, bias float64) ir.Value {
	switch {
	case g.zero.Kind == ir.Immediate:
		return f32(ir.F32.Float(g.zero.Bits) + bias)
	case bias == 0:
		return g.zero
	}
	return c.b.Add(g.zero, f32(bias))
}

// moveBits shifts a word up, or down if by is negative, and keeps the same bits of each byte.
func moveBits(b *ir.Builder, word ir.Value, by int, keep uint32) ir.Value {
	return b.And(b.Shr(b.Shl(word, max(by, 0)), max(-by, 0)), ir.Word(keep*0x01010101))
}
