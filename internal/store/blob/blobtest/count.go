package blobtest

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
)

// A CountingProxy is an [S3Server] that notes each request.
type CountingProxy struct {
	*S3Server

	mu       sync.Mutex
	requests []string
}

// Counting returns a proxy for the server, which ends with the test.
func (s *S3Server) Counting(t testing.TB) *CountingProxy {
	target, err := url.Parse(s.Endpoint)
	testenv.Must(t, err)
	p, forward := &CountingProxy{}, httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := r.Method + " " + r.URL.Path
		if query := r.URL.Query(); query.Has("list-type") {
			request = "LIST " + query.Get("prefix")
		}
		p.mu.Lock()
		p.requests = append(p.requests, request)
		p.mu.Unlock()
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	p.S3Server = &S3Server{Endpoint: front.URL, dir: s.dir}
	return p
}

// Take returns the requests since the last call, each as its method, or LIST, and its path.
func (p *CountingProxy) Take() (requests []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests, p.requests = p.requests, nil
	return requests
}
