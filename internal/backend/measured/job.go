package measured

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/workload"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/sweep"
)

// A job is a task as the parent sees it.
type job struct {
	task
	// want is nil if the outputs are not looked at. Otherwise mismatch makes the error for one that is wrong.
	want     *expectation
	mismatch func(difference string, byReference bool) error
	// unwrittenAdvice ends the reason of a job that leaves part of an output unwritten.
	unwrittenAdvice string
	// sweepGrid is the grid before the compiler has changed it.
	sweepGrid [3]int
	// title is for a person who watches the device.
	title string
	// untimed says that only the outputs are wanted.
	untimed bool

	result
}

type result struct {
	measured    sweep.Outcome
	resources   *kernel.Resources // nil if the kernel was never loaded
	blocksPerSM int               // 0 if unknown
	written     []int             // the positions of arrays
	// outputs is set only if they were new to the expectation.
	outputs map[int][]byte
}

// device describes the pool's devices to a workload. If checked, a built-in kernel writes what it computes.
func (p *DevicePool) device(checked bool) workload.Device {
	info := p.info
	return workload.Device{
		Env: builtin.Env{
			Lanes: cmp.Or(info.Lanes, 32), Shuffles: info.Shuffles, Cooperation: true, FlushesSubnormals: info.FlushesSubnormals, Checked: checked,
			MatrixUnit: p.api.MatrixUnit(info),
		},
		CheckBlock: func(block [3]int) error { return checkBlock(block, info) },
	}
}

func (p *DevicePool) newJob(in *workload.Instance) (*job, error) {
	j := &job{task: task{Source: in.Request, Grid: in.Grid, Block: in.Block, Cluster: in.Cluster, SharedBytes: in.DynamicSharedBytes, Args: slices.Clone(in.Args)}}
	for i := range j.Args {
		// Two arrays of a task need memory of their own, however alike they start.
		arg := &j.Args[i]
		if arg.Zero {
			arg.Identity = "zeros"
		}
		arg.Identity = fmt.Sprint(i, arg.ArrayBytes(), " ", arg.Identity)
	}
	j.sweepGrid, j.title = in.Grid, in.Config.String()
	if in.Launch == nil {
		j.MayHang = true
		j.unwrittenAdvice, j.Constants = "; if that is meant, give the argument `partial: true`", map[string][]byte{}
		for _, constant := range in.Constants {
			j.Constants[constant.Name] = constant.Data()
		}
		return j, nil
	}
	emitted, request, err := p.api.Language.Write(in.Launch, in.RegisterCap)
	if failure := fail.As(err); failure != nil {
		return nil, failure
	}
	if err != nil {
		return nil, fail.Invalidf("%v", err)
	}
	j.Source, j.Grid, j.SharedBytes, j.Constants = request, emitted.Grid, emitted.DynamicSharedBytes, emitted.Constants
	j.sweepGrid = emitted.Grid
	return j, checkSharedBytes(in.Launch.Program.SharedBytes, p.info)
}

func (j *job) record(m measurement) {
	o := &j.measured
	m.Series.Fill(o)
	o.TimeMethod = m.Method
	backend.AddNote(o, m.Note)
	o.ClockMHz, o.TemperatureC, o.EnergyUJ = m.ClockMHz.pointer(), m.TemperatureC.pointer(), m.EnergyUJ.pointer()
	o.MeasuredAtS = new(float64(time.Now().UnixMilli()) / 1e3)
}

// outcome takes the error that the job's run ended with, if any.
func (j *job) outcome(runErr error) (sweep.Outcome, error) {
	o := j.measured
	o.Status = sweep.StatusOK
	backend.SetLaunchedBlock(&o, j.Block)
	if runErr != nil {
		var err error
		if o, err = outcomeOf(runErr); err != nil {
			return o, err
		}
	}
	if used := j.resources; used != nil {
		o.Registers, o.SpillBytes, o.SharedBytes = ifKnown(used.Registers), ifKnown(used.SpillBytes), ifKnown(used.SharedBytes)
	}
	if o.Registers != nil {
		o.RegistersSource = "compiler"
	}
	return o, nil
}

func ifKnown(count int) *int64 {
	if count == kernel.Unknown {
		return nil
	}
	return new(int64(count))
}

// outcomeOf passes on an error that is not the point's own.
func outcomeOf(err error) (sweep.Outcome, error) {
	if failure := fail.As(err); failure != nil {
		return sweep.Outcome{Status: failure.Status, Reason: cmp.Or(failure.Reason, "the driver gave no reason")}, nil
	}
	return sweep.Outcome{}, err
}
