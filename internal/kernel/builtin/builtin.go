// Package builtin holds the kernels that ship with warpsweep. Each is written
// once, against the IR builder, for every value of its axes, and has a plain Go
// reference for what it must compute.
package builtin

import (
	"context"
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Kernel is a built-in kernel of no particular size.
type Kernel struct {
	catalog.KernelInfo
	Class device.KernelClass
	// Cooperates says that no form of the kernel can do without shared memory and barriers.
	Cooperates bool
	maxSizes   sizes
	// checkSize rejects sizes that do not fit together. It may be nil.
	checkSize func(size sizes) error
	// data is nil if any axis may change the kernel's data.
	data    *dataAxes
	prepare func(size sizes) sizedKernel
}

type sizes map[string]int64

func (s sizes) of(name string) int { return int(s[name]) }

// A sizedKernel is what each kernel's file defines. It must be safe for concurrent use.
type sizedKernel interface {
	// build returns an error if the configuration makes no sense for this size.
	build(b *ir.Builder, p Params, env Env) (*Instance, error)
}

// A quantised kernel can say what a configuration's schemes lose. It measures once for each.
type quantised interface {
	losses(p Params) losses
}

// A weighted kernel has a matrix that the user's weights can replace.
type weighted interface {
	weightMatrix() *matrix
}

// A completer chooses, for its size, the values of axes that are left at none.
type completer interface {
	complete(p Params) Params
}

// losses are against unquantised float64.
type losses struct{ weights, output quant.Loss }

// An Env is what a kernel may rely on.
type Env struct {
	Lanes       int
	Shuffles    bool
	Cooperation bool
	// FlushesSubnormals says that fp32 arithmetic may take a subnormal for zero, as WebGPU's may.
	FlushesSubnormals bool
	// MatrixUnit is nil if there are no tensor cores to use.
	MatrixUnit *MatrixUnit
	// Checked asks a kernel that normally writes nothing to write what it computed.
	Checked bool
}

// An Instance is one configuration of a problem, ready to run.
type Instance struct {
	kernel.Launch
	// Note flags an axis that has less effect than its value suggests.
	Note string
	// The first argument is the output, an array of OutputType. Reference computes
	// it plainly, on the decoded weights. One that can take minutes must return early,
	// with anything, once the context ends.
	OutputType ir.Type
	Reference  func(context.Context) []float64
	// Elements gives only some of Reference. It is set where all of it can cost far more than simulating.
	Elements func(indices []int64) []float64
	// MatrixUnit is the one that it uses, if any. That decides the order of its data, and how its weights are rounded.
	MatrixUnit *MatrixUnit
	// Accumulates says that it adds to the output, which must be zeros before each launch.
	Accumulates bool
	// MinTolerance is the relative error that the hardware's own sums may have, where that can exceed the type's tolerance.
	MinTolerance float64
}

// All returns the kernels in alphabetical order.
func All() []*Kernel {
	return []*Kernel{
		attentionKernel, causalKernel, conv2dKernel, convLayerKernel, pointwiseKernel, fmaChainKernel,
		gemmKernel, gemvKernel, nmsKernel, normKernel, streamKernel, thresholdKernel,
	}
}

// Lookup returns the kernel of that name.
func Lookup(name string) (*Kernel, error) {
	var names []string
	for _, k := range All() {
		if k.Name == name {
			return k, nil
		}
		names = append(names, k.Name)
	}
	return nil, suggest.Unknown("kernel", name, names)
}

// Block returns the block that a configuration asks for, or false if that depends on the device.
func (k *Kernel) Block(p Params) ([3]int, bool) { return p.Block(), !p.on("tensor_cores") }

// Params fills in the axes that a configuration leaves out, and checks the others.
// Axes named in ignored take their defaults too.
func (k *Kernel) Params(config sweep.Config, ignored []string) (Params, error) {
	params := make(Params, len(k.Axes))
	for i, axis := range k.Axes {
		params[i] = sweep.Param{Name: axis.Name, Value: axis.Default}
		if value, given := config.Lookup(axis.Name); given && !slices.Contains(ignored, axis.Name) {
			if err := axis.Check(value); err != nil {
				return nil, fmt.Errorf("%s: %w", axis.Name, err)
			}
			params[i].Value = value
		}
	}
	return params, nil
}
