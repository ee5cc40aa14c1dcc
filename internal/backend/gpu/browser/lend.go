package browser

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/coder/websocket"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
)

// A page can join only one process. So that `calibrate` and `validate` can use a page that has joined a server, the server
// lends it: it takes the page as a sweep would, and relays its messages. To the borrower, that connection is a page.

const (
	keyHeader     = "Warpsweep-Key"
	machineHeader = "Warpsweep-Machine"
	borrowPause   = 200 * time.Millisecond
)

// A lender listens on loopback, with a key that pages never see.
type lender struct{ key, link string }

func (l lender) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !sameSecret(r.Header.Get(keyHeader), l.key) {
		http.Error(w, "wrong key", http.StatusForbidden)
		return
	}
	if r.URL.Path == "/link" {
		_, _ = io.WriteString(w, l.link)
		return
	}
	p, err := takeNamed(r.Context(), r.FormValue("api"), r.FormValue("device"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	defer joined.release(p)
	defer p.end() // which frees what the borrower made there
	w.Header().Set(machineHeader, p.machine)
	if borrower, err := websocket.Accept(w, r, nil); err == nil {
		relay(p, borrower)
	}
}

// bareDriver can name an API's devices, which is all that lending needs.
func bareDriver(api string) *Driver { return &Driver{Name: api, Describe: func(About, *gpu.Info) {}} }

func takeNamed(ctx context.Context, api, device string) (*page, error) {
	d := bareDriver(api)
	infos, err := d.Devices()
	if err != nil {
		return nil, err
	}
	chosen, err := gpu.Choose(infos, device)
	if err != nil {
		return nil, err
	}
	if err := CheckVisible(infos[chosen[0]].Address); err != nil {
		return nil, err
	}
	return joined.take(ctx, func(p *page) bool { return d.has(p, infos[chosen[0]]) })
}

func relay(p *page, borrower *websocket.Conn) {
	defer func() { _ = borrower.CloseNow() }()
	borrower.SetReadLimit(-1) // it has the key
	go func() {
		defer p.end()
		for {
			_, message, err := borrower.Read(p.open)
			if err != nil || p.write(message) != nil {
				return
			}
		}
	}()
	message, err := encode(p.hello, nil)
	for err == nil && borrower.Write(p.open, websocket.MessageBinary, message) == nil {
		select {
		case message = <-p.replies:
		case <-p.open.Done():
			return
		}
	}
}

// Borrow keeps one page with a device borrowed from a server of the folder, until ctx ends. It returns the link
// of the first such server, or "" if none is running. The api is such as "webgpu", and device is as for [gpu.Choose].
func Borrow(ctx context.Context, folder, api, device string) (link string) {
	for _, server := range runningStates(folder) {
		if link = server.askForLink(ctx); link != "" {
			break
		}
	}
	if link == "" {
		return ""
	}
	joined.expectPages(ctx)
	go func() {
		for alive := true; alive; alive = sleep(ctx, borrowPause) {
			for _, server := range runningStates(folder) {
				p, err := server.borrow(ctx, api, device)
				if err != nil {
					continue
				}
				device = bareDriver(api).infoOf(p).Address // the next page must be like this one
				stop := context.AfterFunc(ctx, p.end)
				joined.keep(p)
				stop()
			}
		}
	}()
	return link
}

func (s state) header() http.Header { return http.Header{keyHeader: {s.LenderKey}} }

func (s state) askForLink(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, helloTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.Lender+"/link", nil)
	if err != nil {
		return ""
	}
	request.Header = s.header()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer func() { _ = response.Body.Close() }()
	link, err := io.ReadAll(io.LimitReader(response.Body, maxHeaderBytes))
	if err != nil || response.StatusCode != http.StatusOK {
		return ""
	}
	return string(link)
}

func (s state) borrow(ctx context.Context, api, device string) (*page, error) {
	query := url.Values{"api": {api}, "device": {device}}
	//nolint:bodyclose // the library does
	socket, response, err := websocket.Dial(ctx, "ws://"+s.Lender+"/borrow?"+query.Encode(), &websocket.DialOptions{HTTPHeader: s.header()})
	if err != nil {
		if response != nil && response.StatusCode == http.StatusConflict {
			why, _ := io.ReadAll(response.Body)
			joined.update(func() { joined.refusal = errors.New(Printable(string(why))) })
		}
		return nil, err
	}
	said, err := readHello(ctx, socket)
	if err != nil {
		return nil, errors.Join(err, socket.CloseNow())
	}
	return newPage(socket, said, response.Header.Get(machineHeader)), nil
}
