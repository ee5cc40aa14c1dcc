package expr

import (
	"encoding/binary"
	"math"
	"slices"
)

// A Residue is all that an expression needs to remember of the variables that have values. Of a*b*c == 8, once a and b
// have values, that is their product. Two assignments with one key give the same result, whatever the other variables are.
type Residue struct {
	parts  []*node
	locals int
	known  func(variable int) bool
	spans  map[int]interval // of each variable's options
}

// Residue prepares for the variables that known accepts to have values, from among their options.
func (e *Expr) Residue(known func(variable int) bool, options func(variable int) []any) *Residue {
	r := &Residue{locals: e.locals, known: known, spans: map[int]interval{}}
	for _, variable := range e.uses {
		r.spans[variable] = intervalOf(options(variable))
	}
	r.collect(e.root)
	return r
}

// AppendKey also returns the steps that it took.
func (r *Residue) AppendKey(key []byte, values []any) (_ []byte, steps int) {
	const failed = math.MaxUint8
	for _, part := range r.parts {
		m := machine{variables: values}
		if r.locals > 0 {
			m.locals = make([]value, r.locals)
		}
		if v, err := m.eval(part); err != nil {
			key = append(key, failed)
		} else {
			key = binary.AppendVarint(append(key, byte(v.kind)), v.n)
			if v.kind == kindString {
				key = append(binary.AppendUvarint(key, uint64(len(v.text))), v.text...)
			}
		}
		steps += m.steps
	}
	return key, steps
}

// collect finds the largest parts that can be evaluated already.
func (r *Residue) collect(n *node) {
	switch {
	case !n.reads(r.known):
	case n.op == opVariable || r.isReady(n) && r.isScalar(n):
		r.parts = append(r.parts, n)
	case (n.op == opAdd || n.op == opSubtract || n.op == opMultiply) && r.maxMagnitude(n) < 1<<62:
		// Integers that cannot overflow may be added or multiplied in any order.
		start := int64(0)
		if n.op == opMultiply {
			start = 1
		}
		r.parts = append(r.parts, r.regroup(&node{op: opLiteral, literal: intValue(start)}, n, n.op == opMultiply, false))
	default:
		for _, arg := range n.args {
			r.collect(arg)
		}
	}
}

// regroup joins the ready operands of a sum or a product to a total, and collects from the others.
func (r *Residue) regroup(total, n *node, isProduct, isNegated bool) *node {
	join := opAdd
	switch {
	case isProduct && n.op == opMultiply, !isProduct && (n.op == opAdd || n.op == opSubtract):
		total = r.regroup(total, n.args[0], isProduct, isNegated)
		return r.regroup(total, n.args[1], isProduct, isNegated != (n.op == opSubtract))
	case !r.isReady(n):
		r.collect(n)
		return total
	case isProduct:
		join = opMultiply
	case isNegated:
		join = opSubtract
	}
	return &node{op: join, args: []*node{total, n}}
}

func (n *node) reads(accept func(variable int) bool) bool {
	return n.op == opVariable && accept(n.slot) || slices.ContainsFunc(n.args, func(arg *node) bool { return arg.reads(accept) })
}

// isReady is false within a comprehension, whose own variables come and go.
func (r *Residue) isReady(n *node) bool {
	switch n.op {
	case opVariable:
		return r.known(n.slot)
	case opLocal, opFor, opIf:
		return false
	}
	return !slices.ContainsFunc(n.args, func(arg *node) bool { return !r.isReady(arg) })
}

// isScalar reports whether a node surely gives no sequence, which has no short key.
func (r *Residue) isScalar(n *node) bool {
	switch n.op {
	case opCompare, opNot:
		return true
	case opLiteral:
		return !n.literal.isSequence()
	case opList, opTuple, opComprehension:
		return false
	}
	return (n.op != opCall || n.name != "range" && n.name != "list") && !slices.ContainsFunc(n.args, func(arg *node) bool { return !r.isScalar(arg) })
}

// maxMagnitude bounds an integer, and any regrouping of its sums and products. It is infinite for what may be no integer.
func (r *Residue) maxMagnitude(n *node) float64 {
	switch n.op {
	case opLiteral:
		if n.literal.isInteger() {
			return max(1, math.Abs(n.literal.float()))
		}
	case opVariable:
		if span := r.spans[n.slot]; span.known {
			return max(1, math.Abs(float64(span.low)), math.Abs(float64(span.high)))
		}
	case opAdd, opSubtract:
		return r.maxMagnitude(n.args[0]) + r.maxMagnitude(n.args[1])
	case opMultiply:
		return float64(r.maxMagnitude(n.args[0]) * r.maxMagnitude(n.args[1]))
	case opFloorDivide, opModulo, opNegate:
		return max(r.maxMagnitude(n.args[0]), r.maxMagnitude(n.args[len(n.args)-1]))
	case opCompare, opNot:
		return 1
	}
	return math.Inf(1)
}
