package source

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/sweep"
)

// An Instance is one configuration of a kernel. Making one reads no data.
type Instance struct {
	// Config has every axis, the common ones included.
	Config sweep.Config
	// Entry is empty for the only kernel of a PTX file.
	Entry   string
	Options []string
	// RegisterCap is 0 for none.
	RegisterCap int
	Scheme      quant.Scheme
	Block, Grid [3]int
	// Cluster is zeros unless the sweep gives one of several blocks.
	Cluster [3]int
	// SharedBytes is the dynamic shared memory of a block.
	SharedBytes int
	// ConstantMemory holds the contents of the __constant__ arrays of the same names.
	Args, ConstantMemory []kernel.Argument

	kernel   *Kernel
	bindings []binding // of Args, and then of ConstantMemory
}

// Instance returns an error if the sweep's expressions make no sense for the configuration.
func (k *Kernel) Instance(config sweep.Config) (*Instance, error) {
	in := &Instance{Config: k.withEveryAxis(config), Options: slices.Clone(k.code.options), Scheme: quant.FP32, kernel: k}
	in.Entry = in.entry()
	limit, _ := in.Config.Lookup(registerCapAxis)
	if err := checkRegisterCap(limit); err != nil {
		return nil, fmt.Errorf("%s: %w", registerCapAxis, err)
	}
	in.RegisterCap = int(asFloat(limit))
	scheme, _ := in.Config.Lookup(schemeAxis)
	if name, named := scheme.(string); named {
		var err error
		if in.Scheme, err = quant.Parse(name); err != nil {
			return nil, err
		}
	}
	values := valuesOf(in.Config)
	if err := in.shape(values); err != nil {
		return nil, err
	}
	args, err := in.bind(k.args, values)
	if err != nil {
		return nil, err
	}
	constants, err := in.bind(k.constant, values)
	if err != nil {
		return nil, err
	}
	in.Args, in.ConstantMemory, in.bindings = argumentsOf(args), argumentsOf(constants), slices.Concat(args, constants)
	for _, value := range in.ConstantMemory {
		if err := checkConstantBytes(value.DataBytes()); err != nil {
			return nil, fmt.Errorf("%s: %w", value.Name, err)
		}
	}
	return in, nil
}

// shape bounds the geometry only so that its products fit; each device has limits of its own.
func (in *Instance) shape(values []any) error {
	k, blocks := in.kernel, 1.0
	for i := range 3 {
		threads, err := k.block[i].whole(values, 1, 1<<20)
		if err != nil {
			return err
		}
		side, err := k.grid[i].whole(values, 1, 1<<40)
		if err != nil {
			return err
		}
		in.Block[i], in.Grid[i], blocks = int(threads), int(side), blocks*float64(side)
	}
	if blocks > 1<<40 {
		return fmt.Errorf("a grid of %d by %d by %d has more than 2**40 blocks", in.Grid[0], in.Grid[1], in.Grid[2])
	}
	for i := 0; i < 3 && k.cluster[i] != nil; i++ {
		side, err := k.cluster[i].whole(values, 1, 1<<10)
		if err != nil {
			return err
		}
		in.Cluster[i] = int(side)
	}
	if in.Cluster == [3]int{1, 1, 1} {
		in.Cluster = [3]int{}
	}
	bytes, err := k.sharedBytes.whole(values, 0, math.MaxInt32)
	in.SharedBytes = int(bytes)
	return err
}

// Request returns what compiles the instance, but for the architecture and the timeout.
func (in *Instance) Request() compiler.Request {
	r := compiler.Request{Name: in.kernel.Path(), Entry: in.Entry, Options: in.Options, RegisterCap: in.RegisterCap}
	r.Text, r.Headers = in.Text()
	r.Compiler = in.kernel.spec.Compiler
	if in.kernel.Language().IsProgram() {
		r.Values = in.values()
	}
	r.Arguments.Params = slices.DeleteFunc(slices.Clone(in.Args), func(a kernel.Argument) bool { return a.InStruct })
	r.Arguments.Constants = in.ConstantMemory
	for _, constant := range in.ConstantMemory {
		r.Symbols = append(r.Symbols, constant.Name)
	}
	return r
}

// Digest changes with anything that the compiler or the kernel can see, and with how the output is checked.
func (in *Instance) Digest() string {
	params := slices.SortedFunc(slices.Values(in.Config), func(a, b sweep.Param) int { return strings.Compare(a.Name, b.Name) })
	parts := []any{in.sourceDigest(), in.Entry, in.definitions(), sweep.Config(params).String()}
	parts = append(parts, in.Block, in.Grid, in.SharedBytes, len(in.Args))
	if in.Cluster != [3]int{} {
		parts = append(parts, in.Cluster)
	}
	for _, b := range in.bindings {
		parts = append(parts, b.contentsID, b.InStruct, b.Offset, b.Output, b.Partial, b.expected.identity())
		if b.None {
			parts = append(parts, "none")
		}
		if b.TensorMap != nil {
			parts = append(parts, *b.TensorMap)
		}
		if b.Texture != nil {
			parts = append(parts, *b.Texture)
		}
	}
	if reference := in.Reference(); in.kernel.NamesReference() && reference.String() != in.Config.String() {
		if other, err := in.kernel.Instance(reference); err == nil {
			parts = append(parts, other.Digest())
		}
	}
	return digestOf(append(parts, in.kernel.NamesReference(), in.kernel.ComparesNothing())...)
}

// Digest is that of a configuration's instance or, if it has none, of all that its row would say.
func (k *Kernel) Digest(config sweep.Config) string {
	in, err := k.Instance(config)
	if err != nil {
		return config.String() + ": " + err.Error()
	}
	return in.Digest()
}
