// Package language says what warpsweep needs to know of a kernel language: how its files are named, how an axis
// reaches its source, what compiles it, and where it runs. Each package below this one describes a language,
// and package languages lists them. No other code tests for a language or an extension.
package language

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/outline"
)

// A Language is one that a user's kernel may be written in.
type Language struct {
	Name string
	// Extensions are in lower case, and the usual one comes first.
	Extensions []string
	// Targets names the kinds of target that run it.
	Targets []string
	// Compilers is empty if a target takes the text as it is.
	Compilers []compiler.Compiler
	// SimulatorCompiler, if set, serves only the simulator, for the chips that those do not.
	SimulatorCompiler compiler.Compiler
	// Alternatives has the language as other compilers take it, by the name that kernel.compiler gives.
	Alternatives map[string]*Language

	// KernelPattern finds the kernels' names, as its first group, in a language with no Preprocessor.
	// It sees the source's tokens with a space after each, or the text itself if the language is Assembly.
	KernelPattern *regexp.Regexp
	// Assembly says that it is a compiler's output, which no axis can change.
	Assembly bool
	// ReadBinary is set for Assembly that is no text. It returns the kernels' names.
	ReadBinary func(data []byte) ([]string, error)
	// PointersInStructs says that a struct among the arguments may point to arrays.
	PointersInStructs bool
	// TensorMaps says that an array may be passed as a CUtensorMap.
	TensorMaps bool
	// Fragments says that its main runs once for each pixel of the grid. It has no block, and takes arguments by name.
	Fragments bool

	// Define returns the line that gives a name an axis's value.
	Define func(name string, value any) string
	// Preprocessor is nil for a language that has none. Then Insert, unless it is Assembly, puts the lines
	// that Define made, which it takes by name, into the source. It should keep the source's line numbers.
	Preprocessor *Preprocessor
	Insert       func(source string, lines map[string]string) string

	// Extract is set for a language whose source is a program, which compiling runs on the host. It returns what an entry
	// needs of it, and runs nothing. The compiler then decides the block, and Define spells each of the request's Values.
	Extract func(path, entry string, folders []string, read func(path string) (string, error)) (*Program, error)

	// Outline, if set, reads a file on disk for `init`. UsualDevice is the profile that it then simulates, if not the default.
	Outline     func(outline.Request) (*outline.File, error)
	UsualDevice string

	// Emit writes a built-in kernel in the language. Only the language that a device's API reads needs it.
	Emit func(launch *kernel.Launch) (Emitted, error)
}

// A Program is as much of a source, and of the modules that it imports, as one kernel needs.
type Program struct {
	Text    string
	Modules map[string]string // by path
	Entry   string
	// Takes names the axes and constants that can reach the code.
	Takes []string
}

// A Preprocessor says how a language's differs from plain C's.
type Preprocessor struct {
	// KernelWords are the specifiers that make a function a kernel.
	KernelWords []string
	// HasHostCode says that a function with no such word, nor __device__, is for the host.
	HasHostCode bool
	// VendorHeaders, if set, matches those of toolkits and frameworks. Any other that is left out gets a caveat.
	VendorHeaders *regexp.Regexp
	// ForHost, if set, matches the headers that no kernel needs, and that are too many to keep with a sweep.
	ForHost *regexp.Regexp
	// Folders are searched for headers after the sweep's own.
	Folders []string
	// Predefined has the values that each of the compiler's own macros may have.
	Predefined map[string][]int
	// MayProvide reports whether a header that the sweep lacks may be one of the compiler's.
	MayProvide func(header string) bool
	// Shielded, if set, matches the compiler's headers that the axes' macros would break.
	Shielded *regexp.Regexp
	// StrictBools says that 1 and 0 cannot stand for true and false, except in an #if.
	StrictBools bool
	// RegisterCapOption comes before the number, in the option with which a build of the user's own caps registers.
	RegisterCapOption string
	// UnrollFactor, if set, takes the place of Define for an axis that `#pragma unroll` reads.
	UnrollFactor func(name string, value any) string
}

// Emitted is a built-in kernel as source, with the launch that this source needs.
type Emitted struct {
	Text, Entry        string
	Grid               [3]int
	DynamicSharedBytes int
	// Constants holds the contents of the source's variables in constant memory, by name.
	Constants map[string][]byte
}

// With returns the language as the named compiler takes it. For no name, that is the language itself.
func (l *Language) With(compilerName string) (*Language, error) {
	names := slices.Sorted(maps.Keys(l.Alternatives))
	for _, c := range l.Compilers {
		names = append(names, strings.ToLower(c.Name()))
	}
	switch other := l.Alternatives[compilerName]; {
	case len(l.Targets) == 0:
		return nil, fmt.Errorf("it is %s, which no target takes; to time it, have a program of yours run it, as a command", l.Name)
	case other != nil:
		return other, nil
	case compilerName != "" && !slices.Contains(names, compilerName):
		return nil, suggest.Unknown("compiler of "+l.Name, compilerName, names)
	}
	return l, nil
}

// RunsOn reports whether a kind of target, such as "sim", takes the language.
func (l *Language) RunsOn(kind string) bool { return slices.Contains(l.Targets, kind) }

// IsProgram reports whether compiling a source runs it.
func (l *Language) IsProgram() bool { return l.Extract != nil }

// IsCompiled reports whether the language has a compiler of its own.
func (l *Language) IsCompiled() bool { return len(l.Compilers) > 0 }

// CompilerFor returns the first compiler that is native to a chip, or else the first. The language must be compiled.
func (l *Language) CompilerFor(chip compiler.Chip) compiler.Compiler {
	for _, c := range l.Compilers {
		if _, native := c.Architecture(chip); native {
			return c
		}
	}
	return l.Compilers[0]
}

// NeedsSimulatorCompiler reports whether a user's kernel goes to that compiler, to be simulated on a chip.
func (l *Language) NeedsSimulatorCompiler(chip compiler.Chip) bool {
	if l.SimulatorCompiler == nil {
		return false
	}
	_, native := l.SimulatorCompiler.Architecture(chip)
	return native || !l.IsCompiled()
}

// FindCompiler returns an error if the language needs a compiler, and this machine has none. It runs nothing.
func (l *Language) FindCompiler() error {
	var missing []error
	for _, c := range l.Compilers {
		_, err := c.Find()
		if err == nil {
			return nil
		}
		missing = append(missing, err)
	}
	return errors.Join(missing...)
}

// Write returns a built-in kernel in the language, and the request that compiles it.
func (l *Language) Write(launch *kernel.Launch, registerCap int) (Emitted, compiler.Request, error) {
	emitted, err := l.Emit(launch)
	return emitted, compiler.Request{
		Name: launch.Program.Name + l.Extensions[0], Text: emitted.Text, Entry: emitted.Entry,
		Symbols: slices.Sorted(maps.Keys(emitted.Constants)), RegisterCap: registerCap,
	}, err
}
