package recommend

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/weightfile"
	"github.com/warpsweep/warpsweep/sweep"
)

const mib = 1 << 20

// network has four launches of up, 2 MiB each in fp16, a head of that size and a norm. Compression pays for one token only.
func network(usableBytes int64) *table {
	t := newTable("a")
	t.Targets[0].MemoryBytes = usableBytes
	tokens := sweep.Axis{Name: "tokens", Values: []any{int64(1), int64(8)}}
	schemes := sweep.Axis{Name: "quant", Values: []any{"fp16", "q8_0", "q4_0"}}
	gemv := sweep.Kernel{Builtin: "gemv", Size: map[string]int64{"rows": 1024, "cols": 1024}}
	t.Spec = &sweep.Spec{
		Name: "net", Axes: []sweep.Axis{{Name: "layer", Values: []any{"up", "head", "norm"}}, tokens, schemes},
		Model: &sweep.ModelInfo{Options: []string{"fp16", "q8_0", "mixed"}, Unmapped: []string{"2 x Resize"}},
		Layers: []sweep.Layer{
			{Name: "up", Count: 4, Kernel: gemv, Axes: []sweep.Axis{tokens, schemes}, Mixes: sweep.Mixes{"mixed": {"q4_0": 3, "q8_0": 1}}},
			{Name: "head", Count: 1, Kernel: gemv, Axes: []sweep.Axis{schemes}, LastToken: true, Mixes: sweep.Mixes{"mixed": {"q8_0": 1}}},
			{Name: "norm", Count: 5, Kernel: sweep.Kernel{Builtin: "norm"}, Axes: []sweep.Axis{tokens}},
		},
	}
	for _, row := range []struct {
		scheme               string
		lost, oneUS, eightUS float64
	}{{"fp16", 0.0002, 40, 50}, {"q8_0", 0.005, 20, 55}, {"q4_0", 0.08, 10, 60}} {
		t.add("a", "layer=up tokens=1 quant="+row.scheme, row.oneUS).QuantError = &row.lost
		t.add("a", "layer=up tokens=8 quant="+row.scheme, row.eightUS).QuantError = &row.lost
		t.add("a", "layer=head tokens=none quant="+row.scheme, row.oneUS).QuantError = &row.lost
	}
	t.add("a", "layer=norm tokens=1 quant=none", 2)
	t.add("a", "layer=norm tokens=8 quant=none", 4)
	return t
}

func TestEveryOptionHasItsRateMemoryAndErrorWhateverTheBudget(t *testing.T) {
	r := network(100 * mib).within(new(0.01))
	text, err := json.Marshal(r)
	testenv.Must(t, err)
	var got struct {
		Baseline string
		Targets  []struct{ Options []Option }
	}
	text = []byte(strings.ReplaceAll(string(text), `"workload"`, `"ignored"`))
	testenv.Must(t, json.Unmarshal(text, &got))
	if got.Baseline != "fp16" || len(got.Targets) != 1 || len(got.Targets[0].Options) != 6 {
		t.Fatalf("got %s", text)
	}
	for i, want := range []struct {
		scheme               string
		tokens               int64
		us, weightsMiB, lost float64
		withinBudget, pays   bool
	}{
		{"fp16", 1, 210, 10, 0.0002, true, true},
		{"q8_0", 1, 110, 5 * 34.0 / 32, 0.005, true, true},
		{"mixed", 1, 80, (3*18 + 2*34) / 32.0, 0.08, false, true},
		{"fp16", 8, 260, 10, 0.0002, true, true},
		{"q8_0", 8, 260, 5 * 34.0 / 32, 0.005, true, false},
		{"mixed", 8, 275, (3*18 + 2*34) / 32.0, 0.08, false, false},
	} {
		o := got.Targets[0].Options[i]
		activations := 8 * 2048 * want.tokens
		if o.Scheme != want.scheme || *o.Tokens != want.tokens || math.Abs(*o.TokensPerS-1e6*float64(want.tokens)/want.us) > 1e-6 ||
			*o.MemoryBytes != int64(want.weightsMiB*mib)+activations || !*o.Fits || *o.QuantError != want.lost ||
			o.WithinBudget != want.withinBudget || *o.Pays != want.pays {
			shown, _ := json.Marshal(o)
			t.Errorf("want %+v, got %s", want, shown)
		}
	}
	for _, want := range []string{"yes, but over the budget; 1.38x as fast as q8_0", "no; 0.95x as fast as fp16: in up", "2 x Resize", "against 210.0 us in fp16"} {
		wantNote(t, printed(t, r), want)
	}
}

func TestTheBestMixGivesUpSpeedToFit(t *testing.T) {
	for usableBytes, want := range map[int64]string{
		0:        "fp16 in up, q8_0 in head, fits: ?",
		10 * mib: "fp16 in up, q8_0 in head, fits: yes",
		6 * mib:  "all q8_0, fits: yes",
		5 * mib:  "fp16 in up, q8_0 in head, fits: no", // only q4_0 would
	} {
		prompt := network(usableBytes).within(new(0.01)).Targets[1]
		if got := fmt.Sprintf("%s, fits: %s", prompt.Mix(), strings.Replace(yesOrNo(prompt.Fits), "-", "?", 1)); got != want {
			t.Errorf("with %d bytes: got %q, want %q", usableBytes, got, want)
		}
	}
}

