package source

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/language"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/sweep"
)

// Kernel Tuner makes an axis with this in its name a constant rather than a macro.
const unrollFactor = "loop_unroll_factor"

// definitions returns the line that defines each name. They are not -D options,
// which would rewrite the compiler's own header too. A macro that the source
// cannot see is left out, so that such points share one compile.
func (in *Instance) definitions() map[string]string {
	lang, lines := in.variant().language, map[string]string{}
	if lang.IsProgram() {
		return in.values()
	}
	for name, value := range in.macros() {
		if isUnrollFactor(lang, name) {
			lines[name] = lang.Preprocessor.UnrollFactor(name, value)
		} else {
			lines[name] = lang.Define(name, value)
		}
	}
	return lines
}

func isUnrollFactor(lang *language.Language, name string) bool {
	return strings.Contains(name, unrollFactor) && lang.Preprocessor != nil && lang.Preprocessor.UnrollFactor != nil
}

// macros returns the value of each name that the source can see.
func (in *Instance) macros() map[string]any {
	k, c, macros := in.kernel, in.variant().code, map[string]any{}
	offer := func(name string, value any) {
		if c.wants(name) {
			macros[name] = value
		}
	}
	offer("kernel_tuner", 1)
	for i, dimension := range []string{"x", "y", "z"} {
		offer("block_size_"+dimension, in.Block[i])
		offer("grid_size_"+dimension, in.Grid[i])
	}
	for _, name := range quant.Names() {
		offer("QUANT_"+strings.ToUpper(name), quant.Scheme(name).Number())
	}
	offer("QUANT_BLOCK_VALUES", in.Scheme.BlockValues())
	offer("QUANT_BLOCK_BYTES", in.Scheme.RowBytes(in.Scheme.BlockValues()))
	for i, p := range in.Config {
		value := k.strictBool(p.Name, inSource(p))
		if k.replaces[p.Name] {
			sites := k.code.sites[p.Name]
			value = k.replacement(p, sites[slices.IndexFunc(sites, site.isReplaceable)])
		}
		switch {
		case value == nil || k.noMacro[p.Name]:
		case i >= k.given:
			offer(p.Name, value)
		case isUnrollFactor(c.language, p.Name) || c.maySee(p.Name):
			macros[p.Name] = value
		}
	}
	return macros
}

// shield includes a header of the toolkit with the macros undefined, since an
// axis named width or T would break it. NVRTC has no push_macro.
func shield(header string, lines map[string]string) string {
	var before, after strings.Builder
	for _, name := range slices.Sorted(maps.Keys(lines)) {
		if strings.HasPrefix(lines[name], "#define") && !configuresToolkit(name) {
			before.WriteString("#undef " + name + "\n")
			after.WriteString(lines[name] + "\n")
		}
	}
	return before.String() + "#include <" + header + ">\n" + after.String()
}

// inSource is a parameter's value as the source sees it.
func inSource(p sweep.Param) any {
	if name, named := p.Value.(string); named && p.Name == schemeAxis {
		return quant.Scheme(name).Number()
	}
	return p.Value
}

// Text returns what to compile: the source after this point's macros, and the headers by their names.
func (in *Instance) Text() (source string, headers map[string]string) {
	c := in.variant().code
	switch {
	case c.language.Assembly:
		return c.text, nil
	case c.language.IsProgram():
		return c.text, c.headers
	case c.language.Preprocessor == nil:
		return c.language.Insert(c.text, in.definitions()), nil
	}
	source, headers = in.replace(in.kernel.Path(), c.text), maps.Clone(c.headers)
	for name := range in.variant().replaced {
		if text, isHeader := headers[name]; isHeader {
			headers[name] = in.replace(name, text)
		}
	}
	for _, p := range in.Config {
		if !strings.Contains(p.Name, unrollFactor) || p.Value != int64(0) {
			continue
		}
		pragma := regexp.MustCompile(`(?m)^[ \t]*#[ \t]*pragma[ \t]+unroll[ \t(]+` + regexp.QuoteMeta(p.Name) + `\b[ \t)]*`)
		source = pragma.ReplaceAllString(source, "")
		for name, text := range headers {
			headers[name] = pragma.ReplaceAllString(text, "")
		}
	}
	lines := in.definitions()
	if c.pastes {
		maps.DeleteFunc(lines, func(name, _ string) bool { return !configuresToolkit(name) && !c.maySpell(name, in.Config) })
	}
	for _, header := range c.toolkit {
		headers[shieldFolder+header] = shield(header, lines)
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(lines)) {
		text.WriteString(lines[name] + "\n")
	}
	return text.String() + "#line 1\n" + source, headers
}
