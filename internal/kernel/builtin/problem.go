package builtin

import (
	"fmt"
	"maps"
	"slices"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/weightfile"
)

// A Problem is a kernel with its size and data. It is safe for concurrent use.
type Problem struct {
	name        string
	sizedKernel sizedKernel
	// note is for every instance.
	note string
}

// Complete returns the configuration that runs at this size. It may leave out axes that are unset and have no effect.
func (problem Problem) Complete(p Params) Params {
	if k, chooses := problem.sizedKernel.(completer); chooses {
		return k.complete(p)
	}
	return p
}

// Build returns an error if the configuration makes no sense for this size.
func (problem Problem) Build(p Params, env Env) (*Instance, error) {
	b := ir.NewBuilder(problem.name)
	b.FlushesSubnormals = env.FlushesSubnormals
	instance, err := problem.sizedKernel.build(b, p, env)
	if b.Overflowed() {
		return nil, fmt.Errorf("the code has over %d instructions; lower unroll, or the work of a thread", ir.MaxInstructions)
	}
	if err == nil {
		instance.Note = joinNotes(instance.Note, problem.note)
	}
	return instance, err
}

// Errors returns the relative RMS errors of a configuration's weights and of
// its output. They are nil if the kernel has no weights to quantise.
func (problem Problem) Errors(p Params) (weights, output *float64) {
	k, hasWeights := problem.sizedKernel.(quantised)
	if !hasWeights {
		return nil, nil
	}
	lost := k.losses(p)
	return lost.weights.Relative(), lost.output.Relative()
}

// Check rejects sizes that the kernel cannot have, and weights (as [weightfile.Open] takes them, or nil) of another shape.
// A sample of rows can fill any number.
func (k *Kernel) Check(size map[string]int64, weights []byte) error {
	size = k.withDefaults(size)
	for _, name := range slices.Sorted(maps.Keys(k.Sizes)) {
		if size[name] < 1 || size[name] > k.maxSizes[name] {
			return fmt.Errorf("size %s is %d, and must be from 1 to %d", name, size[name], k.maxSizes[name])
		}
	}
	if k.checkSize != nil {
		return k.checkSize(size) // no such kernel takes weights
	}
	if weights == nil {
		return nil
	}
	shape, isSample, err := weightfile.Shape(weights)
	if err != nil {
		return fmt.Errorf("weights: %w", err)
	}
	rows, cols := k.WeightShape[0], k.WeightShape[1]
	switch {
	case len(shape) != 2:
		return fmt.Errorf("the weights have %d dimensions, and must be a matrix of %s by %s", len(shape), rows, cols)
	case int64(shape[0]) != size[rows] && !isSample || int64(shape[1]) != size[cols]:
		return fmt.Errorf("the weights are %d by %d but the size is %d by %d; write size: {%s: %[1]d, %[6]s: %[2]d}",
			shape[0], shape[1], size[rows], size[cols], rows, cols)
	}
	return nil
}

// Prepare gives the kernel a size, and the user's weights or else seeded ones.
func (k *Kernel) Prepare(size map[string]int64, weights []byte) (Problem, error) {
	if err := k.Check(size, weights); err != nil {
		return Problem{}, err
	}
	problem := Problem{name: k.Name, sizedKernel: k.prepare(k.withDefaults(size))}
	if weights == nil {
		return problem, nil
	}
	file, err := weightfile.Open(weights)
	if err != nil {
		return Problem{}, fmt.Errorf("weights: %w", err)
	}
	problem.sizedKernel.(weighted).weightMatrix().file, problem.note = file, file.Note()
	return problem, nil
}

func (k *Kernel) withDefaults(size map[string]int64) sizes {
	all := maps.Clone(k.Sizes)
	maps.Copy(all, size)
	return all
}
