package source

import (
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/check"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

// A binding is an argument at one point, with where its data comes from.
type binding struct {
	kernel.Argument
	// contentsID is the same under every scheme, unlike the Identity of packed data.
	contentsID string
	expected   *dataFile
	threshold  *check.Threshold
	matrix     *matrix // of a packed array
}

func argumentsOf(bindings []binding) []kernel.Argument {
	args := make([]kernel.Argument, len(bindings))
	for i := range bindings {
		args[i] = bindings[i].Argument
	}
	return args
}

func (in *Instance) bind(arguments []*argument, values []any) ([]binding, error) {
	var bound, members []binding
	for i, a := range arguments {
		bindOne := in.bindOne
		if a.tensorMap != nil {
			bindOne = in.bindTensorMap
		}
		value, err := bindOne(a, values)
		switch {
		case err != nil:
			return nil, fmt.Errorf("argument %s: %w", a.Name, err)
		case a.MemberOf == "" && a.tensorMap != nil:
			bound = append(bound, joinMembers(a.Name, []binding{value})...)
		case a.MemberOf == "":
			bound = append(bound, value)
		case i+1 < len(arguments) && arguments[i+1].MemberOf == a.MemberOf:
			members = append(members, value)
		default:
			bound, members = append(bound, joinMembers(a.MemberOf, append(members, value))...), nil
		}
	}
	return bound, nil
}

func (in *Instance) bindOne(a *argument, values []any) (binding, error) {
	a, err := a.at(values)
	if err != nil {
		return binding{}, err
	}
	k, holder := in.kernel, a
	if a.PartOf() != "" {
		all := slices.Concat(k.args, k.constant)
		at := slices.IndexFunc(all, func(other *argument) bool { return other.Name == a.PartOf() })
		if at < 0 {
			return binding{}, fmt.Errorf("there is no argument %s", a.PartOf())
		}
		holder = all[at]
	}
	c, err := holder.resolve(values)
	if err != nil {
		return binding{}, err
	}
	file, expected, err := a.files(c.count)
	if err != nil {
		return binding{}, err
	}
	b := binding{threshold: a.threshold(), expected: expected.withThreshold(a.threshold())}
	b.Argument = kernel.Argument{Name: a.Name, Type: a.element, Output: a.Output, Partial: a.Partial, None: a.isNone}
	if b.Texture, err = a.texture.resolve(values); err != nil {
		return binding{}, fmt.Errorf("texture: %w", err)
	}
	switch {
	case a.value != nil:
		b.Value = make([]byte, a.element.Bytes())
		a.element.Store(b.Value, 0, c.bits)
	case !holder.isPacked():
		b.Buffer = c.buffer(file)
	case c.cols%int64(in.Scheme.BlockValues()) != 0:
		return binding{}, fmt.Errorf("%s packs blocks of %d values, and a row has %d", in.Scheme, in.Scheme.BlockValues(), c.cols)
	case in.Scheme.Interleaves() && c.count/c.cols%quant.WordCodes != 0:
		return binding{}, fmt.Errorf("%s packs %d rows in a word, and there are %d", in.Scheme, quant.WordCodes, c.count/c.cols)
	default:
		m := k.matrix(c, holder.file, in.Scheme)
		own := m.data
		switch {
		case a.ScalesOf != "":
			own, c.fill = m.scales, fillScales
		case a.ZerosOf != "":
			own, c.fill = m.zeros, fillZeros
		default:
			b.matrix = m
		}
		b.Type, b.Buffer = own.element, own.buffer
	}
	b.contentsID = c.identity()
	b.Identity = b.contentsID
	if holder.isPacked() {
		b.Identity += " " + string(in.Scheme)
	}
	b.Packed = b.matrix != nil || b.DataBytes() == 0 || holder.isPacked() && in.Scheme.Interleaves()
	b.FromFile = c.file != "" && c.fill == ""
	b.Zero = !holder.isPacked() && c.file == "" && c.fill == "" && c.bits == 0
	b.IfWritten = b.IsArray() && k.infersOutputs()
	return b, nil
}

// joinMembers lays members out as C does, each at a multiple of its own size.
// It returns the struct, and then those members that are arrays or tensor maps.
func joinMembers(name string, members []binding) []binding {
	whole := binding{Argument: kernel.Argument{Name: name, Type: ir.U8}}
	var arrays []binding
	alignment := 1
	for _, member := range members {
		size := member.ParamBytes()
		aligned := min(size, kernel.TensorMapAlignment)
		alignment, whole.Value = max(alignment, aligned), padded(whole.Value, aligned)
		member.Offset = len(whole.Value)
		whole.Members = append(whole.Members, member.Argument)
		if !member.IsArray() && member.TensorMap == nil {
			whole.Value = append(whole.Value, member.Value...)
			continue
		}
		member.InStruct = true
		arrays, whole.Value = append(arrays, member), append(whole.Value, make([]byte, size)...)
	}
	whole.Value = padded(whole.Value, alignment)
	whole.contentsID = contents{name: name, element: ir.U8, file: digestOf(whole.Value)}.identity()
	whole.Identity = whole.contentsID
	return append([]binding{whole}, arrays...)
}

func padded(data []byte, alignment int) []byte {
	return append(data, make([]byte, -len(data)&(alignment-1))...)
}
