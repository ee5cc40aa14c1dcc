package recommend

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/report/stalls"
	"github.com/warpsweep/warpsweep/internal/report/term"
)

// judge says of each option whether it pays, and why. Its rival is the fastest that loses less and pays itself.
func (m *model) judge(options []Option, target int) {
	var order []*Option
	for i := range options {
		order = append(order, &options[i])
	}
	isBaseline := func(o *Option) int {
		if o.Scheme == m.baseline.String() {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(order, func(a, b *Option) int {
		return cmp.Or(isBaseline(a)-isBaseline(b), cmp.Compare(maxErrorOf(a.parts), maxErrorOf(b.parts)))
	})
	var rival, tooLarge *Option
	for _, o := range order {
		switch {
		case !o.mayFit():
			o.Pays, o.Cause, tooLarge = new(false), "memory", o
			o.Why = fmt.Sprintf("it does not fit: a program can have %s", size(m.targets[target].MemoryBytes))
			continue
		case o.TimeUS == nil:
			continue
		case rival != nil:
			o.compareWith(rival)
		case tooLarge != nil:
			o.Pays, o.Against, o.Cause, o.Why = new(true), tooLarge.Scheme, "memory", "it fits, and "+tooLarge.Scheme+" does not"
		default:
			o.Pays, o.Cause, o.Why = new(true), "accuracy", "it loses least"
		}
		if *o.Pays && !math.IsInf(maxErrorOf(o.parts), 1) || rival == nil {
			rival = o
		}
	}
}

func size(bytes int64) string { return term.Quantity(float64(bytes)/(1<<30), "GiB") + " GiB" }

func (o *Option) compareWith(rival *Option) {
	gain := *rival.TimeUS / *o.TimeUS
	o.Pays, o.Against = new(false), rival.Scheme
	var evidence string
	switch {
	case gain < minGain:
		o.Cause, evidence = whyNoFaster(o.parts, rival.parts)
		gain = min(gain, minGain-0.01) // or it could round to a gain that pays
	case overlap(o.parts, rival.parts):
		o.Cause, evidence = "noise", "their intervals overlap"
	default:
		o.Pays = new(true)
		o.Cause, evidence = whyFaster(o.parts, rival.parts)
	}
	o.Why = term.Ratio(gain, true) + " as fast as " + rival.Scheme
	if evidence != "" {
		o.Why += ": " + evidence
	}
}

// overlap adds up the ends of the intervals, since the errors of one session need not be independent.
func overlap(faster, slower []part) bool {
	high := sumOf(faster, func(p *point) *float64 { return cmp.Or(finite(p.row.TimeHiUS), &p.timeUS) })
	low := sumOf(slower, func(p *point) *float64 { return cmp.Or(finite(p.row.TimeLoUS), &p.timeUS) })
	return high != nil && low != nil && *high >= *low
}

// shareOfBytes is the parts' memory traffic over the rival's, or nil if that is unknown.
func shareOfBytes(parts, rival []part) *float64 {
	traffic := func(p *point) *float64 {
		if gbs := finite(p.row.BandwidthGBs); gbs != nil {
			return new(*gbs * p.timeUS)
		}
		return nil
	}
	return ratio(sumOf(parts, traffic), sumOf(rival, traffic))
}

func whyFaster(parts, rival []part) (cause, evidence string) {
	if share := shareOfBytes(parts, rival); share != nil && *share < 1/minGain {
		return "bytes", fmt.Sprintf("it moves %.0f%% of the bytes", 100**share)
	}
	return "faster", ""
}

// whyNoFaster looks at the layer that takes longest of those whose scheme differs and gains nothing.
func whyNoFaster(parts, rival []part) (cause, evidence string) {
	// A packed file's own scheme loses least, and so may be the rival of a wider one.
	if share := shareOfBytes(parts, rival); share != nil && *share > minGain && len(parts) > 1 {
		return "bytes", fmt.Sprintf("it moves %.0f%% of the bytes", 100**share)
	}
	var own, other *part
	var sameUS float64
	for _, p := range parts {
		us := p.point.timeUS * float64(p.launches)
		at := slices.IndexFunc(rival, func(q part) bool { return q.layer == p.layer && q.point != p.point })
		switch {
		case at < 0:
			sameUS += us
		case gains(p.point.row, rival[at].point.row):
		case own == nil || us > own.point.timeUS*float64(own.launches):
			own, other = &p, &rival[at]
		}
	}
	switch share := sameUS / *timeOf(parts); {
	case slices.EqualFunc(parts, rival, func(a, b part) bool { return a.point == b.point }):
		return "same", "every layer has the same scheme in both"
	case share >= 0.5 || own == nil:
		return "other_layers", fmt.Sprintf("layers that it does not change take %.0f%% of the time", 100*share)
	}
	cause, evidence = stalls.Of(own.point.row.Outcome).WhyNoFaster(stalls.Of(other.point.row.Outcome))
	if len(parts) > 1 {
		evidence = "in " + own.layer.Name + ", " + evidence
	}
	return cause, evidence
}
