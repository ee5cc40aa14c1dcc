package webgl

import (
	"maps"
	"slices"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
)

// A buffer is in this process. Its guard bands never reach the page, where no draw can write beyond its targets.
type buffer struct {
	d    *device
	data []byte
	// textures are copies of the data on the page.
	textures map[placedShape]int
	// pending is a draw whose output belongs in the data, from pendingFrom up to pendingTo.
	pending                *result
	pendingFrom, pendingTo int64
}

type placedShape struct {
	offset int64
	shape
}

// maxTextures bounds the copies of one array, which points may read in different widths.
const maxTextures = 4

// A result is what a draw has left in its render targets.
type result struct {
	views []gpu.View
	// fetch changes the contents of the views, in order.
	fetch func(contents [][]byte) error
}

// leave makes the result pending. One that was pending before is lost, as if this draw had written over all of it.
func (r *result) leave() {
	for _, view := range r.views {
		b := view.Buffer.(*buffer)
		b.dropTextures()
		b.pending, b.pendingFrom, b.pendingTo = r, view.Offset, view.Offset+view.Bytes
	}
}

// forget is for a result whose render targets have gone.
func (r *result) forget() {
	for _, view := range r.views {
		if b := view.Buffer.(*buffer); b.pending == r {
			b.pending = nil
		}
	}
}

func (r *result) settle() error {
	contents := make([][]byte, len(r.views))
	for i, view := range r.views {
		contents[i] = slices.Clone(contentsOf(view))
	}
	if err := r.fetch(contents); err != nil {
		return err
	}
	for i, view := range r.views {
		if b := view.Buffer.(*buffer); b.pending == r {
			copy(b.data[b.pendingFrom:], contents[i][b.pendingFrom-view.Offset:])
		}
	}
	r.forget()
	return nil
}

// contentsOf leaves out any pending result.
func contentsOf(view gpu.View) []byte { return view.Buffer.(*buffer).data[view.Offset:][:view.Bytes] }

// settle fetches a pending result, if some bytes are part of it.
func (b *buffer) settle(offset, bytes int64) error {
	if b.pending == nil || offset >= b.pendingTo || offset+bytes <= b.pendingFrom {
		return nil
	}
	return b.pending.settle()
}

func (b *buffer) Read(offset int64, into []byte) error {
	err := b.settle(offset, int64(len(into)))
	copy(into, b.data[offset:])
	return err
}

// Write fetches nothing if it goes from the start of a result onward, as restoring an array does.
func (b *buffer) Write(offset int64, data []byte) error {
	if b.pending != nil && offset <= b.pendingFrom {
		b.pendingFrom = max(b.pendingFrom, offset+int64(len(data)))
		if b.pendingFrom >= b.pendingTo {
			b.pending = nil
		}
	}
	err := b.settle(offset, int64(len(data)))
	b.dropTextures()
	copy(b.data[offset:], data)
	return err
}

func (b *buffer) Release() {
	b.dropTextures()
	b.pending = nil
}

func (b *buffer) dropTextures() {
	b.d.release(slices.Collect(maps.Values(b.textures))...)
	clear(b.textures)
}

// textureOf returns a view as a texture. A last row that the view does not fill goes on into the guard band.
func textureOf(name string, view gpu.View, s shape) (id int, err error) {
	b, key := view.Buffer.(*buffer), placedShape{view.Offset, s}
	if err := b.settle(view.Offset, view.Bytes); err != nil || b.textures[key] != 0 {
		return b.textures[key], err
	}
	if len(b.textures) == maxTextures {
		b.dropTextures()
	}
	if id, err = b.d.newTexture(name, s); err != nil {
		return 0, err
	}
	b.textures[key] = id
	return id, b.d.upload(id, s, b.data[view.Offset:])
}
