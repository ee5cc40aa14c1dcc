package webgl_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/backend/backendtest"
	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/sim/simtest"
	"github.com/warpsweep/warpsweep/internal/sweepfile/draft"
	"github.com/warpsweep/warpsweep/sweep"
)

const head = "#version 300 es\nprecision highp float; precision highp int;\n"

// A shaderCase is drawn on a grid of 2 by 2, with the axes on=true and N=3.
type shaderCase struct {
	source, args string
	// files are binary, unless they are strings.
	files map[string]any
}

func (c shaderCase) run(t *testing.T) sweep.Outcome {
	files := map[string]string{"k.frag": c.source, "sweep.yaml": fmt.Sprintf(`
kernel: {source: k.frag, grid: [2, 2], options: [-DOPTION=5], args: [%s]}
targets: [%q]
space: {on: [true, false], N: [3]}`, c.args, target)}
	for name, contents := range c.files {
		text, isText := contents.(string)
		if !isText {
			data, err := binary.Append(nil, binary.LittleEndian, contents)
			testenv.Must(t, err)
			text = string(data)
		}
		files[name] = text
	}
	return evaluate(t, open(t, target, backendtest.Load(t, files)), simtest.Config("N=3").With("on", true))
}

func testShaders(t *testing.T) {
	for name, c := range map[string]shaderCase{
		"every kind of uniform, and axes": {head + `
struct Light { vec2 place; int power; };
uniform Light light; uniform mat2x3 m; uniform float taps[3]; uniform bool flag; uniform uint N;
layout(std140) uniform Block { vec4 rows[2]; };
const bool on = false;
out vec2 y;
void main() {
  float all[8] = float[](light.place.y, float(light.power), m[1][0], taps[2], flag && on ? 1.0 : 0.0, float(N), rows[1].z, float(OPTION));
  int i = 4 * int(gl_FragCoord.y) + 2 * int(gl_FragCoord.x);
  y = vec2(all[i], all[i + 1]);
}`, `{name: light, members: [{name: place, type: f32, value: [1, 2]}, {name: power, type: i32, value: -7}]},
{name: m, type: f32, value: [0, 1, 2, 3, 4, 5]}, {name: taps, type: f16, count: 3, fill: index}, {name: flag, type: u8, value: 1},
{name: N, type: u32, value: N}, {name: Block, type: f32, count: 8, fill: index}, {name: y, type: f32, count: 8, expected: y.bin}`,
			map[string]any{"y.bin": []float32{2, -7, 3, 2, 1, 3, 6, 5}}},

		"integers bit for bit, in two targets": {head + `
uniform highp usampler2D words; uniform highp isampler3D bytes;
layout(location = 0) out uint a; layout(location = 2) out ivec3 b;
void main() { ivec2 at = ivec2(gl_FragCoord.xy); a = ~texelFetch(words, at, 0).x; b = 100 * texelFetch(bytes, ivec3(0, at), 0).xyz; }`,
			`{name: words, type: u32, file: words.bin}, {name: bytes, type: i8, file: bytes.bin, texture: {size: [1, 2, 2]}},
{name: a, type: u32, count: 4, expected: a.bin}, {name: b, type: i16, count: 12, fill: 9, expected: b.bin}`,
			map[string]any{
				"words.bin": []uint32{0x7fa00001, 1, 0xffffffff, 0x80000000}, "a.bin": []uint32{0x805ffffe, 0xfffffffe, 0, 0x7fffffff},
				"bytes.bin": []int8{1, -2, 3, 4, 5, 6, 7, 8, 9, 10, 11, -128},
				"b.bin":     []int16{100, -200, 300, 400, 500, 600, 700, 800, 900, 1000, 1100, -12800},
			}},

		"GLSL ES 1.00, with a varying, a filter and a wrap": {`precision highp float;
varying vec2 vUv; uniform sampler2D image;
void main() { gl_FragColor = texture2D(image, vUv + vec2(1.25 * vUv.y - 0.3125, 0.0) * 0.4); }`,
			`{name: image, type: u8, file: image.bin, texture: {size: [2, 1], filter: linear, wrap: repeat}}, {name: out, type: u8, count: 4, expected: y.bin}`,
			map[string]any{"image.bin": []uint8{0, 200}, "y.bin": []uint8{0, 200, 100, 100}}},

		"Shadertoy, with a header": {`#include "lib/twice.glsl"
#include "lib/twice.glsl"
void mainImage(out vec4 fragColor, in vec2 fragCoord) {
#if on
  fragColor = vec4(twice(fragCoord.x / iResolution.x) + iTime + iChannelResolution[1].x * texture(iChannel1, vec2(0)).x);
#endif
}`, `{name: iChannel1, type: f32, count: 3, fill: 10, texture: {size: [3]}}, {name: fragColor, type: f32, count: 4, expected: y.bin}`,
			map[string]any{"lib/twice.glsl": "#pragma once\nfloat twice(float x) { return 2.0 * x; }", "y.bin": []float32{30.5, 31.5, 30.5, 31.5}}},

		"halves": {head + "uniform sampler2D x; out vec2 y; void main() { y = texelFetch(x, ivec2(gl_FragCoord.xy), 0).yx; }",
			`{name: x, type: f16, file: x.bin}, {name: y, type: f16, count: 8, expected: y.bin}`,
			map[string]any{"x.bin": []uint16{0x3c01, 0xc000, 0x7bff, 0x0400, 0, 0xfbff, 0x5555, 0x2aaa}, "y.bin": []uint16{0xc000, 0x3c01, 0x0400, 0x7bff, 0xfbff, 0, 0x2aaa, 0x5555}}},

		"a discarded fragment keeps what was there": {"out vec4 y; void main() { if (gl_FragCoord.x > 1.0) discard; y = vec4(N); }",
			`{name: y, type: f32, count: 4, fill: index, partial: true, expected: y.bin}`, map[string]any{"y.bin": []float32{3, 1, 3, 3}}},
	} {
		t.Run(name, func(t *testing.T) {
			if o := c.run(t); o.Status != sweep.StatusOK || o.Checked != "full" {
				t.Errorf("it is %s, and checked is %q: %s", o.Status, o.Checked, o.Reason)
			}
		})
	}
}

