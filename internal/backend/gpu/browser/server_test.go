package browser

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
)

type testServer struct {
	*Server
	t           *testing.T
	base, token string
}

func listen(t *testing.T, options Options) testServer {
	t.Helper()
	options.Log = slog.New(slog.DiscardHandler)
	if options.Folder == "" {
		options.Folder, options.Address = t.TempDir(), "127.0.0.1:0"
	}
	s, err := Listen(t.Context(), options)
	testenv.Must(t, err)
	t.Cleanup(func() {
		s.Close()
		for len(joined.list()) > 0 {
			time.Sleep(time.Millisecond)
		}
	})
	base, token, _ := strings.Cut(s.Link, "/#token=")
	return testServer{s, t, base, token}
}

func (s testServer) goodHello(gpuName string) hello {
	_, version := site()
	return hello{Token: s.token, Version: version, Browser: "Test 1", APIs: map[string]About{"test": {Name: gpuName}}}
}

// dial plays a page, and returns the error with which it was turned away, if any.
func (s testServer) dial(said hello) (*websocket.Conn, error) {
	socket, _, err := websocket.Dial(s.t.Context(), s.base+"/socket", nil) //nolint:bodyclose // the library does
	testenv.Must(s.t, err)
	s.t.Cleanup(func() { _ = socket.CloseNow() })
	changed := Changed()
	s.say(socket, said, nil)
	if _, _, err = socket.Read(s.t.Context()); err == nil {
		<-changed
	}
	return socket, err
}

func (s testServer) say(socket *websocket.Conn, header any, payload []byte) {
	message, err := encode(header, payload)
	testenv.Must(s.t, err)
	_ = socket.Write(s.t.Context(), websocket.MessageBinary, message) // the server may hang up first
}

func (s testServer) get(path string, header http.Header) int {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.base+path, nil)
	testenv.Must(s.t, err)
	request.Header, request.Host = header, header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	testenv.Must(s.t, err)
	testenv.Must(s.t, response.Body.Close())
	return response.StatusCode
}

