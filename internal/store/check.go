package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/warpsweep/warpsweep/internal/store/index"
)

// damagedFolder holds the files that a repair has quarantined, under their old keys.
const damagedFolder = "damaged"

// A Remedy is what fixes a problem.
type Remedy string

// The remedies. RemedyRepair needs only `check --repair`; RemedyResume needs that and then `resume`.
const (
	RemedyRepair Remedy = "repair"
	RemedyResume Remedy = "resume"
	// RemedySource is to run the sweep's file again, or import it again, or else to remove the sweep.
	RemedySource Remedy = "source"
	// RemedyPermissions is for whoever owns the path to change them.
	RemedyPermissions Remedy = "permissions"
)

// A Problem is a fault that a check found.
type Problem struct {
	Path string `json:"path"`
	// Sweep is the id of the sweep that it affects, if any does.
	Sweep  string `json:"sweep,omitempty"`
	Fault  string `json:"fault"`
	Remedy Remedy `json:"remedy"`
	// Repair says what was done about it, if anything.
	Repair string `json:"repair,omitempty"`
}

// Checked is the outcome of a check.
type Checked struct {
	Sweeps   int       `json:"sweeps"`
	Files    int       `json:"files"`
	Bytes    int64     `json:"bytes"`
	Problems []Problem `json:"problems"`
}

// Unresolved counts the problems that `resume` alone would not put right.
func (c Checked) Unresolved() (count int) {
	for _, p := range c.Problems {
		if p.Repair == "" || p.Remedy == RemedySource {
			count++
		}
	}
	return count
}

type checker struct {
	*Store
	Checked
	repair bool
	frozen map[string]error // by key, for the shared files that have been read
}

// Check reads every file of a sweep, or given no name of the whole store, and
// compares the index with them. With repair, it quarantines damaged files and rebuilds
// derived ones. It deletes no rows, and needs no lock.
func (s *Store) Check(ctx context.Context, ref string, repair bool) (Checked, error) {
	c := &checker{Store: s, Checked: Checked{Problems: []Problem{}}, repair: repair, frozen: map[string]error{}}
	ctx = withoutCompaction(ctx)
	listings, err := c.scope(ctx, ref)
	if err != nil {
		return Checked{}, err
	}
	var sources []index.Source
	for _, l := range listings {
		if err := c.checkSweep(ctx, l); err != nil {
			return Checked{}, err
		}
		if l.sweep != nil {
			sources = append(sources, l.sweep.source(ctx))
		}
	}
	if ref == "" {
		err = c.checkUnusedFiles(ctx)
	}
	if err == nil {
		err = c.checkIndex(ctx, sources)
	}
	c.checkFolders(listings)
	return c.Checked, err
}

// scope includes the folders that have no manifest, unless a process is at work on them.
func (c *checker) scope(ctx context.Context, ref string) ([]listing, error) {
	if ref != "" {
		found, err := c.findEvenIfDamaged(ctx, ref)
		return []listing{found}, err
	}
	folders, err := c.blobs.List(ctx, sweepsFolder)
	if err != nil {
		return nil, err
	}
	startLeases, err := c.liveLeases(ctx, startingFolder, time.Now())
	if err != nil {
		return nil, err
	}
	listings, err := c.listSweeps(c.ListedOnce(ctx))
	for _, folder := range folders {
		if folder.IsFolder && isHex(folder.Name, idLength) &&
			!slices.ContainsFunc(listings, func(l listing) bool { return l.id == folder.Name }) &&
			!slices.ContainsFunc(startLeases, func(l lease) bool { return l.Sweep == folder.Name }) {
			listings = append(listings, listing{id: folder.Name})
		}
	}
	return listings, err
}

// checkFiles verifies files by their checksums, and reports those that fail.
func (c *checker) checkFiles(ctx context.Context, files []treeFile, problemAt func(key string) Problem) error {
	damaged := make([]bool, len(files))
	err := inParallel(ctx, len(files), func(ctx context.Context, i int) error {
		err := c.verify(ctx, files[i].key)
		damaged[i] = errors.Is(err, errDamaged)
		if IsLost(err) {
			return nil
		}
		return err
	})
	for i := 0; i < len(files) && err == nil; i++ {
		c.Files, c.Bytes = c.Files+1, c.Bytes+files[i].sizeBytes
		if damaged[i] {
			err = c.report(ctx, problemAt(files[i].key), func() (string, error) { return c.quarantine(ctx, files[i].key) })
		}
	}
	return err
}

// verify gives errDamaged for a file that fails its checksum.
func (c *checker) verify(ctx context.Context, key string) error {
	if sum := strings.TrimSuffix(path.Base(key), batchSuffix); isHex(sum, digestLength) {
		return verifyContent(ctx, c.blobs, key, sum)
	}
	if path.Ext(key) != recordSuffix {
		return nil
	}
	_, err := getEnvelope(ctx, c.blobs, key)
	return err
}

// report records a problem, and calls repair if the check is to repair.
func (c *checker) report(ctx context.Context, p Problem, repair func() (string, error)) (err error) {
	if c.repair && repair != nil {
		p.Repair, err = repair()
		if err == nil && p.Sweep != "" {
			err = c.noteChange(ctx, p.Sweep)
		}
	}
	c.Problems = append(c.Problems, p)
	return err
}

func (c *checker) quarantine(ctx context.Context, key string) (string, error) {
	aside := damagedFolder + "/" + key
	err := c.blobs.Replace(ctx, aside, func(w io.Writer) error {
		r, err := c.blobs.Get(ctx, key)
		if err != nil {
			return err
		}
		_, err = io.Copy(w, r)
		return errors.Join(err, r.Close())
	})
	if errors.Is(err, fs.ErrNotExist) {
		return "it has since been deleted", nil
	}
	if err != nil {
		return "", err
	}
	return "moved to " + damagedFolder + "/", c.blobs.Delete(ctx, key)
}

func (c *checker) checkUnusedFiles(ctx context.Context) error {
	var frozen tree
	if err := c.walk(ctx, filesFolder, &frozen); err != nil {
		return err
	}
	unused := slices.DeleteFunc(frozen.files, func(f treeFile) bool { _, read := c.frozen[f.key]; return read })
	return c.checkFiles(ctx, unused, func(key string) Problem {
		return Problem{Path: key, Fault: faultDamaged, Remedy: RemedyRepair}
	})
}

func (c *checker) checkIndex(ctx context.Context, sources []index.Source) error {
	dir, err := c.indexDir(ctx)
	if err == nil {
		err = index.Check(ctx, dir, sources)
	}
	if !index.IsCorrupt(err) {
		return err
	}
	where := filepath.Join(dir, index.FileName)
	if !isURL(c.location) {
		if inside, err := filepath.Rel(resolve(c.location), resolve(where)); err == nil && filepath.IsLocal(inside) {
			where = inside
		}
	}
	return c.report(ctx, Problem{Path: where, Fault: err.Error(), Remedy: RemedyRepair}, func() (string, error) {
		return "emptied, to be filled on its next use", c.useIndex(ctx, func(ix *index.Index) error {
			c.indexEpoch++
			return ix.Reset(ctx)
		})
	})
}
