package sweep

import "cmp"

// A Kernel is what a sweep runs. It is zero in a sweep that only replays or was imported.
type Kernel struct {
	Builtin string           `json:"builtin"`
	Size    map[string]int64 `json:"size"`              // defaults filled in
	Weights string           `json:"weights,omitempty"` // its name in the Spec's Files
	// Compiler is "nvrtc" if a built-in kernel's registers and spills are to be the real compiler's.
	Compiler string `json:"compiler,omitempty"`
	// Source is set instead of all those for a user's own kernel.
	Source *Source `json:"source,omitempty"`
	// Command or Model is set instead for what the targets command and onnx run.
	Command *Command `json:"command,omitempty"`
	Model   *Model   `json:"model,omitempty"`
}

// A Source is a user's own kernel, and how to launch it. Its sizes and values
// are expressions over the axes and constants, and its paths are as written.
type Source struct {
	Path string `json:"path"`
	// Entry may be empty if the source has one kernel, or name an axis.
	Entry string `json:"entry,omitempty"`
	// Compiler is empty for the language's usual one.
	Compiler string   `json:"compiler,omitempty"`
	Options  []string `json:"options,omitempty"`
	// Include lists the folders that hold headers.
	Include []string  `json:"include,omitempty"`
	Block   [3]string `json:"block"`
	Grid    [3]string `json:"grid"` // in blocks
	// Cluster is in blocks too. It is empty where the kernel has none, or declares its own.
	Cluster [3]string `json:"cluster,omitzero"`
	// SharedBytes is the dynamic shared memory of a block.
	SharedBytes string     `json:"shared_bytes"`
	Args        []Argument `json:"args,omitempty"`
	// ConstantMemory fills the __constant__ arrays of the same names.
	ConstantMemory []Argument `json:"constant_memory,omitempty"`
	// Defaults holds the common axes that the sweep leaves out. They are no columns.
	Defaults Constants `json:"defaults,omitempty"`
	// Reference turns a point into the one whose output is right. The axes that change the
	// problem keep the point's values. If it is nil, right is what a few points agree on.
	Reference Constants `json:"reference,omitempty"`
	// NoReference says that outputs may differ between points.
	NoReference bool `json:"no_reference,omitempty"`
	// Tolerance is 0 where the output's type decides it.
	Tolerance float64 `json:"tolerance,omitempty"`
}

// NoneValue is the Value of a null pointer.
const NoneValue = "none"

// An Argument is a scalar, which has a Value, or an array.
type Argument struct {
	Name string `json:"name"`
	// MemberOf names the struct or vector that this is a member of. Its members are consecutive, and passed as one parameter.
	MemberOf string `json:"member_of,omitempty"`
	// Type is an element type, such as f32, or "quant" for values packed in the point's scheme.
	// It may be an expression that gives an element type.
	Type  string `json:"type"`
	Value string `json:"value,omitempty"`
	// Count is empty where File or PartOf gives the size.
	Count string `json:"count,omitempty"`
	// Fill is "random", "index", or an expression that every element equals.
	Fill string `json:"fill,omitempty"`
	// DefaultFill says that the sweep file gave the array no contents, so it may be scratch space.
	DefaultFill bool `json:"default_fill,omitempty"`
	// Generator turns each element of an "index" fill into another, as an expression of i. Only a T1 file gives one.
	Generator string `json:"generator,omitempty"`
	// Range bounds random values: at least the first, and less than the second.
	Range []string `json:"range,omitempty"`
	File  string   `json:"file,omitempty"`
	// Cols is the length of a row of a packed array.
	Cols string `json:"cols,omitempty"`
	// ScalesOf and ZerosOf name the packed array whose scales or zero points this one holds.
	ScalesOf string `json:"scales_of,omitempty"`
	ZerosOf  string `json:"zeros_of,omitempty"`
	Output   bool   `json:"output,omitempty"`
	Expected string `json:"expected,omitempty"` // a file
	// Partial says that the kernel is meant to leave some of an output unwritten.
	Partial    bool        `json:"partial,omitempty"`
	Validation *Validation `json:"validation,omitempty"`
	// TensorMap passes the array as a CUtensorMap, and not as a pointer.
	TensorMap *TensorMap `json:"tensor_map,omitempty"`
	Texture   *Texture   `json:"texture,omitempty"`
}

// PartOf names the packed array that gives this one its contents, if any does.
func (a Argument) PartOf() string { return cmp.Or(a.ScalesOf, a.ZerosOf) }

// A Texture says how a fragment shader samples an array.
type Texture struct {
	// Size has expressions for the width, height and depth, or is empty for those of the grid.
	Size   []string `json:"size,omitempty"`
	Filter string   `json:"filter"`
	Wrap   string   `json:"wrap"`
}

// IsMapOfAnother reports whether the argument has no data of its own, being a tensor map of another's array.
func (a *Argument) IsMapOfAnother() bool { return a.TensorMap != nil && a.TensorMap.Of != "" }

// A TensorMap holds what cuTensorMapEncodeTiled takes, as expressions. Each list starts with the innermost dimension.
type TensorMap struct {
	// Of names the array, if that is another argument.
	Of   string   `json:"of,omitempty"`
	Dims []string `json:"dims"`
	Box  []string `json:"box"`
	// Strides are in bytes, and leave out the first dimension. With none, the tensor is dense.
	Strides        []string `json:"strides,omitempty"`
	ElementStrides []string `json:"element_strides,omitempty"`
	// Swizzle and L2Promotion are in bytes.
	Swizzle     string `json:"swizzle,omitempty"`
	L2Promotion string `json:"l2_promotion,omitempty"`
	FillNaN     bool   `json:"fill_nan,omitempty"`
	ByPointer   bool   `json:"by_pointer,omitempty"`
}
