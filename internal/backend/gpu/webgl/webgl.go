// Package webgl is the Go half of browser:webgl, which draws fragment shaders with WebGL 2.
//
// WebGL has textures in place of buffers, and a texture's format depends on the shader that reads it. So an
// array lives here (buffer.go), and the page gets a texture of it for each way that it is read. What a draw
// leaves in its render targets is fetched only when the array is read. A kernel is built in
// (builtin.go), and has its layout from package emit, or is a user's (user.go), and takes its arguments by name.
package webgl

import (
	"slices"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/host/machine"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/language/glsl"
)

// API is WebGL 2, in the pages that have joined.
var API = gpu.API{
	Name: targetinfo.Browser.Target(name), Language: glsl.Language, Sandboxed: true, Runtime: name,
	Remote: &browser.Driver{Name: name, Describe: describe, Open: open},
}

// name is that of the page's runner, and of the runtime that describes it to the simulator.
const name = "webgl"

// The limits and extensions that the page reports, by WebGL's names.
const (
	maxTextureSize = "MAX_TEXTURE_SIZE"
	max3DSize      = "MAX_3D_TEXTURE_SIZE"
	maxLayers      = "MAX_ARRAY_TEXTURE_LAYERS"
	maxDrawBuffers = "MAX_DRAW_BUFFERS"

	floatTargets = "EXT_color_buffer_float"
	halfTargets  = "EXT_color_buffer_half_float"
	floatFilter  = "OES_texture_float_linear"
)

// maxArrayBytes is assumed, since WebGL does not tell its memory. Browsers refuse a texture of about this size.
const maxArrayBytes = 1 << 30

func describe(_ browser.About, info *gpu.Info) {
	info.MaxBufferBytes = maxArrayBytes
}

type device struct {
	conn  browser.Conn
	about browser.About
	// lastID numbers what is made on the page.
	lastID int
}

func open(conn browser.Conn, about browser.About, _ gpu.Info) gpu.Device {
	return &device{conn: conn, about: about}
}

func (d *device) has(extension string) bool { return slices.Contains(d.about.Features, extension) }

func (d *device) newID() int {
	d.lastID++
	return d.lastID
}

// release frees programs and textures. A page that has gone has done so already.
func (d *device) release(ids ...int) {
	if len(ids) > 0 {
		_ = d.conn.Send("release", ids, nil)
	}
}

func (d *device) Allocate(bytes int64) (gpu.Buffer, error) {
	if err := machine.CheckMemory(bytes); err != nil {
		return nil, fail.OutOfMemoryf("an array %v", err)
	}
	return &buffer{d: d, data: make([]byte, bytes), textures: map[placedShape]int{}}, nil
}

// FlushCache reads so much as is assumed to cover the last-level cache, whose size WebGL does not tell.
func (d *device) FlushCache() error {
	bytes := 128 << 20
	if d.about.Software {
		bytes = 32 << 20
	}
	return d.conn.Send("flush", bytes, nil)
}

func (d *device) Sensors() gpu.Sensors { return gpu.Sensors{} }
