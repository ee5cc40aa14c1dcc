package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
)

// An Object is a JSON object that keeps its keys in order.
type Object struct {
	Names  []string
	Values []any
}

// MarshalJSON writes a float so that it cannot be taken for an integer, and as
// null if JSON cannot hold it.
func (o Object) MarshalJSON() ([]byte, error) {
	data := []byte{'{'}
	for i, name := range o.Names {
		if i > 0 {
			data = append(data, ',')
		}
		var err error
		if data, err = appendJSON(data, name); err != nil {
			return nil, err
		}
		if data, err = appendJSON(append(data, ':'), o.Values[i]); err != nil {
			return nil, err
		}
	}
	return append(data, '}'), nil
}

func appendJSON(data []byte, value any) ([]byte, error) {
	switch v := value.(type) {
	case nil:
		return append(data, "null"...), nil
	case int64:
		return strconv.AppendInt(data, v, 10), nil
	case string:
		// Most are names, which need no escapes and are worth the short cut.
		if !needsEscapes(v) {
			return append(append(append(data, '"'), v...), '"'), nil
		}
	case float64:
		return appendJSONFloat(data, v), nil
	case []float64:
		return appendJSONFloats(data, v), nil
	}
	encoded, err := json.Marshal(value)
	for _, r := range string(encoded) {
		// JSON lets these through, and a terminal would obey them.
		if r >= unicode.MaxASCII && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			data = fmt.Appendf(data, `\u%04x`, r)
		} else {
			data = utf8.AppendRune(data, r)
		}
	}
	return data, err
}

func needsEscapes[Text string | []byte](text Text) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return true
		}
	}
	return false
}

func appendJSONFloat(data []byte, value float64) []byte {
	if !finite(value) {
		return append(data, "null"...)
	}
	return appendFloat(data, value, 64)
}

func appendJSONFloats(data []byte, values []float64) []byte {
	data = append(data, '[')
	for i, value := range values {
		if i > 0 {
			data = append(data, ',')
		}
		data = appendJSONFloat(data, value)
	}
	return append(data, ']')
}

// FormatFloat loses no digit of a float of 32 or 64 bits, and marks a whole number
// so that readers that guess types still see a float.
func FormatFloat(value float64, bits int) string { return string(appendFloat(nil, value, bits)) }

func appendFloat(data []byte, value float64, bits int) []byte {
	start := len(data)
	data = strconv.AppendFloat(data, value, 'g', -1, bits)
	if !bytes.ContainsAny(data[start:], ".eIN") {
		data = append(data, ".0"...)
	}
	return data
}

// appendJSONCell is for a cell that is not null.
func appendJSONCell(data []byte, v *arrowfile.Vector, i int) []byte {
	switch {
	case v.Kind == column.Int:
		return strconv.AppendInt(data, v.Int(i), 10)
	case v.Kind == column.Float:
		return appendJSONFloat(data, v.Float(i))
	case v.Kind == column.Bool:
		return strconv.AppendBool(data, v.Bool(i))
	case v.Kind == column.Text && !needsEscapes(v.Bytes(i)):
		return append(append(append(data, '"'), v.Bytes(i)...), '"')
	}
	data, _ = appendJSON(data, v.Value(i)) // which cannot fail on text or a list
	return data
}

// jsonKey returns a name as it stands before its value.
func jsonKey(name string) []byte {
	key, _ := appendJSON(nil, name)
	return append(key, ':')
}

// closeWith ends a list or an object, each of whose members ends in a comma.
func closeWith(data []byte, closing string) []byte {
	return append(bytes.TrimSuffix(data, []byte(",")), closing...)
}

func writeJSON(layout arrowfile.Layout, w io.Writer, frames arrowfile.Frames) error {
	keys := make([][]byte, len(layout.Columns))
	for n, c := range layout.Columns {
		keys[n] = jsonKey(c.Name)
	}
	return writeList(w, "[", "]", frames, func(text []byte, f arrowfile.Frame, from, to int) []byte {
		repeats := make([]repeat, len(keys))
		for i := from; i < to; i++ {
			text = append(text, ",\n{"...)
			for n, key := range keys {
				text = append(text, key...)
				if v := &f.Vectors[n]; v.IsNull(i) {
					text = append(text, "null,"...)
				} else {
					text = append(repeats[n].append(text, v, i, appendJSONCell), ',')
				}
			}
			text = closeWith(text, "}")
		}
		return text
	})
}

// writeList takes an encoder that begins each row with a comma and a new line.
func writeList(w io.Writer, opening, closing string, frames arrowfile.Frames, encode encoder) error {
	if _, err := io.WriteString(w, opening); err != nil {
		return err
	}
	if err := writeText(w, frames, len(","), encode); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n"+closing+"\n")
	return err
}
