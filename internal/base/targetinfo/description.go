// Package targetinfo names and describes what a sweep runs on. It has the table of target
// kinds, so that packages which cannot import the back ends can ask what a target is like.
package targetinfo

import (
	"slices"
	"strings"
)

// A Description identifies a target. Stores hold it as JSON.
type Description struct {
	Device string `json:"device"`
	// Architecture is such as sm_80 or gfx942, or empty if it is not known.
	Architecture string `json:"architecture,omitempty"`
	// MemoryBytes is the most that a program can hold on the device, or 0 if that is not known.
	MemoryBytes int64 `json:"memory_bytes,omitempty"`
	// Fingerprint changes whenever the target could give other results.
	Fingerprint string `json:"fingerprint"`
	// Collapsed names the axes that the target ignores. Configurations that
	// differ only in these are one point, in which they are nil.
	Collapsed []string `json:"collapsed,omitempty"`
	// Caveats are sentences to show beside any result from this target.
	Caveats []string `json:"caveats,omitempty"`
	// Units gives the unit of each metric that has one.
	Units map[string]string `json:"units,omitempty"`
	// Slots is how many points a real device takes at once: those that it
	// measures and those that compile meanwhile. With 0, a point takes a shared core.
	Slots int `json:"-"`
}

// JoinFingerprints returns the fingerprint of a target whose layers have these. They differ
// if only some need a compiler.
func JoinFingerprints(fingerprints []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(fingerprints))), "+")
}

// MaySharePoints says whether two targets can have a point id in common.
func (d Description) MaySharePoints(other Description) bool {
	theirs := strings.Split(other.Fingerprint, "+")
	return slices.ContainsFunc(strings.Split(d.Fingerprint, "+"), func(ours string) bool { return slices.Contains(theirs, ours) })
}
