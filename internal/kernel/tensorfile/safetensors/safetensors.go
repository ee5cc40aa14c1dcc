// Package safetensors finds the tensors of a checkpoint, and reads one of floats without the others.
package safetensors

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/textfile"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile"
)

const indexSuffix = ".safetensors.index.json"

// IsCheckpoint says whether a path names a safetensors file, or the index of one that is in shards.
func IsCheckpoint(path string) bool {
	path = strings.ToLower(path)
	return strings.HasSuffix(path, ".safetensors") || strings.HasSuffix(path, indexSuffix)
}

// A Tensor holds little-endian values in C order.
type Tensor struct {
	element ir.Type
	shape   []int64
	data    []byte
}

// ReadFile reads a tensor from a checkpoint. The name may be empty if there is only one.
func ReadFile(path, name string) (*Tensor, error) {
	checkpoint, err := Open(path)
	if err != nil {
		return nil, err
	}
	found, err := checkpoint.Tensor(name)
	if err != nil {
		return nil, err
	}
	file, err := textfile.Open(found.Path, math.MaxInt64) // only a part is read
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return readTensor(file, info.Size(), found.Name)
}

func readTensor(file io.ReaderAt, size int64, name string) (*Tensor, error) {
	entries, start, err := readHeader(file, size)
	if err != nil {
		return nil, err
	}
	if name, err = tensorfile.Choose(slices.Sorted(maps.Keys(entries)), name); err != nil {
		return nil, err
	}
	e := entries[name]
	if err := e.check(); err != nil {
		return nil, fmt.Errorf("tensor %q %w", name, err)
	}
	data := make([]byte, e.end()-e.begin())
	if _, err := io.ReadFull(io.NewSectionReader(file, start+e.begin(), int64(len(data))), data); err != nil {
		return nil, fmt.Errorf("reading tensor %q: %w", name, err)
	}
	return &Tensor{floatTypes[e.DType], e.Shape, data}, nil
}
