package store

import (
	"testing"
	"time"
)

func TestAWorkerIsAliveUntilItsOwnIntervalAndTheGraceHavePassed(t *testing.T) {
	s, err := Create(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		age, interval time.Duration
		alive         bool
	}{
		{time.Second, 0, true},
		{25 * time.Second, 0, false}, // as format 1 writes it
		{25 * time.Second, 20 * time.Second, true},
		{40 * time.Second, 20 * time.Second, false},
		{time.Minute, time.Hour, false},
	} {
		record := Heartbeat{ID: "one", Seen: time.Now().Add(-c.age), Interval: c.interval}
		if err := replaceRecord(t.Context(), s.blobs, heartbeatKey(record.ID), record); err != nil {
			t.Fatal(err)
		}
		for range 2 { // the second comes from the cache
			workers, err := s.Workers(t.Context())
			if err != nil || (len(workers) == 1) != c.alive || s.WorkerIsAlive(t.Context(), record.ID) != c.alive {
				t.Errorf("%+v: got %v, %v", c, workers, err)
			}
		}
	}
}
