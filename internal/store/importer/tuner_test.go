package importer

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/sweep"
)

func TestACacheKeepsItsTimesFailuresAndMetrics(t *testing.T) {
	r := mustRead(t, gzipped(t, fixture(t, "cache.json")), Options{})
	r.expect(t, "status", "ok", "invalid", "runtime_error", "compile_error", "runtime_error", "ok")
	r.expect(t, "time_us", 290.0, nil, nil, nil, nil, 1100.0)
	r.expect(t, "samples_us", []float64{280, 300}, nil, nil, nil, nil, nil)
	r.expect(t, "GFLOP/s", 10, nil, nil, nil, nil, nil)
	r.expect(t, "power.mean", 50.5, nil, nil, nil, nil, nil)
	r.expect(t, "timestamp", `NaN "o'clock"`, nil, nil, nil, nil, nil)
	r.expect(t, "metric_occupancy", nil, nil, nil, nil, nil, 75)
	r.expectNote(t, "metric_occupancy")
	for name, want := range map[string]any{"shape": "[1,2]", "device": "Made-up GPU", "time_source": "imported", "occupancy": nil} {
		r.expect(t, name, slices.Repeat([]any{want}, 6)...)
	}
	if want := []sweep.Objective{{Column: "time_us"}, {Column: "GFLOP/s", Maximise: true}}; !slices.Equal(r.Spec.Objectives, want) {
		t.Errorf("the objectives are %v", r.Spec.Objectives)
	}
}

func TestACacheCutAnywhereKeepsExactlyItsWholeEntriesAndSaysSo(t *testing.T) {
	text := strings.TrimSpace(fixture(t, "cache.json"))
	times := mustRead(t, text, Options{}).values(t, "time_us")
	var ends []int // of each entry
	offset := 0
	for line := range strings.Lines(text) {
		if strings.Contains(line, `{"block": `) && strings.Contains(line, `"shape": [1, 2]`) {
			ends = append(ends, offset+len(strings.TrimRight(line, ",\n")))
		}
		offset += len(line)
	}
	for length := range len(text) {
		entries, _ := slices.BinarySearch(ends, length+1)
		r, err := Read(strings.NewReader(text[:length]), Options{})
		if (err != nil) != (entries == 0) {
			t.Fatalf("cut to %d whole entries in %d bytes: %v", entries, length, err)
		}
		if entries == 0 {
			continue
		}
		r.expect(t, "time_us", times[:entries]...)
		if strings.Trim(text[ends[entries-1]:length], ",}\n") == "" {
			r.expectNote(t, "none is dropped")
		} else {
			r.expectNote(t, "which is dropped")
		}
	}
}

func TestOnlyACacheIsReadFromGzipThatEndsEarly(t *testing.T) {
	cache := gzipped(t, fixture(t, "cache.json"))
	r := mustRead(t, cache[:len(cache)-30], Options{})
	r.expectNote(t, "ends early")
	if rows := len(slices.Collect(r.Targets[0].Rows)); rows == 0 || rows >= 6 {
		t.Errorf("%d rows were kept", rows)
	}
	table := gzipped(t, "a,time_us\n1,100\n2,200\n")
	if _, err := Read(strings.NewReader(table[:len(table)-9]), Options{}); err == nil || !strings.Contains(err.Error(), "ends early") {
		t.Errorf("a torn table gave %v", err)
	}
}

func TestT4KeepsItsTimesFailuresAndMetrics(t *testing.T) {
	r := mustRead(t, fixture(t, "t4.json"), Options{})
	r.expect(t, "status", "ok", "runtime_error", "ok", "wrong_result", "invalid")
	r.expect(t, "time_us", 290.0, nil, 2000.0, 4000.0, nil)
	r.expect(t, "compilation_time", 900, 800, nil, nil, nil)
	r.expect(t, "energy", 2.5, nil, nil, nil, nil)
	r.expectNote(t, "samples' mean")
}

