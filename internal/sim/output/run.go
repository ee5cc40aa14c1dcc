// Package output computes what a launch writes, at its real size, so that it can be checked.
//
// A small grid is run whole. Of a large one it runs a few blocks, and then whichever blocks of
// the reference write the same elements, however differently that divides the work.
package output

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/sim/compile"
	"github.com/warpsweep/warpsweep/internal/sim/interp"
)

// Limits count warp instructions and not seconds, so that every worker compares the same elements.
const (
	// maxWork, a few minutes' worth, is reached only where most blocks have a part in each element, as in a sum.
	maxWork = 1 << 29

	minSampledBlocks, maxSampledBlocks = 3, 32
	// sampleShare is how much less a sample may take than a whole grid.
	sampleShare = 8
	// maxWholeBytes bounds the outputs that are compared whole.
	maxWholeBytes = 64 << 20
)

// ErrTooLong says that not even a sample of the output can be computed.
var ErrTooLong = errors.New("computing even a sample of it would pass the simulator's limit on instructions")

// An Array is an argument that a kernel may write.
type Array struct {
	Name string
	Type ir.Type
	// Arg is its position in the launch's Args.
	Arg int
	// IfWritten says that it is an output only if the sampled blocks of either launch write to it.
	IfWritten bool
	// Partial lets a run skip an element that already holds what the reference writes there.
	Partial bool
}

// A Run is a launch whose blocks are run as their results are asked for.
type Run struct {
	launch  *kernel.Launch
	profile *device.Profile
	arrays  []Array
	// cooperates says that blocks pass values to each other, and accumulates that several may add to one element.
	cooperates, accumulates bool
	// backwards says that the whole grid is run from its last block to its first.
	backwards bool
	// sample is what the first few blocks wrote.
	sample region

	mutex     sync.Mutex // held while the run is a reference
	code      *compile.Code
	runner    *interp.Runner
	ran       map[int]bool
	addresses *interp.Locator
	outlines  outlines
}

// Start runs the whole grid if that takes about wholeWork warp instructions or fewer, and otherwise a sample
// of its blocks. The launch must be of code whose meaning is published, which NVIDIA's machine code is not.
func Start(ctx context.Context, launch *kernel.Launch, profile *device.Profile, arrays []Array, wholeWork int64) (*Run, error) {
	return start(ctx, launch, profile, arrays, wholeWork, math.MaxInt64)
}

// StartBuiltin is [Start] for a kernel whose edges have tests of their own. One long block, as in a large product, is then sample enough.
func StartBuiltin(ctx context.Context, launch *kernel.Launch, profile *device.Profile, arrays []Array, wholeWork int64) (*Run, error) {
	const longBlockWork = 1 << 16
	return start(ctx, launch, profile, arrays, wholeWork, max(wholeWork, longBlockWork))
}

// start ends the sample once it has taken enoughWork, however few its blocks.
func start(ctx context.Context, launch *kernel.Launch, profile *device.Profile, arrays []Array, wholeWork, enoughWork int64) (*Run, error) {
	r := &Run{
		launch: launch, profile: profile, arrays: arrays, cooperates: blocksCooperate(launch.Program), accumulates: hasGlobalAtomics(launch.Program),
	}
	if launch.Program.IsMachineCode() {
		r.code = compile.FromMachineCode(launch.Program, kernel.Resources{})
	} else {
		r.code = compile.Compile(launch.Program, profile, 0)
	}
	r.restart()
	if err := r.runSample(ctx, wholeWork, enoughWork); err != nil {
		return nil, err
	}
	for _, a := range arrays {
		r.sample = append(r.sample, r.elements(spansOf(r.runner.Memory().Written(a.Arg)))...)
	}
	r.sample = regionOf(r.sample)
	return r, r.runRivals(ctx)
}

// Wrote reports whether the blocks that have run wrote to an argument.
func (r *Run) Wrote(arg int) bool { return len(r.runner.Memory().Written(arg)) > 0 }

func (r *Run) restart() {
	r.runner, r.ran = interp.NewRunner(r.code, r.launch, r.profile), map[int]bool{}
}

func (r *Run) runSample(ctx context.Context, wholeWork, enoughWork int64) error {
	if r.cooperates {
		err := r.runAll(ctx)
		if errors.Is(err, interp.ErrTimeout) { // a block may be waiting for a later one, as in stream-K
			r.backwards = true
			return r.runAll(ctx)
		}
		return err
	}
	blocks, err := r.sampledBlocks(ctx)
	if err != nil {
		return err
	}
	for i, block := range blocks {
		if i >= minSampledBlocks && r.workOf(r.launch.Blocks()) <= float64(wholeWork) {
			return r.runAll(ctx)
		}
		if i >= minSampledBlocks && r.runner.Work() > wholeWork/sampleShare || r.runner.Work() > enoughWork {
			break
		}
		if err := r.runBlocks(ctx, block); err != nil {
			return err
		}
	}
	return nil
}

// runRivals runs some of the blocks that write what the sample has read, so that a race with them shows.
func (r *Run) runRivals(ctx context.Context) error {
	const maxRivals = 8
	if r.isWhole() {
		return nil
	}
	var read []span
	for _, a := range r.arrays {
		if memory := r.runner.Memory(); len(memory.Written(a.Arg)) > 0 {
			read = append(read, spansOf(memory.OnlyRead(a.Arg))...)
		}
	}
	rivals, _, err := r.writers(ctx, regionOf(read), nil, false)
	if err != nil {
		return err
	}
	return r.runBlocks(ctx, rivals[:min(len(rivals), maxRivals)]...)
}

