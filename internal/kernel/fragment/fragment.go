// Package fragment reads a user's fragment shader. It makes a source into the pair of shaders that
// WebGL 2 compiles, puts the user's own places into a compiler's log, and outlines a file for `init`.
package fragment

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/cpp"
)

// The versions of GLSL ES, as #version spells them.
const (
	version1 = "100"
	version3 = "300 es"
)

// A Program is a fragment shader, and a vertex shader that covers the viewport.
type Program struct {
	// Vertex takes the corners of a triangle at the attribute [Corner]. Every varying goes from 0 to 1 across the viewport.
	Vertex, Fragment string
	Outputs          []Output
	// Shadertoy says that it was given Shadertoy's uniforms and a main.
	Shadertoy bool

	files        []string // by the number that a #line gives
	declarations []declaration
	unit         *cpp.Unit
}

// An Output is a variable that a shader writes, such as gl_FragColor.
type Output struct {
	Name, Type string
	// Element is f32, i32 or u32.
	Element string
}

// Prepare takes a source, whose #version may come after other directives, with its headers by
// name and macros in the form of [cpp.Config]. It leaves mistakes for the compiler to report.
func Prepare(name, text string, headers map[string]string, macros []string) (*Program, error) {
	p := &Program{files: []string{name}}
	version, text := cutVersion(text)
	body, err := p.inline(text, headers, []string{name})
	if err != nil {
		return nil, err
	}
	body = "#line 1 0\n" + body
	for _, macro := range macros {
		body = "#define " + macro + "\n" + body
	}
	if err := p.read(body, version); err != nil {
		return nil, err
	}
	p.Shadertoy = p.hasFunction("mainImage") && !p.hasFunction("main")
	switch {
	case version == version1:
	case version != "" || p.Shadertoy || len(p.stored("out")) > 0:
		// A desktop version is tried as this, and a file for three.js or Shadertoy names none.
		version = version3
	default:
		version = version1
	}
	p.Fragment = "#version " + version + "\n" + p.prelude(body, version) + body + "\n"
	if p.Shadertoy {
		p.Fragment += shadertoyMain
	}
	p.Vertex, err = p.vertexShader(version)
	p.Outputs = p.outputs(version)
	return p, err
}

// cutVersion leaves the directive's line empty.
func cutVersion(text string) (version, rest string) {
	tokens := cpp.LexText(text)
	for i, t := range tokens {
		if t.Text != "#" || !t.StartsLine {
			continue
		}
		if d := cpp.CutDirective(tokens[i:]); d.Name() == "version" && len(d.Operand()) > 0 {
			return cpp.Spell(d.Operand()), text[:t.From] + text[d[len(d)-1].To:]
		}
	}
	return "", text
}

// read finds the declarations that the preprocessor leaves.
func (p *Program) read(text, version string) (err error) {
	number := "300"
	if version == version1 || version == "" && strings.Contains(text, "gl_FragColor") {
		number = version1
	}
	macros := []string{"GL_ES 1", "GL_FRAGMENT_PRECISION_HIGH 1", "__VERSION__ " + number}
	find := func(*cpp.File, string) *cpp.File { return nil }
	if p.unit, err = cpp.Preprocess(&cpp.File{Name: p.files[0], Text: text}, cpp.Config{Macros: macros, Find: find}); err == nil {
		p.declarations = declarationsOf(p.unit.Tokens)
	}
	return err
}

var extensionPattern = regexp.MustCompile(`(?m)^\s*#\s*extension\b`)

// prelude has what the programs that such files are written for put before them. A source's own precision comes later, and wins.
func (p *Program) prelude(body, version string) string {
	types, precision := "float int sampler2D", ""
	if version == version3 {
		types += " sampler3D sampler2DArray isampler2D isampler3D isampler2DArray usampler2D usampler3D usampler2DArray"
	}
	for name := range strings.FieldsSeq(types) {
		precision += "precision highp " + name + ";\n"
	}
	switch {
	case p.Shadertoy:
		return precision + shadertoyUniforms
	case extensionPattern.MatchString(body): // which must come first
		return ""
	case slices.ContainsFunc(p.declarations, func(d declaration) bool { return d.storage == "precision" && d.typeName == "float" }):
		return ""
	}
	return precision
}

