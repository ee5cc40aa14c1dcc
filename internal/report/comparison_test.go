package report_test

import (
	"encoding/json"
	"io"
	"testing"

	"github.com/warpsweep/warpsweep/internal/report"
	"github.com/warpsweep/warpsweep/internal/report/compare"
	"github.com/warpsweep/warpsweep/internal/report/reporttest"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/sweep"
)

func TestAComparisonShowsItsScoresFailuresAndWorstMisses(t *testing.T) {
	side := func(name string, sw *store.Sweep, where string) (side *compare.Side) {
		must(t, survey.With(t.Context(), sw, survey.Flags{Where: where}, func(v *survey.Survey) error {
			side = compare.NewSide(v, storetest.Large)
			return nil
		}))
		side.ID, side.Name = "0123456789ab", name
		return side
	}
	predicted := reporttest.Edited(t, storetest.Spec(), func(*sweep.Row) {})
	measured := reporttest.Edited(t, storetest.Spec(), func(row *sweep.Row) {
		row.TimeSource, row.Registers = "measured", new(int64(40))
		if unroll := row.Config[1].Value.(int64); unroll == 16 {
			row.Outcome = sweep.Outcome{Status: sweep.StatusTimeout, Reason: "it ran for over 30s"}
		} else {
			row.TimeUS = new(*row.TimeUS*float64(unroll)/3 + float64(row.Config[0].Value.(int64))/64)
		}
	})
	c, err := compare.Join(t.Context(), side("guess", predicted.Sweep, "block_x > 64"), side("truth", measured.Sweep, ""), compare.Options{})
	must(t, err)
	agreement := report.AgreementOf(c)
	agreement.Columns, err = c.Columns(t.Context())
	must(t, err)
	reporttest.Golden(t, "comparison", nil, func(w io.Writer) error { return agreement.Print(t.Context(), w) })
	reporttest.Golden(t, "comparison-json", nil, func(w io.Writer) error { return json.NewEncoder(w).Encode(agreement) })
}
