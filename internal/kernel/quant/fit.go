package quant

import "math"

// A fit tries a few spacings of the codes near the one that just spans the values, and improves each by least squares.
// ggml tries some twenty, and favours large values. These few reach its RMS error.

// fitWithMin returns the scale and minimum, neither negative, for values as scale*code - minimum with codes up to top.
func fitWithMin(values []float32, top int) (scale, minimum float64) {
	low32, high32 := bounds(values)
	low, high := min(float64(low32), 0), float64(high32)
	if high <= low {
		return 0, -low
	}
	var sumX float64
	for _, x := range values {
		sumX += float64(x)
	}
	scale, minimum = (high-low)/float64(top), -low
	count, best := float64(len(values)), math.Inf(-1)
	for _, extraCodes := range [...]float64{-0.7, -0.35, 0, 0.3, 0.6, 0.9} {
		inverse := (float64(top) + extraCodes) / (high - low)
		sumQ, sumQQ, sumQX := codeSums(values, inverse, -float64(low*inverse), top, 0)
		spread := float64(count*sumQQ) - float64(sumQ*sumQ)
		if spread == 0 {
			continue
		}
		slope := (float64(count*sumQX) - float64(sumQ*sumX)) / spread
		intercept := (sumX - float64(slope*sumQ)) / count
		if intercept > 0 {
			slope, intercept = sumQX/sumQQ, 0
		}
		// The squared error is the values' own squares less this.
		explained := float64(slope*sumQX) + float64(intercept*sumX)
		if explained > best {
			scale, minimum, best = slope, -intercept, explained
		}
	}
	return scale, minimum
}

// fitAroundZero returns the scale for values as scale*(code-zero). The largest takes code 0, which has no opposite.
func fitAroundZero(values []float32, zero int) (scale float64) {
	largest, best := float64(signedAbsMax(values)), 0.0
	if largest == 0 {
		return 0
	}
	for _, extraCodes := range [...]float64{-0.9, -0.6, -0.3, 0, 0.3} {
		_, sumQQ, sumQX := codeSums(values, -(float64(zero)+extraCodes)/largest, float64(zero), 2*zero-1, zero)
		slope := sumQX / sumQQ
		explained := float64(slope * sumQX)
		if explained > best {
			scale, best = slope, explained
		}
	}
	return scale
}

// codeSums rounds each x*inverse+shift to a code, and sums q = code-zero, its square, and its product with x.
func codeSums(values []float32, inverse, shift float64, top, zero int) (sumQ, sumQQ, sumQX float64) {
	var total, squares int
	for _, value := range values {
		x := float64(value)
		q := min(max(int(float64(x*inverse)+(shift+0.5)), 0), top) - zero
		total += q
		squares += q * q
		sumQX += float64(x * float64(q))
	}
	return float64(total), float64(squares), sumQX
}
