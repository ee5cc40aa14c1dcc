package enumerate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestADiagramHoldsWhatAWalkVisits(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	forms := []string{
		"X - (Y - Z) - 2 * X > 0", "X * (Y + Z) * Z % 4", "X * 0.1 * Y * Z != 0.6", "(X, Y) not in [(1, 2), (3, 3)] and Z != 2",
		"len([i for i in range(X) if i > Y]) <= Z", "X * 2**60 * Y * Z >= 0", "'ab' * X != 'abab' * Y", "X // Y + Z + X // Z > 1", "min(X, Y) + Z > 3",
	}
	for range 2000 {
		spec := randomSpec(random)
		name := func() string { return spec.axes[random.IntN(len(spec.axes))].Name }
		spec.constraints = append(spec.constraints, strings.NewReplacer("X", name(), "Y", name(), "Z", name()).Replace(forms[random.IntN(len(forms))]))
		space := mustSpace(t, spec)
		for _, g := range space.groups[1:] {
			walked, merged := space.newWalker(), space.newWalker()
			walked.removed, merged.removed = make([]uint64, len(spec.constraints)), make([]uint64, len(spec.constraints))
			var want, got []uint64
			walkErr := walked.walk(g, func(index uint64) error { want = append(want, index); return nil })
			root, err := merged.diagram(g, maxDiagramSteps, false)
			if fmt.Sprint(err) != fmt.Sprint(walkErr) {
				t.Fatalf("%+v: the diagram gave %v, and the walk %v", spec, err, walkErr)
			}
			if err != nil {
				continue
			}
			for rank := range root.completions {
				got = append(got, root.at(rank))
			}
			merged.attributeByDiagrams(g, root.completions)
			if !slices.Equal(got, want) || !slices.Equal(merged.removed, walked.removed) {
				t.Fatalf("%+v: got %v less %v, want %v less %v", spec, got, merged.removed, want, walked.removed)
			}
		}
	}
}

// tiling splits loops a, b and so on into levels, as a0*a1*a2 == length.
func tiling(loops, levels int, length int64, constraints ...string) *testSpec {
	spec := &testSpec{seed: 1}
	var divisors []any
	for d := int64(1); d <= length; d++ {
		if length%d == 0 {
			divisors = append(divisors, d)
		}
	}
	for loop := range loops {
		var names []string
		for level := range levels {
			names = append(names, fmt.Sprintf("%c%d", 'a'+loop, level))
			spec.axes = append(spec.axes, Axis{names[level], divisors})
		}
		spec.constraints = append(spec.constraints, fmt.Sprintf("%s == %d", strings.Join(names, " * "), length))
	}
	spec.constraints = append(spec.constraints, constraints...)
	return spec
}

func TestSparseSpacesAreCountedAndSampled(t *testing.T) {
	const tiles = 286 * 286 * 286 * 286 // the ways to split four loops of 1,024 in four
	for name, c := range map[string]struct {
		spec *testSpec
		want uint64 // 0 if only the points are checked
	}{
		"a limit on one level": {tiling(4, 4, 1024, "a0 * b0 * c0 * d0 <= 1024"), 3_822_809_796},
		"a limit on nothing":   {tiling(4, 4, 1024, "a0 + b1 + c2 + d3 > 0"), tiles},
		"one long condition": {
			&testSpec{axes: tiling(4, 4, 1024).axes, constraints: []string{strings.Join(tiling(4, 4, 1024, "a0*b0*c0*d0 <= 1024").constraints, " and ")}},
			3_822_809_796,
		},
		"threads and shared memory": {tiling(3, 5, 1024, "32 <= a2 * b2 <= 1024", "(a2*a3*a4 + b2*b3*b4) * c3 * c4 * 4 <= 49152", "a4 * b4 <= 64"), 0},
		"divisors and two levels":   {tiling(5, 3, 224, "a0 * b0 * c0 * d0 * e0 <= 1024", "a1 * b1 * c1 * d1 * e1 % 32 == 0"), 0},
		"a sum":                     {hugeSpec(0, "l + k + j + i + h + g + f + e + d + c + b + a == 9"), 167_960}, // 20 choose 9
	} {
		space := mustSpace(t, c.spec)
		count, err := space.Count()
		if err != nil || c.want != 0 && count.Configurations != c.want {
			t.Errorf("%s: counted %+v, %v", name, count, err)
		}
		c.spec.budget = 200
		points := mustPoints(t, c.spec)
		invalid := func(point uint64) bool { return !space.Contains(point) }
		if len(slices.Compact(slices.Sorted(slices.Values(points)))) != 200 || slices.ContainsFunc(points, invalid) {
			t.Errorf("%s: the sample is %v", name, points)
		}
	}
}

func TestASparseSpaceIsSampledUniformly(t *testing.T) {
	const limit, budget = "a0 * b0 * c0 * d0 <= 1024", 20_000
	spec := tiling(4, 4, 1024, limit)
	spec.budget = budget
	space, points := mustSpace(t, spec), mustPoints(t, spec)
	// The number of ways to split what a first level of 2**i leaves, and from that the weight of each value of a0 or d0.
	splits := func(i int) float64 { return float64((12 - i) * (11 - i) / 2) }
	var weights [11]float64
	for n := range 11 * 11 * 11 * 11 {
		if a, b, c, d := n%11, n/11%11, n/121%11, n/1331; a+b+c+d <= 10 {
			weights[a] += splits(a) * splits(b) * splits(c) * splits(d)
		}
	}
	for _, axis := range []int{0, 12} {
		var drawn [11]float64
		for _, point := range points {
			drawn[space.position(point, axis)]++
		}
		for i, weight := range weights {
			if want := budget * weight / 3_822_809_796; math.Abs(drawn[i]-want) > 4*math.Sqrt(want) {
				t.Errorf("axis %d took 2**%d %v times, want about %.0f", axis, i, drawn[i], want)
			}
		}
	}
	if spec.budget = 50; !slices.Equal(mustPoints(t, spec), points[:50]) {
		t.Error("a larger budget does not extend a smaller one's points")
	}
}
