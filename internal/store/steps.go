package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/warpsweep/warpsweep/internal/search"
	"github.com/warpsweep/warpsweep/internal/search/prior"
	"github.com/warpsweep/warpsweep/sweep"
)

const stepsFolder = "steps"

// A Step is one batch of an adaptive search, and what the search knew when it chose it.
// A searched target's plan is the points of its steps.
type Step struct {
	// Seen has the results of the step before. Rows can be replaced,
	// by a retry or a second measurement, but a search goes by what it saw.
	Seen []search.Result `json:"seen,omitempty"`
	// Simulated has the predictions that the search asked a simulator for, after it saw those.
	Simulated []prior.Prediction `json:"simulated,omitempty"`
	// Points is empty in the last step.
	Points []uint64     `json:"points,omitempty"`
	Status SearchStatus `json:"status"`

	sum string // of the step as stored
}

// SearchStatus is how a search stood at the start of a step.
type SearchStatus search.Status

// A stepRecord names the step before it, so that when one is lost, those that followed from it count for nothing.
type stepRecord struct {
	After string `json:"after"`
	Step
}

// Steps adds to the steps that the caller already knows those that have been stored since.
func (sw *Sweep) Steps(ctx context.Context, target string, known []Step) ([]Step, error) {
	position, err := sw.position(target)
	if err != nil {
		return nil, err
	}
	if len(known) == 0 {
		ctx = sw.listedOnce(ctx) // there may be hundreds
	}
	for !ended(known) {
		e, err := getEnvelope(ctx, sw.store.blobs, sw.stepKey(position, len(known)))
		if IsLost(err) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("reading a step of the search: %w", err)
		}
		var record stepRecord
		if json.Unmarshal(e.Record, &record) != nil || record.After != lastSum(known) {
			break
		}
		record.sum = e.SHA256
		known = append(known, record.Step)
	}
	return known, nil
}

// AddStep stores the step that follows the known ones, and returns them all. If
// another process has stored that step first, its version wins.
func (sw *Sweep) AddStep(ctx context.Context, target string, known []Step, step Step) ([]Step, error) {
	position, err := sw.position(target)
	if err != nil {
		return nil, err
	}
	key, record := sw.stepKey(position, len(known)), stepRecord{lastSum(known), step}
	if _, err := putRecord(ctx, sw.store.blobs, key, record); err != nil {
		return nil, fmt.Errorf("storing a step of the search: %w", err)
	}
	if steps, err := sw.Steps(ctx, target, known); err != nil || len(steps) > len(known) {
		return steps, err
	}
	// What is there follows a step that was lost.
	if err := replaceRecord(ctx, sw.store.blobs, key, record); err != nil {
		return nil, fmt.Errorf("storing a step of the search: %w", err)
	}
	return sw.Steps(ctx, target, known)
}

// proposed returns a searched target's plan so far, and how the search stands.
func (sw *Sweep) proposed(ctx context.Context, position int) (points []uint64, status *SearchStatus, err error) {
	steps, err := sw.Steps(ctx, sw.Targets[position].Target, nil)
	status = &SearchStatus{}
	for i := range steps {
		points, status = append(points, steps[i].Points...), &steps[i].Status
	}
	return points, status, err
}

// expected is the number of points that a search will have, as far as is known. Until the
// search has ended that is more than it has proposed, so that it never looks finished.
func (s *SearchStatus) expected(limits sweep.Search, proposed int) int {
	switch {
	case s.Ended != "":
		return proposed
	case limits.Time == 0:
		return max(limits.Budget+s.Rejected, proposed+1)
	case s.Spent == 0:
		return proposed + 1
	}
	atThisPace := float64(s.Evaluations+s.Rejected) * float64(limits.Time) / float64(s.Spent)
	return max(int(min(atThisPace, float64(limits.Budget))), proposed+1)
}

func ended(steps []Step) bool { return len(steps) > 0 && steps[len(steps)-1].Status.Ended != "" }

func lastSum(steps []Step) string {
	if len(steps) == 0 {
		return ""
	}
	return steps[len(steps)-1].sum
}

func (sw *Sweep) stepKey(position, number int) string {
	return sw.key(stepsFolder, sw.targetFolder(position), fmt.Sprintf("%06d%s", number, recordSuffix))
}
