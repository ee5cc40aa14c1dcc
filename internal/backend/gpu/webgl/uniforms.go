package webgl

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

var defaultTexture = kernel.Texture{Filter: "nearest", Wrap: "clamp"}

var (
	valuePattern   = regexp.MustCompile(`^(FLOAT|INT|UNSIGNED_INT|BOOL)(?:_VEC([234])|_MAT([234])(?:x([234]))?)?$`)
	samplerPattern = regexp.MustCompile(`^(?:(INT|UNSIGNED_INT)_)?SAMPLER_(2D|3D|2D_ARRAY)$`)
	seenAs         = map[string]ir.Type{"": ir.F32, "FLOAT": ir.F32, "INT": ir.S32, "UNSIGNED_INT": ir.U32, "BOOL": ir.S32}
)

func (b *userBinder) bindUniforms(launch gpu.Launch, w *draw) error {
	for _, u := range b.Uniforms {
		u.Name, u.Type = browser.Printable(u.Name), browser.Printable(u.Type)
		bind := b.bindValue
		if !valuePattern.MatchString(u.Type) {
			bind = b.bindSampler
		}
		if err := bind(u, launch, w); err != nil {
			return err
		}
	}
	for _, block := range b.Blocks {
		position := b.find(block.Name)
		if position < 0 {
			return lacks("uniform block", browser.Printable(block.Name))
		}
		contents := launch.Args[position].Scalar
		if view := launch.Args[position].View; view.Buffer != nil {
			contents = contentsOf(view)
		}
		if len(contents) <= block.Bytes-16 { // of which the last may be padding
			return fail.Invalidf("%s has %d bytes, and the uniform block has %d", block.Name, len(contents), block.Bytes)
		}
		w.addBlock(block, contents)
	}
	return nil
}

func lacks(what, name string) error {
	return fail.Invalidf("the shader uses the %s %s, and no argument has that name", what, name)
}

func (b *userBinder) bindSampler(u uniform, launch gpu.Launch, w *draw) error {
	parts := samplerPattern.FindStringSubmatch(u.Type)
	if parts == nil {
		return unsupported("%s is a %s, and only 2D, 3D and array textures can be passed", u.Name, strings.ToLower(u.Type))
	}
	for i := range min(u.Size, maxSamplers) {
		name := u.Name
		if array, isArray := strings.CutSuffix(name, "[0]"); isArray {
			name = fmt.Sprintf("%s[%d]", array, i)
		}
		position := b.find(name)
		if position < 0 {
			return lacks("sampler", name)
		}
		a := b.params[position]
		s, err := b.samplerShape(a, seenAs[parts[1]], parts[2], launch.Grid)
		if err != nil {
			return err
		}
		id, err := textureOf(name, launch.Args[position].View, s)
		if err != nil {
			return err
		}
		settings := cmp.Or(a.Texture, &defaultTexture)
		w.Samplers = append(w.Samplers, boundSampler{name, id, settings.Filter, settings.Wrap})
	}
	return nil
}

const maxSamplers = 256

func sizeOf(a kernel.Argument, grid [3]int) []int {
	if a.Texture != nil && a.Texture.Size != nil {
		return a.Texture.Size
	}
	return grid[:]
}

// samplerShape gives packed weights as words.
func (b *userBinder) samplerShape(a kernel.Argument, seenAs ir.Type, kind string, grid [3]int) (shape, error) {
	element, size := a.Type, sizeOf(a, grid)
	if a.Packed && element == ir.U8 {
		element = ir.U32
	}
	f, exists := formatOf(seenAs, element)
	switch isLinear := cmp.Or(a.Texture, &defaultTexture).Filter == "linear"; {
	case !a.IsArray():
		return shape{}, fail.Invalidf("%s is a sampler, so it needs a count or a file in place of a value", a.Name)
	case !exists:
		return shape{}, fail.Invalidf("%s has the type %v, and its sampler reads %v", a.Name, element, seenAs)
	case kind == plane && size[2] > 1:
		return shape{}, fail.Invalidf("%s is a sampler2D, so its size has only a width and a height", a.Name)
	case isLinear && seenAs != ir.F32:
		return shape{}, fail.Invalidf("%s is a sampler of integers, which cannot be filtered", a.Name)
	case isLinear && element == ir.F32 && !b.d.has(floatFilter):
		return shape{}, unsupported("this device cannot filter f32, as it lacks %s; give %s the type f16", floatFilter, a.Name)
	}
	return shapeOf(a, shape{Kind: kind, Width: size[0], Height: size[1], Depth: size[2], format: f})
}

