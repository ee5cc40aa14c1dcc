package webgpu

import (
	"fmt"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
)

// evict reads a word of each 32 bytes. The buffer is all zeros, so it never writes,
// and leaves no dirty lines for the next kernel to wait for.
const evict = `
@group(0) @binding(0) var<storage, read_write> words: array<u32>;

@compute @workgroup_size(128)
fn evict(@builtin(workgroup_id) block: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  for (var turn = 0u; turn < 16u; turn++) {
    let at = 8u * ((block.x * 16u + turn) * 128u + thread);
    if (words[at] != 0u) { words[at] = 0u; }
  }
}`

const (
	evictThreads    = 128
	evictBlockBytes = 16 * evictThreads * 32
)

// flushBytes is assumed to cover the last-level cache, whose size WebGPU does not tell.
func flushBytes(info gpu.Info) int64 {
	bytes := int64(256 << 20)
	switch {
	case info.IsCPU:
		bytes = 32 << 20
	case info.Integrated:
		bytes = 128 << 20
	}
	return min(bytes, info.MaxBufferBytes) / evictBlockBytes * evictBlockBytes
}

// A flusher is made when first needed.
type flusher struct {
	evictor  gpu.Kernel
	eviction gpu.Launch
}

func (f *flusher) prepare(d gpu.Device, info gpu.Info) error {
	if f.evictor != nil {
		return nil
	}
	bytes := flushBytes(info)
	words, err := d.Allocate(bytes)
	if err != nil {
		return fmt.Errorf("preparing to flush the cache: %w", err)
	}
	f.eviction = gpu.Launch{
		Grid: [3]int{int(bytes / evictBlockBytes), 1, 1}, Block: [3]int{evictThreads, 1, 1},
		Args: []gpu.Arg{{View: gpu.View{Buffer: words, Bytes: bytes}}},
	}
	if f.evictor, err = d.Load(compiler.Request{Name: "evict.wgsl", Text: evict, Entry: "evict"}, nil); err != nil {
		words.Release()
		return fmt.Errorf("preparing to flush the cache: %w", err)
	}
	return nil
}

func (d *device) FlushCache() error {
	if err := d.prepare(d, d.info); err != nil {
		return err
	}
	_, err := d.evictor.Run(d.eviction)
	return err
}
