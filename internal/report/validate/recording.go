package validate

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/report"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

// A recording is one space's points on one target.
type recording struct {
	space *space
	// role is measured, shipped or calibrated.
	role   string
	target string
	spec   sweep.Spec
	// points are indices in the space, in the order of the sample.
	points []uint64

	backend backend.Backend // nil until its first turn
	rows    map[uint64]sweep.Row
	errors  map[uint64]error
	// abandoned says why it takes no more turns.
	abandoned error
	// stored has the rows as of its last turn, or is nil.
	stored *store.Sweep
	// A simulated recording that is stored has one of these.
	scores   *report.Agreement
	scoreErr error
}

func newRecording(sp *space, role, target string, points []uint64) *recording {
	return &recording{space: sp, role: role, target: target, spec: *sp.spec, points: points, rows: map[uint64]sweep.Row{}, errors: map[uint64]error{}}
}

func (r *recording) String() string { return r.space.name + " on " + r.target }

// recorded returns the points that have a row.
func (r *recording) recorded() []uint64 {
	return slices.DeleteFunc(slices.Clone(r.points), func(point uint64) bool { return r.rows[point].Status == "" })
}

func (r *recording) pending() []uint64 {
	return slices.DeleteFunc(slices.Clone(r.points), func(point uint64) bool {
		return r.abandoned != nil || r.rows[point].Status != "" || r.errors[point] != nil
	})
}

func (s *session) measure(ctx context.Context) error {
	var recordings []*recording
	for _, e := range s.table {
		sp := &space{name: e.name}
		sp.err = s.load(sp, e)
		if errors.Is(sp.err, errNotForDevice) {
			s.log.record("%s is left out: %v", e.name, sp.err)
			continue
		}
		s.spaces = append(s.spaces, sp)
		if sp.err == nil {
			recordings = append(recordings, sp.measured)
		}
	}
	return s.takeTurns(ctx, recordings)
}

func (s *session) simulate(ctx context.Context) error {
	var recordings []*recording
	for _, sp := range s.spaces {
		if sp.err != nil || sp.measured.stored == nil {
			continue
		}
		sp.shipped = newRecording(sp, "shipped", s.simulatedTarget(s.result.ShippedProfile), sp.measured.recorded())
		recordings = append(recordings, sp.shipped)
		if profile := s.result.Profile; profile != nil {
			sp.calibrated = newRecording(sp, "calibrated", s.simulatedTarget(profileFile), sp.measured.recorded())
			sp.calibrated.spec.Files = map[string][]byte{profileFile: profile.File}
			maps.Copy(sp.calibrated.spec.Files, sp.spec.Files)
			recordings = append(recordings, sp.calibrated)
		}
	}
	return s.takeTurns(ctx, recordings)
}

// simulatedTarget puts a profile under the API's runtime, if there is one, so that both sides build the same kernels.
func (s *session) simulatedTarget(profile string) string {
	name := device.Name{Profile: profile, Runtime: s.api.Runtime}
	return targetinfo.Sim.Target(name.String())
}
