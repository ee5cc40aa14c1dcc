package workload

import (
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/source"
	"github.com/warpsweep/warpsweep/internal/sim/output"
	"github.com/warpsweep/warpsweep/sweep"
)

// userWorkload takes Axes, Language, ToolkitHeaders, Caveats and Digest from its kernel.
type userWorkload struct{ *source.Kernel }

// User returns a user's own kernel as a workload.
func User(kernel *source.Kernel) Workload { return userWorkload{kernel} }

func (w userWorkload) Class() device.KernelClass { return "" }

func (w userWorkload) Complete(config sweep.Config, ignored []string) (sweep.Config, error) {
	var complete sweep.Config
	for _, axis := range w.Axes() {
		value, given := config.Lookup(axis.Name)
		if !given || slices.Contains(ignored, axis.Name) {
			value = axis.Default
		}
		complete = append(complete, sweep.Param{Name: axis.Name, Value: value})
	}
	return complete, nil
}

func (w userWorkload) Instance(config sweep.Config, on Device) (*Instance, error) {
	s, err := w.Kernel.Instance(config)
	if err != nil {
		return nil, fail.Invalidf("%v", err)
	}
	if err := on.CheckBlock(s.Block); err != nil {
		return nil, err
	}
	in := &Instance{
		Config: config, Request: s.Request(), RegisterCap: s.RegisterCap,
		Grid: s.Grid, Block: s.Block, Cluster: s.Cluster, DynamicSharedBytes: s.SharedBytes, Args: s.Args, Constants: s.ConstantMemory,
		Expected: map[int]output.Values{}, Tolerance: w.Tolerance(), Thresholds: s.Thresholds(),
		OutputKey:   func() string { return w.outputKey(s) },
		QuantErrors: func() (weights, output *float64) { return s.WeightError(), nil },
		kernel:      w.Kernel, source: s,
	}
	_, in.Note = s.EarlierLoss()
	for i, data := range s.Expected() {
		in.Expected[i] = output.ValuesOf(s.Args[i].Type, data)
	}
	return in, nil
}

func (w userWorkload) outputKey(s *source.Instance) string {
	key := fmt.Sprint(w.Digest(s.Reference()), " ", len(s.Expected()))
	for _, a := range s.Args {
		if a.Output || a.IfWritten {
			key += fmt.Sprint(" ", a.DataBytes())
		}
	}
	return key
}
