package quant

const (
	maxBlockValues = 256
	minGroupValues = 16
)

// A Group is what a few neighbouring codes share. A value is Scale*(code-Zero) - Min in fp32, where the product is exact.
type Group struct {
	Scale, Min float32
	Zero       byte
}

// A Block is one block of a scheme that has a [Grouping], taken apart. Shorter blocks leave the rest alone.
type Block struct {
	Codes  [maxBlockValues]byte
	Groups [maxBlockValues / minGroupValues]Group
}

// A Grouping describes a scheme whose blocks are groups of unsigned codes.
type Grouping struct {
	CodeBits, GroupValues int
	// HasMin is false if every Min is 0.
	HasMin bool
	// IsE2M1 says that the codes are 4-bit floats, and a value is Scale times that.
	IsE2M1 bool
	// Unpack takes a block's bytes apart.
	Unpack func(data []byte, into *Block)

	blockValues, blockBytes int
	pack                    func(values []float32, data []byte)
}

var groupings = map[Scheme]*Grouping{
	Q4_1:  {CodeBits: 4, GroupValues: 32, HasMin: true, Unpack: unpackQ41, blockValues: 32, blockBytes: 20, pack: packQ41},
	Q5_0:  {CodeBits: 5, GroupValues: 32, Unpack: unpackQ50, blockValues: 32, blockBytes: 22, pack: packQ50},
	Q5_1:  {CodeBits: 5, GroupValues: 32, HasMin: true, Unpack: unpackQ51, blockValues: 32, blockBytes: 24, pack: packQ51},
	Q4_K:  {CodeBits: 4, GroupValues: 32, HasMin: true, Unpack: unpackQ4K, blockValues: 256, blockBytes: 144, pack: packQ4K},
	Q5_K:  {CodeBits: 5, GroupValues: 32, HasMin: true, Unpack: unpackQ5K, blockValues: 256, blockBytes: 176, pack: packQ5K},
	Q6_K:  {CodeBits: 6, GroupValues: 16, Unpack: unpackQ6K, blockValues: 256, blockBytes: 210, pack: packQ6K},
	AWQ:   {CodeBits: 4, GroupValues: 128, Unpack: unpackInt4, blockValues: 128, blockBytes: int4Bytes, pack: packAWQ},
	GPTQ:  {CodeBits: 4, GroupValues: 128, Unpack: unpackInt4, blockValues: 128, blockBytes: int4Bytes, pack: packGPTQ},
	NVFP4: {CodeBits: 4, GroupValues: 16, IsE2M1: true, Unpack: unpackNVFP4, blockValues: 64, blockBytes: 36, pack: packNVFP4},
}

// Grouping is nil for a scheme that has none.
func (s Scheme) Grouping() *Grouping { return groupings[s] }

// Level returns a code's value before its group's scale and minimum.
func (g *Grouping) Level(code byte, group Group) float32 {
	if g.IsE2M1 {
		return e2m1Values[code]
	}
	return float32(int(code) - int(group.Zero))
}

func groupedLayout(scheme Scheme, scaling scaling) layout {
	g := groupings[scheme]
	l := layout{scheme, g.blockValues, g.blockBytes, scaling, g.packRow, g.decodeRow}
	if scaling == scaleForRow {
		l.pack = g.packScaledRow
	}
	return l
}

func (g *Grouping) packRow(values []float32, data []byte) float32 {
	for ; len(values) >= g.blockValues; values, data = values[g.blockValues:], data[g.blockBytes:] {
		g.pack(values[:g.blockValues], data[:g.blockBytes])
	}
	return 1
}

// packScaledRow first brings the largest value to the largest that NVFP4's blocks hold.
func (g *Grouping) packScaledRow(values []float32, data []byte) float32 {
	scale := rowScale(values, maxE2M1*maxE4M3)
	inverse, inRange := reciprocal(scale), make([]float32, len(values))
	for i, x := range values {
		inRange[i] = scaled(x, inverse)
	}
	g.packRow(inRange, data)
	return scale
}

func (g *Grouping) decodeRow(data []byte, scale float32, values []float32) {
	var block Block
	for ; len(values) >= g.blockValues; values, data = values[g.blockValues:], data[g.blockBytes:] {
		g.Unpack(data, &block)
		for n, group := range block.Groups[:g.blockValues/g.GroupValues] {
			for i := n * g.GroupValues; i < (n+1)*g.GroupValues; i++ {
				values[i] = (float32(group.Scale*g.Level(block.Codes[i], group)) - group.Min) * scale
			}
		}
	}
}

// putNibbles stores the low four bits of codes. Of each 2*span, byte j has code j and, above it, code j+span.
func putNibbles(data, codes []byte, span int) {
	for ; len(codes) > 0; data, codes = data[span:], codes[2*span:] {
		for j := range span {
			data[j] = codes[j]&15 | codes[j+span]<<4
		}
	}
}

// getNibbles undoes putNibbles.
func getNibbles(data, codes []byte, span int) {
	for ; len(codes) > 0; data, codes = data[span:], codes[2*span:] {
		for j, pair := range data[:span] {
			codes[j], codes[j+span] = pair&15, pair>>4
		}
	}
}

// nearestCode rounds x into the range from 0 to top.
func nearestCode(x float64, top int) int {
	// A comparison is faster than min and max, which look for NaNs.
	if x > float64(top) {
		return top
	}
	if x > 0 {
		return int(x + 0.5)
	}
	return 0
}

// putCodes gives each value the nearest code of a group, as it is stored.
func putCodes(codes []byte, values []float32, group Group, top int) {
	inverse := reciprocal(group.Scale)
	shift := float64(float64(group.Min)*inverse) + float64(group.Zero)
	for i, x := range values {
		codes[i] = byte(nearestCode(float64(float64(x)*inverse)+shift, top))
	}
}

func bounds(values []float32) (low, high float32) {
	low, high = values[0], values[0]
	for _, x := range values {
		if x < low {
			low = x
		}
		if x > high {
			high = x
		}
	}
	return low, high
}

// storeFP16 returns x as it was stored.
func storeFP16(data []byte, x float64) float32 {
	putFP16(data, float32(min(max(x, -maxFP16), maxFP16)))
	return getFP16(data)
}
