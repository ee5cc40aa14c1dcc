package export

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// Added names the columns that an export has after the sweep's own.
var Added = []string{"sweep_id", "on_front", "front_rank", "time_over_best", "caveats"}

// Provenance says how an export was made.
type Provenance struct {
	SweepID    string    `json:"-"`
	Created    time.Time `json:"sweep_created"`
	State      string    `json:"state"`
	Objectives []string  `json:"objectives"`
	By         []string  `json:"by"`
	Where      string    `json:"where,omitempty"`
	Noise      *float64  `json:"noise,omitempty"` // the margin, if fronts allow for noise
	Rows       int       `json:"rows"`
	Points     int       `json:"points"` // that the sweep plans
	// FastestOffFront has the fastest row of each group whose front lacks it.
	FastestOffFront []Object `json:"fastest_off_front,omitempty"`
	// Columns gives each of [Added] its name here, which differs if a parameter or a metric has taken it.
	Columns map[string]string `json:"columns"`
}

// RankColumns says how a row compares with its group.
type RankColumns struct {
	OnFront bool
	Rank    int // 0 if it takes no part
	// TimeOverBest is a float64, or nil if it is unknown.
	TimeOverBest any
	Caveats      []string
}

// RanksOf is given a row's number from 0, and the row with only its text results and its target.
type RanksOf func(number int, row *sweep.Row) RankColumns

// Annotate adds the provenance, the units and the [Added] columns.
func Annotate(layout arrowfile.Layout, frames arrowfile.Frames, p Provenance, ranksOf RanksOf) (arrowfile.Layout, arrowfile.Frames, error) {
	columns := slices.Clone(layout.Columns)
	p.Columns = map[string]string{}
	for i, example := range []any{"", false, int64(0), 0.0, ""} {
		name := Added[i]
		for slices.ContainsFunc(columns, func(c column.Column) bool { return strings.EqualFold(c.Name, name) }) {
			name += "_"
		}
		p.Columns[Added[i]], columns = name, append(columns, column.Metric(name, "", example))
	}
	about, err := describe(layout.Metadata["warpsweep"], columns, p)
	if err != nil {
		return arrowfile.Layout{}, nil, fmt.Errorf("describing the sweep: %w", err)
	}

	a := annotator{layout: layout, sweepID: []byte(p.SweepID), ranksOf: ranksOf, added: columns[len(layout.Columns):]}
	annotated := func(yield func(arrowfile.Frame, error) bool) {
		a := a
		a.vectors = make([]arrowfile.Vector, len(Added))
		for f, err := range frames {
			if err == nil {
				err = a.annotate(&f)
			}
			if !yield(f, err) || err != nil {
				return
			}
		}
	}
	return arrowfile.Layout{Columns: columns, Metadata: map[string]string{"warpsweep": about}}, annotated, nil
}

type annotator struct {
	layout  arrowfile.Layout
	added   []column.Column
	sweepID []byte
	ranksOf RanksOf

	number  int
	vectors []arrowfile.Vector // of the last frame
	// The last row's caveats, which are mostly the next one's too.
	caveats []string
	joined  []byte
}

func (a *annotator) annotate(f *arrowfile.Frame) error {
	reader, err := a.layout.Table(*f).Select(slices.DeleteFunc(slices.Clone(a.layout.Columns), func(c column.Column) bool {
		return c.Name != "target" && (c.Role != column.RoleResult || c.Kind != column.Text)
	}))
	if err != nil {
		return err
	}
	for n, c := range a.added {
		a.vectors[n] = arrowfile.NewVector(c.Kind, a.vectors[n])
	}
	var row sweep.Row
	for i := range f.Len {
		row = sweep.Row{}
		reader.Fill(&row, i)
		a.add(a.ranksOf(a.number, &row))
		a.number++
	}
	f.Vectors = slices.Concat(f.Vectors, a.vectors)
	return nil
}

// add appends a row to the [Added] columns.
func (a *annotator) add(ranks RankColumns) {
	sweepID, onFront, rank, timeOverBest, caveats := &a.vectors[0], &a.vectors[1], &a.vectors[2], &a.vectors[3], &a.vectors[4]
	sweepID.AppendBytes(a.sweepID)
	onFront.Append(ranks.OnFront)
	if ranks.Rank > 0 {
		rank.Append(int64(ranks.Rank))
	} else {
		rank.AppendNull()
	}
	if ratio, known := ranks.TimeOverBest.(float64); known && finite(ratio) {
		timeOverBest.Append(ranks.TimeOverBest)
	} else {
		timeOverBest.AppendNull()
	}
	if len(ranks.Caveats) == 0 {
		caveats.AppendNull()
		return
	}
	if !slices.Equal(ranks.Caveats, a.caveats) {
		a.caveats, a.joined = ranks.Caveats, arrowfile.AppendValue(a.joined[:0], strings.Join(ranks.Caveats, " | "))
	}
	caveats.AppendBytes(a.joined)
}

// describe repeats the units, since few tools show a field's own metadata.
func describe(sweepJSON string, columns []column.Column, p Provenance) (string, error) {
	var known map[string]json.RawMessage
	if err := json.Unmarshal([]byte(sweepJSON), &known); err != nil {
		return "", err
	}
	units := map[string]string{}
	for _, c := range columns {
		if c.Unit != "" {
			units[c.Name] = c.Unit
		}
	}
	about := map[string]any{"units": units, "export": p}
	for key, value := range known {
		about[key] = value
	}
	data, err := json.Marshal(about)
	return string(data), err
}
