package builtin

import (
	"context"
	"errors"
	"fmt"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

var conv2dKernel = &Kernel{
	KernelInfo: catalog.KernelInfo{
		Name: "conv2d", Summary: "a square filter over an image",
		Sizes: sizes{"width": 4096, "height": 4096, "filter": 15},
		Axes: withCommonAxes(2, onlyFP32,
			intAxis("tile_x", "outputs of a thread along x", 1, 1, 16),
			intAxis("tile_y", "outputs of a thread along y", 1, 1, 16),
			boolAxis("shared", "whether pixels are staged in shared memory", false),
			boolAxis("padding", "whether its rows are padded against bank conflicts", false)),
	},
	Class:    device.Tiled,
	maxSizes: sizes{"width": 1 << 15, "height": 1 << 15, "filter": 63},
	data:     &dataAxes{inputs: []string{"block_x", "tile_x"}},
	prepare: func(size sizes) sizedKernel {
		return conv2d{size.of("width"), size.of("height"), size.of("filter")}
	},
}

// conv2d slides a square filter, kept in constant memory, over an image with a
// border. A thread computes tile_x by tile_y outputs, a block's width and height apart.
type conv2d struct{ width, height, filter int }

// paddingBanks is the number of banks that padding assumes.
const paddingBanks = 32

func (c conv2d) pixel(x, y int) float64 { return uniform(seedInput, y<<16+x) }

func (c conv2d) tap(index int) float64 { return uniform(seedFilter, index) - 0.5 }

func (c conv2d) build(b *ir.Builder, p Params, env Env) (*Instance, error) {
	if p.on("shared") && !env.Cooperation {
		return nil, errors.New("the runtime has no shared memory")
	}
	block, tileX, tileY := p.Block(), p.Int("tile_x"), p.Int("tile_y")
	out, image := b.Output("output"), b.Input("image")
	blockWidth, blockHeight := block[0]*tileX, block[1]*tileY
	grid := [3]int{intmath.CeilDiv(c.width, blockWidth), intmath.CeilDiv(c.height, blockHeight), 1}
	// The image is allocated in whole blocks, so that no read needs a check.
	imageWidth, imageHeight := grid[0]*blockWidth+c.filter-1, grid[1]*blockHeight+c.filter-1

	tx, ty := coordinate(b, block, 0), coordinate(b, block, 1)
	x, y := b.Mad(b.Read(ir.BlockX), ir.Int(blockWidth), tx), b.Mad(b.Read(ir.BlockY), ir.Int(blockHeight), ty)
	window, pitch := b.Index(b.Index(image, y, 4*imageWidth), x, 4), 4*imageWidth
	if p.on("shared") {
		width, height := blockWidth+c.filter-1, blockHeight+c.filter-1
		padded := width
		if p.on("padding") && block[0]%paddingBanks != 0 {
			// A warp that spans rows then finds each row's banks starting where the last one's ended.
			padded += ((block[0]-width)%paddingBanks + paddingBanks) % paddingBanks
		}
		tile := b.Index(b.Index(b.Shared(4*padded*height), ty, 4*padded), tx, 4)
		copyRectangle(b, block, window, pitch, tile, 4*padded, width, height)
		b.Barrier()
		window, pitch = tile, 4*padded
	}

	sums := accumulators(b, tileX*tileY)
	upTo(c.filter).each(b, p.Int("unroll"), func(row ir.Value, rows int) {
		taps := b.Index(ir.ConstantMemory(), row, 4*c.filter)
		c.addRows(b, block, tileX, sums, b.Index(window, row, pitch), pitch, taps, rows)
	})

	to := b.Index(b.Index(out, y, 4*c.width), x, 4)
	for i, sum := range sums {
		right, down := i%tileX*block[0], i/tileX*block[1]
		guardedIf(b, c.height%blockHeight != 0, y, c.height-down, func() {
			guardedIf(b, c.width%blockWidth != 0, x, c.width-right, func() { b.Store(to.Plus(4*(down*c.width+right)), sum) })
		})
	}

	filter := make([]byte, 4*c.filter*c.filter)
	array(ir.F32, c.filter*c.filter, c.tap).Buffer.Fill(0, filter)
	pixels := array(ir.F32, imageWidth*imageHeight, func(i int) float64 { return c.pixel(i%imageWidth, i/imageWidth) })
	return &Instance{
		Launch: kernel.Launch{
			Program: b.Finish(), Block: block, Grid: grid, Constant: filter,
			Args: []kernel.Arg{kernel.Zeros(4 * c.width * c.height), pixels},
		},
		Note:       joinNotes(unrollNote(p.Int("unroll"), c.filter), paddingNote(p)),
		OutputType: ir.F32,
		Reference:  c.reference,
	}, nil
}

func paddingNote(p Params) string {
	switch {
	case !p.on("padding"):
	case !p.on("shared"):
		return "padding does nothing without shared"
	case p.Int("block_x")%paddingBanks == 0:
		return fmt.Sprintf("padding does nothing where block_x is a multiple of %d", paddingBanks)
	}
	return ""
}

// copyRectangle has a block copy fp32 values. Both addresses are the thread's own first.
func copyRectangle(b *ir.Builder, block [3]int, from ir.Address, fromPitch int, to ir.Address, toPitch, width, height int) {
	tx, ty := coordinate(b, block, 0), coordinate(b, block, 1)
	// The threads' own rows are in the addresses already, so count from 0 up to what is left below.
	rows := cyclic(ir.Int(0), block[1], height)
	if !rows.even {
		rows.end = b.Sub(ir.Int(height), ty)
	}
	copyColumns := func(first, last int) {
		rows.each(b, stagingUnroll, func(row ir.Value, count int) {
			source, target := b.Index(from, row, fromPitch), b.Index(to, row, toPitch)
			for down := 0; down < count*block[1]; down += block[1] {
				for right := first; right < last; right += block[0] {
					b.Store(target.Plus(down*toPitch+4*right), b.Load(source.Plus(down*fromPitch+4*right), ir.F32))
				}
			}
		})
	}
	whole := width - width%block[0]
	copyColumns(0, whole)
	if whole < width {
		b.If(b.Compare(tx, ir.Less, ir.Int(width-whole)), func() { copyColumns(whole, width) })
	}
}

// addRows applies some rows of the filter. It loads each pixel once, and uses it
// for every output that it lies under, as a compiler would.
func (c conv2d) addRows(b *ir.Builder, block [3]int, tileX int, sums []ir.Value, window ir.Address, pitch int, taps ir.Address, rows int) {
	tileY := len(sums) / tileX
	var loadedTaps map[int]ir.Value
	for down := range rows + (tileY-1)*block[1] {
		for right := range c.filter + (tileX-1)*block[0] {
			var pixel *ir.Value
			for i, sum := range sums {
				row, col := down-i/tileX*block[1], right-i%tileX*block[0]
				if row < 0 || row >= rows || col < 0 || col >= c.filter {
					continue
				}
				if pixel == nil {
					pixel = new(b.Load(window.Plus(down*pitch+4*right), ir.F32))
				}
				index := row*c.filter + col
				tap := once(&loadedTaps, index, func() ir.Value { return b.Load(taps.Plus(4*index), ir.F32) })
				b.Set(sum, b.Mad(*pixel, tap, sum))
			}
		}
	}
}

// reference makes each row of the image once, and adds it to every row of the output that it lies under.
func (c conv2d) reference(ctx context.Context) []float64 {
	want, pixels := make([]float64, c.width*c.height), make([]float64, c.width+c.filter-1)
	for y := 0; y < c.height+c.filter-1 && ctx.Err() == nil; y++ {
		for x := range pixels {
			pixels[x] = c.pixel(x, y)
		}
		for row := max(y-c.height+1, 0); row <= min(y, c.filter-1); row++ {
			sums := want[(y-row)*c.width:][:c.width]
			for col := range c.filter {
				tap := c.tap(row*c.filter + col)
				for x, pixel := range pixels[col:][:c.width] {
					sums[x] += tap * pixel // the product is exact
				}
			}
		}
	}
	return want
}
