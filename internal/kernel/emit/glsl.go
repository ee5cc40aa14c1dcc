package emit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// A glslDialect makes a fragment of each thread. A fragment cannot choose where it writes, so each word that a thread
// stores has a channel of a render target to itself. Drawn again with [GLSLLocating] set, the channel gives the word's address.
type glslDialect struct {
	arrayDialect
	layout FragmentLayout
}

// The names by which a launch reaches [GLSL]'s source.
const (
	// GLSLConstants is the uniform block that holds the launch's constant data.
	GLSLConstants = "Constants"
	// GLSLLocating is a uniform bool.
	GLSLLocating = "locating"
)

// GLSL returns the kernel as a fragment shader in GLSL ES 3.00, and how to draw it. The program must come
// from ir.Builder, and not rely on subnormals. The error for one that WebGL 2 cannot express says why.
func GLSL(launch *kernel.Launch) (source string, layout FragmentLayout, err error) {
	g := new(glslDialect)
	g.writer = newWriter(glsl, g, launch)
	g.findArrays()
	g.checkExpressible()
	g.layOutArguments()
	g.locateThread()
	if err := g.writeBody(); err != nil {
		return "", layout, err
	}

	var text strings.Builder
	text.WriteString(glslHead + g.layout.comment() + glslPrecision)
	g.writeDeclarations(&text)
	g.writeHelpers(&text, "")
	text.WriteString("void main() {\n")
	for i := range g.layout.Targets() {
		fmt.Fprintf(&text, "  target%d = uvec4(%#xu);\n", i, uint32(NotStored))
	}
	fmt.Fprintf(&text, "  bool stored = false;\n%s  if (!stored) { discard; }\n}\n", g.body.String())
	return text.String(), g.layout, nil
}

const (
	glslHead = "#version 300 es\n"
	// A phone's default is 16 bits for an int, and fewer for what a sampler returns.
	glslPrecision = "precision highp float;\nprecision highp int;\nprecision highp usampler2D;\n\n"
)

func (g *glslDialect) checkExpressible() {
	program := g.launch.Program
	if usesDoubles(program) {
		g.fail(errors.New("the language has no fp64"))
	}
	statements, _ := structure(program) // writeBody reports its error
	if program.SharedBytes > 0 || hasBarrier(statements) {
		g.fail(errors.New("fragments have no shared memory or barriers"))
	}
	if storesInLoop(statements, false) {
		g.fail(errors.New("a thread stores from within a loop, and a fragment has a fixed number of outputs"))
	}
	for _, block := range program.Blocks {
		for i := range block.Instrs {
			if in := &block.Instrs[i]; in.IsGlobalLoad() && g.arrayOf(in).written {
				g.fail(errors.New("it reads an array that it writes, which a fragment cannot"))
			}
		}
	}
}

func storesInLoop(statements []statement, inLoop bool) (found bool) {
	for _, s := range statements {
		switch s := s.(type) {
		case branch:
			found = found || storesInLoop(s.then, inLoop) || storesInLoop(s.otherwise, inLoop)
		case loop:
			found = found || storesInLoop(s.body, true)
		case straight:
			for _, in := range s {
				found = found || inLoop && in.Op == ir.Store
			}
		}
	}
	return found
}

// layOutArguments gives a texel the width of an array's narrowest load, so that a load of a vector stays one fetch.
func (g *glslDialect) layOutArguments() {
	for i, arg := range g.launch.Args {
		switch a, name := &g.buffers[i], g.parameter(uint64(i)); {
		case arg.Buffer == nil:
			g.scalars[uint64(i)] = word
			g.layout.Scalars = append(g.layout.Scalars, FragmentScalar{Arg: i, Name: name})
		case a.elementBytes > 0 && !a.written:
			g.layout.Inputs = append(g.layout.Inputs, FragmentInput{Arg: i, Name: name, Channels: int(a.elementBytes / 4), Width: a.textureWidth()})
		}
	}
}

func (a *array) textureWidth() int {
	return squareWidth(int(intmath.CeilDiv(a.bytes, max(a.elementBytes, 4))))
}

// locateThread keeps a plane of threads a plane. Any others go row by row, as the texels of an array
// do, so that a thread which reads the element of its own number reads the texel under its fragment.
func (g *glslDialect) locateThread() {
	grid, block, threads := g.launch.Grid, g.launch.Block, g.launch.Threads()
	g.line("uvec2 fragment = uvec2(gl_FragCoord.xy);")
	if grid[1] > 1 && grid[2] == 1 && block[2] == 1 {
		g.layout.Width, g.layout.Height = grid[0]*block[0], grid[1]*block[1]
		g.line("uvec3 thread = uvec3(fragment %% uvec2(%du, %du), 0u);", block[0], block[1])
		g.line("uvec3 block = uvec3(fragment / uvec2(%du, %du), 0u);", block[0], block[1])
		return
	}
	count := g.launch.Blocks() * threads
	g.layout.Width = squareWidth(count)
	g.layout.Height = intmath.CeilDiv(count, g.layout.Width)
	g.line("uint number = fragment.y * %du + fragment.x;", g.layout.Width)
	if count%g.layout.Width != 0 {
		g.line("if (number >= %du) { discard; }", count)
	}
	g.line("uvec3 thread = %s;", coordinates(fmt.Sprintf("(number %% %du)", threads), block))
	g.line("uvec3 block = %s;", coordinates(fmt.Sprintf("(number / %du)", threads), grid))
}

