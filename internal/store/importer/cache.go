package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/warpsweep/warpsweep/internal/results/column"
)

// readCache reads a Kernel Tuner cache. The tuner appends an entry at a time
// and closes the file only when it ends well, so the file may stop anywhere.
func readCache(root object, complete bool) (*sheet, error) {
	entries := root.get("cache")
	if !entries.IsObject() {
		return nil, errors.New(`the file's "cache" is not an object, as a Kernel Tuner cache's is`)
	}
	var keys []string
	s := &sheet{format: formatCache, fromTuner: true, unit: "ms", device: jsonText(root.get("device_name"))}
	s.place = func(row int) string { return fmt.Sprintf("entry %d (%.80q)", row+1, keys[row]) }
	if err := s.declareCacheParameters(root); err != nil {
		return nil, err
	}
	parameters := s.names()
	for _, name := range root.get("objective").Array() {
		s.objectiveNames = append(s.objectiveNames, jsonText(name))
	}

	unread := entries.Raw
	for key, entry := range entries.ForEach {
		rest := entries.Raw[entry.Index-entries.Index+len(entry.Raw):]
		if !complete && rest == "" && (!entry.IsObject() || !gjson.Valid(entry.Raw)) {
			break
		}
		unread, keys = rest, append(keys, strings.Clone(key.Str))
		if err := s.addCacheEntry(entry, parameters); err != nil {
			return nil, err
		}
	}
	switch {
	case strings.Trim(unread, "{,} \t\r\n") != "":
		s.notef("The cache is torn: it ends inside entry %d, which is dropped. Every entry before it is kept.", s.rows+1)
	case !complete:
		s.notef("The cache is unclosed, as an interrupted run leaves it. Every entry is whole, and none is dropped.")
	}
	return s, nil
}

func (s *sheet) declareCacheParameters(root object) error {
	names := root.get("tune_params_keys")
	if !names.IsArray() {
		names = root.get("tune_params")
	}
	for key, value := range names.ForEach {
		if names.IsArray() {
			key = value
		}
		if _, err := s.declare(jsonText(key), column.RoleParameter); err != nil {
			return err
		}
	}
	if len(s.series) == 0 {
		return errors.New(`the cache has no "tune_params_keys" to tell its parameters from its measurements`)
	}
	return nil
}

func (s *sheet) addCacheEntry(entry gjson.Result, parameters []string) error {
	if err := s.addRow(); err != nil {
		return err
	}
	if !entry.IsObject() {
		return fmt.Errorf("%s is not an object", s.here())
	}
	// A failure's name stands in __error__, or in older versions in place of the objective.
	var failure string
	for key, value := range entry.ForEach {
		var err error
		switch name := key.Str; {
		case slices.Contains(parameters, name):
			err = s.set(name, column.RoleParameter, jsonCell(value))
		case name == "__error__" && value.Type == gjson.Null:
		case name == "__error__" && value.Type == gjson.String, tunerFailures[value.Str] != "":
			failure = value.Str
		case name == "time":
			err = s.set(name, roleTime, jsonCell(value))
		case name == "times":
			err = s.set(name, roleSamples, jsonCell(value))
		default:
			err = s.setMetric(name, value)
		}
		if err != nil {
			return err
		}
	}
	for _, c := range s.series[:len(parameters)] {
		if c.len() < s.rows {
			return fmt.Errorf("%s lacks the parameter %s", s.here(), c.name)
		}
	}
	if failure == "" {
		return nil
	}
	return s.setFailure(statusOfFailure(failure), failure)
}
