package builtin

import (
	"slices"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// A gemvThread emits the body of gemv's loop.
type gemvThread struct {
	b           *ir.Builder
	w, x        *packedReader
	rows, batch int
	// sums holds a running result for each row and, within it, each vector of the batch.
	sums []ir.Value
}

// addChunks adds count chunks of each row, step apart from k, to the sums.
func (t *gemvThread) addChunks(row chunkAddress, k ir.Value, count, step int) {
	size := t.x.element.Bytes()
	inputsAt := map[ir.Value]ir.Address{}
	t.w.eachChunk(row, k, count, step, func(at chunkAddress, run ir.Value, column int) {
		inputs, known := inputsAt[run]
		if !known {
			inputs = t.b.Index(t.x.data, run, t.w.runValues()*size)
			inputsAt[run] = inputs
		}
		t.addChunk(at, inputs.Plus(column*size))
	})
}

func (t *gemvThread) addChunk(at chunkAddress, inputs ir.Address) {
	if t.w.grouped != nil {
		t.addGroupedChunk(at, inputs)
		return
	}
	b := t.b
	chunks := make([]*chunk, t.rows)
	for r := range chunks {
		chunks[r] = t.w.load(t.w.offsetBy(at, r, 0))
	}
	inIntegers := t.w.holdsIntegers() && t.x.holdsIntegers()
	partials := slices.Clone(t.sums)
	switch {
	case inIntegers:
		partials = slices.Repeat([]ir.Value{ir.Int(0)}, len(t.sums))
	case t.w.hasBlockScale():
		partials = slices.Repeat([]ir.Value{f32(0)}, len(t.sums))
	}
	t.multiply(chunks, inputs, partials, inIntegers)

	for r, c := range chunks {
		var scale ir.Value
		if t.w.hasBlockScale() {
			scale = c.blockScale()
		}
		for i := r * t.batch; i < (r+1)*t.batch; i++ {
			switch partial := b.Convert(partials[i], ir.F32); {
			case t.w.hasBlockScale():
				b.Set(t.sums[i], b.Mad(partial, scale, t.sums[i]))
			case inIntegers:
				b.Set(t.sums[i], b.Add(partial, t.sums[i]))
			default:
				b.Set(t.sums[i], partial)
			}
		}
	}
}

// multiply adds the products of each chunk and each input vector to partials. It unpacks each weight once for the whole batch.
func (t *gemvThread) multiply(chunks []*chunk, inputs ir.Address, partials []ir.Value, inIntegers bool) {
	t.eachInput(inputs, 0, t.w.chunkValues(), inIntegers, func(i int, xs []ir.Value) {
		for r, c := range chunks {
			if inIntegers {
				t.accumulate(partials, r, t.b.Dot4, c.signedBytes(i), xs)
			} else {
				t.accumulate(partials, r, t.b.Mad, c.value(i), xs)
			}
		}
	})
}

// accumulate adds the product of a row's weight and each vector's input.
func (t *gemvThread) accumulate(partials []ir.Value, row int, add func(x, y, sum ir.Value) ir.Value, weight ir.Value, xs []ir.Value) {
	for n, x := range xs {
		partials[row*t.batch+n] = add(weight, x, partials[row*t.batch+n])
	}
}

// eachInput visits what each vector has for count of a chunk's values: an fp32 value, or else four bytes. It loads a piece at a time.
func (t *gemvThread) eachInput(inputs ir.Address, first, count int, inIntegers bool, visit func(i int, xs []ir.Value)) {
	b, size := t.b, t.x.element.Bytes()
	piece, stride := min(t.w.runValues(), ir.MaxAccessBytes/size), 1
	if inIntegers {
		stride = 4
	}
	pieces, xs := make([]*elements, t.batch), make([]ir.Value, t.batch)
	for i := first; i < first+count; i += stride {
		for n := range pieces {
			if i%piece == 0 {
				pieces[n] = loadElements(b, inputs.Plus(size*(n*t.x.cols+t.w.columnOf(i))), t.x.element, piece)
			}
			if inIntegers {
				xs[n] = pieces[n].words[i%piece/4]
			} else {
				xs[n] = pieces[n].float(i % piece)
			}
		}
		visit(i, xs)
	}
}
