package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/store/blob"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	summariesFolder = "summaries"
	// A smaller batch is as quick to read as its summary is to write.
	minRowsToSummariseEarly = 64
	maxReasonBytes          = 200
)

// A summary is all that merging and counting need of a valid batch. A batch
// never changes, so the local folder keeps its summary while its stamp is unchanged.
type summary struct {
	Stamp string `json:"stamp"`
	Round int    `json:"round"`
	// Columns names the batch's columns; Metrics gives the kinds of some of them.
	Columns []string        `json:"columns"`
	Metrics []column.Column `json:"metrics"`
	Classes []class         `json:"classes"`

	points  []uint64
	classes []uint32 // of each row
}

// A class is what some of a batch's rows have in common.
type class struct {
	Status sweep.Status `json:"status"`
	Reason string       `json:"reason"` // the first line of the first row's
	Reused bool         `json:"reused"`
	// Filled has a 1 for each of the batch's columns that has a value, and a 0 for each other.
	Filled string `json:"filled"`
}

var classColumns = column.Named("status", "reason", "reused_from")

// ReasonLine returns as much of a row's reason as a [Failure] quotes.
func ReasonLine(reason string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(reason), "\n")
	if len(line) > maxReasonBytes {
		return strings.ToValidUTF8(line[:maxReasonBytes], "") + "..."
	}
	return line
}

func (b batch) hasResultColumns() bool {
	_, err := b.table.Select(classColumns)
	return err == nil
}

// summarise returns nil if the batch's columns are not those of result rows.
func (b batch) summarise() *summary {
	reader, err := b.table.Select(classColumns)
	if err != nil {
		return nil
	}
	s := &summary{
		Round: b.Round, Columns: column.Names(b.table.Columns), Metrics: column.Merge(nil, b.table.Columns),
		points: slices.Clone(b.Points), classes: make([]uint32, len(b.Points)),
	}
	known := map[string]uint32{}
	var key []byte
	var row sweep.Row
	for i := range s.classes {
		row.Status, row.Reason, row.ReusedFrom = "", "", ""
		reader.Fill(&row, i)
		reason := ReasonLine(row.Reason)
		key = appendWithoutNumbers(append(b.table.AppendFilled(key[:0], i), row.Status...), reason)
		number, seen := known[string(key)]
		if !seen {
			number = uint32(len(s.Classes))
			known[string(key)] = number
			s.Classes = append(s.Classes, class{row.Status, reason, row.ReusedFrom != "", string(key[:len(s.Columns)])})
		}
		s.classes[i] = number
	}
	return s
}

// appendWithoutNumbers puts one # for each run of digits.
func appendWithoutNumbers(to []byte, text string) []byte {
	for _, c := range []byte(text) {
		if c < '0' || c > '9' {
			to = append(to, c)
		} else if len(to) == 0 || to[len(to)-1] != '#' {
			to = append(to, '#')
		}
	}
	return to
}

// summaryOf returns nil for a batch that is damaged or has gone.
func (sw *Sweep) summaryOf(ctx context.Context, file batchFile) (*summary, error) {
	key := sw.batchKey(file)
	if known, found := sw.summaries.Load(key); found && known.(*summary).Stamp == file.Stamp {
		return known.(*summary), nil
	}
	_, stale := sw.store.staleSummaries.Load(key)
	if data, err := os.ReadFile(sw.summaryPath(file)); err == nil && !stale {
		if s := decodeSummary(data); s != nil && s.Stamp == file.Stamp {
			sw.summaries.Store(key, s)
			return s, nil
		}
	}
	b, valid, err := sw.readBatch(ctx, file)
	if !valid {
		return nil, err
	}
	s := b.summarise()
	sw.cacheSummary(file, s)
	return s, nil
}

// cacheSummary may fail, or be cut short: a reader then finds no valid summary, and reads the batch.
func (sw *Sweep) cacheSummary(file batchFile, s *summary) {
	if s == nil {
		return
	}
	s.Stamp = file.Stamp
	sw.summaries.Store(sw.batchKey(file), s)
	data, err := json.Marshal(s)
	if err != nil {
		return
	}
	data = append(data, '\n')
	for i, point := range s.points {
		data = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(data, point), s.classes[i])
	}
	// The folder of a store that has been moved must not be made again.
	if path := sw.summaryPath(file); canWriteIn(filepath.Dir(sw.store.summariesRoot())) && blob.MakeDir(filepath.Dir(path)) == nil {
		_ = os.WriteFile(path, binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0o666)
	}
}

func decodeSummary(data []byte) *summary {
	const bytesPerRow = bytesPerPoint + 4
	end := len(data) - crc32.Size
	if end <= 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil
	}
	header, rows, _ := bytes.Cut(data[:end], []byte("\n"))
	s := &summary{points: make([]uint64, len(rows)/bytesPerRow), classes: make([]uint32, len(rows)/bytesPerRow)}
	if json.Unmarshal(header, s) != nil {
		return nil
	}
	for i := range s.points {
		row := rows[i*bytesPerRow:]
		s.points[i], s.classes[i] = binary.LittleEndian.Uint64(row), binary.LittleEndian.Uint32(row[bytesPerPoint:])
	}
	return s
}

// forgetSummary is for a batch that has proved damaged though its stamp is unchanged.
// The local folder may be read-only, so this process remembers it too.
func (sw *Sweep) forgetSummary(file batchFile) {
	sw.store.staleSummaries.Store(sw.batchKey(file), true)
	sw.summaries.Delete(sw.batchKey(file))
	sw.store.removeCopies(sw.batchKey(file))
	_ = os.Remove(sw.summaryPath(file))
}

// dropSummaries is for batches that have been deleted.
func (sw *Sweep) dropSummaries(files []batchFile) {
	kept := map[string]bool{}
	entries, _ := os.ReadDir(sw.store.summariesDir(sw.ID))
	for _, e := range entries {
		kept[e.Name()] = true
	}
	for i := 0; i < len(files) && len(kept) > 0; i++ {
		sw.summaries.Delete(sw.batchKey(files[i]))
		if path := sw.summaryPath(files[i]); kept[filepath.Base(path)] {
			_ = os.Remove(path)
		}
	}
}

func (sw *Sweep) summaryPath(file batchFile) string {
	return filepath.Join(sw.store.summariesDir(sw.ID), sw.targetFolder(file.position)+"-"+strings.TrimSuffix(file.Name, batchSuffix))
}

func (s *Store) summariesDir(sweepID string) string {
	return filepath.Join(s.summariesRoot(), sweepID)
}

func (s *Store) findSummariesRoot() string {
	dir, err := s.indexDir(context.Background())
	if err != nil {
		dir = s.localDir // where they can at least be read
	}
	return filepath.Join(dir, summariesFolder)
}
