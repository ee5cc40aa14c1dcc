package emit

import (
	"fmt"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// staticSharedLimit is the most shared memory that CUDA lets a kernel declare.
const staticSharedLimit = 48 << 10

// DynamicSharedBytes is the dynamic shared memory that a launch of [CUDA]'s
// source must ask for: all that the kernel uses, if that is too much to declare.
func DynamicSharedBytes(launch *kernel.Launch) int {
	if bytes := launch.Program.SharedBytes; bytes > staticSharedLimit {
		return bytes
	}
	return 0
}

// CUDA returns the kernel as CUDA C that needs no header, and its name there.
// It takes the launch's arguments and geometry, and [DynamicSharedBytes]; the
// constant data is in the source. The program must come from ir.Builder, for 32 lanes.
func CUDA(launch *kernel.Launch) (source, entry string, err error) {
	c := &cDialect{restrict: "__restrict__", int64: "long long", readOnly: "__ldg(%s)", vector: "make_%s(%s)"}
	c.writer = newWriter(cuda, &cudaDialect{cDialect: c}, launch)
	switch bytes := launch.Program.SharedBytes; {
	case DynamicSharedBytes(launch) > 0:
		c.line("extern __shared__ __align__(16) char shared[]; // launch with %d bytes", bytes)
	case bytes > 0:
		c.line("__shared__ __align__(16) char shared[%d];", bytes)
	}
	if err := c.writeBody(); err != nil {
		return "", "", err
	}

	var text strings.Builder
	c.writeHelpers(&text, "__device__ __forceinline__ ")
	c.writeConstants(&text, "__constant__ __align__(16)")
	fmt.Fprintf(&text, "extern \"C\" __global__ void %s(%s) {\n%s}\n", launch.Program.Name, c.parameters(), c.body.String())
	return text.String(), launch.Program.Name, nil
}

var cuda = &language{
	name: "CUDA", types: cTypes, signed: cSigned, values: cValues, wrap: "%s", helpers: cudaHelpers,
	specials: map[ir.Special]string{
		ir.ThreadX: "threadIdx.x", ir.ThreadY: "threadIdx.y", ir.ThreadZ: "threadIdx.z",
		ir.BlockX: "blockIdx.x", ir.BlockY: "blockIdx.y", ir.BlockZ: "blockIdx.z",
	},
	// The _rn forms keep the compiler from fusing what the kernel rounds separately.
	operations: map[class]map[ir.Op]string{
		boolean: logic,
		word:    wordOperations("__byte_perm(%s, %s, %s)", "__dp4a((int)%s, (int)%s, (int)%s)"),
		single: {
			ir.Add: "__fadd_rn(%s, %s)", ir.Sub: "__fsub_rn(%s, %s)", ir.Mul: "__fmul_rn(%s, %s)", ir.Mad: "fmaf(%s, %s, %s)",
			ir.Min: "fminf(%s, %s)", ir.Max: "fmaxf(%s, %s)", ir.Rcp: "quick_rcp(%s)", ir.Exp2: "quick_exp2(%s)", ir.Rsqrt: "rsqrtf(%s)",
		},
		double: {
			ir.Add: "__dadd_rn(%s, %s)", ir.Sub: "__dsub_rn(%s, %s)", ir.Mul: "__dmul_rn(%s, %s)", ir.Mad: "fma(%s, %s, %s)",
			ir.Min: "fmin(%s, %s)", ir.Max: "fmax(%s, %s)",
		},
	},
	conversions: cConversions("to_int8(%s)", "__float2int_rn(%s)"),
	asSingle:    "__uint_as_float(%s)", asWord: "__float_as_uint(%s)", asDouble: "__longlong_as_double(%#xull)",
	choose: cChoose, shuffle: "__shfl_xor_sync(~0u, %s, %s)", barrier: "__syncthreads();",
	loopHead: cLoopHead, loopFoot: cLoopFoot,
	endThen: `asm volatile("// end of then");`, endElse: `asm volatile("// end of else");`,
}

// cudaHelpers are the functions that a kernel may need. Each is one instruction
// where the architecture has it, as in the IR, and none needs a header.
var cudaHelpers = map[string]string{
	"quick_rcp": `float quick_rcp(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}`,
	"quick_exp2": `float quick_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}`,
	"from_half": `float from_half(unsigned short bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}`,
	"to_half": `unsigned to_half(float x) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}`,
	"to_int8": `unsigned to_int8(float x) {
  unsigned bits;
  asm("cvt.rni.s8.f32 %0, %1;" : "=r"(bits) : "f"(x));
  return bits;
}`,
	"to_bfloat": `unsigned to_bfloat(float x) {
#if __CUDA_ARCH__ >= 800
  unsigned short bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
#else
  unsigned bits = __float_as_uint(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}`,
	"to_e4m3": `unsigned to_e4m3(float x) {
#if __CUDA_ARCH__ >= 890
  unsigned short pair;
  asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(0.0f), "f"(x));
  return pair;
#else
  float size = fminf(fabsf(x), 448.0f);
  unsigned bits = __float_as_uint(size);
  unsigned normal = ((bits + 0x7ffff + (bits >> 20 & 1)) >> 20) - (120 << 3);
  unsigned code = size < 0.015625f ? __float2uint_rn(size * 512.0f) : normal;
  return (x != x ? 0x7f : code) | (__float_as_uint(x) >> 24 & 0x80);
#endif
}`,
}
