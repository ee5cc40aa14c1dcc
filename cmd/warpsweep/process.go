package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

const (
	// repeatedSignalWindow is how long further signals are ignored: timeout(1), for
	// one, signals the process and then its whole group.
	repeatedSignalWindow = 500 * time.Millisecond
	// cleanupTime is how long interrupted work has to finish, or to remove its temporary files.
	cleanupTime = time.Second
	// heapFloorBytes is about how much garbage gathers between collections, at least.
	heapFloorBytes = 128 << 20
	// A heap is kept to about heapBudgetBytes, for as long as that leaves room for tightGarbageBytes.
	heapBudgetBytes   = 192 << 20
	tightGarbageBytes = 32 << 20
	// minGarbageBytes is the least that is worth a collection.
	minGarbageBytes = 4 << 20
)

// untilSignalled returns a context that ends at the first Ctrl-C, SIGTERM or hang-up,
// which asks for an orderly stop. A second one kills.
func untilSignalled() context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(repeatedSignalWindow, stop) })
	return ctx
}

// stopsItself annotates a verb that has work to store after a signal, and so is waited for.
const stopsItself = "stops itself"

// interruptibly runs work, but gives up on it soon after ctx ends: counting a
// vast space, for one, never looks at a context.
func interruptibly(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		if err == nil || ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
		select {
		case err := <-done:
			if err == nil {
				return nil
			}
		case <-time.After(cleanupTime):
		}
	}
	return context.Cause(ctx)
}

// outliveClosedPipes makes writing to a closed pipe an error rather than the end of the
// process. Ctrl-C ends the tee in `run 2>&1 | tee log` while rows are still being stored.
func outliveClosedPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// raiseHeapFloor spares a sweep, which allocates fast and keeps little, most of
// its collections, unless the user has tuned the collector. The ballast is never
// touched, and unlike a higher GOGC it does not multiply a heap that is large.
func raiseHeapFloor() (restore func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	ballast := make([]byte, heapFloorBytes)
	ctx, stop := context.WithCancel(context.Background())
	go collectSlowGarbage(ctx)
	keepToBudget(ctx)
	return func() {
		stop()
		runtime.KeepAlive(ballast)
	}
}

// keepToBudget sets the collector's pace after each of its runs. Less garbage may gather as the live heap nears
// the budget. Past it, more may again: a heap that large would otherwise be collected all the time.
func keepToBudget(ctx context.Context) {
	const defaultPercent = 100
	if ctx.Err() != nil {
		debug.SetGCPercent(defaultPercent)
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	withBallastBytes := max(int64(live[0].Value.Uint64()), heapFloorBytes)
	roomBytes := heapBudgetBytes + heapFloorBytes - withBallastBytes
	garbageBytes := max(roomBytes, -roomBytes, tightGarbageBytes)
	debug.SetGCPercent(int(min(100*garbageBytes/withBallastBytes, defaultPercent)))
	runtime.AddCleanup(new(*int), keepToBudget, ctx)
}

// collectSlowGarbage makes, once a second at most, the collections that the ballast has put off.
// Otherwise a worker that only waits for its devices would in time fill the whole floor.
func collectSlowGarbage(ctx context.Context) {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		metrics.Read(heap)
		allBytes, liveBytes := int64(heap[0].Value.Uint64()), int64(heap[1].Value.Uint64())
		if allBytes-liveBytes > max(minGarbageBytes, (liveBytes-heapFloorBytes)/2) {
			runtime.GC()
		}
	}
}
