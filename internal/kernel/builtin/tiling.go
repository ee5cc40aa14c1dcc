package builtin

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	maxSplit          = 64
	noTensorCoresNote = "the plain kernel ran, since the tensor-core one does not run on this target"
)

// tensorAxes are the switch for tensor cores, and then a [tiling]'s fields in order. For none, the size decides.
var tensorAxes = []catalog.AxisInfo{
	boolAxis("tensor_cores", "multiply 16-bit inputs on tensor cores, where the device has them", false),
	orNone(powerOfTwoAxis("tile_m", "rows of inputs in a block's tile, on tensor cores", 0, 8, 256)),
	orNone(powerOfTwoAxis("tile_n", "rows of weights in a block's tile, on tensor cores", 0, groupRows, 256)),
	orNone(powerOfTwoAxis("tile_k", "the depth of a tile in shared memory", 0, 8, 256)),
	orNone(powerOfTwoAxis("warp_m", "rows of inputs in a warp's tile", 0, 8, 128)),
	orNone(powerOfTwoAxis("warp_n", "rows of weights in a warp's tile", 0, groupRows, 128)),
	orNone(intAxis("stages", "tiles in shared memory, of which all but one are being copied", 0, 1, 16)),
	orNone(intAxis("split_k", "blocks that share a tile's sums", 0, 1, maxSplit)),
}

// A tiling divides a product among blocks and warps. m counts rows of inputs, n rows of weights and k columns.
type tiling struct {
	m, n, k, warpM, warpN int
	stages, splitK        int
}

// tilingOf fills in what a configuration leaves to the size. It knows nothing of the device, so that a point means the same on all.
func tilingOf(p Params, inputRows int, weights *matrix) tiling {
	covering := 1 << bits.Len(uint(inputRows-1))
	t := tiling{m: cmp.Or(p.Int("tile_m"), max(min(covering, 128), groupRows, p.Int("warp_m"))), stages: cmp.Or(p.Int("stages"), 3)}
	// A short tile is deeper, to keep as many bytes in flight, and has narrower warps, to have as many.
	k, warpN := 32, 64
	if t.m <= 32 {
		k = 64
	}
	if t.m <= 64 {
		warpN = 32
	}
	t.n = cmp.Or(p.Int("tile_n"), 128)
	t.k = cmp.Or(p.Int("tile_k"), max(k, slabColumns(p.scheme("quant"))))
	t.warpM = cmp.Or(p.Int("warp_m"), min(t.m, 64))
	t.warpN = cmp.Or(p.Int("warp_n"), min(t.n, warpN))
	t.splitK = cmp.Or(p.Int("split_k"), t.usualSplit(inputRows, weights))
	return t
}

// usualSplit makes enough blocks for a large GPU, so long as the partial sums stay small beside the weights and no column is added.
func (t tiling) usualSplit(inputRows int, weights *matrix) int {
	const enoughBlocks, columnsPerInput = 256, 16
	tiles, split := intmath.CeilDiv(inputRows, t.m)*intmath.CeilDiv(weights.rows, t.n), 1
	for tiles*split < enoughBlocks && weights.padded%(2*split*t.k) == 0 && weights.padded/(2*split) >= columnsPerInput*t.m && split < maxSplit {
		split *= 2
	}
	return split
}

// config gives the axes that make this tiling.
func (t tiling) config() (config sweep.Config) {
	for i, value := range []int{t.m, t.n, t.k, t.warpM, t.warpN, t.stages, t.splitK} {
		config = append(config, sweep.Param{Name: tensorAxes[1+i].Name, Value: int64(value)})
	}
	return config
}

func (t tiling) warps() int { return (t.m / t.warpM) * (t.n / t.warpN) }

func (t tiling) check(unit *MatrixUnit, scheme quant.Scheme) error {
	switch {
	case t.warpM > t.m || t.warpN > t.n:
		return fmt.Errorf("a warp's tile of %d by %d does not fit in the block's, of %d by %d", t.warpM, t.warpN, t.m, t.n)
	case t.warpM < unit.half.N:
		return fmt.Errorf("this device's tensor cores take %d rows of inputs at once, so warp_m cannot be %d", unit.half.N, t.warpM)
	case t.k < slabColumns(scheme):
		return fmt.Errorf("tensor cores take %d columns of %s at once, so tile_k cannot be %d", slabColumns(scheme), scheme, t.k)
	}
	return nil
}

// columns pads a row to whole tiles for each block that shares it.
func (t tiling) columns(padded int) int { return intmath.RoundUp(padded, t.k*t.splitK) }

// inputScheme is the type of a product's inputs. It is the same on devices that have no tensor cores, and so are the errors.
func inputScheme(p Params) quant.Scheme {
	switch scheme := p.scheme("quant"); {
	case !p.on("tensor_cores") || scheme == quant.FP32 || p.scheme("activations") == quant.Int8:
		return cmp.Or(p.scheme("activations"), quant.FP32)
	case scheme == quant.BF16:
		return quant.BF16
	}
	return quant.FP16
}

// usesTensorCores also returns a note for a point that has axes for them, and does not. shared names those that the plain form has too.
func usesTensorCores(p Params, env Env, shared ...string) (uses bool, note string) {
	inputs := inputScheme(p)
	if p.scheme("quant") == quant.FP32 {
		inputs = quant.FP32 // narrower activations do not make such weights a factor
	}
	switch {
	case !p.on("tensor_cores"):
		return false, idleNote(p.given(tensorAxes[1:], shared...), "without tensor_cores")
	case env.MatrixUnit == nil || env.MatrixUnit.lanes != env.Lanes:
		return false, noTensorCoresNote
	case env.MatrixUnit.Instruction(formats[inputs].element) == nil:
		return false, fmt.Sprintf("the plain kernel ran, since the tensor-core one takes no %s on this target", inputs)
	}
	return true, ""
}

// given names the axes that are not at their defaults, with some exceptions.
func (p Params) given(axes []catalog.AxisInfo, except ...string) (names []string) {
	for _, axis := range axes {
		if value := p.value(axis.Name); value != nil && value != axis.Default && !slices.Contains(except, axis.Name) {
			names = append(names, axis.Name)
		}
	}
	return names
}

func idleNote(axes []string, where string) string {
	if len(axes) == 0 {
		return ""
	}
	return fmt.Sprintf("no effect %s: %s", where, strings.Join(axes, ", "))
}

// completeProduct gives each tensor axis the value that runs or, without tensor cores, leaves out those that are unset.
func completeProduct(p Params, inputRows int, weights *matrix) Params {
	if !p.on("tensor_cores") {
		return slices.DeleteFunc(slices.Clone(p), func(param sweep.Param) bool {
			return slices.ContainsFunc(tensorAxes, func(axis catalog.AxisInfo) bool { return axis.Name == param.Name && axis.Default == param.Value })
		})
	}
	config := sweep.Config(p)
	for _, param := range tilingOf(p, inputRows, weights).config() {
		config = config.With(param.Name, param.Value)
	}
	return Params(config)
}
