// Package importer reads the results that other tools write: those of tuners,
// profilers and benchmarks, and tables.
//
// Each format's reader only lays its file out as a sheet of cells. One builder
// then gives the columns their roles and types, so every format follows the
// same rules. What is assumed, renamed or left out is reported in a note, and
// what could be misread is an error.
package importer

import (
	"errors"
	"io"

	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

// Options are what the user says of a file. A column may be named by a pattern in which * matches anything.
type Options struct {
	// Rename maps the file's names for columns to new ones, which the other options use.
	Rename map[string]string
	// Parameters, if given, are the only parameters, and make metrics of the other unknown columns.
	Parameters []string
	Metrics    []string
	Ignore     []string
	// Workload names the parameters that change the amount of work. Nil leaves them to the file, or else to their names.
	Workload []string
	// Time names the column of times, and Unit their unit.
	Time, Unit     string
	Target, Device string
	// Duplicates says what becomes of a configuration with several different rows.
	Duplicates string
	// Decimal is "point" or "comma": the decimal mark of a CSV file's numbers.
	Decimal string
}

// Results are a file's rows, in the form that [store.Store.Import] takes. Spec has no name.
type Results struct {
	Spec    *sweep.Spec
	Origin  store.Origin
	Targets []store.ImportedTarget
	// Notes are sentences that say what was assumed, renamed or left out.
	Notes []string
}

// Read finds a file's format from its content, and reads it. Every error is the user's to correct.
func Read(r io.Reader, options Options) (*Results, error) { return read(r, options, maxContentBytes) }

func read(r io.Reader, options Options, limitBytes int64) (*Results, error) {
	data, truncated, err := readContent(r, limitBytes)
	if err != nil {
		return nil, err
	}
	s, err := readSheet(data, options, limitBytes)
	switch {
	case truncated && (err != nil || s.format != formatCache):
		// In a table, a cut can leave a last row that looks whole.
		return nil, errors.New("the compressed data ends early; only a Kernel Tuner cache can be read in part")
	case err != nil:
		return nil, err
	case truncated:
		s.notef("The compressed data ends early, so whatever followed is lost.")
	}
	return s.build(options)
}
