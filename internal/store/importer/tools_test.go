package importer

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// The files here are made up, in the form that each tool's own writer gives.
const (
	nsightDetails = `==PROF== Connected to process 7
running, please wait
"ID","Process ID","Kernel Name","Block Size","Grid Size","Device","Section Name","Metric Name","Metric Unit","Metric Value","Rule Name","Rule Type"
"0","7","scale(float *, int)","(256, 1, 1)","(64, 1, 1)","0","Speed Of Light","Duration","msecond","1.25",
"0","7","scale(float *, int)","(256, 1, 1)","(64, 1, 1)","0","Speed Of Light","Memory Throughput","%","80",
"0","7","scale(float *, int)","(256, 1, 1)","(64, 1, 1)","0","Memory","Memory Throughput","Tbyte/second","1.5",
"0","7","scale(float *, int)","(256, 1, 1)","(64, 1, 1)","0","Occupancy","Achieved Occupancy","%","101.5",
"0","7","scale(float *, int)","(256, 1, 1)","(64, 1, 1)","0","Occupancy","","","","Achieved","OPT"
"1","7","scale(float *, int)","(128, 1, 1)","(128, 1, 1)","0","Speed Of Light","Duration","ns","3,200",
"1","7","scale(float *, int)","(128, 1, 1)","(128, 1, 1)","0","Memory","Memory Throughput","Gbyte/s","900",
"2","7","scale(float *, int)","(128, 1, 1)","(128, 1, 1)","0","Speed Of Light","Duration","us","3.4",
==PROF== Disconnected from process 7
`
	kttResults = `{"Metadata": {"Device": "gpu", "TimeUnit": "Microseconds"}, "Results": [
{"Configuration": [{"Name": "B", "Value": 32}], "KernelName": "k", "Status": "Ok", "TotalDuration": 9.5, "TotalOverhead": 70, "ComputationResults": [
 {"CompilationData": {"RegistersCount": 24}, "ProfilingData": {"Counters": [{"Name": "sm__warps_active.avg.pct_of_peak_sustained_active", "Value": 50}]}}]},
{"Configuration": [{"Name": "B", "Value": 64}], "KernelName": "k", "Status": "ValidationFailed", "TotalDuration": 1}]}`
	tritonCache = `{"key": [512, "torch.float16"], "configs_timings": [
[{"kwargs": {"B": 64}, "num_warps": 4, "maxnreg": 96, "pre_hook": null}, [0.12, 0.11, 0.14]],
[{"kwargs": {"B": 512}, "num_warps": 8, "maxnreg": null, "pre_hook": null}, [Infinity, Infinity, Infinity]]]}`
	nvbenchJSON = `{"devices": [{"id": 0, "name": "gpu"}, {"id": 1, "name": "gpu"}], "benchmarks": [{"name": "copy", "states": [
{"device": 0, "axis_values": [{"name": "Elements", "type": "int64", "value": "1024"}], "is_skipped": false, "summaries": [
 {"tag": "nv/cold/time/cpu/mean", "hint": "duration", "data": [{"name": "value", "type": "float64", "value": "9e-06"}]},
 {"tag": "nv/cold/time/gpu/mean", "hint": "duration", "data": [{"name": "value", "type": "float64", "value": "4e-06"}]}]},
{"device": 1, "axis_values": null, "is_skipped": true, "skip_reason": "busy", "summaries": null}]}]}`
	nvbenchCSV = `Benchmark,Device,Device Name,Block (pow2),Block,Skipped,Samples,CPU Time (sec),Noise,GPU Time (sec),Noise,Moved,Unroll
copy,0,gpu,2^6,64,No,100,9e-06,0.1,4e-06,0.01,7,
fill,0,gpu,,,Yes,,,,,,,4
`
	cutlassCSV = `Problem,Provider,OperationKind,Operation,Disposition,Status,m,A,cta_m,Bytes,Flops,Flops/Byte,Runtime,GB/s,GFLOPs
1,CUTLASS,gemm,op_128,passed,success,64,f16:row,128,10,20,2,0.02,5,9
1,CUTLASS,gemm,op_64,incorrect,success,64,f16:row,64,10,20,2,0.01,,
2,CUTLASS,gemm,op_64,not_verified,internal,128,f16:row,64,10,20,2,0.01,,
2,CUTLASS,gemm,op_128,not_verified,success,128,f16:row,128,10,20,2,0.03,5,9
`
	optunaCSV = `,number,values_0,values_1,duration,params_block,state
0,0,3.0,7,0 days 00:00:01,64.0,COMPLETE
1,1,0.9,1,0 days 00:00:01,32.0,PRUNED
2,2,,,0 days 00:00:01,,FAIL
3,3,5.0,7,0 days 00:00:02,64.0,COMPLETE
`
	optunaRepeats = `number,value,params_block,system_attrs_constraints,state
0,1.5,64,"(-1.0,)",COMPLETE
1,6.5,64,"(0.0,)",COMPLETE
2,5.5,64,,COMPLETE
3,0.5,32,"(-2.0, np.float64(3.0))",COMPLETE
4,0.5,16,[inf],COMPLETE
`
	clblastJSON = `{"kernel_family": "xaxpy", "arg_n": "4096", "device": "gpu", "results": [{"kernel": "k", "time": 0.12, "parameters": {"WGS": 64}}]}`
	jsonLines   = "{\"config\": {\"block\": 64}, \"time_ms\": 0.5}\r\n\n{\"config\": {\"block\": 128}, \"time_ms\": 0.4}\n{\"config\": {\"bl"
)

