package weightfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/gguf"
)

const model, checkpoint = "../testdata/model-00001-of-00002.gguf", "../testdata/packed.safetensors"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(path string, s Selection) *Matrix { return must(Open(must(Read(path, s)))) }

func decoded(m *Matrix, row int) []float32 {
	values := make([]float32, m.Cols)
	m.Decode(row, 0, values)
	return values
}

// copied returns a copy of a file in a folder of its own, with one text replaced.
func copied(t *testing.T, path, old, replacement string) string {
	t.Helper()
	data, to := must(os.ReadFile(path)), filepath.Join(t.TempDir(), "m"+filepath.Ext(path))
	if err := os.WriteFile(to, bytes.Replace(data, []byte(old), []byte(replacement), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	return to
}

func TestEveryPackingDecodesAsItsOwnLibraryDoes(t *testing.T) {
	for _, c := range []struct {
		path, tensor   string
		scheme, origin quant.Scheme
		digest         string
	}{
		{model, "q4_k", quant.Q4_K, quant.Q4_K, "939e5989ccb3101f"},
		{model, "q5_k", quant.Q5_K, quant.Q5_K, "209252d04c266643"},
		{model, "q6_k", quant.Q6_K, quant.Q6_K, "d1ef7bfcbda3084a"},
		{model, "experts", quant.Q5_0, quant.Q5_0, "e6f72520dfdb6e07"},
		{model, "bf16", quant.BF16, quant.BF16, "6ea87bc35c099dbd"},
		{checkpoint, "awq.qweight", quant.AWQ, quant.AWQ, "702e5f4491ca7495"},
		{checkpoint, "gptq.qweight", quant.GPTQ, quant.GPTQ, "b459ec289c7261b4"},
		{checkpoint, "act_order.qweight", quant.GPTQ, quant.GPTQ, "e1b012d8a3f1e6b1"},
		{checkpoint, "groups_of_32.qweight", quant.FP32, quant.GPTQ, "a4c3e466fa754b24"},
		{checkpoint, "whole_rows.qweight", quant.GPTQ, quant.GPTQ, "76168ce916b2cb28"},
		{checkpoint, "modelopt.weight", quant.NVFP4, quant.NVFP4, "978320bf58540ad0"},
		{checkpoint, "compressed.weight_packed", quant.NVFP4, quant.NVFP4, "acf5f433606d9699"},
		{checkpoint, "experts", quant.BF16, quant.BF16, "e2fe218371c2adc4"},
	} {
		s := Selection{Tensor: c.tensor}
		if c.tensor == "experts" {
			s.Expert = 1
		}
		m, hash := read(c.path, s), sha256.New()
		for row := range m.Rows {
			for _, x := range decoded(m, row) {
				_ = binary.Write(hash, binary.LittleEndian, x+0) // a hash cannot fail, and the sum drops a zero's sign
			}
		}
		if got := fmt.Sprintf("%.8x", hash.Sum(nil)); got != c.digest || m.Scheme != c.scheme || m.Origin != c.origin {
			t.Errorf("%s is %+v with the digest %s, want %+v", c.tensor, m.Header, got, c)
		}

		s.SampleRows = 2
		sample := read(c.path, s)
		part := make([]float32, 20)
		sample.Decode(3, 5, part)
		if sample.Rows != m.Rows || !slices.Equal(part, decoded(m, m.Rows/2)[5:25]) {
			t.Errorf("row 3 of a sample of two of %s is not its middle row", c.tensor)
		}
	}
}

func TestTheSecondGPTQFormatHasTrueZeroPoints(t *testing.T) {
	path := copied(t, checkpoint, "", "")
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), "config.json"), []byte(`{"quantization_config": {"checkpoint_format": "gptq_v2"}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	var blocks [2]quant.Block
	for i, from := range []string{checkpoint, path} {
		data, _ := read(from, Selection{Tensor: "gptq.qweight"}).row(0)
		quant.GPTQ.Grouping().Unpack(data, &blocks[i])
	}
	if first, second := blocks[0].Groups[0].Zero, blocks[1].Groups[0].Zero; first != second+1 {
		t.Errorf("the zero point is %d in the first format and %d in the second", first, second)
	}
}

func TestWhatCannotBeUsedSaysWhy(t *testing.T) {
	q4k, _ := must(gguf.Open(model)).Tensor("q4_k")
	firstScale := string(must(os.ReadFile(model))[q4k.Offset:][:8])
	for _, c := range []struct {
		path string
		Selection
		want string
	}{
		{model, Selection{Tensor: "q3_k"}, "tensor type Q3_K, which cannot be decoded here"},
		{model, Selection{Tensor: "q4k"}, `did you mean "q4_k"`},
		{model, Selection{Tensor: "norm"}, "must be a matrix"},
		{model, Selection{Tensor: "experts", Expert: 2}, "no expert 2"},
		{model, Selection{Tensor: "q4_k", Transpose: true}, "leave out transpose"},
		{copied(t, model, firstScale, "\x00\x7c"+firstScale[2:]), Selection{Tensor: "q4_k"}, "must be finite"},
		{checkpoint, Selection{Tensor: "awq.qzeros"}, `the type "I32"`},
		{copied(t, checkpoint, "awq.scales", "awq.scalez"), Selection{Tensor: "awq.qweight"}, `no tensor "awq.scales"`},
		{copied(t, checkpoint, `"shape":[256,4]`, `"shape":[128,8]`), Selection{Tensor: "awq.qweight"}, "only 4 bits"},
		{copied(t, checkpoint, `"shape":[256,4]`, `"shape":[999,4]`), Selection{Tensor: "awq.qweight"}, "header is damaged"},
	} {
		if _, err := Read(c.path, c.Selection); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func FuzzWhatOpensCanBeDecoded(f *testing.F) {
	f.Add(must(Read(model, Selection{Tensor: "experts", SampleRows: 1})))
	f.Add(must(Read(checkpoint, Selection{Tensor: "modelopt.weight", SampleRows: 1})))
	f.Fuzz(func(t *testing.T, file []byte) {
		if m, err := Open(file); err == nil && len(decoded(m, m.Rows-1)) == 0 {
			t.Errorf("%+v has no values", m.Header)
		}
	})
}
