package emit_test

import (
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler/nvrtc/nvrtctest"
	"github.com/warpsweep/warpsweep/internal/kernel/emit"
	"github.com/warpsweep/warpsweep/internal/kernel/sass"
	"github.com/warpsweep/warpsweep/internal/sim/compile"
	"github.com/warpsweep/warpsweep/internal/sim/interp"
	"github.com/warpsweep/warpsweep/internal/sim/simtest"
)

func onTensorCores(architecture, config string) *builtin.Instance {
	env := builtin.Env{Shuffles: true, MatrixUnit: builtin.MatrixUnitOf(architecture)}
	return buildFor(env, "gemm", size{"m": 19, "n": 37, "k": 300}, simtest.Config("tensor_cores=1 tile_n=32 warp_n=16 "+config))
}

func TestTheTensorCoreProductIsRightInPTXAndInMachineCode(t *testing.T) {
	c, profile := nvrtctest.Open(t), simtest.Profile(t, "a100")
	for _, test := range []struct{ architecture, config string }{
		{"sm_75", "quant=q4_0 stages=2"},
		{"sm_80", "quant=fp16 split_k=2"},
		{"sm_86", "quant=q8_0 stages=1"},
		{"sm_89", "quant=q4_0 stages=4 tile_k=32"},
		{"sm_80", "quant=nf4"},
		{"sm_90", "quant=bf16"},
		{"sm_90", "quant=mxfp4 split_k=3"},
		{"sm_80", "quant=q5_k"},
		{"sm_80", "quant=fp8_e4m3"},
		{"sm_120", "quant=int8"},
	} {
		t.Run(test.architecture+" "+test.config, func(t *testing.T) {
			t.Parallel()
			instance := onTensorCores(test.architecture, test.config)
			result := compileLaunch(t, c, &instance.Launch, test.architecture)
			if !strings.Contains(result.Code, "mma.sync") || strings.Contains(result.Code, "cp.async") == (test.architecture == "sm_75") {
				t.Errorf("the PTX lacks mma.sync, or has the wrong copies")
			}
			checkOutput(t, run(t, result, instance.Launch), instance)

			code := must(sass.Read(result.MachineCode, result.Entry))
			launch := must(code.Launch(sass.Call{Grid: instance.Grid, Block: instance.Block, Args: instance.Args, Names: instance.Program.Params}))
			memory := must(interp.RunGrid(t.Context(), compile.FromMachineCode(launch.Program, result.Resources), launch, profile))
			checkOutput(t, memory.Contents(0), instance)
		})
	}
}

func TestALanguageThatLacksAMatrixInstructionRefusesIt(t *testing.T) {
	nvidia, amd := onTensorCores("sm_75", "quant=fp16"), onTensorCores("gfx1100", "quant=fp16")
	if _, _, err := emit.OpenCL(&nvidia.Launch); err == nil {
		t.Error("OpenCL took mma.sync")
	}
	if _, _, err := emit.CUDA(&amd.Launch); err == nil {
		t.Error("CUDA took AMD's layout")
	}
}
