// Package export writes result rows in the formats that other tools read.
package export

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
)

type format func(layout arrowfile.Layout, w io.Writer, frames arrowfile.Frames) error

var formats = map[string]format{
	".arrow":          arrowfile.Layout.WriteFrames,
	".parquet":        writeParquet,
	".csv":            writeCSV,
	".json":           writeJSON,
	t4Extension:       writeT4,
	notebookExtension: writeParquet, // its data
}

// A File is a checked destination.
type File struct {
	path     string
	write    format
	notebook string // the path of one that reads the file, or empty
}

// To chooses a format by the path's extension. Every error is the user's to correct.
func To(path string) (File, error) {
	name, extensions := strings.ToLower(filepath.Base(path)), slices.Sorted(maps.Keys(formats))
	write, known := formats[filepath.Ext(name)]
	switch {
	case filepath.Ext(name) == "":
		return File{}, fmt.Errorf("%q has no extension to give its format; end it with one of %s", path, strings.Join(extensions, ", "))
	case strings.HasSuffix(name, t4Extension):
		write = formats[t4Extension]
	case !known:
		return File{}, suggest.Unknown("export format", filepath.Ext(name), extensions)
	}
	path, err := Destination(path)
	if err != nil || filepath.Ext(name) != notebookExtension {
		return File{path: path, write: write}, err
	}
	// Not plain .parquet, which may be an export of the user's.
	data := strings.TrimSuffix(path, filepath.Ext(path)) + ".rows.parquet"
	_, err = Destination(data)
	return File{path: data, write: write, notebook: path}, err
}

// OneTargetOnly says whether the format has no standard place for a row's target.
func (f File) OneTargetOnly() bool { return strings.HasSuffix(strings.ToLower(f.path), t4Extension) }

// IsNotebook says whether the rows go beside the file that was named.
func (f File) IsNotebook() bool { return f.notebook != "" }

// DataPath returns where the rows go, which for a notebook is beside it.
func (f File) DataPath() string { return f.path }

// Stream replaces the file in one step, so that a failure leaves the old one.
func (f File) Stream(layout arrowfile.Layout, frames arrowfile.Frames) error {
	err := Replace(f.path, func(w io.Writer) error { return f.write(layout, w, arrowfile.Ahead(frames)) })
	if err != nil || !f.IsNotebook() {
		return err
	}
	return Replace(f.notebook, func(w io.Writer) error { return writeNotebook(w, filepath.Base(f.path)) })
}
