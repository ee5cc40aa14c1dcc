package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/report/term"
	"github.com/warpsweep/warpsweep/internal/store"
)

const noWorker = "no worker serves this target"

// Activity is what a running sweep's workers say of it.
type Activity struct {
	// Rate is the points evaluated in a second, over a recent window.
	Rate float64 `json:"rate"`
	// SecondsLeft is nil while it is unknown.
	SecondsLeft *float64  `json:"seconds_left"`
	Deadline    time.Time `json:"deadline,omitzero"`
	// Workers holds those that serve some target of the sweep.
	Workers []workerStatus `json:"workers"`
	// Faults holds the infrastructure failures that are being retried, which only Temporal knows.
	Faults []string `json:"faults,omitempty"`
	// WrongStore describes workers that have another store, if a target lacks workers.
	WrongStore []string `json:"wrong_store,omitempty"`
}

type workerStatus struct {
	ID      string   `json:"id"`
	Targets []string `json:"targets"`
	Rate    float64  `json:"rate"`
	// Pages holds those of its browsers' devices that those targets can use.
	Pages []targetinfo.Page `json:"pages,omitempty"`
}

func (s *Status) addActivity(run store.Run, workers []store.Heartbeat) {
	s.Activity = &Activity{Deadline: run.Deadline, Workers: []workerStatus{}}
	for _, w := range workers {
		serving := workerStatus{ID: w.ID}
		for i, t := range s.Targets {
			if offer, _ := w.Offer(run.Token, i); offer.Slots > 0 {
				serving.Targets = append(serving.Targets, t.Target)
				serving.Pages = append(serving.Pages, pagesOf(w, t.Target, offer)...)
				if t.Done < t.Points || s.Done == s.Points {
					serving.Rate += offer.Rate
				}
			}
		}
		if serving.Targets != nil {
			s.Workers, s.Rate = append(s.Workers, serving), s.Rate+serving.Rate
		}
	}
	for i := range s.Targets {
		if t := &s.Targets[i]; !run.Private && (t.Done < t.Points || s.Done == s.Points) {
			t.Waiting = whyUnserved(workers, run.Token, i)
		}
	}
	if s.Rate > 0 && !s.LacksWorkers() {
		s.SecondsLeft = new(float64(s.Points-s.Done) / s.Rate)
	}
}

func pagesOf(w store.Heartbeat, target string, offer store.Offer) []targetinfo.Page {
	api, _ := targetinfo.Parse(target).API()
	return slices.DeleteFunc(slices.Clone(w.Pages), func(p targetinfo.Page) bool { return p.API != api || p.Device != offer.Description.Device })
}

// whyUnserved is empty if a worker serves the target, or may be about to.
func whyUnserved(workers []store.Heartbeat, token string, position int) string {
	refusers := map[string][]string{}
	rebindable := false
	for _, w := range workers {
		offer, made := w.Offer(token, position)
		if !made || offer.Slots > 0 {
			return ""
		}
		refusers[offer.Refusal] = append(refusers[offer.Refusal], w.ID)
		rebindable = rebindable || offer.Description.Fingerprint != ""
	}
	if len(workers) == 0 {
		return noWorker + ": none is running on this store; `warpsweep worker` starts one"
	}
	why := noWorker + "."
	for _, refusal := range slices.Sorted(maps.Keys(refusers)) {
		who := refusers[refusal][0]
		if others := len(refusers[refusal]) - 1; others > 0 {
			who += " and " + term.Count(others, "other")
		}
		why += fmt.Sprintf(" On %s, %s.", who, strings.TrimSuffix(refusal, "."))
	}
	if rebindable {
		why += " Start a worker that matches, or evaluate this target afresh with `warpsweep resume --rebind`."
	}
	return why
}

// LacksWorkers says whether some target is waiting for a worker.
func (s Status) LacksWorkers() bool {
	return slices.ContainsFunc(s.Targets, func(t targetStatus) bool { return t.Waiting != "" })
}

// Notes says what delays a running sweep.
func (s Status) Notes() (notes []string) {
	if s.Activity == nil {
		return nil
	}
	for _, t := range s.Targets {
		if t.Waiting != "" {
			notes = append(notes, t.Target+": "+t.Waiting)
		}
	}
	for _, worker := range s.WrongStore {
		notes = append(notes, "Wrong store? Worker "+worker+", which is not this sweep's store.")
	}
	for _, fault := range s.Faults {
		notes = append(notes, "Retrying after a fault: "+fault)
	}
	return notes
}

func (p *page) pace(a *Activity) {
	parts := []string{term.Count(len(a.Workers), "worker")}
	if a.Rate > 0 {
		parts = append(parts, rateText(a.Rate)+" points/s")
	}
	if a.SecondsLeft != nil {
		parts = append(parts, fmt.Sprintf("%v left", time.Duration(max(*a.SecondsLeft, 1))*time.Second))
	}
	if !a.Deadline.IsZero() {
		parts = append(parts, "stops at "+a.Deadline.Local().Format(time.DateTime))
	}
	p.Linef("%s", strings.Join(parts, ", "))
}

func (p *page) workers(workers []workerStatus) {
	if len(workers) == 0 {
		return
	}
	var t term.Table
	t.Columns(term.Left, "worker")
	t.Columns(term.Right, "points/s")
	t.Columns(term.Left, "serves")
	for _, w := range workers {
		t.Row(w.ID, rateText(w.Rate), strings.Join(w.Targets, ", "))
		for _, page := range w.Pages {
			t.Row("  a page", "", page.API+" on "+page.String())
		}
	}
	p.Table(t)
	p.Gap()
}

func rateText(rate float64) string {
	if rate >= 10 {
		return term.Thousands(int(rate))
	}
	return fmt.Sprintf("%.2g", rate)
}

// MarkStopped corrects the status of a sweep that is running according to the store, but not to its server.
func (s *Status) MarkStopped(reason string) {
	s.State, s.Reason, s.Activity = store.StateStopped, reason, nil
	for i := range s.Targets {
		s.Targets[i].Waiting = ""
	}
}

// SetFaults records what a running sweep is retrying, which leaves its time left unknown.
func (s *Status) SetFaults(faults []string) {
	s.Faults = faults
	if len(faults) > 0 {
		s.SecondsLeft = nil
	}
}
