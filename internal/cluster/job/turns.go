package job

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/worker"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
)

const (
	// Seats is how many task queues with batches waiting share a device's slots at a time. The
	// rest wait their turn, so that a worker need not keep every sweep's data and child processes.
	Seats = 3
	// A turn ends after minTurn, or after batchesPerTurn times its longest batch, which may have had to open a back end.
	minTurn        = 5 * time.Second
	batchesPerTurn = 4
	// A slot waits for a poll's answer for graceFactor times the quickest of the recent ones, within
	// these bounds. After that, the queue counts as empty. A slow server must not make them all seem so.
	minPollGrace = 500 * time.Millisecond
	maxPollGrace = 5 * time.Second
	graceFactor  = 4
	recentPolls  = 8
	// A queue has a poller for each slotsPerPoller, so that a distant server keeps a large machine busy.
	slotsPerPoller = 8
	maxPollers     = 8
)

// A rota shares some slots among task queues. A queue is polled only when a slot is free, so batches
// wait on the server, where they send no heartbeats and any other worker can take them.
//
// Cancelling a poll could lose a task. So a poll of an empty queue stays open without a slot,
// and only what it brings may have to wait here.
type rota struct {
	mu    sync.Mutex
	slots int
	used  int
	// queues is in an order of this worker's own, so that a fleet spreads evenly. The first Seats that are not empty have the turn.
	queues    []*PollGate
	grants    int
	turnBegan time.Time
	turnTime  time.Duration
	// pollTimes holds how long the latest polls that brought a task took.
	pollTimes []time.Duration
}

// A PollGate is the [worker.SlotSupplier] of one task queue.
type PollGate struct {
	rota *rota

	// The rota's mutex guards these.
	waiting   []chan *permit
	polls     int
	empty     bool
	lastGrant int
}

// A permit lasts from the start of a poll to the end of the activity that it brings.
type permit struct {
	began   time.Time
	polling bool
	hasSlot bool
}

func (r *rota) join() *PollGate {
	r.mu.Lock()
	defer r.mu.Unlock()
	g := &PollGate{rota: r}
	r.queues = slices.Insert(r.queues, rand.IntN(len(r.queues)+1), g)
	return g
}

// update makes a change, and then starts whatever polls it allows.
func (r *rota) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	for r.used < r.slots {
		g := r.next()
		if g == nil {
			return
		}
		r.grant(g)
	}
}

// next returns the queue to poll: one that was empty, or else the seated one that has waited longest.
func (r *rota) next() (next *PollGate) {
	if len(r.queues) > Seats && time.Since(r.turnBegan) >= r.turnTime {
		r.queues = append(r.queues[1:], r.queues[0])
		r.turnBegan, r.turnTime = time.Now(), minTurn
	}
	seated := 0
	for _, g := range r.queues {
		ready := len(g.waiting) > 0
		switch {
		case g.empty && ready && g.polls == 0:
			return g
		case g.empty || seated == Seats:
			continue
		case ready && (next == nil || g.lastGrant < next.lastGrant):
			next = g
		}
		seated++
	}
	return next
}

func (r *rota) grant(g *PollGate) {
	p := &permit{began: time.Now(), polling: true}
	r.setSlot(p, !g.empty)
	r.grants++
	g.polls++
	g.waiting[0] <- p
	g.waiting, g.lastGrant = g.waiting[1:], r.grants
	time.AfterFunc(r.pollGrace(), func() {
		r.update(func() {
			if p.polling {
				g.empty = true
				r.setSlot(p, false)
			}
		})
	})
}

func (r *rota) pollGrace() time.Duration {
	if len(r.pollTimes) == 0 {
		return minPollGrace
	}
	return min(max(graceFactor*slices.Min(r.pollTimes), minPollGrace), maxPollGrace)
}

func (r *rota) setSlot(p *permit, hasSlot bool) {
	switch {
	case hasSlot && !p.hasSlot:
		r.used++
	case !hasSlot && p.hasSlot:
		r.used--
	}
	p.hasSlot = hasSlot
}

// Pollers is how many the queue should have.
func (g *PollGate) Pollers() int {
	return min(intmath.CeilDiv(g.rota.slots, slotsPerPoller), maxPollers)
}

// Leave gives up the queue's place. Its activities keep their slots until they end.
func (g *PollGate) Leave() {
	r := g.rota
	r.update(func() { r.queues = slices.DeleteFunc(r.queues, func(other *PollGate) bool { return other == g }) })
}

// ReserveSlot waits until the queue may be polled.
func (g *PollGate) ReserveSlot(ctx context.Context, _ worker.SlotReservationInfo) (*worker.SlotPermit, error) {
	granted := make(chan *permit, 1)
	g.rota.update(func() { g.waiting = append(g.waiting, granted) })
	select {
	case p := <-granted:
		return &worker.SlotPermit{UserData: p}, nil
	case <-ctx.Done():
	}
	g.rota.update(func() {
		if i := slices.Index(g.waiting, granted); i >= 0 {
			g.waiting = slices.Delete(g.waiting, i, i+1)
		} else {
			g.end(<-granted)
		}
	})
	return nil, ctx.Err()
}

// TryReserveSlot refuses, since only a worker that also runs the queue's workflows would ask.
func (*PollGate) TryReserveSlot(worker.SlotReservationInfo) *worker.SlotPermit { return nil }

// MarkSlotUsed notes that a poll has brought a task.
func (g *PollGate) MarkSlotUsed(info worker.SlotMarkUsedInfo) {
	p := info.Permit().UserData.(*permit)
	r := g.rota
	r.update(func() {
		g.polls--
		g.empty = false
		r.pollTimes = append(r.pollTimes[max(len(r.pollTimes)+1-recentPolls, 0):], time.Since(p.began))
		p.began, p.polling = time.Now(), false
		r.setSlot(p, true)
	})
}

// ReleaseSlot notes the end of an activity, or of a poll that brought none.
func (g *PollGate) ReleaseSlot(info worker.SlotReleaseInfo) {
	g.rota.update(func() { g.end(info.Permit().UserData.(*permit)) })
}

func (g *PollGate) end(p *permit) {
	r := g.rota
	r.setSlot(p, false)
	if p.polling {
		g.polls--
		g.empty, p.polling = true, false
	} else {
		r.turnTime = max(r.turnTime, batchesPerTurn*time.Since(p.began))
	}
}

// MaxSlots is how many slots the queue shares with the others.
func (g *PollGate) MaxSlots() int { return g.rota.slots }