func TestOnlyAPageWithTheTokenAndThisVersionJoins(t *testing.T) {
	s := listen(t, Options{})
	for want, change := range map[websocket.StatusCode]func(*hello){
		closeWrongToken:               func(h *hello) { h.Token = "" },
		closeOtherVersion:             func(h *hello) { h.Version = "old" },
		websocket.StatusMessageTooBig: func(h *hello) { h.Label = strings.Repeat("x", maxHeaderBytes) },
	} {
		said := s.goodHello("GPU")
		change(&said)
		if _, err := s.dial(said); err == nil || websocket.CloseStatus(err) != want && want != websocket.StatusMessageTooBig {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if pages := Pages(); len(pages) > 0 {
		t.Errorf("%v joined", pages)
	}
	_, err := s.dial(s.goodHello("\x1b[2JBig\n" + strings.Repeat("x", 1000)))
	testenv.Must(t, err)
	if name := Pages()[0].Device; !strings.HasPrefix(name, "[2JBig x") || len(name) > maxNameRunes {
		t.Errorf("its name is %q", name)
	}
}

func TestAVerbThatWaitsFindsAPageThatIsRejoining(t *testing.T) {
	s := listen(t, Options{})
	KeepWaiting(func(error) {})
	defer joined.waiting.Store(nil)
	_, err := s.dial(s.goodHello("GPU"))
	testenv.Must(t, err)
	left := Changed()
	joined.list()[0].end()
	<-left
	found := make(chan error)
	go func() {
		_, err := bareDriver("test").Devices()
		found <- err
	}()
	_, err = s.dial(s.goodHello("GPU"))
	testenv.Must(t, errors.Join(err, <-found))
}

func TestTheServerHasOnlyThePageAndTurnsAwayOtherSites(t *testing.T) {
	s := listen(t, Options{})
	upgrade := http.Header{
		"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {"AAAAAAAAAAAAAAAAAAAAAA=="},
		"Origin": {"http://other.test"},
	}
	withToken := http.Header{keyHeader: {s.token}, "Authorization": {"Bearer " + s.token}}
	for _, c := range []struct {
		path   string
		header http.Header
		want   int
	}{
		{"/", http.Header{}, http.StatusOK},
		{"/", http.Header{"Host": {"other.test"}}, http.StatusForbidden},
		{"/socket", upgrade, http.StatusForbidden},
		{"/sweeps/", withToken, http.StatusNotFound},
		{"/borrow", withToken, http.StatusNotFound},
	} {
		if got := s.get(c.path, c.header); got != c.want {
			t.Errorf("%s with %v: got %d, want %d", c.path, c.header, got, c.want)
		}
	}
}

func TestTheLinkSurvivesARestartAndIsItsOwnersAlone(t *testing.T) {
	folder := t.TempDir()
	first := listen(t, Options{Folder: folder, Address: "127.0.0.1:0"})
	if beside := listen(t, Options{Folder: folder, Address: "127.0.0.1:0"}); beside.token == first.token {
		t.Error("two servers have one token")
	}
	lender := testServer{t: t, base: "http://" + runningStates(folder)[0].Lender}
	if got := lender.get("/link", http.Header{keyHeader: {first.token}}); got != http.StatusForbidden {
		t.Errorf("the token borrows: %d", got)
	}
	first.Close()
	if again := listen(t, Options{Folder: folder}); again.Link != first.Link || !again.IsLocal {
		t.Errorf("it was %s, and is %s", first.Link, again.Link)
	}
	if info, err := os.Stat(filepath.Join(folder, "0.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}
}

func TestBeyondLoopbackItMakesACertificateThatCanBeTrusted(t *testing.T) {
	options := Options{Folder: t.TempDir(), Address: "0.0.0.0:0"}
	s := listen(t, options)
	link, err := url.Parse(s.Link)
	testenv.Must(t, err)
	download := func(config *tls.Config) ([]byte, error) {
		client := http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
		response, err := client.Get("https://127.0.0.1:" + link.Port() + certificatePath)
		if err != nil {
			return nil, err
		}
		defer func() { _ = response.Body.Close() }()
		return io.ReadAll(response.Body)
	}
	der, err := download(&tls.Config{InsecureSkipVerify: true})
	testenv.Must(t, err)
	authority, err := x509.ParseCertificate(der)
	testenv.Must(t, err)
	trusted := x509.NewCertPool()
	trusted.AddCert(authority)
	if _, err := download(&tls.Config{RootCAs: trusted, ServerName: link.Hostname()}); err != nil || link.Scheme != "https" {
		t.Errorf("%s: %v", link, err)
	}
	s.Close()
	if again := listen(t, options); again.Fingerprint != s.Fingerprint {
		t.Error("a restart made another, which phones would have to accept again")
	}
}

func TestAGivenCertificateNamesTheLink(t *testing.T) {
	made, err := makeCertificate("lab.test")
	testenv.Must(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: made.Leaf}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: made.Key})...)
	testenv.Must(t, os.WriteFile(file, both, 0o600))
	if s := listen(t, Options{CertFile: file}); !strings.HasPrefix(s.Link, "https://lab.test:") || s.Fingerprint != "" {
		t.Errorf("got %+v", s.Server)
	}
}

func TestABorrowedPageAnswersThroughItsServer(t *testing.T) {
	folder := t.TempDir()
	if link := Borrow(t.Context(), folder, "test", ""); link != "" {
		t.Errorf("with no server, got %s", link)
	}
	s := listen(t, Options{Folder: folder, Address: "127.0.0.1:0"})
	socket, err := s.dial(s.goodHello("GPU"))
	testenv.Must(t, err)
	changed := Changed()
	if link := Borrow(t.Context(), folder, "test", "gpu"); link != s.Link {
		t.Fatalf("got %q", link)
	}
	<-changed // this process now has the page twice
	go func() {
		if _, request, err := socket.Read(t.Context()); err == nil {
			s.say(socket, reply{}, request[len(request)-4:])
		}
	}()
	echo := make([]byte, 4)
	if err := (conn{joined.list()[1], "device"}).Call("echo", nil, []byte("ping"), nil, echo); err != nil || string(echo) != "ping" {
		t.Errorf("got %q, %v", echo, err)
	}
}

// callOn joins a page, calls it for four bytes, and has it answer.
func callOn(t *testing.T, header any, payload []byte) error {
	s := listen(t, Options{})
	socket, err := s.dial(s.goodHello("GPU"))
	testenv.Must(t, err)
	c := conn{joined.list()[0], "device"}
	s.say(socket, header, payload)
	return c.Call("read", nil, nil, nil, make([]byte, 4))
}

func TestAReplyIsChecked(t *testing.T) {
	for name, c := range map[string]struct {
		header  any
		payload int
		holds   func(error) bool
	}{
		"right":          {reply{}, 4, func(err error) bool { return err == nil }},
		"short":          {reply{}, 3, func(err error) bool { return errors.Is(err, errMalformed) }},
		"no object":      {7, 4, func(err error) bool { return errors.Is(err, errMalformed) }},
		"huge":           {reply{}, 2 * MaxPayloadBytes, func(err error) bool { return errors.Is(err, gpu.ErrGone) }},
		"a lost device":  {reply{Status: statusLost}, 0, func(err error) bool { return fail.As(err) != nil && fail.As(err).NeedsRestart }},
		"another status": {reply{Status: "ok"}, 0, func(err error) bool { return err != nil && fail.As(err) == nil }},
	} {
		t.Run(name, func(t *testing.T) {
			if err := callOn(t, c.header, make([]byte, c.payload)); !c.holds(err) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestPagesShareAnIdentityOnlyIfTheirGPUIsKnownOrNamed(t *testing.T) {
	identity := func(instance, label string, about About) string {
		h := hello{Browser: "Safari 26", Instance: instance, Label: label, APIs: map[string]About{"test": about}}
		return h.info("test").Identity()
	}
	named, masked := About{Name: "Adreno 740"}, About{Name: "Apple GPU", Masked: true}
	if identity("a", "", named) != identity("b", "", named) || identity("a", "iphone-15", masked) != identity("b", "iphone-15", masked) {
		t.Error("identical devices differ")
	}
	if identity("a", "", masked) == identity("b", "", masked) || identity("a", "", named) == identity("a", "", About{Name: named.Name, Timestamps: true}) {
		t.Error("devices that may differ are taken for one")
	}
	if got, want := identity("a", "", named), `["Adreno 740" "" "Safari 26 on , timed by the page's clock" "" ""] with 0 units`; got != want {
		t.Errorf("stored fingerprints depend on %s, and it is %s", want, got)
	}
}

func TestAHiddenPageIsListedAndNeverTaken(t *testing.T) {
	s := listen(t, Options{})
	said := s.goodHello("GPU")
	said.Hidden = true
	_, err := s.dial(said)
	testenv.Must(t, err)
	d := bareDriver("test")
	infos, err := d.Devices()
	testenv.Must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := d.Take(ctx, infos[0]); !errors.Is(err, context.DeadlineExceeded) || CheckVisible(infos[0].Address) == nil {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\x17\x00\x00\x00" + `{"apis":{"a":{"x":[]}}}` + "rest"))
	f.Fuzz(func(_ *testing.T, message []byte) { // it must only not panic
		var said hello
		if _, err := decode(message, &said); err == nil {
			said.clean()
			said.info("a")
		}
	})
}
