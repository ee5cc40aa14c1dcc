// Package outline is what a language can tell of a file's kernels, from which `init` writes a sweep file.
// Whatever a language leaves empty gets a default there, with a comment that asks the user to check it.
package outline

import (
	"errors"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/base/textfile"
)

// A Request names a file on disk, and optionally the kernel to describe.
type Request struct {
	Path string
	// Entry is what the user gave, if anything. It may have template arguments.
	Entry string
}

// ReadText reads a source, however an editor saved it.
func ReadText(path string) (string, error) {
	const maxBytes = 64 << 20
	data, err := textfile.ReadBytes(path, maxBytes)
	if err == nil {
		data, err = textfile.Decode(data)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), err
}

// Guessed starts a comment on something that the user must check.
const Guessed = "CHECK: "

// A File is a source with one of its kernels described.
type File struct {
	// Kernels lists them all.
	Kernels []Listing
	Chosen  Kernel
	// Include and CompileCommands are paths on disk, like the request's.
	Include         []string
	CompileCommands string
	Options         []string
}

// A Listing names a kernel, and says where it is.
type Listing struct {
	Name string `json:"name"`
	Path string `json:"path"`
	Line int    `json:"line"`
}

// A Kernel has the keys of a sweep file. Its expressions may read the constants and the axes.
type Kernel struct {
	// Entry has any template arguments, as in gemv<T, unroll>.
	Entry          string
	Params         []Param
	ConstantMemory []Param
	Constants      []Constant
	Axes           []Axis
	Constraints    []string
	// Block, Grid and SharedBytes are empty if the source does not say.
	Block, Grid []string
	SharedBytes string
	// LaunchedAt is the FILE:LINE that those come from, if any.
	LaunchedAt string
	// IsPlanar says that its threads have an index along y too.
	IsPlanar bool
	// CompilerSetsBlock says that a sweep must give no block.
	CompilerSetsBlock bool
	// Notes are sentences for the top of the sweep file.
	Notes []string
}

// UnknownBytes is the SharedBytes of a kernel that needs some, in an amount that the source does not tell.
const UnknownBytes = "?"

// A Param is a parameter of a kernel, or a member of one.
type Param struct {
	Name string
	// Declared is its type as the source spells it, for a comment.
	Declared string
	// Type is an element type such as f32, or an expression that gives one. It is empty if that is unknown.
	Type    string
	IsArray bool
	Output  bool
	// Count is for an array. Value is for a scalar; an integer with none gets a constant of its name.
	Count, Value string
	// Lanes is the length of a vector that is passed by value, and 0 for a scalar.
	Lanes int
	// Values, if set, takes the place of Value and Lanes.
	Values  []string
	Members []Param
}

// A Constant is a size of the problem. If Value is nil, the user must choose it.
type Constant struct {
	Name  string
	Value any
}

// An Axis is a name that a sweep can vary. Values are int64, float64, bool, string or nil.
type Axis struct {
	Name    string
	Values  []any
	Comment string
	// Optional says that the kernel compiles without it, so it is written as a comment.
	Optional bool
}

// Choose returns the position of the kernel that an entry names, or of the first if it is empty.
// The entry may leave out namespaces.
func Choose(kernels []Listing, entry string) (int, error) {
	if len(kernels) == 0 {
		return 0, errors.New("no kernel was found in it")
	}
	name, _, _ := strings.Cut(entry, "<")
	name = strings.TrimSpace(name)
	if name == "" {
		return 0, nil
	}
	var names []string
	for _, kernel := range kernels {
		names = append(names, kernel.Name)
	}
	at := slices.Index(names, name)
	if at < 0 {
		at = slices.IndexFunc(names, func(full string) bool { return strings.HasSuffix(full, "::"+name) })
	}
	if at < 0 {
		return 0, suggest.Unknown("entry", name, names)
	}
	return at, nil
}
