package webgpu

import (
	"cmp"
	"errors"
	"runtime"
	"strings"
	"unsafe"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/sweep"
)

type device struct {
	*adapter
	device, queue handle
	// The library writes to these for as long as the process lives.
	lost, uncaptured *answer

	timer timer
	// staging is made when first needed.
	staging *buffer
	flusher
}

// pinned keeps what the library points to, since a device is never closed.
var pinned = new(runtime.Pinner)

func (a *adapter) open() (*device, error) {
	d := &device{adapter: a, lost: new(answer), uncaptured: new(answer)}
	pinned.Pin(d.lost)
	pinned.Pin(d.uncaptured)
	var features []uint32
	for _, feature := range []uint32{featureTimestamps, featureF16, featureF64, featureInt64, featureSubgroup} {
		if a.has(feature) {
			features = append(features, feature)
		}
	}
	requested := new(answer)
	a.AdapterRequestDevice(a.handle, &deviceDescriptor{
		requiredFeatureCount: uint64(len(features)), requiredFeatures: unsafe.SliceData(features), requiredLimits: &a.limits,
		deviceLostCallbackInfo:      d.lost.by(callbacks().reported),
		uncapturedErrorCallbackInfo: uncapturedErrorCallbackInfo{callback: callbacks().reported, userdata1: d.uncaptured},
	}, requested.by(callbacks().requested))
	if requested.code != statusSuccess {
		return nil, errors.New(cleanMessage(requested.message))
	}
	d.device, d.queue = requested.device, a.DeviceGetQueue(requested.device)
	if a.timestamps {
		return d, d.prepareTimer()
	}
	return d, nil
}

// Sensors has nothing to tell: WebGPU hides them all.
func (d *device) Sensors() gpu.Sensors { return gpu.Sensors{} }

// scoped makes the calls, and returns the first error that they caused. A
// validation error becomes a failure with the given status.
func (d *device) scoped(rejected sweep.Status, calls func()) error {
	caught := new(answer)
	if !d.lost.given {
		d.DevicePushErrorScope(d.device, filterOutOfMemory)
		d.DevicePushErrorScope(d.device, filterValidation)
		calls()
		exhausted := new(answer)
		d.DevicePopErrorScope(d.device, caught.by(callbacks().popped))
		d.DevicePopErrorScope(d.device, exhausted.by(callbacks().popped))
		// What could not be allocated is invalid too, so that is the cause.
		*caught, *d.uncaptured = cmp.Or(*exhausted, *caught, *d.uncaptured), answer{}
		if strings.Contains(caught.message, "Parent device is lost") { // as most calls report it, with no callback
			*d.lost = *caught
		}
	}
	switch {
	case d.lost.given:
		return &fail.Error{Status: sweep.StatusRuntimeError, Reason: "the device was lost: " + cleanMessage(d.lost.message), NeedsRestart: true}
	case !caught.given:
		return nil
	case caught.code == errorOutOfMemory:
		return fail.OutOfMemoryf("the device is out of memory: %s", cleanMessage(caught.message))
	}
	return fail.Errorf(rejected, "%s", cleanMessage(caught.message))
}

// cleanMessage drops the heading that every message has, which would hide the cause from a one-line summary.
func cleanMessage(message string) string {
	var lines []string
	for line := range strings.Lines(message) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "", trimmed == "Validation Error", trimmed == "Caused by:", strings.HasPrefix(trimmed, "In wgpu"):
		default:
			lines = append(lines, strings.TrimRight(line, " \n"))
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// encode returns valid commands, for submit.
func (d *device) encode(record func(encoder handle)) (commands handle, err error) {
	err = d.scoped(sweep.StatusInvalid, func() {
		encoder := d.DeviceCreateCommandEncoder(d.device, 0)
		defer d.CommandEncoderRelease(encoder)
		record(encoder)
		commands = d.CommandEncoderFinish(encoder, 0)
	})
	if err != nil && commands != 0 {
		d.CommandBufferRelease(commands)
	}
	return commands, err
}

// submit runs the queued writes and the commands, and waits for them. A kernel
// that hangs blocks it until the system resets the device or the process is killed.
func (d *device) submit(commands handle) {
	d.QueueSubmit(d.queue, 1, &commands)
	d.DevicePoll(d.device, 1, nil)
	d.CommandBufferRelease(commands)
}

// perform encodes and submits.
func (d *device) perform(record func(encoder handle)) error {
	commands, err := d.encode(record)
	if err == nil {
		d.submit(commands)
	}
	return err
}
