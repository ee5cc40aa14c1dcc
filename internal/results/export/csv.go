package export

import (
	"bytes"
	"io"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
)

func writeCSV(layout arrowfile.Layout, w io.Writer, frames arrowfile.Frames) error {
	var header []byte
	for _, c := range layout.Columns {
		header = append(appendCSVText(header, []byte(c.Name)), ',')
	}
	if _, err := w.Write(closeWith(header, "\n")); err != nil {
		return err
	}
	return writeText(w, frames, 0, func(text []byte, f arrowfile.Frame, from, to int) []byte {
		repeats := make([]repeat, len(f.Vectors))
		for i := from; i < to; i++ {
			for n := range f.Vectors {
				if v := &f.Vectors[n]; !v.IsNull(i) {
					text = repeats[n].append(text, v, i, appendCSVCell)
				}
				text = append(text, ',')
			}
			text = closeWith(text, "\n")
		}
		return text
	})
}

func appendCSVCell(text []byte, v *arrowfile.Vector, i int) []byte {
	switch v.Kind {
	case column.Int:
		return strconv.AppendInt(text, v.Int(i), 10)
	case column.Float:
		return appendFloat(text, v.Float(i), 64)
	case column.Bool:
		return strconv.AppendBool(text, v.Bool(i))
	case column.Floats:
		return appendQuoted(text, appendJSONFloats(nil, v.Floats(i)))
	}
	return appendCSVText(text, v.Bytes(i))
}

func appendCSVText(text, field []byte) []byte {
	if first, _ := utf8.DecodeRune(field); !unicode.IsLetter(first) && !unicode.IsDigit(first) {
		field = []byte(EscapeFormula(string(field)))
	}
	return appendQuoted(text, field)
}

// appendQuoted quotes a field where encoding/csv would.
func appendQuoted(text, field []byte) []byte {
	first, _ := utf8.DecodeRune(field)
	if !bytes.ContainsAny(field, ",\"\r\n") && !unicode.IsSpace(first) && string(field) != `\.` {
		return append(text, field...)
	}
	text = append(append(text, '"'), bytes.ReplaceAll(field, []byte(`"`), []byte(`""`))...)
	return append(text, '"')
}
