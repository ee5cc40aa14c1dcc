package search

import (
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/search/gp"
)

// What is expected of each kind of feature before any result. A surrogate learns its own weights from there.
var (
	category  = gp.Feature{Weight: 0.4}  // the value of an axis that has no order
	magnitude = gp.Feature{Weight: 0.4}  // a number, on a logarithmic scale
	identity  = gp.Feature{Weight: 0.04} // the same number as a category, since any one value may be special
	product   = gp.Feature{Weight: 0.3}
	smallEven = gp.Feature{Weight: 0.15} // whether a number is a power of two
	// Beyond a warp's size, a number probably counts threads or bytes, and a power of two tends to be faster.
	largeEven = gp.Feature{Weight: 0.15, Slope: 0.7, SlopeDeviation: 0.3}
	// How evenly such a number fills half warps, warps and waves matters too.
	alignment = gp.Feature{Weight: 0.3}
)

const warpSize = 32

// An encoding describes points to a surrogate, in the terms that tend to decide a GPU kernel's speed.
type encoding struct {
	features []gp.Feature
	terms    [][]term // each feature is a sum of these
}

// A term is a number for each value of an axis.
type term struct {
	axis   axis
	values []float64
}

func (e *encoding) add(feature gp.Feature, terms ...term) {
	e.features, e.terms = append(e.features, feature), append(e.terms, terms)
}

// encode leaves room for a prior's features.
func (e *encoding) encode(point uint64) []float64 {
	x := make([]float64, len(e.terms), len(e.terms)+1+len(traitFeatures))
	for f, terms := range e.terms {
		for _, t := range terms {
			x[f] += t.values[t.axis.position(point)]
		}
	}
	return x
}

// neutralFeatures expect no feature to have a slope.
func (e *encoding) neutralFeatures() []gp.Feature {
	features := make([]gp.Feature, len(e.features))
	for i, feature := range e.features {
		features[i].Weight = feature.Weight
	}
	return features
}

func newEncoding(axes []axis) *encoding {
	e := &encoding{}
	for _, a := range axes {
		same := term{a, make([]float64, len(a.Values))}
		for i := range same.values {
			same.values[i] = float64(i)
		}
		sizes, ordered := magnitudes(a)
		if !ordered || len(a.Values) == 2 {
			e.add(category, same)
			continue
		}
		e.add(identity, same)
		e.add(magnitude, normalise(sizes)...)
		if aligned, mixed := powersOfTwo(a); mixed {
			if slices.Max(sizes.values) > gp.Log(warpSize) {
				e.add(largeEven, aligned)
				e.add(alignment, alignments(a))
			} else {
				e.add(smallEven, aligned)
			}
		}
	}
	for _, factors := range products(axes) {
		e.add(product, normalise(factors...)...)
	}
	// Among many axes, each matters less.
	for f := range e.features {
		e.features[f].Weight *= min(1, 8/float64(len(axes)))
	}
	return e
}

// magnitudes gives the logarithms of an axis of positive numbers, and the ranks of any other numbers.
// None, which stands for no limit, comes last.
func magnitudes(a axis) (t term, ordered bool) {
	t = term{a, make([]float64, len(a.Values))}
	none := slices.Index(a.Values, nil)
	for i, value := range a.Values {
		switch v := value.(type) {
		case int64:
			t.values[i] = float64(v)
		case float64:
			t.values[i] = v
		case string, bool:
			return t, false
		}
	}
	if none >= 0 {
		t.values[none] = gp.Mul(2, max(slices.Max(t.values), 1))
	}
	sorted := slices.Sorted(slices.Values(t.values))
	for i, value := range t.values {
		if sorted[0] > 0 {
			t.values[i] = gp.Log(value)
		} else {
			rank, _ := slices.BinarySearch(sorted, value)
			t.values[i] = gp.Mul(float64(rank), gp.Log(2))
		}
	}
	return t, true
}

// normalise scales terms so that their sum has a range of 1.
func normalise(terms ...term) []term {
	var span float64
	for _, t := range terms {
		span += slices.Max(t.values) - slices.Min(t.values)
	}
	scaled := make([]term, len(terms))
	for i, t := range terms {
		scaled[i].axis = t.axis
		for _, value := range t.values {
			scaled[i].values = append(scaled[i].values, value/max(span, 1e-9))
		}
	}
	return scaled
}

// powersOfTwo marks the values that divide warps, banks and most problems evenly. It reports whether only some do.
func powersOfTwo(a axis) (t term, mixed bool) {
	t.axis = a
	for _, value := range a.Values {
		mark := 0.5
		if n, whole := value.(int64); whole && bits.OnesCount64(uint64(n)) > 1 {
			mark = -0.5
		}
		t.values = append(t.values, mark)
	}
	return t, slices.Min(t.values) < slices.Max(t.values)
}

// alignments rises by a third with each factor of two in a value, up to 64.
func alignments(a axis) term {
	t := term{axis: a}
	for _, value := range a.Values {
		n, _ := value.(int64)
		t.values = append(t.values, float64(bits.TrailingZeros64(uint64(n)|(2*warpSize)))/3)
	}
	return t
}

// products finds, by their names, the axes that multiply: the dimensions of one thing, such
// as block_x and block_y, and the things along one dimension, such as block_x and tile_x.
func products(axes []axis) [][]term {
	groups := map[string][]term{}
	for _, a := range axes {
		name := strings.ToLower(a.Name)
		cut := strings.LastIndex(name, "_")
		if sizes, ordered := magnitudes(a); ordered && cut > 0 && cut == len(name)-2 && strings.ContainsAny(name[cut+1:], "xyzmnk") {
			groups[name[:cut]] = append(groups[name[:cut]], sizes)
			groups[name[cut:]] = append(groups[name[cut:]], sizes)
		}
	}
	var found [][]term
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		if len(groups[key]) > 1 {
			found = append(found, groups[key])
		}
	}
	return found
}
