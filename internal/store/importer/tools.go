package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// readToolJSON tells tools apart by their keys.
func readToolJSON(root object) (*sheet, error) {
	has := func(key string) bool { return root.get(key).Exists() }
	switch {
	case has("configs_timings"):
		return readTriton(root)
	case has("benchmarks") && has("devices"):
		return readNVBench(root)
	case has("kernel_family"):
		return readCLBlast(root)
	case root.get("Results").Get("0.Configuration").IsArray():
		return readKTT(root)
	case has("results"):
		return readT4(root)
	case has("ConfigurationSpace"):
		return nil, errors.New("this is a T1 file, which holds a space and no results; give it to `warpsweep plan` or `warpsweep run`")
	}
	return nil, errors.New(`the JSON has neither "cache", as a Kernel Tuner cache has, nor "results", as a T4, KTT or CLBlast file has, ` +
		`and is not nvbench's or Triton's; a table is a list of rows, as pandas writes with orient="records", or a row on each line`)
}

// recogniseTool gives a table's columns their roles, if they are those that a known tool writes.
func (s *sheet) recogniseTool() error {
	names := s.names()
	has := func(wanted ...string) bool {
		return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(names, name) })
	}
	switch {
	case s.isExport || s.fromTuner:
	case isNVBenchHeader(names):
		return s.asNVBench()
	case has("Provider", "Operation", "Disposition", "Status", "Runtime"):
		return s.asCUTLASS()
	case has("state") && slices.ContainsFunc(names, isOptunaParameter) && slices.ContainsFunc(names, optunaValue.MatchString):
		return s.asOptuna()
	default:
		s.recogniseCorrect()
	}
	return nil
}

// addEach adds a row for each item of a list, which fill completes.
func (s *sheet) addEach(list gjson.Result, fill func(item gjson.Result) error) error {
	if !list.IsArray() {
		return nil
	}
	for _, item := range list.ForEach {
		if err := s.addRow(); err != nil {
			return err
		}
		if err := fill(item); err != nil {
			return err
		}
	}
	return nil
}

// A taken column has left its sheet, where it had this position.
type taken struct {
	*series
	position int
}

// take removes a column that the sheet has, to make others of it.
func (s *sheet) take(name string) taken {
	at := slices.Index(s.names(), name)
	c := s.series[at]
	s.series = slices.Delete(s.series, at, at+1)
	return taken{c, at}
}

// verdictAt refuses a word that it does not know, since that may mean a failure.
func (s *sheet) verdictAt(row int, kind, word string, statuses map[string]sweep.Status) (sweep.Status, error) {
	if statuses[word] == "" {
		return "", fmt.Errorf("%s: %w", s.where(row), suggest.Unknown(kind, fmt.Sprintf("%.40s", word), slices.Sorted(maps.Keys(statuses))))
	}
	return statuses[word], nil
}

// setVerdict gives the last row the status that a tool's word means.
func (s *sheet) setVerdict(kind, word string, statuses map[string]sweep.Status) error {
	status, err := s.verdictAt(s.rows-1, kind, word, statuses)
	if err != nil || status == sweep.StatusOK {
		return err
	}
	return s.setFailure(status, "the "+kind+" "+word)
}

// addVerdicts gives each row of a table its status, and for a failure what the file records.
func (s *sheet) addVerdicts(verdict func(row int) (status sweep.Status, recorded string, err error)) error {
	statuses, statusErr := s.column("status", column.RoleResult)
	reasons, reasonErr := s.column("reason", column.RoleResult)
	if err := cmp.Or(statusErr, reasonErr); err != nil {
		return err
	}
	for row := range s.rows {
		status, recorded, err := verdict(row)
		if err != nil {
			return err
		}
		if status == sweep.StatusOK {
			statuses.add(cell{})
			reasons.add(cell{})
			continue
		}
		statuses.add(cell{quoted, string(status)})
		reasons.add(cell{quoted, failureReason(recorded)})
	}
	return nil
}
