package recommend

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/report/reporttest"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/sim/simtest"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

// A table is made-up rows of a model with the layers up, launched ten times, and head.
type table struct {
	store.Sweep
	state store.State
	rows  []sweep.Row
}

func newTable(targets ...string) *table {
	axes := []sweep.Axis{{Name: "x", Values: []any{int64(1), int64(2), int64(3)}}, {Name: "quant", Values: []any{"fp32", "int8", "q4_0"}}}
	t := &table{state: store.StateFinished, Sweep: store.Sweep{ID: "0123", Spec: &sweep.Spec{
		Name: "net", Axes: append([]sweep.Axis{{Name: "layer", Values: []any{"up", "head"}}}, axes...),
		Layers: []sweep.Layer{{Name: "up", Count: 10, Axes: axes}, {Name: "head", Count: 1, Axes: axes}},
	}}}
	for _, target := range targets {
		t.Targets = append(t.Targets, store.Binding{Target: target})
	}
	return t
}

var errorOfScheme = map[any]*float64{"fp32": new(0.0), "int8": new(0.01), "q4_0": new(0.08)}

// add returns the row, for changes before the next is added.
func (t *table) add(target, text string, us float64) *sweep.Row {
	config := simtest.Config(text)
	scheme, _ := config.Lookup("quant")
	outcome := sweep.Outcome{Status: sweep.StatusOK, TimeUS: &us, TimeSource: "simulated", QuantError: errorOfScheme[scheme]}
	t.rows = append(t.rows, sweep.Row{PointID: text, Target: target, Config: config, Outcome: outcome})
	return &t.rows[len(t.rows)-1]
}

func (t *table) source() source {
	from := source{sweep: &t.Sweep, progress: store.Progress{State: t.state}, size: len(t.rows), caveats: survey.Caveats{}}
	for _, target := range t.Targets {
		from.caveats[target.Target] = target.Caveats
	}
	from.scan = func(_ []column.Column, visit func(int, *sweep.Row)) error {
		for position := range slices.Backward(t.rows) { // since a store promises no order
			visit(position, &t.rows[position])
		}
		return nil
	}
	from.rows = func(positions []int) (rows []sweep.Row, _ error) {
		for _, position := range positions {
			rows = append(rows, t.rows[position])
		}
		return rows, nil
	}
	return from
}

func (t *table) within(maxError *float64) *Recommendation {
	r, _ := recommend(t.source(), maxError) // which fails only if its source does
	return r
}

func wantNote(t *testing.T, notes []string, phrase string) {
	t.Helper()
	if !strings.Contains(strings.Join(notes, "\n"), phrase) {
		t.Errorf("want %q in %q", phrase, notes)
	}
}

func twoLayers() *table {
	t := newTable("a")
	t.add("a", "layer=up x=1 quant=fp32", 9)
	t.add("a", "layer=up x=2 quant=fp32", 8)
	t.add("a", "layer=up x=1 quant=int8", 4)
	t.add("a", "layer=up x=2 quant=int8", 1).Status = sweep.StatusWrongResult
	t.add("a", "layer=up x=1 quant=q4_0", 2)
	t.add("a", "layer=head x=1 quant=int8", 20)
	t.add("a", "layer=head x=1 quant=fp32", 20)
	return t
}

func TestTheBudgetDecidesTheChoiceAndCountsWeighTheTotal(t *testing.T) {
	for maxError, want := range map[*float64]float64{new(0.0): 100, new(0.0099): 100, new(0.01): 60, new(0.1): 40, nil: 40} {
		got := twoLayers().within(maxError).Targets[0]
		if *got.TimeUS != want || *got.BaselineUS != 100 || *got.SpeedUp != 100/want || got.Launches != 11 || got.Layers[1].Scheme != "fp32" {
			t.Errorf("want a total of %v, got %v with %+v", want, *got.TimeUS, got.Layers)
		}
	}
}

