package webgpu

import (
	"bytes"
	"slices"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/shader"
)

// Both kinds of buffer are sized.
type sized interface{ size() int64 }

// A value is scalars or constants, and the buffer that holds them.
type value struct {
	contents []byte
	buffer   gpu.Buffer
}

// bind gives each of the shader's variables the constants of its name, or else the argument at its position.
func (p *program) bind(launch gpu.Launch) (entries []gpu.View, err error) {
	if err := p.checkLaunch(launch); err != nil {
		return nil, err
	}
	entries = make([]gpu.View, len(p.Bindings))
	for i, b := range p.Bindings {
		constants, isConstant := launch.Constants[b.Name]
		switch {
		case isConstant:
			entries[i], err = p.bindValue(b, padded(constants, 16))
		case b.Position >= len(launch.Args):
			err = fail.Invalidf("%s is @group(%d) @binding(%d), but there are %d arguments, which are bound in order from 0",
				b.Name, b.Group, b.Number, len(launch.Args))
		case launch.Args[b.Position].Buffer == nil:
			entries[i], err = p.bindValue(b, p.scalarsFrom(b.Position, launch.Args))
		default:
			entries[i], err = p.bindView(b, launch.Args[b.Position].View)
		}
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// bindView includes the guard band behind the view. WebGPU would drop or clamp a
// write beyond a binding, and so hide an overrun. Only arrayLength needs the true end.
func (p *program) bindView(b shader.Binding, view gpu.View) (gpu.View, error) {
	whole, limit := view.Buffer.(sized), p.limits.maxStorageBufferBindingSize
	if b.Kind == shader.Uniform {
		limit = p.limits.maxUniformBufferBindingSize
	}
	size := min(uint64(whole.size()-view.Offset), limit) &^ 3
	if b.LengthTaken {
		size = uint64(view.Bytes+3) &^ 3
	}
	switch {
	case uint64(view.Bytes) > limit:
		return gpu.View{}, fail.Invalidf("%s has %d bytes, and the device binds at most %d", b.Name, view.Bytes, limit)
	case size == 0:
		return gpu.View{}, fail.Invalidf("%s is empty, which WebGPU cannot bind", b.Name)
	}
	return gpu.View{Buffer: view.Buffer, Offset: view.Offset, Bytes: int64(size)}, nil
}

// scalarsFrom lays out a scalar, and those after it that have no binding of their own, as a struct.
func (p *program) scalarsFrom(first int, args []gpu.Arg) []byte {
	members, alignment := args[first].Scalar, max(len(args[first].Scalar), 4)
	for i := first + 1; i < len(args) && args[i].Buffer == nil && !slices.Contains(p.Declared, i); i++ {
		members = append(padded(members, len(args[i].Scalar)), args[i].Scalar...)
		alignment = max(alignment, len(args[i].Scalar))
	}
	return padded(members, alignment)
}

// padded returns a copy whose length is a multiple.
func padded(data []byte, multiple int) []byte {
	result := make([]byte, intmath.RoundUp(len(data), multiple))
	copy(result, data)
	return result
}

// bindValue uploads the contents only if the last launch had others, or may have changed them.
func (p *program) bindValue(b shader.Binding, contents []byte) (gpu.View, error) {
	v := p.values[b.Position]
	if v == nil || !bytes.Equal(v.contents, contents) || b.Kind == shader.Storage {
		holder, err := p.device.Allocate(int64(len(contents)))
		if err != nil {
			return gpu.View{}, err
		}
		if err := holder.Write(0, contents); err != nil {
			holder.Release()
			return gpu.View{}, err
		}
		if v != nil {
			v.buffer.Release()
		}
		v = &value{contents, holder}
		p.values[b.Position] = v
	}
	return gpu.View{Buffer: v.buffer, Bytes: int64(len(contents))}, nil
}