func testMistakes(t *testing.T) {
	const y, body = "{name: y, type: f32, count: 4, output: true}", "\nout vec4 y; void main() { y = "
	const sampled = head + "uniform sampler2D x;" + body + "texture(x, vec2(N)); }"
	for want, c := range map[string]shaderCase{
		"compile_error: k.frag:5: error: 'nope' : undeclared": {
			"// first\n" + head + "#include \"h.glsl\"" + body + "nope * N; }", y, map[string]any{"h.glsl": "\n\n\n\n"}},
		"compile_error: h.glsl:2: error: 'nope'":            {"#include \"h.glsl\"\nvoid main() {}", y, map[string]any{"h.glsl": "\nint i = nope;"}},
		"compile_error: k.frag:2: error: 'nope'":            {"void mainImage(out vec4 c, vec2 p) {\nc = nope; }", y, nil},
		"invalid: the shader uses the uniform gain":         {head + "uniform float gain;" + body + "vec4(gain); }", y, nil},
		"invalid: n has the value 0.5":                      {head + "uniform int n;" + body + "vec4(n); }", y + ", {name: n, type: f32, value: 0.5}", nil},
		"invalid: x has 7 values, which is not 1 to 4":      {sampled, y + ", {name: x, type: f32, count: 7}", nil},
		"invalid: x has the type i32, and its sampler":      {sampled, y + ", {name: x, type: i32, count: 4}", nil},
		"invalid: x is an output, and the shader writes":    {sampled, y + ", {name: x, type: f32, count: 4, output: true}", nil},
		"unsupported: x takes a texture of 70000 by 1, and": {sampled, y + ", {name: x, type: f32, count: 70000, texture: {size: [70000]}}", nil},
	} {
		if o := c.run(t); !strings.HasPrefix(fmt.Sprint(o.Status, ": ", o.Reason), want) {
			t.Errorf("got %s: %s\nwant %s", o.Status, o.Reason, want)
		}
	}
}

func testDraft(t *testing.T) {
	const source = `#ifdef GL_ES
precision mediump float;
#endif
uniform vec2 u_resolution; uniform sampler2D u_tex0; uniform float gains[2];
void main() { gl_FragColor = gains[1] * texture2D(u_tex0, gl_FragCoord.xy / u_resolution); }`
	t.Chdir(t.TempDir())
	testenv.Must(t, os.WriteFile("k.frag", []byte(source), 0o600))
	d, err := draft.For(draft.Request{Path: "k.frag"})
	testenv.Must(t, err)
	spec := backendtest.Load(t, map[string]string{"k.frag": source, "sweep.yaml": strings.ReplaceAll(d.Text, ": 1024", ": 8")})
	if o := evaluate(t, open(t, spec.Targets[0], spec), nil); o.Status != sweep.StatusOK {
		t.Errorf("it is %s: %s\n%s", o.Status, o.Reason, d.Text)
	}
}
