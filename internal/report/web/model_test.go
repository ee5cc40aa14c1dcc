package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/report/recommend"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/sweep"
)

// twoLayers has 1 GiB of weights in fp16, which Small cannot hold, and a scheme that is fast and loses 8%.
func twoLayers(t *testing.T) *store.Sweep {
	spec := storetest.Spec()
	own := []sweep.Axis{
		{Name: "tokens", Values: []any{int64(1), int64(8)}},
		{Name: "quant", Values: []any{"fp16", "q8_0", "q4_0"}},
		{Name: "unroll", Values: []any{int64(1), int64(4)}},
	}
	gemv := sweep.Kernel{Builtin: "gemv", Size: map[string]int64{"rows": 4096, "cols": 4096}}
	spec.Axes, spec.Workload = append([]sweep.Axis{{Name: sweep.LayerAxis, Values: []any{"up", "down"}}}, own...), []string{"tokens"}
	spec.Layers = []sweep.Layer{
		{Name: "up", Count: 24, Kernel: gemv, Axes: own, Mixes: sweep.Mixes{"small": {"q4_0": 24}}},
		{Name: "down", Count: 8, Kernel: gemv, Axes: own, Mixes: sweep.Mixes{"small": {"q4_0": 8}}},
	}
	spec.Model = &sweep.ModelInfo{Options: []string{"fp16", "q8_0", "small"}, Unmapped: []string{"2 x Resize"}}
	descriptions := storetest.Describe(spec)
	descriptions[0].MemoryBytes, descriptions[1].MemoryBytes, descriptions[1].Collapsed = 8<<30, 400<<20, nil
	sw, err := storetest.New(t).Freeze(t.Context(), spec, descriptions, false)
	must(t, err)
	for _, name := range spec.Targets {
		rows := storetest.Remaining(t, sw, name)
		for i := range rows {
			row := &rows[i]
			scheme := map[any][2]float64{"fp16": {400, 0.0002}, "q8_0": {200, 0.005}, "q4_0": {100, 0.08}}[valueOf(row, "quant")]
			row.TimeUS, row.QuantError = new(scheme[0]+float64(valueOf(row, "unroll").(int64)-1)), &scheme[1]
		}
		must(t, sw.WriteBatch(t.Context(), 0, rows))
	}
	return sw
}

func TestAModelOpensOnTheAnswerOfRecommend(t *testing.T) {
	p, v := build(t, twoLayers(t), survey.Flags{}, 0)
	b := open(t, p)
	b.shows(".glance li:nth-child(1)", "156 tokens/s", "all q8_0", "0.5% error", "1,250 at 8 tokens")
	b.shows(".glance li:nth-child(2)", "313 tokens/s", "small", "8% error · over budget")
	b.shows("#answer", "2 x Resize", "6,400 µs a step", "nothing within the budget fits")

	r, err := recommend.For(t.Context(), v, new(0.01))
	must(t, err)
	lines := evaluate[[][]string](b, `[...document.querySelectorAll(".options tbody tr:not(:has(.opens))")].map((tr) => [...tr.cells].map((td) => td.textContent))`)
	if len(lines) != 12 {
		t.Fatalf("the page has the options %q", lines)
	}
	for i, target := range r.ByDevice() {
		for j, o := range target.Options {
			line, rate, fits := lines[3*i+j], "–", "no"
			if *o.Fits {
				rate, fits = fmt.Sprintf("%.0f", *o.TokensPerS+1e-9), "yes"
			}
			if *o.Fits && *o.TokensPerS < 100 {
				rate = fmt.Sprintf("%.1f", *o.TokensPerS)
			}
			var gib float64
			_, err := fmt.Sscan(line[4], &gib)
			must(t, err)
			isMemoryOff := gib*(1<<30) < 0.99*float64(*o.MemoryBytes) || gib*(1<<30) > 1.01*float64(*o.MemoryBytes)
			if line[0] != o.Scheme || strings.ReplaceAll(line[2], ",", "") != rate || isMemoryOff || line[5] != fits || line[7] != o.Verdict() {
				t.Errorf("the page has %q for %s at %s tokens/s: %s", line, o.Scheme, rate, o.Verdict())
			}
		}
	}
	b.isSound()

	b.follow("budget=10%25&only+tokens=8&only+target=sim:large")
	b.shows(".glance", "2,500 tokens/s", "all q4_0")
	b.has(".options", 1)
	b.has("#answer .notice", 0)
	b.click(keyed("mix sim:large tokens=8"))
	b.click(".model td .link")
	b.shows("dialog[open]", "100 µs", "layer=up")
	b.follow("only+quant=q4_0")
	b.shows(".glance li:nth-child(1)", "313 tokens/s", "small")
	b.follow("only+unroll=4")
	b.shows("#answer .notice", "whatever its unroll")
	if got := b.arguments("#answer"); got[0] != "recommend" || flagIn(got, "--where") != "unroll == 4" {
		t.Errorf("the command is %q", got)
	}
}

func TestAModelsLayersOpenOnTheCostliestWhichExplainsItsOwnKernel(t *testing.T) {
	sw, rows := simulated(t, storetest.New(t), `name: model
layers:
  - {name: head, kernel: gemv, size: {rows: 512, cols: 256}}
  - {name: attend, kernel: attention, size: {heads: 2, context: 64, dim: 64}, count: 100}
targets: [sim:a100]
space: {block_x: [64, 128], rows_per_thread: [1, 2]}
`)
	b := open(t, pageOf(t, sw))
	b.shows(".glance", "No point has been evaluated yet")
	must(t, sw.WriteBatch(t.Context(), 0, rows))
	b = open(t, pageOf(t, sw))
	b.shows(".glance", "tokens/s")
	b.shows("#answer", "µs a step")
	b.shows(".answer", "best for layer=attend", "simulated time by cause")
	b.isSound()
	b.click(".headline .link")
	if b.shows("dialog[open]", "Findings", "only the layer attend"); strings.Contains(b.text("dialog"), "rows_per_thread") {
		t.Error("the point has a parameter that its layer lacks")
	}
}
