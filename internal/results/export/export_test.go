package export

import (
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/sweep"
)

var must = testenv.Must

// exportTo writes the rows in several chunks. Their made-up ranks are 1, 2 and none, in turn.
func exportTo(t *testing.T, path string, sw *store.Sweep, rows []sweep.Row, offFront ...Object) {
	t.Helper()
	file, err := To(path)
	must(t, err)
	layout, err := sw.Layout()
	must(t, err)
	standings := []RankColumns{{true, 1, 1.0, []string{"One.", "Two."}}, {false, 2, 1.5, nil}, {}}
	p := Provenance{SweepID: sw.ID, State: "finished", By: []string{"target", "quant"}, FastestOffFront: offFront}
	for _, objective := range sw.Spec.Objectives {
		p.Objectives = append(p.Objectives, objective.String())
	}
	layout, chunks, err := Annotate(layout, layout.FramesOf(func(yield func([]sweep.Row, error) bool) {
		for chunk := range slices.Chunk(slices.Clone(rows), 5) {
			if !yield(chunk, nil) {
				return
			}
		}
	}), p, func(n int, _ *sweep.Row) RankColumns { return standings[n%len(standings)] })
	must(t, err)
	must(t, file.Stream(layout, chunks))
}

func TestPandasPolarsAndDuckDBReadEveryFormat(t *testing.T) {
	python := testenv.Python(t, "pyarrow.parquet", "pandas", "polars", "duckdb")
	spec := storetest.Spec()
	spec.Axes = []sweep.Axis{
		{Name: "reg_cap", Values: []any{nil, int64(32)}}, {Name: "scale", Values: []any{1.0, 2.0}},
		{Name: "fused", Values: []any{false, true}}, {Name: "quant", Values: []any{"fp32", "int8"}},
	}
	sw := storetest.Freeze(t, storetest.New(t), spec)
	for _, target := range spec.Targets {
		rows := storetest.Remaining(t, sw, target)
		for i := range rows {
			switch row := &rows[i]; row.Config.String() {
			case "reg_cap=none scale=1 fused=false quant=fp32":
				row.TimeUS, row.SamplesUS, row.Coalescing = new(math.Nextafter(0.3, 1)), []float64{1, 2.5}, new(math.NaN())
				row.Note = "a \"quoted\", two-line\nnote in 日本語"
			case "reg_cap=none scale=2 fused=true quant=int8":
				row.Outcome = sweep.Outcome{Status: sweep.StatusInvalid, Reason: "too large"}
			}
		}
		must(t, sw.WriteBatch(t.Context(), 0, rows))
	}
	storetest.Complete(t, sw)

	rows, _, err := sw.Rows(t.Context())
	must(t, err)
	dir := filepath.Dir(sw.ResultsPath())
	for extension := range formats {
		for name, rows := range map[string][]sweep.Row{"all": rows, "none": nil} {
			exportTo(t, filepath.Join(dir, name+extension), sw, rows)
		}
	}
	out, err := exec.CommandContext(t.Context(), python, "-E", filepath.Join("testdata", "read_back.py"), dir).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "checked") {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestABadDestinationNamesItsFault(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "folder.csv"), 0o777))
	for name, want := range map[string]string{
		"out.parqet": `did you mean ".parquet"`, "out": "no extension",
		"folder.csv": "not a plain file", "missing/out.csv": "does not exist",
	} {
		if _, err := To(filepath.Join(dir, name)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestAFailedExportLeavesTheOldFileAndNoOther(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out.csv")
	must(t, os.WriteFile(path, []byte("old"), 0o666))
	file := File{path: path, write: func(_ arrowfile.Layout, w io.Writer, _ arrowfile.Frames) error {
		_, err := w.Write(make([]byte, 1<<20))
		return errors.Join(err, io.ErrShortWrite)
	}}
	err := file.Stream(arrowfile.Layout{}, nil)
	data, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(dir)
	if !errors.Is(err, io.ErrShortWrite) || string(data) != "old" || len(entries) != 1 {
		t.Errorf("got %v, %d bytes and %v", err, len(data), entries)
	}
}

func TestCSVTextIsNeverAFormula(t *testing.T) {
	layout := arrowfile.Layout{Columns: []column.Column{column.Parameter("=name", ""), column.Parameter("offset", -1.5)}}
	file, err := To(filepath.Join(t.TempDir(), "out.csv"))
	must(t, err)
	row := sweep.Row{Config: sweep.Config{{Name: "=name", Value: "@SUM(1)"}, {Name: "offset", Value: -1.5}}}
	must(t, file.Stream(layout, layout.FramesOf(oneChunk(row))))
	if data, _ := os.ReadFile(file.DataPath()); string(data) != "'=name,offset\n'@SUM(1),-1.5\n" {
		t.Errorf("got %q", data)
	}
}

func oneChunk(rows ...sweep.Row) func(func([]sweep.Row, error) bool) {
	return func(yield func([]sweep.Row, error) bool) { yield(rows, nil) }
}