// coordinates spells the place of a number in a box, with x fastest.
func coordinates(number string, sides [3]int) string {
	if sides[1]*sides[2] == 1 {
		return "uvec3(" + number + ", 0u, 0u)"
	}
	return fmt.Sprintf("uvec3(%s %% %du, %[1]s / %[2]du %% %du, %[1]s / %[4]du)", number, sides[0], sides[1], sides[0]*sides[1])
}

func (g *glslDialect) writeDeclarations(text *strings.Builder) {
	fmt.Fprintf(text, "uniform bool %s;\n", GLSLLocating)
	for _, scalar := range g.layout.Scalars {
		fmt.Fprintf(text, "uniform uint %s;\n", scalar.Name)
	}
	for _, input := range g.layout.Inputs {
		fmt.Fprintf(text, "uniform usampler2D %s;\n", input.Name)
	}
	if bytes := len(g.launch.Constant); bytes > 0 {
		fmt.Fprintf(text, "layout(std140) uniform %s { uvec4 %s[%d]; };\n", GLSLConstants, constantsName, intmath.CeilDiv(bytes, 16))
	}
	for i := range g.layout.Targets() {
		fmt.Fprintf(text, "layout(location = %d) out uvec4 target%[1]d;\n", i)
	}
	text.WriteString("\n")
}

func (g *glslDialect) variables(c class, names []string) string {
	return g.types[c] + " " + strings.Join(names, ", ") + ";"
}

var glsl = &language{
	name: "GLSL", helpers: glslHelpers,
	types:    map[class]string{boolean: "bool", word: "uint", single: "float", pointer: "uint"},
	specials: wgsl.specials,
	operations: map[class]map[ir.Op]string{
		boolean: {ir.And: "%s && %s", ir.Or: "%s || %s", ir.Xor: "%s != %s", ir.Not: "!%s"},
		word:    wordOperations("", "dot4(%s, %s) + %s"),
		single: {
			ir.Add: "%s + %s", ir.Sub: "%s - %s", ir.Mul: "%s * %s", ir.Mad: "%s * %s + %s",
			ir.Min: "min(%s, %s)", ir.Max: "max(%s, %s)", ir.Rcp: "1.0 / %s", ir.Exp2: "exp2(%s)", ir.Rsqrt: "inversesqrt(%s)",
		},
	},
	signed: map[ir.Op]string{ir.Div: "%s / %s", ir.Min: "min(%s, %s)", ir.Max: "max(%s, %s)", ir.Shr: "%s >> %s"},
	values: map[ir.Type]string{
		ir.S32: "int(%s)", ir.U8: "int(%s & 0xffu)", ir.U16: "int(%s & 0xffffu)",
		ir.S8: "(int(%s << 24u) >> 24)", ir.S16: "(int(%s << 16u) >> 16)",
	},
	wrap: "uint(%s)",
	conversions: map[[2]ir.Type]string{
		{ir.S32, ir.F32}: "float(%s)", {ir.U32, ir.F32}: "float(%s)", {ir.F16, ir.F32}: "unpackHalf2x16(%s).x",
		{ir.F32, ir.F16}: "to_half(%s)", {ir.F32, ir.BF16}: "to_bfloat(%s)", {ir.F32, ir.E4M3}: "to_e4m3(%s)",
		{ir.F32, ir.S8}: "uint(int(clamp(roundEven(%s), -128.0, 127.0)))", {ir.F32, ir.S32}: "uint(int(roundEven(%s)))",
	},
	asSingle: "uintBitsToFloat(%s)", asWord: "floatBitsToUint(%s)",
	choose:   "%[3]s ? %[1]s : %[2]s",
	loopHead: []string{"do {"}, loopFoot: "} while (%s);",
}

// glslHelpers narrow as wgslHelpers do, and for the same reasons.
var glslHelpers = map[string]string{
	"dot4": `uint dot4(uint a, uint b) {
  const uvec4 toTop = uvec4(24u, 16u, 8u, 0u);
  ivec4 products = (ivec4(uvec4(a) << toTop) >> 24) * (ivec4(uvec4(b) << toTop) >> 24);
  return uint(products.x + products.y + products.z + products.w);
}`,
	"to_half": `uint to_half(float x) {
  uint bits = floatBitsToUint(abs(x));
  uint normal = min(((bits + 0xfffu + ((bits >> 13u) & 1u)) >> 13u) - (112u << 10u), 0x7c00u);
  uint code = bits < 0x38800000u ? uint(roundEven(abs(x) * 16777216.0)) : normal;
  return (bits > 0x7f800000u ? 0x7fffu : code) | ((floatBitsToUint(x) >> 16u) & 0x8000u);
}`,
	"to_bfloat": `uint to_bfloat(float x) {
  uint bits = floatBitsToUint(x);
  return (bits & 0x7fffffffu) > 0x7f800000u ? 0x7fffu : (bits + 0x7fffu + ((bits >> 16u) & 1u)) >> 16u;
}`,
	"to_e4m3": `uint to_e4m3(float x) {
  uint bits = floatBitsToUint(abs(x));
  uint normal = min(((bits + 0x7ffffu + ((bits >> 20u) & 1u)) >> 20u) - (120u << 3u), 0x7eu);
  uint code = bits < 0x3c800000u ? uint(roundEven(abs(x) * 512.0)) : normal;
  return (bits > 0x7f800000u ? 0x7fu : code) | ((floatBitsToUint(x) >> 24u) & 0x80u);
}`,
}
