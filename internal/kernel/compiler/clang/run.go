package clang

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/host/child"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
)

// run returns what clang writes to its output and to its log. The pool stops it, with the child that runs it.
func run(installed compiler.Installation, folder string, args ...string) (output, log string, err error) {
	command := exec.CommandContext(context.Background(), installed.Path, args...)
	var stdout, stderr bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = folder, &stdout, &stderr
	// Other variables can add options and folders, which the cache's key would not cover.
	command.Env = []string{"LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	err = command.Run()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && child.KilledExternally(exit.ProcessState) {
		err = compiler.ErrKilled
	}
	return stdout.String(), stderr.String(), err
}

var (
	version   = regexp.MustCompile(`(AMD )?clang version (\S+)`)
	processor = regexp.MustCompile(`\bgfx[0-9a-f]{3,4}\b`)
)

// Probe implements compiler.Compiler.
func (common) Probe(installed compiler.Installation) (compiler.Installation, error) {
	output, log, err := run(installed, "/", "--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus")
	match := version.FindStringSubmatch(output + log)
	installed.Architectures = slices.Compact(processor.FindAllString(output+log, -1))
	if err != nil || match == nil || len(installed.Architectures) == 0 {
		return installed, fmt.Errorf("it must be a clang that has the AMDGPU target: %w", cmp.Or(err, errors.New(firstError(log))))
	}
	installed.Version = match[1] + match[2]
	return installed, nil
}

// A job is one run of the compiler.
type job struct {
	request *compiler.Request
	// source is the request's text, with what this package adds.
	source string
	// systemHeaders maps names to texts, as the request's headers do.
	systemHeaders map[string]string
	options       []string
}

// depth is how many folders a header's name can climb with "..".
const depth = 16

// compile returns the assembly. It works in a folder that has only the job's files.
func (j *job) compile(installed compiler.Installation) (assembly, log string, err error) {
	root, err := os.MkdirTemp("", "warpsweep-clang-")
	if err != nil {
		return "", "", err
	}
	defer func() { _ = os.RemoveAll(root) }()
	folder, name := strings.Repeat("in/", depth), "./"+filepath.Base(j.request.Name)
	files, includes := map[string]string{}, j.localIncludes()
	for header, text := range j.systemHeaders {
		files["system/"+header] = text
	}
	for header, text := range j.request.Headers {
		files[folder+header] = includes.Replace(text)
	}
	files[folder+name] = includes.Replace(j.source)
	for file, text := range files {
		if err := write(root, file, text); err != nil {
			return "", "", err
		}
	}
	system := strings.Repeat("../", depth) + "system"
	args := []string{"-S", "-o", "-", "-fno-crash-diagnostics", "-fno-color-diagnostics", "-I.", "-isystem", system}
	assembly, log, err = run(installed, filepath.Join(root, folder), slices.Concat(args, j.options, []string{name})...)
	log = strings.NewReplacer(name+":", j.request.Name+":", system+"/", "").Replace(log)
	if _, rejected := errors.AsType[*exec.ExitError](err); rejected {
		err = rejection(log)
	}
	return assembly, log, err
}

// localIncludes makes each header come from the job's folder, by its whole name. In quotes, one of that name beside the including file would come first.
func (j *job) localIncludes() *strings.Replacer {
	var pairs []string
	for header := range j.request.Headers {
		if strings.Contains(header, ">") {
			continue // brackets cannot hold its name
		}
		local := "#include <" + strings.TrimPrefix(header, "/") + ">"
		pairs = append(pairs, `#include "`+header+`"`, local, "#include <"+header+">", local)
	}
	return strings.NewReplacer(pairs...)
}

func write(root, file, text string) error {
	if !filepath.IsLocal(file) {
		return rejection(fmt.Sprintf("error: the name of the header %s climbs more than %d folders", filepath.Base(file), depth))
	}
	// Not cleaned, since a/../b.h needs the folder a.
	folder, _ := filepath.Split(root + "/" + file)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(root, file), []byte(text), 0o600)
}

var (
	errorLine = regexp.MustCompile(`(?m)^(.*: )?(fatal )?error: .*$`)
	// needsROCm matches what AMD's GPUs have, and this package's headers lack.
	needsROCm  = regexp.MustCompile(`(?:name|identifier) '((?:cuda|hip)(?:Texture|Surface)\w*|texture|(?:tex|surf)[123]D\w*|(?:cu|hip|roc)rand\w*|(?:hip)?cub|rocwmma)'`)
	nvidiaCode = regexp.MustCompile(`(constraint '[^']*' in asm|invalid instruction|couldn't allocate .* for constraint|identifier '(nvcuda|cuda|cute|cutlass)')`)
)

func firstError(log string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(log), "\n")
	return cmp.Or(errorLine.FindString(log), first, "it gave no message")
}

func rejection(log string) *compiler.Error {
	message := strings.TrimPrefix(firstError(log), "./")
	if name := needsROCm.FindStringSubmatch(message); name != nil {
		return &compiler.Error{Message: "the simulator does not support " + name[1] + " on AMD's GPUs", Log: log, Unsupported: true}
	}
	if nvidiaCode.MatchString(message) {
		message += "; this code is only for NVIDIA's GPUs"
	}
	return &compiler.Error{Message: message, Log: log, TooLarge: strings.Contains(message, "local memory (") && strings.Contains(message, "exceeds limit")}
}
