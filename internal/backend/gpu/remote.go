package gpu

import (
	"context"
	"errors"
	"time"
)

// ErrGone says that a remote device left during a call. No point is to blame.
var ErrGone = errors.New("the device has left")

// ErrAbsent says that a remote device has not come back.
var ErrAbsent = errors.New("no device is ready")

// A Remote has devices that come and go, each in a program of its own, as a browser's are.
// No native code runs here for them, so they need no child process. It is safe for concurrent use.
type Remote interface {
	// Devices lists those that are here now. With none, its error gives the remedy.
	Devices() ([]Info, error)
	// Take waits for an idle device that is identical to this one. If none has been here for a while, its error wraps [ErrAbsent].
	Take(ctx context.Context, device Info) (Link, error)
}

// A Link is the sole use of a remote device, until Release. Links to one device are equal for as long as it stays.
type Link interface {
	// Open returns a device that outlasts the link. It may be closed at any time, but used only with a link.
	Open() (device Device, closeDevice func(), err error)
	// Machine is the same for devices that may disturb each other, and empty for those on this host.
	Machine() string
	// Announce shows the device's owner the point that it is running, and later the result too.
	Announce(point, result string)
	// Answers reports whether the connection works, however busy the device is.
	Answers() bool
	// TransferTime counts up while data is on its way.
	TransferTime() time.Duration
	// Gone is closed once the device has left.
	Gone() <-chan struct{}
	// Drop makes the device leave, which ends the call in progress. It joins again once it works.
	// Reset does so for every device of its machine.
	Drop()
	Reset()
	Release()
}

// A Protector is a kernel whose API keeps it from writing to some arguments, which then need not be read back.
type Protector interface {
	IsReadOnly(position int) bool
}

// A Boundable is a kernel whose device may have no way to stop it, not even a reset by the system.
type Boundable interface {
	// Bounded returns nil if the kernel has no loops, or they cannot be bounded.
	Bounded() (Bounded, error)
}

// A Bounded is a copy of a kernel whose loops give up.
type Bounded interface {
	// Try launches once, and reports whether every loop ended by itself within so many trips.
	Try(launch Launch, trips uint32) (ended bool, took time.Duration, err error)
	Release()
}