func TestWhatIsMissingIsUnknownAndExplained(t *testing.T) {
	table := newTable("partial", "lossy", "absent", "failed")
	table.add("partial", "layer=up x=1 quant=int8", 4)
	table.add("partial", "layer=up x=1 quant=fp16", 1)
	table.add("lossy", "layer=up x=1 quant=q4_0", 4)
	table.add("failed", "layer=up x=1 quant=fp32", 0).Outcome = sweep.Outcome{Status: sweep.StatusInvalid, Reason: "too large"}
	table.Spec.Search.Strategy = sweep.StrategyBayes
	table.state = store.StateStopped
	r := table.within(new(0.01))
	if got := r.Targets[0]; got.TimeUS != nil || got.SpeedUp != nil || got.Layers[0].Scheme != "int8" || r.Baseline != "int8" || r.Portable != nil {
		t.Errorf("got %+v", r)
	}
	for i, want := range []string{"the least error is 8%", "it has no rows", "invalid: too large"} {
		wantNote(t, []string{r.Targets[i+1].Layers[0].Missing}, want)
	}
	for _, want := range []string{"The sweep is stopped", "The bayes search may have left out", "did not weigh error", "no quant_error", "lossy has a layer with no time in int8"} {
		wantNote(t, r.Notes, want)
	}
	if _, err := json.Marshal(r); err != nil || r.IsEmpty() || !table.within(new(0.0)).IsEmpty() {
		t.Errorf("got %v", err)
	}
}

func TestBatchesOfDifferentSizesDoNotCompete(t *testing.T) {
	table := newTable("a")
	table.Spec = &sweep.Spec{Name: "one", Kernel: sweep.Kernel{Builtin: "gemv"}, Axes: []sweep.Axis{
		{Name: "batch", Values: []any{int64(8), int64(1)}}, {Name: "quant"}, {Name: "activations"},
	}}
	table.add("a", "batch=1 quant=fp32 activations=fp32", 1)
	table.add("a", "batch=8 quant=fp32 activations=fp32", 6)
	table.add("a", "batch=8 quant=fp32 activations=int8", 3).QuantError = new(0.005)
	r := table.within(new(0.01))
	if got := r.Targets[0].Layers[0]; got.Layer != "gemv" || got.Scheme != "fp32/int8" || *got.SpeedUp != 2 {
		t.Errorf("got %+v", got)
	}
	if got := r.Targets[1]; len(r.Targets) != 2 || sweep.Config(got.Workload).String() != "batch=1" || *got.TimeUS != 1 || *got.SpeedUp != 1 {
		t.Errorf("got %+v", r.Targets)
	}
}

func TestTheCauseFollowsTheEvidence(t *testing.T) {
	for want, change := range map[string]func(o *sweep.Outcome){
		"":       func(o *sweep.Outcome) { o.TimeUS = new(9.0) },
		"noise":  func(o *sweep.Outcome) { o.TimeUS, o.TimeLoUS, o.TimeHiUS = new(9.0), new(8.0), new(9.6) },
		"launch": func(o *sweep.Outcome) { o.LaunchUS = new(8.0) },
		"bytes":  func(o *sweep.Outcome) { o.BandwidthGBs = new(99.0) },
		"spills": func(o *sweep.Outcome) { o.SpillBytes = new(int64(8)) },
		"arithmetic": func(o *sweep.Outcome) {
			o.StallIssue, o.StallMathPipe, o.StallMemoryLatency = new(0.3), new(0.3), new(0.4)
		},
		"latency": func(o *sweep.Outcome) { o.StallIssue, o.StallMemoryLatency = new(0.3), new(0.7) },
		"unknown": func(*sweep.Outcome) {},
	} {
		table := newTable("a")
		plain := table.add("a", "layer=up x=1 quant=fp32", 10)
		plain.BandwidthGBs, plain.SpillBytes, plain.TimeLoUS, plain.TimeHiUS = new(100.0), new(int64(0)), new(9.5), new(10.5)
		packed := table.add("a", "layer=up x=1 quant=q4_0", 9.8)
		packed.BandwidthGBs = new(15.0)
		change(&packed.Outcome)
		got := table.within(new(0.0)).Targets[0].NoGain
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || got[0].Cause != want || got[0].Against != "fp32") {
			t.Errorf("want %q, got %+v", want, got)
		}
	}
}

