package explain

import (
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/sweep"
)

func measuredRow(unroll int64, us float64) sweep.Row {
	return sweep.Row{PointID: "abc", Target: "cuda", Config: sweep.Config{{Name: "unroll", Value: unroll}}, Outcome: sweep.Outcome{
		Status: sweep.StatusOK, TimeUS: &us, TimeLoUS: new(us - 1), TimeHiUS: new(us + 1), Metrics: sweep.Config{{Name: "gflops", Value: 12.5}},
	}}
}

func TestAMeasuredPointGivesWhatIsKnownAndAWayToTheSimulator(t *testing.T) {
	builtin, one := sweep.Kernel{Builtin: "gemv"}, []sweep.Row{measuredRow(1, 10)}
	for _, c := range []struct {
		spec sweep.Spec
		rows []sweep.Row
		want string
	}{
		{sweep.Spec{Kernel: builtin}, one, "gflops      12.5"},
		{sweep.Spec{Kernel: builtin}, one, "explain target=sim:DEVICE,unroll=1"},
		{sweep.Spec{Kernel: builtin, Targets: []string{"cuda", "sim:t4"}}, one, "explain target=sim:t4,unroll=1"},
		{sweep.Spec{Kernel: sweep.Kernel{Source: &sweep.Source{Path: "a.wgsl"}}}, one, "cannot run a.wgsl"},
		{sweep.Spec{Kernel: builtin}, append(one, measuredRow(2, 11)), "tied"},
		{sweep.Spec{Kernel: builtin}, append(one, measuredRow(2, 5)), "B is 2.00 times as fast, and"},
	} {
		c.spec.Axes = []sweep.Axis{{Name: "unroll", Values: []any{int64(1), int64(2)}}}
		var text strings.Builder
		err := Recorded(&c.spec, c.rows, func(verb string, args ...string) string { return verb + " " + args[0] }).Print(&text)
		if err != nil || !strings.Contains(text.String(), c.want) || strings.Contains(text.String(), "occupancy") {
			t.Errorf("want %q in:\n%s%v", c.want, &text, err)
		}
	}
}

func TestImportedCountersGiveCauses(t *testing.T) {
	row := func(us, shared float64) sweep.Row {
		return sweep.Row{Outcome: sweep.Outcome{Status: sweep.StatusOK, TimeUS: &us, StallSharedMemory: &shared, StallMemoryLatency: new(1 - shared)}}
	}
	got := strings.Join(Imported(&sweep.Spec{}, []sweep.Row{row(9, 0.7), row(5, 0.1)}).Causes, " ")
	for _, want := range []string{"A stalls most on shared memory", "A is slower, and stalls more on shared memory", "B stalls most on memory latency: 90%"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in %q", want, got)
		}
	}
}
