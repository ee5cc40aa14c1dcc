package gp

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestExpAndLogAgreeWithTheStandardOnes(t *testing.T) {
	for x := -30.0; x < 30; x += 0.37 {
		if got, want := Exp(x), math.Exp(x); math.Abs(got/want-1) > 1e-6 {
			t.Errorf("Exp(%v) = %v, want %v", x, got, want)
		}
		if got := Log(math.Exp(x)); math.Abs(got-x) > 1e-6 {
			t.Errorf("Log(exp(%v)) = %v", x, got)
		}
	}
}

// sample has outputs that only the first of three features decides.
func sample(n int) (features []Feature, inputs [][]float64, outputs []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for range n {
		x := []float64{random.Float64(), random.Float64(), float64(random.IntN(3))}
		inputs, outputs = append(inputs, x), append(outputs, math.Sin(6*x[0]))
	}
	return []Feature{{Weight: 0.5}, {Weight: 0.5, Slope: 0.2, SlopeDeviation: 1}, {Weight: 0.5}}, inputs, outputs
}

func TestTheGradientIsThatOfTheEvidence(t *testing.T) {
	features, inputs, outputs := sample(25)
	p, similarity := Fit(features, inputs, outputs), newTriangle(len(inputs))
	p.condition(outputs, similarity)
	for s, slope := range p.gradient(similarity) {
		const step = 0.01
		at := func(change float64) float64 {
			defer func(scale float64) { p.scales[s] = scale }(p.scales[s])
			p.scales[s] *= math.Exp(change)
			p.condition(outputs, similarity)
			return p.Evidence(outputs)
		}
		if want := (at(step) - at(-step)) / (2 * step); math.Abs(slope-want) > 0.01 {
			t.Errorf("scale %d has slope %v, and by differences %v", s, slope, want)
		}
	}
}

func TestAModelLearnsWhichFeatureMatters(t *testing.T) {
	features, inputs, outputs := sample(80)
	p := Fit(features, inputs[:60], outputs[:60])
	if effects := p.effects(); effects[0] < 5*max(effects[1], effects[2]) {
		t.Errorf("the effects are %v", effects)
	}
	if _, nearest := p.Mean([]float64{inputs[7][0] + 0.001, inputs[7][1], inputs[7][2]}); nearest != 7 {
		t.Errorf("the nearest input is %d", nearest)
	}
	for i, mean := range p.Forecast(inputs[60:]).Means {
		alone, _ := p.Mean(inputs[60+i])
		if math.Abs(mean-outputs[60+i]) > 0.25 || math.Abs(mean-alone) > 1e-9 {
			t.Errorf("at %v the forecast is %v, the mean %v and the truth %v", inputs[60+i], mean, alone, outputs[60+i])
		}
	}
}

func TestAssumingACandidateLeavesTheDoubtThatKnowingItWould(t *testing.T) {
	features, inputs, outputs := sample(20)
	p := Fit(features, inputs[:15], outputs[:15])
	assumed := p.Forecast(inputs[15:])
	assumed.Assume(0)
	assumed.Assume(1)
	p.inputs, p.factor, p.coefficients = inputs[:17], newTriangle(17), make([]float64, 17)
	p.condition(outputs[:17], newTriangle(17))
	known := p.Forecast(inputs[15:])
	for i := 2; i < 5; i++ {
		if math.Abs(assumed.Deviation(i)-known.Deviation(i)) > 1e-9 {
			t.Errorf("candidate %d has deviation %v, want %v", i, assumed.Deviation(i), known.Deviation(i))
		}
	}
}
