package emit

import (
	"fmt"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// An arrayDialect is for a shading language, which has arrays in place of pointers. It follows
// each address back to its argument, and keeps only the distance from there in the register.
type arrayDialect struct {
	*writer
	buffers           []array // by argument
	shared, constants array
	pointsInto        map[ir.Reg]*array
}

const constantsName = "constants"

// An array has one type of element, which its narrowest access decides: a write
// to a part of a vector may race with writes to its other parts.
type array struct {
	name  string
	bytes int64
	// elementBytes is 4, 8 or 16, or 0 if nothing accesses the array.
	elementBytes int64
	// unit is what an address register counts, in bytes. It is an element wherever
	// the strides allow, so that an index needs no shift.
	unit int64
	// atomic says that parts of words are stored.
	written, atomic bool
}

func (g *arrayDialect) findArrays() {
	g.pointsInto, g.buffers = map[ir.Reg]*array{}, make([]array, len(g.launch.Args))
	g.shared = array{name: "workgroup_memory", bytes: int64(g.launch.Program.SharedBytes), unit: 1}
	g.constants = array{name: constantsName, unit: 1}
	for i, arg := range g.launch.Args {
		if arg.Buffer != nil {
			g.buffers[i] = array{name: g.parameter(uint64(i)), bytes: arg.Buffer.Bytes, unit: ir.MaxAccessBytes}
		}
	}
	for _, block := range g.launch.Program.Blocks {
		for i := range block.Instrs {
			switch in := &block.Instrs[i]; in.Op {
			case ir.MadWide:
				g.noteAdvance(in)
			case ir.Load, ir.Store:
				g.noteAccess(in)
			}
		}
	}
}

func (g *arrayDialect) noteAdvance(in *ir.Instr) {
	a, stride := g.bufferAt(in.Src[2]), in.Src[1]
	if other := g.pointsInto[in.Dst[0]]; other != nil && other != a {
		g.unsupported("an address in either of two buffers")
	}
	g.pointsInto[in.Dst[0]] = a
	for a.unit > 1 && (stride.Kind != ir.Immediate || int64(stride.Bits)%a.unit != 0) {
		a.unit /= 2
	}
}

func (g *arrayDialect) noteAccess(in *ir.Instr) {
	a, width := g.arrayOf(in), int64(max(in.AccessBytes(), 4))
	if a.elementBytes == 0 || width < a.elementBytes {
		a.elementBytes, a.unit = width, min(a.unit, width)
	}
	if in.Op == ir.Store {
		a.written, a.atomic = true, a.atomic || in.AccessBytes() < 4
	}
	if a.bytes > math.MaxUint32 {
		g.fail(fmt.Errorf("%s has %d bytes, and the language's addresses have 32 bits", a.name, a.bytes))
	}
}

func (g *arrayDialect) arrayOf(in *ir.Instr) *array {
	switch in.Space {
	case ir.Shared:
		return &g.shared
	case ir.Constant:
		return &g.constants
	}
	return g.bufferAt(in.Src[0])
}

func (g *arrayDialect) bufferAt(address ir.Operand) *array {
	switch {
	case address.Kind == ir.InParam && g.launch.Args[address.Bits].Buffer != nil:
		return &g.buffers[address.Bits]
	case address.Kind == ir.InRegister && g.pointsInto[address.Reg] != nil:
		return g.pointsInto[address.Reg]
	}
	g.unsupported("an address that does not come from an argument")
	return &array{unit: 1}
}

func (g *arrayDialect) buffer(uint64) string { return "0u" }

func (g *arrayDialect) advance(in *ir.Instr) string {
	stride := g.read(in.Src[1], in.Type)
	if in.Src[1].Kind == ir.Immediate {
		stride = wordLiteral(uint32(int64(in.Src[1].Bits) / g.bufferAt(in.Src[2]).unit))
	}
	return fmt.Sprintf("%s * %s + %s", g.read(in.Src[0], in.Type), stride, g.read(in.Src[2], ir.U64))
}

// legalise avoids two things that WGSL rejects, and GLSL ES leaves open: an infinite constant, for
// which the largest power of two stands, and constant arithmetic that wraps, which is done here.
func (g *arrayDialect) legalise(in ir.Instr) ir.Instr {
	in.Src = slices.Clone(in.Src)
	for i, o := range in.Src {
		if x := ir.F32.Float(o.Bits); in.Type == ir.F32 && o.Kind == ir.Immediate && math.IsInf(x, 0) {
			in.Src[i].Bits = ir.F32.Bits(math.Copysign(0x1p127, x))
		}
	}
	if in.Type != ir.S32 && in.Type != ir.U32 || len(in.Src) < 2 || in.Src[0].Kind != ir.Immediate || in.Src[1].Kind != ir.Immediate {
		return in
	}
	a, b := in.Src[0].Bits, in.Src[1].Bits
	result, wraps := map[ir.Op]uint64{ir.Add: a + b, ir.Sub: a - b, ir.Mul: a * b, ir.Mad: a * b, ir.Shl: a << b}[in.Op]
	if !wraps {
		return in
	}
	in.Src[1].Bits = result
	in.Op, in.Src = ir.Mov, in.Src[1:]
	if len(in.Src) == 2 {
		in.Op = ir.Add
		return g.legalise(in)
	}
	return in
}
