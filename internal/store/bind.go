package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/targetinfo"

	"github.com/warpsweep/warpsweep/sweep"
)

const (
	bindingsFolder = "bindings"
	// restartMark and the epoch end the stored fingerprint of a restarted target, so that any reader finds its new folder.
	restartMark = "+restart-"
)

// A Binding ties a sweep's target to the one device and version that may evaluate it.
type Binding struct {
	Target string
	targetinfo.Description
	// Plan is the id of the work list that holds all the target's points.
	Plan   string
	Points int
	// Epoch counts the times that the target has been bound since it was frozen.
	Epoch int
	// Restarted says why the target started afresh by itself, if it did.
	Restarted string

	stored string // the fingerprint as the record has it
}

// Bound says whether the target has its fingerprint. One that was frozen without
// takes that of the first worker that has the device.
func (b Binding) Bound() bool { return b.Fingerprint != "" }

// LeftToWorkers says whether a target was frozen with no fingerprint.
func (sw *Sweep) LeftToWorkers(position int) bool {
	return sw.manifest.Targets[position].Fingerprint == ""
}

// A bindingRecord is a binding as it is stored.
type bindingRecord struct {
	Target      string            `json:"target"`
	Device      string            `json:"device"`
	Fingerprint string            `json:"fingerprint"`
	Collapsed   []string          `json:"collapsed,omitempty"`
	Caveats     []string          `json:"caveats,omitempty"`
	Units       map[string]string `json:"units,omitempty"`
	Plan        string            `json:"plan,omitempty"`
	Points      int               `json:"points"`
	Restarted   string            `json:"restarted,omitempty"`

	Architecture string `json:"architecture,omitempty"`
	MemoryBytes  int64  `json:"memory_bytes,omitempty"`
}

func (r bindingRecord) at(epoch int) Binding {
	fingerprint, _, _ := strings.Cut(r.Fingerprint, restartMark)
	description := targetinfo.Description{
		Device: r.Device, Architecture: r.Architecture, MemoryBytes: r.MemoryBytes, Fingerprint: fingerprint,
		Collapsed: r.Collapsed, Caveats: r.Caveats, Units: r.Units,
	}
	return Binding{
		Target: r.Target, Description: description, Plan: r.Plan, Points: r.Points, Epoch: epoch, Restarted: r.Restarted, stored: r.Fingerprint,
	}
}

func recordOf(target string, d targetinfo.Description, points int) bindingRecord {
	return bindingRecord{
		Target: target, Device: d.Device, Architecture: d.Architecture, MemoryBytes: d.MemoryBytes, Fingerprint: d.Fingerprint,
		Collapsed: d.Collapsed, Caveats: d.Caveats, Units: d.Units, Points: points,
	}
}

// bindingOf returns a target's binding, and its encoded plan.
func bindingOf(spec *sweep.Spec, position int, d targetinfo.Description) (bindingRecord, []byte, error) {
	target := spec.Targets[position]
	points, err := spec.PointsOf(target, d.Collapsed)
	record, plan := recordOf(target, d, len(points)), encodeList(points)
	record.Plan = digest(plan)
	if spec.Searches(target) && spec.Search.Time == 0 {
		record.Points = spec.Budget()
	}
	return record, plan, err
}

// Bind gives a target its next binding, and returns the sweep as it then is.
// Rows under another fingerprint no longer count. If several processes bind at
// once, the first wins, so the result may not have this description.
func (sw *Sweep) Bind(ctx context.Context, position int, d targetinfo.Description) (*Sweep, error) {
	return sw.bind(ctx, position, d, "")
}

func (sw *Sweep) bind(ctx context.Context, position int, d targetinfo.Description, restarted string) (*Sweep, error) {
	binding, plan, err := bindingOf(sw.Spec, position, d)
	if err != nil {
		return nil, err
	}
	epoch := sw.Targets[position].Epoch + 1
	binding.Restarted = restarted
	if restarted != "" {
		binding.Fingerprint += restartMark + strconv.Itoa(epoch)
	}
	if err := putContent(ctx, sw.store.blobs, listKey(sw.ID, binding.Plan), plan); err != nil {
		return nil, err
	}
	if _, err := putRecord(ctx, sw.store.blobs, sw.bindingKey(position, epoch), binding); err != nil {
		return nil, fmt.Errorf("binding %s: %w", binding.Target, err)
	}
	if err := sw.store.noteChange(ctx, sw.ID); err != nil {
		return nil, err
	}
	return sw.Current(ctx)
}

// Current returns the sweep with the bindings that it has now: itself, unless they have changed.
// A target's binding is its intact one of the highest epoch.
func (sw *Sweep) Current(ctx context.Context) (*Sweep, error) {
	entries, err := sw.store.blobs.List(ctx, sw.key(bindingsFolder))
	if err != nil {
		return nil, fmt.Errorf("reading the bindings of sweep %s: %w", sw.ID, err)
	}
	targets, changed := slices.Clone(sw.Targets), false
	for _, e := range entries {
		position, epoch, valid := parseBindingName(e.Name)
		if !valid || position >= len(targets) || epoch <= targets[position].Epoch {
			continue
		}
		var record bindingRecord
		found, err := findRecord(ctx, sw.store.blobs, sw.bindingKey(position, epoch), &record)
		if err != nil {
			return nil, fmt.Errorf("reading the bindings of sweep %s: %w", sw.ID, err)
		}
		if found {
			targets[position], changed = record.at(epoch), true
		}
	}
	if !changed {
		return sw, nil
	}
	current := sw.store.newSweep(sw.ID, sw.manifest)
	current.Targets = targets
	return current, nil
}

func (sw *Sweep) bindingKey(position, epoch int) string {
	return sw.key(bindingsFolder, fmt.Sprintf("%d.%d%s", position, epoch, recordSuffix))
}

func parseBindingName(name string) (position, epoch int, valid bool) {
	positionText, epochText, _ := strings.Cut(strings.TrimSuffix(name, recordSuffix), ".")
	position, positionErr := strconv.Atoi(positionText)
	epoch, epochErr := strconv.Atoi(epochText)
	return position, epoch, positionErr == nil && epochErr == nil && position >= 0
}

// targetFolder names the folder of a target's batches, and that of its steps. Each fingerprint has
// its own, so neither a worker that wakes after a rebinding nor a lost binding can mix two devices' rows.
func (sw *Sweep) targetFolder(position int) string {
	fingerprint := sw.Targets[position].stored
	if fingerprint == sw.manifest.Targets[position].Fingerprint {
		return strconv.Itoa(position)
	}
	return fmt.Sprintf("%d.%s", position, digest([]byte(fingerprint))[:idLength])
}
