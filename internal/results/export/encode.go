package export

import (
	"bytes"
	"io"
	"runtime"
	"sync"

	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
)

const (
	// rowsPerPiece keeps a piece of text within the processor's cache.
	rowsPerPiece = 512
	maxEncoders  = 8
)

// An encoder appends the text of a frame's rows, from the first to before the last.
type encoder func(text []byte, f arrowfile.Frame, from, to int) []byte

// writeText encodes rows on several cores, and writes them in order. It leaves out the first skipBytes.
func writeText(w io.Writer, frames arrowfile.Frames, skipBytes int, encode encoder) error {
	type piece struct {
		text  []byte
		ready sync.WaitGroup
	}
	pieces := make([]piece, 2*min(runtime.GOMAXPROCS(0), maxEncoders))
	var failed error
	write := func(p *piece) {
		p.ready.Wait()
		if failed == nil && len(p.text) > 0 {
			_, failed = w.Write(p.text[skipBytes:])
			skipBytes = 0
		}
	}
	begun := 0
	for f, err := range frames {
		for from := 0; from < f.Len && failed == nil; from += rowsPerPiece {
			p := &pieces[begun%len(pieces)]
			write(p)
			p.ready.Go(func() { p.text = encode(p.text[:0], f, from, min(from+rowsPerPiece, f.Len)) })
			begun++
		}
		if failed == nil {
			failed = err
		}
		if failed != nil {
			break
		}
	}
	for i := range pieces {
		write(&pieces[(begun+i)%len(pieces)])
	}
	return failed
}

// A repeat is where in the text a column's last value is. Most columns' values are often the same as that.
type repeat struct {
	value      []byte
	start, end int
}

func (r *repeat) append(text []byte, v *arrowfile.Vector, i int, format func([]byte, *arrowfile.Vector, int) []byte) []byte {
	if r.end > 0 && bytes.Equal(r.value, v.Bytes(i)) {
		return append(text, text[r.start:r.end]...)
	}
	start := len(text)
	text = format(text, v, i)
	*r = repeat{v.Bytes(i), start, len(text)}
	return text
}
