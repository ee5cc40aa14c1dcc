// Package wgsl describes WebGPU's shading language, which the device's driver compiles.
package wgsl

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/emit"
	"github.com/warpsweep/warpsweep/internal/kernel/language"
	"github.com/warpsweep/warpsweep/internal/kernel/shader"
)

// Language is WGSL.
var Language = &language.Language{
	Name:          "WGSL",
	Extensions:    []string{".wgsl"},
	Targets:       []string{"webgpu", "browser:webgpu"},
	KernelPattern: regexp.MustCompile(`@compute\b[^{;]*?\bfn\s+(\w+)`),
	Define:        define,
	Insert:        insert,
	Outline:       shader.Outline,
	Emit:          write,
}

var (
	typePattern     = regexp.MustCompile(`^([fiu]\d\d|bool|(vec\d|mat\dx\d|array)[^(]*)$`)
	overridePattern = regexp.MustCompile(`//.*|(?s:/\*.*?\*/)|(?:@id\s*\([^)]*\)\s*)?\b(?:override|const|alias)\s+(\w+)\s*(?::([^=;]+))?(?:=([^;]*))?;`)
)

func define(name string, value any) string {
	text := language.Literal(value)
	if truth, isBool := value.(bool); isBool {
		text = strconv.FormatBool(truth)
	}
	if typePattern.MatchString(text) {
		return "alias " + name + " = " + text + ";"
	}
	return "const " + name + " = " + text + ";"
}

// insert puts each definition in the place of any override, const or alias of the same name, or else after the source.
func insert(source string, lines map[string]string) string {
	left := maps.Clone(lines)
	source = overridePattern.ReplaceAllStringFunc(source, func(declaration string) string {
		parts := overridePattern.FindStringSubmatch(declaration)
		name := parts[1]
		line, defined := lines[name]
		if !defined {
			return declaration
		}
		delete(left, name)
		return converted(line, strings.TrimSpace(parts[2]), strings.TrimSpace(parts[3])) + strings.Repeat("\n", strings.Count(declaration, "\n"))
	})
	for _, name := range slices.Sorted(maps.Keys(left)) {
		source += "\n" + left[name]
	}
	return source + "\n"
}

// literalTypes gives the type of a declaration that has none, by how its value ends.
var literalTypes = regexp.MustCompile(`^(?:(true|false)|\d+(u)|\d+(i)|[\d.e+-]+(f)|[\d.e+-]+(h))$`)

// converted gives a definition the type of the declaration that it replaces, as WebGPU does an override's value.
func converted(line, declared, value string) string {
	for i, matched := range literalTypes.FindStringSubmatch(value) {
		if i > 0 && matched != "" && declared == "" {
			declared = []string{"bool", "u32", "i32", "f32", "f16"}[i-1]
		}
	}
	start, given, _ := strings.Cut(strings.TrimSuffix(line, ";"), " = ")
	switch isTruth := given == "true" || given == "false"; {
	case declared == "":
		return line
	case declared == "bool" && !isTruth:
		given += " != 0"
	case declared != "bool" && isTruth:
		given = declared + "(" + given + ")"
	}
	return start + ": " + declared + " = " + given + ";"
}

func write(launch *kernel.Launch) (language.Emitted, error) {
	text, entry, err := emit.WGSL(launch)
	emitted := language.Emitted{Text: text, Entry: entry, Grid: emit.WGSLGrid(launch)}
	if len(launch.Constant) > 0 {
		emitted.Constants = map[string][]byte{emit.WGSLConstants: launch.Constant}
	}
	return emitted, err
}
