package webgl

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/kernel/emit"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/sweep"
)

// A builtinBinder draws the source of emit.GLSL. Its render targets have each thread's stores under its own
// fragment, as a WebGL library's would, and they are put in the array's order here, outside the time.
type builtinBinder struct {
	*loadedKernel
	layout emit.FragmentLayout
	// addresses has those of the stores in each render target, as the draw located found them.
	addresses [][]byte
	located   draw
}

func (b *builtinBinder) writes(position int) bool {
	return slices.ContainsFunc(b.layout.Stores, func(s emit.FragmentStore) bool { return s.Arg == position })
}

func (b *builtinBinder) targetShape(channels int) shape {
	return shape{plane, b.layout.Width, b.layout.Height, 1, channels, wordFormat}
}

func (b *builtinBinder) bind(launch gpu.Launch, w *draw) (*result, error) {
	for location, channels := range b.layout.Targets() {
		if _, err := b.addTarget(w, "the output", target{location, b.targetShape(channels)}); err != nil {
			return nil, err
		}
	}
	for _, input := range b.layout.Inputs {
		view, s := launch.Args[input.Arg].View, shape{plane, input.Width, 1, 1, input.Channels, wordFormat}
		s.Height = max(intmath.CeilDiv(int(view.Bytes), s.rowBytes()), 1)
		id, err := textureOf(strings.TrimPrefix(input.Name, "arg_"), view, s)
		if err != nil {
			return nil, err
		}
		w.Samplers = append(w.Samplers, boundSampler{input.Name, id, defaultTexture.Filter, defaultTexture.Wrap})
	}
	for _, scalar := range b.layout.Scalars {
		w.setWord(scalar.Name, binary.LittleEndian.Uint32(launch.Args[scalar.Arg].Scalar))
	}
	for _, block := range b.Blocks {
		w.addBlock(block, launch.Constants[block.Name])
	}
	locating := *w
	locating.Uniforms, locating.Launches, locating.Clears, locating.Clear = slices.Clone(w.Uniforms), 1, w.Targets, emit.NotStored
	locating.setWord(emit.GLSLLocating, 1)
	w.setWord(emit.GLSLLocating, 0)

	left, viewOf := new(result), map[int]int{}
	for position, arg := range launch.Args {
		if b.writes(position) {
			viewOf[position], left.views = len(left.views), append(left.views, arg.View)
		}
	}
	left.fetch = func(contents [][]byte) error {
		return b.fetch(locating, func(position int) []byte { return contents[viewOf[position]] })
	}
	return left, nil
}

func (w *draw) setWord(name string, word uint32) {
	w.Uniforms = append(w.Uniforms, boundUniform{uniform{name, 1, "UNSIGNED_INT"}, []uint32{word}})
}

func (b *builtinBinder) fetch(locating draw, arrayAt func(position int) []byte) error {
	values, err := b.readTargets(locating.Targets)
	if err != nil {
		return err
	}
	if err := b.locate(locating); err != nil {
		return err
	}
	channels := b.layout.Targets()
	for i, store := range b.layout.Stores {
		at, array := i/emit.TexelWords, arrayAt(store.Arg)
		for word := 4 * (i % emit.TexelWords); word < len(values[at]); word += 4 * channels[at] {
			address := int(binary.LittleEndian.Uint32(b.addresses[at][word:]))
			if address == emit.NotStored {
				continue
			}
			if address+store.Bytes > len(array) {
				return fail.Errorf(sweep.StatusRuntimeError, "the kernel wrote at byte %d of an array of %d", address, len(array))
			}
			copy(array[address:], values[at][word:][:store.Bytes])
		}
	}
	return nil
}

// locate draws the addresses over the values. They hold for as long as the arguments do.
func (b *builtinBinder) locate(locating draw) (err error) {
	if reflect.DeepEqual(locating, b.located) {
		return nil
	}
	if _, err := b.d.draw(&locating); err != nil {
		return err
	}
	b.addresses, err = b.readTargets(locating.Targets)
	if err == nil {
		b.located = locating
	}
	return err
}

func (b *builtinBinder) readTargets(ids []int) (all [][]byte, err error) {
	all = make([][]byte, len(ids))
	for i, channels := range b.layout.Targets() {
		if all[i], err = b.d.download(ids[i], b.targetShape(channels)); err != nil {
			return nil, err
		}
	}
	return all, nil
}
