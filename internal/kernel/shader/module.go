package shader

import (
	"slices"
	"strings"
	"unicode"

	"github.com/warpsweep/warpsweep/internal/kernel/signature"
)

// tokens are words, numbers and single other characters.
type tokens []string

// A module is a source's outermost declarations.
type module struct {
	declarations []*declaration
	byName       map[string]*declaration
	structs      map[*declaration]signature.Type // those described so far
	// steps bounds the work on a source that is no valid WGSL, whose names may refer to themselves.
	steps int
}

type declaration struct {
	attributes    map[string][]tokens // each one's arguments
	keyword, name string
	space, rest   tokens // within var<>, and after the name
}

func parseModule(source string) *module {
	m, all := &module{byName: map[string]*declaration{}, structs: map[*declaration]signature.Type{}, steps: maxSteps}, tokenise(source)
	start, depth := 0, 0
	for at, token := range all {
		switch token {
		case "{":
			depth++
		case "}":
			depth--
		}
		if depth == 0 && (token == "}" || token == ";") {
			if d := parseDeclaration(all[start:at]); d != nil {
				m.declarations, m.byName[d.name] = append(m.declarations, d), d
			}
			start = at + 1
		}
	}
	return m
}

const maxSteps = 1 << 16

func (m *module) isSpent() bool {
	m.steps--
	return m.steps < 0
}

func parseDeclaration(text tokens) *declaration {
	d := &declaration{}
	d.attributes, text = text.attributes()
	if len(text) < 2 || !slices.Contains([]string{"var", "const", "override", "fn", "struct", "alias"}, text[0]) {
		return nil
	}
	d.keyword, text = text[0], text[1:]
	if text[0] == "<" {
		end := slices.Index(text, ">")
		if end < 0 || end+1 == len(text) {
			return nil
		}
		d.space, text = text[1:end], text[end+1:]
	}
	d.name, d.rest = text[0], text[1:]
	return d
}

// typeOf returns the declared type of a variable.
func (d *declaration) typeOf() tokens { return d.rest[min(1, len(d.rest)):] }

// attributes returns the leading ones, and what follows them.
func (t tokens) attributes() (map[string][]tokens, tokens) {
	found := map[string][]tokens{}
	for len(t) > 2 && t[0] == "@" {
		name := t[1]
		found[name], t = nil, t[2:]
		if t[0] == "(" {
			end := 1
			for depth := 1; depth > 0 && end < len(t); end++ {
				depth += nesting[t[end]]
			}
			found[name], t = t[1:max(end-1, 1)].split(false), t[end:]
		}
	}
	return found, t
}

var nesting = map[string]int{"(": 1, ")": -1}

// split cuts at the outermost commas. Among types, < and > nest too.
func (t tokens) split(types bool) []tokens {
	var parts []tokens
	start, parentheses, angles := 0, 0, 0
	for at, token := range t {
		parentheses += nesting[token]
		switch {
		case parentheses > 0:
		case types && token == "<":
			angles++
		case types && token == ">":
			angles--
		case token == "," && angles == 0:
			parts, start = append(parts, t[start:at]), at+1
		}
	}
	if start < len(t) {
		parts = append(parts, t[start:])
	}
	return parts
}

// reachedFrom names the declarations that one mentions, directly or not. A local
// name that hides one counts too, which at worst binds what is not needed.
func (m *module) reachedFrom(name string) map[string]bool {
	reached := map[string]bool{name: true}
	for pending := []string{name}; len(pending) > 0; pending = pending[1:] {
		body := m.byName[pending[0]].rest
		for at, token := range body {
			isMember := at > 0 && body[at-1] == "." || at+1 < len(body) && body[at+1] == ":" && m.byName[pending[0]].keyword == "struct"
			if m.byName[token] != nil && !reached[token] && !isMember {
				reached[token], pending = true, append(pending, token)
			}
		}
	}
	return reached
}

func tokenise(source string) tokens {
	all, _ := locateTokens(source)
	return all
}

// locateTokens also returns each token's offset.
func locateTokens(source string) (all tokens, offsets []int) {
	sourceBytes := len(source)
	inWord := func(r rune) bool {
		return r == '_' || r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r)
	}
	for comments := 0; source != ""; { // they nest
		length := 1
		switch {
		case strings.HasPrefix(source, "/*"):
			comments, length = comments+1, 2
		case comments > 0 && strings.HasPrefix(source, "*/"):
			comments, length = comments-1, 2
		case comments > 0 || source[0] <= ' ':
		case strings.HasPrefix(source, "//"):
			line, _, _ := strings.Cut(source, "\n")
			length = len(line)
		default:
			length = max(len(source)-len(strings.TrimLeftFunc(source, inWord)), 1)
			all, offsets = append(all, source[:length]), append(offsets, sourceBytes-len(source))
		}
		source = source[length:]
	}
	return all, offsets
}
