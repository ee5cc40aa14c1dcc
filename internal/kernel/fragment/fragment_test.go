package fragment_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/kernel/fragment"
	"github.com/warpsweep/warpsweep/internal/kernel/outline"
)

func TestEachStyleOfSourceGetsItsVersionAndOutputs(t *testing.T) {
	for source, want := range map[string]string{
		"#define N 2\n#line 1\n// a note\n#version 300 es\nlayout(location = 0) out highp uvec2 a, b[N];": "300 es [{a uvec2 u32} {b[0] uvec2 u32} {b[1] uvec2 u32}]",
		"#version 330 core\nout float y; void f(out int z) {}":                                            "300 es [{y float f32}]",
		"#if __VERSION__ == 300\nout ivec4 y;\n#endif":                                                    "300 es [{y ivec4 i32}]",
		"varying vec2 uv; void main() { gl_FragColor = uv.xyxy; }":                                        "100 [{gl_FragColor vec4 f32}]",
		"/*\n#version 100\n*/ void mainImage(out vec4 c, in vec2 p) {}":                                   "300 es [{fragColor vec4 f32}]",
	} {
		p, err := fragment.Prepare("k.frag", source, nil, nil)
		testenv.Must(t, err)
		first, _, _ := strings.Cut(p.Fragment, "\n")
		if got := fmt.Sprint(first, " ", p.Outputs); got != "#version "+want || !strings.HasPrefix(p.Vertex, first) {
			t.Errorf("%q gives %s, want %s", source, got, want)
		}
	}
}

func TestAnInputThatCannotBeFilledIsNamed(t *testing.T) {
	_, err := fragment.Prepare("k.frag", "#version 300 es\nflat in int layer;", nil, nil)
	if err == nil || !strings.Contains(err.Error(), "the input layer") {
		t.Errorf("got %v", err)
	}
}

func TestEveryKindOfLoopIsBounded(t *testing.T) {
	p, err := fragment.Prepare("k.frag", "#version 300 es\n#define SPIN while (f(1, 2))\nfor (int i = 0, j; i < j || b; i++) for (;;) do {} while (x);", nil, nil)
	testenv.Must(t, err)
	want := "#define SPIN while ((f(1, 2)) && go)\nfor (int i = 0, j; (i < j || b) && go; i++) for (;go;) do {} while ((x) && go);"
	if got := strings.ReplaceAll(p.Bounded().Fragment, "warpsweep_may_go_on()", "go"); !strings.Contains(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func TestHeadersThatMultiplyAreRefused(t *testing.T) {
	headers := map[string]string{"40": "float x;"}
	for i := range 40 {
		headers[fmt.Sprint(i)] = strings.Repeat(fmt.Sprintf("#include \"%d\"\n", i+1), 2) + "//" + strings.Repeat(" ", 1<<16)
	}
	if _, err := fragment.Prepare("k.frag", `#include "0"`, headers, nil); err == nil || !strings.Contains(err.Error(), "over 8 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestAnOutlineHasTheUniformsAndWhatCanBeTuned(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{"taps.glsl": "const int TAPS = 3;", "k.frag": `#version 300 es
#include "taps.glsl"
#define GAIN 0.5
struct Light { vec3 colour; float power; };
uniform Light light;
uniform highp isampler2D codes;
uniform vec2 u_resolution, texelSize;
uniform mat2x3 weights[TAPS + 1];
out vec2 y;
void main() {
#ifdef FAST
#endif
  const float HALF = 0.5;
  for (int i = 0; i < STEPS; i++) y += HALF * GAIN;
}`} {
		testenv.Must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	file, err := fragment.Outline(outline.Request{Path: filepath.Join(folder, "k.frag")})
	testenv.Must(t, err)
	got := fmt.Sprint("line ", file.Kernels[0].Line)
	for _, p := range file.Chosen.Params {
		got += fmt.Sprintf("; %s %s %s%v %d", p.Name, p.Type, p.Count, p.Values, len(p.Members))
	}
	for _, a := range file.Chosen.Axes {
		got += fmt.Sprintf("; %s %v %v", a.Name, a.Values, a.Optional)
	}
	want := "line 10; y f32 width * height * 2[] 0; light  [] 2; codes i32 width * height * 4[] 0; u_resolution f32 [width height] 0; " +
		"texelSize f32 [1 / width 1 / height] 0; weights f32 24[] 0; GAIN [0.5] true; TAPS [3] true; FAST [<nil> 1] true; STEPS [4] false"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func FuzzPrepare(f *testing.F) {
	f.Add("#version 300 es\n#include \"h\"\n#line 3\nlayout(std140) uniform B { vec4 a[2]; } b; in vec2 uv; out vec4 o[2]; void main() { for (;;) while (a) {} }", "ERROR: 1:2: x")
	f.Fuzz(func(t *testing.T, source, log string) {
		p, err := fragment.Prepare("k.frag", source, map[string]string{"h": "#pragma once\n" + source}, nil)
		if err != nil {
			return
		}
		p.Bounded()
		if first, _ := p.Explain(log); !strings.HasPrefix(p.Fragment, "#version ") || first == "" {
			t.Errorf("got %q and %q", p.Fragment, first)
		}
	})
}
