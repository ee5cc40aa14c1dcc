package store

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/store/blob"

	"golang.org/x/sync/errgroup"
)

const (
	workersFolder = clusterFolder + "/workers"
	// HeartbeatInterval is how often a worker renews its record, unless the record says otherwise.
	HeartbeatInterval = 3 * time.Second
	// MaxHeartbeatInterval is the most that a record may say.
	MaxHeartbeatInterval = 30 * time.Second
	// heartbeatGrace is how late a record may be. It leaves room for a busy machine, and for clocks that differ a little.
	heartbeatGrace = 17 * time.Second
	// surelyExpiredAfter is when a listing alone shows a record to have expired, even if the store's clock is off.
	surelyExpiredAfter = 10 * time.Minute
	// deleteExpiredAfter is when a dead process's heartbeat or lease is deleted.
	deleteExpiredAfter = time.Hour
	maxHeartbeatReads  = 16
)

// A Heartbeat is a worker's periodic report. It is only for display and
// diagnosis: task queues decide which worker gets a batch.
type Heartbeat struct {
	ID    string    `json:"id"`
	Cores int       `json:"cores"`
	Seen  time.Time `json:"seen"`
	// Interval is when the next is due.
	Interval time.Duration `json:"interval_ns,omitempty"`
	// Offers holds, by a run's token, an offer for each target of its sweep.
	Offers map[string][]Offer `json:"offers,omitempty"`
	// Pages holds the devices of the web pages that have joined it.
	Pages []targetinfo.Page `json:"pages,omitempty"`
}

func (p Heartbeat) isAlive() bool {
	return time.Since(p.Seen) < cmp.Or(min(p.Interval, MaxHeartbeatInterval), HeartbeatInterval)+heartbeatGrace
}

// An Offer is what a worker can do for one target.
type Offer struct {
	// Description is the target as this worker has it, or zero if it cannot open it.
	Description targetinfo.Description `json:"description,omitzero"`
	// Slots is 0 if the worker does not serve the target, and then Refusal says why.
	Slots   int    `json:"slots"`
	Refusal string `json:"refusal,omitempty"`
	// Rechecking says that it takes no points until it has measured some stored ones again.
	Rechecking bool `json:"rechecking,omitempty"`
	// Rate is its recent throughput, in points per second.
	Rate float64 `json:"rate"`
}

// Offer returns the worker's offer for a target of a run, if it has made one yet.
func (p Heartbeat) Offer(token string, position int) (Offer, bool) {
	if offers := p.Offers[token]; position < len(offers) {
		return offers[position], offers[position].Slots > 0 || offers[position].Refusal != ""
	}
	return Offer{}, false
}

// PutHeartbeat says that the worker is alive now.
func (s *Store) PutHeartbeat(ctx context.Context, p Heartbeat) error {
	p.Seen = time.Now().UTC()
	return replaceRecord(ctx, s.blobs, heartbeatKey(p.ID), p)
}

// DeleteHeartbeat says that the worker has left.
func (s *Store) DeleteHeartbeat(ctx context.Context, id string) error {
	return s.blobs.Delete(ctx, heartbeatKey(id))
}

func heartbeatKey(id string) string { return workersFolder + "/" + id + recordSuffix }

// A heartbeatCache holds the records last read, so that watching a fleet costs a request only for each that has changed.
type heartbeatCache struct {
	mu      sync.Mutex
	records map[heartbeatVersion]Heartbeat
}

type heartbeatVersion struct{ name, stamp string }

// Workers returns the workers that are alive, in the order of their ids. Their offers must not be changed.
func (s *Store) Workers(ctx context.Context) ([]Heartbeat, error) {
	entries, err := s.blobs.List(ctx, workersFolder)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e blob.Entry) bool { return time.Since(e.Modified) > surelyExpiredAfter })
	s.heartbeats.mu.Lock()
	known := s.heartbeats.records
	s.heartbeats.mu.Unlock()

	records := make([]Heartbeat, len(entries))
	var reads errgroup.Group
	reads.SetLimit(maxHeartbeatReads)
	for i, e := range entries {
		if record, found := known[heartbeatVersion{e.Name, e.Stamp}]; found {
			records[i] = record
			continue
		}
		reads.Go(func() error {
			_, err := findRecord(ctx, s.blobs, workersFolder+"/"+e.Name, &records[i])
			return err
		})
	}
	err = reads.Wait()

	read := map[heartbeatVersion]Heartbeat{}
	for i, e := range entries {
		if records[i].ID != "" {
			read[heartbeatVersion{e.Name, e.Stamp}] = records[i]
		}
	}
	s.heartbeats.mu.Lock()
	defer s.heartbeats.mu.Unlock()
	s.heartbeats.records = read
	return slices.DeleteFunc(records, func(p Heartbeat) bool { return !p.isAlive() }), err
}

// WorkerIsAlive says no if the store does not answer.
func (s *Store) WorkerIsAlive(ctx context.Context, id string) bool {
	var record Heartbeat
	found, _ := findRecord(ctx, s.blobs, heartbeatKey(id), &record)
	return found && record.isAlive()
}

// CountWorkers estimates how many workers are alive, from a listing alone. It
// also deletes, as far as it can, the records that killed workers left long ago.
func (s *Store) CountWorkers(ctx context.Context) (workers int) {
	entries, _ := s.blobs.List(ctx, workersFolder)
	for _, e := range entries {
		switch age := time.Since(e.Modified); {
		case age > deleteExpiredAfter:
			_ = s.blobs.Delete(ctx, workersFolder+"/"+e.Name)
		case age < MaxHeartbeatInterval+heartbeatGrace:
			workers++
		}
	}
	return workers
}
