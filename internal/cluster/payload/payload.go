// Package payload defines the messages between workflows and activities.
//
// Payloads hold ids, counts and ranges, and never rows, source, commands or
// URLs. A worker looks the ids up in its own store, so histories stay small,
// and reaching Temporal's port is not enough to run code on a worker.
package payload

import (
	"fmt"
	"time"
)

// Protocol rises with a change to the workflows or payloads that a running workflow would not
// survive, and that workflow.GetVersion cannot guard. A worker serves only runs of its own protocol.
const Protocol = 1

// The names under which workflows, activities and signals are known.
const (
	SweepWorkflow  = "Sweep"
	TargetWorkflow = "Target"
	BundleWorkflow = "Bundle"

	PlanActivity     = "Plan"
	EvaluateActivity = "Evaluate"
	ProposeActivity  = "Propose"
	ConfirmActivity  = "Confirm"
	FinishActivity   = "Finish"
	NotifyActivity   = "Notify"

	PauseSignal = "pause"
	// DeadlineSignal carries the time at which the sweep is now to stop.
	DeadlineSignal = "deadline"
)

// PermanentFault is the type of an activity's error that retrying cannot fix,
// such as a read-only store.
const PermanentFault = "LastingFault"

// ListLost is the type of the error of a batch whose work list is missing or damaged.
const ListLost = "ListLost"

// IDPrefix begins every workflow id and task queue.
const IDPrefix = "warpsweep/"

// A Ref names one run of a sweep in a store.
type Ref struct {
	Store string `json:"store"` // the store's UUID
	Sweep string `json:"sweep"`
	Run   string `json:"run"`
}

// WorkflowID is the id of the sweep's workflow, in whichever run.
func (r Ref) WorkflowID() string { return IDPrefix + r.Store + "/" + r.Sweep }

// Queue is the task queue of the workflows, and of the activities that need
// only the store. Each run has its own, and so never gets an earlier run's tasks.
func (r Ref) Queue() string { return r.WorkflowID() + "/" + r.Run }

// TargetQueue is a target's task queue. Only workers that would give the same results poll it.
// A cluster on MySQL has room for about 250 bytes, of which a fingerprint may take 160.
func (r Ref) TargetQueue(target int, fingerprint string) string {
	return fmt.Sprintf("%s/%d/%s", r.Queue(), target, fingerprint)
}

// Options holds the settings of a run, which apply to each target.
type Options struct {
	RetryFailed bool `json:"retry_failed,omitempty"`
	// Attended says that a user is watching, so a PermanentFault ends the run instead of being retried.
	Attended bool `json:"attended,omitempty"`
	// HeartbeatTimeout is how long a worker may miss heartbeats before its work is given to another.
	HeartbeatTimeout time.Duration `json:"silence_ns"`
	// IsolateFirst is how many points, from the start of the list, to evaluate in isolation, since they may have crashed earlier runs.
	IsolateFirst int `json:"suspects,omitempty"`
}

// A Target names one of a sweep's targets.
type Target struct {
	Position int `json:"position"` // in the sweep's list of targets
	// Searched says that its points are proposed step by step.
	Searched bool `json:"searched,omitempty"`
	// Prior says that its rows guide the searched targets, which wait for it.
	Prior bool `json:"prior,omitempty"`
}

// Sweep is the input of the sweep workflow.
type Sweep struct {
	Ref
	Options
	Targets  []Target  `json:"targets"`
	Deadline time.Time `json:"deadline,omitzero"`
}

// An Ending is why the sweep workflow ended, if not for a fault.
type Ending string

// The endings.
const (
	Finished  Ending = "finished"
	Paused    Ending = "paused"
	Cancelled Ending = "cancelled"
	OutOfTime Ending = "out of time"
	// Partial says that only targets that were left out of the run lack rows.
	Partial Ending = "partial"
)

