package browser

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/host/child"
)

const (
	pingInterval = 3 * time.Second
	// silenceLimit is how long a page may neither answer a ping nor take a message. It allows for a payload on slow Wi-Fi.
	silenceLimit = 20 * time.Second
)

// A page is one connection. Only whoever has taken it may call it.
type page struct {
	socket *websocket.Conn
	hello  hello
	// machine is the same for pages that may share a GPU, and empty for those on this host.
	machine    string
	replies    chan []byte
	transferNS atomic.Int64
	// open ends with the connection.
	open context.Context
	end  context.CancelFunc
}

func newPage(socket *websocket.Conn, h hello, machine string) *page {
	socket.SetReadLimit(lengthBytes + maxHeaderBytes + MaxPayloadBytes)
	p := &page{socket: socket, hello: h, machine: machine, replies: make(chan []byte, 1)}
	p.open, p.end = context.WithCancel(context.Background())
	return p
}

// receive returns when the connection has ended, or the page has sent more than was asked for.
func (p *page) receive() {
	defer func() { _ = p.socket.CloseNow() }()
	defer p.end()
	go func() {
		defer p.end()
		for alive := true; alive; {
			alive = sleep(p.open, pingInterval) && p.answers()
		}
	}()
	for {
		message, err := p.read()
		if err != nil {
			return
		}
		if len(message) == 0 {
			continue
		}
		select {
		case p.replies <- message:
		default:
			return
		}
	}
}

func (p *page) read() ([]byte, error) {
	_, r, err := p.socket.Reader(p.open)
	if err != nil {
		return nil, err
	}
	defer p.countTransfer(time.Now())
	var message bytes.Buffer
	_, err = message.ReadFrom(r)
	return message.Bytes(), err
}

func (p *page) countTransfer(began time.Time) { p.transferNS.Add(int64(time.Since(began))) }

// answers is true even while the page's script is busy, since the browser itself answers a ping.
func (p *page) answers() bool {
	silent, stop := child.After(silenceLimit)
	defer stop()
	answered := make(chan error, 1)
	go func() { answered <- p.socket.Ping(p.open) }()
	select {
	case err := <-answered:
		return err == nil
	case <-silent:
		return false
	}
}

// write sends small frames, so that a ping need not wait behind a large one.
func (p *page) write(message []byte) error {
	const frameBytes = 256 << 10
	defer p.countTransfer(time.Now())
	w, err := p.socket.Writer(p.open, websocket.MessageBinary)
	for frame := range slices.Chunk(message, frameBytes) {
		if err == nil {
			_, err = w.Write(frame)
		}
	}
	if err != nil || w.Close() != nil {
		p.end()
		return gpu.ErrGone
	}
	return nil
}

func (p *page) send(r request, payload []byte) error {
	message, err := encode(r, payload)
	if err != nil {
		return err
	}
	return p.write(message)
}

// A link is a page as one API has it.
type link struct {
	*page
	driver *Driver
}

func (l link) Open() (gpu.Device, func(), error) {
	c := conn{l.page, rand.Text()}
	if err := c.Call("open", l.driver.Name, nil, nil, nil); err != nil {
		l.end()                                                 // no point has a part in this, so the page must test its GPU again
		return nil, nil, fmt.Errorf("%w: %v", gpu.ErrGone, err) //nolint:errorlint // it must not count as a point's failure
	}
	closeDevice := func() { _ = c.Send("close", nil, nil) } // a page that has gone has closed it
	return l.driver.Open(c, l.hello.APIs[l.driver.Name], l.driver.infoOf(l.page)), closeDevice, nil
}

func (l link) Machine() string             { return l.machine }
func (l link) Gone() <-chan struct{}       { return l.open.Done() }
func (l link) Answers() bool               { return l.answers() }
func (l link) TransferTime() time.Duration { return time.Duration(l.transferNS.Load()) }
func (l link) Release()                    { joined.release(l.page) }
func (l link) Drop()                       { l.end() }

// Reset ends the machine's other pages too, whose GPU may be the one that hangs.
func (l link) Reset() {
	for _, p := range joined.list() {
		if p.machine == l.machine {
			p.end()
		}
	}
}

func (l link) Announce(point, result string) {
	_ = l.send(request{Method: "show", Args: map[string]string{"text": point, "result": result}}, nil) // the next call finds a page that has gone
}

// A conn is a device that is open on a page.
type conn struct {
	*page
	device string
}

func (c conn) Send(method string, args any, payload []byte) error {
	return c.send(request{Device: c.device, Method: method, Args: args}, payload)
}

func (c conn) Call(method string, args any, payload []byte, result any, into []byte) error {
	if err := c.send(request{Device: c.device, Method: method, Args: args, Reply: true}, payload); err != nil {
		return err
	}
	var message []byte
	select {
	case message = <-c.replies:
	case <-c.open.Done():
		return gpu.ErrGone
	}
	var answer reply
	data, err := decode(message, &answer)
	if err == nil && answer.Status != "" {
		return answer.err()
	}
	if err != nil || len(data) != len(into) || result != nil && json.Unmarshal(answer.Value, result) != nil {
		c.end()
		return fmt.Errorf("%w, in reply to %s", errMalformed, method)
	}
	copy(into, data)
	return nil
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
