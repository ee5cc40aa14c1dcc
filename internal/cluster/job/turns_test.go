package job

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.temporal.io/sdk/worker"
)

// permitInfo is what the SDK passes to a slot supplier.
type permitInfo struct {
	worker.SlotReleaseInfo
	permit *worker.SlotPermit
}

func (i permitInfo) Permit() *worker.SlotPermit { return i.permit }

// A rotaLoad drives gates as the SDK's pollers do, and records the batches.
type rotaLoad struct {
	pool    *SlotPool
	pollers sync.WaitGroup

	mu            sync.Mutex
	held, maxHeld int
	order         []int // of the batches, by queue
}

const testBatchTime = 2 * time.Second

// poll runs a queue whose server answers each poll after a delay, with a batch or with none.
func (l *rotaLoad) poll(ctx context.Context, queue int, delay time.Duration, hasBatches bool) {
	gate := l.pool.Gate(simulator)
	context.AfterFunc(ctx, gate.Leave)
	poller := func() {
		for {
			permit, err := gate.ReserveSlot(ctx, nil)
			if err != nil {
				return
			}
			time.Sleep(delay)
			l.pollers.Go(func() {
				defer gate.ReleaseSlot(permitInfo{permit: permit})
				if hasBatches {
					gate.MarkSlotUsed(permitInfo{permit: permit})
					l.evaluate(queue)
				}
			})
		}
	}
	for range gate.Pollers() {
		l.pollers.Go(poller)
	}
}

func (l *rotaLoad) evaluate(queue int) {
	l.mu.Lock()
	l.held++
	l.maxHeld, l.order = max(l.maxHeld, l.held), append(l.order, queue)
	l.mu.Unlock()
	time.Sleep(testBatchTime)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held--
}

func TestBusyQueuesShareTheSlotsEvenlyAndAFewAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const slots, queues, lasts = 2, 11, time.Hour
		ctx, cancel := context.WithTimeout(t.Context(), lasts)
		defer cancel()
		l := rotaLoad{pool: NewSlotPool(t.Context(), slots)}
		for queue := range queues {
			l.poll(ctx, queue, 10*time.Millisecond, true)
		}
		l.pollers.Wait()
		if ideal := int(slots * lasts / testBatchTime); l.maxHeld != slots || len(l.order) < ideal*99/100 {
			t.Errorf("it held up to %d batches on %d slots, and did %d of %d", l.maxHeld, slots, len(l.order), ideal)
		}
		shares := make([]int, queues)
		for _, queue := range l.order {
			shares[queue]++
		}
		if slices.Min(shares) < slices.Max(shares)*8/10 {
			t.Errorf("the queues got %v batches", shares)
		}
		for batches := range slices.Chunk(l.order[queues:], 2*batchesPerTurn) {
			if seen := slices.Compact(slices.Sorted(slices.Values(batches))); len(seen) > Seats+1 {
				t.Fatalf("one turn's batches came from the queues %v", seen)
			}
		}
	})
}

func TestEmptyQueuesKeepNoSlotAndStillGetTheirBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lasts, busy, seldom = 20 * time.Minute, 0, 1
		ctx, cancel := context.WithTimeout(t.Context(), lasts)
		defer cancel()
		l := rotaLoad{pool: NewSlotPool(t.Context(), 1)}
		l.poll(ctx, busy, 10*time.Millisecond, true)
		l.poll(ctx, seldom, time.Minute, true)
		for range 2 * Seats {
			l.poll(ctx, -1, time.Minute, false)
		}
		l.pollers.Wait()
		ofBusy := len(slices.DeleteFunc(slices.Clone(l.order), func(queue int) bool { return queue != busy }))
		if ofSeldom := len(l.order) - ofBusy; ofBusy < int(lasts/testBatchTime)*95/100 || ofSeldom < 18 {
			t.Errorf("the busy queue got %d batches, and the other %d", ofBusy, ofSeldom)
		}
	})
}

func TestADistantServerKeepsManySlotsBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const slots, lasts = 64, time.Minute
		ctx, cancel := context.WithTimeout(t.Context(), lasts)
		defer cancel()
		l := rotaLoad{pool: NewSlotPool(t.Context(), slots)}
		l.poll(ctx, 0, 100*time.Millisecond, true)
		l.pollers.Wait()
		if ideal := int(slots * lasts / testBatchTime); l.maxHeld > slots || len(l.order) < ideal*9/10 {
			t.Errorf("it held up to %d batches, and did %d of %d", l.maxHeld, len(l.order), ideal)
		}
	})
}

func TestASlowServerDoesNotMakeAWorkerHoardBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Minute)
		defer cancel()
		l := rotaLoad{pool: NewSlotPool(t.Context(), 1)}
		for queue := range 11 {
			l.poll(ctx, queue, 3*time.Second, true)
		}
		time.Sleep(time.Minute) // in which it learns how slow the server is
		l.mu.Lock()
		l.maxHeld = 0
		l.mu.Unlock()
		if l.pollers.Wait(); l.maxHeld != 1 {
			t.Errorf("it held up to %d batches on one slot", l.maxHeld)
		}
	})
}
