package fragment

import (
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/cpp"
)

// A declaration is one name at the top level of a shader, or a member of a struct or a block.
type declaration struct {
	// storage is a word such as uniform, const, precision or struct. It is "function" for one.
	storage, interpolation string
	typeName, name         string
	// length is an array's, and value follows the "=".
	length, value string
	members       []declaration
	line          int
}

// count is an array's length, or 0 if it is no array or its length takes a constant.
func (d declaration) count() int {
	length, _ := cpp.ParseExpression(cpp.LexText(d.length)).Value()
	return int(max(min(length, 1<<20), 0))
}

var (
	storageWords       = []string{"uniform", "in", "out", "varying", "const", "precision", "struct"}
	interpolationWords = []string{"flat", "smooth", "centroid"}
	otherQualifiers    = []string{"highp", "mediump", "lowp", "invariant"}
)

func (p *Program) stored(storage string) []declaration {
	return slices.DeleteFunc(slices.Clone(p.declarations), func(d declaration) bool { return d.storage != storage })
}

func (p *Program) hasFunction(name string) bool {
	return slices.ContainsFunc(p.stored("function"), func(d declaration) bool { return d.name == name })
}

// A cursor is the tokens that are left.
type cursor []cpp.Token

func (c *cursor) peek() string {
	if len(*c) == 0 {
		return ""
	}
	return (*c)[0].Text
}

func (c *cursor) next() string {
	text := c.peek()
	*c = (*c)[min(1, len(*c)):]
	return text
}

// until takes the tokens before the first of some symbols that is in no bracket.
func (c *cursor) until(symbols ...string) cursor {
	all, depth := *c, 0
	for len(*c) > 0 && (depth > 0 || !slices.Contains(symbols, c.peek())) {
		switch c.next() {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
	}
	return all[:len(all)-len(*c)]
}

// bracketed takes a pair of brackets if one comes next, and returns what is in it.
func (c *cursor) bracketed(opener, closer string) cursor {
	if c.peek() != opener {
		return nil
	}
	c.next()
	inside := c.until(closer)
	c.next()
	return inside
}

// declarationsOf skips what it cannot read.
func declarationsOf(c cursor) []declaration { return c.declarations(true) }

func (c *cursor) declarations(atTop bool) (all []declaration) {
	for len(*c) > 0 {
		all = append(all, c.statement(atTop)...)
	}
	return all
}

func (c *cursor) qualifiers(d *declaration) {
	for {
		switch word := c.peek(); {
		case word == "layout":
			c.next()
			c.bracketed("(", ")")
		case slices.Contains(storageWords, word):
			d.storage = c.next()
		case slices.Contains(interpolationWords, word):
			d.interpolation = strings.TrimSpace(d.interpolation + " " + c.next())
		case slices.Contains(otherQualifiers, word):
			c.next()
		default:
			return
		}
	}
}

func (c *cursor) statement(atTop bool) (declared []declaration) {
	d := declaration{line: (*c)[0].Line}
	c.qualifiers(&d)
	if d.typeName = c.next(); d.typeName == ";" {
		return nil
	}
	if body := c.bracketed("{", "}"); body != nil || d.storage == "precision" {
		if atTop {
			d.members = body.declarations(false)
		}
		d.name = d.typeName
		c.until(";")
		return []declaration{d}
	}
	lengthOfType := c.bracketed("[", "]")
	for {
		d.name, d.length, d.value = c.next(), cpp.Spell(lengthOfType), ""
		if c.peek() == "(" {
			c.bracketed("(", ")")
			c.bracketed("{", "}")
			d.storage = "function"
			return append(declared, d)
		}
		if length := c.bracketed("[", "]"); length != nil {
			d.length = cpp.Spell(length)
		}
		d.value = strings.TrimSpace(strings.TrimPrefix(cpp.Spell(c.until(",", ";")), "="))
		declared = append(declared, d)
		if c.next() != "," {
			return declared
		}
	}
}
