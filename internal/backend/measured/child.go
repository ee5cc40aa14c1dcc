package measured

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/host/child"
	"github.com/warpsweep/warpsweep/internal/host/machine"
	"github.com/warpsweep/warpsweep/internal/host/toolkit"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
)

// The code in child*.go runs only in a child, but for a remote device.

var role = child.Role[request, reply]{Name: "device", Handle: new(deviceServer).handle, LibraryFolders: toolkit.DriverFolders}

func init() { role.Enter() }

// A deviceServer holds all that a child keeps between requests.
type deviceServer struct {
	driver gpu.Driver
	device gpu.Device
	info   gpu.Info

	arrays  arrays
	staged  []*staged
	lastRun *staged
	outputs map[int][]byte
}

func (d *deviceServer) handle(r *request) *reply {
	answer := new(reply)
	if err := d.serve(r, answer); err != nil {
		answer.Failure = fail.As(err)
		if answer.Failure == nil {
			answer.MachineError = err.Error()
		}
	}
	return answer
}

func (d *deviceServer) serve(r *request, answer *reply) (err error) {
	if r.Step == stepList {
		answer.Devices, err = d.list(r.Open.API)
		return err
	}
	if err := d.open(r.Open); err != nil {
		return err
	}
	if r.Step > stepStage && len(d.staged) == 0 {
		return errors.New("the device's process was replaced in the middle of a point")
	}
	switch r.Step {
	case stepCompile:
		answer.Compiled, err = d.device.Compile(r.Tasks[0].Source)
	case stepStage:
		answer.Missing, err = d.stage(r.Tasks)
	case stepFill:
		d.arrays.held[r.Key].receive(r.Offset, r.Data)
	case stepUpload:
		err = d.upload()
	case stepCheck:
		err = d.check(d.staged[r.Task], r.Timeout, answer)
	case stepSample:
		answer.Measurements, err = d.sample(r.Sampling)
	case stepRecheck:
		err = d.recheck(d.staged[r.Task], answer)
	case stepOddRun:
		d.outputs, answer.Digest = d.staged[r.Task].odd, d.staged[r.Task].oddDigest
	case stepFetch:
		rest := d.outputs[r.Output][r.Offset:]
		answer.Data = rest[:min(len(rest), chunkBytes)]
	}
	return err
}

func (d *deviceServer) list(name string) (infos []gpu.Info, err error) {
	if d.driver == nil {
		api, _, _ := Lookup(name)
		if d.driver, err = api.Load(); err != nil {
			return nil, err
		}
	}
	infos, err = d.driver.Devices()
	infos = slices.Clone(infos) // they may be the driver's own
	for i := range infos {
		if infos[i].IsCPU && infos[i].PowerMode == "" {
			infos[i].PowerMode = machine.Setting()
		}
		infos[i].PowerMode = machine.WithDeclaredMode(infos[i].PowerMode)
	}
	return infos, err
}

func (d *deviceServer) open(r deviceID) error {
	if d.device != nil {
		return nil
	}
	infos, err := d.list(r.API)
	if err != nil {
		return err
	}
	if r.Device >= len(infos) || infos[r.Device].Identity() != r.Identity {
		return fmt.Errorf("the device, its driver or its power mode is no longer %s; put it back, or stop and use `resume --rebind`", r.Identity)
	}
	d.info = infos[r.Device]
	d.device, err = d.driver.Open(r.Device)
	d.arrays = newArrays(d.device, d.info)
	return err
}

func (d *deviceServer) upload() error {
	for _, s := range d.staged {
		if err := s.restore(true); err != nil {
			return err
		}
	}
	return nil
}

// A staged task has its arrays, and its kernel once it has been checked.
type staged struct {
	task
	arrays []*array // nil for a scalar
	launch gpu.Launch
	kernel gpu.Kernel
	// writes holds the arrays that a run changes.
	writes []*array
	// firstDigest is that of the first run's outputs.
	firstDigest xxh3.Uint128
	// odd has the outputs of the first timed run that left others.
	odd       map[int][]byte
	oddDigest xxh3.Uint128
}

func (d *deviceServer) stage(tasks []task) (missing []string, err error) {
	var wanted []kernel.Argument
	for _, old := range d.staged {
		if old.kernel != nil {
			old.kernel.Release()
		}
	}
	d.staged = nil
	for _, t := range tasks {
		wanted = slices.Concat(wanted, t.Args, t.Passed)
	}
	if missing, err = d.arrays.provide(wanted); err != nil {
		return nil, err
	}
	for _, t := range tasks {
		s := &staged{task: t, launch: gpu.Launch{Grid: t.Grid, Block: t.Block, Cluster: t.Cluster, SharedBytes: t.SharedBytes, Constants: t.Constants}}
		for _, arg := range t.Args {
			s.arrays = append(s.arrays, d.arrays.held[arg.Identity])
		}
		if t.Passed == nil {
			t.Passed = t.Args
		}
		for _, arg := range t.Passed {
			a, passed := d.arrays.held[arg.Identity], gpu.Arg{Scalar: arg.Value, InStruct: arg.InStruct, StructOffset: arg.Offset}
			if a != nil {
				passed.View = a.View
			}
			if m := arg.TensorMap; m != nil {
				passed.TensorMap, passed.View = m, d.arrays.held[t.Args[m.Find(t.Args)].Identity].View
			}
			s.launch.Args = append(s.launch.Args, passed)
		}
		d.staged = append(d.staged, s)
	}
	return missing, nil
}
