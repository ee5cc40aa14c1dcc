package triton

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/python"
)

const (
	stepProbe      = "probe"
	stepSpecialise = "specialise"
	stepCompile    = "compile"
	stepOutline    = "outline"
)

// A message is a request as the interpreter takes it.
type message struct {
	Step    string            `json:"step"`
	Target  target            `json:"target"`
	Modules map[string]module `json:"modules"`
	Main    string            `json:"main"`
	Entry   string            `json:"entry"`
	// WholeText is the main module before it was cut down. An outline reads it, and does not run it.
	WholeText      string            `json:"whole_text,omitempty"`
	Values         map[string]string `json:"values"`
	Arguments      []argument        `json:"arguments"`
	RegisterCap    int               `json:"register_cap"`
	MaxSharedBytes int               `json:"max_shared_bytes"`
}

type module struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// An argument is None, a number, or else an array.
type argument struct {
	Name       string      `json:"name"`
	Type       string      `json:"type"`
	None       bool        `json:"none"`
	Number     string      `json:"number"`
	Bytes      int64       `json:"bytes"`
	Descriptor *descriptor `json:"descriptor"`
}

// A descriptor is Triton's TensorDescriptor, which counts in elements and starts with the outermost dimension.
type descriptor struct {
	Shape      []int64 `json:"shape"`
	Strides    []int64 `json:"strides"`
	BlockShape []int64 `json:"block_shape"`
}

func newMessage(step string, r *compiler.Request) *message {
	m := &message{
		Step: step, Main: python.ModuleName(r.Name), Entry: r.Entry, Values: map[string]string{}, Arguments: []argument{},
		RegisterCap: r.RegisterCap, MaxSharedBytes: r.MaxSharedBytes,
	}
	m.Target, _ = targetOf(r.Architecture) // the pool has asked Supports
	m.Modules = map[string]module{m.Main: {r.Name, r.Text}}
	for path, text := range r.Headers {
		m.Modules[python.ModuleName(path)] = module{path, text}
	}
	if r.Values != nil {
		m.Values = r.Values
	}
	for _, a := range r.Arguments.Params {
		m.Arguments = append(m.Arguments, argumentOf(a))
	}
	return m
}

func argumentOf(a kernel.Argument) argument {
	if tensorMap := a.OnlyTensorMap(); tensorMap != nil {
		d := &descriptor{Shape: reversed(tensorMap.Dims), Strides: reversed(tensorMap.Strides()), BlockShape: reversed(tensorMap.Box)}
		return argument{Name: a.Name, Type: tensorMap.Type.String(), Bytes: a.Members[0].ArrayBytes(), Descriptor: d}
	}
	described := argument{Name: a.Name, Type: a.Type.String(), None: a.None, Bytes: a.ArrayBytes()}
	if !a.IsArray() {
		described.Number = fmt.Sprint(a.Number())
	}
	return described
}

func reversed(values []int64) []int64 {
	values = slices.Clone(values)
	slices.Reverse(values)
	return values
}

func mustEncode(value any) []byte {
	text, _ := json.Marshal(value) // strings and integers always encode
	return text
}

// A reply has the part that its step asks for, or an error. Exit comes on a line of its own, afterwards.
type reply struct {
	Version      string       `json:"version"`
	Assembler    string       `json:"assembler"`
	Key          string       `json:"key"`
	Compiled     *compiled    `json:"compiled"`
	Outline      *Description `json:"outline"`
	Rejection    *rejection   `json:"rejection"`
	MachineError string       `json:"machine_error"`
	Exit         *int         `json:"exit"`
}

type rejection struct {
	Message string `json:"message"`
	Log     string `json:"log"`
	Invalid bool   `json:"invalid"`
}

// errorLine matches what MLIR, LLVM and ptxas say of a failure, without the name of a temporary file.
var errorLine = regexp.MustCompile(`(?m)(?:^[^/\s][^\s]*\.py:\d+:\d+: )?(?:\b(?:error|fatal|LLVM ERROR) *: |Assertion ).*$`)

// toolKilled matches what Triton and Python say of a ptxas or a linker that was killed.
var toolKilled = regexp.MustCompile(`failed with error code -(9|15)\b|died with <Signals\.SIG(KILL|TERM)`)

// asError takes what the compiler printed, since an exception from one of its passes says only that it failed.
func (r *rejection) asError(output string) error {
	if toolKilled.MatchString(r.Message) {
		return compiler.ErrKilled
	}
	message := strings.Join(strings.Fields(r.Message), " ")
	if cause := errorLine.FindString(output + "\n" + r.Message); cause != "" && !r.Invalid {
		message = cause
	}
	return &compiler.Error{Message: message, Log: strings.TrimSpace(output + "\n" + r.Log), TooLarge: r.Invalid}
}
