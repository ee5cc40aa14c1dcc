package gp

import "slices"

const (
	rounds    = 7
	firstStep = 0.4
	// spread is how far a scale's logarithm is expected to be from where it starts.
	spread = 1.5
)

// learn climbs the posterior density of the scales' logarithms, by steps that
// grow while a slope keeps its sign and shrink when it does not.
func (p *Process) learn(outputs []float64) {
	start, similarity := slices.Clone(p.scales), newTriangle(len(p.inputs))
	moved, steps := make([]float64, len(start)), make([]float64, len(start))
	for range rounds {
		p.condition(outputs, similarity)
		for s, slope := range p.gradient(similarity) {
			slope -= moved[s] / (spread * spread)
			switch {
			case steps[s] == 0 && slope < 0:
				steps[s] = -firstStep
			case steps[s] == 0:
				steps[s] = firstStep
			case slope*steps[s] > 0:
				steps[s] = Mul(steps[s], 1.2)
			default:
				steps[s] = Mul(steps[s], -0.5)
			}
			moved[s] += steps[s]
			p.scales[s] = Mul(start[s], Exp(moved[s]))
		}
	}
	p.condition(outputs, similarity)
}

// Evidence is the log likelihood of the outputs, up to a constant, for comparing processes fitted to the same outputs.
func (p *Process) Evidence(outputs []float64) (evidence float64) {
	for i, x := range p.inputs {
		evidence -= Mul(outputs[i]-p.expected(x), p.coefficients[i]/2) + Log(p.factor[i][i])
	}
	return evidence
}

// gradient is that of the log likelihood, in the logarithm of each scale.
func (p *Process) gradient(similarity triangle) []float64 {
	gradient := make([]float64, len(p.scales))
	signal, noise := len(p.features), len(p.features)+1
	weights, effects := gradient[:signal], gradient[noise+1:]
	var allPairs float64 // the slope of a variance that every pair shares
	for i, row := range p.factor.inverse() {
		a := p.inputs[i]
		for j, inverse := range row[:i] {
			pair := Mul(p.coefficients[i], p.coefficients[j]) - inverse
			allPairs += pair
			pull := Mul(pair, eighthPower(similarity[i][j]))
			gradient[signal] += pull
			pull *= similarity[i][j] * p.signal()
			for f, b := range p.inputs[j] {
				apart := difference(a[f], b)
				weights[f] -= Mul(pull, apart)
				effects[f] -= Mul(pair, apart)
			}
		}
		own := Mul(Mul(p.coefficients[i], p.coefficients[i])-row[i], 0.5)
		gradient[signal] += own
		gradient[noise] += own
		allPairs += own
	}
	for f := range effects {
		effects[f] += allPairs
	}
	for s, scale := range p.scales {
		gradient[s] = Mul(gradient[s], scale)
	}
	return gradient
}