// bindValue converts the argument's numbers to the uniform's type, unless one would change.
func (b *userBinder) bindValue(u uniform, launch gpu.Launch, w *draw) error {
	parts := valuePattern.FindStringSubmatch(u.Type)
	name, isArray := strings.CutSuffix(u.Name, "[0]")
	count := min(max(u.Size, 1), maxBlockBytes/64)
	for _, side := range []string{parts[2], parts[3], cmp.Or(parts[4], parts[3])} {
		if n, err := strconv.Atoi(side); err == nil {
			count *= n
		}
	}
	numbers := b.numbersOf(name, launch)
	if numbers == nil && b.Shadertoy {
		numbers = b.shadertoyValue(name, launch.Grid, count)
	}
	switch {
	case numbers == nil:
		return lacks("uniform", name)
	case len(numbers) < count || len(numbers) > count && !isArray: // of which the shader may not use the end
		return fail.Invalidf("%s has %d values, and the uniform takes %d", name, len(numbers), count)
	}
	words := make([]uint32, count)
	for i, x := range numbers[:count] {
		switch element := seenAs[parts[1]]; {
		case element == ir.F32:
			words[i] = math.Float32bits(float32(x))
		case x != element.Decode(uint64(uint32(int64(x)))):
			return fail.Invalidf("%s has the value %v, which its type in the shader, %v, cannot hold", name, x, element)
		default:
			words[i] = uint32(int64(x))
		}
	}
	w.Uniforms = append(w.Uniforms, boundUniform{u, words})
	return nil
}

// numbersOf finds a scalar, a vector, an array, or a member of a struct.
func (b *userBinder) numbersOf(name string, launch gpu.Launch) (numbers []float64) {
	add := func(t ir.Type, data []byte) {
		for i := range min(len(data), maxBlockBytes) / t.Bytes() {
			numbers = append(numbers, t.Decode(t.Load(data, i)))
		}
	}
	for position, a := range b.params {
		switch {
		case a.Members != nil:
			for _, member := range a.Members {
				if member.Name == name || strings.HasPrefix(member.Name, name+"[") {
					add(member.Type, member.Value)
				}
			}
		case a.Name != name:
		case a.IsArray():
			add(a.Type, contentsOf(launch.Args[position].View)[:a.ArrayBytes()])
		default:
			add(a.Type, a.Value)
		}
	}
	return numbers
}

// shadertoyValue is that of Shadertoy's own uniforms in a first frame, and nil for any other.
func (b *userBinder) shadertoyValue(name string, grid [3]int, count int) []float64 {
	numbers := make([]float64, count)
	setSize := func(at int, size []int) {
		copy(numbers[min(at, count):], []float64{float64(size[0]), float64(size[1]), 1})
	}
	switch {
	case name == "iResolution":
		setSize(0, grid[:])
	case name == "iChannelResolution":
		for channel := range 4 {
			if position := b.find(fmt.Sprint("iChannel", channel)); position >= 0 {
				setSize(3*channel, sizeOf(b.params[position], grid))
			}
		}
	case !slices.Contains([]string{"iTime", "iTimeDelta", "iFrameRate", "iSampleRate", "iChannelTime", "iFrame", "iMouse", "iDate"}, name):
		return nil
	}
	return numbers
}
