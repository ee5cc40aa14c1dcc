package gpu

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
)

// defaultProfile stands in where no vendor matches. Its shared memory is ordinary memory, as on most such devices.
const defaultProfile = "mali-g78"

var vendorWords = map[string]string{
	"nvidia": "nvidia", "amd": "amd", "radeon": "amd", "advanced": "amd", "apple": "apple",
	"arm": "arm", "mali": "arm", "qualcomm": "qualcomm", "adreno": "qualcomm",
}

// Maker is the vendor as a profile names it, or "other".
func (info Info) Maker() string {
	for _, word := range wordsOf(info.Vendor + " " + info.Name) {
		if vendor, known := vendorWords[word]; known && !info.IsCPU {
			return vendor
		}
	}
	return "other"
}

// Chip describes the device to a compiler.
func (info Info) Chip() compiler.Chip {
	return compiler.Chip{Vendor: info.Maker(), Architecture: info.Architecture, Lanes: info.Lanes}
}

// named says that a device's name holds a profile's, but for any size of memory that ends it.
func (info Info) named(profile *device.Profile) bool {
	name := strings.TrimSuffix(profile.Name, fmt.Sprintf("-%g", profile.Memory.DRAMGiB))
	return spells(info.Name, name) && info.Maker() == profile.Vendor
}

// HasArchitectureOf says that the device has a profile's architecture, which is all that occupancy and ILP depend on.
func (info Info) HasArchitectureOf(profile *device.Profile) bool {
	if info.Architecture != "" && profile.Architecture != "" {
		return info.Architecture == profile.Architecture
	}
	return info.named(profile)
}

// generation puts one vendor's architectures in order: sm_86 is 0x86, and gfx90a is 0x90a.
func generation(architecture string) int64 {
	number, _ := strconv.ParseInt(strings.TrimPrefix(strings.TrimPrefix(architecture, "sm_"), "gfx"), 16, 64)
	return number
}

// NearestProfile names the shipped profile that is most like a device: of the same vendor, and then by
// architecture, by name, by an SM's limits, by generation, by size, and by being backed by measurements.
func (info Info) NearestProfile() string {
	nearest, shortest := defaultProfile, []int64(nil)
	for _, name := range device.Names() {
		if p, err := device.Load(name); err == nil && p.Vendor == info.Maker() {
			if d := info.distanceTo(p); shortest == nil || slices.Compare(d, shortest) < 0 {
				nearest, shortest = name, d
			}
		}
	}
	return nearest
}

// distanceTo gives the criteria of [Info.NearestProfile] in order. Less is nearer.
func (info Info) distanceTo(p *device.Profile) []int64 {
	generations := generation(info.Architecture) - generation(p.Architecture)
	if info.Architecture != "" { // or else the newest is nearest
		generations = max(generations, -generations)
	}
	limits := p.Limits
	differentLimits := differs(info.Lanes, p.Lanes) + differs(info.MaxThreadsPerSM, limits.WarpsPerSM*p.Lanes) +
		differs(info.SM.Blocks, limits.BlocksPerSM) + differs(info.SM.SharedBytes, limits.SharedBytesPerSM)
	size := percentApart(int64(info.SMs), int64(p.SMs)) + percentApart(info.L2Bytes, int64(p.Memory.L2Bytes))
	size += percentApart(info.MemoryBytes>>30, int64(p.Memory.DRAMGiB)) / 4 // the same chip comes with several sizes
	return []int64{
		differs(info.Architecture, p.Architecture), oneIf(!info.named(p)), differentLimits, generations, size, oneIf(p.Caveat() != ""),
	}
}

// differs is 0 too if the driver does not report the value.
func differs[T comparable](reported, profile T) int64 {
	var unknown T
	return oneIf(reported != unknown && reported != profile)
}

func percentApart(reported, profile int64) int64 {
	if reported == 0 {
		return 0
	}
	return 100 * (max(reported, profile) - min(reported, profile)) / max(reported, profile)
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
