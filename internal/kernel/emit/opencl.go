package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// OpenCL returns the kernel as OpenCL C 1.2, and its name there. It takes the
// launch's arguments and geometry; shared memory and the constant data are in the
// source. The program must come from ir.Builder, with no shuffles. Only fp64
// needs an extension.
func OpenCL(launch *kernel.Launch) (source, entry string, err error) {
	c := &cDialect{
		spaces:   map[ir.Space]string{ir.Global: "__global ", ir.Shared: "__local ", ir.Constant: "__constant "},
		restrict: "restrict", int64: "long", readOnly: "*%s", vector: "(%s)(%s)",
	}
	c.writer = newWriter(opencl, c, launch)
	if bytes := launch.Program.SharedBytes; bytes > 0 {
		c.line("__local char shared[%d] __attribute__((aligned(16)));", bytes)
	}
	if err := c.writeBody(); err != nil {
		return "", "", err
	}

	var text strings.Builder
	if usesDoubles(launch.Program) {
		text.WriteString("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n")
	}
	text.WriteString("#pragma OPENCL FP_CONTRACT OFF\n\n")
	c.writeHelpers(&text, "static inline ")
	c.writeConstants(&text, "__constant __attribute__((aligned(16)))")
	fmt.Fprintf(&text, openclKernel, launch.Block[0], launch.Block[1], launch.Block[2], launch.Program.Name, c.parameters(), c.body.String())
	return text.String(), launch.Program.Name, nil
}

// AMD's compiler allows at most 256 threads unless it is told the block. NVIDIA's
// is not told, since ptxas lets a launch bound override the register cap.
const openclKernel = `#if !defined(__NV_CL_C_VERSION) && !defined(cl_nv_pragma_unroll)
__attribute__((reqd_work_group_size(%d, %d, %d)))
#endif
__kernel void %s(%s) {
%s}
`

func usesDoubles(program *ir.Program) bool {
	return slices.ContainsFunc(program.Blocks, func(block ir.Block) bool {
		return slices.ContainsFunc(block.Instrs, func(in ir.Instr) bool { return in.Type == ir.F64 || in.From == ir.F64 })
	})
}

var opencl = &language{
	name: "OpenCL C", types: cTypes, signed: cSigned, values: cValues, wrap: "%s", helpers: openclHelpers,
	specials: map[ir.Special]string{
		ir.ThreadX: "get_local_id(0)", ir.ThreadY: "get_local_id(1)", ir.ThreadZ: "get_local_id(2)",
		ir.BlockX: "get_group_id(0)", ir.BlockY: "get_group_id(1)", ir.BlockZ: "get_group_id(2)",
	},
	operations: map[class]map[ir.Op]string{
		boolean: logic,
		word:    wordOperations("", "dot4(%s, %s, %s)"),
		single: {
			ir.Add: "%s + %s", ir.Sub: "%s - %s", ir.Mul: "%s * %s", ir.Mad: "fma(%s, %s, %s)",
			ir.Min: "fmin(%s, %s)", ir.Max: "fmax(%s, %s)", ir.Rcp: "native_recip(%s)", ir.Exp2: "native_exp2(%s)", ir.Rsqrt: "rsqrt(%s)",
		},
		double: {
			ir.Add: "%s + %s", ir.Sub: "%s - %s", ir.Mul: "%s * %s", ir.Mad: "fma(%s, %s, %s)",
			ir.Min: "fmin(%s, %s)", ir.Max: "fmax(%s, %s)",
		},
	},
	conversions: cConversions("convert_char_sat_rte(%s)", "convert_int_sat_rte(%s)"),
	asSingle:    "as_float((unsigned)(%s))", asWord: "as_uint(%s)", asDouble: "as_double(%#xul)",
	choose: cChoose, barrier: "barrier(CLK_LOCAL_MEM_FENCE);",
	loopHead: cLoopHead, loopFoot: cLoopFoot,
	// PoCL 3.1's compiler aborts on some such loops that start with another loop.
	barrierLoopHead: []string{"#ifdef POCL_DEVICE_ADDRESS_BITS", "  barrier(CLK_LOCAL_MEM_FENCE);", "#endif"},
	// Inline assembly is not portable. This fence has nothing to wait for.
	endElse: "mem_fence(CLK_LOCAL_MEM_FENCE);",
}

// openclHelpers do without cl_khr_fp16, which only arithmetic on halves needs.
var openclHelpers = map[string]string{
	"dot4": `unsigned dot4(unsigned a, unsigned b, unsigned sum) {
#ifdef __opencl_c_integer_dot_product_input_4x8bit_packed
  return sum + dot_4x8packed_ss_int(a, b);
#else
  char4 x = as_char4(a), y = as_char4(b);
  return sum + x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;
#endif
}`,
	"from_half": `float from_half(ushort bits) {
  return vload_half(0, (const half*)&bits);
}`,
	"to_half": `unsigned to_half(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (half*)&bits);
  return bits;
}`,
	"to_bfloat": `unsigned to_bfloat(float x) {
  unsigned bits = as_uint(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}`,
	"to_e4m3": `unsigned to_e4m3(float x) {
  float size = fmin(fabs(x), 448.0f);
  unsigned bits = as_uint(size);
  unsigned normal = ((bits + 0x7ffff + (bits >> 20 & 1)) >> 20) - (120 << 3);
  unsigned code = size < 0.015625f ? convert_uint_rte(size * 512.0f) : normal;
  return (x != x ? 0x7f : code) | (as_uint(x) >> 24 & 0x80);
}`,
}
