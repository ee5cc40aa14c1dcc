// Package glsl describes fragment shaders in GLSL ES, which a browser compiles.
package glsl

import (
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/emit"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/fragment"
	"github.com/warpsweep/warpsweep/internal/kernel/language"
	"github.com/warpsweep/warpsweep/sweep"
)

// Language is GLSL ES, in either version.
var Language = &language.Language{
	Name:       "GLSL ES",
	Extensions: []string{".frag", ".glsl", ".fs", ".fsh"},
	Targets:    []string{"browser:webgl"},
	Fragments:  true,
	Define:     language.DefineMacro,
	Preprocessor: &language.Preprocessor{
		MayProvide:  func(string) bool { return false },
		StrictBools: true,
	},
	Outline: fragment.Outline,
	Emit:    write,
}

func write(launch *kernel.Launch) (language.Emitted, error) {
	text, layout, err := emit.GLSL(launch)
	if err != nil {
		return language.Emitted{}, fail.Errorf(sweep.StatusUnsupported, "%v", err)
	}
	emitted := language.Emitted{Text: text, Entry: "main", Grid: [3]int{layout.Width, layout.Height, 1}}
	if len(launch.Constant) > 0 {
		emitted.Constants = map[string][]byte{emit.GLSLConstants: launch.Constant}
	}
	return emitted, nil
}
