package runner

import (
	"testing"
	"time"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/store"
)

func TestStartingASharedRunRingsForEveryListener(t *testing.T) {
	f := newFixture(t)
	f.share()
	f.Detach = true
	c, err := f.Server.DialFor(t.Context(), f.store)
	testenv.Must(t, err)
	defer c.Close()

	// As a worker does, each looks in the store only when the bell rings.
	const listeners = 3
	listening, found := make(chan bool, 16), make(chan bool, 16)
	for range listeners {
		go func() {
			first := true
			_ = c.ListenForBell(t.Context(), f.store, func() { // it fails as the test ends
				if runs, _ := f.store.ActiveRuns(t.Context()); len(runs) > 0 {
					found <- true
				} else if first {
					listening <- true
				}
				first = false
			})
		}()
	}
	await := func(what string, each <-chan bool) {
		for range listeners {
			select {
			case <-each:
			case <-time.After(2 * time.Minute):
				t.Fatal("not every listener " + what)
			}
		}
	}
	await("listens", listening)
	f.want(store.StateRunning, 0)(f.Run(t.Context(), f.store, f.open(simulatedSweep), false))
	await("finds the run", found)
}
