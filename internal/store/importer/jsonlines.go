package importer

import (
	"bytes"
	"fmt"

	"github.com/tidwall/gjson"
)

// isJSONLines says that the first line is a whole object, and either more follow or it holds no structure.
func isJSONLines(text []byte) bool {
	first, rest, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n"))
	if first[0] != '{' || !gjson.ValidBytes(first) {
		return false
	}
	values := 0
	for _, value := range gjson.ParseBytes(first).ForEach {
		if value.Type == gjson.JSON || values == maxKeys {
			return len(rest) > 0
		}
		values++
	}
	return len(rest) > 0 || values > 1
}

// readJSONLines reads a row from each line. A log whose writer was killed may end inside one.
func readJSONLines(text []byte) (*sheet, error) {
	var lines []int
	s := &sheet{format: formatJSONLines, place: func(row int) string { return fmt.Sprintf("line %d", lines[row]) }}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		row := gjson.ParseBytes(line)
		if isValid := gjson.ValidBytes(line); !isValid && row.IsObject() && !bytes.HasSuffix(line, []byte("\n")) {
			s.notef("The file ends inside line %d, which is dropped.", number)
			break
		} else if !isValid || !row.IsObject() {
			return nil, fmt.Errorf(`line %d is not a JSON object, such as {"block_x": 32, "time_us": 1.5}`, number)
		}
		lines = append(lines, number)
		if err := s.addRow(); err != nil {
			return nil, err
		}
		if err := s.setNested("", row); err != nil {
			return nil, err
		}
	}
	s.recogniseExport()
	return s, nil
}

// setNested joins nested keys with _. The limit on a name bounds the depth.
func (s *sheet) setNested(prefix string, members gjson.Result) (err error) {
	for key, value := range members.ForEach {
		if name := prefix + key.Str; value.IsObject() && len(name) <= maxNameBytes {
			err = s.setNested(name+"_", value)
		} else {
			err = s.set(name, "", jsonCell(value))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
