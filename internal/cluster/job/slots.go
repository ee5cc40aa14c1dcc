package job

import (
	"context"
	"errors"
	"fmt"
	"math"

	"golang.org/x/sync/semaphore"

	"github.com/warpsweep/warpsweep/internal/base/memo"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
)

// ErrDraining is returned instead of a slot once the worker has been told to stop.
var ErrDraining = errors.New("the worker is stopping")

const everything = math.MaxInt32

// A SlotPool limits how many batches one process evaluates at once. It has a slot
// for each core, which simulated targets share, and further slots for each real device.
type SlotPool struct {
	cores int
	open  context.Context // ends when the pool begins to drain
	// Each holder has one unit of busy, or all of them if it must be alone.
	busy *semaphore.Weighted

	byDevice memo.Cache[string, *deviceSlots] // by a device's fingerprint, or "" for the cores
}

type deviceSlots struct {
	*semaphore.Weighted
	rota rota
}

// NewSlotPool returns a pool that begins to drain when ctx ends.
func NewSlotPool(ctx context.Context, cores int) *SlotPool {
	return &SlotPool{cores: cores, open: ctx, busy: semaphore.NewWeighted(everything)}
}

// Count is how many slots the target can have at once.
func (p *SlotPool) Count(target targetinfo.Description) int {
	if target.Slots > 0 {
		return target.Slots
	}
	return p.cores
}

// Gate gives a task queue of the target its turns at the slots, until [PollGate.Leave].
func (p *SlotPool) Gate(target targetinfo.Description) *PollGate {
	return p.slotsOf(target).rota.join()
}

// Draining says that holders should begin no further point.
func (p *SlotPool) Draining() bool { return p.open.Err() != nil }

// Take waits for one of the target's slots.
func (p *SlotPool) Take(ctx context.Context, target targetinfo.Description) (release func(), err error) {
	return p.take(ctx, target, 1)
}

// TakeAll is Take, but is exclusive: no other slot, of any target, is held meanwhile.
func (p *SlotPool) TakeAll(ctx context.Context, target targetinfo.Description) (release func(), err error) {
	return p.take(ctx, target, everything)
}

func (p *SlotPool) take(ctx context.Context, target targetinfo.Description, share int64) (release func(), err error) {
	if p.Draining() {
		return nil, ErrDraining
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	defer context.AfterFunc(p.open, func() { giveUp(ErrDraining) })()

	slots := p.slotsOf(target)
	if slots.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	if p.busy.Acquire(ctx, share) != nil {
		slots.Release(1)
		return nil, context.Cause(ctx)
	}
	return func() {
		p.busy.Release(share)
		slots.Release(1)
	}, nil
}

func (p *SlotPool) slotsOf(target targetinfo.Description) *deviceSlots {
	var key string
	if target.Slots > 0 {
		key = fmt.Sprint(target.Fingerprint, "/", target.Slots)
	}
	return p.byDevice.Value(key, func() *deviceSlots {
		return &deviceSlots{semaphore.NewWeighted(int64(p.Count(target))), rota{slots: p.Count(target)}}
	})
}
