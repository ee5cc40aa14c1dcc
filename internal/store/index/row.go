package index

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"maps"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// A row in the index is two JSON objects, its parameters and its metrics, and then the stored columns.
const objects = 2

var selectRow = "points.parameters, points.metrics, " + join(stored, func(c column.Column) string { return "points." + quote(c.Name) })

// An encoder remembers the JSON of each parameter, since a sweep has few and repeats them in every row.
type encoder map[sweep.Param]string

func (e encoder) config(config sweep.Config) (any, error) {
	if len(config) == 0 {
		return nil, nil
	}
	text := make([]byte, 0, 256)
	for _, p := range config {
		if e[p] == "" {
			object, err := sweep.Constants{p.Name: p.Value}.MarshalJSON()
			if err != nil {
				return nil, err
			}
			e[p] = string(object[1 : len(object)-1])
		}
		text = append(append(text, ','), e[p]...)
	}
	text[0] = '{'
	return string(append(text, '}')), nil
}

// row gives a row as SQLite will give it back.
func (e encoder) row(row *sweep.Row) (values []any, err error) {
	values = make([]any, objects, objects+len(stored))
	if values[0], err = e.config(row.Config); err != nil {
		return nil, err
	}
	if values[1], err = encodeObject(row.Metrics); err != nil {
		return nil, err
	}
	for i := range stored {
		value := stored[i].Value(row)
		if list, isList := value.([]float64); isList {
			// JSON has no NaN or infinity; a list that holds one is unknown here.
			value = nil
			if text, err := json.Marshal(list); err == nil {
				value = string(text)
			}
		}
		values = append(values, value)
	}
	return values, nil
}

// encodeObject keeps a whole float a float, so that SQL divides it as one.
func encodeObject(config sweep.Config) (any, error) {
	if len(config) == 0 {
		return nil, nil
	}
	object := make(sweep.Constants, len(config))
	for _, p := range config {
		object[p.Name] = p.Value
	}
	text, err := object.MarshalJSON()
	return string(text), err
}

// decodeRow leaves out the configuration.
func decodeRow(values []any) (sweep.Row, error) {
	var row sweep.Row
	if text, hasMetrics := values[1].(string); hasMetrics {
		var metrics sweep.Constants
		if err := metrics.UnmarshalJSON([]byte(text)); err != nil {
			return row, err
		}
		for _, name := range slices.Sorted(maps.Keys(metrics)) {
			row.Metrics = append(row.Metrics, sweep.Param{Name: name, Value: metrics[name]})
		}
	}
	for i, c := range stored {
		value := values[objects+i]
		if text, isText := value.(string); isText && c.Kind == column.Floats {
			var list []float64
			if err := json.Unmarshal([]byte(text), &list); err != nil {
				return row, err
			}
			value = list
		}
		c.Set(&row, value)
	}
	return row, nil
}

func checksum(values []any) int64 {
	data := make([]byte, 0, 1024)
	for _, value := range values {
		switch v := value.(type) {
		case int64:
			data = binary.LittleEndian.AppendUint64(append(data, 'i'), uint64(v))
		case float64:
			if v == 0 {
				v = 0 // SQLite drops the sign of a zero
			}
			data = binary.LittleEndian.AppendUint64(append(data, 'f'), math.Float64bits(v))
		case string:
			data = append(append(data, 's'), v...)
		default:
			data = append(data, 0)
		}
	}
	return int64(crc32.ChecksumIEEE(data))
}
