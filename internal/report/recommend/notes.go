package recommend

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/weightfile"
	"github.com/warpsweep/warpsweep/internal/search"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

// notes adds what the choice could not take into account.
func (m *model) notes(notes []string, spec *sweep.Spec, progress store.Progress) []string {
	note := func(format string, args ...any) {
		if sentence := fmt.Sprintf(format, args...); !slices.Contains(notes, sentence) {
			notes = append(notes, sentence)
		}
	}
	if progress.State != store.StateFinished {
		note("The sweep is %s, with %d of its %d points done, so a faster point may be missing.", progress.State, progress.Done, progress.Points)
	}
	if !spec.Search.IsWholeSpace() {
		note("The %s search may have left out a faster point of any scheme, the baseline too, which would change the speed-ups.", spec.Search.Strategy)
	}
	weighsError := slices.ContainsFunc(search.Objectives(spec), func(o sweep.Objective) bool { return o.Column == "quant_error" })
	if spec.Search.Adaptive() && !weighsError {
		note("The search did not weigh error; one by nsga2 for [min:time_us, min:quant_error] tunes the accurate schemes too.")
	}
	if spec.Model != nil && spec.Model.Unmapped != nil {
		note("%s", unmappedNote(spec.Model.Unmapped))
	}
	if slices.ContainsFunc(m.layers, (*layer).wasPacked) {
		note(packedNote)
	}
	if spec.Layers == nil && spec.HasLayers() {
		note("The sweep gives its layers no counts, so each counts once.")
	}
	for _, l := range m.layers {
		for t, points := range l.points {
			if m.maxError != nil && slices.ContainsFunc(points, func(p *point) bool { return p.timed() && math.IsInf(p.quantError, 1) }) {
				note("Points of %s that have no quant_error are passed over; --max-error none admits them.", l.Name)
			}
			if m.exact != "" && slices.ContainsFunc(points, (*point).timed) && timeOf(m.layerUnder(m.baseline, l, t)) == nil {
				note("%s has a layer with no time in %s, so its speed-up is unknown.", m.targets[t].Target, m.baseline)
			}
		}
	}
	return notes
}

const packedNote = "The file's weights are quantised already, so every error includes what that lost, even in fp16. " +
	"To choose among schemes, start from unquantised weights or a config.json; to keep the file's, give a --max-error that admits it."

func (l *layer) wasPacked() bool {
	return slices.ContainsFunc(slices.Concat(l.leaders...), func(p *point) bool { return strings.Contains(p.row.Note, weightfile.EarlierErrorPhrase) })
}

func unmappedNote(operations []string) string {
	return "The totals leave out what no layer times: " + strings.Join(operations, "; ") + "."
}
