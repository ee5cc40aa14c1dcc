package activities

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/cluster/payload"
	"github.com/warpsweep/warpsweep/internal/kernel/check"
	"github.com/warpsweep/warpsweep/internal/report/verify"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	writeRetryPause = time.Second
	// maxWriteRetry bounds how long a fault goes unreported.
	maxWriteRetry = time.Minute
)

// An evaluator runs one target's batches.
type evaluator struct {
	*job.Target
	Sweep      *store.Sweep
	slotCount  func(ctx context.Context, target int) (slots, workers int)
	binding    store.Binding
	device     targetinfo.Description
	duplicates duplicates

	mu     sync.Mutex
	listID string // of the latest list, which is the only one kept
	points []uint64
}

func newEvaluator(queue job.Queue, target *job.Target) *evaluator {
	return &evaluator{
		Target: target, Sweep: queue.Sweep, slotCount: queue.SlotCount,
		binding: queue.Sweep.Targets[target.Position], device: target.Backend.Describe(),
	}
}

// evaluate stores rows for as much of a batch as it can, from its start. What
// it has done when time runs out, the worker stops or the back end fails is
// kept, and the workflow schedules the rest again.
func (e *evaluator) evaluate(ctx context.Context, batch payload.Batch) (payload.Stored, error) {
	began := time.Now()
	rows, err := e.blankRows(ctx, batch)
	if err != nil {
		return payload.Stored{}, err
	}
	reusable, err := e.reusable(ctx, rows, batch.List.Round)
	if err != nil {
		return payload.Stored{}, err
	}
	preparing := time.Since(began)

	stored, reused, err := e.fill(ctx, batch, rows, reusable)
	if errors.Is(err, job.ErrDraining) {
		err = nil // another worker gets the rest at once, and not after a retry's wait
	}
	if _, disagree := errors.AsType[*check.Disagreement](err); disagree || stored.Points == 0 {
		return payload.Stored{}, permanentIfDisagreed(err)
	}
	// The slot is free by now, so another batch evaluates while this one waits for the disk.
	if err := e.write(ctx, batch.List.Round, rows[:stored.Points], min(stored.Busy, maxWriteRetry)); err != nil {
		e.Progress(reused-stored.Points, -reused)
		return payload.Stored{}, err
	}
	if batch.Isolate {
		e.clearAttempts(context.WithoutCancel(ctx), rows[0].PointID)
	}
	if batch.CountSlots {
		stored.Slots, stored.Workers = e.slotCount(ctx, e.Position)
	}
	stored.Busy += preparing
	return stored, nil
}

// write retries a transient fault for as long as that is cheaper than evaluating the rows again.
func (e *evaluator) write(ctx context.Context, round int, rows []sweep.Row, limit time.Duration) error {
	for began := time.Now(); ; {
		err := e.Sweep.WriteBatch(context.WithoutCancel(ctx), round, rows)
		fault := store.FaultOf(err)
		if transient := fault == store.FaultUnreachable || fault == store.FaultFull; !transient || time.Since(began)+writeRetryPause > limit {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(writeRetryPause):
		}
	}
}

// blankRows returns the batch's rows, without their outcomes.
func (e *evaluator) blankRows(ctx context.Context, batch payload.Batch) ([]sweep.Row, error) {
	space, err := e.Sweep.Space(e.binding.Target)
	if err != nil {
		return nil, permanentf("%v", err)
	}
	points, err := e.list(ctx, batch.List.ID)
	if err != nil {
		return nil, err
	}
	if batch.From < 0 || batch.Len() < 1 || batch.To > len(points) {
		return nil, permanentf("positions %d to %d are not within a list of %d points", batch.From, batch.To, len(points))
	}
	rows := make([]sweep.Row, batch.Len())
	for i, point := range points[batch.From:batch.To] {
		config := space.Config(point)
		rows[i] = sweep.Row{PointID: e.Backend.PointID(config), Target: e.binding.Target, Device: e.binding.Device, Config: config}
	}
	return rows, nil
}

func (e *evaluator) list(ctx context.Context, id string) ([]uint64, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if id != e.listID {
		points, err := e.Sweep.List(ctx, id)
		if store.IsLost(err) {
			return nil, temporal.NewNonRetryableApplicationError(err.Error(), payload.ListLost, nil)
		}
		if err != nil {
			return nil, err
		}
		e.listID, e.points = id, points
	}
	return e.points, nil
}

