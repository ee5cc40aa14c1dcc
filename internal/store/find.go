package store

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
)

const (
	lastRunName = "last-run.json"
	// Shorter prefixes of an id are too easily a mistyped name.
	minIDPrefix = 4
	// So many of a name's newest sweeps are read afresh, in case one was run and its change never noted.
	rereadNamesakes = 3
)

// Sweeps returns every sweep, the one most recently run first. One whose
// manifest is damaged, or of a newer format, is left out, with an error in unreadable.
// In a bucket they come from this machine's catalog, unless ctx is that of [Store.ListedOnce].
func (s *Store) Sweeps(ctx context.Context) (sweeps []*Sweep, unreadable []error, err error) {
	listings, err := s.listSweeps(ctx)
	for _, l := range listings {
		if l.err != nil {
			unreadable = append(unreadable, l.err)
		} else {
			sweeps = append(sweeps, l.sweep)
		}
	}
	return sweeps, unreadable, err
}

// Find returns the sweep that a user means by an id, a name or the start of an
// id. A name means its newest sweep: the one whose file was run last.
func (s *Store) Find(ctx context.Context, ref string) (*Sweep, error) {
	if sw, err := s.Sweep(ctx, ref); !errors.Is(err, fs.ErrNotExist) {
		return sw, err
	}
	listings, err := s.listAround(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s.choose(listings, ref)
}

// listAround is [Store.listSweeps], with the sweeps that a name or an id may mean read afresh.
func (s *Store) listAround(ctx context.Context, ref string) ([]listing, error) {
	listings, err := s.listSweeps(ctx)
	if err != nil || s.cache == nil {
		return listings, err
	}
	namesakes := 0
	for i := range listings {
		l := &listings[i]
		if l.Name == ref && namesakes < rereadNamesakes || isPrefix(ref, l.id) {
			if err := s.refresh(ctx, l); err != nil {
				return nil, err
			}
			if l.Name == ref {
				namesakes++
			}
		}
	}
	return sortListings(listings), nil
}

func isPrefix(ref, id string) bool { return len(ref) >= minIDPrefix && strings.HasPrefix(id, ref) }

func (s *Store) choose(listings []listing, ref string) (*Sweep, error) {
	var names []string
	var prefixed []listing
	for _, l := range listings {
		if isPrefix(ref, l.id) {
			prefixed = append(prefixed, l)
		}
		if l.Name == ref {
			return l.sweep, l.err
		}
		if l.Name != "" && !slices.Contains(names, l.Name) {
			names = append(names, l.Name)
		}
	}
	switch {
	case len(prefixed) == 1:
		return prefixed[0].sweep, prefixed[0].err
	case len(prefixed) > 1:
		return nil, inputErrorf("%q begins the ids of %d sweeps; give more of it", ref, len(prefixed))
	case len(listings) == 0:
		return nil, inputErrorf("unknown sweep %q; the store at %s has no sweeps", ref, s.location)
	}
	return nil, InputError{suggest.Unknown("sweep", ref, names)}
}

// findEvenIfDamaged is [Store.Find] for the verbs that deal with damage. The listing
// has no sweep if its manifest is damaged, and no error either if that is missing.
func (s *Store) findEvenIfDamaged(ctx context.Context, ref string) (listing, error) {
	listings, err := s.listAround(ctx, ref)
	if err != nil {
		return listing{}, err
	}
	sw, err := s.Sweep(ctx, ref)
	if errors.Is(err, fs.ErrNotExist) {
		sw, err = s.choose(listings, ref)
	}
	if errors.Is(err, errNewer) {
		return listing{}, err
	}
	at := slices.IndexFunc(listings, func(l listing) bool {
		if err == nil {
			return l.id == sw.ID
		}
		return errors.Is(err, errDamaged) && l.err != nil && (l.Name == ref || strings.HasPrefix(l.id, ref))
	})
	if at >= 0 {
		return listings[at], nil
	}
	var left tree
	if isHex(ref, idLength) && s.walk(ctx, sweepKey(ref), &left) == nil && len(left.files) > 0 {
		return listing{id: ref}, nil
	}
	if err == nil {
		err = inputErrorf("sweep %s has only just appeared; try again", sw.ID)
	}
	return listing{}, err
}
