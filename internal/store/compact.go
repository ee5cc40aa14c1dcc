package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/store/blob"
)

// Compaction replaces a target's small batches with a few large ones, which are batches like any
// other. It takes no lock, and may be cut short anywhere. These rules keep each point's row:
//
//   - Each round is merged by itself, and keeps its number.
//   - Batches that share a point in one round are merged together, whatever their size. So the new
//     batches' names decide nothing.
//   - A batch is deleted only once this compaction's own new batches have all its points, and those
//     have names that were never used before. So no two compactions can rely on each other.
//   - A batch with a losing row is deleted before the one that beats it.
//   - The fence is replaced between writing and deleting, so that a reader's listing misses nothing.
const (
	compactVariable     = "WARPSWEEP_COMPACT_AFTER"
	defaultCompactAfter = 128
	smallBatchBytes     = 512 << 10
	// Readers compact whenever it is due. Writers do too, for a run that nobody watches, but less often.
	writerPatience = 4
)

// errNotCompacted ends a compaction that has lost a race, or cannot keep all that it has read.
var errNotCompacted = errors.New("the batches were left as they are")

// compactAfter returns how many small batches a target gathers before they are merged, or 0 for no limit.
func compactAfter() (int, error) {
	text := cmp.Or(os.Getenv(compactVariable), strconv.Itoa(defaultCompactAfter))
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		return 0, inputErrorf("%s is %q, and must be a number of batches, or 0 for never", compactVariable, text)
	}
	return count, nil
}

func isSmall(file batchFile) bool { return file.SizeBytes < smallBatchBytes }

func countSmall(files []batchFile) (count int) {
	for _, file := range files {
		if isSmall(file) {
			count++
		}
	}
	return count
}

// compactNowAndThen picks by the name of a batch that was just written, so that any number of writers keep to one rate.
func (sw *Sweep) compactNowAndThen(ctx context.Context, written batchFile) {
	every := uint64(sw.store.compactAfter) * writerPatience
	draw, _ := strconv.ParseUint(written.Name[:12], 16, 64)
	if every > 0 && isSmall(written) && draw%every == 0 {
		_, _ = sw.listCompacted(sw.listedOnce(ctx), written.position) // the rows are stored either way
	}
}

// listCompacted is [Sweep.listBatches], after a compaction if one is due. If that
// fails, as it does in a store that cannot be written, the batches are read as they are.
func (sw *Sweep) listCompacted(ctx context.Context, position int) ([]batchFile, error) {
	s, folder := sw.store, sw.batchFolder(position)
	files, err := sw.listBatches(ctx, position)
	if err != nil || s.compactAfter == 0 || ctx.Value(unchangedKey{}) != nil || !s.compacting.TryLock() {
		return files, err
	}
	defer s.compacting.Unlock()
	if countSmall(files) < s.leftSmall[folder]+s.compactAfter {
		return files, nil
	}
	err = sw.compact(ctx, position, files)
	if ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	files, err = sw.listBatches(ctx, position)
	s.leftSmall[folder] = countSmall(files)
	return files, err
}

type unchangedKey struct{}

// withoutCompaction returns a context in which reading leaves the batches alone.
func withoutCompaction(ctx context.Context) context.Context {
	return context.WithValue(ctx, unchangedKey{}, true)
}

func (sw *Sweep) compact(ctx context.Context, position int, files []batchFile) error {
	blobs := sw.store.blobs
	// Whoever may not write and delete here finds that out before reading, and before making a second copy.
	probe := sw.batchFolder(position) + "/.probe"
	if _, err := blobs.PutIfAbsent(ctx, probe, nil); err != nil {
		return err
	}
	if err := blobs.Delete(ctx, probe); err != nil {
		return err
	}

	r := newRewrite(sw, position, files)
	err := r.run(ctx)
	if len(r.written) == 0 {
		return err
	}
	if err == nil {
		err = sw.moveFence(ctx)
	}
	if err != nil {
		// Nothing relies on them yet, and each failure would otherwise leave another copy.
		for _, file := range r.written {
			_ = blobs.Delete(ctx, sw.batchKey(file))
		}
		return err
	}
	losing, rest := r.replaced()
	for _, file := range slices.Backward(losing) {
		if err := blobs.Delete(ctx, sw.batchKey(file)); err != nil {
			return err
		}
	}
	defer sw.dropSummaries(slices.Concat(losing, rest))
	return inParallel(ctx, len(rest), func(ctx context.Context, i int) error { return blob.Discard(ctx, blobs, sw.batchKey(rest[i])) })
}

// moveFence fails if the sweep has gone. `remove` deletes the manifest and then lists
// the rest, so either it sees the files that were written before this, or this sees that.
func (sw *Sweep) moveFence(ctx context.Context) error {
	s := sw.store
	if err := replaceBytes(ctx, s.blobs, sw.key(blob.FenceName), []byte(rand.Text())); err != nil {
		return err
	}
	s.expire(ctx, sw.key())
	_, err := s.blobs.Stat(ctx, sw.key(manifestName))
	if IsLost(err) {
		_ = s.blobs.Delete(ctx, sw.key(blob.FenceName)) // `check` reports what is left
	}
	return err
}

// fence returns text that changes before any compaction deletes one of the sweep's batches.
func (sw *Sweep) fence(ctx context.Context) (string, error) {
	key := sw.key(blob.FenceName)
	if sw.store.cache != nil {
		return "", nil // whose listings see to it
	}
	data, err := getBytes(ctx, sw.store.blobs, key)
	if IsLost(err) {
		return "", nil
	}
	return string(data), err
}

// listBatches returns a target's batch files, lowest name first.
func (sw *Sweep) listBatches(ctx context.Context, position int) ([]batchFile, error) {
	ctx = sw.listedOnce(ctx)
	for {
		before, err := sw.fence(ctx)
		if err != nil {
			return nil, err
		}
		entries, err := sw.store.blobs.List(ctx, sw.batchFolder(position))
		if err != nil {
			return nil, err
		}
		after, err := sw.fence(ctx)
		if err != nil {
			return nil, err
		}
		if after != before {
			continue
		}
		files := make([]batchFile, 0, len(entries))
		for _, e := range entries {
			if sum, isArrow := strings.CutSuffix(e.Name, batchSuffix); isArrow && !e.IsFolder && isHex(sum, digestLength) {
				files = append(files, batchFile{position, e})
			}
		}
		return files, nil
	}
}
