package builtin

import (
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// Package quant describes the layouts that these read.

// block32 is q4_1, q5_0 and q5_1. A word of fifth bits counts as part of the header.
type block32 struct{}

func (block32) locate(r *packedReader, at *chunkAddress, _ ir.Address, _, inSpan ir.Value) {
	at.highShift = r.b.Mul(inSpan, ir.Int(r.runValues()))
}

func (block32) load(c *groupedChunk) {
	b, grouping := c.b, c.scheme.Grouping()
	var fifths ir.Value
	if grouping.HasMin {
		header := b.LoadVector(c.at.scale, ir.U32, c.grouped.headerBytes/4)
		c.groups = []group{{scale: halfOf(b, header[0], 0), min: halfOf(b, b.Xor(header[0], ir.Word(1<<31)), 1), zero: f32(0)}}
		fifths = header[len(header)-1]
	} else {
		c.groups = []group{{scale: b.Convert(b.Load(c.at.scale, ir.F16), ir.F32), zero: f32(16)}}
		fifths = loadWords(b, c.at.scale.Plus(2), 1, 2)[0]
	}
	if grouping.CodeBits == 4 {
		return
	}
	fifths = b.ShrBy(fifths, c.at.highShift)
	c.highBits = func(word, run, up int) ir.Value {
		// The product has a copy of the four bits for each byte, each a bit lower there than the last.
		four := b.And(b.Shr(fifths, 16*run+4*word), ir.Word(15))
		return moveBits(b, b.Mul(four, ir.Word(0x02040810<<up)), 0, 0x10<<up)
	}
}

// kBlock is q4_k and q5_k. Each span is two groups, one for each run.
type kBlock struct{}

// countFields say where a span's two 6-bit counts are, without a branch. Those of the first two spans are the low bits of
// bytes in one word. The others have their top two bits above those, and their low four in the third word.
type countFields struct{ shift, mask, lowShift, lowMask ir.Value }

func (kBlock) locate(r *packedReader, at *chunkAddress, body ir.Address, span, inSpan ir.Value) {
	b := r.b
	isLate, odd := b.DivMod(span, 2)
	at.counts.lowShift, at.counts.lowMask = b.Shl(odd, 4), b.Mul(isLate, ir.Int(0x0f0f))
	at.counts.shift, at.counts.mask = b.Mad(isLate, ir.Int(2), at.counts.lowShift), b.Xor(at.counts.lowMask, ir.Int(0x3f3f))
	if r.scheme.Grouping().CodeBits > 4 {
		at.highBits, at.highShift = b.Index(body, inSpan, r.runValues()), b.Shl(span, 1)
	}
}

func (kBlock) load(c *groupedChunk) {
	b, fields := c.b, c.at.counts
	header := b.LoadVector(c.at.scale, ir.U32, 4)
	low := b.ShrBy(header[3], fields.lowShift)
	var products [2][2]ir.Value
	for which := range products { // the scales, and then the minima
		counts := b.Or(b.And(b.ShrBy(header[1+which], fields.shift), fields.mask), b.And(b.Shr(low, 4*which), fields.lowMask))
		unit := halfOf(b, header[0], which)
		for run := range 2 {
			products[which][run] = b.Mul(byteAsFloat(b, counts, run, 0), unit)
		}
	}
	for run := range 2 {
		c.groups = append(c.groups, group{scale: products[0][run], min: products[1][run], zero: f32(0)})
	}
	if c.scheme.Grouping().CodeBits > 4 {
		c.loadHighBits(1, 0x10)
	}
}

// loadHighBits is for bytes that hold the high bits of several codes. The second run's are so many bits above the first's.
func (c *groupedChunk) loadHighBits(runBits int, keep uint32) {
	words := c.loadFromBody(c.at.highBits)
	for i, word := range words {
		words[i] = c.b.ShrBy(word, c.at.highShift)
	}
	c.highBits = func(word, run, up int) ir.Value { return moveBits(c.b, words[word], 4+up-run*runBits, keep<<up) }
}

// q6Block is q6_k. A span is eight groups, and a run lies within one.
type q6Block struct{}

func (q6Block) locate(r *packedReader, at *chunkAddress, body ir.Address, span, inSpan ir.Value) {
	const highBitsAt, highBytesPerSpan, groupValues, groupsPerSpan = 128, 32, 16, 8
	b := r.b
	quarter, inQuarter := b.DivMod(inSpan, highBytesPerSpan/r.runValues())
	at.highBits = b.Index(body, b.Mad(span, ir.Int(highBytesPerSpan/r.runValues()), inQuarter), r.runValues()).Plus(highBitsAt)
	at.highShift = b.Shl(quarter, 1)
	inRun, _ := b.DivMod(inSpan, groupValues/r.runValues())
	at.groupScale = b.Index(at.scale, b.Mad(span, ir.Int(groupsPerSpan), inRun), 1)
}

func (q6Block) load(c *groupedChunk) {
	const unitAt, groupsPerRun = 16, 4
	b := c.b
	unit := b.Convert(b.Load(c.at.scale.Plus(unitAt), ir.F16), ir.F32)
	for run := range 2 {
		count := b.Xor(b.Load(c.at.groupScale.Plus(run*groupsPerRun), ir.U8).As(ir.U32), ir.Word(0x80))
		c.groups = append(c.groups, group{scale: b.Mul(byteAsFloat(b, count, 0, 128), unit), zero: f32(32)})
	}
	c.loadHighBits(4, 0x30)
}

// int4Block is awq and gptq.
type int4Block struct{}

func (int4Block) locate(*packedReader, *chunkAddress, ir.Address, ir.Value, ir.Value) {}

func (int4Block) load(c *groupedChunk) {
	header := c.b.Load(c.at.scale, ir.U32)
	c.groups = []group{{scale: halfOf(c.b, header, 0), zero: byteAsFloat(c.b, header, 2, 0)}}
}

// nvfp4Block has a group for each span.
type nvfp4Block struct{}

func (nvfp4Block) locate(r *packedReader, at *chunkAddress, _ ir.Address, span, _ ir.Value) {
	at.groupScale = r.b.Index(at.scale, span, 1)
}

func (nvfp4Block) load(c *groupedChunk) {
	const notANumber = 0x7f
	b := c.b
	code := b.Load(c.at.groupScale, ir.U8).As(ir.U32)
	scale := widenSmallFloat(b, b.And(code, ir.Word(0x7f)), 7, 4, 3)
	c.groups = []group{{scale: b.Select(b.Compare(code, ir.Equal, ir.Word(notANumber)), f32(0), scale), zero: f32(0)}}
}

// halfOf returns one of a word's two fp16 values as fp32.
func halfOf(b *ir.Builder, word ir.Value, index int) ir.Value {
	return b.Convert(b.Shr(word, 16*index).As(ir.F16), ir.F32)
}
