package store

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"golang.org/x/sync/errgroup"
)

// maxParallelReads hides a bucket's latency, and bounds the batches that are in memory.
const maxParallelReads = 8

// mergedRows is a target's rows, one for each point, merged from batches that may overlap.
type mergedRows struct {
	position int
	batches  []validBatch // in order of precedence
	rows     []rowRef     // by point
	damaged  []string     // keys
}

type validBatch struct {
	file batchFile
	*summary
}

// A rowRef says where a point's row is.
type rowRef struct {
	point      uint64
	batch, row uint32
}

func (sw *Sweep) mergeBatchesOf(ctx context.Context, target string) (*mergedRows, error) {
	position, err := sw.position(target)
	if err != nil {
		return nil, err
	}
	return sw.mergeBatches(ctx, position)
}

// mergeBatches keeps one row for each point: that of the highest round, and then of the lowest file name.
func (sw *Sweep) mergeBatches(ctx context.Context, position int) (*mergedRows, error) {
	files, summaries, err := sw.summariseBatches(sw.listedOnce(ctx), position)
	if err != nil {
		return nil, err
	}
	m, rowCount := &mergedRows{position: position}, 0
	for i, s := range summaries {
		if s == nil {
			m.damaged = append(m.damaged, sw.batchKey(files[i]))
			continue
		}
		m.batches = append(m.batches, validBatch{files[i], s})
		rowCount += len(s.points)
	}
	slices.SortStableFunc(m.batches, func(a, b validBatch) int { return cmp.Compare(b.Round, a.Round) })
	m.rows = make([]rowRef, 0, rowCount)
	for number, b := range m.batches {
		for row, point := range b.points {
			m.rows = append(m.rows, rowRef{point, uint32(number), uint32(row)})
		}
	}
	m.rows = slices.CompactFunc(sortByPoint(m.rows), func(a, b rowRef) bool { return a.point == b.point })
	return m, nil
}

// summariseBatches gives no summary for a damaged batch. If one has gone, it starts again, since a newer one has its rows.
func (sw *Sweep) summariseBatches(ctx context.Context, position int) ([]batchFile, []*summary, error) {
	var unreadBefore []batchFile
	for {
		files, err := sw.listCompacted(ctx, position)
		if err != nil {
			return nil, nil, err
		}
		summaries := make([]*summary, len(files))
		err = inParallel(ctx, len(files), func(ctx context.Context, i int) (err error) {
			summaries[i], err = sw.summaryOf(ctx, files[i])
			return err
		})
		var unread []batchFile
		for i, s := range summaries {
			if s == nil {
				unread = append(unread, files[i])
			}
		}
		sameFile := func(a, b batchFile) bool { return a.Name == b.Name && a.Stamp == b.Stamp }
		if err != nil || len(unread) == 0 || slices.EqualFunc(unread, unreadBefore, sameFile) {
			return files, summaries, err
		}
		unreadBefore = unread
	}
}

// find returns the position of a point among the rows.
func (m *mergedRows) find(point uint64) (int, bool) {
	return slices.BinarySearchFunc(m.rows, point, func(ref rowRef, point uint64) int { return cmp.Compare(ref.point, point) })
}

func (m *mergedRows) classOf(ref rowRef) *class {
	b := m.batches[ref.batch]
	return &b.Classes[b.classes[ref.row]]
}

// keepOnly drops the rows that are not planned.
func (m *mergedRows) keepOnly(plan []uint64) {
	planned := make([]rowRef, len(plan))
	for i, point := range plan {
		planned[i].point = point
	}
	planned = sortByPoint(planned)
	m.rows = slices.DeleteFunc(m.rows, func(ref rowRef) bool {
		for len(planned) > 0 && planned[0].point < ref.point {
			planned = planned[1:]
		}
		return len(planned) == 0 || planned[0].point != ref.point
	})
}

// classCount is a class, with the number of rows in it.
type classCount struct {
	class
	batch *summary
	rows  int
}

// count leaves out the classes whose rows have all been replaced.
func (m *mergedRows) count() []classCount {
	var classes []classCount
	firsts := make([]int, len(m.batches))
	for number, b := range m.batches {
		firsts[number] = len(classes)
		for _, c := range b.Classes {
			classes = append(classes, classCount{c, b.summary, 0})
		}
	}
	for _, ref := range m.rows {
		classes[firsts[ref.batch]+int(m.batches[ref.batch].classes[ref.row])].rows++
	}
	return slices.DeleteFunc(classes, func(c classCount) bool { return c.rows == 0 })
}

// sortByPoint is a stable radix sort; one by comparison would be most of what
// `status` costs. It takes over its argument.
func sortByPoint(rows []rowRef) []rowRef {
	const digitBits, mask = 11, 1<<11 - 1
	var used uint64
	for _, ref := range rows {
		used |= ref.point
	}
	spare := make([]rowRef, len(rows))
	for shift := 0; shift < bits.Len64(used); shift += digitBits {
		var next [mask + 2]int
		for _, ref := range rows {
			next[ref.point>>shift&mask+1]++
		}
		for digit := range mask {
			next[digit+1] += next[digit]
		}
		for _, ref := range rows {
			digit := ref.point >> shift & mask
			spare[next[digit]] = ref
			next[digit]++
		}
		rows, spare = spare, rows
	}
	return rows
}

// inParallel runs a task for each number below count, until one fails.
func inParallel(ctx context.Context, count int, task func(ctx context.Context, i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(maxParallelReads)
	for i := 0; i < count && running.Err() == nil; i++ {
		group.Go(func() error { return task(running, i) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
