package builtin

import (
	"slices"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// addGroupedChunk is addChunk for a scheme of groups. It multiplies the inputs by the codes as they are. The zero
// point and the minimum then come off once for each group, by way of the inputs' total, which all rows share.
func (t *gemvThread) addGroupedChunk(at chunkAddress, inputs ir.Address) {
	b, grouping := t.b, t.w.scheme.Grouping()
	chunks := make([]*groupedChunk, t.rows)
	for r := range chunks {
		chunks[r] = t.w.loadGrouped(t.w.offsetBy(at, r, 0))
	}
	inIntegers := t.x.holdsIntegers() && !grouping.IsE2M1
	bias, _ := chunks[0].bias()
	if inIntegers {
		bias = 0
	}
	for index := range chunks[0].groups {
		products, totals := t.multiplyGroup(chunks, inputs, index, inIntegers)
		for r, c := range chunks {
			g := c.groups[index]
			zero := c.zeroPlus(g, bias)
			for n, total := range totals {
				product, sum := products[r*t.batch+n], t.sums[r*t.batch+n]
				if zero != f32(0) {
					product = b.Mad(total, zero, product)
				}
				if grouping.HasMin {
					b.Set(sum, b.Mad(total, g.min, sum))
				}
				b.Set(sum, b.Mad(product, g.scale, sum))
			}
		}
	}
}

// multiplyGroup returns, in fp32, the product of one group of each chunk with each vector, and the negated total of each vector's inputs there.
func (t *gemvThread) multiplyGroup(chunks []*groupedChunk, inputs ir.Address, index int, inIntegers bool) (products, totals []ir.Value) {
	b, values := t.b, t.w.runsPerGroup()*t.w.runValues()
	start := f32(0)
	if inIntegers {
		start = ir.Int(0)
	}
	products, totals = slices.Repeat([]ir.Value{start}, len(t.sums)), slices.Repeat([]ir.Value{start}, t.batch)
	t.eachInput(inputs, index*values, values, inIntegers, func(i int, xs []ir.Value) {
		for n, x := range xs {
			switch {
			case inIntegers:
				totals[n] = b.Dot4(x, ir.Int(-1), totals[n]) // each byte is -1
			case !t.w.scheme.Grouping().IsE2M1:
				totals[n] = b.Sub(totals[n], x)
			}
		}
		for r, c := range chunks {
			if inIntegers {
				t.accumulate(products, r, b.Dot4, c.codes(i, 0), xs)
			} else {
				t.accumulate(products, r, b.Mad, c.biased(i), xs)
			}
		}
	})
	for _, sums := range [][]ir.Value{products, totals} {
		for i, sum := range sums {
			sums[i] = b.Convert(sum, ir.F32)
		}
	}
	return products, totals
}
