// Package draft writes a first sweep file for a user's file, with a comment on whatever it had to guess.
package draft

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/kernel/languages"
	"github.com/warpsweep/warpsweep/internal/kernel/outline"
	"github.com/warpsweep/warpsweep/internal/sweepfile/network"
)

// A Request says what to write a sweep file for.
type Request struct {
	Path, Entry string
	// Targets and Output have defaults. Paths in the sweep file are relative to Output's folder.
	Targets []string
	Output  string
	// The rest are for a model, and have defaults too. Quant names schemes and mixes.
	Quant   []string
	Tokens  []int64
	Context int64
}

// A Draft is a sweep file that is yet to be saved.
type Draft struct {
	File    string            `json:"file"`
	Entry   string            `json:"entry,omitempty"`
	Kernels []outline.Listing `json:"kernels,omitempty"`
	// Layers, Unmapped and Guesses are a model's.
	Layers   int      `json:"layers,omitempty"`
	Unmapped []string `json:"unmapped,omitempty"`
	Guesses  []string `json:"guesses,omitempty"`
	Text     string   `json:"-"`
}

// defaultDevice is simulated if a language does not name a target of its own.
const defaultDevice = "a100"

// For reads a file, and drafts its sweep. Every error is about the request.
func For(r Request) (*Draft, error) {
	draft := forKernel
	if network.IsFile(r.Path) {
		draft = forModel
	}
	d, err := draft(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Path, err)
	}
	return d, nil
}

func forKernel(r Request) (*Draft, error) {
	if r.Quant != nil || r.Tokens != nil || r.Context != 0 {
		return nil, errors.New("--quant, --tokens and --context are for a model: a .gguf or .onnx file, or a config.json")
	}
	name := filepath.Base(r.Path)
	r.Output = cmp.Or(r.Output, strings.TrimSuffix(name, filepath.Ext(name))+".yaml")
	lang, err := languages.Of(r.Path).With("")
	if err != nil {
		return nil, err
	}
	if lang.Outline == nil {
		return nil, fmt.Errorf("init cannot read %s; start from `warpsweep init matvec`, and change its source", lang.Name)
	}
	file, err := lang.Outline(outline.Request{Path: r.Path, Entry: r.Entry})
	if err != nil {
		return nil, err
	}
	switch {
	case len(r.Targets) > 0:
	case lang.RunsOn(targetinfo.Sim.Name):
		r.Targets = []string{targetinfo.Sim.Target(cmp.Or(lang.UsualDevice, defaultDevice))}
	default:
		r.Targets = lang.Targets[:1]
	}
	return &Draft{File: r.Output, Entry: file.Chosen.Entry, Kernels: file.Kernels, Text: write(r, file)}, nil
}

// relative returns a path on disk as the sweep file must spell it.
func (r Request) relative(path string) string {
	folder, _ := filepath.Abs(filepath.Dir(r.Output)) // without a working folder, the file could not have been read
	absolute, _ := filepath.Abs(path)
	// A sweep file's paths are joined as text, so links are not followed here either.
	if relative, err := filepath.Rel(folder, absolute); err == nil && (!filepath.IsAbs(path) || filepath.IsLocal(relative)) {
		return filepath.ToSlash(relative)
	}
	return filepath.ToSlash(absolute)
}

func (d *Draft) String() string {
	var text strings.Builder
	if d.Layers > 0 {
		for _, guess := range d.Guesses {
			fmt.Fprintf(&text, "Note: %s.\n", guess)
		}
		if d.Unmapped != nil {
			fmt.Fprintf(&text, "No layer times these, so totals will lack them:\n  %s\n\n", strings.Join(d.Unmapped, "\n  "))
		}
		fmt.Fprintf(&text, "Wrote %s, with %d layers. Next:\n  warpsweep run %s\n", d.File, d.Layers, shellquote.Join(d.File))
		return text.String()
	}
	if len(d.Kernels) > 1 {
		width := 0
		for _, kernel := range d.Kernels {
			width = max(width, len(kernel.Name))
		}
		text.WriteString("Kernels, for --entry:\n")
		for _, kernel := range d.Kernels {
			fmt.Fprintf(&text, "  %-*s  %s:%d\n", width, kernel.Name, kernel.Path, kernel.Line)
		}
		text.WriteString("\n")
	}
	fmt.Fprintf(&text, "Wrote %s, for %s. Check the lines marked %s. Next:\n", d.File, d.Entry, strings.TrimSuffix(guessed, ": "))
	fmt.Fprintf(&text, "  warpsweep plan %s --compile\n  warpsweep run %[1]s\n", shellquote.Join(d.File))
	return text.String()
}