func printed(t *testing.T, r *Recommendation) []string {
	t.Helper()
	var page strings.Builder
	testenv.Must(t, r.Print(&page))
	return []string{page.String()}
}

func TestChoicesThatDoNotFitSaySo(t *testing.T) {
	wantNote(t, printed(t, network(5*mib).within(new(0.01))), "These choices do not fit: they need")
}

func TestTheBestMixNamesTheSchemeThatItsMemoryAssumesForTheEmbeddings(t *testing.T) {
	table := network(100 * mib)
	table.Spec.Model.Tensors = []sweep.Tensor{{Name: "embeddings", Rows: 1024, Cols: 1024, Count: 1}, {Name: "norms", Rows: 1, Cols: 1024, Count: 5, Quant: "fp16"}}
	targets := table.within(new(0.01)).Targets
	if one, eight := targets[0].Mix(), targets[1].Mix(); one != "all q8_0" || eight != "fp16 in up, q8_0 in head, with embeddings as in q8_0" {
		t.Errorf("got %q and %q", one, eight)
	}
}

func TestAPackedFilesErrorsAreExplained(t *testing.T) {
	table := network(100 * mib)
	if notes := table.within(nil).Notes; slices.Contains(notes, packedNote) {
		t.Errorf("got %q", notes)
	}
	for i := range table.rows {
		row := &table.rows[i]
		row.BandwidthGBs = new(100.0)
		if scheme, _ := row.Config.Lookup("quant"); scheme != nil {
			row.Note = (&weightfile.Matrix{Header: weightfile.Header{Origin: quant.Q4_0}}).Note()
			row.QuantError = new(map[any]float64{"fp16": 0.08, "q8_0": 0.081, "q4_0": 0.08}[scheme])
		}
	}
	table.Spec.Model.Options = []string{"fp16", "q8_0", "q4_0"}
	r := table.within(new(0.01))
	wantNote(t, r.Notes, "quantised already")
	wantNote(t, []string{r.Targets[0].Options[1].Why}, "as fast as q4_0: it moves 183% of the bytes")
}

func TestAGainThatFallsJustShortIsNotRoundedUp(t *testing.T) {
	table := newTable("a")
	table.Spec.Layers = table.Spec.Layers[:1]
	table.add("a", "layer=up x=1 quant=fp32", 10.48)
	table.add("a", "layer=up x=1 quant=int8", 10)
	wantNote(t, []string{table.within(nil).Targets[0].Options[1].Verdict()}, "no; 1.04x")
}

func TestASlowerSchemePaysWhereTheFasterDoesNotFit(t *testing.T) {
	options := network(6 * mib).within(nil).Targets[1].Options
	if fp16, q8 := options[0], options[1]; *fp16.Pays || *fp16.Fits || !*q8.Pays || q8.Why != "it fits, and fp16 does not" {
		t.Errorf("got %q and %q", fp16.Verdict(), q8.Verdict())
	}
}

func TestAnOptionWithAFailedLayerHasNoRateButHasItsMemory(t *testing.T) {
	table := network(100 * mib)
	table.rows[6].Outcome = sweep.Outcome{Status: sweep.StatusInvalid, Reason: "too wide"}
	o := table.within(nil).Targets[0].Options[2]
	if o.TokensPerS != nil || o.Pays != nil || o.WithinBudget || !*o.Fits {
		t.Errorf("got %+v", o)
	}
	wantNote(t, []string{o.Why}, "up has no time in q4_0: none of its 1 points has a time; the first is invalid: too wide")
}

func TestASchemeThatDoesNotPayIsNotChosen(t *testing.T) {
	for us, want := range map[[2]float64]string{{9.9, 9.8}: "fp32", {9.7, 9.4}: "q4_0", {5, 4.9}: "int8"} {
		table := newTable("a")
		table.Spec.Layers = table.Spec.Layers[:1]
		table.add("a", "layer=up x=1 quant=fp32", 10)
		table.add("a", "layer=up x=1 quant=int8", us[0])
		table.add("a", "layer=up x=1 quant=q4_0", us[1])
		got := table.within(nil).Targets[0]
		if got.Layers[0].Scheme != want {
			t.Errorf("%v: chose %s, want %s", us, got.Layers[0].Scheme, want)
		}
		for _, o := range got.Options {
			isListed := slices.ContainsFunc(got.NoGain, func(u NoGain) bool { return u.Scheme == o.Scheme })
			if *o.Pays == isListed || isListed && o.Scheme == want {
				t.Errorf("%v: %s has the verdict %q, and %+v do not pay", us, o.Scheme, o.Verdict(), got.NoGain)
			}
		}
	}
}
