package fragment

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/cpp"
	"github.com/warpsweep/warpsweep/internal/kernel/outline"
)

// Outline describes a fragment shader for `init`.
func Outline(request outline.Request) (*outline.File, error) {
	text, err := outline.ReadText(request.Path)
	if err != nil {
		return nil, err
	}
	p, err := Prepare(request.Path, text, readHeaders(request.Path, text), nil)
	if err != nil {
		return nil, err
	}
	file := new(outline.File)
	for _, entry := range []string{"main", "mainImage"} {
		at := regexp.MustCompile(`\bvoid\s+` + entry + `\s*\(`).FindStringIndex(text)
		if at != nil && p.hasFunction(entry) && file.Kernels == nil {
			file.Kernels = []outline.Listing{{Name: entry, Path: request.Path, Line: 1 + strings.Count(text[:at[0]], "\n")}}
		}
	}
	if _, err := outline.Choose(file.Kernels, request.Entry); err != nil {
		return nil, err
	}
	file.Chosen = outline.Kernel{
		Entry: file.Kernels[0].Name, Params: p.params(), Axes: p.axes(), Grid: []string{"width", "height"}, CompilerSetsBlock: true,
		Constants: []outline.Constant{{Name: "width", Value: int64(1024)}, {Name: "height", Value: int64(1024)}},
		Notes: []string{
			outline.Guessed + "give your own width and height, which count fragments, and the uniforms' values.",
			"An array is a texture of that size, unless it has `texture: {size: [W, H]}`. Its count gives the channels.",
		},
	}
	return file, nil
}

var includePattern = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"`)

// readHeaders leaves out any that is missing, which `plan` reports.
func readHeaders(path, text string) map[string]string {
	const maxHeaders = 200
	headers := map[string]string{}
	var follow func(path, text string)
	follow = func(path, text string) {
		for _, match := range includePattern.FindAllStringSubmatch(text, -1) {
			if _, known := headers[match[1]]; known || len(headers) == maxHeaders {
				continue
			}
			found := filepath.Join(filepath.Dir(path), match[1])
			if header, err := outline.ReadText(found); err == nil {
				headers[match[1]] = header
				follow(found, header)
			}
		}
	}
	follow(path, text)
	return headers
}

var typePattern = regexp.MustCompile(`^(?:([iub]?)(?:vec(\d)|(sampler)\w+)|mat(\d)(?:x(\d))?|float|(i)nt|(u)int|(b)ool)$`)

// shapeOf returns the element type of a type of GLSL's own, and how many values it has. It has none for a struct.
func shapeOf(typeName string) (element string, values int, isSampler bool) {
	parts := typePattern.FindStringSubmatch(typeName)
	if parts == nil {
		return "", 1, false
	}
	values = 1
	if parts[4] != "" && parts[5] == "" {
		parts[5] = parts[4]
	}
	for _, side := range []string{parts[2], parts[4], parts[5]} {
		if n, err := strconv.Atoi(side); err == nil {
			values *= n
		}
	}
	element = map[string]string{"": "f32", "i": "i32", "u": "u32", "b": "i32"}[parts[1]+parts[6]+parts[7]+parts[8]]
	return element, values, parts[3] != ""
}

func (p *Program) params() (params []outline.Param) {
	for _, out := range p.Outputs {
		_, channels, _ := shapeOf(out.Type)
		params = append(params, outline.Param{Name: out.Name, Declared: out.Type, Type: out.Element, IsArray: true, Output: true, Count: texels(channels)})
	}
	uniforms := p.stored("uniform")
	if p.Shadertoy {
		for _, d := range declarationsOf(cpp.LexText(shadertoyUniforms)) {
			isUsed := slices.ContainsFunc(p.unit.Tokens, func(t cpp.Token) bool { return t.Text == d.name })
			if isUsed && (d.name == "iTime" || d.typeName == "sampler2D") {
				uniforms = append(uniforms, d)
			}
		}
	}
	for _, d := range uniforms {
		params = append(params, p.param(d, true))
	}
	return params
}

func texels(channels int) string {
	if channels == 1 {
		return "width * height"
	}
	return fmt.Sprint("width * height * ", channels)
}

