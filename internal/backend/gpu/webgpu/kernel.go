package webgpu

import (
	"time"
	"unsafe"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/shader"
	"github.com/warpsweep/warpsweep/sweep"
)

type loadedKernel struct {
	d *device
	*program
	pipeline handle
	layouts  []handle // by group
}

// Compile has nothing to hand on, since WebGPU keeps no binaries. It finds the
// source's errors, and leaves the machine code in the driver's own cache on disk.
func (d *device) Compile(source compiler.Request) ([]byte, error) {
	k, err := d.Load(source, nil)
	if err != nil {
		return nil, err
	}
	k.Release()
	return []byte("wgsl"), nil
}

func (d *device) Load(source compiler.Request, _ []byte) (gpu.Kernel, error) {
	if err := checkRequest(source); err != nil {
		return nil, err
	}
	var module handle
	err := d.scoped(sweep.StatusCompileError, func() {
		module = d.DeviceCreateShaderModule(d.device, &shaderModuleDescriptor{
			nextInChain: &shaderSourceWGSL{chainedStruct{sType: sTypeShaderSourceWGSL}, viewOf(source.Text)}, label: viewOf(source.Name),
		})
	})
	if module != 0 {
		defer d.ShaderModuleRelease(module)
	}
	if err != nil {
		return nil, err
	}
	k := &loadedKernel{d: d}
	if k.program, err = readProgram(source, d, &d.limits); err != nil {
		return nil, err
	}
	if err := k.createPipeline(module); err != nil {
		k.Release()
		return nil, err
	}
	return k, nil
}

var bindingTypes = map[shader.Kind]uint32{shader.Uniform: bindingUniform, shader.Storage: bindingStorage, shader.ReadOnly: bindingReadOnly}

// createPipeline spells the layout out: an automatic one would hang on the compiler's view of what is used.
func (k *loadedKernel) createPipeline(module handle) error {
	d, entries := k.d, make([]bindGroupLayoutEntry, len(k.Bindings))
	for i, b := range k.Bindings {
		entries[i] = bindGroupLayoutEntry{binding: uint32(b.Number), visibility: stageCompute, buffer: bufferBindingLayout{Type: bindingTypes[b.Kind]}}
	}
	err := d.scoped(sweep.StatusCompileError, func() {
		for _, group := range byGroup(k.Bindings, entries) {
			k.layouts = append(k.layouts, d.DeviceCreateBindGroupLayout(d.device, &bindGroupLayoutDescriptor{
				entryCount: uint64(len(group)), entries: unsafe.SliceData(group),
			}))
		}
		layout := d.DeviceCreatePipelineLayout(d.device, &pipelineLayoutDescriptor{
			bindGroupLayoutCount: uint64(len(k.layouts)), bindGroupLayouts: &k.layouts[0],
		})
		defer d.PipelineLayoutRelease(layout)
		k.pipeline = d.DeviceCreateComputePipeline(d.device, &computePipelineDescriptor{
			layout: layout, compute: programmableStageDescriptor{module: module, entryPoint: viewOf(k.Entry)},
		})
	})
	return invalidIfOverLimit(err)
}

func (k *loadedKernel) Run(launch gpu.Launch) (time.Duration, error) {
	d := k.d
	ranges, err := k.bind(launch)
	if err != nil {
		return 0, err
	}
	entries := make([]bindGroupEntry, len(ranges))
	for i, r := range ranges {
		entries[i] = bindGroupEntry{binding: uint32(k.Bindings[i].Number), buffer: r.Buffer.(*buffer).handle, offset: uint64(r.Offset), size: uint64(r.Bytes)}
	}
	var groups []handle
	err = d.scoped(sweep.StatusInvalid, func() {
		for i, group := range byGroup(k.Bindings, entries) {
			groups = append(groups, d.DeviceCreateBindGroup(d.device, &bindGroupDescriptor{
				layout: k.layouts[i], entryCount: uint64(len(group)), entries: unsafe.SliceData(group),
			}))
		}
	})
	defer releaseAll(groups, d.BindGroupRelease)
	if err != nil {
		return 0, err
	}
	return d.timePass(func(pass handle) {
		d.ComputePassEncoderSetPipeline(pass, k.pipeline)
		for i, group := range groups {
			d.ComputePassEncoderSetBindGroup(pass, uint32(i), group, 0, nil)
		}
		d.ComputePassEncoderDispatchWorkgroups(pass, uint32(launch.Grid[0]), uint32(launch.Grid[1]), uint32(launch.Grid[2]))
	})
}

func (k *loadedKernel) Release() {
	k.releaseValues()
	if k.pipeline != 0 {
		k.d.ComputePipelineRelease(k.pipeline)
	}
	releaseAll(k.layouts, k.d.BindGroupLayoutRelease)
	k.pipeline, k.layouts = 0, nil
}

func releaseAll(handles []handle, release func(handle)) {
	for _, h := range handles {
		if h != 0 {
			release(h)
		}
	}
}
