package shader

import (
	"fmt"
	"slices"
	"strings"
)

// The variables that [BoundLoops] adds, both a u32.
const (
	// TripsVariable is a uniform: the most trips that a loop makes each time that it is reached.
	TripsVariable = "warpsweep_trips"
	// CutVariable is in storage, and is set to 1 by a loop that gives up.
	CutVariable = "warpsweep_cut"
)

// BoundLoops returns a source whose loops give up, or "" if it has none. The variables take a group of their own.
//
// Each loop has a counter of its own, so that it is uniform wherever the loop is, and barriers stay legal.
func BoundLoops(source string) string {
	all, offsets := locateTokens(source)
	var bounded strings.Builder
	copied, loops, depth, returned := 0, 0, 0, ""
	insert := func(offset int, text string) {
		bounded.WriteString(source[copied:offset] + text)
		copied = offset
	}
	opensLoop := false
	for at, token := range all {
		switch {
		case token == "loop" || token == "for" || token == "while":
			loops, opensLoop = loops+1, true
			insert(offsets[at], fmt.Sprintf("var %s%d = 0u; ", TripsVariable, loops))
		case token == "{" && opensLoop: // no expression has a brace
			depth, opensLoop = depth+1, false
			insert(offsets[at]+1, fmt.Sprintf(" %[1]s%[2]d++; if %[1]s%[2]d > %[1]s { atomicStore(&%[3]s, 1u); break; }", TripsVariable, loops, CutVariable))
		case token == "{":
			depth++
		case token == "}":
			if depth--; depth == 0 && returned != "" { // a loop that only returned can now fall through
				insert(offsets[at], "return "+returned+"(); ")
				returned = ""
			}
		case depth == 0 && token == ">" && at > 0 && all[at-1] == "-":
			returned = returnType(all[at+1:])
		}
	}
	if loops == 0 {
		return ""
	}
	group, m := 0, parseModule(source)
	for _, d := range m.declarations {
		if used, _, isBound := m.bindingOf(d); isBound {
			group = max(group, used+1)
		}
	}
	insert(len(source), fmt.Sprintf("\n@group(%[1]d) @binding(0) var<uniform> %[2]s: u32;\n@group(%[1]d) @binding(1) var<storage, read_write> %[3]s: atomic<u32>;\n",
		group, TripsVariable, CutVariable))
	return bounded.String()
}

// returnType takes what follows a function's arrow.
func returnType(rest tokens) string {
	const maxTokens = 256
	rest = rest[:min(len(rest), maxTokens)]
	_, rest = rest[:max(slices.Index(rest, "{"), 0)].attributes()
	return strings.Join(rest, "")
}
