package targetinfo

import (
	"slices"
	"strings"
)

// A Kind is what comes before the colon in a target's name. Code that treats some targets
// differently asks for one of these properties, and never looks at the name.
//
// The zero Kind is that of any other name, such as one from an imported file. Its rows count as measured.
type Kind struct {
	Name string
	// Usage shows how a target of this kind is written. A kind whose usage has a colon needs a detail.
	Usage string
	Input Input
	// Simulated rows come from the simulator, which can explain them, and may check their outputs later.
	Simulated bool
	// Replayed rows are looked up in another sweep.
	Replayed bool
	// RunsPrograms says that it runs a user's program on the host, which a worker must opt in to.
	RunsPrograms bool
}

// An Input is what a kind of target evaluates.
type Input int

// The inputs, after the keys of a sweep file's kernel.
const (
	KernelInput Input = iota // builtin or source
	CommandInput
	ModelInput
	NoInput
)

// Sim and Replay are the kinds whose targets the program itself suggests or makes.
var (
	Sim    = Kind{Name: "sim", Usage: "sim:DEVICE", Simulated: true}
	Replay = Kind{Name: "replay", Usage: "replay:SWEEP", Input: NoInput, Replayed: true}
)

// Browser is the kind whose devices are web pages. Its detail is webgpu or webgl, and then optionally /DEVICE-NAME.
var Browser = Kind{Name: "browser", Usage: "browser:API"}

// kinds is the table of target kinds. Package registry has each one's back end.
var kinds = []Kind{
	Sim,
	{Name: "cuda", Usage: "cuda"},
	{Name: "opencl", Usage: "opencl"},
	{Name: "webgpu", Usage: "webgpu"},
	Browser,
	{Name: "onnx", Usage: "onnx:PROVIDER", Input: ModelInput},
	{Name: "command", Usage: "command", Input: CommandInput, RunsPrograms: true},
	Replay,
}

// Kinds returns every kind of target.
func Kinds() []Kind { return slices.Clone(kinds) }

// Noisy reports whether evaluating a point again can give another result.
func (k Kind) Noisy() bool { return !k.Simulated && !k.Replayed }

// Target returns the name of the target of this kind with a detail, such as sim:a100.
func (k Kind) Target(detail string) string { return k.Name + ":" + detail }

// A Name is a parsed target name: KIND or KIND:DETAIL.
type Name struct {
	Kind Kind
	// Detail is for the kind's back end to read: a profile, a device, a provider, a label or a sweep.
	Detail string
}

// API splits the name where its device begins, as into "cuda" and "A100", or "browser:webgl" and "Adreno".
func (n Name) API() (api, device string) {
	if n.Kind != Browser {
		return n.Kind.Name, n.Detail
	}
	api, device, _ = strings.Cut(n.Detail, "/")
	return n.Kind.Target(strings.ToLower(api)), device
}

// Parse splits a target's name, as a sweep stores it. It gives the zero Name for one of no known kind.
func Parse(target string) Name {
	word, detail, hasDetail := strings.Cut(target, ":")
	for _, kind := range kinds {
		if kind.Name == word && (hasDetail || kind.Usage == kind.Name) {
			return Name{kind, detail}
		}
	}
	return Name{}
}

// ParseTyped is [Parse] for what a user has typed, in which the kind may be in any letter case.
func ParseTyped(target string) Name {
	word, _, _ := strings.Cut(target, ":")
	return Parse(strings.ToLower(word) + target[len(word):])
}

// KindOf returns the kind of a target.
func KindOf(target string) Kind { return Parse(target).Kind }
