package browser

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"runtime"
	"time"

	"github.com/coder/websocket"
)

const (
	helloTimeout = 10 * time.Second
	// The page's script has these codes too.
	closeWrongToken   websocket.StatusCode = 4001
	closeOtherVersion websocket.StatusCode = 4002
)

// A handler serves the page and its socket, and nothing else: it has no way to reach a store or a sweep.
type handler struct {
	token string
	// origins are those that a proxy may serve the page from.
	origins []string
	log     *slog.Logger
	// open ends when the server closes.
	open context.Context
}

// Handler lets pages that have the token join this process, until ctx ends.
func Handler(ctx context.Context, token string, log *slog.Logger, origins ...string) http.Handler {
	joined.expectPages(ctx)
	h, mux := &handler{token, origins, log, ctx}, http.NewServeMux()
	mux.HandleFunc("GET /", serveFile)
	mux.HandleFunc("GET /socket", h.join)
	return mux
}

func sameSecret(given, want string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(want)) == 1
}

func (h *handler) join(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: h.origins}) // which refuses another site's page
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	limited, cancel := context.WithTimeout(h.open, helloTimeout)
	defer cancel()
	said, err := readHello(limited, socket)
	_, version := site()
	switch {
	case err != nil:
	case !sameSecret(said.Token, h.token):
		_ = socket.Close(closeWrongToken, "wrong token")
	case said.Version != version:
		_ = socket.Close(closeOtherVersion, "another version")
	case len(joined.list()) >= maxPages:
		_ = socket.Close(websocket.StatusTryAgainLater, "too many pages")
	default:
		said.Token = ""
		h.keep(newPage(socket, said, machineOf(r.RemoteAddr, said.System)), r.RemoteAddr)
	}
}

func (h *handler) keep(p *page, address string) {
	defer context.AfterFunc(h.open, p.end)()
	log := h.log.With("browser", p.hello.Browser, "system", p.hello.System, "from", address)
	log.Info("a page joined", "hidden", p.hello.Hidden)
	_ = p.send(request{Method: "welcome"}, nil) // keep returns at once if it has gone
	joined.keep(p)
	log.Info("a page left")
}

func readHello(ctx context.Context, socket *websocket.Conn) (said hello, err error) {
	socket.SetReadLimit(lengthBytes + maxHeaderBytes)
	_, message, err := socket.Read(ctx)
	if err != nil {
		return said, err
	}
	_, err = decode(message, &said)
	said.clean()
	return said, err
}

// machineOf goes by the system too, since a phone that comes through a cable or a tunnel has a loopback address.
func machineOf(remoteAddress, system string) string {
	from, _ := netip.ParseAddrPort(remoteAddress)
	if from.Addr().IsLoopback() && system == map[string]string{"linux": "Linux", "darwin": "macOS"}[runtime.GOOS] {
		return ""
	}
	sum := sha256.Sum256([]byte(from.Addr().String() + " " + system))
	return fmt.Sprintf("browser-%x", sum[:8])
}
