package source

import (
	"bytes"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/safetensors"
	"github.com/warpsweep/warpsweep/sweep"
)

const packedCheckpoint = "../tensorfile/testdata/packed.safetensors"

func withCheckpoint(t *testing.T, argument string) (files, []byte) {
	t.Helper()
	data, err := os.ReadFile(packedCheckpoint)
	if err != nil {
		t.Fatal(err)
	}
	all := withArgs("{name: w, file: m.safetensors, "+argument+"}, {name: s, scales_of: w}, {name: z, zeros_of: w}", "")
	all["m.safetensors"] = string(data)
	return all, data
}

func TestAKernelGetsTheThreeArraysThatAWQAndGPTQWrite(t *testing.T) {
	checkpoint, err := safetensors.Open(packedCheckpoint)
	if err != nil {
		t.Fatal(err)
	}
	for _, scheme := range []string{"awq", "gptq"} {
		all, file := withCheckpoint(t, "type: quant, tensor: "+scheme+".qweight")
		in := instance(t, all, sweep.Param{Name: "quant", Value: scheme})
		for i, part := range []string{".qweight", ".scales", ".qzeros"} {
			tensor, err := checkpoint.Tensor(scheme + part)
			if err != nil || !bytes.Equal(in.Args[i].Data(), file[tensor.Offset:][:tensor.Bytes]) {
				t.Errorf("%s%s differs from the file's: %v", scheme, part, err)
			}
		}
		if _, note := in.EarlierLoss(); math.Abs(*in.WeightError()-0.1) > 1e-9 || !strings.Contains(note, "an estimated 10%") {
			t.Errorf("%s has the error %v, and the note %q", scheme, *in.WeightError(), note)
		}
		if other := instance(t, all, sweep.Param{Name: "quant", Value: "q4_0"}); *other.WeightError() < 0.105 || other.Args[2].DataBytes() != 0 {
			t.Errorf("packed again, %s has the error %v and %d bytes of zero points", scheme, *other.WeightError(), other.Args[2].DataBytes())
		}
	}
}

func TestATensorThatDoesNotSuitItsArgumentIsRefused(t *testing.T) {
	for argument, phrase := range map[string]string{
		"type: f32, tensor: awq.qweight":              "tensor is for an argument of type quant",
		"type: quant, tensor: awq.qweight, cols: 128": "has rows of 256 values, and cols is 128",
	} {
		all, _ := withCheckpoint(t, argument)
		_, err := open(t, all)
		wantError(t, err, phrase)
	}
}

func TestOnlyAKernelThatSeesItsSchemeCanRunInAnother(t *testing.T) {
	for text, want := range map[string]bool{"": false, "#if quant == QUANT_Q4_K\n#endif": true, "int n = QUANT_BLOCK_BYTES;": true} {
		all := withArgs("{name: w, type: quant, count: 256}", "space: {quant: q4_k}")
		all["k.cu"] = text + "\n" + all["k.cu"]
		if k, err := open(t, all); err != nil || k.SeesScheme() != want {
			t.Errorf("with %q, want %v: %v", text, want, err)
		}
	}
}
