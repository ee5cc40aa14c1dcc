package builtin

import (
	"fmt"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

var convLayerKernel = &Kernel{
	KernelInfo: catalog.KernelInfo{
		Name: "conv_layer", Summary: "a network's convolution, with channels, groups and a stride; width and height are the output's",
		Sizes: sizes{
			"width": 56, "height": 56, "channels": 128, "out_channels": 128, "groups": 1, "filter_width": 3, "filter_height": 3, "stride": 1,
		},
		Axes: layerAxes(1, intAxis("tile_x", "outputs of a thread along x", 1, 1, 16)),
	},
	Class: device.Elementwise,
	maxSizes: sizes{
		"width": 1 << 20, "height": 1 << 15, "channels": 1 << 16, "out_channels": 1 << 16, "groups": 1 << 16,
		"filter_width": 255, "filter_height": 255, "stride": 64,
	},
	checkSize: func(size sizes) error {
		if size["channels"]%size["groups"] != 0 || size["out_channels"]%size["groups"] != 0 {
			return fmt.Errorf("size groups is %d, and must divide channels and out_channels", size["groups"])
		}
		return nil
	},
	data: &dataAxes{inputs: []string{"batch", "tile_x"}, reference: []string{"batch"}},
	prepare: func(size sizes) sizedKernel {
		return convLayer{
			width: size.of("width"), height: size.of("height"), channels: size.of("channels"), outChannels: size.of("out_channels"),
			groups: size.of("groups"), filterWidth: size.of("filter_width"), filterHeight: size.of("filter_height"), stride: size.of("stride"),
		}
	},
}

// convLayer is a direct convolution of padded images. Channels are innermost in every array, and neighbouring
// threads take neighbouring channels of the output, each at tile_x pixels of a row.
type convLayer struct {
	width, height, channels, outChannels, groups, filterWidth, filterHeight, stride int
}

// depth is the input channels that an output sees.
func (c convLayer) depth() int { return c.channels / c.groups }

// covered is the length of input under so many outputs.
func (c convLayer) covered(outputs, filter int) int { return (outputs-1)*c.stride + filter }

// pixel numbers the rows of all the images together.
func (c convLayer) pixel(row, x, channel int) float64 {
	return activation((row*c.covered(c.width, c.filterWidth)+x)*c.channels + channel)
}

func (c convLayer) tap(index int) float64 { return uniform(seedFilter, index) - 0.5 }

func (c convLayer) build(b *ir.Builder, p Params, _ Env) (*Instance, error) {
	images, tile, block := p.Int("batch"), p.Int("tile_x"), p.Block()
	tiles := intmath.CeilDiv(c.width, tile)
	// An image is allocated in whole tiles, so that no read needs a check.
	inWidth, inHeight := c.covered(tiles*tile, c.filterWidth), c.covered(c.height, c.filterHeight)
	if err := checkElements(images, inWidth, inHeight, max(c.channels, c.outChannels)); err != nil {
		return nil, err
	}
	items := images * c.height * tiles * c.outChannels
	out, in, filter := b.Output("y"), b.Input("x"), b.Input("filter")
	item := b.Mad(b.Read(ir.BlockX), ir.Int(block[0]), coordinate(b, block, 0))
	b.If(b.Compare(item, ir.Less, ir.Int(items)), func() {
		place, channel := b.DivMod(item, c.outChannels)
		row, x := b.DivMod(place, tiles)
		x = b.Mul(x, ir.Int(tile))
		image, y := b.DivMod(row, c.height)
		group, _ := b.DivMod(channel, c.outChannels/c.groups)
		corner := b.Mad(b.Mad(image, ir.Int(inHeight), b.Mul(y, ir.Int(c.stride))), ir.Int(inWidth), b.Mul(x, ir.Int(c.stride)))
		window, taps := b.Index(b.Index(in, corner, 4*c.channels), group, 4*c.depth()), b.Index(filter, channel, 4)

		sums := accumulators(b, tile)
		// A step is one channel under one row of the filter.
		upTo(c.filterHeight*c.depth()).each(b, p.Int("unroll"), func(first ir.Value, count int) {
			for u := range count {
				step := b.Add(first, ir.Int(u))
				down, deep := b.DivMod(step, c.depth())
				c.addRow(b, sums, b.Index(b.Index(window, down, 4*inWidth*c.channels), deep, 4), b.Index(taps, step, 4*c.filterWidth*c.outChannels))
			}
		})
		to := b.Index(b.Index(out, b.Mad(row, ir.Int(c.width), x), 4*c.outChannels), channel, 4)
		for i, sum := range sums {
			guardedIf(b, c.width%tile != 0, x, c.width-i, func() { b.Store(to.Plus(4*i*c.outChannels), sum) })
		}
	})

	outputs := images * c.height * c.width * c.outChannels
	pixels := array(ir.F32, images*inHeight*inWidth*c.channels, func(i int) float64 {
		return c.pixel(i/c.channels/inWidth, i/c.channels%inWidth, i%c.channels)
	})
	instance := &Instance{
		Launch: kernel.Launch{
			Program: b.Finish(), Block: block, Grid: [3]int{intmath.CeilDiv(items, block[0]), 1, 1},
			Args: []kernel.Arg{kernel.Zeros(4 * outputs), pixels, array(ir.F32, c.filterHeight*c.depth()*c.filterWidth*c.outChannels, c.tap)},
		},
		Note: unrollNote(p.Int("unroll"), c.filterHeight*c.depth()),
	}
	return instance.byElement(outputs, c.element), nil
}

// addRow applies one row of the filter, and loads each pixel once.
func (c convLayer) addRow(b *ir.Builder, sums []ir.Value, pixels, taps ir.Address) {
	var loaded map[int]ir.Value
	for col := range c.filterWidth {
		tap := b.Load(taps.Plus(4*col*c.outChannels), ir.F32)
		for i, sum := range sums {
			x := i*c.stride + col
			pixel := once(&loaded, x, func() ir.Value { return b.Load(pixels.Plus(4*x*c.channels), ir.F32) })
			b.Set(sum, b.Mad(pixel, tap, sum))
		}
	}
}

func (c convLayer) element(index int) (sum float64) {
	channel, x, row := index%c.outChannels, index/c.outChannels%c.width, index/c.outChannels/c.width
	top := row/c.height*c.covered(c.height, c.filterHeight) + row%c.height*c.stride
	firstChannel := channel / (c.outChannels / c.groups) * c.depth()
	for step := range c.filterHeight * c.depth() {
		for col := range c.filterWidth {
			pixel := c.pixel(top+step/c.depth(), x*c.stride+col, firstChannel+step%c.depth())
			sum += pixel * c.tap((step*c.filterWidth+col)*c.outChannels+channel) // the product is exact
		}
	}
	return sum
}
