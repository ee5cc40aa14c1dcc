package workflows

import (
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/cluster/payload"
)

const (
	// batchTime weighs the cost of scheduling and storing a batch against the
	// work that a kill loses.
	batchTime = 2 * time.Second
	// batchInterval is the least time between a target's batches. With many slots
	// it makes batches longer, so that one workflow keeps up with them all.
	batchInterval = 50 * time.Millisecond
	// maxBatchTime bounds the work that a kill loses, in a fleet of any size.
	maxBatchTime = time.Minute
	// The first batches are small, so that rows appear at once. They grow by steps,
	// since a few points say little about the rest.
	firstBatchPoints = 8
	maxBatchGrowth   = 8
	// maxBatchPoints bounds the rows that a batch holds in memory.
	maxBatchPoints = 8192

	// batchesPerSlot has a batch waiting whenever a slot comes free or a worker joins.
	batchesPerSlot = 2
	// maxWindow stays well under Temporal's limit of 2,000 pending activities.
	maxWindow = 1000
	// batchesPerRun, at 7 events each at most, stays under Temporal's warning at 10,240.
	batchesPerRun = 1200
	// The workers' slots are counted every slotCountInterval. That reads each worker's record, so a large fleet waits longer.
	slotCountInterval  = time.Second
	slotCountPerWorker = 60 * time.Millisecond

	// A batch whose worker is lost is cut into splitPieces. A single point is
	// isolated only after lossesBeforeIsolation, since most lost workers are not caused by a point.
	splitPieces           = 8
	lossesBeforeIsolation = 2
	// workerLost is Temporal's type for a missed heartbeat. The window retries those itself.
	workerLost = "TemporalTimeout:Heartbeat"
)

// A window keeps as many batches in flight as the workers can use, and moves the cursor.
type window struct {
	*payload.Cursor
	queue    string
	options  payload.Options
	selector workflow.Selector
	// pending counts activities and bundles, and inFlight the batches in them that take up the window.
	pending, inFlight int
	scheduled         int
	lastSlotCount     time.Time
	err               error

	bundling bool
	untaken  map[int]int // by a bundle's number, its batches that count as in flight
}

// evaluateList returns when the list is done or the history is long enough, or
// on a cancellation, with no batch in flight.
func (w *window) evaluateList(ctx workflow.Context) error {
	for w.err == nil {
		w.chooseBundling(ctx)
		schedule := w.scheduleBatch
		if w.bundling {
			schedule = w.scheduleBundle
		}
		for ctx.Err() == nil && w.inFlight < w.size() && len(w.Unscheduled) > 0 && !w.historyIsFull() {
			schedule(ctx)
		}
		if w.pending == 0 {
			return ctx.Err()
		}
		w.selector.Select(ctx)
	}
	return w.err
}

func (w *window) historyIsFull() bool { return w.scheduled >= batchesPerRun }

func (w *window) size() int {
	if w.bundling {
		return batchesPerSlot * w.Slots
	}
	return min(batchesPerSlot*max(w.Slots, 1), maxWindow)
}

func (w *window) batchTime() time.Duration {
	return min(max(batchTime, time.Duration(w.size()/batchesPerSlot)*batchInterval), maxBatchTime)
}

// batchLimit cuts a batch short when its points are slower than the last ones.
func (w *window) batchLimit() time.Duration { return 2 * w.batchTime() }

// nextBatch returns the next batch, but for its range.
func (w *window) nextBatch(ctx workflow.Context) payload.Batch {
	batch := payload.Batch{List: w.List, Limit: w.batchLimit(), Workers: w.Workers}
	interval := max(slotCountInterval, time.Duration(w.Workers)*slotCountPerWorker)
	if now := workflow.Now(ctx); now.Sub(w.lastSlotCount) >= interval {
		batch.CountSlots, w.lastSlotCount = true, now
	}
	return batch
}

func (w *window) scheduleBatch(ctx workflow.Context) {
	r := w.take()
	w.pending++
	w.inFlight++
	w.scheduled++
	w.selector.AddFuture(evaluate(ctx, w.nextBatch(ctx), r), func(result workflow.Future) {
		w.pending--
		w.inFlight--
		var attempt payload.Attempt
		attempt, w.err = attemptOf(ctx, result)
		w.recordAttempt(r, attempt)
	})
}

func evaluate(ctx workflow.Context, batch payload.Batch, r payload.Range) workflow.Future {
	batch.Range, batch.Isolate = r, r.Len() == 1 && r.Losses >= lossesBeforeIsolation
	return workflow.ExecuteActivity(ctx, payload.EvaluateActivity, batch)
}

// attemptOf takes neither a lost worker nor a cancellation for an error.
func attemptOf(ctx workflow.Context, result workflow.Future) (attempt payload.Attempt, err error) {
	err = result.Get(ctx, &attempt.Stored)
	_, attempt.Lost = errors.AsType[*temporal.TimeoutError](err)
	if attempt.Lost || ctx.Err() != nil {
		return attempt, nil
	}
	return attempt, err
}

func (w *window) recordAttempt(r payload.Range, attempt payload.Attempt) {
	if attempt.Lost {
		w.requeue(split(r)...)
	} else {
		w.recordResult(r, attempt.Stored)
	}
}

// recordResult sizes later batches from a batch's result, and requeues the points that it left.
func (w *window) recordResult(r payload.Range, stored payload.Stored) {
	w.Busy += stored.Busy
	if stored.Slots > 0 {
		w.Slots, w.Workers = stored.Slots, stored.Workers
	}
	if stored.Points > 0 {
		ideal := int64(stored.Points) * int64(w.batchTime()) / max(int64(stored.Busy), 1)
		w.BatchPoints = int(max(min(ideal, int64(w.BatchPoints)*maxBatchGrowth, maxBatchPoints), 1))
	}
	r.From += stored.Points
	if r.Len() > 0 {
		w.requeue(r)
	}
}

// requeue puts ranges first, so that a partial result stays close to a prefix of the list.
func (w *window) requeue(ranges ...payload.Range) {
	w.Unscheduled = slices.Concat(ranges, w.Unscheduled)
}

// take removes the next batch's range from the cursor.
func (w *window) take() payload.Range {
	left := 0
	for _, r := range w.Unscheduled {
		left += r.Len()
	}
	// Batches shrink towards the end, so that the slots finish together, but not
	// so far that scheduling them costs more than it saves.
	points := min(w.BatchPoints, max(left/w.size(), w.BatchPoints/8, 1))

	next := &w.Unscheduled[0]
	taken := *next
	taken.To = min(next.From+points, next.To)
	next.From = taken.To
	if next.Len() == 0 {
		w.Unscheduled = w.Unscheduled[1:]
	}
	return taken
}

// split cuts up a range whose worker was lost, in case one of its points crashed it.
func split(r payload.Range) (pieces []payload.Range) {
	step := intmath.CeilDiv(r.Len(), splitPieces)
	for from := r.From; from < r.To; from += step {
		pieces = append(pieces, payload.Range{From: from, To: min(from+step, r.To), Losses: r.Losses + 1})
	}
	return pieces
}
