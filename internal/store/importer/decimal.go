package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/results/column"
)

// A notation is a way to write numbers, with a decimal mark and separators between thousands.
type notation struct {
	number *regexp.Regexp
	plain  *strings.Replacer
}

func newNotation(decimal, thousands string) notation {
	separators := thousands + " '’\u00a0\u202f"
	replacements := []string{decimal, "."}
	for _, separator := range separators {
		replacements = append(replacements, string(separator), "")
	}
	pattern := `^[+-]?([1-9]\d{0,2}([` + separators + `]\d{3})+|\d+)([` + decimal + `]\d+)?([eE][+-]?\d+)?$`
	return notation{regexp.MustCompile(pattern), strings.NewReplacer(replacements...)}
}

var notations = map[string]notation{"point": newNotation(".", ","), "comma": newNotation(",", ".")}

func notationOf(mark string) (notation, error) {
	written, known := notations[strings.ToLower(mark)]
	if !known {
		return written, fmt.Errorf("--decimal: %w", suggest.Unknown("mark", mark, []string{"point", "comma"}))
	}
	return written, nil
}

// respell leaves alone whatever is no number.
func (n notation) respell(text string) string {
	if !n.number.MatchString(text) {
		return text
	}
	return n.plain.Replace(text)
}

// normaliseDecimals respells a CSV file's numbers with a decimal point, and with nothing between thousands.
func (s *sheet) normaliseDecimals(mark string) (err error) {
	columns := slices.DeleteFunc(slices.Clone(s.series), func(c *series) bool {
		return c.role == roleIgnored || c.role == column.RoleResult && !resultColumns[c.name].IsNumeric()
	})
	switch {
	case s.format == formatNsight: // its reader has done this
		return nil
	case mark != "" && !s.isCSV():
		return fmt.Errorf("--decimal is for CSV, and the file is %s", s.format)
	case mark != "":
	case !s.isCSV(), s.isExport && s.separator == ',': // with any other, a spreadsheet has saved it again
		return nil
	default:
		mark, err = s.inferDecimalMark(columns)
		if mark == "" {
			return err
		}
	}
	written, err := notationOf(mark)
	if err != nil {
		return err
	}
	for _, c := range columns {
		var respelt cells
		for row := range c.len() {
			v := c.at(row)
			if v.kind == bare {
				v.text = written.respell(v.text)
			}
			respelt.add(v)
		}
		c.cells = respelt
	}
	return nil
}

// inferDecimalMark returns "" if the numbers can be read as they stand. Semicolons
// between fields are the sign of a decimal comma, so only there is one assumed,
// and only there is 1.024 in doubt.
func (s *sheet) inferDecimalMark(columns []*series) (string, error) {
	marks := ","
	if s.separator == ';' {
		marks = ",."
	}
	// The first cell such as 0,5; such as 1,024 or 1,024.5; such as 0.5; and such as 1.024.
	var sureComma, doubtfulComma, surePoint, doubtfulPoint string
	for _, c := range columns {
		if !bytes.ContainsAny(c.Text, marks) {
			continue
		}
		for row := range c.len() {
			v := c.at(row)
			if v.kind != bare || !strings.ContainsAny(v.text, marks) {
				continue
			}
			var first *string
			switch withPoint, withComma := notations["point"].number.MatchString(v.text), notations["comma"].number.MatchString(v.text); {
			case withPoint && strings.Contains(v.text, ","):
				first = &doubtfulComma
			case withPoint && withComma:
				first = &doubtfulPoint
			case withPoint:
				first = &surePoint
			case withComma:
				first = &sureComma
			}
			if first != nil && *first == "" {
				*first = fmt.Sprintf("%s: %s: %.40q", s.where(row), c.name, v.text)
			}
		}
	}
	switch {
	case sureComma+doubtfulComma == "" && (doubtfulPoint == "" || surePoint != ""):
		return "", nil
	case s.separator == ';' && sureComma != "" && surePoint+doubtfulPoint == "":
		s.notef("Commas in numbers are taken as decimal marks, as at %s. With --decimal point they are not.", sureComma)
		return "comma", nil
	}
	return "", errors.New(cmp.Or(doubtfulComma, doubtfulPoint, sureComma) + " can be read in two ways; " +
		"add --decimal point if the file writes 1,234.5 (and so 16,16 is text), or --decimal comma if it writes 1.234,5")
}