func TestEachToolsFileIsRecognisedAndNoFailureHasATime(t *testing.T) {
	for _, test := range []struct {
		text, format, objectives, workload string
		options                            Options
		columns                            map[string][]any
	}{
		{text: nsightDetails, format: formatNsight, columns: map[string][]any{
			"kernel": {"scale", "scale"}, "block_x": {256, 128}, "time_us": {1250.0, 3.3}, "bandwidth_gbs": {1500.0, 900.0}, "achieved_occupancy": {1.0, nil},
			"Speed Of Light: Memory Throughput": {80, nil}, "grid_x": {64, 128},
		}},
		{text: kttResults, format: formatKTT, columns: map[string][]any{
			"B": {32, 64}, "time_us": {9.5, nil}, "status": {"ok", "wrong_result"}, "registers": {24, nil}, "achieved_occupancy": {0.5, nil},
			"TotalOverhead": {70, nil}, "device": {"gpu", "gpu"},
		}},
		{text: tritonCache, format: formatTriton, columns: map[string][]any{
			"B": {64, 512}, "reg_cap": {96, nil}, "time_us": {120.0, nil}, "time_p80_ms": {0.14, nil}, "status": {"ok", "invalid"},
		}},
		{text: nvbenchJSON, format: formatNVBench, workload: "benchmark Elements", columns: map[string][]any{
			"Elements": {1024, nil}, "time_us": {4.0, nil}, "device": {"gpu", "gpu #1"}, "cold_time_cpu_mean": {9e-6, nil},
			"reason": {nil, "the file records that it was skipped: busy"},
		}},
		{text: nvbenchCSV, format: formatNVBench, workload: "benchmark", columns: map[string][]any{
			"Block": {64, nil}, "Unroll": {nil, 4}, "time_us": {4.0, nil}, "Noise 2": {0.01, nil}, "status": {"ok", "invalid"},
		}},
		{text: cutlassCSV, format: formatCUTLASS, workload: "OperationKind m A", columns: map[string][]any{
			"time_us": {20.0, nil, nil, 30.0}, "status": {"ok", "wrong_result", "runtime_error", "ok"}, "checked": {"full", nil, "none", "none"},
		}},
		{text: optunaCSV, format: formatOptuna, options: Options{Time: "values_0", Unit: "ms"}, objectives: "[min:time_us min:values_1]", columns: map[string][]any{
			"params_block": {64, 32, nil}, "time_us": {4000.0, nil, nil}, "status": {"ok", "invalid", "runtime_error"},
		}},
		{text: optunaCSV, format: formatOptuna, options: Options{Rename: map[string]string{"values_1": "GB/s"}}, objectives: "[min:values_0 max:GB/s]"},
		{text: optunaCSV + "4,4,1.0,1,,64.0,PRUNED\n", format: formatOptuna, objectives: "[min:values_0 min:values_1]", columns: map[string][]any{
			"status": {"ok", "invalid", "runtime_error"},
		}},
		{text: optunaRepeats, format: formatOptuna, objectives: "[min:value]", columns: map[string][]any{
			"value": {5.5, 0.5, 0.5}, "status": {"ok", "invalid", "invalid"},
		}},
		{text: clblastJSON, format: formatCLBlast, columns: map[string][]any{"WGS": {64}, "arg_n": {4096}, "time_us": {120.0}}},
		{text: jsonLines, format: formatJSONLines, columns: map[string][]any{"config_block": {64, 128}, "time_us": {500.0, 400.0}}},
		{text: `{"block": 64, "time_us": 2}`, format: formatJSONLines, columns: map[string][]any{"block": {64}}},
		{
			text:   `{"tune_params_keys": ["a"], "objective": "energy", "cache": {"1": {"a": 1, "time": 2, "energy": 0.2}}}`,
			format: formatCache, objectives: "[min:energy]",
		},
	} {
		t.Run(test.format, func(t *testing.T) {
			r := mustRead(t, test.text, test.options)
			if test.objectives == "" {
				test.objectives = "[min:time_us]"
			}
			if r.Origin.Format != test.format || fmt.Sprint(r.Spec.Objectives) != test.objectives || strings.Join(r.Spec.Workload, " ") != test.workload {
				t.Errorf("got %s, ranked by %v within %q", r.Origin.Format, r.Spec.Objectives, r.Spec.Workload)
			}
			for name, want := range test.columns {
				r.expect(t, name, want...)
			}
		})
	}
}

