package source

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/sweep"
)

func TestEachFillGivesItsValues(t *testing.T) {
	all := withArgs(`{name: a, type: f16, count: 2, fill: zero}, {name: b, type: i16, count: 2, fill: -3}, {name: c, type: u64, count: 3, fill: index},
  {name: d, type: f64, value: 0.1}, {name: e, type: i8, file: e.npy}, {name: f, type: f32, file: f.npy}`, "")
	all["e.npy"], all["f.npy"] = npyFile("<i4", "2,", []int32{-128, 7}), npyFile("<f8", "1, 2", []float64{0.5, math.Inf(1)})
	for i, want := range [][]float64{{0, 0}, {-3, -3}, {0, 1, 2}, {0.1}, {-128, 7}, {0.5, math.Inf(1)}} {
		if value := instance(t, all).Args[i]; !slices.Equal(numbers(value), want) {
			t.Errorf("%s holds %v, want %v", value.Name, numbers(value), want)
		}
	}
}

func TestRandomValuesCoverTheirRangeAndCanBeMadeInParts(t *testing.T) {
	in := instance(t, withArgs(`{name: a, type: f32, count: 9000, fill: random}, {name: b, type: i32, count: 9000, fill: random},
  {name: c, type: i8, count: 9000, fill: random, range: [-4, 4]}`, ""))
	for i, bounds := range [][2]float64{{-1, 1}, {0, 8999}, {-4, 3}} {
		value, width := in.Args[i], bounds[1]-bounds[0]
		all, mean := numbers(value), 0.0
		for _, x := range all {
			mean += x / float64(len(all))
		}
		low, high := slices.Min(all)-bounds[0], bounds[1]-slices.Max(all)
		if low < 0 || high < 0 || low+high > width/100 || math.Abs(mean-bounds[0]-width/2) > width/50 {
			t.Errorf("%s runs from %v to %v, with mean %v", value.Name, slices.Min(all), slices.Max(all), mean)
		}
		page := make([]byte, 4096)
		if value.Buffer.Fill(4096, page); !bytes.Equal(page, value.Data()[4096:8192]) {
			t.Errorf("the second page of %s depends on the first", value.Name)
		}
	}
}

func TestAnArgumentThatNoPointCanHaveIsAFaultInTheFile(t *testing.T) {
	for args, phrase := range map[string]string{
		"{name: a, type: u8, value: 256}":                               "from 0 to 255",
		"{name: a, type: i32, value: 1.5}":                              "does not fit",
		"{name: a, type: f32, count: 3, file: f.npy}":                   "f.npy holds 2 values, and the count is 3",
		"{name: a, type: f32, count: 3, expected: f.npy}":               "f.npy holds 2 values, and the count is 3",
		"{name: a, type: i32, file: f.npy}":                             "holds floats",
		"{name: a, type: quant, file: f.npy}":                           "only finite values",
		"{name: a, type: f64, file: k.cu}":                              "values of 8 bytes",
		"{name: a, type: u64, file: negative.npy}":                      "element 0: -1 does not fit",
		"{name: a, type: i64, file: unsigned.npy}":                      "element 0: 1.8446744073709552e+19 does not fit",
		"{name: a, type: f32, file: x.CSV}":                             "a .csv file does not hold raw values",
		"{name: a, type: f16, value: 70000}":                            "holds up to 65504",
		"{name: a, type: f16, file: big}":                               "big: element 1: 1e+06 does not fit",
		"{name: a, type: f16, count: 1, fill: random, range: [0, 1e6]}": "beyond its type",
		"{name: a, type: f32, file: gone.npy}":                          "no such file",
		"{name: a, type: quant, count: 100, cols: 64}":                  "whole number of rows",
		"{name: a, type: u8, count: 1, fill: random, range: [0, 257]}":  "beyond its type",
		"{name: a, type: f32, count: 1, fill: random, range: [1, 1.0]}": "is empty",
	} {
		all := withArgs(args, "")
		all["f.npy"] = npyFile("<f4", "2,", []float32{1, float32(math.NaN())})
		all["negative.npy"], all["unsigned.npy"] = npyFile("<i8", "1,", []int64{-1}), npyFile("<u8", "1,", []int64{-1})
		all["big"], all["x.CSV"] = npyFile("<f4", "2,", []float32{1, 1e6}), "1,2\n"
		_, err := open(t, all)
		wantError(t, err, phrase)
		wantError(t, err, "sweep.yaml:1: argument a: ")
	}
}

func TestPackedWeightsDecodeToWithinTheirWeightError(t *testing.T) {
	const rows, cols = 5, 1024
	all := withArgs("{name: s, scales_of: w}, {name: w, type: quant, count: 5120, cols: 1024, fill: random}", "")
	exact := numbers(kernel.Argument{Type: ir.F32, Buffer: instance(t, all).Args[1].Buffer})
	for _, name := range quant.Names() {
		if quant.Scheme(name).Interleaves() {
			continue // their arrays are not rows, and have a test of their own
		}
		in, scheme := instance(t, all, sweep.Param{Name: "quant", Value: name}), quant.Scheme(name)
		scales, decoded := make([]float32, rows*scheme.RowScales(cols)), make([]float32, cols)
		if _, err := binary.Decode(in.Args[0].Data(), binary.LittleEndian, scales); err != nil {
			t.Fatal(err)
		}
		var wrong, right float64
		for row := range rows {
			scheme.DecodeRow(in.Args[1].Data()[row*scheme.RowBytes(cols):], scales[row*scheme.RowScales(cols):], decoded)
			for col, x := range decoded {
				want := exact[row*cols+col]
				wrong, right = wrong+math.Pow(float64(x)-want, 2), right+want*want
			}
		}
		got, want := *in.WeightError(), math.Sqrt(wrong/right)
		if math.Abs(got-want) > 1e-9 || got > 0.2 || (got == 0) != (scheme == quant.FP32) {
			t.Errorf("%s: the error is %v, and decoding gives %v", name, got, want)
		}
	}
}

func TestARowMustHoldWholeBlocksOfItsScheme(t *testing.T) {
	k, err := open(t, withArgs("{name: w, type: quant, count: 96, fill: random}", "space: {quant: [q4_0, nf4]}"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = k.Instance(sweep.Config{{Name: "quant", Value: "nf4"}})
	wantError(t, err, "nf4 packs blocks of 64 values, and a row has 96")
}
