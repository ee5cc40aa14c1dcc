package webgpu

import (
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/language/wgsl"
	"github.com/warpsweep/warpsweep/internal/kernel/shader"
)

// BrowserAPI is WebGPU on a page. Its other half is the page's webgpu.js.
var BrowserAPI = gpu.API{
	Name: "browser:webgpu", Language: wgsl.Language, RegisterCap: gpu.Never, Sandboxed: true, Runtime: "webgpu",
	Remote: &browser.Driver{Name: "webgpu", Describe: describePage, Open: openPage},
}

// args are those of a method of the runner.
type args = map[string]any

func limitsOf(about browser.About) *limits {
	small := func(name string) uint32 { return uint32(min(about.Limits[name], 1<<30)) }
	return &limits{
		maxBindGroups:                     small("maxBindGroups"),
		maxUniformBufferBindingSize:       uint64(about.Limits["maxUniformBufferBindingSize"]),
		maxStorageBufferBindingSize:       uint64(about.Limits["maxStorageBufferBindingSize"]),
		maxBufferSize:                     uint64(about.Limits["maxBufferSize"]),
		maxComputeWorkgroupStorageSize:    small("maxComputeWorkgroupStorageSize"),
		maxComputeInvocationsPerWorkgroup: small("maxComputeInvocationsPerWorkgroup"),
		maxComputeWorkgroupSizeX:          small("maxComputeWorkgroupSizeX"),
		maxComputeWorkgroupSizeY:          small("maxComputeWorkgroupSizeY"),
		maxComputeWorkgroupSizeZ:          small("maxComputeWorkgroupSizeZ"),
		maxComputeWorkgroupsPerDimension:  small("maxComputeWorkgroupsPerDimension"),
	}
}

func describePage(about browser.About, info *gpu.Info) {
	limitsOf(about).describe(info)
	// A browser does not tell, so this is assumed.
	info.Integrated = !info.IsCPU && info.Maker() != "nvidia" && info.Maker() != "amd"
}

// A pageDevice numbers the buffers and kernels that it makes on the page.
type pageDevice struct {
	browser.Conn
	info   gpu.Info
	limits *limits
	made   int
	flusher
	checksummer checksummer
}

func openPage(conn browser.Conn, about browser.About, info gpu.Info) gpu.Device {
	return &pageDevice{Conn: conn, info: info, limits: limitsOf(about)}
}

func (d *pageDevice) newObject() pageObject {
	d.made++
	return pageObject{d, d.made}
}

func (d *pageDevice) Sensors() gpu.Sensors { return gpu.Sensors{} }

// Compile leaves it all to Load, since a page does one thing at a time.
func (d *pageDevice) Compile(compiler.Request) ([]byte, error) { return nil, nil }

func (d *pageDevice) FlushCache() error {
	if err := d.prepare(d, d.info); err != nil {
		return err
	}
	return d.evictor.(*pageKernel).queue(d.eviction)
}

type pageObject struct {
	d  *pageDevice
	id int
}

func (o pageObject) Release() { _ = o.d.Send("release", args{"id": o.id}, nil) } // a page that has gone has released it

type pageKernel struct {
	pageObject
	*program
	source compiler.Request
}

var pageBindingTypes = map[shader.Kind]string{shader.Uniform: "uniform", shader.Storage: "storage", shader.ReadOnly: "read-only-storage"}

func (d *pageDevice) Load(source compiler.Request, _ []byte) (_ gpu.Kernel, err error) {
	if err := checkRequest(source); err != nil {
		return nil, err
	}
	k := &pageKernel{pageObject: d.newObject(), source: source}
	defer func() {
		if err != nil {
			k.pageObject.Release()
		}
	}()
	if err := d.Call("compile", args{"id": k.id, "name": source.Name, "code": source.Text}, nil, nil, nil); err != nil {
		return nil, err
	}
	if k.program, err = readProgram(source, d, d.limits); err != nil {
		return nil, err
	}
	layout := make([]args, len(k.Bindings))
	for i, b := range k.Bindings {
		layout[i] = args{"binding": b.Number, "type": pageBindingTypes[b.Kind]}
	}
	if err := d.Call("link", args{"id": k.id, "entry": k.Entry, "groups": byGroup(k.Bindings, layout)}, nil, nil, nil); err != nil {
		return nil, invalidIfOverLimit(err)
	}
	return k, nil
}

func (k *pageKernel) describe(launch gpu.Launch, launches int) (args, error) {
	views, err := k.bind(launch)
	if err != nil {
		return nil, err
	}
	entries := make([]args, len(views))
	for i, view := range views {
		entries[i] = args{"binding": k.Bindings[i].Number, "buffer": view.Buffer.(*pageBuffer).id, "offset": view.Offset, "size": view.Bytes}
	}
	return args{"kernel": k.id, "groups": byGroup(k.Bindings, entries), "grid": launch.Grid, "launches": launches}, nil
}

// queue launches once, and does not wait.
func (k *pageKernel) queue(launch gpu.Launch) error {
	described, err := k.describe(launch, 1)
	if err != nil {
		return err
	}
	return k.d.Send("queue", described, nil)
}

func (k *pageKernel) Run(launch gpu.Launch) (time.Duration, error) { return k.Repeat(launch, 1) }

func (k *pageKernel) Repeat(launch gpu.Launch, launches int) (time.Duration, error) {
	described, err := k.describe(launch, launches)
	if err != nil {
		return 0, err
	}
	var ns float64
	err = k.d.Call("time", described, nil, &ns, nil)
	return browser.Duration(ns), err
}

func (k *pageKernel) IsReadOnly(position int) bool { return !k.canWrite(position) }

func (k *pageKernel) Release() {
	k.releaseValues()
	k.pageObject.Release()
}
