package ir

import "math/bits"

// Integer identities are folded here, as any compiler would fold them, so that
// a kernel can be written once for every value of its axes.

func (v Value) isInt(n int) bool {
	return v.Kind == Immediate && !v.Type.IsFloat() && v.Bits == uint64(n)
}

// Add returns x + y.
func (b *Builder) Add(x, y Value) Value {
	switch {
	case y.isInt(0):
		return x
	case x.isInt(0):
		return y
	}
	return b.apply(Add, x, y)
}

// Sub returns x - y.
func (b *Builder) Sub(x, y Value) Value { return b.apply(Sub, x, y) }

// Mul returns x * y.
func (b *Builder) Mul(x, y Value) Value {
	if y.isInt(1) || x.isInt(0) {
		return x
	}
	return b.apply(Mul, x, y)
}

// Mad returns x*y + z.
func (b *Builder) Mad(x, y, z Value) Value {
	switch {
	case x.isInt(0) || y.isInt(0):
		return z
	case y.isInt(1):
		return b.Add(x, z)
	case z.isInt(0):
		return b.Mul(x, y)
	}
	return b.apply(Mad, x, y, z)
}

// DivMod divides an integer that is not negative by a positive constant.
func (b *Builder) DivMod(x Value, divisor int) (quotient, remainder Value) {
	switch {
	case divisor == 1:
		return x, Int(0)
	case divisor&(divisor-1) == 0:
		return b.Shr(x, bits.TrailingZeros(uint(divisor))), b.And(x, Int(divisor-1))
	}
	quotient = b.apply(Div, x, Int(divisor))
	return quotient, b.Mad(quotient, Int(-divisor), x)
}

// Min returns the smaller of x and y.
func (b *Builder) Min(x, y Value) Value { return b.apply(Min, x, y) }

// Max returns the larger of x and y.
func (b *Builder) Max(x, y Value) Value { return b.apply(Max, x, y) }

// And works on bits or on predicates.
func (b *Builder) And(x, y Value) Value { return b.apply(And, x, y) }

// Or works on bits or on predicates.
func (b *Builder) Or(x, y Value) Value { return b.apply(Or, x, y) }

// Xor works on bits or on predicates.
func (b *Builder) Xor(x, y Value) Value { return b.apply(Xor, x, y) }

// Shl shifts left.
func (b *Builder) Shl(x Value, by int) Value { return b.shift(Shl, x, by) }

// Shr shifts right, keeping the sign if x has a signed type.
func (b *Builder) Shr(x Value, by int) Value { return b.shift(Shr, x, by) }

// ShrBy is Shr by an amount, under 32, that may differ between lanes.
func (b *Builder) ShrBy(x, by Value) Value {
	if by.Kind == Immediate {
		return b.Shr(x, int(by.Bits))
	}
	return b.apply(Shr, x, by)
}

func (b *Builder) shift(op Op, x Value, by int) Value {
	if by == 0 {
		return x
	}
	return b.apply(op, x, Int(by))
}

// Permute picks four bytes from low (0 to 3) and high (4 to 7), one for each nibble of selector.
func (b *Builder) Permute(low, high Value, selector uint32) Value {
	return b.apply(Permute, low.As(U32), high, Word(selector))
}

// Dot4 adds the products of the four signed bytes of x and of y to sum.
func (b *Builder) Dot4(x, y, sum Value) Value { return b.apply(Dot4, x.As(S32), y, sum) }

// Compare returns a predicate.
func (b *Builder) Compare(x Value, r Relation, y Value) Value {
	return b.define(Instr{Op: Compare, Type: x.Type, Relation: r}, Pred, x, y)
}

// Select returns x where the predicate holds, and y elsewhere.
func (b *Builder) Select(predicate, x, y Value) Value { return b.apply(Select, x, y, predicate) }

// Convert returns the value of type t that is nearest to x.
func (b *Builder) Convert(x Value, t Type) Value {
	if x.Type == t {
		return x
	}
	return b.define(Instr{Op: Convert, Type: t, From: x.Type}, t, x)
}

// Rcp returns 1 / x.
func (b *Builder) Rcp(x Value) Value { return b.apply(Rcp, x) }

// Rsqrt returns 1 over the square root of x.
func (b *Builder) Rsqrt(x Value) Value { return b.apply(Rsqrt, x) }

// Exp2 returns 2 to the power x.
func (b *Builder) Exp2(x Value) Value { return b.apply(Exp2, x) }

// ShuffleXor returns x as the lane whose number differs by the given bits holds it.
func (b *Builder) ShuffleXor(x Value, laneBits int) Value {
	return b.apply(ShuffleXor, x, Int(laneBits))
}
