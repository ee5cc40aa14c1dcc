package cpp

import (
	"slices"
	"strings"
	"testing"
)

func TestAnExpressionDeclaresNothing(t *testing.T) {
	for text, want := range map[string]string{
		"int a = last ? 0 : i * TILE;":                                 "a",
		"if (i * TILE < n) {} while (x & MASK) {} if (ok && FLAG) {}":  "",
		"if (i < n || j > LIMIT) {}":                                   "",
		"int2 a = {i * TILE, j * TILE};":                               "a",
		"a = float[](i * TILE); b[0](ok && FLAG); return [](T* c) {};": "c",
		"n = sizeof(i * TILE);":                                        "",
		"T* a; if (T* b = next()) {} for (T& c : all) { dim3 d(1); }":  "a b c d",
		"switch (x ? 1 : 2) { case 1: T* a; } again: T b, c;":          "a b c",
	} {
		tree := Parse(LexText("{" + text + "}"))
		var names []string
		for _, d := range tree.Locals(Span{0, len(tree.Tokens)}) {
			names = slices.AppendSeq(names, d.Names())
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s declares %q, want %q", text, got, want)
		}
	}
}
