package importer

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/results/export"
)

// A csvReader gives the records from a file's header on, but for blank ones.
type csvReader struct {
	records     *csv.Reader
	recordLimit *io.LimitedReader
	titleLines  int
}

func readCSV(text []byte) (*sheet, error) {
	if bytes.IndexByte(text, '\n') < 0 {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n")) // Excel's "Macintosh CSV"
	}
	table, separator, titles, err := findHeader(text)
	if err != nil {
		return nil, err
	}
	r := &csvReader{recordLimit: &io.LimitedReader{R: bytes.NewReader(table)}, titleLines: len(titles)}
	r.records = newRecordReader(r.recordLimit, separator)
	var lines []int
	s := &sheet{format: formatCSV, separator: separator, place: func(row int) string { return fmt.Sprintf("line %d", lines[row]) }}
	if first := slices.IndexFunc(titles, isFilled); first >= 0 {
		s.notef("Line %d is taken for the header, and what is above it is left out: %.60q.", len(titles)+1, titles[first])
	}
	columns, err := r.readHeader(s)
	if err != nil {
		return nil, err
	}
	for {
		record, line, err := r.next()
		if errors.Is(err, io.EOF) {
			return s, nil
		}
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
		if err := r.addRecord(s, columns, record); err != nil {
			return nil, err
		}
	}
}

func newRecordReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t' // which it would take for a space
	return reader
}

func isFilled(field string) bool { return strings.TrimSpace(field) != "" }

func (r *csvReader) next() (record []string, line int, err error) {
	for !slices.ContainsFunc(record, isFilled) {
		r.recordLimit.N = maxRecordBytes
		record, err = r.records.Read()
		if r.recordLimit.N == 0 {
			return nil, 0, fmt.Errorf("a row of the CSV is over %d MiB long; look for a quote that is not closed", maxRecordBytes>>20)
		}
		if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, 0, fmt.Errorf("line %d: %w; in CSV, a quote is doubled and its field is in quotes", r.titleLines+parseErr.StartLine, parseErr.Err)
		}
		if err != nil {
			return nil, 0, err
		}
	}
	line, _ = r.records.FieldPos(0)
	return record, r.titleLines + line, nil
}

// readHeader returns the column of each field. Only the first may be unnamed, as row numbers are; other such are nil.
func (r *csvReader) readHeader(s *sheet) ([]*series, error) {
	names, line, err := r.next()
	if err != nil {
		return nil, err
	}
	if isNVBenchHeader(names) {
		numberRepeats(names)
	}
	columns := make([]*series, len(names))
	for i, name := range names {
		if i > 0 && !isFilled(name) {
			continue
		}
		if columns[i], err = s.declare(strings.TrimSpace(name), ""); err != nil {
			return nil, fmt.Errorf("the header, on line %d: %w", line, err)
		}
	}
	s.recogniseExport()
	if s.isExport {
		for _, c := range s.series {
			c.name = export.UnescapeFormula(c.name)
		}
	}
	return columns, nil
}

func (r *csvReader) addRecord(s *sheet, columns []*series, record []string) error {
	const ifTitle = "if that is a title, delete it or start it with #"
	if err := s.addRow(); err != nil {
		return err
	}
	if len(record) != len(columns) {
		return fmt.Errorf("%s has %d fields, but the header on line %d has %d; put in quotes any field that holds a %q, or %s",
			s.here(), len(record), r.titleLines+1, len(columns), s.separator, ifTitle)
	}
	for i, field := range record {
		if columns[i] != nil {
			columns[i].add(csvCell(field, s.isExport))
		} else if isFilled(field) {
			return fmt.Errorf("%s has a value in column %d, which has no name on line %d; name it, or %s", s.here(), i+1, r.titleLines+1, ifTitle)
		}
	}
	return nil
}

func csvCell(field string, own bool) cell {
	if !own {
		field = strings.TrimSpace(field)
	} else if text := export.UnescapeFormula(field); text != field {
		return cell{quoted, text}
	}
	if field == "" {
		return cell{}
	}
	return cell{bare, field}
}

var (
	jsonStart = regexp.MustCompile(`^[\[{]+\s*("|$)`)
	// wrappedStart matches a row whose first cell has a line break, as a spreadsheet's heading may.
	wrappedStart = regexp.MustCompile(`^"[^"\n]*\n[^"]{0,256}"[,;\t].*`)
)

// findHeader passes over comments, and lines with fewer than two fields filled in. It
// returns the text from the header on, and the filled fields of each line before it.
func findHeader(text []byte) (table []byte, separator rune, titles []string, err error) {
	for table = text; len(table) > 0 && len(titles) <= maxTitleLines; {
		line, rest, _ := bytes.Cut(table, []byte("\n"))
		if jsonStart.Match(line) {
			return nil, 0, nil, fmt.Errorf("line %d begins JSON, which can have no title or comment above it; delete those lines", len(titles)+1)
		}
		if fields, separator := splitLine(wrappedStart.Find(table)); len(fields) >= 2 {
			return table, separator, titles, nil
		}
		fields, separator := splitLine(line)
		if len(fields) >= 2 && !strings.HasPrefix(fields[0], "#") {
			return table, separator, titles, nil
		}
		// numpy.savetxt writes the header as a comment, straight above the numbers.
		next, _, _ := bytes.Cut(rest, []byte("\n"))
		if below := filledFields(next, separator); len(fields) >= 2 && len(below) >= 2 && !strings.HasPrefix(below[0], "#") &&
			slices.ContainsFunc(below, func(field string) bool { return cell{bare, field}.isNumber() }) {
			return bytes.TrimPrefix(table, []byte("#")), separator, titles, nil
		}
		table, titles = rest, append(titles, strings.Join(fields, " "))
	}
	return nil, 0, nil, fmt.Errorf("none of the first %d lines is a header: two or more names between commas, semicolons or tabs", maxTitleLines)
}

// splitLine uses whichever separator gives most fields. A comma is likeliest to be part of a name, so it loses ties.
func splitLine(line []byte) (fields []string, separator rune) {
	for _, candidate := range ",;\t" {
		if split := filledFields(line, candidate); len(split) >= len(fields) {
			fields, separator = split, candidate
		}
	}
	if len(fields) == 1 { // and so a line of bare separators has none
		fields = slices.DeleteFunc(fields, func(field string) bool { return !isFilled(strings.Trim(field, ",;")) })
	}
	return fields, separator
}

func filledFields(line []byte, separator rune) (filled []string) {
	const enoughBytes = 64 << 10
	reader := newRecordReader(bytes.NewReader(line[:min(len(line), enoughBytes)]), separator)
	reader.LazyQuotes = true
	fields, _ := reader.Read() // a blank line has none
	for _, field := range fields {
		if isFilled(field) {
			filled = append(filled, strings.TrimSpace(field))
		}
	}
	return filled
}
