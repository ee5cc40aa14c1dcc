package quant

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/x448/float16"
)

func roundTrip(s Scheme, values []float32) (data []byte, scales, decoded []float32) {
	data = slices.Repeat([]byte{0xa5}, s.RowBytes(len(values)))
	scales, decoded = make([]float32, s.RowScales(len(values))), make([]float32, len(values))
	s.PackRow(values, data, scales)
	s.DecodeRow(data, scales, decoded)
	return data, scales, decoded
}

func normalRow(cols int, deviation float64) []float32 {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float32, cols)
	for i := range values {
		values[i] = float32(random.NormFloat64() * deviation)
	}
	return values
}

func relativeError(got, want []float32) float64 {
	var lost, all float64
	for i, x := range want {
		lost += math.Pow(float64(got[i])-float64(x), 2)
		all += math.Pow(float64(x), 2)
	}
	return math.Sqrt(lost / all)
}

func TestBytesAndValuesEqualThoseOfGGUFAndMLDtypes(t *testing.T) {
	type vector struct {
		Packed  string `json:"packed_hex"`
		Decoded []float32
	}
	var file struct {
		Input      []float32
		FP16, BF16 vector
		Q8         vector `json:"q8_0"`
		Q4         vector `json:"q4_0"`
		FP8        vector `json:"fp8_e4m3_unscaled"`
	}
	text, err := os.ReadFile("testdata/vectors.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &file); err != nil {
		t.Fatal(err)
	}
	for s, want := range map[Scheme]vector{FP16: file.FP16, BF16: file.BF16, Q8_0: file.Q8, Q4_0: file.Q4, FP8E4M3: file.FP8} {
		input := file.Input
		if s == FP8E4M3 {
			input = append(slices.Clone(input), maxE4M3) // makes the scale 1
		}
		data, _, decoded := roundTrip(s, input)
		if got := hex.EncodeToString(data[:s.RowBytes(len(file.Input))]); got != want.Packed {
			t.Errorf("%s packs to\n%s, want\n%s", s, got, want.Packed)
		}
		for i, x := range want.Decoded {
			if math.Float32bits(decoded[i]) != math.Float32bits(x) {
				t.Fatalf("%s decodes element %d to %g, want %g", s, i, decoded[i], x)
			}
		}
	}
}

func TestFP16RoundsAsTheLibraryDoesAroundEveryTie(t *testing.T) {
	for bits := uint32(0); bits <= math.Float32bits(maxFP16); bits += 1 << 12 {
		for _, near := range []uint32{bits, bits + 1, max(bits, 1) - 1, bits | signBit} {
			x, data := math.Float32frombits(near), [2]byte{}
			putFP16(data[:], x)
			if got, want := uint16(data[0])|uint16(data[1])<<8, float16.Fromfloat32(x).Bits(); got != want {
				t.Fatalf("%g gives %#x, want %#x", x, got, want)
			}
		}
	}
}

func TestE4M3KeepsEveryCodeAndRoundsTiesToEven(t *testing.T) {
	for code := byte(0); code < 0x7e; code++ {
		x, next := DecodeE4M3(code), DecodeE4M3(code+1)
		if encodeE4M3(x) != code || encodeE4M3(-x) != code|0x80 || encodeE4M3((x+next)/2) != code+code&1 {
			t.Errorf("code %#x, of value %g, does not survive", code, x)
		}
	}
	if DecodeE4M3(0x7e) != 448 || encodeE4M3(1e9) != 0x7e || !math.IsNaN(float64(DecodeE4M3(0xff))) {
		t.Error("the top of the range is wrong")
	}
}

func TestCodebooksChooseTheFirstNearestCode(t *testing.T) {
	for _, book := range []struct {
		codes   [16]float32
		top     float32
		nearest func(float32) byte
	}{
		{NF4Codes(), 1, func(x float32) byte { return nearestNF4(nf4Cells(), x) }},
		{mxfp4Codes(), 8, nearestMXFP4},
	} {
		for x := -book.top; x <= book.top; x += 0x1p-12 {
			want := 0
			for i, code := range book.codes {
				if math.Abs(float64(code)-float64(x)) < math.Abs(float64(book.codes[want])-float64(x)) {
					want = i
				}
			}
			if got := book.nearest(x); int(got) != want {
				t.Fatalf("%g takes code %d, want %d", x, got, want)
			}
		}
	}
}

