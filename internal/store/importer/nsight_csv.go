package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// nsightHeader finds the header of `ncu --csv`, below whatever the profiled program printed.
var nsightHeader = regexp.MustCompile(`(?m)^"?(ID|Process ID)"?,(.*,)?"?Kernel Name"?,.*(Metric Name|[a-z]__[a-z]).*$`)

// findNsightHeader returns its offset, or -1.
func findNsightHeader(text []byte) int {
	mention := bytes.Index(text, []byte("Kernel Name"))
	if mention < 0 {
		return -1
	}
	start := bytes.LastIndexByte(text[:mention], '\n') + 1
	if found := nsightHeader.FindIndex(text[start:min(len(text), start+maxRecordBytes)]); found != nil {
		return start + found[0]
	}
	return -1
}

// A launch is one kernel's run in a report.
type launch struct {
	line int
	// fields has the columns that describe it, such as Kernel Name, by heading.
	fields   map[string]string
	readings []reading
}

// A reading is a counter's value, as the file spells it. A label, unlike a name, means something only in its section.
type reading struct{ section, name, unit, value string }

// nsightColumns are those of the details page that do not describe a launch.
var nsightColumns = []string{
	"Section Name", "Body Item Label", "Metric Name", "Metric Unit", "Metric Value", "Minimum", "Maximum", "Average",
	"Rule Name", "Rule Type", "Rule Description", "Estimated Speedup Type", "Estimated Speedup",
}

// An nsightReader reads either page of a report: raw, with a row for each launch, or details, with one for each counter.
type nsightReader struct {
	*sheet
	header, units []string
	launches      []*launch
	byID          map[string]*launch
	// described counts the columns of the raw page that come before its counters.
	described, rules, strays int
}

// readLaunches takes the text from the header on, which has so many lines above it.
func (r *nsightReader) readLaunches(text []byte, linesAbove int) error {
	// Lazy quotes would take the start of a number for all of it.
	if last := text[bytes.LastIndexByte(text, '\n')+1:]; bytes.HasPrefix(last, []byte(`"`)) && bytes.Count(last, []byte(`"`))%2 == 1 {
		return fmt.Errorf("line %d ends inside a field; was the report cut short?", linesAbove+1+bytes.Count(text, []byte("\n")))
	}
	limit := &io.LimitedReader{R: bytes.NewReader(text)}
	records := &csvReader{records: newRecordReader(limit, ','), recordLimit: limit, titleLines: linesAbove}
	records.records.ReuseRecord, records.records.LazyQuotes = false, true // the program's own output may follow
	for {
		record, line, err := records.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case nsightHeader.MatchString(strings.Join(record, ",")):
			// Reports that were joined end to end each count their launches from 0.
			r.header, r.units, r.byID = record, nil, map[string]*launch{}
			r.described = slices.IndexFunc(record, func(name string) bool { return strings.Contains(name, "__") })
		case record[0] != "" && !(cell{bare, record[0]}).isNumber() || len(record) < 3:
			r.strays++
		case slices.Contains(r.header, "Metric Name"):
			err = r.addDetail(record, line)
		default:
			err = r.addRaw(record, line)
		}
		if err = cmp.Or(err, checkShape(len(r.launches), 0)); err != nil {
			return err
		}
	}
}

func (r *nsightReader) addRaw(record []string, line int) error {
	switch {
	case len(record) != len(r.header):
		return fmt.Errorf("line %d has %d fields, but the header has %d; was the report cut short?", line, len(record), len(r.header))
	case record[0] == "":
		r.units = record
		return nil
	case r.units == nil:
		return fmt.Errorf("line %d should give the units, as `ncu --csv --page raw` writes them", line)
	}
	l := &launch{line: line, fields: map[string]string{}}
	for i, name := range r.header {
		if i < r.described {
			l.fields[name] = record[i]
		} else {
			l.readings = append(l.readings, reading{"", name, r.units[i], record[i]})
		}
	}
	r.launches = append(r.launches, l)
	return nil
}

// addDetail allows for a row that stops before the columns of rules.
func (r *nsightReader) addDetail(record []string, line int) error {
	fields := map[string]string{}
	for i, value := range record[:min(len(record), len(r.header))] {
		fields[r.header[i]] = value
	}
	value, hasValue := fields["Metric Value"]
	average, isSummary := fields["Average"]
	switch {
	case len(record) <= slices.Index(r.header, "Metric Name"): // some sections print a table of their own
		r.strays++
		return nil
	case !hasValue && !isSummary:
		return fmt.Errorf("line %d ends before its value; was the report cut short?", line)
	case fields["Metric Name"] == "":
		r.rules++
		return nil
	}
	counter := reading{
		strings.TrimSuffix(fields["Section Name"]+": "+fields["Body Item Label"], ": "), fields["Metric Name"], fields["Metric Unit"], value + average,
	}
	id := strings.Join([]string{fields["ID"], fields["Process ID"], fields["Kernel Name"], fields["Block Size"], fields["Grid Size"], fields["Device"]}, "\n")
	if r.byID[id] == nil {
		for _, name := range nsightColumns {
			delete(fields, name)
		}
		r.byID[id] = &launch{line: line, fields: fields}
		r.launches = append(r.launches, r.byID[id])
	}
	r.byID[id].readings = append(r.byID[id].readings, counter)
	return nil
}

// baseUnit undoes the scaling that Nsight Compute chooses for each value. A time's base is microseconds.
func baseUnit(unit string) (base string, power int) {
	above, below, _ := strings.Cut(unit, "/")
	timePower := func(unit string) (int, bool) {
		power, isTime := unitPowers[strings.TrimSuffix(unit, "ond")]
		return power, isTime
	}
	if scale, isTime := timePower(above); isTime {
		above, power = "us", scale
	} else if strings.HasSuffix(above, "byte") || strings.HasSuffix(above, "hz") {
		if at := strings.IndexByte("KMGT", above[0]); at >= 0 {
			above, power = above[1:], 3*(at+1)
		}
	}
	if scale, isTime := timePower(below); isTime {
		below, power = "s", power+6-scale
	}
	return strings.TrimSuffix(above+"/"+below, "/"), power
}

// notation returns the user's, or else the one that the values show, since the report follows its machine's locale.
func (r *nsightReader) notation(mark string) (notation, error) {
	if mark != "" {
		return notationOf(mark)
	}
	for _, l := range r.launches {
		for _, counter := range l.readings {
			withPoint, withComma := notations["point"].number.MatchString(counter.value), notations["comma"].number.MatchString(counter.value)
			if withComma && !withPoint {
				return notations["comma"], nil
			}
			if withPoint && !withComma {
				return notations["point"], nil
			}
		}
	}
	return notations["point"], nil
}
