package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/warpsweep/warpsweep/internal/results/column"
)

// readJSON has encoding/json check the text, and gjson walk it. That builds no
// tree, keeps keys in order, and works on a text that ends early.
func readJSON(text []byte) (*sheet, error) {
	text = replaceNonFinite(text)
	if isJSONLines(text) {
		return readJSONLines(text)
	}
	complete, err := checkJSON(text)
	if err != nil {
		return nil, err
	}
	value := gjson.ParseBytes(text)
	root, err := objectOf(value)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the file %w", err)
	case root.get("cache").Exists():
		return readCache(root, complete)
	case !complete:
		return nil, errors.New("the JSON ends early; only the entries of a Kernel Tuner cache can be read in part")
	case value.IsObject():
		return readToolJSON(root)
	}
	return readJSONRows(value)
}

// checkJSON reports false for a text that is sound as far as it goes.
func checkJSON(text []byte) (complete bool, err error) {
	if json.Valid(text) {
		return true, nil
	}
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	decoder := json.NewDecoder(bytes.NewReader(text))
	err = decoder.Decode(&struct{}{})
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return false, nil
	}
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		return false, fmt.Errorf("line %d: the file is not valid JSON: %w", lineAt(max(syntaxErr.Offset-1, 0)), err)
	}
	return false, fmt.Errorf("line %d: more follows the end of the JSON; put each row on one line, or all in one list",
		lineAt(decoder.InputOffset()))
}

// An infinity is text, so that as a parameter's value it is not taken for none.
var nonFinite = map[string]string{"NaN": "null", "Infinity": `"inf"`, "-Infinity": `"-inf"`}

// replaceNonFinite replaces the words that Python writes for numbers that JSON lacks, even one that the text ends inside.
func replaceNonFinite(text []byte) []byte {
	words := [][]byte{[]byte("NaN"), []byte("Infinity"), []byte("-Infinity")}
	var replaced []byte
	copied, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range words {
				if rest := text[i:]; bytes.HasPrefix(rest, word) || bytes.HasPrefix(word, rest) {
					replaced = append(append(replaced, text[copied:i]...), nonFinite[string(word)]...)
					copied = min(i+len(word), len(text))
					i = copied - 1
					break
				}
			}
		}
	}
	if replaced == nil {
		return text
	}
	return append(replaced, text[copied:]...)
}

// An object is part of a file's structure. Its keys are in order, and may be in any letter case.
type object []member

type member struct {
	key   string
	value gjson.Result
}

// objectOf is empty for a value that is no object. Its error follows the name of the value.
func objectOf(value gjson.Result) (o object, err error) {
	if !value.IsObject() {
		return nil, nil
	}
	for key, value := range value.ForEach {
		switch {
		case o.get(key.Str).Exists():
			return nil, fmt.Errorf("gives %.40q twice", key.Str)
		case len(o) == maxKeys:
			return nil, fmt.Errorf("has over %d keys; a table is a list of rows", maxKeys)
		}
		o = append(o, member{key.Str, value})
	}
	return o, nil
}

func (o object) get(key string) gjson.Result {
	for _, m := range o {
		if strings.EqualFold(m.key, key) {
			return m.value
		}
	}
	return gjson.Result{}
}

func jsonCell(value gjson.Result) cell {
	switch value.Type {
	case gjson.Null:
		return cell{}
	case gjson.String:
		return cell{quoted, value.Str}
	case gjson.JSON:
		return cell{quoted, value.Get("@ugly").Raw}
	default:
		return cell{bare, value.Raw}
	}
}

// jsonText shares no memory with the file.
func jsonText(value gjson.Result) string { return strings.Clone(jsonCell(value).text) }

// setMetric gives each member of an object a column, as in power.mean. The limit on a name bounds the depth.
func (s *sheet) setMetric(name string, value gjson.Result) error {
	if !value.IsObject() || len(name) > maxNameBytes {
		return s.set(name, column.RoleMetric, jsonCell(value))
	}
	for key, inner := range value.ForEach {
		if err := s.setMetric(name+"."+key.Str, inner); err != nil {
			return err
		}
	}
	return nil
}

// setEach gives each member of an object a column.
func (s *sheet) setEach(members gjson.Result, role column.Role) error {
	for key, value := range members.ForEach {
		if err := s.set(key.Str, role, jsonCell(value)); err != nil {
			return err
		}
	}
	return nil
}

func readJSONRows(rows gjson.Result) (*sheet, error) {
	s := &sheet{format: formatJSON}
	for _, row := range rows.ForEach {
		if err := s.addRow(); err != nil {
			return nil, err
		}
		if !row.IsObject() {
			return nil, fmt.Errorf(`%s is not an object, such as {"block_x": 32, "time_us": 1.5}`, s.here())
		}
		if err := s.setEach(row, ""); err != nil {
			return nil, err
		}
	}
	s.recogniseExport()
	return s, nil
}
