package measured

import (
	"time"

	"github.com/zeebo/xxh3"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/sampling"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/sweep"
)

// A child knows no kernels and checks no values. It holds arrays, runs what it
// is sent, and reports a digest of the outputs; the parent, where no kernel can
// reach the right answers, asks for the bytes only if the digest is new to it.

type step int

const (
	stepList    step = iota // the API's devices
	stepOpen                // only open the device
	stepCompile             // the first of Tasks
	stepStage               // take Tasks, and say which of their arrays are Missing
	stepFill                // give the array whose Identity is Key the Data at an Offset
	stepUpload              // put the contents of all the tasks' arrays on the device
	stepCheck               // load a Task, run it, and look for damage
	stepSample              // time all the tasks
	stepRecheck             // look again at what a Task's last run left
	stepOddRun              // look at what a Task's odd run left
	stepFetch               // the Data at an Offset of an Output that was last looked at
)

type request struct {
	Step step
	// Open comes with every request, since any may be a child's first.
	Open deviceID

	Tasks    []task
	Task     int
	Sampling samplingPlan
	// Timeout is when the parent will give up on this request.
	Timeout time.Duration

	// Arrays travel a chunk at a time, since a message is held in memory twice on each side.
	Key    string
	Output int
	Offset int64
	Data   []byte
}

// A samplingPlan says how to time the tasks. Its JSON is part of a point's id.
type samplingPlan struct {
	Rule       sampling.Rule `json:"rule"`
	WarmCache  bool          `json:"warm_cache,omitzero"`
	SkipEnergy bool          `json:"skip_energy,omitzero"`
}

func samplingPlanOf(m sweep.Measure) samplingPlan {
	return samplingPlan{Rule: sampling.RuleOf(m), WarmCache: m.WarmCache, SkipEnergy: m.SkipEnergy}
}

// A deviceID names a device, and says what it must still be.
type deviceID struct {
	API      string
	Device   int
	Identity string
}

// A task is a kernel to launch.
type task struct {
	Source   compiler.Request
	Compiled []byte
	// Passed, if set, is what the compiled kernel takes in place of Args.
	Passed      []kernel.Argument
	Grid, Block [3]int
	Cluster     [3]int
	SharedBytes int
	Constants   map[string][]byte
	// MayHang is set for a user's kernel.
	MayHang bool
	// Args have an Identity that differs within a task.
	Args []kernel.Argument
}

type reply struct {
	// Failure is the point's own. MachineError is the machine's.
	Failure      *fail.Error
	MachineError string

	Devices  []gpu.Info
	Compiled []byte
	Missing  []string

	Resources   *kernel.Resources
	BlocksPerSM int
	Digest      xxh3.Uint128
	// Unwritten describes an output that was not written whole.
	Unwritten string
	// Changed names the inputs that the kernel writes to.
	Changed []string
	// Written has the positions of the arrays that the kernel writes to.
	Written []int
	Data    []byte

	Measurements []measurement
}

// NeedsRestart implements child.Restarter.
func (r *reply) NeedsRestart() bool {
	return r.MachineError != "" || r.Failure != nil && r.Failure.NeedsRestart
}

// A measurement is the samples of one task, and the sensors meanwhile.
type measurement struct {
	Series                           sampling.Series
	ClockMHz, TemperatureC, EnergyUJ optional[float64]
	// Method and Note are empty unless the device names its timer.
	Method, Note string
	// HasOddRun says that a timed run left other outputs than the first run.
	HasOddRun bool
}

// An optional stands for a pointer, which gob makes nil if it points to zero.
type optional[T any] struct {
	Value T
	Known bool
}

func known[T any](value T) optional[T] { return optional[T]{value, true} }

func (o optional[T]) pointer() *T {
	if !o.Known {
		return nil
	}
	return &o.Value
}

// markWritten makes an array an output, if it is one once the kernel writes to it.
func markWritten(a *kernel.Argument) {
	if a.IfWritten {
		a.Output, a.Partial = true, true
	}
}
