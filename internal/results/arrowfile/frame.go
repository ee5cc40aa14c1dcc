package arrowfile

import (
	"iter"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/warpsweep/warpsweep/sweep"
)

// Frames is rows as columns, a bounded number at a time. An error is the last thing that it gives.
type Frames = iter.Seq2[Frame, error]

// FramesOf converts each chunk of rows.
func (l Layout) FramesOf(chunks iter.Seq2[[]sweep.Row, error]) Frames {
	return func(yield func(Frame, error) bool) {
		for rows, err := range chunks {
			f := Frame{len(rows), make([]Vector, len(l.Columns))}
			for n, c := range l.Columns {
				f.Vectors[n].Kind = c.Kind
				for i := range rows {
					f.Vectors[n].Append(c.Value(&rows[i]))
				}
			}
			if (len(rows) > 0 || err != nil) && !yield(f, err) {
				return
			}
		}
	}
}

// Table lets a frame be read as rows.
func (l Layout) Table(f Frame) *Table {
	return &Table{Columns: l.Columns, Metadata: l.Metadata, frames: []Frame{f}, ends: []int{f.Len}}
}

// frameRecords gives frames as Arrow's records, which share their memory.
func (l Layout) frameRecords(frames Frames) iter.Seq2[arrow.Record, error] {
	return func(yield func(arrow.Record, error) bool) {
		schema := l.Schema()
		for f, err := range frames {
			if err != nil {
				yield(nil, err)
				return
			}
			arrays := make([]arrow.Array, len(f.Vectors))
			for i, v := range f.Vectors {
				arrays[i] = array.MakeFromData(v.data())
			}
			if !yield(array.NewRecord(schema, arrays, int64(f.Len)), nil) {
				return
			}
		}
	}
}

// Ahead makes each frame while the one before is being used.
func Ahead(frames Frames) Frames {
	type made struct {
		Frame
		err error
	}
	return func(yield func(Frame, error) bool) {
		next, stop := make(chan made), make(chan struct{})
		go func() {
			defer close(next)
			for f, err := range frames {
				select {
				case next <- made{f, err}:
				case <-stop:
					return
				}
			}
		}()
		for m := range next {
			if !yield(m.Frame, m.err) {
				close(stop)
				for range next { // until the maker has ended
				}
				return
			}
		}
	}
}
