package web_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/warpsweep/warpsweep/internal/report/web"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
)

func serve(t *testing.T, s *store.Store) (url string) {
	server := httptest.NewServer(web.Handler(s))
	t.Cleanup(server.Close)
	return server.URL + web.Path
}

func TestTheLivePageFollowsASweepKeepsItsFiltersAndExplainsOnDemand(t *testing.T) {
	s := storetest.New(t)
	b := visit(t, serve(t, s))
	b.comesToShow("main", "no sweeps yet")
	sw, rows := simulated(t, s, gemv)
	must(t, sw.WriteBatch(t.Context(), 0, rows[:10]))
	b.comesToShow("main", "10 of 16 points")

	b.click("main a")
	b.comesToShow(".facts", "10 of 16 points")
	b.click(`[data-key="filter unroll=8"]`)
	must(t, sw.WriteBatch(t.Context(), 0, rows[10:]))
	b.comesToShow("#shown", "8 of 16 points")
	b.isSound()
	b.click(".headline .link")
	b.comesToShow("dialog[open]", "Findings")
}

func TestTheServerOnlyReadsAndOnlyUnderItsOwnName(t *testing.T) {
	s := storetest.New(t)
	sw, url := storetest.Finished(t, s, storetest.Spec()), serve(t, s)
	ask := func(method, path, host, tag string) *http.Response {
		request, err := http.NewRequestWithContext(t.Context(), method, url+path, nil)
		must(t, err)
		request.Host = host
		request.Header.Set("If-None-Match", tag)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		must(t, response.Body.Close())
		return response
	}
	data := "data/pages/" + sw.ID
	for _, c := range []struct {
		method, path, host, tag string
		want                    int
	}{
		{"GET", "", "", "", http.StatusOK},
		{"GET", "demo", "LocalHost:8233", "", http.StatusOK},
		{"HEAD", data, "[::1]:8233", "", http.StatusOK},
		{"GET", data, "", ask("GET", data, "", "").Header.Get("ETag"), http.StatusNotModified},
		{"GET", data, "rebound.example:8233", "", http.StatusForbidden},
		{"GET", "data/list", "localhost.example", "", http.StatusForbidden},
		{"POST", data, "", "", http.StatusMethodNotAllowed},
		{"DELETE", "demo", "", "", http.StatusMethodNotAllowed},
		{"GET", "dmeo", "", "", http.StatusNotFound},
		{"GET", "data/pages/..%2F..%2Fstore.json", "", "", http.StatusNotFound},
		{"GET", data + "/0000", "", "", http.StatusNotFound},
	} {
		if got := ask(c.method, c.path, c.host, c.tag).StatusCode; got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