func TestASchemeMustAlsoBeatThoseThatLoseLess(t *testing.T) {
	table := newTable("a")
	for scheme, us := range map[string]float64{"fp32": 10, "int8": 4, "q4_0": 5} {
		table.add("a", "layer=up x=1 quant="+scheme, us)
	}
	if got := table.within(nil).Targets[0].NoGain; len(got) != 1 || got[0].Scheme != "q4_0" || got[0].Against != "int8" || got[0].SpeedUp != 0.8 {
		t.Errorf("got %+v", got)
	}
}

func TestThePortableChoiceHasTheLeastWorstSlowdown(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		// The first target ignores x, and the prior takes no part.
		table := newTable("fixed", "a", "b", "prior")
		table.Targets[0].Collapsed, table.Spec.Search.Prior = []string{"x in up"}, &sweep.Prior{Target: "prior"}
		table.Spec.Layers = table.Spec.Layers[:1]
		times, best := map[string][3]float64{}, [3]float64{math.Inf(1), math.Inf(1), math.Inf(1)}
		for _, scheme := range []string{"fp32", "int8", "q4_0"} {
			fixed := *table.add("fixed", "layer=up x=none quant="+scheme, 1+random.Float64()).TimeUS
			for _, x := range []string{"1", "2", "3"} {
				config := "x=" + x + " quant=" + scheme
				us := [3]float64{fixed, 1 + random.Float64(), 1 + random.Float64()}
				table.add("a", "layer=up "+config, us[1])
				table.add("b", "layer=up "+config, us[2])
				if scheme != "q4_0" {
					times[config], best = us, [3]float64{min(best[0], us[0]), min(best[1], us[1]), min(best[2], us[2])}
				}
			}
		}
		worst := func(us [3]float64) float64 { return max(us[0]/best[0], us[1]/best[1], us[2]/best[2]) }
		got := table.within(new(0.01)).Portable
		chosen := times[sweep.Config(got.Layers[0].Config).String()]
		for config, us := range times {
			if worst(us) < worst(chosen) || got.Layers[0].Candidates != 6 {
				t.Fatalf("%s is less bad than %+v", config, got.Layers[0])
			}
		}
		for i, loss := range got.Targets {
			if *loss.TimeUS != 10*chosen[i] || math.Abs(*loss.Slowdown-chosen[i]/best[i]) > 1e-12 {
				t.Fatalf("on %s it takes %v, %v times the best", loss.Target, *loss.TimeUS, *loss.Slowdown)
			}
		}
	}
}

func TestTwoModelsMeetOnTheirCommonTargets(t *testing.T) {
	other := newTable("b", "a")
	other.add("a", "layer=up x=1 quant=fp32", 1)
	other.add("a", "layer=head x=1 quant=fp32", 10)
	other.Targets[1].Fingerprint = "newer"
	pair := Beside(twoLayers().within(new(0.01)), other.within(new(0.01)))
	if v := pair.SideBySide; len(v) != 1 || *v[0].SpeedUp != 3 || *v[0].BaselineSpeedUp != 5 {
		t.Errorf("got %+v", v)
	}
	wantNote(t, pair.Notes, "has the target b")
	wantNote(t, pair.Notes, "a was not the same device")
}

