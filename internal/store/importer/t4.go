package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/results/export"
	"github.com/warpsweep/warpsweep/sweep"
)

// invalidities gives the status for each of T4's words.
var invalidities = func() map[string]sweep.Status {
	statuses := map[string]sweep.Status{}
	for status, word := range export.Invalidities {
		statuses[word] = status
	}
	return statuses
}()

// A t4Reader reads the auto-tuning community's result format.
type t4Reader struct{ *sheet }

func readT4(root object) (*sheet, error) {
	results := root.get("results")
	if !results.IsArray() {
		return nil, errors.New(`the file's "results" is not a list, as a T4 file's is`)
	}
	r := t4Reader{&sheet{format: formatT4, fromTuner: true}}
	r.place = func(row int) string { return fmt.Sprintf("result %d", row+1) }
	if err := r.readMetadata(root.get("metadata")); err != nil {
		return nil, err
	}
	for _, result := range results.ForEach {
		if err := r.addRow(); err != nil {
			return nil, err
		}
		if err := r.addResult(result); err != nil {
			return nil, err
		}
	}
	objectives := results.Get("0.objectives")
	r.timeByObjective(objectives)
	for _, name := range objectives.Array() {
		if !r.isExport { // which has their directions too
			r.objectiveNames = append(r.objectiveNames, jsonText(name))
		}
	}
	return r.sheet, nil
}

// timeByObjective serves KTT, whose time has another name and is all that gives the unit of its samples.
func (r t4Reader) timeByObjective(objectives gjson.Result) {
	if !r.unitAssumed || len(r.withRole(roleTime)) > 0 {
		return
	}
	for _, name := range objectives.ForEach {
		if c := r.byName[seriesKey{jsonText(name), column.RoleMetric}]; c != nil {
			if _, err := unitPower(c.unit); err == nil {
				c.role = roleTime
				return
			}
		}
	}
}

func (r t4Reader) readMetadata(value gjson.Result) error {
	metadata, err := objectOf(value)
	if err != nil {
		return fmt.Errorf("the metadata %w", err)
	}
	r.unit = jsonText(metadata.get("timeunit"))
	if r.unit == "" {
		r.unit, r.unitAssumed = "ms", true
	}
	r.device = cmp.Or(jsonText(metadata.get("device")), jsonText(metadata.get("environment").Get("device_query.device_name")))
	r.readExportMetadata(metadata.get("warpsweep").Raw)
	if !r.isExport {
		return nil
	}
	// This keeps the order of the metrics, which the first results may lack.
	for _, name := range metadata.get("metrics").ForEach {
		if _, err := r.declare(jsonText(name), column.RoleMetric); err != nil {
			return err
		}
	}
	return nil
}

func (r t4Reader) addResult(value gjson.Result) error {
	result, err := objectOf(value)
	if err != nil {
		return fmt.Errorf("%s %w", r.here(), err)
	}
	configuration := result.get("configuration")
	if !configuration.IsObject() {
		return fmt.Errorf(`%s has no "configuration" object`, r.here())
	}
	if err := r.setEach(configuration, column.RoleParameter); err != nil {
		return err
	}
	failure, err := r.addMeasurements(result.get("measurements"))
	if err != nil {
		return err
	}
	for _, m := range result {
		switch key := strings.ToLower(m.key); {
		case slices.Contains([]string{"configuration", "measurements", "invalidity", "correctness", "objectives"}, key):
		case key == "times" && m.value.IsObject():
			err = r.addTimes(m.value)
		case key == "warpsweep" && r.isExport:
			for name, value := range m.value.ForEach {
				err = cmp.Or(err, r.set(name.Str, r.roleOf(name.Str), jsonCell(value)))
			}
		default:
			err = r.setMetric(m.key, m.value)
		}
		if err != nil {
			return err
		}
	}
	return r.addStatus(result, failure)
}

// roleOf trusts the name of a result column only if warpsweep wrote it.
func (r t4Reader) roleOf(name string) column.Role {
	if _, known := resultColumns[name]; known && r.isExport {
		return column.RoleResult
	}
	return column.RoleMetric
}

// addMeasurements returns the name of any failure that stands where a number belongs.
func (r t4Reader) addMeasurements(measurements gjson.Result) (failure string, err error) {
	if measurements.Type == gjson.Null {
		return "", nil
	}
	if !measurements.IsArray() {
		return "", fmt.Errorf(`%s: "measurements" is not a list`, r.here())
	}
	for _, item := range measurements.ForEach {
		m, err := objectOf(item)
		if err != nil {
			return "", fmt.Errorf("%s has a measurement that %w", r.here(), err)
		}
		if word := m.get("value").Str; tunerFailures[word] != "" {
			failure = word
		} else if err := r.addMeasurement(jsonText(m.get("name")), jsonText(m.get("unit")), jsonCell(m.get("value"))); err != nil {
			return "", err
		}
	}
	return failure, nil
}

func (r t4Reader) addMeasurement(name, unit string, value cell) error {
	role := r.roleOf(name)
	switch {
	case name == "":
		return fmt.Errorf("%s has a measurement with no name", r.here())
	case strings.EqualFold(name, "time"):
		name, role = "time", roleTime
	}
	if err := r.set(name, role, value); err != nil {
		return err
	}
	c := r.byName[seriesKey{name, role}]
	c.unit = cmp.Or(c.unit, unit)
	if unit != "" && unit != c.unit {
		return fmt.Errorf("%s gives %s in %.40q, and those before it in %.40q", r.here(), name, unit, c.unit)
	}
	return nil
}

func (r t4Reader) addTimes(times gjson.Result) (err error) {
	for key, value := range times.ForEach {
		switch strings.ToLower(key.Str) {
		case "runtimes":
			err = r.set("runtimes", roleSamples, jsonCell(value))
		case "compilation", "compilation_time": // writers use the first, and the schema the second
			err = r.setMetric("compilation_time", value)
		default:
			err = r.setMetric(key.Str+"_time", value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r t4Reader) addStatus(result object, failure string) error {
	invalidity := strings.TrimSpace(jsonCell(result.get("invalidity")).text)
	status := cmp.Or(invalidities[strings.ToLower(invalidity)], tunerFailures[invalidity])
	correctness := jsonCell(result.get("correctness"))
	share, isNumber := correctness.number(0)
	switch {
	case status == "":
		words := slices.Sorted(maps.Keys(invalidities))
		return fmt.Errorf("%s: %w", r.here(), suggest.Unknown("invalidity", fmt.Sprintf("%.40s", invalidity), words))
	case r.isExport:
		return r.set("status", column.RoleResult, cell{quoted, string(status)})
	case status != sweep.StatusOK:
		return r.setFailure(status, cmp.Or(failure, "the invalidity "+invalidity))
	case failure != "":
		return r.setFailure(statusOfFailure(failure), failure)
	case isNumber && share == 0, correctness.isAnyOf("false"):
		return r.setFailure(sweep.StatusWrongResult, "a correctness of 0")
	}
	return nil
}
