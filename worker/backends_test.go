package worker

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
)

type countingOpener struct{ opens, closes int }

func (o *countingOpener) open(context.Context, int) (backend.Backend, error) {
	o.opens++
	return nil, nil
}

func (*countingOpener) registry() *registry.Set { return nil }

func (o *countingOpener) close() { o.closes++ }

func TestBackEndsCloseOnlyOnceUnusedForLongerThanTheyTookAndOpenAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var o countingOpener
		b := backends{newOpener: func() opener { return &o }}
		use := func(lasts time.Duration) {
			_ = b.with(t.Context(), 0, func(backend.Backend) error {
				time.Sleep(lasts)
				b.closeIfUnused()
				return nil
			})
		}
		for i, step := range []struct {
			use, rest time.Duration
			want      countingOpener
		}{
			{time.Minute, 3 * time.Minute, countingOpener{1, 0}},
			{time.Second, 4 * time.Minute, countingOpener{1, 1}},
			{time.Second, minUnusedTime, countingOpener{2, 2}},
		} {
			use(step.use)
			time.Sleep(step.rest)
			if b.closeIfUnused(); o != step.want {
				t.Errorf("after step %d: %+v, want %+v", i, o, step.want)
			}
		}
	})
}
