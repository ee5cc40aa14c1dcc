package quant

import "math"

// A Loss builds a relative RMS error from sums of squares.
type Loss struct{ errorSquares, exactSquares float64 }

// Add counts one value.
func (l *Loss) Add(got, want float64) {
	l.errorSquares += float64((got - want) * (got - want))
	l.exactSquares += float64(want * want)
}

// AddRow counts a decoded row against the exact one.
func (l *Loss) AddRow(decoded, exact []float32) {
	for i, want := range exact {
		l.Add(float64(decoded[i]), float64(want))
	}
}

// AddSample counts what a sample lost, as if for weight times as many values.
func (l *Loss) AddSample(sample Loss, weight float64) {
	l.errorSquares += float64(sample.errorSquares * weight)
	l.exactSquares += float64(sample.exactSquares * weight)
}

// AddEarlier counts a relative error that the exact values already had, as independent of the rest.
func (l *Loss) AddEarlier(relative float64) {
	l.errorSquares += float64(relative * relative * l.exactSquares)
}

// WithEarlier is [Loss.AddEarlier] for a relative error that is already measured, or nil.
func WithEarlier(measured *float64, relative float64) *float64 {
	if measured == nil || relative == 0 {
		return measured
	}
	return new(math.Sqrt(float64(*measured**measured) + float64(relative*relative)))
}

// TypicalError is the relative RMS error of the scheme on rows of 4,096 normally distributed weights.
// It is 0 for the floats that models are trained in, since those are the originals.
func (s Scheme) TypicalError() float64 { return typicalErrors[s] }

var typicalErrors = map[Scheme]float64{
	FP8E4M3: 0.026, Int8: 0.0087, Q8_0: 0.0054, Q4_0: 0.086, NF4: 0.092, MXFP4: 0.115, Q4_1: 0.078, Q5_0: 0.043, Q5_1: 0.038,
	Q4_K: 0.072, Q5_K: 0.036, Q6_K: 0.0175, AWQ: 0.1, GPTQ: 0.1, NVFP4: 0.095,
}

// Relative is nil where the error has no meaning, as when the exact values are all zero and the others are not.
func (l Loss) Relative() *float64 {
	if l.errorSquares == 0 {
		return new(0.0)
	}
	if ratio := math.Sqrt(l.errorSquares / l.exactSquares); !math.IsNaN(ratio) && !math.IsInf(ratio, 0) {
		return &ratio
	}
	return nil
}
