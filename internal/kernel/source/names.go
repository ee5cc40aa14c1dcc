package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/warpsweep/warpsweep/internal/kernel/cpp"
	"github.com/warpsweep/warpsweep/sweep"
)

// names is what a source does with its identifiers, under any #if. It decides
// which macros are worth defining, and which would break the source.
type names struct {
	mentioned map[string]bool
	// declared holds those that are also the names of variables, functions or members.
	declared map[string]bool
	// tested holds those in the condition of an #if, which only a macro can reach.
	tested map[string]bool
	// askedFor holds those that an #ifdef or the like asks about, and evaluated those that are used in any other way.
	askedFor, evaluated map[string]bool
	// uses counts each one's occurrences, and launchUses those in the host's functions that launch a kernel.
	uses, launchUses map[string]int
	// sites has where the source gives each name a meaning of its own.
	sites   map[string][]site
	kernels []string
	// pastes says that ## may make names, and open that the toolkit's headers may use some.
	pastes, open bool
}

func newNames() names {
	return names{
		mentioned: map[string]bool{}, declared: map[string]bool{}, tested: map[string]bool{},
		askedFor: map[string]bool{}, evaluated: map[string]bool{}, uses: map[string]int{}, launchUses: map[string]int{}, sites: map[string][]site{},
	}
}

// maxKernels is how many of a file's kernels are noted, to be suggested.
const maxKernels = 1000

var namePattern = regexp.MustCompile(`\b[A-Za-z_]\w*`)

// scan notes the names in a file, which is included under some conditions.
// It returns those under which each line with an #include is reached.
func (c *code) scan(path, text string, outer conditions) (map[int]conditions, error) {
	tokens := cpp.Lex(&cpp.File{Name: path, Text: text})
	if len(tokens) == cpp.MaxTokens {
		return nil, fmt.Errorf("%s has over %d tokens; pass its tables as arguments", path, cpp.MaxTokens)
	}
	if c.language.Preprocessor == nil {
		c.scanPlain(tokens)
		return nil, nil
	}
	tree := cpp.ParseAllBranches(tokens)
	c.mention(tree.Tokens)
	c.noteUses(tree.Tokens)
	for _, d := range tree.Directives {
		c.noteUses(d)
		operand := d.Operand()
		if d.Name() == "pragma" && len(operand) > 0 {
			operand = operand[1:]
		}
		c.mention(operand)
		for _, t := range operand {
			c.tested[t.Text] = c.tested[t.Text] || d.Name() == "if" || d.Name() == "elif"
		}
		if macro := cpp.ParseMacro(operand); d.Name() == "define" && macro != nil {
			body := cpp.Parse(slices.Concat(cpp.LexText("{"), macro.Body))
			for _, local := range body.Locals(cpp.Span{To: len(body.Tokens)}) {
				c.declared[local.First().Name] = true
			}
		}
	}
	found := findSites(tree, outer, c.language.Preprocessor.HasHostCode)
	for _, s := range found.sites {
		c.sites[s.name] = append(c.sites[s.name], s)
		c.declared[s.name] = c.declared[s.name] || s.kind != macro && s.kind != undefinition
	}
	for _, d := range tree.Decls {
		body := tree.In(d.Body)
		if d.Kind == cpp.Function && found.isOnHost(d) && slices.ContainsFunc(body, func(t cpp.Token) bool { return t.Text == "<<<" }) {
			for _, t := range body {
				c.launchUses[t.Text]++
			}
		}
	}
	c.addKernels(tree.Functions(c.language.Preprocessor.KernelWords...))
	if c.language.Fragments {
		c.addKernels([]string{"main"})
	}
	return found.includes, nil
}

func (n *names) mention(tokens []cpp.Token) {
	for i, t := range tokens {
		n.pastes = n.pastes || t.Text == "##"
		if t.Kind != cpp.Name {
			continue
		}
		n.mentioned[t.Text] = true
		n.uses[t.Text]++
		if i > 0 && (tokens[i-1].Text == "." || tokens[i-1].Text == "->") {
			n.declared[t.Text] = true
		}
	}
}

func (n *names) noteUses(tokens []cpp.Token) {
	before := "" // but for a parenthesis
	for _, t := range tokens {
		switch {
		case t.Text == "(":
			continue
		case t.Kind != cpp.Name || before == "define" || before == "undef":
		case before == "ifdef" || before == "ifndef" || before == "defined":
			n.askedFor[t.Text] = true
		default:
			n.evaluated[t.Text] = true
		}
		before = t.Text
	}
}

// scanPlain is for a language with no preprocessor. C's tokens are near enough to its own.
func (c *code) scanPlain(tokens []cpp.Token) {
	c.mention(tokens)
	var spaced strings.Builder
	for i, t := range tokens {
		if i > 0 && (t.Text == "=" || t.Text == ":") {
			c.declared[tokens[i-1].Text] = true
		}
		spaced.WriteString(t.Text)
		if t.Text != "@" { // which WGSL writes before an attribute
			spaced.WriteByte(' ')
		}
	}
	c.matchKernels(spaced.String())
}

func (c *code) matchKernels(text string) {
	for _, match := range c.language.KernelPattern.FindAllStringSubmatch(text, maxKernels) {
		c.addKernels(match[1:2])
	}
}

func (n *names) addKernels(kernels []string) {
	for _, name := range kernels {
		if len(n.kernels) < maxKernels && !slices.Contains(n.kernels, name) {
			n.kernels = append(n.kernels, name)
		}
	}
}

// onlyLaunchesUse reports whether a name is used, and no kernel can see it.
func (n *names) onlyLaunchesUse(name string) bool {
	others := n.uses[name] - n.launchUses[name]
	for _, s := range n.sites[name] {
		if s.function == "" {
			others--
		}
	}
	return n.launchUses[name] > 0 && others == 0 && !n.pastes
}

// maySee reports whether a macro of this name could change the program.
func (n *names) maySee(name string) bool {
	return n.mentioned[name] || n.pastes || n.open && configuresToolkit(name)
}

// maySpell reports whether a name is one token of the source or of a point's values, or several that ## may join.
func (n *names) maySpell(name string, config sweep.Config) bool {
	if n.mentioned[name] {
		return true
	}
	isToken := func(piece string) bool {
		return n.mentioned[piece] || unicode.IsDigit(rune(piece[0])) ||
			slices.ContainsFunc(config, func(p sweep.Param) bool {
				word, _ := p.Value.(string)
				return strings.Contains(word, piece)
			})
	}
	spelt := make([]bool, len(name)+1) // for each length of a prefix
	spelt[0] = true
	for end := 1; end <= len(name); end++ {
		for start := 0; start < end && !spelt[end]; start++ {
			spelt[end] = spelt[start] && isToken(name[start:end])
		}
	}
	return spelt[len(name)]
}

var settingPattern = regexp.MustCompile(`^(_|NDEBUG$|CUDA_|CCCL_|CUB_|THRUST_)`)

// configuresToolkit reports whether a macro is meant for CUDA's own headers.
func configuresToolkit(name string) bool { return settingPattern.MatchString(name) }

// wants reports whether the source uses the name as it would a macro.
func (n *names) wants(name string) bool { return n.mentioned[name] && !n.declared[name] }