func TestTheHeaderCompilesWhateverTheNames(t *testing.T) {
	const hostile = "*/ \n#error \"x\" /* ??/\n\\ \u00e9\x001\\"
	table := newTable("sim:a", "sim/a", "portable", hostile)
	table.Spec.Name, table.Targets[0].Device = "9 net", hostile
	table.Spec.Layers = append(table.Spec.Layers, sweep.Layer{Name: hostile, Count: 1}, sweep.Layer{Name: "UP", Count: 1})
	odd := sweep.Config{{Name: "text", Value: hostile}, {Name: "least", Value: int64(math.MinInt64)}, {Name: "scale", Value: -2.0}, {Name: "on", Value: true}, {Name: "cap"}}
	for n := range table.Spec.Layers {
		layer := &table.Spec.Layers[n]
		layer.Axes = []sweep.Axis{{Name: "x"}, {Name: "quant"}, {Name: "text"}, {Name: "least"}, {Name: "scale"}, {Name: "on"}, {Name: "cap"}}
		table.Spec.Axes = append(table.Spec.Axes[:1], layer.Axes...)
		for i, target := range table.Targets {
			if layer.Name != "head" {
				row := table.add(target.Target, "quant=int8", 1)
				row.PointID, row.Config = hostile, slices.Concat(row.Config.With("layer", layer.Name).With("x", int64(10*n+i/3)), odd)
			}
		}
	}
	table.Targets[3].Collapsed = []string{"x"}
	var text strings.Builder
	if err := WriteHeader(&text, table.within(nil), table.within(nil)); err != nil {
		t.Fatal(err)
	}
	text.WriteString(`#include <stdio.h>
#if !WS_9_NET_SIM_A_UP_QUANT_IS_INT8 || defined WS_9_NET_SIM_A_UP_CAP || defined WS_9_NET_SIM_A_HEAD_X
#error wrong macros
#endif
int main(void) {
	printf("%d %d %d %g %d %d ", WS_9_NET_SIM_A_UP_X, WS_9_NET_SIM_A_2_UP_2_X, WS_9_NET_2_PORTABLE_UP_2_X, 1-WS_9_NET_SIM_A_UP_SCALE/4,
		WS_9_NET_SIM_A_UP_LEAST < 0, WS_9_NET_SIM_A_UP_ON);
	return fwrite(WS_9_NET_SIM_A_DEVICE, sizeof WS_9_NET_SIM_A_DEVICE - 1, 1, stdout) != 1;
}
`)
	source := filepath.Join(t.TempDir(), "choice.c")
	if err := os.WriteFile(source, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	compile := exec.CommandContext(t.Context(), testenv.Program(t, "cc"), "-std=c99", "-Wall", "-pedantic", "-Werror", "-o", source+".out", source)
	if log, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, log)
	}
	if got, err := exec.CommandContext(t.Context(), source+".out").Output(); err != nil || string(got) != "0 30 30 1.5 1 1 "+hostile {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnUnknownErrorLosesATieWithAKnownOne(t *testing.T) {
	table := newTable("a")
	table.add("a", "layer=up x=1 quant=fp16", 4)
	table.add("a", "layer=up x=1 quant=fp32", 4)
	if got := table.within(nil).Targets[0].Layers[0]; got.Scheme != "fp32" {
		t.Errorf("got %+v", got)
	}
}

func TestAStoredSweepGivesWhatItsRowsInMemoryWould(t *testing.T) {
	const where = "unroll < 16"
	all := reporttest.Finished(t)
	inMemory := &table{Sweep: store.Sweep{ID: all.Sweep.ID, Spec: all.Sweep.Spec}, state: store.StateFinished}
	inMemory.Targets = all.Sweep.Targets
	for _, row := range all.Rows {
		if unroll, _ := row.Config.Lookup("unroll"); unroll.(int64) < 16 {
			inMemory.rows = append(inMemory.rows, row)
		}
	}
	want, err := json.Marshal(inMemory.within(nil))
	testenv.Must(t, err)
	testenv.Must(t, survey.With(t.Context(), all.Sweep, survey.Flags{Where: where}, func(v *survey.Survey) error {
		r, err := For(t.Context(), v, nil)
		testenv.Must(t, err)
		got, err := json.Marshal(r)
		if string(got) != string(want) || r.Portable == nil {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
		return err
	}))
}
