package importer

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/results/export"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/sweep"
)

func stored(t *testing.T, s *store.Store, r *Results) *store.Sweep {
	t.Helper()
	r.Spec.Name = "imported"
	sw, err := s.Import(t.Context(), r.Spec, r.Origin, r.Targets)
	must(t, err)
	return sw
}

func rowsOf(t *testing.T, sw *store.Sweep) []sweep.Row {
	t.Helper()
	rows, _, err := sw.Rows(t.Context())
	must(t, err)
	return rows
}

func exported(t *testing.T, sw *store.Sweep, extension string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out"+extension)
	file, err := export.To(path)
	must(t, err)
	layout, err := sw.Layout()
	must(t, err)
	rows := rowsOf(t, sw)
	layout.Columns = column.WithMetrics(layout.Columns, rows)
	layout, chunks, err := export.Annotate(layout, layout.FramesOf(func(yield func([]sweep.Row, error) bool) { yield(rows, nil) }),
		export.Provenance{SweepID: sw.ID}, func(int, *sweep.Row) export.RankColumns {
			return export.RankColumns{TimeOverBest: 1.5, Caveats: []string{"Beware."}}
		})
	must(t, err)
	must(t, file.Stream(layout, chunks))
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// awkward returns a sweep with times that need every digit, text that looks like a formula, and every status.
func awkward(t *testing.T) *store.Sweep {
	t.Helper()
	sw := storetest.Freeze(t, storetest.New(t), storetest.Spec())
	random := rand.New(rand.NewPCG(1, 2))
	failures := []sweep.Status{sweep.StatusCompileError, sweep.StatusRuntimeError, sweep.StatusWrongResult, sweep.StatusTimeout}
	for _, target := range sw.Spec.Targets {
		rows := storetest.Remaining(t, sw, target)
		for i := range rows {
			switch row := &rows[i]; {
			case i < len(failures):
				row.Outcome = sweep.Outcome{Status: failures[i], Reason: "-1, \"none\"\n second line "}
			case i == len(failures):
				row.Outcome = sweep.Outcome{Status: sweep.StatusOK, Reason: "uses mma.sync", Registers: new(int64(40))}
			case row.TimeUS != nil:
				row.TimeUS, row.SamplesUS = new(1e3*random.Float64()), []float64{random.Float64() / 1e9, random.Float64() * 1e9}
			}
		}
		must(t, sw.WriteBatch(t.Context(), 0, rows))
	}
	return sw
}

func TestEveryExportImportsBackToTheSameRows(t *testing.T) {
	cache := mustRead(t, fixture(t, "cache.json"), Options{})
	cache.Spec.Objectives = cache.Spec.Objectives[:1] // the default, since CSV and JSON have no place for others
	withMetrics := stored(t, storetest.New(t), cache)
	for _, original := range []*store.Sweep{awkward(t), withMetrics} {
		for _, extension := range []string{".arrow", ".parquet", ".csv", ".json", ".t4.json"} {
			r := mustRead(t, string(exported(t, original, extension)), Options{})
			back := stored(t, storetest.New(t), r)
			if diff := cmp.Diff(rowsOf(t, original), rowsOf(t, back)); diff != "" || len(r.Notes) > 0 {
				t.Errorf("%s from %s has the notes %q (-want +got):\n%.1500s", original.Spec.Name, extension, r.Notes, diff)
			}
			if !cmp.Equal(original.Spec.Objectives, back.Spec.Objectives) {
				t.Errorf("%s from %s has the objectives %v", original.Spec.Name, extension, back.Spec.Objectives)
			}
		}
	}
}

func TestAParameterMayDifferFromAResultColumnOnlyInCase(t *testing.T) {
	s := storetest.New(t)
	original := stored(t, s, mustRead(t, `{"tune_params_keys": ["STATUS"], "cache": {"1": {"STATUS": 7, "time": 1}}}`, Options{}))
	for _, extension := range []string{".csv", ".t4.json"} {
		mustRead(t, string(exported(t, original, extension)), Options{}).expect(t, "STATUS", 7)
	}
	answer, err := s.Query(t.Context(), "SELECT status, param_status FROM results")
	if err != nil || !cmp.Equal(answer.Rows, [][]any{{"ok", int64(7)}}) {
		t.Errorf("the query gave %v, %v", answer.Rows, err)
	}
}

func TestAProgramsMetricNamedTimeDoesNotPassForT4s(t *testing.T) {
	sw := storetest.Freeze(t, storetest.New(t), storetest.Spec())
	rows := storetest.Remaining(t, sw, storetest.Large)[:1]
	rows[0].Metrics = sweep.Config{{Name: "Time", Value: 0.5}}
	must(t, sw.WriteBatch(t.Context(), 0, rows))
	r := mustRead(t, string(exported(t, sw, ".t4.json")), Options{})
	r.expect(t, "time_us", *rows[0].TimeUS)
	r.expect(t, "metric_Time", 0.5)
}

func TestAMetricNamedLikeAnAddedColumnSurvivesAnExport(t *testing.T) {
	original := stored(t, storetest.New(t), mustRead(t, "a,time_us,sweep_id\n1,2,theirs\n", Options{Parameters: []string{"a"}}))
	for _, extension := range []string{".csv", ".parquet"} {
		r := mustRead(t, string(exported(t, original, extension)), Options{})
		if r.expect(t, "sweep_id", "theirs"); len(r.Origin.Metrics) != 1 {
			t.Errorf("%s gives the metrics %v", extension, r.Origin.Metrics)
		}
	}
}

func TestAMetricKeepsItsUnitInTheFormatsThatHaveAPlaceForIt(t *testing.T) {
	original := stored(t, storetest.New(t), mustRead(t, fixture(t, "t4.json"), Options{}))
	for _, extension := range []string{".arrow", ".parquet", ".t4.json"} {
		energy, err := column.Find(mustRead(t, string(exported(t, original, extension)), Options{}).Origin.Metrics, "energy")
		if err != nil || energy.Unit != "J" {
			t.Errorf("%s gives %v, %v", extension, energy, err)
		}
	}
}

func TestExportedT4PassesTheSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(testenv.SharedData(t, "formats/t4.schema.json"))
	must(t, err)
	validate := func(data []byte) error {
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		must(t, err)
		return schema.Validate(document)
	}
	withMetrics := stored(t, storetest.New(t), mustRead(t, "a,time_us,cached,host\n1,2,true,x\n", Options{Parameters: []string{"a"}}))
	for _, sw := range []*store.Sweep{awkward(t), withMetrics} {
		data := exported(t, sw, ".t4.json")
		must(t, validate(data))
		if validate(bytes.Replace(data, []byte(`"correct"`), []byte(`"ok"`), 1)) == nil {
			t.Error("the validator passes an unknown invalidity")
		}
	}
}

