package worker

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAnIdleWorkerSoonLooksForAVacancyHoweverLargeItsFleetWas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := &runWorkers{monitor: &monitor{}}
		h := host{runs: map[*runWorkers]bool{run: true}}
		h.fleet.Store(1000)
		meanWait := func() time.Duration {
			const looks = 100
			began := time.Now()
			for range looks {
				h.awaitNextLook(t.Context())
			}
			return time.Since(began) / looks
		}
		if idle := meanWait(); idle > maxIdlePause {
			t.Errorf("idle, it waits %v", idle)
		}
		run.monitor.begun.Add(1)
		if busy := meanWait(); busy < 5*maxIdlePause {
			t.Errorf("busy, it waits only %v", busy)
		}
	})
}
