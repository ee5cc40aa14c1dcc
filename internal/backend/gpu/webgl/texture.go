package webgl

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/sweep"
)

// A shape is a texture's size and format.
type shape struct {
	// Kind follows TEXTURE_ in WebGL's name for it.
	Kind     string `json:"kind"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	Depth    int    `json:"depth"`
	Channels int    `json:"channels"`
	format
}

// A format is what a channel holds.
type format struct {
	// Suffix ends WebGL's name for it, as in RGBA32F.
	Suffix  string `json:"suffix"`
	element ir.Type
}

const (
	plane, volume, layers = "2D", "3D", "2D_ARRAY"
	// fractionSuffix is for bytes that a shader sees as 0 to 1.
	fractionSuffix = "8"
)

var wordFormat = format{"32UI", ir.U32}

// formatOf says how a shader whose values are f32, i32 or u32 sees an array. As u32 it sees the bits of any type.
func formatOf(seenAs, element ir.Type) (f format, exists bool) {
	f.element = element
	switch bits := 8 * element.Bytes(); {
	case bits > 32:
	case seenAs == ir.U32:
		f.Suffix = fmt.Sprint(bits, "UI")
	case seenAs == ir.S32 && element.IsSigned():
		f.Suffix = fmt.Sprint(bits, "I")
	case seenAs == ir.F32:
		f.Suffix = map[ir.Type]string{ir.F32: "32F", ir.F16: "16F", ir.U8: fractionSuffix, ir.S8: "8_SNORM"}[element]
	}
	return f, f.Suffix != ""
}

func (s shape) rowBytes() int { return s.Width * s.Channels * s.element.Bytes() }

func (s shape) bytes() int { return s.rowBytes() * s.Height * s.Depth }

func unsupported(format string, args ...any) error {
	return fail.Errorf(sweep.StatusUnsupported, format, args...)
}

// checkSize matters most on phones, many of which stop at 4096.
func (d *device) checkSize(name string, s shape) error {
	side, depth := d.about.Limits[maxTextureSize], d.about.Limits[maxLayers]
	if s.Kind == volume {
		side, depth = d.about.Limits[max3DSize], d.about.Limits[max3DSize]
	}
	switch {
	case int64(max(s.Width, s.Height)) > side:
		return unsupported("%s takes a texture of %d by %d, and this device's have sides of at most %d", name, s.Width, s.Height, side)
	case s.Kind != plane && int64(s.Depth) > depth:
		return unsupported("%s takes a texture that is %d deep, and this device's are at most %d", name, s.Depth, depth)
	}
	return nil
}

// newTexture makes one of zeros.
func (d *device) newTexture(name string, s shape) (id int, err error) {
	if err := d.checkSize(name, s); err != nil {
		return 0, err
	}
	id = d.newID()
	return id, d.conn.Call("texture", struct {
		ID int `json:"id"`
		shape
	}{id, s}, nil, nil, nil)
}

// A strip is some rows of one layer of a texture.
type strip struct {
	Texture int `json:"texture"`
	Layer   int `json:"layer"`
	Row     int `json:"row"`
	Rows    int `json:"rows"`
}

// stripRows keeps a strip within a call, even with four words to a texel, which is how the page must read it.
func (s shape) stripRows() int { return max(browser.MaxPayloadBytes/4/(16*s.Width), 1) }

// upload fills a texture with data, and the rest of it with zeros.
func (d *device) upload(id int, s shape, data []byte) error {
	for layer := range s.Depth {
		for row := 0; row < s.Height; row += s.stripRows() {
			rows := min(s.stripRows(), s.Height-row)
			part := make([]byte, rows*s.rowBytes())
			data = data[copy(part, data):]
			if err := d.conn.Send("upload", strip{id, layer, row, rows}, part); err != nil {
				return err
			}
		}
	}
	return nil
}

// download reads a render target.
func (d *device) download(id int, s shape) ([]byte, error) {
	readBytes := 4 // of a channel, whatever its own size
	if s.Suffix == fractionSuffix {
		readBytes = 1
	}
	rowBytes := s.Width * s.Channels * readBytes
	data := make([]byte, rowBytes*s.Height)
	for row := 0; row < s.Height; row += s.stripRows() {
		rows := min(s.stripRows(), s.Height-row)
		if err := d.conn.Call("read", strip{id, 0, row, rows}, nil, nil, data[row*rowBytes:][:rows*rowBytes]); err != nil {
			return nil, err
		}
	}
	isHalf := s.Suffix == "16F"
	for i := 0; readBytes > s.element.Bytes() && i < len(data)/readBytes; i++ {
		bits := binary.LittleEndian.Uint32(data[readBytes*i:])
		if isHalf {
			bits = halfOf(bits)
		}
		s.element.Store(data, i, uint64(bits))
	}
	return data[:s.bytes()], nil
}

// halfOf takes back a half that was read as a single. Nothing needs rounding, which would take far longer than the draw.
func halfOf(single uint32) uint32 {
	sign, size := single>>16&0x8000, single&0x7fffffff
	switch {
	case size > 0x7f800000:
		return sign | 0x7e00
	case size == 0x7f800000:
		return sign | 0x7c00
	}
	return sign | math.Float32bits(math.Float32frombits(size)*0x1p-112)>>13
}
