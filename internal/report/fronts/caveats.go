package fronts

import (
	"context"
	"fmt"
	"io"

	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/report/term"
	"github.com/warpsweep/warpsweep/internal/search"
)

// Caveats returns what a run's summary warns of on each target, for the answers that are read without it.
func Caveats(ctx context.Context, v *survey.Survey) (survey.Caveats, error) {
	sw, caveats := v.Snapshot.Sweep(), survey.Caveats{}
	for i, target := range sw.Targets {
		caveats[target.Target] = v.TargetCaveats(i)
		if sw.Spec.Searches(target.Target) {
			caveats[target.Target] = append(caveats[target.Target], search.Caveats(sw.Spec)...)
		}
	}
	if v.Filled("measured_at_s") == nil {
		return caveats, nil
	}
	measured, err := Measurements(ctx, sw)
	for _, m := range measured {
		if m.Drift != nil && m.Drift.Large {
			caveats[m.Target] = append(caveats[m.Target], m.Drift.caveat())
		}
	}
	return caveats, err
}

// PrintOffFront says which groups' fronts lack their fastest point.
func PrintOffFront(w io.Writer, points []survey.OffFront) error {
	const maxLines = 12
	var p term.Page
	for _, off := range points[:min(len(points), maxLines)] {
		text := "The fastest point"
		if len(off.Group) > 0 {
			text += " for " + off.Group.String()
		}
		text += fmt.Sprintf(" is not on the front: %s, at %s us.", term.ShortID(off.Row.PointID), term.Cell(timeColumn, &off.Row))
		if ratio, known := off.FrontOverBest.(float64); known {
			text += " The front's best takes " + term.Ratio(ratio, true) + " that."
		}
		p.Linef("%s", text)
	}
	if len(points) > maxLines {
		p.Linef("The same holds in %s, which --json lists.", term.Count(len(points)-maxLines, "more group"))
	}
	if len(points) > 0 {
		p.Linef("To keep each fastest point, add min:time_us to --objectives.")
	}
	return p.Print(w)
}
