package shader

import (
	"strings"
	"testing"
)

func TestASourceWithNoLoopsNeedsNoBounds(t *testing.T) {
	if got := BoundLoops("// for (;;) {}\n@compute @workgroup_size(1) fn forever() { let loops = 1; }"); got != "" {
		t.Errorf("got %s", got)
	}
}

func FuzzBoundLoops(f *testing.F) {
	f.Add("@group(1) @binding(0) var<uniform> n: u32; fn f() -> vec2<u32> { loop { while n > 0 { return vec2(n); } } }")
	f.Fuzz(func(t *testing.T, source string) {
		if got := BoundLoops(source); got != "" && strings.Count(got, "\n") != strings.Count(source, "\n")+3 {
			t.Errorf("lines moved in %q", got)
		}
	})
}
