package safetensors

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/textfile"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile"
)

// A Checkpoint is the header of a file, or the index of several. It is not safe for concurrent use.
type Checkpoint struct {
	// Names has the tensors', sorted.
	Names []string

	path string
	// A file has entries, whose offsets count from start. An index has each tensor's shard, and those that it has opened.
	entries map[string]entry
	start   int64
	shardOf map[string]string
	shards  map[string]*Checkpoint
}

// Open reads no tensor. Its errors do not name the path.
func Open(path string) (*Checkpoint, error) {
	if strings.HasSuffix(strings.ToLower(path), indexSuffix) {
		return openIndex(path)
	}
	file, err := textfile.Open(path, math.MaxInt64) // only a part is read
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	entries, start, err := readHeader(file, info.Size())
	if err != nil {
		return nil, err
	}
	return &Checkpoint{Names: slices.Sorted(maps.Keys(entries)), path: path, entries: entries, start: start}, nil
}

func openIndex(path string) (*Checkpoint, error) {
	index, err := textfile.Read(path, maxHeaderBytes)
	if err != nil {
		return nil, err
	}
	var contents struct {
		Shards map[string]string `json:"weight_map"`
	}
	if err := json.Unmarshal(index, &contents); err != nil {
		return nil, fmt.Errorf("the index is damaged: %w", err)
	}
	return &Checkpoint{Names: slices.Sorted(maps.Keys(contents.Shards)), path: path, shardOf: contents.Shards, shards: map[string]*Checkpoint{}}, nil
}

// Tensor finds a tensor of any type. The name may be empty if there is only one.
func (c *Checkpoint) Tensor(name string) (tensorfile.Tensor, error) {
	name, err := tensorfile.Choose(c.Names, name)
	if err != nil {
		return tensorfile.Tensor{}, err
	}
	if e, isHere := c.entries[name]; isHere {
		scheme := map[string]quant.Scheme{"F32": quant.FP32, "F16": quant.FP16, "BF16": quant.BF16}[e.DType]
		return tensorfile.Tensor{
			Name: name, Shape: e.Shape, Type: e.DType, Scheme: scheme, Path: c.path, Offset: c.start + e.begin(), Bytes: e.end() - e.begin(),
		}, nil
	}
	shard := c.shardOf[name]
	if !filepath.IsLocal(shard) || filepath.Ext(shard) != ".safetensors" {
		return tensorfile.Tensor{}, fmt.Errorf("the index puts %q in %q, which is no .safetensors file in its folder", name, shard)
	}
	tensor, err := c.inShard(shard, name)
	if err != nil {
		return tensor, fmt.Errorf("its shard %q: %w", shard, err)
	}
	return tensor, nil
}

func (c *Checkpoint) inShard(shard, name string) (tensorfile.Tensor, error) {
	if c.shards[shard] == nil {
		opened, err := Open(filepath.Join(filepath.Dir(c.path), shard))
		if err != nil {
			return tensorfile.Tensor{}, err
		}
		c.shards[shard] = opened
	}
	return c.shards[shard].Tensor(name)
}
