// Package gpu is what the measuring back end needs from a native compute API.
// The packages below it each bind one API and decide nothing: guard bands,
// checking, sampling and recovery are the same for all, and live in measured.
//
// A driver can crash or hang, so all but an API's own fields are used only in
// a child process, from its main thread. An error that is the point's own is a [*fail.Error].
package gpu

import (
	"fmt"
	"time"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/language"
)

// An API is one way to reach devices.
type API struct {
	// Name is the kind of target, such as "opencl".
	Name string
	// Language is the one that built-in kernels are written in for it.
	Language *language.Language
	// RegisterCap says which of its devices can cap registers, for a plan made without them.
	RegisterCap Support
	// Sandboxed says that it reports limits of its own in place of the device's, and clears shared memory as each block starts.
	Sandboxed bool
	// ReportsL2 says that an Info's L2Bytes is the L2 itself. Other APIs report whichever cache the vendor chose.
	ReportsL2 bool
	// TensorCores says that its Language can reach a device's.
	TensorCores bool
	// Runtime names the simulator's description of it, if there is one. What that imposes on a built-in kernel holds here too.
	Runtime string
	// Load finds and loads the library. Its error gives the remedy.
	Load func() (Driver, error)
	// Remote takes the place of Load if the devices are in other programs.
	Remote Remote
}

// MatrixUnit returns the tensor cores that a kernel in the IR can use on a device, or nil.
func (api API) MatrixUnit(info Info) *builtin.MatrixUnit {
	if !api.TensorCores {
		return nil
	}
	return builtin.MatrixUnitOf(info.Architecture)
}

// Support says which of an API's devices have a feature.
type Support int

// The answers. ByDevice leaves it to each one's [Info].
const (
	Never Support = iota
	Always
	ByDevice
)

// A Driver is a loaded library.
type Driver interface {
	// Devices lists the devices, in the same order in every process. With none, its error gives the remedy.
	Devices() ([]Info, error)
	// Open takes a position in that list.
	Open(index int) (Device, error)
}

// Info describes a device.
type Info struct {
	Name, Vendor string
	// Driver, Compiler and PowerMode are part of a point's id. PowerMode holds
	// power limits and set clocks, and is empty where they are unknown.
	Driver, Compiler, PowerMode string
	// Address tells identical devices on one machine apart, as a PCI address does.
	Address string
	// Architecture is such as "sm_80" or "gfx90a", where known.
	Architecture string
	// IsCPU marks a device that runs on the host's cores, and Integrated a GPU that uses the host's memory.
	IsCPU, Integrated bool

	// A number below is 0 where unknown.
	SMs, Lanes, ClockMHz                 int
	MaxThreads, MaxThreadsPerSM          int // of a block, and resident
	MaxBlock, MaxGrid                    [3]int
	MaxSharedBytes                       int
	MemoryBytes, MaxBufferBytes, L2Bytes int64
	// SM has what else decides occupancy.
	SM SMLimits

	// What kernels may use. Shuffles means at the width of Lanes.
	RegisterCap, Shuffles, Float64 bool
	// FlushesSubnormals says that fp32 arithmetic may take a subnormal for zero.
	FlushesSubnormals bool

	// Timer names the clock, if a row should say which it was. TimerError is how far one reading may be off.
	// If that is set, a sample has as many launches as it takes to make that small.
	Timer      string
	TimerError time.Duration
	// TimerIsBiased says that its errors all add to a time, as waiting does, so that they do not average out.
	TimerIsBiased bool

	// Caveats are sentences to show beside any result from this device.
	Caveats []string
}

// SMLimits are what the blocks on one SM share. All are 0 where unknown.
type SMLimits struct {
	Blocks, Registers, SharedBytes int
	// SharedReserveBytes is what the driver takes for each block.
	SharedReserveBytes int
}

// Identity is the same for devices whose results are interchangeable. Stored fingerprints depend on its form.
func (info Info) Identity() string {
	identity := fmt.Sprintf("%q with %d units", []string{info.Name, info.Vendor, info.Driver, info.Compiler, info.PowerMode}, info.SMs)
	if info.IsCPU || info.MemoryBytes == 0 {
		return identity
	}
	// Cards of one name come with memory of different sizes and speeds, and ECC takes some of both.
	return fmt.Sprintf("%s and %.0f GiB", identity, float64(info.MemoryBytes)/(1<<30))
}

// A Device is an open device. Each call returns when its work is done.
type Device interface {
	// Compile does the slow part of a build. Its result suits Load on an
	// identical device in another process, so that compiles overlap measurements.
	// For a language with a compiler of its own, that is [compiler.Result.Pack]. One
	// of the two rejects a kernel whose types are not those of the request's Arguments.
	Compile(source compiler.Request) ([]byte, error)
	Load(source compiler.Request, compiled []byte) (Kernel, error)
	Allocate(bytes int64) (Buffer, error)
	// FlushCache evicts what the last launch left in the last-level cache, and leaves no dirty lines there.
	FlushCache() error
	Sensors() Sensors
}

// A Kernel is a loaded kernel.
type Kernel interface {
	// Resources counts the dynamic shared memory too. What the driver does not report is kernel.Unknown.
	Resources(block [3]int, sharedBytes int) (kernel.Resources, error)
	// Run launches once, and returns the time by the device's clock.
	Run(launch Launch) (time.Duration, error)
	Release()
}

// An OccupancyCalculator is a kernel whose driver says how many of its blocks fit on an SM.
type OccupancyCalculator interface {
	BlocksPerSM(block [3]int, sharedBytes int) (int, error)
}

// A Launch is the geometry and arguments of one run.
type Launch struct {
	Grid, Block [3]int // the grid is in blocks
	// Cluster is zeros, but for CUDA.
	Cluster     [3]int
	SharedBytes int // dynamic
	Args        []Arg
	// Constants holds the contents of each of the source's Symbols.
	Constants map[string][]byte
}

// An Arg is a view of a buffer or, if it has none, a scalar's bytes.
type Arg struct {
	View
	Scalar []byte
	// InStruct says that this is no parameter, but a pointer at StructOffset within the last one.
	InStruct     bool
	StructOffset int
	// TensorMap, if set, describes the view, and stands there in place of the pointer.
	TensorMap *kernel.TensorMap
}

// A View is the part of a buffer that a kernel is given. The rest is its guard bands,
// so its Offset is a multiple of 64 KiB, which suits every API.
type View struct {
	Buffer        Buffer
	Offset, Bytes int64
}

// A Buffer is device memory. Offsets and lengths are multiples of 4.
type Buffer interface {
	Write(offset int64, data []byte) error
	Read(offset int64, into []byte) error
	Release()
}

// Sensors is a device's state now. What it cannot tell is nil.
type Sensors struct {
	ClockMHz, TemperatureC *float64
}

// A Meter is a device that may count its energy. That is slow to read, so it is no part of its Sensors.
type Meter interface {
	// EnergyJ counts up from some moment in the past. It is nil if unknown.
	EnergyJ() *float64
}

// A Repeater is a kernel that can be launched back to back, with no wait for the host between launches.
type Repeater interface {
	// Repeat returns the time of all the launches together. With none, it does all the rest of a Run.
	Repeat(launch Launch, launches int) (time.Duration, error)
}
