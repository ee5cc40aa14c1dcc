package measured

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/host/child"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/languages"
	"github.com/warpsweep/warpsweep/sweep"
)

// A session takes some jobs through one runner. It ends at the first failure.
type session struct {
	jobs    []*job
	measure sweep.Measure
	// alone asks for a new child, and for nothing else on the device.
	alone bool

	runner *runner
}

func (p *DevicePool) run(ctx context.Context, s *session) error {
	for _, j := range s.jobs {
		if err := p.checkFits(&j.task); err != nil {
			return err
		}
		if p.compiler != nil {
			if err := s.compile(ctx, p.compiler, j); err != nil {
				return err
			}
		}
	}
	if p.remote != nil {
		return p.remote.run(ctx, s)
	}
	select {
	case s.runner = <-p.free:
		defer func() { p.free <- s.runner }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.alone {
		s.runner.children.Renew()
	}
	if !p.info.IsCPU {
		return withLock(ctx, s.runner.lock.Hold, s.check, s.sample)
	}
	err := s.runOnCPU(ctx)
	if failure := fail.As(err); failure != nil && failure.Status == sweep.StatusWrongResult {
		s.runner.children.Renew() // the missing writes may have landed anywhere in the child
	}
	return err
}

func (s *session) runOnCPU(ctx context.Context) error {
	compile := func(ctx context.Context) error {
		for _, j := range s.jobs {
			if err := s.compile(ctx, s.runner, j); err != nil {
				return err
			}
		}
		return nil
	}
	if s.alone {
		return withLock(ctx, s.runner.lock.Hold, compile, s.check, s.sample)
	}
	if err := withLock(ctx, s.runner.lock.Share, compile, s.check); err != nil || s.jobs[0].untimed {
		return err
	}
	return withLock(ctx, s.runner.lock.Hold, s.sample)
}

func withLock(ctx context.Context, acquire func(context.Context) (func(), error), steps ...func(context.Context) error) error {
	release, err := acquire(ctx)
	if err != nil {
		return err
	}
	defer release()
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// callKernel is a call in which a kernel has a part, so that a crash or a timeout is the point's.
func (s *session) callKernel(ctx context.Context, at *runner, doing string, r request) (*reply, error) {
	timeout := s.measure.Timeout * time.Duration(len(s.jobs))
	answer, err := at.call(ctx, r, timeout)
	if errors.Is(err, child.ErrTimeout) {
		reason := fmt.Sprintf("%s took more than %v; if it does end, raise measure.timeout or --timeout", doing, timeout)
		return answer, &fail.Error{Status: sweep.StatusTimeout, Reason: reason, NeedsRestart: true}
	}
	if crash, crashed := errors.AsType[*child.Crash](err); crashed {
		status := sweep.StatusRuntimeError
		if r.Step == stepCompile && !crash.External { // later sweeps reuse a compile_error
			status = sweep.StatusCompileError
		}
		return answer, &fail.Error{Status: status, Reason: fmt.Sprintf("while %s, %v", doing, crash), NeedsRestart: true}
	}
	return answer, err
}

func (s *session) compile(ctx context.Context, at *runner, j *job) error {
	if _, err := at.call(ctx, request{Step: stepOpen}, driverTimeout); err != nil {
		return err
	}
	answer, err := s.callKernel(ctx, at, "compiling", request{Step: stepCompile, Tasks: []task{{Source: j.Source}}})
	j.Compiled = answer.Compiled
	fail.PassLog(ctx, err)
	if err != nil || !languages.Of(j.Source.Name).IsCompiled() {
		return err
	}
	result, err := compiler.Unpack(j.Compiled)
	if err != nil {
		return err
	}
	j.Block, j.SharedBytes = result.Launch(j.Block, j.SharedBytes)
	j.Grid = result.Grid(j.sweepGrid)
	j.Passed, _, err = result.Arrange(j.Args, j.Grid)
	return err
}

func (s *session) stage(ctx context.Context) error {
	tasks, buffers := make([]task, len(s.jobs)), map[string]*kernel.Buffer{}
	for i, j := range s.jobs {
		tasks[i] = j.task
		for _, arg := range j.Args {
			buffers[arg.Identity] = arg.Buffer
		}
	}
	answer, err := s.transfer(ctx, request{Step: stepStage, Tasks: tasks})
	if err != nil {
		return err
	}
	for _, key := range answer.Missing {
		buffer := buffers[key]
		for offset := int64(0); offset < buffer.Bytes; offset += chunkBytes {
			data := make([]byte, min(chunkBytes, buffer.Bytes-offset))
			buffer.Fill(offset, data)
			if _, err := s.transfer(ctx, request{Step: stepFill, Key: key, Offset: offset, Data: data}); err != nil {
				return err
			}
		}
	}
	_, err = s.transfer(ctx, request{Step: stepUpload}) // which a slow link must not charge to the kernel's timeout
	return err
}

// fetch returns the outputs that the child last looked at.
func (s *session) fetch(ctx context.Context, j *job) (map[int][]byte, error) {
	outputs := map[int][]byte{}
	for i, arg := range j.Args {
		if !arg.Output {
			continue
		}
		outputs[i] = make([]byte, arg.ArrayBytes())
		for offset := int64(0); offset < arg.ArrayBytes(); offset += chunkBytes {
			answer, err := s.transfer(ctx, request{Step: stepFetch, Output: i, Offset: offset})
			if err != nil {
				return nil, err
			}
			copy(outputs[i][offset:], answer.Data)
		}
	}
	return outputs, nil
}

// transfer is a call that makes or moves arrays. A child that is killed meanwhile was most likely short of
// memory, and would be again each time that the point was retried.
func (s *session) transfer(ctx context.Context, r request) (*reply, error) {
	answer, err := s.runner.call(ctx, r, driverTimeout)
	if crash, crashed := errors.AsType[*child.Crash](err); crashed && crash.External {
		reason := fmt.Sprintf("while copying the kernel's arrays, %v; the host may have too little free memory", crash)
		return answer, &fail.Error{Status: sweep.StatusRuntimeError, Reason: reason, NeedsRestart: true}
	}
	return answer, err
}

func (s *session) check(ctx context.Context) error {
	if err := s.stage(ctx); err != nil {
		return err
	}
	for i, j := range s.jobs {
		answer, err := s.callKernel(ctx, s.runner, "loading and running the kernel", request{Step: stepCheck, Task: i})
		j.resources, j.blocksPerSM = answer.Resources, answer.BlocksPerSM
		fail.PassLog(ctx, err) // a page compiles as it loads
		if err != nil {
			return err
		}
		j.written = answer.Written
		for _, position := range j.written {
			markWritten(&j.Args[position])
		}
		if err := s.checkOutputs(ctx, j, answer, ""); err != nil {
			return err
		}
		if len(answer.Changed) > 0 {
			backend.AddNote(&j.measured, "it writes to "+strings.Join(answer.Changed, " and ")+", restored before each run")
		}
	}
	return nil
}

func (s *session) sample(ctx context.Context) error {
	if s.jobs[0].untimed {
		return nil
	}
	timed, err := s.callKernel(ctx, s.runner, "sampling", request{Step: stepSample, Sampling: samplingPlanOf(s.measure)})
	if err != nil {
		return err
	}
	for i, j := range s.jobs {
		answer, err := s.callKernel(ctx, s.runner, "running the kernel", request{Step: stepRecheck, Task: i})
		if err != nil {
			return err
		}
		if err := s.checkOutputs(ctx, j, answer, ", though the first run passed"); err != nil {
			return err
		}
		if timed.Measurements[i].HasOddRun {
			if err := s.checkOddRun(ctx, i); err != nil {
				return err
			}
		}
		j.record(timed.Measurements[i])
	}
	return nil
}

// checkOddRun catches a race that showed in neither the first run nor the last.
func (s *session) checkOddRun(ctx context.Context, task int) error {
	answer, err := s.transfer(ctx, request{Step: stepOddRun, Task: task})
	if err != nil {
		return err
	}
	return s.checkOutputs(ctx, s.jobs[task], answer, ", in a run between a first and a last that passed")
}

// checkOutputs fetches and compares outputs, unless it has seen the very same pass before.
func (s *session) checkOutputs(ctx context.Context, j *job, checked *reply, when string) error {
	if checked.Unwritten != "" {
		return &fail.Error{Status: sweep.StatusWrongResult, Reason: checked.Unwritten + cmp.Or(when, j.unwrittenAdvice)}
	}
	if j.want == nil {
		return nil
	}
	if _, passed := j.want.passed.Load(checked.Digest); passed {
		return nil
	}
	outputs, err := s.fetch(ctx, j)
	if err != nil {
		return err
	}
	if difference, byReference := j.want.difference(j.Args, outputs); difference != "" {
		return j.mismatch(difference+when, byReference)
	}
	j.want.passed.Store(checked.Digest, true)
	j.outputs = outputs
	return nil
}
