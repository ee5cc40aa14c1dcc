// Package source turns a user's kernel and a configuration into what any back
// end needs to run it: the text to compile, the geometry, and the arguments with
// their data. It compiles nothing and knows no device.
package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/expr"
	"github.com/warpsweep/warpsweep/internal/base/memo"
	"github.com/warpsweep/warpsweep/internal/kernel/language"
	"github.com/warpsweep/warpsweep/internal/kernel/languages"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Kernel is a user's kernel as its sweep froze it. It is safe for concurrent use.
type Kernel struct {
	spec      *sweep.Source
	axes      []sweep.Axis // the sweep's, then the common ones that it leaves out
	given     int          // how many of those are the sweep's
	constants sweep.Constants
	code      *code // with the headers of every point
	// noMacro holds the axes that reach the source in another way, and replaces those that take the place of its own definitions.
	noMacro, replaces map[string]bool

	block, grid    [3]*formula
	cluster        [3]*formula // nil if the sweep gives none
	sharedBytes    *formula
	args, constant []*argument
	used           map[int]bool // the axes that some formula reads

	read       reader
	variants   memo.Cache[string, *variant] // by the values of the axes that choose headers
	references references
	matrices   memo.Cache[matrixKey, *matrix]
}

// A reader returns a file by the path that a sweep file would name it by.
type reader = func(path string) ([]byte, error)

// Load prepares the kernel of a sweep, given its axes, its constants and its frozen files.
func Load(spec *sweep.Source, axes []sweep.Axis, constants sweep.Constants, files map[string][]byte) (*Kernel, error) {
	read := func(path string) ([]byte, error) {
		data, frozen := files[path]
		if !frozen {
			return nil, fmt.Errorf("the sweep holds no file %s: %w", path, fs.ErrNotExist)
		}
		return data, nil
	}
	k, formulas := newKernel(spec, axes, constants)
	var err error
	if k.code, err = readCode(spec, k.macroValues(), read); err != nil {
		return nil, err
	}
	for i := range 3 {
		k.block[i], k.grid[i] = formulas.compile("block", spec.Block[i]), formulas.compile("grid", spec.Grid[i])
		k.cluster[i] = formulas.compile("cluster", spec.Cluster[i])
	}
	k.sharedBytes = formulas.compile("shared_bytes", spec.SharedBytes)
	for i, written := range slices.Concat(spec.Args, spec.ConstantMemory) {
		a, err := newArgument(written, formulas, read)
		switch {
		case err != nil:
			return nil, fmt.Errorf("argument %s: %w", written.Name, err)
		case i < len(spec.Args):
			k.args = append(k.args, a)
		default:
			k.constant = append(k.constant, a)
		}
	}
	if formulas.err != nil {
		return nil, formulas.err
	}
	k.read = read
	k.SetSpace(nil, nil)
	return k, k.resolveConflicts()
}

func newKernel(spec *sweep.Source, axes []sweep.Axis, constants sweep.Constants) (*Kernel, *formulaCompiler) {
	k := &Kernel{spec: spec, axes: slices.Clone(axes), given: len(axes), constants: constants, used: map[int]bool{}}
	for _, name := range slices.Sorted(maps.Keys(spec.Defaults)) {
		k.axes = append(k.axes, sweep.Axis{Name: name, Values: []any{spec.Defaults[name]}})
	}
	formulas := &formulaCompiler{scope: expr.Scope{Constants: constants}, axes: k.axes, used: k.used}
	for _, axis := range k.axes {
		formulas.scope.Variables = append(formulas.scope.Variables, axis.Name)
	}
	return k, formulas
}

// CheckSource reads a sweep's source, and all that any of its points includes.
func CheckSource(spec *sweep.Spec, read func(path string) ([]byte, error)) error {
	k, _ := newKernel(spec.Kernel.Source, spec.Axes, spec.Constants)
	c, err := readCode(k.spec, k.macroValues(), read)
	if err != nil {
		return err
	}
	for _, entry := range entries(k.spec, k.axes) {
		if err := c.checkEntry(entry); err != nil {
			return err
		}
	}
	return nil
}

