package nvcc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/host/child"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler/nvrtc"
	"github.com/warpsweep/warpsweep/internal/kernel/signature"
)

// run returns all that nvcc writes. The pool stops it, with the child that runs it.
func run(installed compiler.Installation, folder string, args ...string) (log string, err error) {
	command := exec.CommandContext(context.Background(), installed.Path, args...)
	// A header from these folders would not be kept with the sweep, so an edit to it would go unseen.
	command.Dir, command.Env = folder, append(os.Environ(), "LC_ALL=C", "CPATH=", "CPLUS_INCLUDE_PATH=")
	output, err := command.CombinedOutput()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && (child.KilledExternally(exit.ProcessState) || toolKilled.Match(output)) {
		err = compiler.ErrKilled
	}
	return string(output), err
}

// toolKilled matches what the shell, gcc and nvcc itself say of a tool that was killed.
var toolKilled = regexp.MustCompile(`(?m)(^|\d )(Killed|Terminated)( +\S.*)?$|(Killed|Terminated) signal terminated program|died due to signal (9|15)\b`)

// sourceName gives the names of what is made of it too. No name of the user's reaches nvcc's command line.
const sourceName = "kernel.src"

// Compile implements compiler.Compiler.
func (Compiler) Compile(installed compiler.Installation, r *compiler.Request) (*compiler.Result, error) {
	folder, err := os.MkdirTemp("", "warpsweep-nvcc-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	macros, options := splitOptions(r)
	for name, text := range filesOf(r) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	if err := os.WriteFile(filepath.Join(folder, "macros.h"), []byte(macros), 0o600); err != nil {
		return nil, err
	}
	fixed := []string{"-cubin", "-keep", "-arch=" + r.Architecture, "-Xptxas=-v", "-include", "macros.h", "-x", "cu", sourceName}
	log, err := run(installed, folder, append(options, fixed...)...)
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.Exited() {
		return nil, failure(r, log)
	}
	if err != nil {
		return nil, err
	}
	code, err := os.ReadFile(filepath.Join(folder, "kernel.ptx"))
	machineCode, otherErr := os.ReadFile(filepath.Join(folder, "kernel.cubin"))
	if err != nil || otherErr != nil {
		return nil, nvrtc.Rejection(r, "error: nvcc made no PTX and cubin; no option may stop the compile early\n"+log)
	}
	return resultOf(r, string(code), machineCode, log)
}

var machineFault = regexp.MustCompile(`(?m)^(nvcc fatal +: (Failed to preprocess host compiler|Could not open output)|(gcc|g\+\+): No such file).*`)

func failure(r *compiler.Request, log string) error {
	if fault := machineFault.FindString(log); fault != "" {
		return fmt.Errorf("%s; it needs g++ on PATH", fault)
	}
	log = strings.ReplaceAll(log, ": No such file or directory", ": no such header; nvcc needs all that a file includes, so list its folder "+
		"under include, or use the compiler nvrtc")
	return nvrtc.Rejection(r, log)
}

// splitOptions returns the lines that define the request's macros, and the words of its other options.
func splitOptions(r *compiler.Request) (macros string, words []string) {
	for _, option := range r.Options {
		switch match := macroOption.FindStringSubmatch(option); {
		case match == nil && r.RegisterCap > 0 && strings.Contains(option, "maxrregcount"):
		case match == nil:
			words = append(words, strings.SplitN(option, " ", 2)...)
		case match[3] != "":
			macros += "#undef " + match[3] + "\n"
		default:
			macros += "#define " + match[1] + " " + strings.ReplaceAll(cmp.Or(match[2], "=1")[1:], `\"`, `"`) + "\n\n"
		}
	}
	if r.RegisterCap > 0 {
		words = append(words, fmt.Sprint("-maxrregcount=", r.RegisterCap), "-Xptxas=--override-directive-values")
	}
	if r.LineInfo {
		words = append(words, "-lineinfo")
	}
	return macros, words
}

// filesOf gives each header a plain name, and a #line that keeps its own in messages.
func filesOf(r *compiler.Request) map[string]string {
	names, files := slices.Sorted(maps.Keys(r.Headers)), map[string]string{}
	var renames []string
	for i, name := range names {
		renames = append(renames, `#include "`+name+`"`, fmt.Sprintf(`#include "%d.header"`, i))
	}
	renamer := strings.NewReplacer(renames...)
	file := func(name, text string) string {
		return "#line 1 " + strconv.Quote(name) + "\n" + renamer.Replace(text) + "\n\n"
	}
	for i, name := range names {
		files[fmt.Sprint(i, ".header")] = file(name, r.Headers[name])
	}
	files[sourceName] = file(filepath.Base(r.Name), r.Text) + probes(r)
	return files
}

// probes returns variables whose values in the PTX are the symbols of the entry and of the constant memory,
// each followed by one that spells its type. Taking its address also instantiates a template.
func probes(r *compiler.Request) string {
	text := "#line 1 \"the entry\"\ntemplate <class> __global__ void __warpsweep_type() {}\n"
	for i, name := range append([]string{r.Entry}, r.Symbols...) {
		text += fmt.Sprintf("__device__ const void* __warpsweep_%d = (const void*)&%s;\n", 2*i, name)
		text += fmt.Sprintf("__device__ const void* __warpsweep_%d = (const void*)&__warpsweep_type<decltype(%s)>;\n", 2*i+1, name)
	}
	return text
}

var probeLine = regexp.MustCompile(`(?m)^.*\b__warpsweep_(\d+) = (?:generic\()?([\w$]+).*$`)

func resultOf(r *compiler.Request, code string, machineCode []byte, log string) (*compiler.Result, error) {
	probed := map[string]string{}
	for _, match := range probeLine.FindAllStringSubmatch(code, -1) {
		probed[match[1]] = match[2]
	}
	result := &compiler.Result{
		Code: probeLine.ReplaceAllString(code, ""), MachineCode: machineCode, Entry: probed["0"], Log: log,
		Resources: compiler.PTXASResources(log, probed["0"]), Symbols: map[string]string{},
	}
	types := map[string]string{}
	for i, name := range r.Symbols {
		result.Symbols[name], types[name] = probed[strconv.Itoa(2*i+2)], probed[strconv.Itoa(2*i+3)]
	}
	result.Signature = signature.Demangle(probed["1"], types)
	return result, nvrtc.CheckResult("nvcc", r, result)
}
