package worker

import (
	"context"
	"sync"
	"time"

	"github.com/warpsweep/warpsweep/activities"
	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/base/memo"
)

// Back ends count as unused after minUnusedTime, or after unusedFactor times their longest use, which included opening them.
const (
	minUnusedTime = 5 * time.Second
	unusedFactor  = 4
)

// An opener opens a run's back ends, by their targets' positions.
type opener interface {
	open(ctx context.Context, position int) (backend.Backend, error)
	// registry returns the set that opens them, or nil.
	registry() *registry.Set
	// close ends their child processes.
	close()
}

// backends opens a run's back ends on demand. They hold nearly all that a run costs a
// worker: child processes, tensors and work lists. So they can be closed between turns.
type backends struct {
	newOpener func() opener

	mu       sync.Mutex
	opened   *openBackends // nil while closed
	users    int
	lastUsed time.Time
	longest  time.Duration
}

type openBackends struct {
	opener
	backends memo.Cache[int, backend.Backend]
	targets  memo.Cache[int, *activities.Target]
}

func (o *openBackends) backend(ctx context.Context, position int) (backend.Backend, error) {
	return o.backends.Get(ctx, position, func() (backend.Backend, error) { return o.open(ctx, position) })
}

// hold keeps the back ends open until release is called.
func (b *backends) hold() (_ *openBackends, release func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.opened == nil {
		b.opened, b.longest = &openBackends{opener: b.newOpener()}, 0
	}
	b.users++
	began := time.Now()
	return b.opened, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.users--
		b.lastUsed, b.longest = time.Now(), max(b.longest, time.Since(began))
	}
}

// with calls use with a target's back end.
func (b *backends) with(ctx context.Context, position int, use func(backend.Backend) error) error {
	opened, release := b.hold()
	defer release()
	evaluator, err := opened.backend(ctx, position)
	if err != nil {
		return err
	}
	return use(evaluator)
}

func (b *backends) closeIfUnused() {
	b.closeIf(func() bool {
		return b.users == 0 && time.Since(b.lastUsed) >= max(minUnusedTime, unusedFactor*b.longest)
	})
}

// close also ends the points in progress.
func (b *backends) close() { b.closeIf(func() bool { return true }) }

func (b *backends) closeIf(holds func() bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.opened != nil && holds() {
		b.opened.close()
		b.opened = nil
	}
}
