package recommend

import (
	"cmp"
	"slices"

	"github.com/warpsweep/warpsweep/internal/kernel/footprint"
)

// memoryOf is not known if a layer is a user's own kernel, or has no scheme yet.
func (m *model) memoryOf(parts []part, option scheme) (memory footprint.Memory, known bool) {
	memory.TensorBytes = footprint.TensorBytes(m.spec, option.weights)
	memory.ActivationBytes = footprint.ActivationBytes(m.spec, m.tokens())
	for _, p := range parts {
		if p.layer.Kernel.Builtin == "" || p.Scheme == "" && p.layer.Has(m.schemeAxis) {
			return memory, false
		}
		memory.WeightBytes += p.WeightBytes(p.layer.Layer)
		memory.CacheBytes += p.CacheBytes(p.layer.Layer)
	}
	return memory, true
}

func (p part) bytes() int64 { return p.WeightBytes(p.layer.Layer) + p.CacheBytes(p.layer.Layer) }

// wholeLayer gives all of a layer to one point, which may be nil.
func (m *model) wholeLayer(l *layer, p *point) part {
	share := footprint.Share{Count: l.Count}
	if p != nil {
		share.Scheme = p.scheme.weights
	}
	return m.partOf(l, share, p)
}

// bestMix returns each layer's choice. If those do not fit the target and others
// do, it gives up the speed that costs the most memory. The option is for the weights outside the layers.
func (m *model) bestMix(target int) (parts []part, option scheme) {
	for _, l := range m.layers {
		parts = append(parts, m.wholeLayer(l, m.choose(l, target)))
	}
	option = m.smallestAllowed(target)
	for smaller := slices.Clone(parts); ; {
		if m.wholeOf(smaller, option, target).mayFit() {
			return smaller, option
		}
		if !m.shrink(smaller, target) {
			return parts, option
		}
	}
}

func (m *model) smallestAllowed(target int) scheme {
	smallest := m.baseline
	for _, option := range m.options {
		parts := m.partsUnder(option, target)
		isAllowed := timeOf(parts) != nil && (m.maxError == nil || maxErrorOf(parts) <= *m.maxError)
		if isAllowed && footprint.TensorBytes(m.spec, option.weights) < footprint.TensorBytes(m.spec, smallest.weights) {
			smallest = option
		}
	}
	return smallest
}

// shrink changes the one part that loses the least time for each byte saved. It reports false if none can be smaller.
func (m *model) shrink(parts []part, target int) bool {
	type step struct {
		at        int
		to        part
		usPerByte float64
	}
	var steps []step
	for at, from := range parts {
		for _, p := range from.layer.leaders[target] {
			to := m.wholeLayer(from.layer, p)
			if saved := from.bytes() - to.bytes(); from.point != nil && saved > 0 && m.isAllowed(p) {
				steps = append(steps, step{at, to, (p.timeUS - from.point.timeUS) * float64(to.launches) / float64(saved)})
			}
		}
	}
	if steps == nil {
		return false
	}
	cheapest := slices.MinFunc(steps, func(a, b step) int { return cmp.Compare(a.usPerByte, b.usPerByte) })
	parts[cheapest.at] = cheapest.to
	return true
}
