package compiler

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"syscall"

	"github.com/warpsweep/warpsweep/internal/host/child"
)

// ErrKilled is a [Compiler]'s error when a tool that it ran was killed, which says nothing about the
// source. The child then ends the same way, so that the pool tries again and caches nothing.
var ErrKilled = errors.New("it was killed, as the system does when memory runs short")

// A call asks a child for a compile, for a specialisation or, with no Request, for a probe.
type call struct {
	Installation Installation
	Request      *Request
	Folder       string // to work in
	Specialises  bool
}

type reply struct {
	Installation Installation
	Answer       answer
	// MachineError is a failure of the installation or the machine, and not of the source.
	MachineError string
}

// NeedsRestart implements [child.Restarter]. The failure may be that process's own.
func (r *reply) NeedsRestart() bool { return r.MachineError != "" }

// diskFull matches the system's words in a failure that a compiler reports as it would a mistake in the source.
var diskFull = regexp.MustCompile(`No space left on device|Disk quota exceeded|File too large|File size limit exceeded`)

// An answer is what the cache keeps of a compile: a result, a specialisation or a rejection.
type answer struct {
	Result         *Result
	Specialisation string
	Rejection      *Error
}

// Serve must be called from an init function of the compiler's package. In a child of the compiler's [Pool], it never returns.
func Serve(c Compiler) { roleOf(c).Enter() }

func roleOf(c Compiler) child.Role[call, reply] {
	return child.Role[call, reply]{Name: strings.ToLower(c.Name()), Handle: func(request *call) *reply {
		r, err := handle(c, request)
		if errors.Is(err, ErrKilled) {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		rejection, rejected := errors.AsType[*Error](err)
		switch {
		case rejected && diskFull.MatchString(rejection.Message+"\n"+rejection.Log):
			r.MachineError = "it cannot write its temporary files: " + rejection.Message
		case rejected:
			r.Answer = answer{Rejection: rejection}
		case err != nil:
			r.MachineError = err.Error()
		}
		return &r
	}}
}

func handle(c Compiler, request *call) (r reply, err error) {
	if request.Request == nil {
		r.Installation, err = c.Probe(request.Installation)
		return r, err
	}
	if err := os.Chdir(request.Folder); err != nil {
		return r, err
	}
	if request.Specialises {
		r.Answer.Specialisation, err = c.(Specialiser).Specialise(request.Installation, request.Request)
		return r, err
	}
	r.Answer.Result, err = c.Compile(request.Installation, request.Request)
	return r, err
}
