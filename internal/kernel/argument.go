package kernel

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// PointerBytes is the size of the parameter that takes an array.
const PointerBytes = 8

// An Argument is what one point gives a kernel: an array, a scalar or a struct. It suits encoding/gob,
// which leaves out its buffer's Fill.
type Argument struct {
	Name string
	// Type is that of a scalar or of an array's elements. It is bytes for a struct and for packed weights.
	Type ir.Type
	// Buffer is nil unless it is an array.
	Buffer *Buffer
	// Value holds a scalar, or a struct with zeros for its pointers.
	Value []byte
	// None says that it is a null pointer, which Python spells None.
	None bool
	// Identity is the same for two arguments only if their bytes are.
	Identity string

	// Members has those of a struct or vector, each at its Offset.
	Members []Argument
	Offset  int
	// InStruct marks an array that is no parameter itself. In a list of arguments it follows the struct that points to it.
	InStruct bool
	// TensorMap is what the struct holds of such an array, if not a pointer. A map of another's array is InStruct too, and has no data.
	TensorMap *TensorMap
	Texture   *Texture

	// Zero says that it starts as all zeros, FromFile as a file's contents, and Packed as quantised weights.
	Zero, FromFile, Packed bool
	// An Output is checked. If it is Partial, the kernel need not write all of it.
	Output, Partial bool
	// IfWritten makes an array a Partial Output if the kernel turns out to write to it.
	IfWritten bool
	// WriteOnly says that no run depends on what the last one left in the array.
	WriteOnly bool
}

// Arguments are a kernel's parameters in order, and the contents of its constant memory.
type Arguments struct{ Params, Constants []Argument }

// IsArray reports whether the kernel is given a pointer.
func (a *Argument) IsArray() bool { return a.Buffer != nil }

// Number returns a scalar as an int64 or a float64.
func (a *Argument) Number() any {
	bits := a.Type.Load(a.Value, 0)
	switch unused := 64 - 8*a.Type.Bytes(); {
	case a.Type.IsFloat():
		return a.Type.Float(bits)
	case a.Type.IsSigned():
		return int64(bits<<unused) >> unused
	}
	return int64(bits)
}

// OnlyTensorMap returns the map that is all of the argument, or nil.
func (a *Argument) OnlyTensorMap() *TensorMap {
	if len(a.Members) != 1 {
		return nil
	}
	return a.Members[0].TensorMap
}

// ArrayBytes is 0 for a scalar or a struct.
func (a *Argument) ArrayBytes() int64 {
	if !a.IsArray() {
		return 0
	}
	return a.Buffer.Bytes
}

// DataBytes is the length of [Argument.Data].
func (a *Argument) DataBytes() int64 { return a.ArrayBytes() + int64(len(a.Value)) }

// ParamBytes is the size of the parameter that takes the argument.
func (a *Argument) ParamBytes() int {
	if a.TensorMap != nil {
		return a.TensorMap.ParamBytes()
	}
	if a.IsArray() {
		return PointerBytes
	}
	return len(a.Value)
}

// Data makes all of the argument's bytes.
func (a *Argument) Data() []byte {
	data := make([]byte, a.DataBytes())
	copy(data, a.Value)
	if a.IsArray() && a.Buffer.Fill != nil {
		a.Buffer.Fill(0, data)
	}
	return data
}

// LayOut returns arguments as a [Launch] takes them, with a name for each word and the first word of each argument.
func LayOut(args []Argument) (words []Arg, names []string, first []int) {
	paramStart := 0
	for _, a := range args {
		if a.InStruct {
			at := paramStart + a.Offset/WordBytes
			words[at], names[at], first = Arg{Buffer: a.Buffer}, a.Name, append(first, at)
			continue
		}
		paramStart = len(words)
		first = append(first, paramStart)
		padded := make([]byte, WordBytes*Words(a.ParamBytes()))
		copy(padded, a.Value)
		for word := range slices.Chunk(padded, WordBytes) {
			words, names = append(words, Arg{Buffer: a.Buffer, Bits: binary.LittleEndian.Uint64(word)}), append(names, a.Name)
		}
	}
	bindTensorMaps(args, words, first)
	return words, names, first
}

// Arguments undoes [LayOut] for a launch that has no structs. The identity must change with the contents of its arrays.
// An array of zeros is taken for one that the kernel never reads.
func (l *Launch) Arguments(identity string) []Argument {
	args := make([]Argument, len(l.Args))
	for i, word := range l.Args {
		args[i] = Argument{Name: l.Program.Params[i], Buffer: word.Buffer}
		if word.Buffer == nil {
			args[i].Value = binary.LittleEndian.AppendUint64(nil, word.Bits)[:l.scalarBytes(i)]
			continue
		}
		isZero := word.Buffer.Fill == nil
		args[i].Identity, args[i].Zero, args[i].WriteOnly = fmt.Sprint(identity, " ", i), isZero, isZero
	}
	return args
}

// scalarBytes is the size of a parameter, which only an instruction that reads it knows.
func (l *Launch) scalarBytes(param int) int {
	for _, block := range l.Program.Blocks {
		for _, in := range block.Instrs {
			if !slices.Contains(in.Src, ir.Operand{Kind: ir.InParam, Bits: uint64(param)}) {
				continue
			}
			if in.Op == ir.Convert {
				return 4 * in.From.Words()
			}
			return 4 * in.Type.Words()
		}
	}
	return 4
}
