package emit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// WGSLConstants is the uniform variable that a launch of [WGSL]'s source fills with
// its constant data. An array in the source would be copied by each thread that indexes it.
const WGSLConstants = constantsName

type wgslDialect struct{ arrayDialect }

// maxWorkgroups is what every WebGPU device allows along a dimension, and few allow more.
const maxWorkgroups = 65535

// WGSLGrid is the grid for [WGSL]'s source. One that is too long is folded into z.
func WGSLGrid(launch *kernel.Launch) [3]int {
	grid := launch.Grid
	if grid[0] > maxWorkgroups && grid[2] == 1 {
		grid[2] = intmath.CeilDiv(grid[0], maxWorkgroups)
		grid[0] = intmath.CeilDiv(grid[0], grid[2])
	}
	return grid
}

// WGSL returns the kernel as WGSL, and its name there. Argument i, if it is used,
// is binding i of group 0, and [WGSLConstants] follows them. The grid is [WGSLGrid].
// The program must come from ir.Builder, with no shuffles, and not rely on subnormals.
func WGSL(launch *kernel.Launch) (source, entry string, err error) {
	g := new(wgslDialect)
	g.writer = newWriter(wgsl, g, launch)
	if usesDoubles(launch.Program) {
		g.fail(errors.New("the language has no fp64"))
	}
	g.findArrays()
	g.locateBlock()
	if err := g.writeBody(); err != nil {
		return "", "", err
	}

	var text strings.Builder
	g.writeBindings(&text)
	g.writeHelpers(&text, "")
	fmt.Fprintf(&text, wgslKernel, launch.Block[0], launch.Block[1], launch.Block[2], launch.Program.Name, g.body.String())
	return text.String(), launch.Program.Name, nil
}

const wgslKernel = `@compute @workgroup_size(%d, %d, %d)
fn %s(@builtin(local_invocation_id) thread: vec3<u32>, @builtin(workgroup_id) group: vec3<u32>) {
%s}
`

// locateBlock undoes WGSLGrid. The whole block returns, so barriers stay uniform.
func (g *wgslDialect) locateBlock() {
	folded := WGSLGrid(g.launch)
	if folded == g.launch.Grid {
		g.line("let block = group;")
		return
	}
	g.line("let block = vec3(group.z * %du + group.x, group.y, 0u);", folded[0])
	g.line("if (block.x >= %du) { return; }", g.launch.Grid[0])
}

func (g *wgslDialect) writeBindings(text *strings.Builder) {
	bind := func(number int, format string, args ...any) {
		fmt.Fprintf(text, "@group(0) @binding(%d) %s;\n", number, fmt.Sprintf(format, args...))
	}
	for i := range g.launch.Args {
		name := g.parameter(uint64(i))
		if c, used := g.scalars[uint64(i)]; used {
			bind(i, "var<uniform> %s: %s", name, g.types[c])
		} else if a := g.buffers[i]; a.elementBytes > 0 && a.written {
			bind(i, "var<storage, read_write> %s: array<%s>", name, a.elementType())
		} else if a.elementBytes > 0 {
			bind(i, "var<storage, read> %s: array<%s>", name, a.elementType())
		}
	}
	if bytes := len(g.launch.Constant); bytes > 0 {
		bind(len(g.launch.Args), "var<uniform> %s: array<vec4<u32>, %d>", WGSLConstants, (bytes+15)/16)
	}
	if a := g.shared; a.elementBytes > 0 {
		fmt.Fprintf(text, "var<workgroup> %s: array<%s, %d>;\n", a.name, a.elementType(), intmath.CeilDiv(a.bytes, a.elementBytes))
	}
	text.WriteString("\n")
}

func (g *wgslDialect) variables(c class, names []string) string {
	declarations := make([]string, len(names))
	for i, name := range names {
		declarations[i] = "var " + name + ": " + g.types[c] + ";"
	}
	return strings.Join(declarations, " ")
}

func (a *array) elementType() string {
	switch {
	case a.atomic:
		return "atomic<u32>"
	case a.elementBytes == 4:
		return "u32"
	}
	return fmt.Sprintf("vec%d<u32>", a.elementBytes/4)
}

