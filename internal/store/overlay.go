package store

import (
	"slices"
	"sync"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// An overlay holds the outcomes of checks that are not stored, by point id.
type overlay struct {
	mutex    sync.RWMutex
	outcomes map[string]sweep.Outcome
}

// ShowChecked makes this Sweep value read a point with the given `checked` and `note`. It stores nothing.
func (sw *Sweep) ShowChecked(row sweep.Row) {
	o := &sw.overlay
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.outcomes == nil {
		o.outcomes = map[string]sweep.Outcome{}
	}
	o.outcomes[row.PointID] = row.Outcome
}

func (o *overlay) isEmpty() bool {
	o.mutex.RLock()
	defer o.mutex.RUnlock()
	return len(o.outcomes) == 0
}

// fills says whether the overlay may give a column a value where no stored row has one.
func (o *overlay) fills(c column.Column) bool { return c.Name == "note" && !o.isEmpty() }

// withKey adds point_id to the columns, if the overlay will need it.
func (o *overlay) withKey(columns []column.Column) []column.Column {
	o.mutex.RLock()
	defer o.mutex.RUnlock()
	if names := column.Names(columns); len(o.outcomes) == 0 || !slices.Contains(names, "checked") || slices.Contains(names, "point_id") {
		return columns
	}
	return slices.Concat(column.Named("point_id"), columns)
}

func (o *overlay) apply(row *sweep.Row) {
	if row.Checked != sweep.CheckedNone {
		return
	}
	o.mutex.RLock()
	defer o.mutex.RUnlock()
	if outcome, checked := o.outcomes[row.PointID]; checked {
		row.Checked, row.Note = outcome.Checked, outcome.Note
	}
}