// Plan asks for a list of the points that a target has still to evaluate.
type Plan struct {
	Target      int  `json:"target"`
	RetryFailed bool `json:"retry_failed,omitempty"`
}

// Planned is the answer to a Plan.
type Planned struct {
	List        List   `json:"list"`
	Fingerprint string `json:"fingerprint"`
	// Slots is how many batches all the target's workers evaluate at once.
	Slots int `json:"slots"`
	// Workers is how many the store has, whatever they serve.
	Workers int `json:"workers,omitempty"`
	// Settled says that there is nothing to evaluate, to propose or to measure again.
	Settled bool `json:"settled,omitempty"`
}

// A List is an immutable list of points in the store.
type List struct {
	ID     string `json:"id,omitempty"` // empty if there are no points
	Points int    `json:"points"`
	// Round is the round of the list's rows. It is above 0 if they replace failed ones.
	Round int `json:"round,omitempty"`
}

// A Range is the positions of a list from From up to, but not including, To.
type Range struct {
	From int `json:"from"`
	To   int `json:"to"`
	// Losses counts the workers that stopped heartbeating while they held these points.
	Losses int `json:"losses,omitempty"`
}

// Len is the number of positions.
func (r Range) Len() int { return r.To - r.From }

// Work is the input of the target workflow.
type Work struct {
	Ref
	Options
	Target Target `json:"target"`
	// Cursor is nil until the workflow continues as new.
	Cursor *Cursor `json:"cursor,omitempty"`
}

// A Cursor is how far a target workflow has come through its list.
type Cursor struct {
	Planned
	Unscheduled []Range `json:"unscheduled"`
	BatchPoints int     `json:"batch_points"`
	// Busy is the sum of Stored.Busy since the last Proposal.
	Busy time.Duration `json:"busy_ns,omitempty"`
}

// A Proposal asks a search for the List of its next step. An empty one ends the search.
type Proposal struct {
	// Busy is the time that the points took since the last proposal.
	Busy time.Duration `json:"busy_ns"`
}

// A Batch asks for a range of a list to be evaluated and stored.
type Batch struct {
	List List `json:"list"`
	Range
	// Limit is the time after which no further point is begun.
	Limit time.Duration `json:"limit_ns"`
	// Isolate is for a single point that may crash workers: its worker evaluates nothing else meanwhile.
	Isolate bool `json:"alone,omitempty"`
	// CountSlots asks for Stored.Slots.
	CountSlots bool `json:"census,omitempty"`
	// Workers is as in Planned. It tells each worker how far to space its own requests.
	Workers int `json:"workers,omitempty"`
	// HeartbeatInterval, if it is longer, replaces the usual one.
	HeartbeatInterval time.Duration `json:"heartbeat_ns,omitempty"`
}

// A Bundle asks for a batch like Batch for each of its ranges. Its result has an Attempt for each.
type Bundle struct {
	Options
	Queue string `json:"queue"`
	// Number tells it from its parent's other bundles.
	Number int     `json:"number"`
	Batch  Batch   `json:"batch"`
	Ranges []Range `json:"ranges"`
}

// An Attempt is what came of scheduling a batch.
type Attempt struct {
	Stored
	// Lost says that its worker stopped heartbeating.
	Lost bool `json:"lost,omitempty"`
}

// Stored is the result of a batch.
type Stored struct {
	// Points counts from the start of the range. It is 0 if the worker was stopping.
	Points int `json:"points"`
	// Busy is the time that the points took, without any wait for a slot.
	Busy time.Duration `json:"busy_ns"`
	// Slots and Workers are as in Planned, or 0 if they were not counted.
	Slots   int `json:"slots,omitempty"`
	Workers int `json:"workers,omitempty"`
}

// Coverage is the result of trying to finish a sweep.
type Coverage struct {
	// Gaps holds the position of each target that lacks rows. With none, the sweep is finished.
	Gaps []int `json:"gaps,omitempty"`
}
