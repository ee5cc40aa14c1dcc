package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/warpsweep/warpsweep/internal/report"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/store"
)

// Path is where [Handler] is to be mounted.
const Path = "/sweeps/"

const (
	// So many sweeps' pages are kept between requests.
	maxKept = 4
	// The answers of a live page get so long in the simulator.
	liveExplainFor = 5 * time.Second
)

type live struct {
	store *store.Store
	list  paced

	mu    sync.Mutex
	pages []*livePage // the one last asked for is last
	// explaining has room for one point, since explaining it takes every core.
	explaining chan struct{}
}

type livePage struct {
	id string
	// The status is apart, since it changes when no row does, and must not wait for the page.
	page, status paced
}

// Handler serves the list of a store's sweeps, and each sweep's page as its rows arrive. It takes only GET and HEAD.
func Handler(s *store.Store) http.Handler {
	l := &live{store: s, explaining: make(chan struct{}, 1)}
	policy := policy() + "; connect-src 'self'"
	mux := http.NewServeMux()
	route := func(pattern, contentType string, serve func(http.ResponseWriter, *http.Request) error) {
		mux.HandleFunc("GET "+Path+pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", contentType+"; charset=utf-8")
			w.Header().Set("Content-Security-Policy", policy+"; frame-ancestors 'none'")
			w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Cache-Control", "no-cache")
			switch err := serve(w, r); {
			case errors.Is(err, fs.ErrNotExist), errors.As(err, new(store.InputError)):
				http.Error(w, err.Error(), http.StatusNotFound)
			case err != nil:
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
	route("{$}", "text/html", func(w http.ResponseWriter, _ *http.Request) error {
		return writeHTML(w, policy, "Sweeps", boot{ListURL: "./data/list"})
	})
	route("{sweep}", "text/html", func(w http.ResponseWriter, r *http.Request) error {
		sw, err := s.Find(r.Context(), r.PathValue("sweep"))
		if err != nil {
			return err
		}
		return writeHTML(w, policy, sw.Spec.Name, boot{PageURL: "./data/pages/" + sw.ID, StatusURL: "./data/status/" + sw.ID})
	})
	route("data/list", "application/json", l.serveList)
	route("data/pages/{id}", "application/json", l.servePage)
	route("data/status/{id}", "application/json", l.serveStatus)
	route("data/pages/{id}/{point}", "application/json", servePoint(l, (*Page).explainRow))
	route("data/pages/{id}/{point}/check", "application/json", servePoint(l, (*Page).checkRow))
	return RefuseRebinding(mux)
}

func (l *live) serveList(w http.ResponseWriter, r *http.Request) error {
	current, err := l.list.get(func(any) (any, error) {
		sweeps, unreadable, err := l.store.Sweeps(r.Context())
		list := struct {
			Sweeps []report.Status `json:"sweeps"`
			Errors []string        `json:"errors"`
		}{[]report.Status{}, []string{}}
		for _, sw := range sweeps {
			if status, err := report.StatusOf(r.Context(), sw); err != nil {
				unreadable = append(unreadable, fmt.Errorf("sweep %s: %w", sw.ID, err))
			} else {
				list.Sweeps = append(list.Sweeps, status)
			}
		}
		for _, err := range unreadable {
			list.Errors = append(list.Errors, err.Error())
		}
		return &list, errors.Join(err, r.Context().Err())
	})
	if err == nil {
		current.serve(w, r)
	}
	return err
}

func (l *live) servePage(w http.ResponseWriter, r *http.Request) error {
	current, err := l.page(r.Context(), r.PathValue("id"))
	if err == nil {
		current.serve(w, r)
	}
	return err
}

func (l *live) serveStatus(w http.ResponseWriter, r *http.Request) error {
	sw, err := l.store.Sweep(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	current, err := l.kept(sw.ID).status.get(func(any) (any, error) {
		status, err := report.StatusOf(r.Context(), sw)
		return &status, err
	})
	if err == nil {
		current.serve(w, r)
	}
	return err
}

// servePoint answers with what the simulator finds of a point.
func servePoint[T any](l *live, simulate func(*Page, context.Context, int) (T, error)) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		current, err := l.page(r.Context(), r.PathValue("id"))
		if err != nil {
			return err
		}
		p := current.value.(*Page)
		row := slices.Index(p.IDs, r.PathValue("point"))
		if row < 0 {
			return fmt.Errorf("the page has no such point now: %w", fs.ErrNotExist)
		}
		select {
		case l.explaining <- struct{}{}:
			defer func() { <-l.explaining }()
		case <-r.Context().Done():
			return r.Context().Err()
		}
		found, err := simulate(p, r.Context(), row)
		if err != nil {
			return err
		}
		return json.NewEncoder(w).Encode(found)
	}
}

// page builds a sweep's page again only if its rows or its state have changed.
func (l *live) page(ctx context.Context, id string) (version, error) {
	sw, err := l.store.Sweep(ctx, id)
	if err != nil {
		return version{}, err
	}
	return l.kept(id).page.get(func(last any) (built any, err error) {
		if p, had := last.(*Page); had {
			if progress, err := sw.Progress(ctx); err != nil || reflect.DeepEqual(progress, p.survey.Snapshot.Progress) {
				return p, err
			}
		}
		err = survey.With(ctx, sw, survey.Flags{}, func(v *survey.Survey) (err error) {
			built, err = Build(ctx, v, Options{ExplainFor: liveExplainFor, onDemand: true})
			return err
		})
		return built, err
	})
}

func (l *live) kept(id string) *livePage {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := &livePage{id: id}
	if at := slices.IndexFunc(l.pages, func(p *livePage) bool { return p.id == id }); at >= 0 {
		p = l.pages[at]
		l.pages = slices.Delete(l.pages, at, at+1)
	}
	l.pages = append(slices.Delete(l.pages, 0, max(len(l.pages)+1-maxKept, 0)), p)
	return p
}
