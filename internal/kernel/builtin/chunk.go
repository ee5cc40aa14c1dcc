package builtin

import (
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

// A chunk is packed words in registers. Unpacking them is part of the kernel.
type chunk struct {
	*packedReader
	elements *elements
	at       chunkAddress
	// nibbles holds the low (even keys) or high nibbles of each word, once they are needed.
	nibbles map[int]ir.Value
	// scaleAs holds the block's scale in each type that it has been needed in.
	scaleAs map[ir.Type]ir.Value
}

func (r *packedReader) load(at chunkAddress) *chunk {
	b, c := r.b, &chunk{packedReader: r, at: at}
	c.elements = &elements{b: b, t: r.element}
	if r.headerBytes == 0 {
		word := ir.U32
		if r.element == ir.F32 {
			word = ir.F32
		}
		c.elements.words = b.LoadVector(at.codes, word, r.words)
		return c
	}
	c.elements.words = loadWords(b, at.codes, r.words, r.headerBytes)
	return c
}

// loadWords reads words from an address that is a multiple of only so many bytes. Below four, each word comes in pieces.
func loadWords(b *ir.Builder, from ir.Address, count, multipleOf int) (words []ir.Value) {
	access := gcd(gcd(multipleOf, 4*count), ir.MaxAccessBytes)
	piece, width := transferType(access)
	for len(words) < count {
		at := from.Plus(4 * len(words))
		loaded := b.LoadVector(at, piece, width)
		for done := access; done < 4; done += access {
			loaded[0] = insertBytes(b, loaded[0], b.Load(at.Plus(done), piece), done)
		}
		words = append(words, loaded...)
	}
	return words
}

// decode loads a chunk, and hands over its values with every scale.
func (r *packedReader) decode(at, row chunkAddress, use func(i int, value ir.Value)) {
	if r.grouped != nil {
		values := r.loadGrouped(at).decoded()
		var scale ir.Value
		if r.hasRowScale() {
			scale = r.b.Load(row.scale, ir.F32)
		}
		for i, value := range values {
			if r.hasRowScale() {
				value = r.b.Mul(value, scale)
			}
			use(i, value)
		}
		return
	}
	c := r.load(at)
	scale, isScaled := c.scale(row)
	for i := range r.chunkValues() {
		value := c.value(i)
		if isScaled {
			value = r.b.Mul(value, scale)
		}
		use(i, value)
	}
}

// value returns value i, without any scale.
func (c *chunk) value(i int) ir.Value {
	b := c.b
	if c.valueBits > 4 {
		return c.elements.float(i)
	}
	index, high := i/2, 1-i%2
	if c.span > 0 {
		index, high = i%c.runValues(), i/c.runValues()
	}
	word, shift := c.elements.words[index/4], 8*(index%4)+4*high
	switch c.scheme {
	case quant.Q4_0:
		return byteAsFloat(b, c.nibblesOf(index/4, high), index%4, 8)
	case quant.MXFP4:
		return widenSmallFloat(b, word, shift+3, 2, 1)
	case quant.NF4:
		// One shift leaves the code already multiplied by the size of an entry.
		offset := b.Shl(word, max(2-shift, 0))
		offset = b.And(b.Shr(offset, max(shift-2, 0)), ir.Word(15<<2))
		return b.Load(b.Index(c.codebook, offset, 1), ir.F32)
	}
	panic("builtin: nothing unpacks the scheme " + c.scheme)
}

func (c *chunk) nibblesOf(word, high int) ir.Value {
	return once(&c.nibbles, 2*word+high, func() ir.Value {
		return c.b.And(c.b.Shr(c.elements.words[word], 4*high), ir.Word(0x0f0f0f0f))
	})
}

// holdsIntegers reports whether signedBytes works.
func (r *packedReader) holdsIntegers() bool { return r.element == ir.S8 || r.scheme == quant.Q4_0 }

// signedBytes returns four values from i on, for a dot product.
func (c *chunk) signedBytes(i int) ir.Value {
	if c.valueBits == 8 {
		return c.elements.words[i/4]
	}
	// Subtracting 8 from each byte without a borrow: add 128 - 8, and flip the top bit.
	nibbles := c.nibblesOf(i%c.runValues()/4, i/c.runValues())
	return c.b.Xor(c.b.Add(nibbles, ir.Word(0x78787878)), ir.Word(0x80808080))
}

// blockScale loads the scale of the chunk's block. The scheme must have blocks.
func (c *chunk) blockScale() ir.Value {
	switch b := c.b; c.headerBytes {
	case 2:
		return b.Convert(b.Load(c.at.scale, ir.F16), ir.F32)
	case 1:
		return b.Shl(b.Load(c.at.scale, ir.U8).As(ir.U32), 23).As(ir.F32)
	default:
		return b.Load(c.at.scale, ir.F32)
	}
}

// scale loads the scale of the chunk's block or else of its row, and reports whether there is one.
func (c *chunk) scale(row chunkAddress) (ir.Value, bool) {
	switch {
	case c.hasBlockScale():
		return c.blockScale(), true
	case c.hasRowScale():
		return c.b.Load(row.scale, ir.F32), true
	}
	return ir.Value{}, false
}
