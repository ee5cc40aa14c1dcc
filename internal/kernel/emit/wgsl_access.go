package emit

import (
	"fmt"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

func (p place) element() string { return p.name + "[" + p.over(p.elementBytes) + "]" }

// fetch spells the value of the element at a place.
func (g *wgslDialect) fetch(p place) string {
	switch {
	case p.array == &g.constants: // a uniform array's elements must be 16 bytes apart
		return fmt.Sprintf("%s[%s >> 2u][%[2]s & 3u]", p.name, p.over(4))
	case p.atomic:
		return "atomicLoad(&" + p.element() + ")"
	}
	return p.element()
}

// narrowed spells the value of type t, as its class, at a place within a word.
func (g *wgslDialect) narrowed(whole string, p place, t ir.Type) string {
	switch width := 8 * t.Bytes(); {
	case width >= 32:
		return g.reinterpret(whole, word, classOf(t))
	case t.IsSigned():
		return fmt.Sprintf("u32(extractBits(i32(%s), %s, %du))", whole, p.bitInWord(), width)
	default:
		return fmt.Sprintf("((%s >> %s) & %#xu)", whole, p.bitInWord(), 1<<width-1)
	}
}

func (g *wgslDialect) constant(offset uint64, t ir.Type) string {
	p := place{array: &g.constants, offset: int64(offset)}
	return g.narrowed(g.fetch(p), p, t)
}

func (g *wgslDialect) load(in *ir.Instr) string {
	var parts []string
	p := g.placeOf(in)
	words := g.wordsAtOnce(in, p)
	for i, dst := range in.Dst {
		at, loaded := p.plus(int64(4*i)), "v."+component(i%words)
		switch {
		case words == 1:
			loaded = g.fetch(at)
		case i%words == 0:
			parts = append(parts, "{ let v = "+g.fetch(at)+";")
		}
		parts = append(parts, g.assign(dst, g.narrowed(loaded, at, in.Type), in.Type))
		if words > 1 && i%words == words-1 {
			parts = append(parts, "}")
		}
	}
	return strings.Join(parts, " ")
}

func (g *wgslDialect) store(in *ir.Instr) string {
	var values, parts []string
	for _, src := range in.Src[1:] {
		values = append(values, g.reinterpret(g.read(src, in.Type), classOf(in.Type), word))
	}
	p := g.placeOf(in)
	words := g.wordsAtOnce(in, p)
	for i := 0; i+words <= len(values); i += words {
		switch at := p.plus(int64(4 * i)); {
		case in.Type.Bytes() < 4: // the rest of the word may be another thread's
			parts = append(parts, fmt.Sprintf("atomicAnd(&%s, ~(%#xu << %s)); atomicOr(&%[1]s, (%[4]s & %#[2]xu) << %[3]s);",
				at.element(), 1<<(8*in.Type.Bytes())-1, at.bitInWord(), values[i]))
		case at.atomic:
			parts = append(parts, fmt.Sprintf("atomicStore(&%s, %s);", at.element(), values[i]))
		case words == 1:
			parts = append(parts, at.element()+" = "+values[i]+";")
		default:
			parts = append(parts, fmt.Sprintf("%s = vec%d(%s);", at.element(), words, strings.Join(values[i:i+words], ", ")))
		}
	}
	return strings.Join(parts, " ")
}
