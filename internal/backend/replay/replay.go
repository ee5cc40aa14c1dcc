// Package replay evaluates a point by looking it up in a recording of another sweep.
package replay

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/warpsweep/warpsweep/internal/base/targetinfo"

	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Backend gives each configuration its recorded outcome.
type Backend struct {
	header
	fingerprint string
	names       []string // of the parameters
	// load waits for the first point, since a client only describes the target.
	load func() (*lookup, error)
}

// A lookup keeps the recording as columns, which take a fraction of the memory of rows.
type lookup struct {
	digests []column.Digest // of each row's parameters
	// slots is a hash table of rows, counted from 1. A map would take twice the memory.
	slots    []int32
	mu       sync.Mutex
	outcomes *arrowfile.Reader
}

// slot returns the one that has the row with a digest, or else the empty one where that belongs.
func (l *lookup) slot(digest column.Digest) *int32 {
	for at := binary.LittleEndian.Uint64(digest[:]); ; at++ {
		if slot := &l.slots[at%uint64(len(l.slots))]; *slot == 0 || l.digests[*slot-1] == digest {
			return slot
		}
	}
}

// New opens what [Record] returned.
func New(recording []byte) (*Backend, error) {
	b := &Backend{fingerprint: fmt.Sprintf("%x", sha256.Sum256(recording))}
	metadata, err := arrowfile.ReadMetadata(bytes.NewReader(recording))
	if err == nil {
		err = json.Unmarshal([]byte(metadata[headerKey]), &b.header)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the recording: %w", err)
	}
	b.names = column.Names(b.Parameters)
	b.load = sync.OnceValues(func() (*lookup, error) { return b.read(recording) })
	return b, nil
}

func (b *Backend) read(recording []byte) (*lookup, error) {
	table, err := arrowfile.Open(bytes.NewReader(recording))
	if err != nil {
		return nil, err
	}
	parameters, err := table.Select(b.Parameters)
	if err != nil {
		return nil, err
	}
	l := &lookup{digests: make([]column.Digest, table.Len()), slots: make([]int32, 2*table.Len()+1)}
	var row sweep.Row
	var key []byte
	for i := range table.Len() {
		row.Config = row.Config[:0]
		parameters.Fill(&row, i)
		key = column.AppendKey(key[:0], row.Config, b.names)
		l.digests[i] = column.DigestOf(key)
		*l.slot(l.digests[i]) = int32(i + 1)
	}
	for _, name := range b.names {
		table.Drop(name)
	}
	outcomes := slices.DeleteFunc(column.All(nil), func(c column.Column) bool { return !isOutcome(c) })
	l.outcomes, err = table.Select(column.Merge(outcomes, table.Columns))
	return l, err
}

// Describe gives the recorded device, under a fingerprint of the recording.
func (b *Backend) Describe() targetinfo.Description {
	return targetinfo.Description{Device: b.Device, Fingerprint: b.fingerprint, Collapsed: b.Collapsed, Caveats: b.Caveats, Units: b.Units}
}

// PointID hashes the recording and the parameters that it is looked up by.
func (b *Backend) PointID(config sweep.Config) string {
	key := append(append(make([]byte, 0, 256), "replay "...), b.fingerprint...)
	sum := sha256.Sum256(column.AppendKey(key, config, b.names))
	return hex.EncodeToString(sum[:])
}

// Evaluate gives a configuration that was not recorded as invalid.
func (b *Backend) Evaluate(_ context.Context, config sweep.Config) (sweep.Outcome, error) {
	l, err := b.load()
	if err != nil {
		return sweep.Outcome{}, fmt.Errorf("reading the recording: %w", err)
	}
	position := *l.slot(column.DigestOf(column.AppendKey(make([]byte, 0, 128), config, b.names))) - 1
	if position < 0 {
		return sweep.Outcome{Status: sweep.StatusInvalid, Reason: "the recording has no row for this configuration"}, nil
	}
	var row sweep.Row
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outcomes.Fill(&row, int(position))
	return row.Outcome, nil
}
