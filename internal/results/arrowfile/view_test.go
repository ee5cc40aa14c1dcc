package arrowfile

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// randomFile has every kind of column, with no, some and only nulls, in several records.
func randomFile(t testing.TB, seed uint64, byFrames bool) (Layout, []sweep.Row, []byte) {
	random := rand.New(rand.NewPCG(seed, 0))
	layout := Layout{
		Columns:  append(column.Named("status", "reason", "time_us", "registers", "samples_us"), column.Parameter("fused", true)),
		Metadata: map[string]string{"key": "value"},
	}
	rows, share := make([]sweep.Row, 1+random.IntN(40)), float64(seed%3)/2
	for i := range rows {
		rows[i].Status, rows[i].Config = sweep.StatusOK, sweep.Config{{Name: "fused"}}
		if random.Float64() < share {
			rows[i].Reason, rows[i].TimeUS, rows[i].Registers = strings.Repeat("é", 1+i), new(random.Float64()), new(random.Int64())
			rows[i].SamplesUS, rows[i].Config[0].Value = []float64{1, random.Float64()}[i%2:], i%3 == 0
		}
	}
	chunks := func(yield func([]sweep.Row, error) bool) {
		_ = yield(rows[:len(rows)/2], nil) && yield(rows[len(rows)/2:], nil)
	}
	var file bytes.Buffer
	if byFrames {
		testenv.Must(t, layout.WriteFrames(&file, Ahead(layout.FramesOf(chunks))))
	} else {
		testenv.Must(t, layout.WriteChunks(&file, chunks))
	}
	return layout, rows, file.Bytes()
}

func TestViewsAndFramesAgreeWithArrowsOwnReaderAndBuilders(t *testing.T) {
	for seed := range uint64(30) {
		layout, want, file := randomFile(t, seed, seed%2 == 0)
		viewed, isPlain := viewPlain(file)
		opened, err := Open(bytes.NewReader(file))
		if err != nil || !isPlain {
			t.Fatal(isPlain, err)
		}
		if !cmp.Equal(viewed.Metadata, layout.Metadata) || !cmp.Equal(viewed.Columns, opened.Columns, cmp.AllowUnexported(column.Column{})) {
			t.Fatalf("seed %d: got %v and %v", seed, viewed.Metadata, viewed.Columns)
		}
		for _, table := range []*Table{viewed, opened} {
			got, err := table.Rows(layout.Columns)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Fatalf("seed %d: %v\n%s", seed, err, diff)
			}
		}
	}
}

func FuzzView(f *testing.F) {
	_, _, file := randomFile(f, 1, false)
	f.Add(file)
	f.Fuzz(func(t *testing.T, data []byte) {
		var err error
		defer recoverDamage(&err)
		if table, isPlain := viewPlain(data); isPlain && len(table.Columns) > len(data) {
			t.Errorf("%d columns came of %d bytes", len(table.Columns), len(data))
		}
	})
}