const (
	shadertoyUniforms = "uniform vec3 iResolution, iChannelResolution[4]; uniform float iTime, iTimeDelta, iFrameRate, iSampleRate, iChannelTime[4]; " +
		"uniform int iFrame; uniform vec4 iMouse, iDate; uniform highp sampler2D iChannel0, iChannel1, iChannel2, iChannel3;\n"
	shadertoyMain = "out vec4 fragColor;\nvoid main() { vec4 color = vec4(0.0, 0.0, 0.0, 1.0); mainImage(color, gl_FragCoord.xy); fragColor = color; }\n"
)

func (p *Program) outputs(version string) (all []Output) {
	switch {
	case p.Shadertoy:
		return []Output{{"fragColor", "vec4", "f32"}}
	case version == version1:
		return []Output{{FragColor, "vec4", "f32"}}
	}
	for _, d := range p.stored("out") {
		element, _, _ := shapeOf(d.typeName)
		if d.length == "" {
			all = append(all, Output{d.name, d.typeName, element})
		}
		for i := range min(d.count(), maxOutputs) {
			all = append(all, Output{fmt.Sprintf("%s[%d]", d.name, i), d.typeName, element})
		}
	}
	return all
}

const (
	// FragColor is the output of a shader in GLSL ES 1.00. Its location is 0.
	FragColor  = "gl_FragColor"
	maxOutputs = 16
)

// varyingValues spells a varying of each type in terms of uv.
var varyingValues = map[string]string{"float": "uv.x", "vec2": "uv", "vec3": "vec3(uv, 0.0)", "vec4": "vec4(uv, 0.0, 1.0)"}

func (p *Program) vertexShader(version string) (string, error) {
	attribute, varying := "in", "out"
	if version == version1 {
		attribute, varying = "attribute", "varying"
	}
	var declared, assigned strings.Builder
	for _, d := range slices.Concat(p.stored("in"), p.stored("varying")) {
		value, known := varyingValues[d.typeName]
		if !known || d.length != "" {
			return "", fmt.Errorf("the input %s would need your vertex shader, and only a float or a vector of them is filled in; make it a uniform", d.name)
		}
		fmt.Fprintf(&declared, "%s %s %s %s;\n", d.interpolation, varying, d.typeName, d.name)
		fmt.Fprintf(&assigned, "  %s = %s;\n", d.name, strings.ReplaceAll(value, "uv", "(0.5 * "+Corner+" + 0.5)"))
	}
	return fmt.Sprintf("#version %s\n%s vec2 %s;\n%svoid main() {\n  gl_Position = vec4(%[3]s, 0.0, 1.0);\n%[5]s}\n",
		version, attribute, Corner, declared.String(), assigned.String()), nil
}

// Corner is the vertex shader's attribute.
const Corner = "warpsweep_corner"

var placePattern = regexp.MustCompile(`(?m)^(ERROR|WARNING): (\d+):(\d+): `)

// Explain gives each message of a compiler's log its file's name, and returns the first error too.
func (p *Program) Explain(log string) (first, all string) {
	all = placePattern.ReplaceAllStringFunc(strings.Trim(log, "\x00\n "), func(place string) string {
		parts := placePattern.FindStringSubmatch(place)
		file, err := strconv.Atoi(parts[2])
		if err != nil || file >= len(p.files) {
			return place
		}
		return fmt.Sprintf("%s:%s: %s: ", p.files[file], parts[3], strings.ToLower(parts[1]))
	})
	for line := range strings.Lines(all) {
		if strings.Contains(line, ": error: ") {
			return strings.TrimSpace(line), all
		}
	}
	return p.files[0] + ": " + strings.Join(strings.Fields(all), " "), all
}