func rawPage(counters map[string][2]string) string {
	lines := []string{`"ID","Kernel Name","Block Size"`, `"","",""`, `"0","k","(32, 8, 1)"`}
	for name, counter := range counters {
		for i, field := range []string{name, counter[0], counter[1]} {
			lines[i] += fmt.Sprintf(",%q", field)
		}
	}
	return strings.Join(lines, "\n")
}

func TestCountersBecomeResultColumnsInAnyLocale(t *testing.T) {
	counters := map[string][2]string{
		"gpu__time_duration.sum": {"usecond", "1.234,5"}, "dram__bytes_read.sum": {"Mbyte", "2"}, "dram__bytes_write.sum": {"Kbyte", "1,5"},
		"launch__shared_mem_per_block_static": {"Kbyte/block", "4,096"}, "launch__shared_mem_per_block_dynamic": {"byte/block", "0"},
		"gpc__cycles_elapsed.avg.per_second": {"cycle/nsecond", "1,41"}, "device__attribute_display_name": {"", "Made-up GPU"},
	}
	for limit, blocks := range map[string]string{"warps": "6", "registers": "4", "shared_mem": "4", "blocks": "16"} {
		counters["launch__occupancy_limit_"+limit] = [2]string{"block", blocks}
	}
	for reason, warps := range map[string]string{
		"long_scoreboard": "2", "lg_throttle": "0", "short_scoreboard": "2", "mio_throttle": "3", "wait": "1", "branch_resolving": "0",
		"math_pipe_throttle": "0", "not_selected": "0", "barrier": "1", "drain": "1", "selected": "1",
	} {
		counters["smsp__average_warps_issue_stalled_"+reason+"_per_issue_active.ratio"] = [2]string{"inst", warps}
	}
	for i := range maxColumns {
		counters[fmt.Sprint("lts__other", i)] = [2]string{"", "1"}
	}
	r := mustRead(t, rawPage(counters), Options{Metrics: []string{"dram__*"}})
	for name, want := range map[string]any{
		"time_us": 1234.5, "dram_bytes": 2001500, "shared_bytes": 4096, "clock_mhz": 1410.0, "occupancy_limiter": "regs+smem", "block_y": 8,
		"stall_shared_memory": 0.5, "stall_memory_latency": 0.2, "bottleneck": "shared_memory", "device": "Made-up GPU", "dram__bytes_write.sum": 1500,
	} {
		if got := r.values(t, name)[0]; fmt.Sprintf("%.9g", asFloat(got)) != fmt.Sprintf("%.9g", asFloat(want)) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	r.expectNote(t, "--metrics")
	delete(counters, "smsp__average_warps_issue_stalled_barrier_per_issue_active.ratio")
	mustRead(t, rawPage(counters), Options{}).expect(t, "stall_shared_memory", nil)
}

func asFloat(value any) any {
	switch n := value.(type) {
	case int:
		return float64(n)
	case int64:
		return float64(n)
	}
	return value
}

func TestAWordThatMayMeanFailureIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		strings.Replace(kttResults, "ValidationFailed", "Odd", 1): `row 2: unknown status "Odd"`,
		strings.Replace(cutlassCSV, "incorrect", "odd", 1):        `line 3: unknown disposition "odd"`,
		strings.Replace(optunaCSV, "PRUNED", "ODD", 1):            `line 3: unknown state "ODD"`,
		strings.Split(nsightDetails, `,"3,200"`)[0]:               "line 9 ends before its value",
		strings.Split(nsightDetails, `,200"`)[0]:                  "line 9 ends inside a field",
		"{\"a\": 1}\n{\"a\": \n{\"a\": 2}\n":                      "line 2 is not a JSON object",
	} {
		if _, err := Read(strings.NewReader(text), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestParquetIsReadAsEachLibraryWritesIt(t *testing.T) {
	for _, name := range []string{"indexed.parquet", "polars.parquet", "duckdb.parquet", "spark"} {
		t.Run(name, func(t *testing.T) {
			var r *Results
			if name == "spark" {
				var err error
				r, err = ReadFolder(os.DirFS("testdata/spark"), Options{})
				must(t, err)
			} else {
				r = mustRead(t, fixture(t, name), Options{})
			}
			times := map[any]any{}
			for i, block := range r.values(t, "block") {
				times[block] = r.values(t, "time_us")[i]
			}
			if fmt.Sprint(times) != "map[64:500 128:250 192:290]" {
				t.Errorf("the times are %v", times)
			}
			if name == "spark" || name == "duckdb.parquet" {
				if at := r.values(t, "at"); !slices.Contains(at, any("2026-01-02 03:04:05Z")) || !slices.Contains(r.values(t, "gain"), any(-1.25)) {
					t.Errorf("got %v and %v", at, r.values(t, "gain"))
				}
			}
		})
	}
}

func FuzzTools(f *testing.F) {
	fuzz(f, nsightDetails, rawPage(map[string][2]string{"gpu__time_duration.sum": {"us", "2"}}),
		kttResults, tritonCache, nvbenchJSON, nvbenchCSV, cutlassCSV, optunaCSV, clblastJSON, jsonLines)
}
