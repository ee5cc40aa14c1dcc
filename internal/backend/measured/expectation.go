package measured

import (
	"cmp"
	"context"
	"sync"

	"github.com/warpsweep/warpsweep/internal/backend/workload"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/check"
)

// An expectation is what the outputs of some points must be, by position.
type expectation struct {
	data       map[int][]byte
	tolerance  float64
	thresholds map[int]*check.Threshold // which take its place
	// byReference marks the data that another point gave.
	byReference map[int]bool
	coverage    workload.Coverage
	passed      sync.Map // the digests of outputs that met it
}

// Bytes implements memo.Sizer.
func (e *expectation) Bytes() int { return totalBytes(e.data) }

// expectationOf takes nil if no reference ran.
func (b *Backend) expectationOf(ctx context.Context, in *workload.Instance, reference *outputs) (e *expectation, err error) {
	e = &expectation{data: map[int][]byte{}, tolerance: in.Tolerance, thresholds: in.Thresholds, byReference: map[int]bool{}}
	if in.Launch != nil { // a user's kernel has a tolerance of its own
		e.tolerance = cmp.Or(b.measure.Tolerance, in.Tolerance)
	}
	if reference != nil {
		for i, data := range reference.comparableWith(in) {
			e.data[i], e.byReference[i] = data, true
		}
	}
	for i, values := range in.Expected {
		e.byReference[i] = false
		if e.data[i], err = values(ctx, nil); err != nil {
			return nil, err
		}
	}
	for i, want := range e.data {
		arg := &in.Args[i]
		var before []byte // nil for zeros
		if !arg.Zero {
			before = arg.Data()
		}
		e.coverage.Add(in, check.Array{Type: arg.Type, Want: want[:min(int64(len(want)), arg.DataBytes())]}, before, e.byReference[i])
	}
	return e, nil
}

// difference describes the first output that is wrong, or returns nothing.
func (e *expectation) difference(args []kernel.Argument, got map[int][]byte) (difference string, byReference bool) {
	for i, arg := range args {
		array := check.Array{Name: arg.Name, Type: arg.Type, Want: e.data[i], Threshold: e.thresholds[i]}
		switch {
		case array.Want == nil && arg.IfWritten: // it may be scratch
		case array.Want == nil:
			if nan := array.FirstNaN(got[i]); nan != "" {
				return nan, false
			}
		case got[i] == nil:
			return arg.Name + " is never written", e.byReference[i]
		default:
			// An output that is padded, or holds partial sums, may have another size than the reference's.
			whole, common := array, min(len(array.Want), len(got[i]))
			array.Want = array.Want[:common]
			difference := array.Difference(got[i][:common], e.tolerance)
			if difference != "" && (len(whole.Want) == len(got[i]) || !whole.SumsAlike(got[i], e.tolerance)) {
				return difference, e.byReference[i]
			}
		}
	}
	return "", false
}