var wgsl = &language{
	name: "WGSL", helpers: wgslHelpers,
	types: map[class]string{boolean: "bool", word: "u32", single: "f32", pointer: "u32"},
	specials: map[ir.Special]string{
		ir.ThreadX: "thread.x", ir.ThreadY: "thread.y", ir.ThreadZ: "thread.z",
		ir.BlockX: "block.x", ir.BlockY: "block.y", ir.BlockZ: "block.z",
	},
	operations: map[class]map[ir.Op]string{
		boolean: logic,
		word:    wordOperations("", "u32(dot4I8Packed(%s, %s)) + %s"),
		single: {
			ir.Add: "%s + %s", ir.Sub: "%s - %s", ir.Mul: "%s * %s", ir.Mad: "fma(%s, %s, %s)",
			ir.Min: "min(%s, %s)", ir.Max: "max(%s, %s)", ir.Rcp: "1.0f / %s", ir.Exp2: "exp2(%s)", ir.Rsqrt: "inverseSqrt(%s)",
		},
	},
	signed: map[ir.Op]string{ir.Div: "%s / %s", ir.Min: "min(%s, %s)", ir.Max: "max(%s, %s)", ir.Shr: "%s >> u32(%s)"},
	values: map[ir.Type]string{
		ir.S32: "i32(%s)", ir.U8: "i32(%s & 0xffu)", ir.U16: "i32(%s & 0xffffu)",
		ir.S8: "extractBits(i32(%s), 0u, 8u)", ir.S16: "extractBits(i32(%s), 0u, 16u)",
	},
	wrap: "u32(%s)",
	conversions: map[[2]ir.Type]string{
		{ir.S32, ir.F32}: "f32(%s)", {ir.U32, ir.F32}: "f32(%s)", {ir.F16, ir.F32}: "unpack2x16float(%s).x",
		{ir.F32, ir.F16}: "to_half(%s)", {ir.F32, ir.BF16}: "to_bfloat(%s)", {ir.F32, ir.E4M3}: "to_e4m3(%s)",
		{ir.F32, ir.S8}: "u32(i32(clamp(round(%s), -128.0f, 127.0f)))", {ir.F32, ir.S32}: "u32(i32(round(%s)))",
	},
	asSingle: "bitcast<f32>(%s)", asWord: "bitcast<u32>(%s)",
	choose: "select(%[2]s, %[1]s, %[3]s)", barrier: "workgroupBarrier();",
	loopHead: []string{"loop {"}, loopFoot: "continuing { break if !%s; } }",
}

// wgslHelpers round by hand, since pack2x16float may round either way. They know
// a NaN by its bits, since a compiler may assume that there are none.
var wgslHelpers = map[string]string{
	"to_half": `fn to_half(x: f32) -> u32 {
  let bits = bitcast<u32>(abs(x));
  let normal = min(((bits + 0xfffu + ((bits >> 13u) & 1u)) >> 13u) - (112u << 10u), 0x7c00u);
  let code = select(normal, u32(round(abs(x) * 0x1p24f)), bits < 0x38800000u);
  return select(code, 0x7fffu, bits > 0x7f800000u) | ((bitcast<u32>(x) >> 16u) & 0x8000u);
}`,
	"to_bfloat": `fn to_bfloat(x: f32) -> u32 {
  let bits = bitcast<u32>(x);
  return select((bits + 0x7fffu + ((bits >> 16u) & 1u)) >> 16u, 0x7fffu, (bits & 0x7fffffffu) > 0x7f800000u);
}`,
	"to_e4m3": `fn to_e4m3(x: f32) -> u32 {
  let bits = bitcast<u32>(abs(x));
  let normal = min(((bits + 0x7ffffu + ((bits >> 20u) & 1u)) >> 20u) - (120u << 3u), 0x7eu);
  let code = select(normal, u32(round(abs(x) * 512.0f)), bits < 0x3c800000u);
  return select(code, 0x7fu, bits > 0x7f800000u) | ((bitcast<u32>(x) >> 24u) & 0x80u);
}`,
}
