package builtin

import "github.com/warpsweep/warpsweep/internal/kernel/ir"

// chunkOf returns a chunk whose codes are already in registers.
func (r *packedReader) chunkOf(words []ir.Value, scale ir.Address) *chunk {
	return &chunk{packedReader: r, at: chunkAddress{scale: scale}, elements: &elements{b: r.b, t: r.element, words: words}}
}

// pair returns values i and i+1 as tensor cores take them: times their block's scale, and rounded to 16 bits.
// Any scheme that [chunk.value] unpacks works here. Integers have a shortcut to the same bits.
func (c *chunk) pair(i int) ir.Value {
	switch {
	case c.valueBits == 16:
		return c.elements.words[i/2]
	case c.holdsIntegers() && (!c.hasBlockScale() || c.headerBytes == ir.F16.Bytes()):
		return c.integerPair(i)
	}
	b := c.b
	half := func(i int) ir.Value {
		value := c.value(i)
		if c.hasBlockScale() {
			value = b.Mul(value, once(&c.scaleAs, ir.F32, c.blockScale))
		}
		return b.Convert(value, ir.F16).As(ir.U32)
	}
	return insertBytes(b, half(i), half(i+1), 2)
}

// integerPair places two bytes in the low bits of 1024, where fp16 counts in ones, and so converts both at once.
func (c *chunk) integerPair(i int) ir.Value {
	b := c.b
	bytes, bias := c.biasedBytes(i)
	first := uint32(i % 4)
	biased := b.Permute(bytes, ir.Word(fp16Of1024), 0x5050|first|(first+1)<<8).As(ir.F16x2)
	pair := b.Sub(biased, ir.Word(uint32(fp16Of1024+bias)*0x10001).As(ir.F16x2))
	if !c.hasBlockScale() {
		return pair
	}
	return b.Mul(pair, once(&c.scaleAs, ir.F16x2, func() ir.Value {
		scale := b.Load(c.at.scale, ir.U16).As(ir.U32)
		return insertBytes(b, scale, scale, 2).As(ir.F16x2)
	}))
}

// biasedBytes returns the word that has integer i as an unsigned byte, and by how much that is too large.
func (c *chunk) biasedBytes(i int) (word ir.Value, bias int) {
	if c.valueBits == 8 {
		return c.elements.biasedWord(i / 4), 128
	}
	return c.nibblesOf(i%c.runValues()/4, i/c.runValues()), 8
}
