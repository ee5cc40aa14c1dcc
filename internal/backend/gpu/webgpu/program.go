package webgpu

import (
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/shader"
	"github.com/warpsweep/warpsweep/sweep"
)

// A program is the part of a kernel that is the same under wgpu-native and in a browser.
type program struct {
	*shader.Shader
	device gpu.Device
	limits *limits
	// values holds the scalars and constants of the last launch, by position.
	values map[int]*value
}

func checkRequest(source compiler.Request) error {
	switch {
	case source.RegisterCap != 0:
		return fail.Invalidf("WebGPU has no register cap")
	case len(source.Options) > 0:
		return fail.Invalidf("WGSL takes no compiler options, and was given %s", strings.Join(source.Options, " "))
	}
	return nil
}

// readProgram is for a source that has compiled, since the compiler's errors say more.
func readProgram(source compiler.Request, device gpu.Device, l *limits) (*program, error) {
	s, err := shader.Read(source.Text, source.Entry)
	if err != nil {
		return nil, fail.Errorf(sweep.StatusCompileError, "%s: %v", source.Name, err)
	}
	if err := s.CheckTypes(source.Arguments); err != nil {
		return nil, fail.Invalidf("%v", err)
	}
	if s.SharedBytes > int(l.maxComputeWorkgroupStorageSize) { // wgpu leaves this to drivers, which need not survive it
		return nil, fail.Invalidf("%d bytes of workgroup memory, and the device allows %d", s.SharedBytes, l.maxComputeWorkgroupStorageSize)
	}
	if groups := len(byGroup(s.Bindings, s.Bindings)); groups > int(l.maxBindGroups) {
		return nil, fail.Invalidf("it uses @group(%d), and the device has %d groups", groups-1, l.maxBindGroups)
	}
	return &program{s, device, l, map[int]*value{}}, nil
}

// invalidIfOverLimit is for the error of making a pipeline, whose source may be valid, and too much for this device.
func invalidIfOverLimit(err error) error {
	if failure := fail.As(err); failure != nil && !failure.NeedsRestart && strings.Contains(failure.Reason, "limit") {
		failure.Status = sweep.StatusInvalid
	}
	return err
}

// byGroup sorts what belongs to each binding into its group. A group that the entry point skips is empty.
func byGroup[T any](bindings []shader.Binding, items []T) [][]T {
	groups := make([][]T, 1)
	for i, b := range bindings {
		for len(groups) <= b.Group {
			groups = append(groups, nil)
		}
		groups[b.Group] = append(groups[b.Group], items[i])
	}
	return groups
}

func (p *program) Resources([3]int, int) (kernel.Resources, error) {
	used := kernel.UnknownResources()
	if p.SharedBytes != shader.Unknown {
		used.SharedBytes = p.SharedBytes
	}
	return used, nil
}

func (p *program) canWrite(position int) bool {
	return slices.ContainsFunc(p.Bindings, func(b shader.Binding) bool { return b.Position == position && b.Kind == shader.Storage })
}

func (p *program) checkLaunch(launch gpu.Launch) error {
	if launch.SharedBytes != 0 {
		return fail.Invalidf("WebGPU has no dynamic shared memory; declare a var<workgroup> in place of shared_bytes")
	}
	for axis, size := range p.Block {
		if size != shader.Unknown && size != launch.Block[axis] {
			return fail.Invalidf("the block is %v, but @workgroup_size has %d along %c; write both in terms of the same axes",
				launch.Block, size, "xyz"[axis])
		}
		if groups, limit := launch.Grid[axis], int(p.limits.maxComputeWorkgroupsPerDimension); groups < 0 || groups > limit {
			return fail.Invalidf("the grid is %v, and the device allows %d along %c", launch.Grid, limit, "xyz"[axis])
		}
	}
	return nil
}

func (p *program) releaseValues() {
	for _, v := range p.values {
		v.buffer.Release()
	}
}

// describe gives an Info the limits.
func (l *limits) describe(info *gpu.Info) {
	groups := int(l.maxComputeWorkgroupsPerDimension)
	info.MaxThreads = int(l.maxComputeInvocationsPerWorkgroup)
	info.MaxBlock = [3]int{int(l.maxComputeWorkgroupSizeX), int(l.maxComputeWorkgroupSizeY), int(l.maxComputeWorkgroupSizeZ)}
	info.MaxGrid = [3]int{groups, groups, groups}
	info.MaxSharedBytes = int(l.maxComputeWorkgroupStorageSize)
	info.MaxBufferBytes = int64(min(l.maxBufferSize, l.maxStorageBufferBindingSize))
}
