// Package languages is the table of kernel languages. To add one, describe it in a package below
// language, and list it in [All].
package languages

import (
	"path"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/language"
	"github.com/warpsweep/warpsweep/internal/kernel/language/cudac"
	"github.com/warpsweep/warpsweep/internal/kernel/language/foreign"
	"github.com/warpsweep/warpsweep/internal/kernel/language/glsl"
	"github.com/warpsweep/warpsweep/internal/kernel/language/openclc"
	"github.com/warpsweep/warpsweep/internal/kernel/language/triton"
	"github.com/warpsweep/warpsweep/internal/kernel/language/wgsl"
)

// All lists the languages. The first is assumed for an extension that none has.
var All = append([]*language.Language{
	cudac.Language,
	cudac.HIP,
	cudac.PTX,
	cudac.Cubin,
	openclc.Language,
	wgsl.Language,
	glsl.Language,
	triton.Language,
}, foreign.Languages...)

// Of returns the language of a source file.
func Of(file string) *language.Language {
	extension := strings.ToLower(path.Ext(file))
	at := slices.IndexFunc(All, func(l *language.Language) bool { return slices.Contains(l.Extensions, extension) })
	return All[max(at, 0)]
}

// On names the languages that a kind of target runs.
func On(kind string) (names []string) {
	for _, l := range All {
		if l.RunsOn(kind) {
			names = append(names, l.Name)
		}
	}
	return names
}

// ForBuiltins returns the language that built-in kernels are written in for the compiler that
// kernel.compiler names, with only that compiler. It returns nil if there is none.
func ForBuiltins(compilerName string) *language.Language {
	for _, l := range All {
		for _, c := range l.Compilers {
			if l.Emit != nil && strings.EqualFold(c.Name(), compilerName) {
				only := *l
				only.Compilers, only.SimulatorCompiler = []compiler.Compiler{c}, nil
				return &only
			}
		}
	}
	return nil
}