func TestT4TimesAreInTheUnitThatTheFileGives(t *testing.T) {
	for _, test := range []struct {
		metadata, unit, flag string
		time, sample         float64
	}{
		{"Microseconds", "", "", 2, 3}, {"milliseconds", "", "", 2e3, 3e3}, {"seconds", "", "", 2e6, 3e6},
		{"miliseconds", "ns", "", 2e-3, 3e3}, {"", "us", "", 2, 3}, {"", "", "", 2e3, 3e3}, {"ms", "ms", "s", 2e6, 3e6},
	} {
		r := mustRead(t, `{"metadata": {"timeunit": "`+test.metadata+`"}, "results": [{"configuration": {"a": 1}, "invalidity": "correct",
			"times": {"runtimes": [3]}, "measurements": [{"name": "time", "value": 2, "unit": "`+test.unit+`"}]}]}`, Options{Unit: test.flag})
		r.expect(t, "time_us", test.time)
		r.expect(t, "samples_us", []float64{test.sample})
		if assumed := test.metadata+test.unit == ""; assumed != (len(r.Notes) > 0) {
			t.Errorf("%+v: the notes are %q", test, r.Notes)
		}
	}
}

func TestATunersKeysMayComeInAnyOrderAndT4sInAnyCase(t *testing.T) {
	r := mustRead(t, `{"Results": [{"Configuration": {"a": 1}, "Invalidity": "Correct", "Correctness": "0",
		"Measurements": [{"Name": "Time", "Value": 2}]}], "Metadata": {"TimeUnit": "us"}}`, Options{})
	r.expect(t, "time_us", 2.0)
	r.expect(t, "status", "wrong_result")
	mustRead(t, `{"cache": {"1": {"time": 2, "a": 1}}, "tune_params": {"a": [1]}}`, Options{}).expect(t, "a", 1)
}

func TestATunersFileWithNoTimesSaysSo(t *testing.T) {
	const cache = `{"tune_params_keys": ["a"], "cache": {"1": {"a": 1, "latency": 2}}}`
	mustRead(t, cache, Options{}).expectNote(t, "--time")
	mustRead(t, cache, Options{Time: "latency"}).expect(t, "time_us", 2000.0)
}

func TestATunersRepeatedConfigurationKeepsItsLastRowAndSaysSo(t *testing.T) {
	r := mustRead(t, `{"tune_params_keys": ["a"], "cache": {"1": {"a": 1, "time": 1}, "1": {"a": 1, "time": 2}}}`, Options{})
	r.expect(t, "time_us", 2000.0)
	r.expectNote(t, "2 rows become 1")
}

func TestRenamingAParameterLeavesTheResultColumnOfThatName(t *testing.T) {
	r := mustRead(t, `{"tune_params_keys": ["status"], "cache": {"1": {"status": Infinity, "time": "InvalidConfig"}}}`,
		Options{Rename: map[string]string{"status": "mode"}})
	r.expect(t, "mode", "inf")
	r.expect(t, "status", "invalid")
}

func readShared(t *testing.T, name string) *Results {
	t.Helper()
	data, err := os.ReadFile(testenv.SharedData(t, name))
	must(t, err)
	return mustRead(t, string(data), Options{})
}

func TestPublishedFilesImportWithNoFlags(t *testing.T) {
	for name, rows := range map[string]int{
		"spaces/convolution_rtx2080ti.csv": 5280, "spaces/convolution_rtx2080ti.counters.csv.gz": 5280,
		"spaces/coulomb_rtx2080ti.csv": 210, "spaces/coulomb_rtx2080ti.counters.csv.gz": 210,
		"spaces/convolution_mi250x.cache.json.gz": 4362, "formats/vector_add.cache.json": 15,
	} {
		if times := readShared(t, name).values(t, "time_us"); len(times) != rows || slices.Contains(times, nil) {
			t.Errorf("%s gave %d rows, or one with no time", name, len(times))
		}
	}
}

func TestAPublishedCacheAndItsT4GiveTheSameRows(t *testing.T) {
	cache, t4 := readShared(t, "spaces/convolution_a100-40.cache.json.gz"), readShared(t, "formats/convolution_a100-40.t4.json.gz")
	for _, name := range []string{"block_size_x", "use_shmem", "status", "reason", "time_us", "samples_us"} {
		if !cmp.Equal(cache.values(t, name), t4.values(t, name)) {
			t.Errorf("they differ in %s", name)
		}
	}
}

func TestAT4ObjectiveThatIsATimeGivesTheUnit(t *testing.T) {
	r := mustRead(t, `{"results": [{"configuration": {"a": 1}, "invalidity": "correct", "objectives": ["TotalDuration"],
		"measurements": [{"name": "TotalDuration", "value": 3037.5, "unit": "Microseconds"}], "times": {"runtimes": [3037.5]}}]}`, Options{})
	r.expect(t, "time_us", 3037.5)
	r.expect(t, "samples_us", []float64{3037.5})
}
