package worker

import (
	"context"
	"errors"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/store"
)

// awaitPage refuses a browser target until a page can serve it. Pages come and go, so it may not be the first to join.
func (w *runWorkers) awaitPage(ctx context.Context, position int) (arrived bool) {
	for {
		changed, pause := browser.Changed(), checkInterval
		sw, err := w.sweep.Current(ctx)
		if err == nil {
			binding := sw.Targets[position]
			if _, err = registry.PageFor(binding.Target, binding.Description); err == nil {
				return true
			}
			pause = reopenPause
		}
		var substitute targetinfo.Description
		if other, is := errors.AsType[*registry.OtherPage](err); is {
			substitute = describeSubstitute(ctx, sw, other.Target)
		}
		w.refuse(position, substitute, err.Error())
		select {
		case <-ctx.Done():
			return false
		case <-changed:
		case <-time.After(pause):
		}
	}
}

// describeSubstitute is for `resume --rebind`, which has nothing to bind to if this fails.
func describeSubstitute(ctx context.Context, sw *store.Sweep, target string) (d targetinfo.Description) {
	spec, err := sw.FrozenWithTimeout(ctx, 0)
	if err != nil {
		return d
	}
	set := registry.NewSet()
	defer set.Close()
	if opened, err := set.Open(target, spec); err == nil {
		d = opened.Describe()
	}
	return d
}

// announcePages renews the heartbeat whenever a page joins or leaves.
func (h *host) announcePages(ctx context.Context, changed <-chan struct{}) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-changed:
			changed = browser.Changed()
			nudge(h.changed)
		}
	}
}
