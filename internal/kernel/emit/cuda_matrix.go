package emit

import (
	"fmt"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// A cudaDialect adds what only CUDA has: tensor cores, asynchronous copies and pairs of halves, as inline PTX, and atomics.
type cudaDialect struct {
	*cDialect
	// copySource is the first half of an asynchronous copy, until the second comes.
	copySource *ir.Instr
}

// extension implements extender.
func (c *cudaDialect) extension(in *ir.Instr) (statement string, handled bool) {
	switch {
	case in.Op == ir.Load && in.Flags == ir.Async|ir.BypassL1 && len(in.Src) == 1:
		c.copySource = in
		return "", true
	case in.Op == ir.Store && in.Flags == ir.Async && c.copySource != nil:
		from := c.copySource
		c.copySource = nil
		return fmt.Sprintf(`asm volatile("cp.async.cg.shared.global [%%0], [%%1], %d;" :: "r"((unsigned)__cvta_generic_to_shared(shared) + %s + %d), `+
			`"l"(%s + %d) : "memory");`, in.AccessBytes(), c.read(in.Src[0], ir.U32), in.Offset, c.read(from.Src[0], ir.U64), from.Offset), true
	case in.Flags != 0 || in.Rounding != ir.Nearest:
		return "", false
	case in.Op == ir.Atomic && in.Variant == ir.ReduceAdd && in.Type == ir.F32 && len(in.Dst) == 0:
		return fmt.Sprintf("atomicAdd(%s, %s);", c.address(in), c.read(in.Src[1], ir.F32)), true
	case in.Variant != 0:
		return "", false
	case in.Op == ir.CommitCopies:
		return `asm volatile("cp.async.commit_group;" ::: "memory");`, true
	case in.Op == ir.WaitCopies:
		return fmt.Sprintf(`asm volatile("cp.async.wait_group %d;" ::: "memory");`, in.Offset), true
	case in.Op == ir.MatrixMad && isMMA(in.Matrix):
		return c.matrixMad(in), true
	case in.Type == ir.F16x2 && (in.Op == ir.Sub || in.Op == ir.Mul):
		result, _ := c.register(in.Dst[0])
		return fmt.Sprintf(`asm("%v.rn.f16x2 %%0, %%1, %%2;" : "=r"(%s) : "r"(%s), "r"(%s));`,
			in.Op, result, c.read(in.Src[0], ir.U32), c.read(in.Src[1], ir.U32)), true
	case in.Type == ir.F16x2 && in.Op == ir.Mad:
		result, _ := c.register(in.Dst[0])
		return fmt.Sprintf(`asm("fma.rn.f16x2 %%0, %%1, %%2, %%3;" : "=r"(%s) : "r"(%s), "r"(%s), "r"(%s));`,
			result, c.read(in.Src[0], ir.U32), c.read(in.Src[1], ir.U32), c.read(in.Src[2], ir.U32)), true
	}
	return "", false
}

// isMMA reports whether an instruction has NVIDIA's layout, with fp32 sums.
func isMMA(m *ir.Matrix) bool {
	return m.N == 8 && m == ir.MMA(m.M, m.N, m.K, m.A.Type, m.B.Type, ir.MatrixF32, ir.MatrixF32)
}

func (c *cudaDialect) matrixMad(in *ir.Instr) string {
	m := in.Matrix
	var lists, results, sources []string
	count := 0
	for _, fragment := range []ir.Fragment{m.D, m.A, m.B, m.C} {
		numbers := make([]string, fragment.Registers)
		for i := range numbers {
			numbers[i] = fmt.Sprint("%", count+i)
		}
		lists, count = append(lists, "{"+strings.Join(numbers, ", ")+"}"), count+len(numbers)
	}
	for _, dst := range in.Dst {
		name, _ := c.register(dst)
		results = append(results, `"=f"(`+name+")")
	}
	for i, src := range in.Src {
		if i < m.A.Registers+m.B.Registers {
			sources = append(sources, `"r"(`+c.read(src, ir.U32)+")")
		} else {
			sources = append(sources, `"f"(`+c.read(src, ir.F32)+")")
		}
	}
	return fmt.Sprintf(`asm volatile("mma.sync.aligned.m%dn%dk%d.row.col.f32.%v.%v.f32 %s;" : %s : %s);`,
		m.M, m.N, m.K, m.A.Type, m.B.Type, strings.Join(lists, ", "), strings.Join(results, ", "), strings.Join(sources, ", "))
}
