package webgl

import (
	"maps"
	"slices"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/emit"
	"github.com/warpsweep/warpsweep/internal/kernel/fragment"
)

// A draw is all that the page needs to run a program.
type draw struct {
	Program int `json:"program"`
	// Targets has a texture, or 0, for each location. Clears has those that are first set to Clear in every channel.
	Targets  []int          `json:"targets"`
	Clears   []int          `json:"clears,omitempty"`
	Clear    uint32         `json:"clear"`
	Samplers []boundSampler `json:"samplers,omitempty"`
	Uniforms []boundUniform `json:"uniforms,omitempty"`
	// Blocks have their contents one after another in the payload.
	Blocks   []uniformBlock `json:"blocks,omitempty"`
	Launches int            `json:"launches"`
	payload  []byte
}

type boundSampler struct {
	Name    string `json:"name"`
	Texture int    `json:"texture"`
	Filter  string `json:"filter"`
	Wrap    string `json:"wrap"`
}

type boundUniform struct {
	uniform
	Words []uint32 `json:"words"`
}

// maxBlockBytes is more than any device allows a uniform block.
const maxBlockBytes = 1 << 20

// addBlock pads the contents with zeros to the block's size.
func (w *draw) addBlock(block uniformBlock, contents []byte) {
	padded := make([]byte, min(max(block.Bytes, 0), maxBlockBytes))
	copy(padded, contents)
	w.Blocks, w.payload = append(w.Blocks, uniformBlock{block.Name, len(padded)}), append(w.payload, padded...)
}

// A binder connects a program with a launch's arguments.
type binder interface {
	// bind fills in a draw, and returns what it will leave.
	bind(launch gpu.Launch, w *draw) (*result, error)
	// writes reports whether an argument is a render target.
	writes(position int) bool
}

type loadedKernel struct {
	d *device
	*program
	binder
	// targets are the render targets that it has drawn to.
	targets map[target]int
	last    *result
}

type target struct {
	location int
	shape
}

func (d *device) Load(source compiler.Request, _ []byte) (gpu.Kernel, error) {
	prepared, err := prepare(source)
	if err != nil {
		return nil, err
	}
	var k *loadedKernel
	if layout, isBuiltin := emit.LayoutOf(source.Text); isBuiltin {
		k, err = d.loadBuiltin(prepared, layout)
	} else {
		k, err = d.loadUsers(prepared, source.Arguments.Params)
	}
	if err != nil {
		return nil, err
	}
	return k, nil
}

func (d *device) loadBuiltin(source *fragment.Program, layout emit.FragmentLayout) (*loadedKernel, error) {
	if limit := d.about.Limits[maxDrawBuffers]; int64(len(layout.Targets())) > limit {
		return nil, unsupported("a thread stores %d values, and a fragment on this device has room for %d", len(layout.Stores), limit*emit.TexelWords)
	}
	p, err := d.link(source)
	if err != nil {
		return nil, err
	}
	k := &loadedKernel{d: d, program: p, targets: map[target]int{}}
	k.binder = &builtinBinder{loadedKernel: k, layout: layout}
	return k, nil
}

func (d *device) loadUsers(source *fragment.Program, params []kernel.Argument) (*loadedKernel, error) {
	p, err := d.link(source)
	if err != nil {
		return nil, err
	}
	k := &loadedKernel{d: d, program: p, targets: map[target]int{}}
	if k.binder, err = newUserBinder(k, params); err != nil {
		k.Release()
		return nil, err
	}
	return k, nil
}

func (k *loadedKernel) Resources([3]int, int) (kernel.Resources, error) {
	used := kernel.UnknownResources()
	used.SharedBytes = 0
	return used, nil
}

// IsReadOnly implements gpu.Protector.
func (k *loadedKernel) IsReadOnly(position int) bool { return !k.writes(position) }

func (k *loadedKernel) Run(launch gpu.Launch) (time.Duration, error) { return k.Repeat(launch, 1) }

// Repeat implements gpu.Repeater.
func (k *loadedKernel) Repeat(launch gpu.Launch, launches int) (time.Duration, error) {
	w := &draw{Program: k.id, Launches: launches}
	left, err := k.bind(launch, w)
	if err != nil {
		return 0, err
	}
	took, err := k.d.draw(w)
	k.last = left
	left.leave()
	return took, err
}

func (d *device) draw(w *draw) (time.Duration, error) {
	var ns float64
	err := d.conn.Call("draw", w, w.payload, &ns, nil)
	return browser.Duration(ns), err
}

// addTarget gives a draw the kernel's own texture at a location.
func (k *loadedKernel) addTarget(w *draw, name string, t target) (id int, err error) {
	if k.targets[t] == 0 {
		if id, err = k.d.newTexture(name, t.shape); err != nil {
			return 0, err
		}
		k.targets[t] = id
	}
	w.Targets = append(w.Targets, make([]int, max(t.location+1-len(w.Targets), 0))...)
	w.Targets[t.location] = k.targets[t]
	return k.targets[t], nil
}

// Release loses an output that has not been read.
func (k *loadedKernel) Release() {
	if k.last != nil {
		k.last.forget()
	}
	k.d.release(append(slices.Collect(maps.Values(k.targets)), k.id)...)
}
