package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/language"
	"github.com/warpsweep/warpsweep/internal/kernel/languages"
	"github.com/warpsweep/warpsweep/internal/kernel/outline"
)

const guessed = outline.Guessed

// A page is a sweep file being written.
type page struct{ strings.Builder }

// line writes some YAML and then a comment. Either may be empty.
func (p *page) line(yaml, comment string) {
	if comment != "" && yaml != "" {
		yaml += "  "
	}
	if comment != "" {
		yaml += "# " + strings.Join(strings.Fields(comment), " ")
	}
	p.WriteString(yaml + "\n")
}

func write(r Request, file *outline.File) string {
	g, p := complete(file.Chosen, r.Targets), new(page)
	for _, note := range g.Notes {
		p.line("", note)
	}
	p.constants(g)
	p.line("kernel:", "")
	p.line("  source: "+word(r.relative(r.Path)), "")
	p.line("  entry: "+word(g.Entry), "")
	if file.CompileCommands != "" {
		p.line("  compile_commands: "+word(r.relative(file.CompileCommands)), "gives include folders and definitions")
	}
	if len(file.Include) > 0 {
		p.line("  include: "+list(file.Include, func(folder string) string { return word(r.relative(folder)) }), "")
	}
	if len(file.Options) > 0 {
		p.line("  options: "+list(file.Options, strconv.Quote), "")
	}
	p.launch(g)
	p.params("args", g.Params)
	p.params("constant_memory", g.ConstantMemory)
	if g.variesBlock {
		p.line("  reference: {}", "every point must give the output of each axis's first value")
	}
	p.line("targets: "+list(r.Targets, word), "")
	p.space(g.Axes, !languages.Of(r.Path).Fragments)
	if len(g.Constraints) > 0 {
		p.line("constraints:", "")
	}
	for _, constraint := range g.Constraints {
		p.line("  - "+word(constraint), "")
	}
	p.line("objectives: [min:time_us]", "")
	return p.String()
}

func (p *page) constants(g *guesser) {
	if len(g.guessedConstants) > 0 {
		p.line("", guessed+"give your own problem's "+strings.Join(g.guessedConstants, ", ")+".")
	}
	if g.guessedCount {
		p.line("", anyCount+" is the length of any array that has no count of its own.")
	}
	var pairs []string
	for _, c := range g.Constants {
		pairs = append(pairs, word(c.Name)+": "+value(c.Value))
	}
	if len(pairs) > 0 {
		p.line("constants: {"+strings.Join(pairs, ", ")+"}", "")
	}
}

func (p *page) launch(g *guesser) {
	comment := func(isGuess bool, meaning string) string {
		switch {
		case isGuess:
			return guessed + meaning
		case g.LaunchedAt != "":
			return "as launched at " + g.LaunchedAt
		}
		return ""
	}
	if g.Block != nil {
		p.line("  block: "+list(g.Block, word), comment(g.guessedBlock, "threads along x, y and z"))
	}
	p.line("  grid: "+list(g.Grid, word), comment(g.guessedGrid, "blocks along x, y and z"))
	switch g.SharedBytes {
	case "":
	case outline.UnknownBytes:
		p.line("  shared_bytes: 16384", guessed+"the dynamic shared memory of a block")
	default:
		p.line("  shared_bytes: "+word(g.SharedBytes), comment(false, ""))
	}
}

func (p *page) params(key string, params []outline.Param) {
	if len(params) > 0 {
		p.line("  "+key+":", "")
	}
	for _, param := range params {
		if param.Members == nil {
			p.param("    ", param)
			continue
		}
		p.line("    - name: "+word(param.Name), param.Declared)
		p.line("      members:", "")
		for _, member := range param.Members {
			p.param("        ", member)
		}
	}
}

func (p *page) param(indent string, param outline.Param) {
	keys, comment := "", param.Declared
	switch {
	case param.IsArray && param.Output:
		keys = "count: " + word(param.Count) + ", output: true"
	case param.IsArray:
		keys = "count: " + word(param.Count)
	case len(param.Values) == 1:
		keys = "value: " + word(param.Values[0])
	case len(param.Values) > 1:
		keys = "value: " + list(param.Values, word)
	case param.Lanes > 0:
		keys = "value: " + list(slices.Repeat([]string{param.Value}, param.Lanes), word)
	default:
		keys = "value: " + word(param.Value)
	}
	switch isInteger := strings.HasPrefix(param.Type, "i") || strings.HasPrefix(param.Type, "u"); {
	case param.Type == "":
		comment = guessed + "give the type that " + cmp.Or(param.Declared, "it") + " holds"
		if !param.IsArray {
			comment += ", or its members"
		}
	case param.IsArray && isInteger && !param.Output && !strings.HasPrefix(comment, guessed):
		comment = guessed + "zeros, unless you add a fill or a file. " + comment
	}
	p.line(fmt.Sprintf("%s- {name: %s, type: %s, %s}", indent, word(param.Name), word(cmp.Or(param.Type, "f32")), keys), comment)
}

func (p *page) space(axes []outline.Axis, mayCapRegisters bool) {
	p.line("space:", "add values to try, and uncomment further axes")
	for _, axis := range axes {
		indent := "  "
		if axis.Optional {
			indent += "# "
		}
		p.line(indent+word(axis.Name)+": "+list(axis.Values, value), axis.Comment)
	}
	if mayCapRegisters && !slices.ContainsFunc(axes, func(axis outline.Axis) bool { return axis.Name == "reg_cap" }) {
		p.line("  reg_cap: [none]", "the most registers that a thread may have, such as 32 or 64")
	}
}

func list[T any](items []T, spell func(T) string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = spell(item)
	}
	return "[" + strings.Join(words, ", ") + "]"
}

var (
	plainText = regexp.MustCompile(`^[\w./]([\w./*+%() -]|:\w)*$`)
	// reservedText is what YAML or a sweep file reads as something other than text.
	reservedText = regexp.MustCompile(`(?i)^(null|none|true|false)$`)
)

// word spells a name, a path or an expression, in quotes only if YAML needs them.
func word(text string) string {
	if plainText.MatchString(text) && !reservedText.MatchString(text) && !strings.HasSuffix(text, " ") {
		return text
	}
	return strconv.Quote(text)
}

func value(v any) string {
	switch v := v.(type) {
	case nil:
		return "none"
	case bool:
		return strconv.FormatBool(v)
	case string:
		return word(v)
	}
	return language.Literal(v)
}
