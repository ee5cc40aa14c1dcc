package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Sweep is a frozen sweep. Its fields must not be changed. It is safe for
// concurrent use, and worth keeping: it remembers its space, its batches' summaries,
// and that it has brought the index up to date.
type Sweep struct {
	ID string
	// Spec has no Files; [Sweep.Frozen] loads them.
	Spec *sweep.Spec
	// Targets is in the order of Spec.Targets.
	Targets []Binding
	// Fresh says that the sweep reuses nothing.
	Fresh   bool
	Created time.Time
	// Origin is nil unless the sweep was imported.
	Origin *Origin

	store    *Store
	manifest manifest // as frozen: Targets has any later bindings
	space    func() (*sweep.Space, error)
	workload func() []string
	// mask hides kernel.env in rows, which in a format 1 store may hold its values.
	mask func(string) string

	summaries sync.Map // a batch's key -> *summary
	overlay   overlay
	// verified, unless it is nil, holds all that [Sweep.Reusable] may return.
	verified map[string]Reused

	// syncedEpoch is the store's indexEpoch when the other sweeps were last
	// indexed for this one's sake. The store's indexMu guards it.
	syncedEpoch int
	// suppliers holds the sweeps that were listed for this one's sake in that epoch.
	suppliers map[string]bool
}

func (s *Store) newSweep(id string, m manifest) *Sweep {
	sw := &Sweep{
		ID: id, Spec: m.Spec, Fresh: m.Fresh, Created: m.Created, Origin: m.Origin,
		store: s, manifest: m, space: sync.OnceValues(m.Spec.Space), workload: sync.OnceValue(m.Spec.WorkloadAxes),
		mask: m.Spec.Kernel.Command.EnvMask(m.Spec.Constants),
	}
	for _, t := range m.Targets {
		sw.Targets = append(sw.Targets, t.at(0))
	}
	return sw
}

// Store returns the store that holds the sweep.
func (sw *Sweep) Store() *Store { return sw.store }

// Binding returns the binding of one of the sweep's targets.
func (sw *Sweep) Binding(target string) (Binding, error) {
	position, err := sw.position(target)
	if err != nil {
		return Binding{}, err
	}
	return sw.Targets[position], nil
}

// OneTarget returns the binding of the named target, or given no name, of the sweep's only one.
func (sw *Sweep) OneTarget(target string) (Binding, error) {
	switch {
	case target != "":
		return sw.Binding(target)
	case len(sw.Targets) == 1:
		return sw.Targets[0], nil
	}
	return Binding{}, inputErrorf("sweep %s has several targets; choose one of %s", sw.Spec.Name, strings.Join(sw.Spec.Targets, ", "))
}

func (sw *Sweep) position(target string) (int, error) {
	for i, b := range sw.Targets {
		if b.Target == target {
			return i, nil
		}
	}
	return 0, InputError{suggest.Unknown("target", target, sw.Spec.Targets)}
}

// Space returns the space as a target sees it, which is what its work lists index.
func (sw *Sweep) Space(target string) (*sweep.Space, error) {
	binding, err := sw.Binding(target)
	if err != nil {
		return nil, err
	}
	space, err := sw.space()
	if err != nil {
		return nil, err
	}
	return space.Collapse(binding.Collapsed), nil
}

// Frozen returns the Spec with its files as they were frozen.
func (sw *Sweep) Frozen(ctx context.Context) (sweep.Spec, error) {
	return sw.FrozenWithTimeout(ctx, 0)
}

// FrozenWithTimeout is [Sweep.Frozen] with another time limit for one point, unless that is 0.
func (sw *Sweep) FrozenWithTimeout(ctx context.Context, timeout time.Duration) (sweep.Spec, error) {
	files := make(map[string][]byte, len(sw.manifest.Files))
	ctx = sw.store.forFiles(ctx, len(sw.manifest.Files))
	for name, sum := range sw.manifest.Files {
		data, err := getContent(ctx, sw.store.blobs, fileKey(sum), sum)
		if err != nil {
			return sweep.Spec{}, fmt.Errorf("reading the frozen copy of %s (running the sweep file again restores it): %w", name, err)
		}
		files[name] = data
	}
	spec := *sw.Spec
	spec.Measure.Timeout = cmp.Or(timeout, spec.Measure.Timeout)
	spec.Files = files
	return spec, nil
}

// Columns returns the columns of the sweep's rows.
func (sw *Sweep) Columns() []column.Column {
	if sw.Origin == nil {
		return column.All(sw.Spec.Axes)
	}
	return append(column.Displace(column.All(sw.Spec.Axes), sw.Origin.Metrics), sw.Origin.Metrics...)
}

// Layout returns the shape of the sweep's results file, which exports share.
func (sw *Sweep) Layout() (arrowfile.Layout, error) {
	targets := make([]bindingRecord, len(sw.Targets))
	for i, b := range sw.Targets {
		targets[i] = recordOf(b.Target, b.Description, b.Points)
	}
	about, err := json.Marshal(struct {
		Format     int               `json:"format"`
		ID         string            `json:"id"`
		Name       string            `json:"name"`
		Kernel     sweep.Kernel      `json:"kernel"`
		Layers     []sweep.Layer     `json:"layers,omitempty"`
		Workload   []string          `json:"workload"`
		Objectives []sweep.Objective `json:"objectives"`
		Targets    []bindingRecord   `json:"targets"`
	}{
		sw.manifest.Format, sw.ID, sw.Spec.Name, sw.Spec.Kernel.HideEnv(), sw.Spec.Layers,
		append([]string{}, sw.workload()...), sw.Spec.Objectives, targets,
	})
	return arrowfile.Layout{Columns: sw.Columns(), Metadata: map[string]string{"warpsweep": string(about)}}, err
}

func (sw *Sweep) key(parts ...string) string { return sweepKey(sw.ID, parts...) }

func sweepKey(id string, parts ...string) string {
	return path.Join(sweepsFolder, id, path.Join(parts...))
}

func fileKey(digest string) string { return filesFolder + "/" + digest }