func TestImportedRowsAreNeverReused(t *testing.T) {
	original, s := storetest.Finished(t, storetest.New(t), storetest.Spec()), storetest.New(t)
	stored(t, s, mustRead(t, string(exported(t, original, ".arrow")), Options{}))
	var ids []string
	for _, row := range rowsOf(t, original) {
		ids = append(ids, row.PointID)
	}
	reusable, err := storetest.Freeze(t, s, storetest.Spec()).Reusable(t.Context(), ids)
	if err != nil || len(reusable) > 0 {
		t.Errorf("%d rows are reusable: %v", len(reusable), err)
	}
}

func TestImportingAgainGivesTheSameSweepAndRepairsIt(t *testing.T) {
	s, cache := storetest.New(t), fixture(t, "cache.json")
	first := stored(t, s, mustRead(t, cache, Options{}))
	want := rowsOf(t, first)
	batches, err := filepath.Glob(filepath.Join(filepath.Dir(first.ResultsPath()), "batches", "0", "*"))
	must(t, err)
	must(t, os.WriteFile(batches[0], []byte("damaged"), 0o666))
	if second := stored(t, s, mustRead(t, gzipped(t, cache), Options{})); second.ID != first.ID || !cmp.Equal(want, rowsOf(t, second)) {
		t.Errorf("sweep %s came back as %s, with %d rows", first.ID, second.ID, len(rowsOf(t, second)))
	}
	if other := stored(t, s, mustRead(t, cache, Options{Unit: "s"})); other.ID == first.ID || rowsOf(t, other)[0].PointID == want[0].PointID {
		t.Error("other times share the sweep's id, or a point's")
	}
}

func TestATableTooSparseToIndexIsStoredAndQueried(t *testing.T) {
	table := []byte("time_us,\"it's \"\"<odd>\"\"\\\"")
	for c := range 64 {
		table = append(table, ',', 'a'+byte(c/8), 'a'+byte(c%8), '_')
	}
	for _, value := range []string{",1", ",2"} {
		table = append(append(table, "\n5"...), bytes.Repeat([]byte(value), 65)...)
	}
	s := storetest.New(t)
	stored(t, s, mustRead(t, string(table), Options{Metrics: []string{"hh_"}}))
	answer, err := s.Query(t.Context(), `SELECT sum(aa_), sum(hh_), sum("it's _<odd>__") FROM results`)
	must(t, err)
	if want := [][]any{{int64(3), int64(3), int64(3)}}; !cmp.Equal(want, answer.Rows) {
		t.Errorf("the query gave %v", answer.Rows)
	}
}
