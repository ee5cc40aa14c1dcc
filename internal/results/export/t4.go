package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

const t4Extension = ".t4.json"

// Invalidities gives T4's word for each status but unsupported, for which it has none.
var Invalidities = map[sweep.Status]string{
	sweep.StatusOK:           "correct",
	sweep.StatusInvalid:      "constraints",
	sweep.StatusCompileError: "compile",
	sweep.StatusRuntimeError: "runtime",
	sweep.StatusWrongResult:  "correctness",
	sweep.StatusTimeout:      "timeout",
}

type t4Metadata struct {
	TimeUnit  string          `json:"timeunit"`
	Warpsweep json.RawMessage `json:"warpsweep"`
	Metrics   []string        `json:"metrics,omitempty"`
}

// writeT4 writes the auto-tuning community's result format.
func writeT4(layout arrowfile.Layout, w io.Writer, frames arrowfile.Frames) error {
	// Kernel Tuner and the published files spell the unit so.
	metadata := t4Metadata{TimeUnit: "miliseconds", Warpsweep: json.RawMessage("{}")}
	if about := layout.Metadata["warpsweep"]; json.Valid([]byte(about)) {
		metadata.Warpsweep = json.RawMessage(about)
	}
	for _, c := range layout.Columns {
		if c.Role == column.RoleMetric {
			metadata.Metrics = append(metadata.Metrics, t4Name(c))
		}
	}
	data, err := json.Marshal(metadata)
	if err != nil {
		return err
	}
	opening := fmt.Sprintf(`{"schema_version":"1.0.0","metadata":%s,"results":[`, data)
	return writeList(w, opening, "]}", frames, newT4Encoder(layout.Columns).encode)
}

// A t4Encoder says which columns go in each part of a result.
type t4Encoder struct {
	configuration, measurements []t4Member
	// others are the columns that are not numbers, for which T4 has no place.
	others          []t4Member
	status, samples int // negative if there is no such column
}

// A t4Member is a column, with the text around its value.
type t4Member struct {
	place         int
	before, after []byte
	format        func([]byte, *arrowfile.Vector, int) []byte
}

func newT4Encoder(columns []column.Column) *t4Encoder {
	e := &t4Encoder{status: -1, samples: -1}
	measurement := func(place int, name, unit string, format func([]byte, *arrowfile.Vector, int) []byte) {
		before, _ := appendJSON([]byte(`{"name":`), name) // text always has a JSON form
		after, _ := appendJSON([]byte(`,"unit":`), unit)
		e.measurements = append(e.measurements, t4Member{place, append(before, `,"value":`...), append(after, "},"...), format})
	}
	for place, c := range columns {
		switch {
		case c.Role == column.RoleParameter:
			e.configuration = append(e.configuration, t4Member{place, jsonKey(c.Name), []byte(","), appendJSONCell})
		case c.Name == "status":
			e.status = place
		case c.Name == "samples_us" && c.Kind == column.Floats:
			e.samples = place
		case c.Name == "time_us" && c.Kind == column.Float:
			measurement(place, "time", "ms", func(text []byte, v *arrowfile.Vector, i int) []byte { return appendMilliseconds(text, v.Float(i)) })
		case c.IsNumeric():
			measurement(place, t4Name(c), c.Unit, appendJSONCell)
		default:
			e.others = append(e.others, t4Member{place, jsonKey(t4Name(c)), []byte(","), appendJSONCell})
		}
	}
	return e
}

func (e *t4Encoder) encode(text []byte, f arrowfile.Frame, from, to int) []byte {
	repeats := make([]repeat, len(f.Vectors))
	appendAll := func(opening string, members []t4Member, i int, withNulls bool) {
		text = append(text, opening...)
		for _, m := range members {
			switch v := &f.Vectors[m.place]; {
			case !v.IsNull(i) && (v.Kind != column.Float || finite(v.Float(i))):
				text = append(repeats[m.place].append(append(text, m.before...), v, i, m.format), m.after...)
			case withNulls:
				text = append(append(text, m.before...), "null,"...)
			}
		}
	}
	for i := from; i < to; i++ {
		appendAll(",\n"+`{"configuration":{`, e.configuration, i, true)
		text = e.appendStatus(e.appendTimes(closeWith(text, "},"), f, i), f, i)
		appendAll(`"measurements":[`, e.measurements, i, false)
		text = closeWith(text, `],"objectives":["time"],`)
		appendAll(`"warpsweep":{`, e.others, i, false)
		text = closeWith(text, "}}")
	}
	return text
}

func (e *t4Encoder) appendTimes(text []byte, f arrowfile.Frame, i int) []byte {
	var samples []float64
	if e.samples >= 0 && !f.Vectors[e.samples].IsNull(i) {
		samples = slices.DeleteFunc(f.Vectors[e.samples].Floats(i), func(sample float64) bool { return !finite(sample) })
	}
	if len(samples) == 0 {
		return append(text, `"times":{},`...)
	}
	text = append(text, `"times":{"runtimes":[`...)
	for _, sample := range samples {
		text = append(appendMilliseconds(text, sample), ',')
	}
	return closeWith(text, "]},")
}

func (e *t4Encoder) appendStatus(text []byte, f arrowfile.Frame, i int) []byte {
	var status []byte
	if e.status >= 0 && !f.Vectors[e.status].IsNull(i) {
		status = f.Vectors[e.status].Bytes(i)
	}
	text = append(append(text, `"invalidity":"`...), cmp.Or(Invalidities[sweep.Status(status)], Invalidities[sweep.StatusRuntimeError])...)
	if sweep.Status(status) == sweep.StatusOK {
		return append(text, `","correctness":1,`...)
	}
	return append(text, `","correctness":0,`...)
}

// t4Name keeps a metric from passing for the measurement that T4 calls time.
func t4Name(c column.Column) string {
	if strings.EqualFold(c.Name, "time") {
		return "metric_" + c.Name
	}
	return c.Name
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// appendMilliseconds moves the decimal point. Dividing would round, and the time would not import back the same.
func appendMilliseconds(text []byte, microseconds float64) []byte {
	const shift = 3
	if microseconds < 0 {
		text = append(text, '-')
	}
	var room [32]byte
	digits := strconv.AppendFloat(append(room[:0], "000"...), math.Abs(microseconds), 'f', -1, 64)
	whole, fraction, _ := bytes.Cut(digits, []byte("."))
	point := len(whole) - shift
	text = append(append(text, whole[min(shift, point-1):point]...), '.')
	return append(append(text, whole[point:]...), fraction...)
}
