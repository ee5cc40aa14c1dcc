package emit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

func (w *writer) instruction(in *ir.Instr) {
	text, isExtension := "", false
	if dialect, ok := w.dialect.(extender); ok {
		text, isExtension = dialect.extension(in)
	}
	switch {
	case isExtension && text == "":
		return
	case isExtension:
	case in.Flags != 0 || in.Variant != 0 || in.Rounding != ir.Nearest:
		w.unsupported("`%v`", in)
	case in.Op == ir.Barrier && len(in.Src) == 0:
		text = w.barrier
	case in.Op == ir.Load:
		text = w.dialect.load(in)
	case in.Op == ir.Store:
		text = w.dialect.store(in)
	case len(in.Dst) != 1:
		w.unsupported("`%v`", in)
	default:
		expression, t := w.expression(in)
		text = w.assign(in.Dst[0], expression, t)
	}
	if in.Guard != 0 {
		text = fmt.Sprintf("if (%s) { %s }", w.predicate(in.Guard), text)
	}
	w.line("%s", text)
}

// These are spelt alike in every language.
var (
	logic = map[ir.Op]string{ir.And: "%s & %s", ir.Or: "%s | %s", ir.Xor: "%s != %s", ir.Not: "!%s"}
	// relations leaves NotEqual to compare: != holds for a NaN, and the IR's does not.
	relations = map[ir.Relation]string{
		ir.Equal: "==", ir.Less: "<", ir.LessOrEqual: "<=", ir.Greater: ">", ir.GreaterOrEqual: ">=",
	}
)

// wordOperations leaves Permute to shifts and masks if its spelling is empty.
func wordOperations(permute, dot4 string) map[ir.Op]string {
	return map[ir.Op]string{
		ir.Add: "%s + %s", ir.Sub: "%s - %s", ir.Mul: "%s * %s", ir.Mad: "%s * %s + %s",
		ir.And: "%s & %s", ir.Or: "%s | %s", ir.Xor: "%s ^ %s", ir.Not: "~%s", ir.Shl: "%s << %s",
		ir.Permute: permute, ir.Dot4: dot4,
	}
}

var errShuffles = errors.New("it shuffles among lanes, and the language does not say which threads share a warp")

// expression spells what an instruction computes, and returns its type.
func (w *writer) expression(in *ir.Instr) (string, ir.Type) {
	t, src := in.Type, in.Src
	switch in.Op {
	case ir.Mov:
		return w.read(src[0], t), t
	case ir.Select:
		return fmt.Sprintf(w.choose, w.read(src[0], t), w.read(src[1], t), w.read(src[2], ir.Pred)), t
	case ir.ShuffleXor:
		if w.shuffle == "" {
			w.fail(errShuffles)
		}
		return fmt.Sprintf(w.shuffle, w.read(src[0], t), w.read(src[1], ir.U32)), t
	case ir.MadWide:
		return w.dialect.advance(in), ir.U64
	case ir.Convert:
		return w.convert(in), t
	}

	spelling, read, wrap := w.operations[classOf(t)][in.Op], w.read, "%s"
	switch {
	case t.IsFloat() && classOf(t) == word, t == ir.S64:
		spelling = ""
	case in.Op == ir.Compare:
		return w.compare(in), ir.Pred
	case spelling == "" && in.Op == ir.Permute && src[2].Kind == ir.Immediate:
		return w.permute(src[0], src[1], uint32(src[2].Bits)), t
	case spelling == "" && classOf(t) == word:
		spelling, read, wrap = w.signed[in.Op], w.value, w.wrap
	}
	if spelling == "" {
		return w.unsupported("`%v`", in), t
	}
	operands := make([]any, len(src))
	for i, o := range src {
		operands[i] = read(o, t)
	}
	return fmt.Sprintf(wrap, w.spell(spelling, operands...)), t
}

func (w *writer) compare(in *ir.Instr) string {
	a, b := w.value(in.Src[0], in.Type), w.value(in.Src[1], in.Type)
	switch {
	case relations[in.Relation] != "":
		return a + " " + relations[in.Relation] + " " + b
	case in.Relation != ir.NotEqual:
		return w.unsupported("`%v`", in)
	case in.Type.IsFloat():
		return fmt.Sprintf(w.operations[boolean][ir.Or], "("+a+" < "+b+")", "("+a+" > "+b+")")
	}
	return a + " != " + b
}

func (w *writer) convert(in *ir.Instr) string {
	spelling, known := w.conversions[[2]ir.Type{in.From, in.Type}]
	if !known {
		return w.unsupported("the conversion of %v to %v", in.From, in.Type)
	}
	return w.spell(spelling, w.value(in.Src[0], in.From))
}

// permute gives one term to the bytes of a source that move equally far.
// Compilers know the shape, and use their byte permute where they have one.
func (w *writer) permute(low, high ir.Operand, selector uint32) string {
	const farthest = 3 // bytes
	var masks [2][2*farthest + 1]uint32
	var fixed uint32
	sources := [2]ir.Operand{low, high}
	for to := range 4 {
		pick := int(selector >> (4 * to) & 15)
		if pick >= 8 {
			return w.unsupported("a permutation that copies signs")
		}
		if source, from := sources[pick/4], pick%4; source.Kind == ir.Immediate {
			fixed |= uint32(byte(source.Bits>>(8*from))) << (8 * to)
		} else {
			masks[pick/4][to-from+farthest] |= 0xff << (8 * to)
		}
	}
	var terms []string
	for s, source := range sources {
		for i, mask := range masks[s] {
			if mask != 0 {
				terms = append(terms, fmt.Sprintf("(%s & %#xu)", shifted(w.read(source, ir.U32), 8*(i-farthest)), mask))
			}
		}
	}
	if fixed != 0 || terms == nil {
		terms = append(terms, wordLiteral(fixed))
	}
	return strings.Join(terms, " | ")
}

func shifted(expression string, left int) string {
	switch {
	case left > 0:
		return fmt.Sprintf("(%s << %du)", expression, left)
	case left < 0:
		return fmt.Sprintf("(%s >> %du)", expression, -left)
	}
	return expression
}