func (e *evaluator) reusable(ctx context.Context, rows []sweep.Row, round int) (map[string]store.Reused, error) {
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.PointID
	}
	reusable, err := e.Sweep.Reusable(ctx, ids)
	if round > 0 {
		// Copying another sweep's failure would be no retry.
		maps.DeleteFunc(reusable, func(_ string, r store.Reused) bool { return r.Outcome.Status != sweep.StatusOK })
	}
	return reusable, err
}

// fill takes a slot and gives outcomes to the first stored.Points rows. The
// error says why it went no further.
func (e *evaluator) fill(
	ctx context.Context, batch payload.Batch, rows []sweep.Row, reusable map[string]store.Reused,
) (stored payload.Stored, reused int, err error) {
	take, evaluate := e.Slots.Take, filling(e.evaluatePoint)
	switch {
	case batch.Isolate:
		take, evaluate = e.Slots.TakeAll, filling(e.evaluateIsolated)
	case e.Sweep.Spec.Layers != nil && batch.List.Round == 0: // a copy would be no retry
		evaluate = e.duplicates.sharing(evaluate, e.Sweep.ID)
	}
	release, err := take(ctx, e.device)
	if err != nil {
		return stored, 0, err
	}
	defer release()
	began := time.Now()
	for i := range rows {
		row := &rows[i]
		if earlier, found := reusable[row.PointID]; found {
			row.Outcome, row.ReusedFrom = earlier.Outcome, earlier.From
		} else if err := evaluate(ctx, row); errors.Is(err, gpu.ErrAbsent) {
			return stored, reused, fmt.Errorf("%s: %w", row.Target, err) // which is the same for every point, and so shown once
		} else if err != nil {
			return stored, reused, fmt.Errorf("evaluating %v on %s: %w", row.Config, row.Target, err)
		}
		if row.ReusedFrom != "" {
			reused++
			e.Progress(0, 1)
		} else {
			e.Progress(1, 0)
		}
		stored = payload.Stored{Points: i + 1, Busy: time.Since(began)}
		if stored.Busy >= batch.Limit || ctx.Err() != nil || e.Slots.Draining() {
			break
		}
	}
	return stored, reused, nil
}

// A filler gives a row its outcome.
type filler func(context.Context, *sweep.Row) error

func filling(evaluate func(context.Context, *sweep.Row) (sweep.Outcome, error)) filler {
	return func(ctx context.Context, row *sweep.Row) (err error) {
		row.Outcome, err = evaluate(ctx, row)
		return err
	}
}

// evaluatePoint makes a back end's panic that point's failure, so that one bad
// point cannot end a sweep.
func (e *evaluator) evaluatePoint(ctx context.Context, row *sweep.Row) (outcome sweep.Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome = sweep.Outcome{Status: sweep.StatusRuntimeError, Reason: fmt.Sprintf("warpsweep crashed on this point: %v", cause)}
		}
	}()
	outcome, err = e.Backend.Evaluate(ctx, row.Config)
	if outcome.Status == sweep.StatusRuntimeError && e.Slots.Draining() {
		// A service manager signals all of a worker's processes, so the point may not have caused this.
		return sweep.Outcome{}, job.ErrDraining
	}
	return outcome, err
}

// confirm checks the outputs of a simulated target's best points, or measures a real one's leaders again.
func (e *evaluator) confirm(ctx context.Context, _ none) (remeasured int, err error) {
	if verify.Covers(e.binding.Target) {
		return 0, permanentIfDisagreed(e.checkShown(ctx))
	}
	if _, noisy := e.Backend.(backend.Remeasurer); !noisy {
		return 0, nil
	}
	release, err := e.Slots.Take(ctx, e.device)
	if err != nil {
		return 0, err
	}
	defer release()
	remeasured, err = confirmLeaders(ctx, e.Sweep, e.binding.Target, e.Backend)
	return remeasured, permanentIfDisagreed(err)
}

// permanentIfDisagreed ends the run if its points disagree on the output, since no retry will fix that.
func permanentIfDisagreed(err error) error {
	if disagreement, is := errors.AsType[*check.Disagreement](err); is {
		return permanentf("%v", disagreement)
	}
	return err
}
