// Package sweepfile reads and validates sweep files and T1 files.
//
// A file becomes a tree whose nodes know their lines, so that every error names
// its place. The tree is read section by section into a [sweep.Spec], which
// takes a copy of each file that it names. Which kernels and targets exist is
// for a [catalog.Catalog] to say. Every error is an [*Error].
package sweepfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/enumerate"
	"github.com/warpsweep/warpsweep/internal/base/expr"
	"github.com/warpsweep/warpsweep/internal/base/textfile"
	"github.com/warpsweep/warpsweep/internal/base/yamldoc"
	"github.com/warpsweep/warpsweep/internal/host/workdir"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/sweep"
)

// Load reads a sweep, which need not have a kernel or targets.
func Load(path string, known catalog.Catalog) (*sweep.Spec, error) {
	l := newLoader(path, known, Overrides{})
	if _, err := l.load(false); err != nil {
		return nil, err
	}
	return &l.spec, nil
}

// LoadFiles is [Load] for files that are in memory, of which name is the sweep file.
func LoadFiles(name string, files map[string][]byte, known catalog.Catalog) (*sweep.Spec, error) {
	root, err := os.MkdirTemp("", "warpsweep-")
	if err != nil {
		return nil, yamldoc.InFile(name, err)
	}
	defer func() { _ = os.RemoveAll(root) }() // the spec has its own copies
	folder, err := workdir.Unpack(root, files)
	if err != nil {
		return nil, yamldoc.InFile(name, err)
	}
	return Load(filepath.Join(folder, name), known)
}

// LoadToRun also refuses a sweep that can only be planned.
func LoadToRun(path string, known catalog.Catalog, overrides Overrides) (*sweep.Spec, error) {
	l := newLoader(path, known, overrides)
	if _, err := l.load(false); err != nil {
		return nil, err
	}
	if err := l.checkRunnable(); err != nil {
		return nil, yamldoc.InFile(l.path, err)
	}
	return &l.spec, nil
}

// A Counted is a sweep with the size of its space.
type Counted struct {
	Spec *sweep.Spec
	// Count has no Configurations if there are too many to count.
	Count sweep.Count
	// NotRunnable says why the sweep can only be planned, if that is so.
	NotRunnable error
	// FromT1 says that a mistake in the kernel still leaves a space to plan.
	FromT1 bool
}

// LoadToPlan also counts the space, in the same walk that checks it.
func LoadToPlan(path string, known catalog.Catalog, overrides Overrides) (Counted, error) {
	l := newLoader(path, known, overrides)
	count, err := l.load(true)
	if err != nil {
		return Counted{}, err
	}
	return Counted{&l.spec, count, l.checkRunnable(), l.t1 != nil}, nil
}

type node = yamldoc.Node

// A loader fills in a Spec section by section.
type loader struct {
	path      string
	piped     bool // so the path gives it no folder and no name
	catalog   catalog.Catalog
	overrides Overrides
	t1        *node // the file as it was written, if it is a T1 file
	t1Err     error // why its kernel was left out, if it was
	sections  map[string]*node
	spec      sweep.Spec
	kernel    *catalog.KernelInfo // nil unless the kernel is built in
	layers    []*loader           // what read each of a model's
	used      *usage
	options   options
	// layerValues holds, for each of a model's axes, the values that it has so far.
	layerValues map[string]map[any]bool
}

// usage is what a whole file has used of the limits, its layers included.
type usage struct {
	values, textBytes int // in axes and constants
	frozenBytes       int64
	steps             *expr.StepBudget
}

func newLoader(path string, known catalog.Catalog, overrides Overrides) *loader {
	return &loader{
		path: path, piped: textfile.IsPipe(path), catalog: known, overrides: overrides,
		used: &usage{steps: expr.NewStepBudget(maxSteps)},
	}
}

// subLoader returns a loader for a sweep within this one, such as a layer.
func (l *loader) subLoader(spec sweep.Spec) *loader {
	return &loader{path: l.path, piped: l.piped, catalog: l.catalog, overrides: Overrides{Files: l.overrides.Files}, spec: spec, used: l.used}
}

func (l *loader) load(mustCount bool) (count sweep.Count, err error) {
	err = l.read()
	if err == nil {
		count, err = l.checkSpace(mustCount)
	}
	if err == nil && l.catalog.BindTargets != nil {
		err = l.catalog.BindTargets(&l.spec)
	}
	if err != nil {
		return sweep.Count{}, yamldoc.InFile(l.path, err)
	}
	return count, nil
}

func (l *loader) readDocument() (*node, error) {
	read := textfile.ReadBytes
	if l.piped {
		read = textfile.ReadPipe
	}
	data, err := read(l.path, yamldoc.MaxBytes)
	if errors.As(err, new(*textfile.TooLargeError)) {
		err = fmt.Errorf("%w; write long axes as expressions", err)
	}
	if err != nil {
		return nil, err
	}
	root, err := yamldoc.Parse(l.path, data)
	if errors.Is(err, yamldoc.ErrEmpty) {
		err = fmt.Errorf("%w; `warpsweep init` lists examples to start from", yamldoc.ErrEmpty)
	}
	return root, err
}

func (l *loader) read() error {
	root, err := l.readDocument()
	if err != nil {
		return err
	}
	readSource := l.readSource
	if isT1(root) {
		l.t1, readSource = root, l.readT1Kernel
		if root, err = fromT1(root); err != nil {
			return err
		}
	}
	// Each section may use what those before it define.
	readers := []struct {
		key  string
		read func(*node) error
	}{
		{"name", l.readName},
		{"constants", l.readConstants},
		{"model", l.readModelInfo},
		{"layers", l.readLayers},
		{"kernel", l.readKernel},
		{"targets", l.readTargets},
		{"space", l.readAxes},
		{"kernel", readSource},
		{"kernel", l.readCommand},
		{"kernel", l.readModel},
		{"workload", l.readWorkload},
		{"constraints", l.readConstraints},
		{"objectives", l.readObjectives},
		{"search", l.readSearch},
		{"measure", l.readMeasure},
	}
	keys := []string{"$schema"} // for editors
	for _, reader := range readers {
		if !slices.Contains(keys, reader.key) {
			keys = append(keys, reader.key)
		}
	}
	if l.sections, err = root.Section("the sweep", "`space: {block_x: [32, 64]}`", keys...); err != nil {
		return err
	}
	for _, reader := range readers {
		if err := reader.read(l.sections[reader.key]); err != nil {
			return err
		}
	}
	return l.applyOverrides()
}

// atSection gives an error the line of its constraint, or else of a section. It passes nil through.
func (l *loader) atSection(err error, section string) error {
	if err == nil {
		return nil
	}
	if constraintErr, ok := errors.AsType[*enumerate.ConstraintError](err); ok {
		// Those that tie batches to tokens come last, and have no line.
		if written := l.sections["constraints"].List(); constraintErr.Number < len(written) {
			return written[constraintErr.Number].Errorf("%w", err)
		}
	}
	if n := l.sections[section]; n != nil {
		return n.Errorf("%w", err)
	}
	return err
}

// stem is the file's name without its folder or extension.
func (l *loader) stem() string {
	if l.piped {
		return ""
	}
	name := strings.TrimSuffix(filepath.Base(l.path), filepath.Ext(l.path))
	if strings.EqualFold(filepath.Ext(name), ".t1") {
		return strings.TrimSuffix(name, filepath.Ext(name))
	}
	return name
}
