package importer

import (
	"slices"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/results/column"
)

func TestAParameterGetsTheNarrowestTypeThatHoldsAllItsValues(t *testing.T) {
	r := mustRead(t, `int,float,bool,text,code,huge,word,time_us
1,1,true,4,007,9007199254740993,inf,1
none,2.5,False,q4_0,010,0.5,na,1
,-1e3,None,none,1,1,-,1
`, Options{})
	r.expect(t, "int", 1, nil, nil)
	r.expect(t, "float", 1.0, 2.5, -1000.0)
	r.expect(t, "bool", true, false, nil)
	r.expect(t, "text", "4", "q4_0", nil)
	r.expect(t, "code", "007", "010", "1")
	r.expect(t, "huge", "9007199254740993", "0.5", "1")
	r.expect(t, "word", "inf", "na", "-")
}

func TestTextInATypedFileStaysTextUnlessNoneForcedIt(t *testing.T) {
	r := mustRead(t, `[{"version": "1.10", "cap": "none", "time_us": 1}, {"version": "1.1", "cap": "32", "time_us": 2}]`, Options{})
	r.expect(t, "version", "1.10", "1.1")
	r.expect(t, "cap", nil, 32)
	r.expectNote(t, `row 1 has the string "1.10"`)
}

func TestTablesFromPandasKeepTheirTypes(t *testing.T) {
	for _, name := range []string{"pandas.parquet", "pandas.feather", "pandas.arrows"} {
		t.Run(name, func(t *testing.T) {
			r := mustRead(t, fixture(t, name), Options{})
			r.expect(t, "block", 32, 64, 128)
			r.expect(t, "cap", nil, 24, 32)
			r.expect(t, "scale", 0.1, 0.5, 2.0)
			r.expect(t, "layout", "row", "column", "row")
			r.expect(t, "padded", true, false, true)
			r.expect(t, "time_us", 1.5, 290.0, nil)
			r.expect(t, "samples_us", []float64{1, 2}, []float64{290}, nil)
			r.expect(t, "status", "ok", "ok", "runtime_error")
			if len(r.Spec.Axes) != 5 {
				t.Errorf("the axes are %v", r.Spec.Axes)
			}
		})
	}
}

func TestACompressedTableFromPolarsIsRead(t *testing.T) {
	mustRead(t, fixture(t, "polars.arrow"), Options{}).expect(t, "name", strings.Repeat("x", 200))
}

func TestFlagsGiveColumnsTheirRoles(t *testing.T) {
	const table = "a,latency,regs,dram_read,dram_write,host\n1,0.29,32,5,6,x\n"
	for _, options := range []Options{{Parameters: []string{"a"}}, {Metrics: []string{"dram_*"}}} {
		options.Time, options.Unit, options.Ignore = "latency", "ms", []string{"host"}
		options.Rename, options.Target, options.Device = map[string]string{"regs": "registers"}, "lab", "T4"
		r := mustRead(t, table, options)
		for name, want := range map[string]any{"a": 1, "time_us": 290.0, "registers": 32, "target": "lab", "device": "T4"} {
			r.expect(t, name, want)
		}
		r.expectNote(t, "left out: host")
		if metrics := column.Names(r.Origin.Metrics); len(r.Spec.Axes) != 1 || !slices.Equal(metrics, []string{"dram_read", "dram_write"}) {
			t.Errorf("the axes are %v, and the metrics %v", r.Spec.Axes, metrics)
		}
	}
	mustRead(t, "a,time_us,dram\n1,2,3\n", Options{}).expectNote(t, "--parameters a")
}

func TestNumbersThatAStrayCellMakesTextAreReported(t *testing.T) {
	r := mustRead(t, "a,b,time_us\n1,x,1\n#DIV/0!,y,2\n", Options{})
	if r.expectNote(t, `line 3 has "#DIV/0!"`); len(r.Notes) != 1 {
		t.Errorf("the notes are %q", r.Notes)
	}
}

func TestARowThatIsOKWithNoTimeSaysWhy(t *testing.T) {
	mustRead(t, "a,time_us,status\n1,,ok\n2,3,ok\n", Options{}).expect(t, "reason", "the file records no time", nil)
}

func TestAParameterThatNoExpressionCanNameIsReported(t *testing.T) {
	mustRead(t, "order,in,Block X,time_us\n1,2,3,4\n", Options{}).expectNote(t, "plain names: in, Block X.")
}

func TestSamplesMayBeListedAsJSONPythonOrNumPyPrintsThem(t *testing.T) {
	r := mustRead(t, "a,time_us,samples_us\n1,1,\"[1,2.5]\"\n2,1,\"[1.0, nan, 2.5]\"\n3,1,[1.  2.5]\n", Options{})
	r.expect(t, "samples_us", []float64{1, 2.5}, []float64{1, 2.5}, []float64{1, 2.5})
}

func TestAnArrowStreamWithNoEndMarkerIsReported(t *testing.T) {
	mustRead(t, strings.TrimSuffix(fixture(t, "pandas.arrows"), streamEnd), Options{}).expectNote(t, "cut short")
}

func TestATableMaySayWhereItsTimesAndRowsCameFrom(t *testing.T) {
	r := mustRead(t, "device,a,time_us,time_source\nA,1,5,measured\nB,1,6,\n", Options{})
	r.expect(t, "target", "imported:A", "imported:B")
	r.expect(t, "time_source", "measured", "imported")
}

