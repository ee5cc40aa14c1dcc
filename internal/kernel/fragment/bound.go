package fragment

import (
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/cpp"
)

// Trips is the uniform int that [Program.Bounded] adds: the most trips that a fragment's loops make in all.
const Trips = "warpsweep_trips"

// A discard would hide a loop that gave up before it, so it only ends the loops.
const (
	boundPrelude = `uniform highp int warpsweep_trips;
highp int warpsweep_made = 0;
bool warpsweep_discarded = false;
bool warpsweep_may_go_on() { return !warpsweep_discarded && ++warpsweep_made <= warpsweep_trips; }
#define discard warpsweep_discarded = true
#define main warpsweep_main
`
	boundMain = "#undef discard\n#undef main\nvoid main() { warpsweep_main(); if (warpsweep_made <= warpsweep_trips) discard; }\n"
)

// Bounded returns a copy whose loops give up, and which draws only the fragments in which one did.
// It returns nil if there are no loops, or only those of GLSL ES 1.00, which count to a constant.
func (p *Program) Bounded() *Program {
	version, source, _ := strings.Cut(p.Fragment, "\n")
	if !strings.HasSuffix(version, version3) {
		return nil
	}
	var text strings.Builder
	tokens, copied := cursor(cpp.LexText(source)), 0
	for len(tokens) > 0 {
		word := tokens.next()
		if word != "for" && word != "while" || tokens.peek() != "(" {
			continue
		}
		tokens.next()
		end := ")"
		if word == "for" {
			tokens.until(";", ")")
			end = tokens.next()
		}
		condition := tokens.until(end, ")")
		if len(tokens) == 0 {
			break
		}
		from, to, test := tokens[0].From, tokens[0].From, "warpsweep_may_go_on()"
		if len(condition) > 0 {
			from = condition[0].From
			test = "(" + source[from:to] + ") && " + test
		}
		text.WriteString(source[copied:from] + test)
		copied = to
	}
	if copied == 0 {
		return nil
	}
	bounded := *p
	bounded.Fragment = version + "\n" + boundPrelude + text.String() + source[copied:] + boundMain
	return &bounded
}
