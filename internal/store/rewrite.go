package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"

	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
)

const (
	// A merged batch ends at either of these.
	maxMergedRows  = 1 << 13
	maxMergedBytes = 32 << 20 // of the batches that it was made from
	// readAhead is how many small batches are in memory at once.
	readAhead = 64
)

// A rewrite is the part of a compaction that copies the winning rows into new batches.
type rewrite struct {
	sweep    *Sweep
	position int
	sources  []source // lowest name first
	rounds   map[int]*round
	written  []batchFile
}

type source struct {
	batchFile
	round *round // nil if it is damaged
	// shares says that another batch of its round has one of its points, and loses that such a batch has a lower name.
	shares, loses bool
	copied        bool
}

type round struct {
	number  int
	winners map[uint64]int32 // each point's source, of those read so far
	copied  int              // sources
	// open has more than one only if batches disagree on a column, as on whether a metric is an integer.
	open []*merged
}

// merged is a batch that is being made.
type merged struct {
	arrowfile.Joiner
	metadata    map[string]string
	points      []uint64
	sourceBytes int64
}

func newRewrite(sw *Sweep, position int, files []batchFile) *rewrite {
	r := &rewrite{sweep: sw, position: position, sources: make([]source, len(files)), rounds: map[int]*round{}}
	for i, file := range files {
		r.sources[i].batchFile = file
	}
	return r
}

// run reads each small batch once. The large ones' points go first, so that
// a small one's row is known to win or lose as soon as those below it have been read.
func (r *rewrite) run(ctx context.Context) error {
	var small, large []int
	for i, s := range r.sources {
		if isSmall(s.batchFile) {
			small = append(small, i)
			continue
		}
		summary, err := r.sweep.summaryOf(ctx, s.batchFile)
		if err != nil {
			return err
		}
		if summary == nil {
			if err := r.checkDamaged(ctx, i); err != nil {
				return err
			}
			continue
		}
		r.enter(i, summary.Round, summary.points)
		large = append(large, i)
	}
	for some := range slices.Chunk(small, readAhead) {
		if err := r.copy(ctx, some); err != nil {
			return err
		}
	}
	for _, i := range large {
		if r.sources[i].shares {
			if err := r.copy(ctx, []int{i}); err != nil {
				return err
			}
		}
	}
	for _, round := range r.rounds {
		for round.copied > 1 && len(round.open) > 0 {
			if err := r.flush(ctx, round, round.open[0]); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkDamaged fails if a batch that could not be read has gone, as it does under another compaction.
func (r *rewrite) checkDamaged(ctx context.Context, i int) error {
	_, err := r.sweep.store.blobs.Stat(ctx, r.sweep.batchKey(r.sources[i].batchFile))
	return err
}

// enter sets a source's points against those of its round.
func (r *rewrite) enter(i, number int, points []uint64) {
	if r.rounds[number] == nil {
		r.rounds[number] = &round{number: number, winners: map[uint64]int32{}}
	}
	s := &r.sources[i]
	s.round = r.rounds[number]
	for _, point := range points {
		rival, taken := s.round.winners[point]
		if taken && int(rival) != i {
			s.shares, r.sources[rival].shares = true, true
			r.sources[max(i, int(rival))].loses = true
		}
		if !taken || i < int(rival) {
			s.round.winners[point] = int32(i)
		}
	}
}

func (r *rewrite) copy(ctx context.Context, sources []int) error {
	batches := make([]batch, len(sources))
	err := inParallel(ctx, len(sources), func(ctx context.Context, n int) error {
		b, valid, err := r.sweep.readBatch(ctx, r.sources[sources[n]].batchFile)
		if valid && b.hasResultColumns() {
			batches[n] = b
		}
		return err
	})
	for n := 0; n < len(sources) && err == nil; n++ {
		i, b := sources[n], batches[n]
		switch {
		case b.table == nil && r.sources[i].round == nil:
			err = r.checkDamaged(ctx, i)
		case b.table == nil || b.table.HasUnknownColumns():
			err = errNotCompacted
		default:
			err = r.add(ctx, i, b)
		}
	}
	return err
}

func (r *rewrite) add(ctx context.Context, i int, b batch) error {
	s := &r.sources[i]
	if s.round == nil {
		r.enter(i, b.Round, b.Points)
	}
	round := s.round
	s.copied = true
	round.copied++
	at := slices.IndexFunc(round.open, func(m *merged) bool { return m.Fits(b.table) })
	if at < 0 {
		at, round.open = len(round.open), append(round.open, &merged{metadata: b.table.Metadata})
	}
	m := round.open[at]
	var rows []int
	for row, point := range b.Points {
		if int(round.winners[point]) == i {
			rows, m.points = append(rows, row), append(m.points, point)
		}
	}
	m.Add(b.table, rows)
	m.sourceBytes += s.SizeBytes
	if round.copied > 1 && (len(m.points) >= maxMergedRows || m.sourceBytes >= maxMergedBytes) {
		return r.flush(ctx, round, m)
	}
	return nil
}

func (r *rewrite) flush(ctx context.Context, round *round, m *merged) error {
	round.open = slices.DeleteFunc(round.open, func(other *merged) bool { return other == m })
	if len(m.points) == 0 {
		return nil
	}
	header, err := json.Marshal(batchHeader{Round: round.number, Points: m.points, Merged: rand.Text()})
	if err != nil {
		return err
	}
	metadata := maps.Clone(m.metadata)
	metadata[batchHeaderKey] = string(header)
	var data bytes.Buffer
	if err := m.Write(&data, metadata); err != nil {
		return err
	}
	if _, valid := decodeBatch(data.Bytes()); !valid {
		return errNotCompacted
	}
	file, err := r.sweep.putBatch(ctx, r.position, data.Bytes())
	r.written = append(r.written, file)
	return err
}

// replaced returns the batches that the new ones stand in for: those with a losing row, lowest name first, and the rest.
func (r *rewrite) replaced() (losing, rest []batchFile) {
	for _, s := range r.sources {
		switch {
		case !s.copied || s.round.copied == 1:
		case s.loses:
			losing = append(losing, s.batchFile)
		default:
			rest = append(rest, s.batchFile)
		}
	}
	return losing, rest
}
