package emit

import (
	"fmt"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// fetch spells the texel at a place, or the word of the constants.
func (g *glslDialect) fetch(p place) string {
	if p.array == &g.constants {
		return fmt.Sprintf("%s[%s >> 2u][%[2]s & 3u]", p.name, p.over(4))
	}
	width := int64(p.textureWidth())
	return fmt.Sprintf("texelFetch(%s, ivec2(%s & %du, %[2]s >> %[4]du), 0)", p.name, p.over(p.elementBytes), width-1, log2(width))
}

// narrowed spells the value of type t, as its class, at a place within a word.
func (g *glslDialect) narrowed(whole string, p place, t ir.Type) string {
	switch width := 8 * t.Bytes(); {
	case width >= 32:
		return g.reinterpret(whole, word, classOf(t))
	case t.IsSigned():
		return fmt.Sprintf("uint(int(%s << (%du - %s)) >> %[2]d)", whole, 32-width, p.bitInWord())
	default:
		return fmt.Sprintf("((%s >> %s) & %#xu)", whole, p.bitInWord(), 1<<width-1)
	}
}

func (g *glslDialect) constant(offset uint64, t ir.Type) string {
	p := place{array: &g.constants, offset: int64(offset)}
	return g.narrowed(g.fetch(p), p, t)
}

func (g *glslDialect) load(in *ir.Instr) string {
	var parts []string
	p := g.placeOf(in)
	words := max(g.wordsAtOnce(in, p), 1)
	for i, dst := range in.Dst {
		at, loaded := p.plus(int64(4*i)), "v."+component(i%words)
		switch {
		case p.array == &g.constants:
			loaded = g.fetch(at)
		case words == 1:
			loaded = g.fetch(at) + ".x"
		case i%words == 0:
			parts = append(parts, "{ uvec4 v = "+g.fetch(at)+";")
		}
		parts = append(parts, g.assign(dst, g.narrowed(loaded, at, in.Type), in.Type))
		if words > 1 && i%words == words-1 {
			parts = append(parts, "}")
		}
	}
	return strings.Join(parts, " ")
}

// store gives each value the next channel.
func (g *glslDialect) store(in *ir.Instr) string {
	p, parts := g.placeOf(in), []string{"stored = true;"}
	g.wordsAtOnce(in, p)
	arg := 0
	for i := range g.buffers {
		if p.array == &g.buffers[i] {
			arg = i
		}
	}
	for i, src := range in.Src[1:] {
		value := g.reinterpret(g.read(src, in.Type), classOf(in.Type), word)
		parts = append(parts, fmt.Sprintf("%s = %s ? %s : %s;", channel(len(g.layout.Stores)), GLSLLocating, p.plus(int64(4*i)).over(1), value))
		g.layout.Stores = append(g.layout.Stores, FragmentStore{Arg: arg, Bytes: in.Type.Bytes()})
	}
	return strings.Join(parts, " ")
}

func channel(store int) string {
	return fmt.Sprintf("target%d.%s", store/TexelWords, component(store%TexelWords))
}
