package webgl

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/fragment"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// A userBinder gives each of a shader's outputs and uniforms the argument of its name.
type userBinder struct {
	*loadedKernel
	params  []kernel.Argument
	outputs []boundOutput
}

type boundOutput struct {
	position, location int
	format
}

// newUserBinder lets a shader's only output go to the only argument that is one, whatever their names.
func newUserBinder(k *loadedKernel, params []kernel.Argument) (*userBinder, error) {
	b := &userBinder{loadedKernel: k, params: params}
	var names []string
	for _, out := range k.Outputs {
		names = append(names, out.Name)
		position := b.find(out.Name)
		if position < 0 && len(k.Outputs) == 1 {
			position = slices.IndexFunc(params, func(a kernel.Argument) bool { return a.Output })
		}
		if err := b.addOutput(out, position); err != nil {
			return nil, err
		}
	}
	for position, a := range params {
		if a.Output && !b.writes(position) {
			return nil, fail.Invalidf("%s is an output, and the shader writes none of that name; it declares %v", a.Name, names)
		}
	}
	if b.outputs == nil {
		return nil, fail.Invalidf("no argument takes an output of the shader, which declares %v; give an array one of those names", names)
	}
	return b, nil
}

func (b *userBinder) find(name string) int {
	return slices.IndexFunc(b.params, func(a kernel.Argument) bool { return a.Name == name })
}

func (b *userBinder) addOutput(out fragment.Output, position int) error {
	location := b.Locations[out.Name]
	if out.Name == fragment.FragColor {
		location = 0
	}
	if position < 0 || location < 0 || int64(location) >= min(b.d.about.Limits[maxDrawBuffers], 64) {
		return nil
	}
	a := b.params[position]
	seenAs, _ := ir.ParseType(out.Element)
	f, exists := formatOf(seenAs, a.Type)
	switch {
	case !a.IsArray():
		return fail.Invalidf("%s is an output of the shader, so it needs a count in place of a value", a.Name)
	case !exists || seenAs == ir.F32 && a.Type == ir.S8:
		return fail.Invalidf("%s has the type %v, which WebGL cannot write from a %s", a.Name, a.Type, out.Type)
	case seenAs == ir.F32 && a.Type.IsFloat() && !b.d.has(floatTargets) && (a.Type != ir.F16 || !b.d.has(halfTargets)):
		return unsupported("this device cannot draw to %v, as it lacks %s; write the bits to an unsigned output", a.Type, floatTargets)
	}
	b.outputs = append(b.outputs, boundOutput{position, location, f})
	return nil
}

func (b *userBinder) writes(position int) bool {
	return slices.ContainsFunc(b.outputs, func(out boundOutput) bool { return out.position == position })
}

func (b *userBinder) bind(launch gpu.Launch, w *draw) (*result, error) {
	if err := b.bindUniforms(launch, w); err != nil {
		return nil, err
	}
	left, targets := new(result), make([]userTarget, len(b.outputs))
	for i, out := range b.outputs {
		a, view := b.params[out.position], launch.Args[out.position].View
		s, err := shapeOf(a, shape{Kind: plane, Width: launch.Grid[0], Height: launch.Grid[1], Depth: 1, format: out.format})
		if err != nil {
			return nil, err
		}
		t := &targets[i]
		t.shape, t.channels = s, s.Channels
		if s.Channels == 3 { // which nothing can draw to
			t.Channels = 4
		}
		if t.id, err = b.addTarget(w, a.Name, target{out.location, t.shape}); err != nil {
			return nil, err
		}
		if err := t.load(b.d, view, w); err != nil {
			return nil, err
		}
		left.views = append(left.views, view)
	}
	left.fetch = func(contents [][]byte) error {
		for i, t := range targets {
			if err := t.fetch(b.d, contents[i]); err != nil {
				return err
			}
		}
		return nil
	}
	return left, nil
}

// shapeOf finds the channels that an array has at a size.
func shapeOf(a kernel.Argument, s shape) (shape, error) {
	s.Channels = 1
	s.Channels = int(a.ArrayBytes()) / s.bytes()
	if s.Channels >= 1 && s.Channels <= 4 && int64(s.bytes()) == a.ArrayBytes() {
		return s, nil
	}
	size, advice := []int{s.Width, s.Height}, "give the size of its texture, as in `texture: {size: [W, H]}`"
	if s.Kind != plane {
		size = append(size, s.Depth)
	}
	if a.Texture != nil && a.Texture.Size != nil || a.Output {
		advice = "correct its count"
	}
	return s, fail.Invalidf("%s has %d values, which is not 1 to 4 for each texel of %v; %s",
		a.Name, a.ArrayBytes()/int64(s.element.Bytes()), strings.Trim(strings.ReplaceAll(fmt.Sprint(size), " ", " by "), "[]"), advice)
}

// A userTarget is a render target, which may have more channels than its array.
type userTarget struct {
	id int
	shape
	channels int
}

// load gives the target the array's contents, which stay wherever the shader discards.
func (t userTarget) load(d *device, view gpu.View, w *draw) error {
	if err := view.Buffer.(*buffer).settle(view.Offset, view.Bytes); err != nil {
		return err
	}
	contents := contentsOf(view)[:t.bytes()/t.Channels*t.channels]
	if isZero(contents) {
		w.Clears = append(w.Clears, t.id)
		return nil
	}
	return d.upload(t.id, t.shape, restride(contents, t.channels*t.element.Bytes(), t.Channels*t.element.Bytes()))
}

// fetch leaves a NaN as it was, since a GPU may change the bits of one that the shader did not write.
func (t userTarget) fetch(d *device, contents []byte) error {
	data, err := d.download(t.id, t.shape)
	if err != nil {
		return err
	}
	element := t.element
	data = restride(data, t.Channels*element.Bytes(), t.channels*element.Bytes())
	isNaN := func(data []byte, i int) bool { return math.IsNaN(element.Float(element.Load(data, i))) }
	mayHaveNaNs := element.IsFloat() && !isZero(contents)
	for i := 0; mayHaveNaNs && i < len(data)/element.Bytes(); i++ {
		if isNaN(contents, i) && isNaN(data, i) {
			element.Store(data, i, element.Load(contents, i))
		}
	}
	copy(contents, data)
	return nil
}

func isZero(data []byte) bool { return data[0] == 0 && bytes.HasPrefix(data, data[1:]) }

// restride cuts or pads each texel to another size.
func restride(data []byte, fromBytes, toBytes int) []byte {
	if fromBytes == toBytes {
		return data
	}
	texels := len(data) / fromBytes
	out := make([]byte, texels*toBytes)
	for i := range texels {
		copy(out[i*toBytes:][:toBytes], data[i*fromBytes:][:fromBytes])
	}
	return out
}
