package quant

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"
)

func fromHex(t *testing.T, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestGroupedSchemesEqualGGUFBitForBit(t *testing.T) {
	var file struct {
		Input   string
		Schemes map[Scheme]struct{ Random, Decoded, Packed string }
	}
	text, err := os.ReadFile("testdata/gguf.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &file); err != nil || len(file.Schemes) != 7 {
		t.Fatal(len(file.Schemes), err)
	}
	input := make([]float32, len(file.Input)/8)
	FP32.DecodeRow(fromHex(t, file.Input), nil, input)
	for s, want := range file.Schemes {
		decoded := make([]float32, len(want.Decoded)/8)
		s.DecodeRow(fromHex(t, want.Random), []float32{1}, decoded)
		if bits, _, _ := roundTrip(FP32, decoded); hex.EncodeToString(bits) != want.Decoded {
			t.Errorf("%s decodes to\n%x, want\n%s", s, bits, want.Decoded)
		}
		if want.Packed == "" {
			continue
		}
		if data, _, _ := roundTrip(s, input); hex.EncodeToString(data) != want.Packed {
			t.Errorf("%s packs to\n%x, want\n%s", s, data, want.Packed)
		}
	}
}

// The figures are those of ggml's reference quantisers, on 2^18 normal values of the same deviation.
func TestKQuantsLoseWhatGGMLDoes(t *testing.T) {
	values := normalRow(1<<17, 0.02)
	for s, want := range map[Scheme]float64{Q4_K: 0.0715, Q5_K: 0.0361, Q6_K: 0.0178} {
		_, _, decoded := roundTrip(s, values)
		loss := relativeError(decoded, values)
		t.Logf("%s loses %.4f", s, loss)
		if loss < 0.96*want || loss > 1.02*want {
			t.Errorf("%s loses %.4f, and in ggml %.4f", s, loss, want)
		}
	}
}

func TestAMatrixHasTheSizeOfItsFile(t *testing.T) {
	for s, want := range map[Scheme]int64{
		FP16: 2 << 24, Int8: 1<<24 + 4*4096, Q4_K: 9_437_184, Q6_K: 13_762_560, NVFP4: 9_437_188,
		AWQ: 4*4096*512 + 2*32*4096 + 4*32*512, // qweight, scales and qzeros
	} {
		if got := s.MatrixBytes(4096, 4096); got != want {
			t.Errorf("%s takes %d bytes, want %d", s, got, want)
		}
	}
	if Q4_K.Fits(896) || !AWQ.Fits(896) || Q4_K.MatrixBytes(1, 896) != 4*144 {
		t.Error("a row of 896 must fit groups of 128, and be padded to blocks of 256")
	}
}

func TestTypicalErrorsAreThoseOfNormalWeights(t *testing.T) {
	values := normalRow(16*4096, 0.02)
	for _, name := range Names() {
		var loss Loss
		for row := range slices.Chunk(values, 4096) {
			_, _, decoded := roundTrip(Scheme(name), row)
			loss.AddRow(decoded, row)
		}
		got, want := *loss.Relative(), Scheme(name).TypicalError()
		if isOriginal := Scheme(name).RowBytes(256) >= 512; isOriginal != (want == 0) || !isOriginal && math.Abs(got-want) > 0.03*want {
			t.Errorf("%s loses %.4f, and its typical error is %v", name, got, want)
		}
	}
}
