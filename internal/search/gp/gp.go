// Package gp is Gaussian process regression for rough functions of discrete parameters.
//
// Covariance falls with a weighted sum of absolute differences, not of squares, since a kernel's
// time jumps between neighbouring values. Each feature also has an effect of its own, which holds
// however much the others differ. The results are the same, bit for bit, on every
// processor, which is why the linear algebra is not a library's.
package gp

import "math"

// The variances that fitting starts from.
const (
	expectedSignal = 1
	expectedNoise  = 0.004
	// expectedEffect is that of a feature's own effect, for each unit of its weight.
	expectedEffect = 0.1
)

// A Feature is one coordinate of the inputs. Two values differ by at most 1, so whole numbers serve as categories.
type Feature struct {
	// Weight is how much a difference is expected to matter. Fitting starts there.
	Weight float64
	// The output is expected to rise by Slope, give or take SlopeDeviation, for each unit of the feature.
	Slope, SlopeDeviation float64
}

// A Process is a fitted Gaussian process.
type Process struct {
	features []Feature
	trends   []int // the features that have a slope
	inputs   [][]float64
	// scales has the features' weights, then the variances of the signal, of the noise, and of each feature's own effect.
	scales       []float64
	factor       triangle
	coefficients []float64
}

// Fit takes outputs of about unit variance around 0, and learns how much each feature matters.
func Fit(features []Feature, inputs [][]float64, outputs []float64) *Process {
	p := &Process{features: features, inputs: inputs, factor: newTriangle(len(inputs)), coefficients: make([]float64, len(inputs))}
	for f, feature := range features {
		p.scales = append(p.scales, feature.Weight)
		if feature.SlopeDeviation > 0 {
			p.trends = append(p.trends, f)
		}
	}
	p.scales = append(p.scales, expectedSignal, expectedNoise)
	for _, feature := range features {
		p.scales = append(p.scales, Mul(feature.Weight, expectedEffect))
	}
	p.learn(outputs)
	return p
}

func (p *Process) signal() float64    { return p.scales[len(p.features)] }
func (p *Process) noise() float64     { return p.scales[len(p.features)+1] }
func (p *Process) effects() []float64 { return p.scales[len(p.features)+2:] }

// condition factors the covariances under the present scales. It leaves the inputs' similarity in a triangle.
func (p *Process) condition(outputs []float64, similarity triangle) {
	for i, a := range p.inputs {
		for j, b := range p.inputs[:i+1] {
			p.factor[i][j], similarity[i][j] = p.compare(a, b)
		}
		p.factor[i][i] += p.noise()
		p.coefficients[i] = outputs[i] - p.expected(a)
	}
	p.factor.factor()
	p.factor.solve(p.coefficients)
	p.factor.solveTransposed(p.coefficients)
}

// difference is at most 1. It compares bits, which have the order of the positive
// numbers that they stand for, since a branch here would be mispredicted half the time.
func difference(a, b float64) float64 {
	const sign, one = 1 << 63, 0x3ff << 52
	return math.Float64frombits(min(math.Float64bits(a-b)&^sign, one))
}

func eighthPower(x float64) float64 {
	x *= x
	x *= x
	return Mul(x, x)
}

// compare also returns the eighth root of the signal's correlation, which is close to exp(-distance) but cheaper.
func (p *Process) compare(a, b []float64) (covariance, similarity float64) {
	var distance float64
	covariance = 1 // which leaves the mean level to be learnt
	b, weights, effects := b[:len(a)], p.scales[:len(a)], p.effects()[:len(a)]
	for f, weight := range weights {
		apart := difference(a[f], b[f])
		distance += Mul(weight, apart)
		covariance += Mul(effects[f], 1-apart)
	}
	for _, f := range p.trends {
		covariance += Mul(p.features[f].SlopeDeviation*p.features[f].SlopeDeviation, a[f]*b[f])
	}
	similarity = 8 / (8 + distance)
	return covariance + Mul(p.signal(), eighthPower(similarity)), similarity
}

func (p *Process) covariance(a, b []float64) float64 {
	covariance, _ := p.compare(a, b)
	return covariance
}

func (p *Process) expected(x []float64) (output float64) {
	for _, f := range p.trends {
		output += Mul(p.features[f].Slope, x[f])
	}
	return output
}

// Mean predicts the output. It also returns the position of the most similar input.
func (p *Process) Mean(x []float64) (mean float64, nearest int) {
	mean, highest := p.expected(x), 0.0
	for i, input := range p.inputs {
		covariance, similarity := p.compare(x, input)
		mean += Mul(p.coefficients[i], covariance)
		if similarity > highest {
			nearest, highest = i, similarity
		}
	}
	return mean, nearest
}

// A Forecast is what a process predicts for some candidates.
type Forecast struct {
	Means     []float64
	variances []float64
	model     *Process
	inputs    [][]float64
	// explained holds each candidate's covariances with what is known, divided by the factor.
	explained [][]float64
}

// Forecast costs the square of the number of inputs for each candidate, where [Process.Mean] is linear in it.
func (p *Process) Forecast(candidates [][]float64) *Forecast {
	f := &Forecast{model: p, inputs: candidates}
	for _, x := range candidates {
		v := make([]float64, len(p.inputs), len(p.inputs)+4)
		for i, input := range p.inputs {
			v[i] = p.covariance(x, input)
		}
		f.Means = append(f.Means, p.expected(x)+dot(v, p.coefficients))
		p.factor.solve(v)
		f.explained, f.variances = append(f.explained, v), append(f.variances, p.covariance(x, x)+p.noise()-dot(v, v))
	}
	return f
}

// Deviation is the standard deviation of a candidate's output.
func (f *Forecast) Deviation(candidate int) float64 {
	return math.Sqrt(max(f.variances[candidate], 1e-9))
}

// Assume takes a candidate to have come out as predicted, which leaves less to learn from those like it.
func (f *Forecast) Assume(chosen int) {
	known, deviation := f.explained[chosen], f.Deviation(chosen)
	for i, x := range f.inputs {
		shared := (f.model.covariance(x, f.inputs[chosen]) - dot(known, f.explained[i])) / deviation
		f.explained[i] = append(f.explained[i], shared)
		f.variances[i] -= Mul(shared, shared)
	}
}

// Improvement is the amount by which a candidate is expected to exceed a value. It takes the
// output to be logistic, whose tails suit kernels better than the normal's.
func (f *Forecast) Improvement(candidate int, over float64) float64 {
	const steepness = 1.7 // at which the two are closest
	scale := f.Deviation(candidate) / steepness
	z := (f.Means[candidate] - over) / scale
	if z < -5 {
		return Mul(scale, Exp(z))
	}
	return Mul(scale, Log(1+Exp(z)))
}
