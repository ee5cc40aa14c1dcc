package activities

import (
	"context"

	"github.com/warpsweep/warpsweep/activities/internal/stepper"
	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/cluster/payload"
	"github.com/warpsweep/warpsweep/internal/store"
)

// proposer returns the activity that stores the list of a search's next step. The list is empty
// once the search has ended. Repeated before that list has its rows, it gives the same step again.
func proposer(sw *store.Sweep, target *job.Target) func(context.Context, payload.Proposal) (payload.List, error) {
	steps := stepper.New(sw, target)
	return func(ctx context.Context, proposal payload.Proposal) (list payload.List, err error) {
		points, err := steps.Next(ctx, proposal.Busy)
		list.Points = len(points)
		if err == nil && list.Points > 0 {
			list.ID, err = sw.PutList(ctx, points)
		}
		return list, err
	}
}
