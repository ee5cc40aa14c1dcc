package store

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const (
	// clusterFolder holds what clients and workers tell each other. No result depends on it.
	clusterFolder    = "cluster"
	activeRunsFolder = clusterFolder + "/wanted" // as format 1 names it
	endingsFolder    = "endings"
	runName          = "run.json"
)

// The states in which a user can leave an unfinished sweep. Both can be resumed.
const (
	StatePaused    State = "paused"
	StateCancelled State = "cancelled"
)

// A Run is one start of a sweep's workflow.
type Run struct {
	// Token tells this run's task queues from those of the sweep's other runs.
	Token string `json:"token"`
	// Execution is Temporal's id for this run of the workflow.
	Execution string `json:"execution"`
	// Protocol is the version of the workflows that it was started for.
	Protocol  int       `json:"protocol"`
	Started   time.Time `json:"started"`
	Address   string    `json:"address"`
	Namespace string    `json:"namespace"`
	// Private marks a run whose server and only worker are in the process that holds the lock.
	Private bool `json:"private,omitempty"`
	// Served marks a run on the server of `warpsweep serve`.
	Served   bool      `json:"served,omitempty"`
	Deadline time.Time `json:"deadline,omitzero"`
	Webhook  string    `json:"webhook,omitempty"`
	// RetryFailed says that it also evaluates the points whose rows are not ok.
	RetryFailed bool `json:"retry_failed,omitempty"`
	// Refresh says that a finished target starts afresh if the workers now have only another version of its device.
	Refresh bool `json:"refresh,omitempty"`
	// Timeout, unless it is 0, replaces the sweep's time limit for one point.
	Timeout time.Duration `json:"timeout_ns,omitempty"`
	// Crashes counts the private runs, just before this one, that never recorded an ending.
	Crashes int `json:"crashes,omitempty"`
	// Workers is about how many the store had when the run began, so that they can spread their first requests.
	Workers int `json:"workers,omitempty"`
	// Place is where the store was when the run began.
	Place Place `json:"place,omitzero"`
	// Branch, unless it is 0, tells the workflow's id from one that a copy of the store is using.
	Branch int `json:"branch,omitempty"`
	// Copied marks a run that was open when this store was copied from its own. Here it counts as stopped.
	Copied bool `json:"-"`
	// Ending is nil while the run is open.
	Ending *Ending `json:"-"`
}

// An Ending says how a run ended.
type Ending struct {
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"`
	// Fault marks a stop that nobody asked for.
	Fault bool `json:"fault,omitempty"`
}

// Shared says whether the run is open and left to workers.
func (r Run) Shared() bool { return r.Token != "" && r.Ending == nil && !r.Private }

// PutRun records the sweep's latest run, and asks the store's workers to serve it unless it is private.
func (sw *Sweep) PutRun(ctx context.Context, run Run) error {
	if err := replaceRecord(ctx, sw.store.blobs, sw.key(runName), run); err != nil {
		return err
	}
	if err := sw.store.noteChange(ctx, sw.ID); err != nil || run.Private {
		return err
	}
	_, err := sw.store.blobs.PutIfAbsent(ctx, activeRunKey(ActiveRun{sw.ID, run.Token}), nil)
	return err
}

// Run returns the sweep's latest run, which is zero if there is none or its record is damaged.
func (sw *Sweep) Run(ctx context.Context) (run Run, err error) {
	if found, err := findRecord(ctx, sw.store.blobs, sw.key(runName), &run); !found {
		return Run{}, err
	}
	var ending Ending
	found, err := findRecord(ctx, sw.store.blobs, sw.endingKey(run.Token), &ending)
	if found {
		run.Ending = &ending
	}
	if found || err != nil || run.Place == (Place{}) {
		return run, err
	}
	here, err := sw.store.Place(ctx)
	if err == nil && here.isCopyOf(run.Place) {
		run.Copied = true
		run.Ending = &Ending{State: StateStopped, Reason: "this store is a copy, and the run belongs to the original"}
	}
	return run, err
}

// EndRun records how a run ended, and releases its workers. Only the first ending is kept.
func (sw *Sweep) EndRun(ctx context.Context, token string, ending Ending) (first bool, err error) {
	first, err = putRecord(ctx, sw.store.blobs, sw.endingKey(token), ending)
	if err != nil {
		return false, fmt.Errorf("recording the end of the run: %w", err)
	}
	return first, sw.store.Deactivate(ctx, ActiveRun{sw.ID, token})
}

func (sw *Sweep) endingKey(token string) string { return sw.key(endingsFolder, token+recordSuffix) }

// RunState is the state of the sweep if it has points left.
func (sw *Sweep) RunState(ctx context.Context) State {
	run, _ := sw.Run(ctx) // the rows can be read without it
	holder, _ := sw.store.Holder()
	switch {
	case run.Shared() || holder.SweepID == sw.ID:
		return StateRunning
	case run.Ending != nil && run.Ending.State != StateFinished:
		return run.Ending.State
	}
	return StateStopped
}

// HasEnded says whether an ending is recorded for one of the sweep's runs, the latest or not.
func (sw *Sweep) HasEnded(ctx context.Context, token string) (bool, error) {
	return findRecord(ctx, sw.store.blobs, sw.endingKey(token), &Ending{})
}

// ActiveRun names a run that needs workers.
type ActiveRun struct{ Sweep, Token string }

func activeRunKey(w ActiveRun) string { return activeRunsFolder + "/" + w.Sweep + "." + w.Token }

// ActiveRuns lists the runs that need workers, in one request.
func (s *Store) ActiveRuns(ctx context.Context) ([]ActiveRun, error) {
	entries, err := s.blobs.List(ctx, activeRunsFolder)
	var runs []ActiveRun
	for _, e := range entries {
		if id, token, found := strings.Cut(e.Name, "."); found && isHex(id, idLength) {
			runs = append(runs, ActiveRun{id, token})
		}
	}
	return runs, err
}

// Deactivate tells workers that a run no longer needs them.
func (s *Store) Deactivate(ctx context.Context, w ActiveRun) error {
	return s.blobs.Delete(ctx, activeRunKey(w))
}
