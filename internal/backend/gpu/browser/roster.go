package browser

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
)

const (
	maxPages = 256
	// absenceLimit is how long a point waits for a page to come back, before another worker gets the chance.
	absenceLimit = 15 * time.Second
)

var (
	errNotListening = errors.New("no browser can join here; start `warpsweep serve` or `warpsweep worker` with --browsers")
	errNoPage       = errors.New("no page has joined; open the link that warpsweep printed, and keep the page in view")
	errHidden       = errors.New("the page is hidden, and a hidden page is not timed; bring it into view")
	errLeft         = errors.New("the page has left, or its GPU is not answering; look at the page, or open the link again")
)

// joined holds this process's pages. They are its devices, as those that a library finds are.
var joined = roster{taken: map[*page]bool{}, changed: make(chan struct{})}

// A roster hands each page to one user at a time, in the order that they asked.
type roster struct {
	waiting atomic.Pointer[func(why error)]

	mu      sync.Mutex
	changed chan struct{}
	servers int
	// lastChange is when a page last joined or left.
	lastChange time.Time
	// refusal is why a server would lend no page.
	refusal error
	pages   []*page
	taken   map[*page]bool
	waiters []*waiter
}

type waiter struct {
	suits func(*page) bool
	given chan *page
}

// update makes a change, and then gives idle pages to those who wait.
func (r *roster) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	r.waiters = slices.DeleteFunc(r.waiters, func(w *waiter) bool {
		at := slices.IndexFunc(r.pages, func(p *page) bool { return !r.taken[p] && !p.hello.Hidden && p.open.Err() == nil && w.suits(p) })
		if at >= 0 {
			r.taken[r.pages[at]] = true
			w.given <- r.pages[at]
		}
		return at >= 0
	})
}

// keep lists a page until its connection ends.
func (r *roster) keep(p *page) {
	r.update(func() { r.setPages(append(r.pages, p)) })
	p.receive()
	r.update(func() { r.setPages(slices.DeleteFunc(r.pages, func(other *page) bool { return other == p })) })
}

func (r *roster) setPages(pages []*page) {
	close(r.changed)
	r.pages, r.changed, r.lastChange = pages, make(chan struct{}), time.Now()
}

func (r *roster) list() []*page {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.pages), func(p *page) bool { return p.open.Err() != nil })
}

// listSettled is list, but in a process that would rather wait, a page that has just left gets the time to rejoin.
// Cancelling a call makes one leave, and what follows must not fail for that.
func (r *roster) listSettled() []*page {
	for {
		r.mu.Lock()
		changed, patience := r.changed, absenceLimit-time.Since(r.lastChange)
		if len(r.pages) > 0 { // which may be leaving
			patience = absenceLimit
		}
		r.mu.Unlock()
		if pages := r.list(); len(pages) > 0 || patience <= 0 || r.waiting.Load() == nil {
			return pages
		}
		select {
		case <-changed:
		case <-time.After(patience):
		}
	}
}

func (r *roster) expectPages(ctx context.Context) {
	r.update(func() { r.servers++ })
	context.AfterFunc(ctx, func() { r.update(func() { r.servers-- }) })
}

func (r *roster) whyEmpty() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.servers == 0 {
		return errNotListening
	}
	return cmp.Or(r.refusal, errNoPage)
}

func (r *roster) release(p *page) { r.update(func() { delete(r.taken, p) }) }

// take waits for as long as a page that suits is busy, and only for a while if none is in view.
func (r *roster) take(ctx context.Context, suits func(*page) bool) (*page, error) {
	w := &waiter{suits, make(chan *page, 1)}
	r.update(func() { r.waiters = append(r.waiters, w) })
	check := time.NewTicker(time.Second)
	defer check.Stop()
	var err error
	for lastSeen := time.Now(); err == nil; {
		select {
		case p := <-w.given:
			return p, nil
		case <-ctx.Done():
			err = ctx.Err()
			if why := r.whyAbsent(suits); why != nil { // a worker cancels the other points once one has given up
				err = absence{why, err}
			}
		case <-check.C:
			if why := r.whyAbsent(suits); why == nil {
				lastSeen = time.Now()
			} else if time.Since(lastSeen) >= absenceLimit {
				err, lastSeen = r.giveUp(why), time.Now()
			}
		}
	}
	r.update(func() {
		r.waiters = slices.DeleteFunc(r.waiters, func(other *waiter) bool { return other == w })
		if len(w.given) > 0 {
			delete(r.taken, <-w.given)
		}
	})
	return nil, err
}

// giveUp returns nil if this process would rather wait.
func (r *roster) giveUp(why error) error {
	if waiting := r.waiting.Load(); waiting != nil {
		(*waiting)(why)
		return nil
	}
	return absence{why, gpu.ErrAbsent}
}

// An absence reads the same however the wait ended, so that `status` shows it once.
type absence struct{ why, ending error }

func (a absence) Error() string   { return a.why.Error() }
func (a absence) Unwrap() []error { return []error{gpu.ErrAbsent, a.ending} }

// KeepWaiting is for a process that has no other worker to leave a point to. It is told why a page is absent, now and then.
func KeepWaiting(tell func(why error)) { joined.waiting.Store(&tell) }

// Changed returns a channel that is closed when a page next joins or leaves.
func Changed() <-chan struct{} {
	joined.mu.Lock()
	defer joined.mu.Unlock()
	return joined.changed
}

func (r *roster) whyAbsent(suits func(*page) bool) error {
	why := errLeft
	for _, p := range r.list() {
		if suits(p) && !p.hello.Hidden {
			return nil
		}
		if suits(p) {
			why = errHidden
		}
	}
	return why
}