func (p *Program) param(d declaration, atTop bool) outline.Param {
	element, values, isSampler := shapeOf(d.typeName)
	param := outline.Param{Name: d.name, Declared: d.typeName, Type: element, Value: "1"}
	structs := p.stored("struct")
	at := slices.IndexFunc(structs, func(s declaration) bool { return s.name == d.typeName })
	switch {
	case isSampler:
		param.IsArray, param.Count = true, texels(4)
	case d.members != nil:
		param.IsArray, param.Type, param.Count = true, "f32", "4096"
		param.Declared = outline.Guessed + "give the contents of this uniform block, as they are laid out"
	case at >= 0 && atTop:
		for _, member := range structs[at].members {
			param.Members = append(param.Members, p.param(member, false))
		}
	case d.length != "" && atTop:
		param.IsArray, param.Count = true, strconv.Itoa(p.lengthOf(d)*values)
	default:
		param.Values = likelyValues(d.name, min(p.lengthOf(d)*values, 256))
	}
	return param
}

// lengthOf is 1 for what is no array.
func (p *Program) lengthOf(d declaration) int {
	values := map[string]string{}
	for _, constant := range p.stored("const") {
		values[constant.name] = "(" + constant.value + ")"
	}
	d.length = wordPattern.ReplaceAllStringFunc(d.length, func(word string) string { return cmp.Or(values[word], word) })
	return max(d.count(), 1)
}

var (
	wordPattern       = regexp.MustCompile(`\w+`)
	texelSizePattern  = regexp.MustCompile(`(?i)texel|pixel|inv|rcp`)
	resolutionPattern = regexp.MustCompile(`(?i)resolution|size|dim|viewport|^(u_?)?res$`)
)

// likelyValues goes by a uniform's name.
func likelyValues(name string, count int) []string {
	values := slices.Repeat([]string{"1"}, count)
	switch lower := strings.ToLower(name); {
	case count == 1 && strings.HasSuffix(lower, "width"):
		values[0] = "width"
	case count == 1 && strings.HasSuffix(lower, "height"):
		values[0] = "height"
	case count == 1 || count > 4:
	case texelSizePattern.MatchString(name):
		copy(values, []string{"1 / width", "1 / height"})
	case resolutionPattern.MatchString(name):
		copy(values, []string{"width", "height"})
	}
	return values
}

// axes has the macros and constants that are numbers, the macros that only an #if asks about, and the names that nothing declares.
func (p *Program) axes() (axes []outline.Axis) {
	known := map[string]bool{}
	add := func(axis outline.Axis) {
		isReserved := strings.HasPrefix(axis.Name, "GL_") || strings.HasPrefix(axis.Name, "__") || strings.HasPrefix(axis.Name, "WARPSWEEP_")
		if !known[axis.Name] && !isReserved && axis.Values != nil {
			axes = append(axes, axis)
		}
		known[axis.Name] = true
	}
	for _, macro := range p.unit.Macros {
		add(outline.Axis{Name: macro.Name.Text, Values: literal(cpp.Spell(macro.Body)), Comment: "macro", Optional: true})
	}
	for _, d := range p.stored("const") {
		add(outline.Axis{Name: d.name, Values: literal(d.value), Comment: "const " + d.typeName, Optional: true})
	}
	for _, name := range slices.Sorted(maps.Keys(p.unit.Tested)) {
		add(outline.Axis{Name: name, Values: []any{nil, int64(1)}, Comment: "in an #if", Optional: true})
	}
	for i, t := range p.unit.Tokens {
		// A name that follows a type or a dot is the source's own.
		if i > 0 && (p.unit.Tokens[i-1].Kind == cpp.Name && p.unit.Tokens[i-1].Text != "return" || p.unit.Tokens[i-1].Text == ".") {
			known[t.Text] = true
		}
	}
	for _, t := range p.unit.Tokens {
		if macroNamePattern.MatchString(t.Text) && !slices.ContainsFunc(p.declarations, func(d declaration) bool { return d.name == t.Text }) {
			add(outline.Axis{Name: t.Text, Values: []any{int64(4)}, Comment: outline.Guessed + "the source does not define it"})
		}
	}
	return axes
}

var macroNamePattern = regexp.MustCompile(`^[A-Z][A-Z0-9_]{2,}$`)

// literal returns the values to try for a definition, or nil if it is no number or truth.
func literal(text string) []any {
	if n, err := strconv.ParseInt(strings.TrimRight(text, "uU"), 0, 64); err == nil {
		return []any{n}
	}
	if x, err := strconv.ParseFloat(strings.TrimRight(text, "fF"), 64); err == nil && strings.ContainsAny(text, "0123456789") {
		return []any{x}
	}
	if text == "true" || text == "false" {
		return []any{text == "true", text != "true"}
	}
	return nil
}