// CheckArgument reads an argument's files, and rejects it if no point could have it.
func CheckArgument(spec *sweep.Spec, written sweep.Argument, read func(path string) ([]byte, error)) error {
	k, formulas := newKernel(spec.Kernel.Source, spec.Axes, spec.Constants)
	a, err := newArgument(written, formulas, read)
	if err != nil || formulas.err != nil {
		return err
	}
	isConstant := slices.ContainsFunc(k.spec.ConstantMemory, func(other sweep.Argument) bool { return reflect.DeepEqual(other, written) })
	if err := checkProgramArgument(written); err != nil && IsProgram(k.spec) {
		return err
	}
	if err := checkTexture(k.spec, written); err != nil {
		return err
	}
	if written.TensorMap != nil && (isConstant || !languages.Of(k.spec.Path).TensorMaps) {
		return errors.New("a tensor_map is for the args of a kernel that runs on CUDA")
	}
	if isPointer := written.MemberOf != "" && written.Value == ""; isPointer && (isConstant || !languages.Of(k.spec.Path).PointersInStructs) {
		return errors.New("only a struct among the args of a CUDA kernel can hold a pointer; write an array within it as a list of values")
	}
	if written.PartOf() != "" || written.IsMapOfAnother() {
		return nil
	}
	for axis := range k.used {
		if len(k.axes[axis].Values) > 1 {
			return nil
		}
	}
	c, err := a.resolve(valuesOf(k.withEveryAxis(nil)))
	if err == nil && isConstant && !a.isPacked() {
		return checkConstantBytes(c.count * int64(c.element.Bytes()))
	}
	return err
}

// Language is what the source is written in.
func (k *Kernel) Language() *language.Language { return k.code.language }

// Path is the source's path as the sweep file has it.
func (k *Kernel) Path() string { return k.spec.Path }

// Packs reports whether an argument is packed in the point's scheme.
func (k *Kernel) Packs() bool {
	return slices.ContainsFunc(slices.Concat(k.args, k.constant), (*argument).isPacked)
}

// SeesScheme reports whether anything but its packed arguments can differ between schemes. If not, the kernel is written for one.
func (k *Kernel) SeesScheme() bool {
	axis := slices.IndexFunc(k.axes, func(a sweep.Axis) bool { return a.Name == schemeAxis })
	return k.used[axis] || k.entryUses(schemeAxis) || k.code.lacked != nil ||
		slices.ContainsFunc([]string{schemeAxis, "QUANT_BLOCK_VALUES", "QUANT_BLOCK_BYTES"}, func(name string) bool { return k.code.maySpell(name, nil) })
}

// IdleAxes names the axes with several values that can change nothing.
func (k *Kernel) IdleAxes() []string {
	var idle []string
	for i, axis := range k.axes {
		matters := k.used[i] || axis.Name == registerCapAxis || axis.Name == schemeAxis && k.Packs() ||
			k.code.maySee(axis.Name) || k.code.lacked != nil || k.entryUses(axis.Name)
		if len(axis.Values) > 1 && !matters {
			idle = append(idle, axis.Name)
		}
	}
	return idle
}

// Caveats are sentences to show beside the kernel's results on any target.
func (k *Kernel) Caveats() []string {
	var caveats []string
	if k.ComparesNothing() && !slices.ContainsFunc(k.args, func(a *argument) bool { return a.expected != nil }) {
		caveats = append(caveats, "Outputs were not checked, since the sweep says `reference: none`. The fastest point may be wrong.")
	}
	if lacked := k.code.lacked; lacked != nil {
		caveats = append(caveats, fmt.Sprintf("%s includes %s, which the sweep does not hold. If the kernel depends on that, "+
			"list its folder under include.", k.Path(), strings.Join(lacked, " and ")))
	}
	if idle := k.IdleAxes(); len(idle) > 0 {
		caveats = append(caveats, fmt.Sprintf("Neither %s nor its launch uses %s.", k.Path(), strings.Join(idle, " or ")))
	}
	return caveats
}

// digestOf hashes values that print as themselves, which pointers do not.
func digestOf(parts ...any) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%#v\n", part) // a hash cannot fail
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
