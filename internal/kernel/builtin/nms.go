package builtin

import (
	"context"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

var nmsKernel = &Kernel{
	KernelInfo: catalog.KernelInfo{
		Name: "nms", Summary: "non-maximum suppression of boxes",
		Sizes: sizes{"boxes": 2048},
		Axes: withCommonAxes(3, onlyFP32,
			boolAxis("early_exit", "whether a lane leaves once its box is suppressed", true)),
	},
	Class:    device.Elementwise,
	maxSizes: sizes{"boxes": 1 << 16},
	data:     &dataAxes{},
	prepare:  func(size sizes) sizedKernel { return nms(size.of("boxes")) },
}

// nms keeps each of so many boxes unless one with a higher score overlaps it by
// more than half of their union. A thread has one box, and searches all the others.
type nms int

// boxesPerObject is how many boxes a detector proposes round each thing that it sees.
const boxesPerObject = 16

// corner returns left, top, right or bottom. They are small whole numbers, so all areas are exact.
func (n nms) corner(box, which int) float64 {
	object := int(hash64(seedBoxes, box) % uint64(intmath.CeilDiv(int(n), boxesPerObject)))
	centre := hash64(seedInput, 2*object+which%2) % 1024
	return float64(centre + uint64(which/2)*48 + hash64(seedInput+1, 4*box+which)%16)
}

func (n nms) score(box int) float64 { return uniform(seedInput+2, box) }

func (n nms) build(b *ir.Builder, p Params, _ Env) (*Instance, error) {
	count := int(n)
	keep, boxes, scores := b.Output("keep"), b.Input("boxes"), b.Input("scores")
	area := func(box []ir.Value) ir.Value { return b.Mul(b.Sub(box[2], box[0]), b.Sub(box[3], box[1])) }
	each, unroll := newElementwise(p, count), min(p.Int("unroll"), count)
	each.unroll = 1
	each.emit(b, func(own ir.Value, _ int) {
		box, score := b.LoadVector(b.Index(boxes, own, 16), ir.F32, 4), b.Load(b.Index(scores, own, 4), ir.F32)
		ownArea, kept, next := area(box), b.Var(b.Compare(own, ir.Equal, own)), b.Var(ir.Int(0))
		b.DoWhile(func() ir.Value {
			first := next
			if count%unroll != 0 {
				first = b.Min(next, ir.Int(count-unroll)) // testing a box twice does no harm
			}
			otherBoxes, otherScores := b.Index(boxes, first, 16), b.Index(scores, first, 4)
			for u := range unroll {
				other := b.LoadVector(otherBoxes.Plus(16*u), ir.F32, 4)
				side := func(axis int) ir.Value {
					return b.Max(b.Sub(b.Min(box[axis+2], other[axis+2]), b.Max(box[axis], other[axis])), f32(0))
				}
				// The intersection is over half the union when thrice it is over the sum of the areas.
				apart := b.Compare(b.Mul(b.Mul(side(0), side(1)), f32(3)), ir.LessOrEqual, b.Add(ownArea, area(other)))
				noBetter := b.Compare(b.Load(otherScores.Plus(4*u), ir.F32), ir.LessOrEqual, score)
				b.Set(kept, b.And(kept, b.Or(apart, noBetter)))
			}
			b.Set(next, b.Add(next, ir.Int(unroll)))
			more := b.Compare(next, ir.Less, ir.Int(count))
			if p.on("early_exit") {
				return b.And(more, kept)
			}
			return more
		})
		b.Store(b.Index(keep, own, 4), b.Select(kept, ir.Int(1), ir.Int(0)))
	})

	corners := array(ir.F32, 4*count, func(i int) float64 { return n.corner(i/4, i%4) })
	return &Instance{
		Launch:     each.launch(b, []kernel.Arg{kernel.Zeros(4 * count), corners, array(ir.F32, count, n.score)}),
		Note:       unrollNote(p.Int("unroll"), count),
		OutputType: ir.S32,
		Reference:  n.reference,
	}, nil
}

func (n nms) reference(ctx context.Context) []float64 {
	area := func(box int) float64 {
		return (n.corner(box, 2) - n.corner(box, 0)) * (n.corner(box, 3) - n.corner(box, 1))
	}
	keep := make([]float64, n)
	for i := 0; i < len(keep) && ctx.Err() == nil; i++ {
		keep[i] = 1
		for j := range keep {
			width := min(n.corner(i, 2), n.corner(j, 2)) - max(n.corner(i, 0), n.corner(j, 0))
			height := min(n.corner(i, 3), n.corner(j, 3)) - max(n.corner(i, 1), n.corner(j, 1))
			if both := max(width, 0) * max(height, 0); n.score(j) > n.score(i) && both/(area(i)+area(j)-both) > 0.5 {
				keep[i] = 0
				break
			}
		}
	}
	return keep
}
