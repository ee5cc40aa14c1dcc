package triton

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"strings"
	"syscall"

	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
)

//go:embed child/*.py
var childFiles embed.FS

// bootstrap imports the child's modules from the first line of its requests. It moves both
// pipes out of the way of a kernel's file that prints, and of the programs that Triton starts.
const bootstrap = `
import importlib.util, json, os, sys
if sys.version_info < (3, 10):
    sys.exit("it is Python " + sys.version.split()[0] + ", and the oldest that works is 3.10")
requests, replies = open(os.dup(0), encoding="utf-8"), open(os.dup(1), "w", encoding="utf-8")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sources = json.loads(requests.readline())
class Finder:
    def find_spec(self, name, *_): return importlib.util.spec_from_loader(name, self) if name in sources else None
    def create_module(self, spec): return None
    def exec_module(self, module): exec(compile(sources[module.__name__], module.__name__, "exec"), vars(module))
sys.meta_path.insert(0, Finder())
import warpsweep_serve
warpsweep_serve.main(requests, replies)
`

// An interpreter is a Python that has imported Triton. It ends when its requests do.
type interpreter struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	// output is a file, so that all of it can be read as soon as a reply has come.
	output *os.File
}

func startInterpreter(python string) (_ *interpreter, err error) {
	p := &interpreter{cmd: exec.Command(python, "-u", "-c", bootstrap)}
	if p.output, err = os.CreateTemp("", "warpsweep-triton-"); err != nil {
		return nil, err
	}
	_ = os.Remove(p.output.Name()) // it lasts while it is open
	// Python imports from its working folder, and the order of a set follows its hash seed.
	p.cmd.Dir, p.cmd.Env, p.cmd.Stderr = "/", append(os.Environ(), "PYTHONHASHSEED=0"), p.output
	var replies io.Reader
	if p.requests, err = p.cmd.StdinPipe(); err == nil {
		replies, err = p.cmd.StdoutPipe()
	}
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, p.output.Close())
	}
	p.replies = json.NewDecoder(replies)
	p.send(childSources())
	return p, nil
}

func childSources() map[string]string {
	sources := map[string]string{}
	files, _ := fs.Glob(childFiles, "child/*.py")
	for _, file := range files {
		text, _ := childFiles.ReadFile(file) // it is embedded
		sources[strings.TrimSuffix(path.Base(file), path.Ext(file))] = string(text)
	}
	return sources
}

// send reports no error, since an interpreter that has ended says more of why.
func (p *interpreter) send(value any) { _, _ = p.requests.Write(append(mustEncode(value), '\n')) }

func (p *interpreter) close() {
	_ = p.requests.Close()
	_ = p.cmd.Wait()
	_ = p.output.Close()
}

// takeOutput returns the start of what has been printed since the last call.
func (p *interpreter) takeOutput() string {
	const maxBytes = 64 << 10
	text, _ := io.ReadAll(io.NewSectionReader(p.output, 0, maxBytes))
	_ = p.output.Truncate(0)
	_, _ = p.output.Seek(0, io.SeekStart) // the interpreter shares the offset
	return strings.TrimSpace(string(text))
}

// A crash is the end of an interpreter, or of its fork, before a reply.
type crash struct {
	// status is the exit code, or a signal's number negated.
	status int
	output string
}

func (c *crash) Error() string {
	how := fmt.Sprint("exit status ", c.status)
	if c.status < 0 {
		how = syscall.Signal(-c.status).String()
	}
	return strings.TrimSuffix(fmt.Sprintf("Python ended (%s): %s", how, diagnosis(c.output)), ": ")
}

// ask returns a [*compiler.Error] for a rejection, and a [*crash] for no reply.
func (p *interpreter) ask(m *message) (*reply, error) {
	p.send(m)
	var r reply
	lines := 0
	for ; r.Exit == nil; lines++ {
		if err := p.replies.Decode(&r); err != nil {
			_ = p.requests.Close()
			_ = p.cmd.Wait()
			return nil, &crash{exitStatus(p.cmd.ProcessState), p.takeOutput()}
		}
	}
	output := p.takeOutput()
	switch {
	case lines == 1:
		return nil, &crash{*r.Exit, output}
	case r.MachineError != "":
		return nil, errors.New(r.MachineError)
	case r.Rejection != nil:
		return nil, r.Rejection.asError(output)
	}
	return &r, nil
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}

// warm is the interpreter of this child of the pool, which handles one request at a time.
var warm *interpreter

// askWarm makes a crash this process's own. The pool then tries again, and tells a bug in the compiler from a lack of memory.
func askWarm(installed compiler.Installation, m *message) (r *reply, err error) {
	if warm == nil {
		if warm, err = startInterpreter(installed.Path); err != nil {
			return nil, err
		}
	}
	r, err = warm.ask(m)
	ended, crashed := errors.AsType[*crash](err)
	if !crashed || m.Step == stepProbe {
		return r, err
	}
	fmt.Fprintf(os.Stderr, "%v\n%s\n", ended, ended.output)
	if ended.status == -int(syscall.SIGKILL) {
		return nil, compiler.ErrKilled
	}
	os.Exit(1)
	return nil, err
}

// diagnosis picks the line of a compiler's output that names the cause.
func diagnosis(output string) string {
	first, _, _ := strings.Cut(output, "\n")
	return cmp.Or(errorLine.FindString(output), first)
}
