package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"time"

	"github.com/warpsweep/warpsweep/sweep"
)

const (
	sweepsFolder = "sweeps"
	filesFolder  = "files"
	manifestName = "sweep.json"
	idLength     = 12
)

// errNewer marks a sweep that this build must neither read, repair nor remove.
var errNewer = errors.New("use a newer warpsweep")

// A manifest is a sweep as it was frozen.
type manifest struct {
	// Format lets a later build add a sweep that this one would misread, without shutting it out of the whole store.
	Format int         `json:"format"`
	Spec   *sweep.Spec `json:"spec"`
	// Files holds the digest of each frozen file, by the path that names it.
	Files   map[string]string `json:"files,omitempty"`
	Targets []bindingRecord   `json:"targets"`
	Fresh   bool              `json:"fresh,omitempty"`
	// Generation tells apart the ids of sweeps that are otherwise alike.
	Generation int       `json:"generation,omitempty"`
	Created    time.Time `json:"created,omitzero"`
	Origin     *Origin   `json:"origin,omitempty"`
}

func (m manifest) id() (string, error) {
	m.Created = time.Time{}
	data, err := json.Marshal(m)
	return digest(data)[:idLength], err
}

// asStored returns the manifest as it would be read back, which differs if its text is not all UTF-8.
func (m manifest) asStored() (stored manifest, err error) {
	data, err := json.Marshal(m)
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	return stored, err
}

// sameRequest says whether two stored sweeps differ at most in their bindings and in being
// fresh. Both specs are encoded afresh, so it does not matter which build stored them.
func (m manifest) sameRequest(other manifest) bool {
	if m.Spec.Name != other.Spec.Name || m.Origin != nil || other.Origin != nil {
		return false
	}
	ours, ourErr := json.Marshal(m.Spec)
	theirs, theirErr := json.Marshal(other.Spec)
	return ourErr == nil && theirErr == nil && bytes.Equal(ours, theirs) && maps.Equal(m.Files, other.Files)
}

// Sweep returns the sweep with exactly this id. If there is none, the error
// matches [fs.ErrNotExist].
func (s *Store) Sweep(ctx context.Context, id string) (*Sweep, error) {
	if !isHex(id, idLength) {
		return nil, fmt.Errorf("sweep %q: %w", id, fs.ErrNotExist)
	}
	m, err := s.readManifest(ctx, id)
	switch {
	case errors.Is(err, errDamaged):
		return nil, fmt.Errorf("%w; running its sweep file again restores it", err)
	case err != nil:
		return nil, fmt.Errorf("reading sweep %s: %w", id, err)
	}
	return s.newSweep(id, m).Current(ctx)
}

func (s *Store) readManifest(ctx context.Context, id string) (manifest, error) {
	key := sweepKey(id, manifestName)
	e, err := getEnvelope(ctx, s.blobs, key)
	if err != nil {
		return manifest{}, err
	}
	return decodeManifest(key, e.Record)
}

func decodeManifest(key string, record []byte) (m manifest, err error) {
	// Read alone, since a newer format may give the other keys new shapes.
	var header struct {
		Format int `json:"format"`
	}
	if json.Unmarshal(record, &header) == nil && header.Format > Format {
		return manifest{}, inputErrorf("it has format %d, and this warpsweep reads up to format %d; %w", header.Format, Format, errNewer)
	}
	if json.Unmarshal(record, &m) != nil || m.Spec == nil || len(m.Targets) != len(m.Spec.Targets) {
		return manifest{}, damagedError(key)
	}
	return m, nil
}
