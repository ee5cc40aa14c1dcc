// Package rowsort puts rows in order without holding them all. Each row's position
// is known, so one pass deals them into chunks in a temporary file, and reading a
// chunk back puts its rows in their positions.
package rowsort

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
)

// flushBytes is how much of each chunk waits in memory.
const flushBytes = 64 << 10

// A Sorter is not safe for concurrent use.
type Sorter struct {
	dir             string
	columns         []column.Column
	rows, chunkRows int
	chunks          []chunk
	file            *os.File
	fileBytes       int64
}

type chunk struct {
	waiting []byte
	written []extent
}

type extent struct {
	offset int64
	length int
}

// New returns a sorter for so many rows of the given columns. If they take
// more than a chunk, its file is in dir, or failing that in the system's temporary folder.
func New(dir string, columns []column.Column, rows, chunkRows int) *Sorter {
	return &Sorter{dir: dir, columns: columns, rows: rows, chunkRows: chunkRows, chunks: make([]chunk, intmath.CeilDiv(rows, chunkRows))}
}

// Close frees the file.
func (s *Sorter) Close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}

// Add copies a row that belongs at a position. It has a cell for each column: [arrowfile.Vector.Bytes], or nil for a null.
func (s *Sorter) Add(position int, cells [][]byte) error {
	c := &s.chunks[position/s.chunkRows]
	// A row is its place and its size, and then each cell after its size. That is one more than its bytes, or 0 for a null.
	start := len(c.waiting)
	data := binary.LittleEndian.AppendUint64(c.waiting, uint64(position%s.chunkRows))
	for _, cell := range cells {
		if cell == nil {
			data = append(data, 0)
		} else {
			data = append(binary.AppendUvarint(data, uint64(len(cell)+1)), cell...)
		}
	}
	binary.LittleEndian.PutUint32(data[start+sizeAt:], uint32(len(data)-start))
	c.waiting = data
	if len(c.waiting) < flushBytes || len(s.chunks) == 1 {
		return nil
	}
	if err := s.flush(c); err != nil {
		return fmt.Errorf("sorting rows: %w", err)
	}
	return nil
}

const sizeAt, cellsAt = 4, 8

func (s *Sorter) flush(c *chunk) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, "warpsweep-sort-"); err != nil {
			s.file, err = os.CreateTemp("", "warpsweep-sort-")
		}
		if err != nil {
			return err
		}
		// Without a name, the file goes when the process does, however that ends.
		_ = os.Remove(s.file.Name())
	}
	if _, err := s.file.Write(c.waiting); err != nil {
		return err
	}
	c.written = append(c.written, extent{s.fileBytes, len(c.waiting)})
	s.fileBytes += int64(len(c.waiting))
	c.waiting = c.waiting[:0]
	return nil
}

// Frames gives the rows in order, as the wanted columns. Those include the sorter's own, and the rest are null.
func (s *Sorter) Frames(wanted []column.Column) arrowfile.Frames {
	return func(yield func(arrowfile.Frame, error) bool) {
		var data []byte
		vectors := make([]arrowfile.Vector, len(s.columns))
		for number, c := range s.chunks {
			data = data[:0]
			for _, e := range c.written {
				data = slices.Grow(data, e.length)[:len(data)+e.length]
				if _, err := s.file.ReadAt(data[len(data)-e.length:], e.offset); err != nil {
					yield(arrowfile.Frame{}, fmt.Errorf("sorting rows: %w", err))
					return
				}
			}
			data = append(data, c.waiting...)
			f := arrowfile.Frame{Len: min(s.chunkRows, s.rows-number*s.chunkRows)}
			s.decode(vectors, data, f.Len)
			for _, c := range wanted {
				if at := slices.Index(s.columns, c); at >= 0 {
					f.Vectors = append(f.Vectors, vectors[at])
				} else {
					f.Vectors = append(f.Vectors, arrowfile.Nulls(c.Kind, f.Len))
				}
			}
			if !yield(f, nil) {
				return
			}
		}
	}
}

// decode replaces the last chunk's vectors with new ones.
func (s *Sorter) decode(vectors []arrowfile.Vector, data []byte, rows int) {
	starts := make([]int, rows)
	for at := 0; at < len(data); at += int(binary.LittleEndian.Uint32(data[at+sizeAt:])) {
		starts[binary.LittleEndian.Uint32(data[at:])] = at + cellsAt
	}
	for i, c := range s.columns {
		vectors[i] = arrowfile.NewVector(c.Kind, vectors[i])
	}
	for _, at := range starts {
		for i := range vectors {
			size, sizeBytes := binary.Uvarint(data[at:])
			at += sizeBytes
			if size == 0 {
				vectors[i].AppendNull()
				continue
			}
			end := at + int(size) - 1
			vectors[i].AppendBytes(data[at:end])
			at = end
		}
	}
}