func TestDuplicatesAreResolvedAsAskedAndReported(t *testing.T) {
	const table = "a,time_us\n1,9\n2,5\n1.0,1\n1,\n1,2\n"
	for rule, want := range map[string]float64{"first": 9, "last": 2, "median": 2} {
		r := mustRead(t, table, Options{Duplicates: rule})
		r.expect(t, "time_us", want, 5.0)
		r.expectNote(t, "5 rows become 2")
	}
	mustRead(t, table, Options{Duplicates: "median"}).expect(t, "samples_us", []float64{9, 1, 2}, nil)
	mustRead(t, "a,time_us\n1,9\n1,9\n", Options{}).expectNote(t, "exactly")
}

func TestWhatCouldBeMisreadIsAnErrorThatNamesTheCause(t *testing.T) {
	const table = "block,time_us\n1,2\n"
	for _, test := range []struct {
		text, want string
		options    Options
	}{
		{text: " \n", want: "empty"},
		{text: "\x7fELF\x00", want: "not Arrow, Parquet or UTF-8"},
		{text: "a,time_us\n", want: "no whole rows"},
		{text: "a,time_us\n1,2\n3\n", want: "line 3"},
		{text: "a,a,time_us\n1,2,3\n", want: `two columns are named "a"`},
		{text: "a,time\n1,2\n", want: "--unit"},
		{text: "a,latency\n1,2\n", want: "--time"},
		{text: "status,time_us\nok,2\n", want: "no column is a parameter"},
		{text: "a,time_us\n1,2\n2,fast\n", want: `line 3: time_us: "fast" is not a time`},
		{text: "a,time_us\n1,-2\n", want: "not a time"},
		{text: "a,time_s\n1,1e-400\n2,1e400\n", want: "not a time"},
		{text: "a,time_us,occupancy\n1,2,75\n", want: "share from 0 to 1"},
		{text: "a,time_us,registers\n1,2,3.5\n", want: "whole number"},
		{text: "a,time_us,status\n1,2,timout\n", want: `did you mean "timeout"`},
		{text: "a,time_us\n1,2\n1,3\n", want: "line 2 and line 3 give different results for a=1"},
		{text: table, options: Options{Ignore: []string{"blok"}}, want: `did you mean "block"`},
		{text: table, options: Options{Time: "time_u"}, want: `did you mean "time_us"`},
		{text: table, options: Options{Unit: "fortnights"}, want: "unknown unit"},
		{text: table, options: Options{Duplicates: "mean"}, want: `did you mean "median"`},
		{text: `{"ConfigurationSpace": {}}`, want: "T1"},
		{text: `{"a": 1}`, want: "neither"},
		{text: `{"results": [{"configuration": {"a": 1}, "invalidity": "correct"}, {`, want: "ends early"},
		{text: `{"results": [{"configuration": {"a": 1}, "invalidity": "fine"}]}`, want: "result 1: unknown invalidity"},
		{text: `{"tune_params_keys": ["a"], "cache": {"1": {"time": 1}}}`, want: "lacks the parameter a"},
		{text: `{"tune_params_keys": ["a"], "cache": {"1": {"a": 1, "a": 2}}}`, want: "twice"},
		{text: `{"tune_params_keys": ["status"], "cache": {"1": {"status": 1}}}`, want: "--rename status=NAME"},
		{text: "{\"tune_params_keys\": [\"a\"], \"cache\": {\"1\": {\"a\": 1},\n\"2\": {\"a\": ?}, \"3\": {\"a\": 3}}}", want: "line 2"},
		{text: "PK\x03\x04\x00", want: "save it as UTF-8 CSV"},
		{text: "\x28\xb5\x2f\xfd\x00", want: "unpack it"},
		{text: "tile,TILE,time_us\n1,2,3\n", want: `"tile" and "TILE" would have one name`},
		{text: "a,status,Status\n1,ok,ok\n", want: `"status" and "Status" would have one name`},
		{text: `[{"a": 1, "time_us": 2}, {"A": 2, "time_us": 2}]`, want: `"a" and "A" would have one name`},
		{text: `[{"a": 1, "time_us": 2, "time_us": 3}]`, want: `row 1 gives "time_us" twice`},
		{text: "// results\n[{\"a\": 1, \"time_us\": 2}]", want: "line 2 begins JSON"},
		{text: `[[1, 2]]`, want: "row 1 is not an object"},
		{text: "{\n\"a\": 1}\n{\"a\": 2}\n", want: "each row on one line"},
		{text: `{"results": [], "results": []}`, want: `the file gives "results" twice`},
		{text: `{"results": [{"configuration": {"a": 1}, "invalidity": "correct", "invalidity": "timeout"}]}`, want: `result 1 gives "invalidity" twice`},
		{text: `{"results": [{"configuration": {}, "measurements": [{"name": "time", "value": 1, "value": 2}]}]}`, want: `gives "value" twice`},
		{text: `[{"a": 1, "time_us": 2}]`, options: Options{Decimal: "comma"}, want: "--decimal is for CSV"},
		{text: fixture(t, "pandas.feather")[:900], want: "as Arrow"},
		{text: fixture(t, "pandas.arrows")[:len(fixture(t, "pandas.arrows"))-20], want: "as Arrow"},
		{text: fixture(t, "pandas.parquet")[:900], want: "as Parquet"},
	} {
		if _, err := Read(strings.NewReader(test.text), test.options); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.70q: got %v, want %q", test.text, err, test.want)
		}
	}
}
