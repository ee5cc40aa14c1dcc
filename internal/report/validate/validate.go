// Package validate turns a few minutes on a real device into one archive of evidence: whether
// the back end works there, a calibrated profile, recordings, and the simulator's scores against them.
//
// There may be no second try. So each part has a share of the time (budget.go), a part that fails or
// hangs costs only itself, and the archive is rewritten after each step (archive.go).
// The spaces that are measured are a table in spaces.go.
package validate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/conformance"
	"github.com/warpsweep/warpsweep/internal/backend/doctor"
	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/measured"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/results/export"
	"github.com/warpsweep/warpsweep/internal/sim"
	"github.com/warpsweep/warpsweep/internal/store"
)

// Options say what to validate.
type Options struct {
	Target string
	// Output is the path of the archive.
	Output  string
	MaxTime time.Duration
	// Seed chooses each space's sample.
	Seed int64
	// Small asks for the small problem sizes, which a CPU always gets.
	Small bool
	// Only, if set, names the spaces to measure.
	Only []string
	// Version is the program's.
	Version string
	// Progress, if set, gets a line for each step.
	Progress io.Writer
}

// A session is one validation.
type session struct {
	Options
	api        gpu.API
	deviceName string
	table      []entry
	backends   *registry.Set
	checks     []conformance.Check // in the order of the result's
	// store is a temporary one, through which recordings are written and scored as a user's would be.
	store *store.Store
	log   *logger

	result Result
	spaces []*space
	files  map[string][]byte // of the archive
}

// A part gets its weight's share of the time that is left, so what one leaves goes to those after it.
type part struct {
	name   string
	weight float64
	run    func(context.Context) error
}

func (s *session) parts() []part {
	return []part{
		{"doctor", 6, s.runDoctor},
		{"conformance", 11, s.runChecks(func(c conformance.Check) bool { return !c.Disruptive })},
		{"calibration", 17, s.calibrate},
		{"measurement", 43, s.measure},
		// The recordings are safe by now, should the device not recover.
		{"crash recovery", 6, s.runChecks(func(c conformance.Check) bool { return c.Disruptive })},
		{"simulation", 16, s.simulate},
		{"unfinished checks", 1, s.runChecks(func(conformance.Check) bool { return true })},
	}
}

// Run validates a device and writes the archive, even if ctx ends. What went wrong on the way is in the result:
// see [Result.Err]. An error that is the user's to correct is a [store.InputError]. If that is a
// missing device, or the error is that the last write failed, there is a result too.
func Run(ctx context.Context, options Options) (*Result, error) {
	s, err := newSession(options)
	if err != nil {
		return nil, store.InputError{Err: err}
	}
	work, cancel := context.WithDeadlineCause(ctx, s.log.began.Add(options.MaxTime-reserve(options.MaxTime)), errOutOfTime)
	defer cancel()
	// The first write finds a bad path before the minutes of measuring.
	if err := s.writeArchive(); err != nil {
		return nil, store.InputError{Err: err}
	}
	closeSession, err := s.start(ctx)
	if err != nil {
		return nil, err
	}
	defer closeSession()

	deviceErr := s.runPart(work, part{name: "device", run: s.findDevice}, 0.5)
	if deviceErr == nil {
		s.runParts(work, s.parts())
	} else {
		s.runParts(work, s.parts()[:1]) // which may say why
	}
	s.result.State = StateFinished
	switch {
	case ctx.Err() != nil:
		s.result.State, deviceErr = StateInterrupted, nil
	case errors.Is(deviceErr, errOutOfTime):
		deviceErr = nil // the result has it
	case deviceErr != nil:
		deviceErr = store.InputError{Err: fmt.Errorf("target %s: %w\n%s has what `warpsweep doctor` found", s.Target, deviceErr, s.Output)}
	}
	return &s.result, errors.Join(deviceErr, s.writeArchive())
}

func newSession(options Options) (s *session, err error) {
	api, deviceName, known := measured.Lookup(options.Target)
	if !known {
		return nil, fmt.Errorf("cannot validate %q; a target here is cuda, opencl, webgpu, browser:webgpu or browser:webgl, or one of their devices, "+
			"which `warpsweep devices` lists", options.Target)
	}
	options.Target = registry.Catalog().CanonicalTarget(options.Target)
	s = &session{
		Options: options, api: api, deviceName: deviceName, backends: registry.NewSet(),
		log: newLogger(options.Progress), files: map[string][]byte{},
	}
	s.result = Result{
		Target: s.Target, State: StateRunning, Archive: s.Output, Started: s.log.began.UTC(), MaxTimeS: s.MaxTime.Seconds(), Seed: s.Seed,
		System: System{Version: s.Version, Simulator: sim.Version, Cores: runtime.GOMAXPROCS(0)},
	}
	if s.table, err = chooseEntries(s.Only); err != nil {
		return nil, err
	}
	s.Output, err = export.Destination(s.Output)
	return s, err
}

func (s *session) runParts(ctx context.Context, parts []part) {
	var weightLeft float64
	for _, p := range parts {
		weightLeft += p.weight
	}
	for _, p := range parts {
		if ctx.Err() != nil {
			return
		}
		_ = s.runPart(ctx, p, p.weight/weightLeft) // the result has it
		weightLeft -= p.weight
	}
}

func (s *session) runPart(ctx context.Context, p part, share float64) error {
	began, limit := time.Now(), shareOf(ctx, share)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errOutOfTime)
	defer cancel()
	s.log.announce("%s, for up to %v", p.name, limit.Round(time.Second))
	err := recovering(func() error { return p.run(ctx) })
	if err != nil {
		s.log.announce("%s: %v", p.name, err)
	}
	s.result.Parts = append(s.result.Parts, Part{Name: p.name, Seconds: secondsSince(began), Problem: errorText(err)})
	s.checkpoint()
	return err
}

func (s *session) findDevice(ctx context.Context) error {
	info, err := bounded(ctx, func() (*gpu.Info, error) { return measured.Find(ctx, s.api, s.deviceName) })
	if err != nil {
		return err
	}
	s.Small = s.Small || info.IsCPU
	s.result.Device, s.result.System.Device, s.result.Small = info.Name, info, s.Small
	s.result.ShippedProfile = info.NearestProfile()
	s.log.announce("%s, driver %s", info.Name, info.Driver)
	checks, err := conformance.Device(s.backends, s.Target)
	s.listChecks(checks)
	return err
}

func (s *session) runDoctor(ctx context.Context) error {
	report, err := bounded(ctx, func() (*doctor.Report, error) { return doctor.Examine(ctx) })
	if report != nil {
		s.files["doctor.txt"] = []byte(report.Text(true))
	}
	return err
}

// start makes the temporary store.
func (s *session) start(ctx context.Context) (closeSession func(), err error) {
	folder, err := os.MkdirTemp("", "warpsweep-validate-")
	if err != nil {
		return nil, err
	}
	if s.store, err = store.Create(context.WithoutCancel(ctx), folder); err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	return func() {
		s.closeBackends()
		_, _ = s.store.Close(), os.RemoveAll(folder) // the archive has all that matters
	}, nil
}

// closeBackends waits only briefly for a device that hangs, whose processes end with this one.
func (s *session) closeBackends() {
	ctx, cancel := context.WithTimeout(context.Background(), reserve(s.MaxTime)/2)
	defer cancel()
	_, _ = bounded(ctx, func() (any, error) {
		s.backends.Close()
		return nil, nil
	})
}
