package builtin_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/weightfile"
	"github.com/warpsweep/warpsweep/internal/sim/compile"
	"github.com/warpsweep/warpsweep/internal/sim/interp"
	"github.com/warpsweep/warpsweep/internal/sim/simtest"
)

const model, checkpoint = "../tensorfile/testdata/model-00001-of-00002.gguf", "../tensorfile/testdata/packed.safetensors"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func buildOn(t *testing.T, name string, size size, weights []byte, config string) *builtin.Instance {
	t.Helper()
	k := lookup(t, name)
	return must(must(k.Prepare(size, weights)).Build(must(k.Params(simtest.Config(config), nil)), ofWarps))
}

// Each input picks out one column, so the output is the weights as the kernel decodes them. The files' scales and codes are random bits.
func TestKernelsDecodeAFilesWeightsBitForBit(t *testing.T) {
	const inputs, apart = 16, 15
	profile := simtest.Profile(t, "a100")
	for tensor, path := range map[string]string{"q4_k": model, "q5_k": model, "q6_k": model, "experts": model, "awq.qweight": checkpoint, "modelopt.weight": checkpoint} {
		file := must(weightfile.Read(path, weightfile.Selection{Tensor: tensor}))
		m := must(weightfile.Open(file))
		rows, cols, scheme := int64(m.Rows), int64(m.Cols), "quant="+string(m.Scheme)
		gemm := size{"m": inputs, "n": rows, "k": cols}
		if err := runAndCheck(t, buildOn(t, "gemm", gemm, file, scheme+" tensor_cores=1"), profile, 0); err != nil {
			t.Errorf("%s on tensor cores: %v", tensor, err)
		}
		for _, instance := range []*builtin.Instance{
			buildOn(t, "gemv", size{"rows": rows, "cols": cols}, file, fmt.Sprint(scheme, " block_x=4 batch=", inputs)),
			buildOn(t, "gemm", gemm, file, scheme+" block_x=8 block_y=4"),
		} {
			padded := instance.Args[3].Buffer.Bytes / 4 / inputs
			instance.Args[3].Buffer = kernel.Generated(ir.F32, inputs*padded, func(index int64) uint64 {
				if index%padded == index/padded*apart%cols {
					return ir.F32.Bits(1)
				}
				return 0
			})
			output := must(interp.RunGrid(t.Context(), compile.Compile(instance.Program, profile, 0), &instance.Launch, profile)).Contents(0)
			for i := range inputs * m.Rows {
				var want [1]float32
				m.Decode(i%m.Rows, i/m.Rows*apart%m.Cols, want[:])
				if got := ir.F32.Float(ir.F32.Load(output, i)); got != float64(want[0]) {
					t.Fatalf("%s in %s: element %d is %v, want %v", tensor, instance.Program.Name, i, got, want[0])
				}
			}
		}
	}
}

func TestAPackedFileKeepsItsBytesAndItsLoss(t *testing.T) {
	file, size := must(weightfile.Read(model, weightfile.Selection{Tensor: "q4_k"})), size{"rows": 8, "cols": 256}
	instance := buildOn(t, "gemv", size, file, "quant=q4_k")
	passed := (&kernel.Argument{Buffer: instance.Args[1].Buffer}).Data()
	if len(passed) != 8*144 || !bytes.Contains(must(os.ReadFile(model)), passed) || !strings.Contains(instance.Note, "an estimated 7.2%") {
		t.Errorf("the kernel reads %d bytes that are not the file's, or the note is wrong: %q", len(passed), instance.Note)
	}
	own, wider, other := errorsOf(t, "gemv", size, file, "quant=q4_k"), errorsOf(t, "gemv", size, file, "quant=fp16"), errorsOf(t, "gemv", size, file, "quant=q4_0")
	if math.Abs(own.Weights-0.072) > 1e-9 || math.Abs(own.Output-0.072) > 1e-9 || wider.Weights <= own.Weights || other.Weights < 0.08 {
		t.Errorf("the errors are %+v in the file's scheme, %+v in fp16 and %+v in q4_0", own, wider, other)
	}
}

func TestASampleFillsAnyNumberOfRows(t *testing.T) {
	file := must(weightfile.Read(model, weightfile.Selection{Tensor: "q4_k", SampleRows: 2}))
	want := buildOn(t, "gemv", size{"rows": 21, "cols": 256}, file, "quant=q6_k").Reference(t.Context())
	if len(want) != 21 || want[20] != want[0] || want[1] == want[0] {
		t.Errorf("got %v", want)
	}
}