// sampledBlocks begins with the first and the last that write, and one between.
// Then come that one's neighbours, the other corners, and seeded ones.
func (r *Run) sampledBlocks(ctx context.Context) (blocks []int, err error) {
	count, grid, random := r.launch.Blocks(), r.launch.Grid, rand.New(rand.NewPCG(1, 1))
	middle := [3]int{grid[0] * 5 / 11, grid[1] * 4 / 7, grid[2] * 2 / 3}
	active, err := r.activeBox(ctx, middle)
	if err != nil {
		return nil, err
	}
	inner := r.index(middle)
	candidates := []int{r.index(active.low), r.index(active.high), inner, (inner + 1) % count}
	for _, corner := range active.corners() {
		candidates = append(candidates, r.index(corner))
	}
	limit := maxSampledBlocks
	if r.everything().bytes() > maxScannedBytes {
		limit = maxSampledBlocks / 4 // each costs a search of the grid
	}
	for i := range maxSampledBlocks {
		if count <= maxSampledBlocks {
			candidates = append(candidates, i%count)
		} else {
			candidates = append(candidates, random.IntN(count))
		}
	}
	for _, block := range candidates {
		if len(blocks) < limit && !slices.Contains(blocks, block) {
			blocks = append(blocks, block)
		}
	}
	return blocks, nil
}

// activeBox leaves out the sides of the grid that lie beyond the problem, since the edge of that is where mistakes are.
func (r *Run) activeBox(ctx context.Context, middle [3]int) (active box, err error) {
	const maxIdleBlocks = 256
	for axis, side := range r.launch.Grid {
		inward := func(from, step int) int {
			at := middle
			for at[axis] = from; at[axis] != middle[axis] && (at[axis]-from)*step < maxIdleBlocks && err == nil; at[axis] += step {
				var writes region
				if writes, err = r.writes(ctx, r.index(at)); len(writes) > 0 {
					return at[axis]
				}
			}
			return from
		}
		active.low[axis], active.high[axis] = inward(0, 1), inward(side-1, -1)
	}
	return active, err
}

// workOf estimates what some more blocks would take.
func (r *Run) workOf(blocks int) float64 {
	return float64(r.runner.Work()) / float64(max(len(r.ran), 1)) * float64(blocks)
}

func (r *Run) isWhole() bool { return len(r.ran) == r.launch.Blocks() }

func (r *Run) runAll(ctx context.Context) error {
	for block := 0; !r.isWhole(); block++ {
		// The first may do far more than its share, where blocks take work from a queue.
		if block >= maxSampledBlocks && r.workOf(r.launch.Blocks()) > maxWork && !r.cooperates || r.runner.Work() > maxWork {
			return ErrTooLong
		}
		next := block
		if r.backwards {
			next = r.launch.Blocks() - 1 - block
		}
		if err := r.runBlocks(ctx, next); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) runBlocks(ctx context.Context, blocks ...int) error {
	if r.workOf(len(blocks)) > maxWork {
		return ErrTooLong
	}
	for _, block := range blocks {
		if r.ran[block] {
			continue
		}
		if err := r.runner.RunBlock(ctx, block); err != nil {
			r.restart() // a reference outlives a point that is cancelled
			return err
		}
		r.ran[block] = true
	}
	return nil
}

// survey runs every block that has a part in the region needed, and returns what the launch writes of that and of scanned.
func (r *Run) survey(ctx context.Context, needed, scanned region, exhaustive bool) (region, error) {
	if !r.isWhole() && !r.cooperates && len(r.everything().minus(needed)) > 0 {
		blocks, written, err := r.writers(ctx, needed, scanned, exhaustive)
		if err != nil {
			return nil, err
		}
		return written, r.runBlocks(ctx, blocks...)
	}
	err := r.runAll(ctx)
	var spans []span
	for _, a := range r.arrays {
		spans = append(spans, spansOf(r.runner.Memory().Written(a.Arg))...)
	}
	return union(needed, scanned).intersect(r.elements(spans)), err
}

func (r *Run) array(arg int) Array {
	return r.arrays[slices.IndexFunc(r.arrays, func(a Array) bool { return a.Arg == arg })]
}

func (r *Run) size(a Array) int64 { return r.launch.Args[a.Arg].Buffer.Bytes }

func (r *Run) everything() region {
	var spans []span
	for _, a := range r.arrays {
		spans = append(spans, span{a.Arg, 0, r.size(a)})
	}
	return regionOf(spans)
}

// elements widens spans to whole elements, within the arrays, and drops those of other arguments.
func (r *Run) elements(spans []span) region {
	var kept []span
	for _, s := range spans {
		if at := slices.IndexFunc(r.arrays, func(a Array) bool { return a.Arg == s.arg }); at >= 0 {
			size := int64(r.arrays[at].Type.Bytes())
			kept = append(kept, span{s.arg, max(s.from, 0) / size * size, min(intmath.RoundUp(s.to, size), r.size(r.arrays[at]))})
		}
	}
	return regionOf(kept)
}

// read returns a region's bytes of one argument, end to end.
func read(memory *interp.Memory, part region) []byte {
	data := make([]byte, part.bytes())
	rest := data
	for _, s := range part {
		memory.Read(s.arg, s.from, rest[:s.to-s.from])
		rest = rest[s.to-s.from:]
	}
	return data
}
