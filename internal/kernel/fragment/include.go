package fragment

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/cpp"
)

// maxSourceBytes bounds a source with its headers, which can double it at each level.
const maxSourceBytes = 8 << 20

var pragmaOncePattern = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*pragma[ \t]+once\b`)

// inline puts each header in the place of its #include, which GLSL lacks. The last of the open files is the text's own.
func (p *Program) inline(text string, headers map[string]string, open []string) (string, error) {
	var out strings.Builder
	tokens, copied := cpp.LexText(text), 0
	own, lineShift := slices.Index(p.files, open[len(open)-1]), 0
	hasIncluded := false
	for i, t := range tokens {
		if t.Text != "#" || !t.StartsLine {
			continue
		}
		d := cpp.CutDirective(tokens[i:])
		last := d[len(d)-1]
		resume := fmt.Sprintf("\n#line %d %d", last.Line+1+lineShift, own)
		switch name := strings.Trim(cpp.Spell(d.Operand()), `"`); {
		case d.Name() == "line":
			if line, known := cpp.ParseExpression(d.Operand()).Value(); known {
				lineShift = int(line) - last.Line - 1
			}
		case d.Name() == "include":
			header, err := p.included(name, headers, open)
			if err != nil {
				return "", err
			}
			out.WriteString(text[copied:t.From] + header + resume)
			copied, hasIncluded = last.To, true
		case hasIncluded && slices.Contains([]string{"elif", "else", "endif"}, d.Name()):
			// A #line in a group that is skipped does nothing.
			out.WriteString(text[copied:last.To] + resume)
			copied = last.To
		}
		if out.Len() > maxSourceBytes {
			return "", fmt.Errorf("with its headers, it has over %d MiB", maxSourceBytes>>20)
		}
	}
	return out.String() + text[copied:], nil
}

// included is empty for a header that is open already, since only a guard can end such a cycle.
func (p *Program) included(name string, headers map[string]string, open []string) (string, error) {
	text, found := headers[name]
	switch {
	case !found:
		return "#error the header was not found", nil
	case slices.Contains(open, name):
		return "", nil
	case !slices.Contains(p.files, name):
		p.files = append(p.files, name)
	}
	number := slices.Index(p.files, name)
	inlined, err := p.inline(pragmaOncePattern.ReplaceAllString(text, ""), headers, append(slices.Clip(open), name))
	inlined = fmt.Sprintf("#line 1 %d\n%s", number, inlined)
	if pragmaOncePattern.MatchString(text) {
		inlined = fmt.Sprintf("#ifndef WARPSWEEP_INCLUDED_%d\n#define WARPSWEEP_INCLUDED_%[1]d\n%s\n#endif", number, inlined)
	}
	return inlined, err
}
