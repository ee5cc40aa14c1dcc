package emit

import (
	"fmt"
	"math/bits"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// A place is an address: a register, in its array's units, and then so many bytes.
type place struct {
	*array
	language *language
	register string // empty for none
	offset   int64
	// signed says that the register may be negative until the offset is added.
	signed bool
}

func (g *arrayDialect) placeOf(in *ir.Instr) place {
	p, base := place{array: g.arrayOf(in), language: g.language, offset: in.Offset}, in.Src[0]
	switch {
	case base.Kind == ir.Immediate:
		p.offset += int64(int32(base.Bits))
	case in.Space != ir.Global:
		p.register, p.signed = g.read(base, ir.S32), true
	case base.Kind == ir.InRegister:
		p.register = g.read(base, ir.U64)
	}
	return p
}

func (p place) plus(bytes int64) place {
	p.offset += bytes
	return p
}

// over spells the address divided by a power of two. It keeps the offset as a
// last term where it can, for the compiler to fold into the instruction.
func (p place) over(bytes int64) string {
	shift := log2(p.unit) - log2(bytes)
	switch {
	case p.register == "":
		return wordLiteral(uint32(p.offset / bytes))
	case p.offset%bytes == 0 && shift >= 0:
		return sum(shifted(p.register, shift), p.offset/bytes)
	case p.offset%bytes == 0 && p.signed:
		quotient := fmt.Sprintf(p.language.values[ir.S32]+" >> %du", p.register, -shift)
		return sum(fmt.Sprintf(p.language.wrap, quotient), p.offset/bytes)
	}
	return shifted(p.over(1), -log2(bytes))
}

func log2(powerOfTwo int64) int { return bits.TrailingZeros64(uint64(powerOfTwo)) }

func sum(expression string, constant int64) string {
	if constant == 0 {
		return expression
	}
	return "(" + expression + " + " + wordLiteral(uint32(constant)) + ")"
}

// bitInWord spells where an access to a part of a word starts.
func (p place) bitInWord() string {
	if p.register == "" || p.unit >= 4 {
		return wordLiteral(uint32(8 * (p.offset & 3)))
	}
	return "((" + p.over(1) + " & 3u) * 8u)"
}

// wordsAtOnce is how many of an instruction's values an element holds.
func (g *arrayDialect) wordsAtOnce(in *ir.Instr, p place) int {
	if in.Type.Bytes() > 4 || in.Type.Bytes() < 4 && in.AccessBytes() != in.Type.Bytes() {
		g.unsupported("an access to %d bytes of type %v", in.AccessBytes(), in.Type)
	}
	if p.array == &g.constants {
		return 1
	}
	return int(p.elementBytes / 4)
}
