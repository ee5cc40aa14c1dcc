package measured

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	// guardBytes is a multiple of every device's alignment, and holds the overrun of a whole block.
	guardBytes = 64 << 10
	// chunkBytes is how much of an array is sent or compared at once, so that it stays in the cache.
	chunkBytes = 4 << 20
	// maxKeptBytes bounds the arrays that stay on the device for later points.
	maxKeptBytes = 1 << 30
)

var zeros [chunkBytes]byte

// An array is an argument's memory on the device, between two guard bands.
type array struct {
	gpu.View
	// size is exact, where the view's is in whole words.
	size     int64
	zero     bool
	contents []byte
	guard    []byte
	// scratch is shared by a device's arrays.
	scratch []byte
	// stale says that the device may hold something other than the contents.
	stale bool
	// trusted says that the last kernel to use it seemed to leave it alone, so it has not been restored since.
	trusted bool
	lastUse int
}

// arrays keeps what recent points have used.
type arrays struct {
	device  gpu.Device
	held    map[string]*array
	budget  int64
	uses    int
	scratch []byte
}

func newArrays(device gpu.Device, info gpu.Info) arrays {
	return arrays{device: device, scratch: make([]byte, chunkBytes), held: map[string]*array{}, budget: min(cmp.Or(info.MemoryBytes/4, maxKeptBytes), maxKeptBytes)}
}

// provide allocates the arrays that it lacks, and returns the keys of those that need their contents.
func (s *arrays) provide(args []kernel.Argument) (missing []string, err error) {
	wanted := map[string]int64{}
	for _, arg := range args {
		wanted[arg.Identity] = arg.ArrayBytes()
	}
	s.makeRoom(wanted)
	for _, arg := range args {
		if !arg.IsArray() {
			continue
		}
		s.uses++
		a := s.held[arg.Identity]
		if a == nil {
			if a, err = s.allocate(arg); err != nil {
				return nil, err
			}
			s.held[arg.Identity] = a
		}
		a.lastUse = s.uses
		if !a.zero && int64(len(a.contents)) < a.size && !slices.Contains(missing, arg.Identity) {
			missing = append(missing, arg.Identity)
		}
	}
	return missing, nil
}

func (s *arrays) makeRoom(wanted map[string]int64) {
	var total int64
	for _, size := range wanted {
		total += size
	}
	for _, key := range slices.SortedFunc(maps.Keys(s.held), func(a, b string) int { return s.held[b].lastUse - s.held[a].lastUse }) {
		if _, needed := wanted[key]; needed {
			continue
		}
		total += s.held[key].size + 2*guardBytes
		if total > s.budget {
			s.held[key].Buffer.Release()
			delete(s.held, key)
		}
	}
}

func (s *arrays) allocate(arg kernel.Argument) (*array, error) {
	a := &array{size: arg.ArrayBytes(), zero: arg.Zero || arg.ArrayBytes() == 0, stale: true, scratch: s.scratch}
	a.Offset, a.Bytes = guardBytes, (arg.ArrayBytes()+3)&^3
	// The word is NaN as fp32, fp16 and bf16, so that reading a band corrupts the result. It signals, so
	// that arithmetic in place changes it, and it differs between arrays, so that copying shows too.
	a.guard = bytes.Repeat(binary.LittleEndian.AppendUint32(nil, 0x7FA07D00|uint32(s.uses%256)), guardBytes/4)
	var err error
	if a.Buffer, err = s.device.Allocate(a.Bytes + 2*guardBytes); err != nil {
		return nil, err
	}
	if err := cmp.Or(a.Buffer.Write(0, a.guard), a.Buffer.Write(a.Offset+a.Bytes, a.guard)); err != nil {
		a.Buffer.Release()
		return nil, err
	}
	return a, nil
}

// receive takes the contents in order. An earlier point may have been cancelled part of the way through.
func (a *array) receive(offset int64, data []byte) {
	if a.contents == nil {
		a.contents = make([]byte, 0, a.size)
	}
	a.contents = append(a.contents[:offset], data...)
}

// write puts data at an offset. The guard band fills the rest of a last word.
func (a *array) write(offset int64, data []byte) error {
	whole := len(data) &^ 3
	if whole > 0 {
		if err := a.Buffer.Write(a.Offset+offset, data[:whole]); err != nil {
			return err
		}
	}
	if whole == len(data) {
		return nil
	}
	return a.Buffer.Write(a.Offset+offset+int64(whole), slices.Concat(data[whole:], a.guard[len(data)-whole:4]))
}

// chunk returns the part of the contents that starts at an offset.
func (a *array) chunk(offset int64) []byte {
	length := min(chunkBytes, a.size-offset)
	if a.zero {
		return zeros[:length]
	}
	return a.contents[offset:][:length]
}

func (a *array) restore() error {
	for offset := int64(0); a.stale && offset < a.size; offset += chunkBytes {
		if err := a.write(offset, a.chunk(offset)); err != nil {
			return err
		}
	}
	a.stale = false
	return nil
}

// read uses the memory of an earlier result, if that is large enough.
func (a *array) read(earlier []byte) ([]byte, error) {
	data := slices.Grow(earlier[:0], int(a.Bytes))[:a.Bytes]
	return data[:a.size], a.Buffer.Read(a.Offset, data)
}

func (a *array) changed() (bool, error) {
	for offset := int64(0); offset < a.size; offset += chunkBytes {
		want := a.chunk(offset)
		if err := a.Buffer.Read(a.Offset+offset, a.scratch[:(len(want)+3)&^3]); err != nil {
			return false, err
		}
		if !bytes.Equal(a.scratch[:len(want)], want) {
			return true, nil
		}
	}
	return false, nil
}

// checkGuards finds a write just outside the array. That needs a restart, as there may be others further out.
func (a *array) checkGuards(name string) error {
	odd := a.size % 4 // the band after the array starts within its last word
	before, after := a.scratch[:guardBytes], a.scratch[guardBytes:2*guardBytes]
	if err := cmp.Or(a.Buffer.Read(0, before), a.Buffer.Read(a.Offset+a.size-odd, after)); err != nil {
		return err
	}
	reason := ""
	switch {
	case !bytes.Equal(after[odd:], a.guard[odd:]):
		reach := guardBytes
		for after[reach-1] == a.guard[reach-1] {
			reach--
		}
		reason = fmt.Sprintf("the kernel wrote up to %d bytes past the end of %s, which has %d", int64(reach)-odd, name, a.size)
	case !bytes.Equal(before, a.guard):
		reason = "the kernel wrote before the start of " + name
	default:
		return nil
	}
	return &fail.Error{Status: sweep.StatusRuntimeError, Reason: reason, NeedsRestart: true}
}