func TestLayoutsWithoutPublishedVectors(t *testing.T) {
	for _, c := range []struct {
		scheme Scheme
		values map[int]float32
		bytes  string
		scales []float32
	}{
		{FP32, map[int]float32{0: -2}, "000000c0", nil},
		{Int8, map[int]float32{0: -254, 1: 5, 2: 7}, "81020400", []float32{2}},
		{FP8E4M3, map[int]float32{0: -896, 1: 2}, "fe3800", []float32{2}},
		{NF4, map[int]float32{0: 3, 1: -3, 3: 1}, "f07b77", []float32{3}},
		{MXFP4, map[int]float32{0: 24, 16: -2, 1: 4}, "819702", nil},
	} {
		values := make([]float32, 64)
		for i, x := range c.values {
			values[i] = x
		}
		data, scales, _ := roundTrip(c.scheme, values)
		if got := hex.EncodeToString(data); !strings.HasPrefix(got, c.bytes) || !slices.Equal(scales, c.scales) {
			t.Errorf("%s gives %s and %v, want %s... and %v", c.scheme, got, scales, c.bytes, c.scales)
		}
	}
}

func TestEachSchemeLosesWhatItsWidthSuggests(t *testing.T) {
	values := normalRow(4096, 0.02)
	wanted := map[Scheme]struct {
		bytes int
		loss  float64
	}{
		FP32: {16384, 0}, FP16: {8192, 2.1e-4}, BF16: {8192, 1.7e-3}, FP8E4M3: {4096, 0.026}, Int8: {4096, 0.009},
		Q8_0: {4352, 0.0054}, Q4_0: {2304, 0.086}, NF4: {2048, 0.092}, MXFP4: {2176, 0.115},
		Q4_1: {2560, 0.078}, Q5_0: {2816, 0.043}, Q5_1: {3072, 0.038}, Q4_K: {2304, 0.071}, Q5_K: {2816, 0.036}, Q6_K: {3360, 0.018},
		AWQ: {2176, 0.1}, GPTQ: {2176, 0.1}, NVFP4: {2304, 0.095},
	}
	for _, name := range Names() {
		s, want := Scheme(name), wanted[Scheme(name)]
		data, _, decoded := roundTrip(s, values)
		loss := relativeError(decoded, values)
		t.Logf("%s loses %.2g", s, loss)
		if len(data) != want.bytes || math.Abs(loss-want.loss) > want.loss/5 {
			t.Errorf("%s takes %d bytes and loses %g, want %+v", s, len(data), loss, want)
		}
	}
}

func TestExtremeRowsDecodeFiniteAndNoWorseThanZeros(t *testing.T) {
	for _, name := range Names() {
		for _, size := range []float32{0, 1e-45, 3e-43, 1e-39, 1e-37, 1e-9, 7e4, 6e5, 1e7, 1e30, math.MaxFloat32} {
			values := make([]float32, 256)
			for i := range values {
				values[i] = size * (float32(i%9-4) / 4)
			}
			_, _, decoded := roundTrip(Scheme(name), values)
			slack := 0.0
			if g := Scheme(name).Grouping(); g != nil && g.HasMin {
				slack = float64(size) / 8 // zero itself has no code
			}
			for i, x := range values {
				if lost := math.Abs(float64(decoded[i]) - float64(x)); !(lost <= max(math.Abs(float64(x)), slack)) {
					t.Fatalf("%s turns %g into %g", name, x, decoded[i])
				}
			}
		}
	}
}

func TestFP32ScalesKeepTheirAccuracyAtAnyMagnitude(t *testing.T) {
	for _, s := range []Scheme{Int8, FP8E4M3, NF4} {
		for _, deviation := range []float64{1e-41, 5e37} {
			values := normalRow(256, deviation)
			if _, _, decoded := roundTrip(s, values); !(relativeError(decoded, values) < 0.11) {
				t.Errorf("%s loses %g at %g", s, relativeError(decoded, values), deviation)
			}
		}
	}
}

func TestParseKnowsEveryNameAndSuggestsTheNearest(t *testing.T) {
	for _, name := range Names() {
		if s, err := Parse(name); err != nil || string(s) != name {
			t.Errorf("Parse(%q) = %q, %v", name, s, err)
		}
	}
	if _, err := Parse("q40"); err == nil || !strings.Contains(err.Error(), `"q4_0"`) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkMatrix packs and decodes 4096x4096 weights.
func BenchmarkMatrix(b *testing.B) {
	const size = 4096
	values := normalRow(size*size, 0.02)
	for _, name := range Names() {
		b.Run(name, func(b *testing.B) {
			s := Scheme(name)
			data, scales, decoded := roundTrip(s, values[:size])
			for b.Loop() {
				for row := range slices.Chunk(values, size) {
					s.PackRow(row, data, scales)
					s.DecodeRow(data, scales, decoded)
				}
			}
		})
	}
}
