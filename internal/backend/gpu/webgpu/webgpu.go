// Package webgpu runs WGSL through wgpu-native, on Vulkan, Metal or DirectX 12, or through a browser.
//
// wgpu-native aborts the process on an error that nothing listens for, and on
// being handed invalid work. So every call is made within error scopes, and
// nothing is submitted until it is known to be valid.
package webgpu

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/host/toolkit"
	"github.com/warpsweep/warpsweep/internal/kernel/language/wgsl"
)

// API is WebGPU.
var API = gpu.API{Name: "webgpu", Language: wgsl.Language, RegisterCap: gpu.Never, Sandboxed: true, Runtime: "webgpu", Load: load}

// clockSetting is "host" to do without an adapter's timestamps.
const clockSetting = "WARPSWEEP_WGPU_CLOCK"

var errNoAdapter = errors.New("wgpu-native found no Vulkan, Metal or DirectX 12 adapter; install the GPU's Vulkan driver " +
	"(on Debian or Ubuntu, sudo apt-get install mesa-vulkan-drivers has AMD's, Intel's and one for the CPU)")

type driver struct{ adapters []*adapter }

type adapter struct {
	*library
	handle     handle
	kind       uint32
	limits     limits
	timestamps bool
	info       gpu.Info
}

func load() (gpu.Driver, error) {
	clock := os.Getenv(clockSetting)
	if clock != "" && clock != "host" {
		return nil, fmt.Errorf("%s is %q; set it to host, or unset it to use the device's clock", clockSetting, clock)
	}
	found, err := toolkit.WGPU.Find()
	if err != nil {
		return nil, err
	}
	l, version, err := loadLibrary(found.Path)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w. Set %s to another, or install one: %s",
			found.Path, err, toolkit.WGPU.Setting, toolkit.WGPU.Install)
	}
	if os.Getenv("XDG_RUNTIME_DIR") == "" {
		// With no desktop, Mesa's layer for picking the desktop's GPU only prints errors.
		_ = os.Setenv("NODEVICE_SELECT", "1")
	}
	instance := l.CreateInstance(&instanceDescriptor{
		nextInChain: &instanceExtras{chain: chainedStruct{sType: sTypeInstanceExtras}, backends: backendsPrimary},
	})
	if instance == 0 {
		return nil, errNoAdapter
	}
	handles := make([]handle, l.InstanceEnumerateAdapters(instance, 0, nil))
	if len(handles) > 0 {
		l.InstanceEnumerateAdapters(instance, 0, &handles[0])
	}
	d := new(driver)
	for i, h := range handles {
		a := &adapter{library: l, handle: h}
		a.timestamps = clock == "" && a.has(featureTimestamps)
		if a.describe(version, i) {
			d.adapters = append(d.adapters, a)
		}
	}
	// The first is the default, so it should be the best.
	slices.SortStableFunc(d.adapters, func(a, b *adapter) int { return cmp.Compare(a.rank(), b.rank()) })
	return d, nil
}

func (d *driver) Devices() ([]gpu.Info, error) {
	if len(d.adapters) == 0 {
		return nil, errNoAdapter
	}
	infos := make([]gpu.Info, len(d.adapters))
	for i, a := range d.adapters {
		infos[i] = a.info
	}
	return infos, nil
}

func (d *driver) Open(index int) (gpu.Device, error) {
	if index < 0 || index >= len(d.adapters) {
		return nil, fmt.Errorf("there is no WebGPU adapter %d, of %d", index, len(d.adapters))
	}
	opened, err := d.adapters[index].open()
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", d.adapters[index].info.Name, err)
	}
	return opened, nil
}

func (a *adapter) has(feature uint32) bool { return a.AdapterHasFeature(a.handle, feature) != 0 }

// rank puts a virtual or unknown kind of adapter after real GPUs, and before the CPU.
func (a *adapter) rank() int {
	ranks := map[uint32]int{adapterDiscrete: -2, adapterIntegrated: -1, adapterCPU: 1}
	return ranks[a.kind]
}

var (
	backendNames = map[uint32]string{backendVulkan: "Vulkan", backendMetal: "Metal", backendD3D12: "DirectX 12"}
	vendorsByID  = map[uint32]string{
		0x1002: "AMD", 0x106b: "Apple", 0x13b5: "Arm", 0x8086: "Intel", 0x10de: "NVIDIA", 0x5143: "Qualcomm", 0x10005: "Mesa",
	}
)

// describe fills in the rest of the adapter, and reports whether it answered.
func (a *adapter) describe(version string, position int) bool {
	var about adapterInfo // its few strings are never freed, since adapters are listed once
	if a.AdapterGetInfo(a.handle, &about) != statusSuccess || a.AdapterGetLimits(a.handle, &a.limits) != statusSuccess {
		return false
	}
	backend := backendNames[about.backendType]
	a.kind, a.info = about.adapterType, gpu.Info{
		Name:     about.device.String(),
		Vendor:   cmp.Or(vendorsByID[about.vendorID], about.vendor.String()),
		Driver:   strings.TrimSpace(backend + " " + about.vendor.String() + " " + about.description.String()),
		Compiler: "wgpu-native " + version,
		Address:  fmt.Sprint("webgpu-", position), // WebGPU does not tell the PCI address
		IsCPU:    about.adapterType == adapterCPU, Integrated: about.adapterType == adapterIntegrated,

		Float64: a.has(featureF64), FlushesSubnormals: true,
	}
	a.limits.describe(&a.info)
	if about.backendType == backendMetal {
		a.info.Driver += " " + systemRelease() // Metal's driver has no version but the system's
	}
	if !a.timestamps {
		a.info.Driver += ", timed by the host"
		a.info.Caveats = []string{"Times are by the host's clock, not by timestamps, so they include submitting the work and waiting for it."}
	}
	return true
}

func systemRelease() string {
	var name unix.Utsname
	if unix.Uname(&name) != nil {
		return ""
	}
	return unix.ByteSliceToString(name.Sysname[:]) + " " + unix.ByteSliceToString(name.Release[:])
}
