// Package browser makes web pages into devices. A page that opens a [Server]'s link connects by WebSocket and says what
// GPU it has. It then obeys calls, and decides nothing: guard bands, checks, sampling and recovery stay in measured.
//
// An API has two halves. Its Go half is a [Driver], whose gpu.Device makes its calls on a [Conn]. Its other half is a
// runner in the folder page, whose methods those calls reach; page/types.d.ts describes one.
//
// A connection stands for a child process. Ending it frees all that was made on the page, which then tests its
// GPU and joins again. The page ends it too when it is hidden, so no sample from a hidden tab arrives.
package browser

import (
	"context"
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
)

// A Conn reaches the device that a runner has opened on a page. Calls run there in order.
//
// The error is a *fail.Error if the method threw a Failure, and wraps [gpu.ErrGone] if the page has left.
type Conn interface {
	// Call gives a method args, as JSON, and the payload. It decodes the method's value into result, unless that is nil.
	// The method must return as many bytes as into has, which is at most [MaxPayloadBytes].
	Call(method string, args any, payload []byte, result any, into []byte) error
	// Send is Call without the wait. If the method fails, so does the next Call, and nothing runs until then.
	Send(method string, args any, payload []byte) error
}

// A Driver is the Go half of an API. It implements gpu.Remote with the pages that have joined this process.
type Driver struct {
	// Name is the runner's, such as "webgpu".
	Name string
	// Describe adds a device's limits and features to an Info that has its names and its timer.
	Describe func(about About, info *gpu.Info)
	// Open returns the device that makes its calls on conn.
	Open func(conn Conn, about About, info gpu.Info) gpu.Device
}

func (d *Driver) infoOf(p *page) gpu.Info {
	info := p.hello.info(d.Name)
	info.Address = addressOf(info)
	d.Describe(p.hello.APIs[d.Name], &info)
	return info
}

func (d *Driver) offeredBy(p *page) bool {
	about, offered := p.hello.APIs[d.Name]
	return offered && about.Problem == ""
}

func (d *Driver) has(p *page, device gpu.Info) bool {
	return d.offeredBy(p) && d.infoOf(p).Identity() == device.Identity()
}

// Devices implements gpu.Remote. Visible pages come first.
func (d *Driver) Devices() ([]gpu.Info, error) {
	var visible, hidden []gpu.Info
	all := joined.listSettled()
	for _, p := range all {
		switch {
		case !d.offeredBy(p):
		case p.hello.Hidden:
			hidden = append(hidden, d.infoOf(p))
		default:
			visible = append(visible, d.infoOf(p))
		}
	}
	if infos := slices.Concat(visible, hidden); len(infos) > 0 {
		return infos, nil
	}
	if len(all) > 0 {
		h := all[0].hello
		return nil, fmt.Errorf("no page that has joined has %s (%s on %s: %s)", d.Name, h.Browser, h.System, h.APIs[d.Name].Problem)
	}
	return nil, joined.whyEmpty()
}

// Take implements gpu.Remote.
func (d *Driver) Take(ctx context.Context, device gpu.Info) (gpu.Link, error) {
	p, err := joined.take(ctx, func(p *page) bool { return d.has(p, device) })
	if err != nil {
		return nil, fmt.Errorf("%s (%s): %w", device.Name, device.Driver, err)
	}
	return link{p, d}, nil
}
