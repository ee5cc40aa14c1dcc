package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// unitPowers gives the power of ten that makes microseconds of each unit.
var unitPowers = map[string]int{
	"s": 6, "sec": 6, "second": 6, "seconds": 6,
	"ms": 3, "msec": 3, "millisecond": 3, "milliseconds": 3, "milisecond": 3, "miliseconds": 3,
	"us": 0, "µs": 0, "μs": 0, "usec": 0, "microsecond": 0, "microseconds": 0,
	"ns": -3, "nsec": -3, "nanosecond": -3, "nanoseconds": -3,
}

var (
	timeName = regexp.MustCompile(`(?i)^time([ _(\[]+(s|ms|us|µs|ns)[)\]]?)?$`)
	// unitSuffix matches the end of a name such as latency_ms or "Time (us)".
	unitSuffix = regexp.MustCompile(`(?i)[ _(\[](s|ms|us|µs|ns)[)\]]?$`)
)

// tunerFailures holds the names that Kernel Tuner writes where a number belongs.
var tunerFailures = map[string]sweep.Status{
	"InvalidConfig":           sweep.StatusInvalid,
	"CompilationFailedConfig": sweep.StatusCompileError,
	"RuntimeFailedConfig":     sweep.StatusRuntimeError,
	"ErrorConfig":             sweep.StatusRuntimeError,
}

// Tuners have written 1e20, or the largest float, as the time of a point that failed.
const failedTime = 1e20

func statusOfFailure(name string) sweep.Status {
	return cmp.Or(tunerFailures[name], sweep.StatusRuntimeError)
}

func (s *sheet) setFailure(status sweep.Status, recorded string) error {
	return cmp.Or(
		s.set("status", column.RoleResult, cell{quoted, string(status)}),
		s.set("reason", column.RoleResult, cell{quoted, failureReason(recorded)}))
}

func failureReason(recorded string) string { return "the file records " + recorded }

// chooseTime gives at most one column the role of the time.
func (s *sheet) chooseTime(name string) error {
	named := func(name string) int {
		return slices.IndexFunc(s.series, func(c *series) bool { return c.name == name && c.role != roleIgnored })
	}
	at := named(cmp.Or(name, "time_us"))
	switch {
	case name != "" && at < 0:
		return fmt.Errorf("--time: %w", suggest.Unknown("column", name, s.names()))
	case name == "" && s.fromTuner && (at < 0 || s.series[at].role != column.RoleResult):
		if len(s.withRole(roleTime))+len(s.withRole(roleSamples)) == 0 {
			s.notef("No result has a time. If it has another name, give that with --time.")
		}
		return nil
	case at < 0:
		at = slices.IndexFunc(s.series, func(c *series) bool { return c.role != roleIgnored && timeName.MatchString(c.name) })
		if at < 0 {
			return s.checkWithoutTime()
		}
	}
	for i, c := range s.series {
		if i != at && (c.role == roleTime || c.role == column.RoleResult && resultName(c.name) == "time_us") {
			c.role = column.RoleMetric
			// They are samples of another time.
			for _, samples := range s.withRole(roleSamples) {
				samples.role = column.RoleMetric
			}
		}
	}
	s.series[at].role = roleTime
	return nil
}

func (s *sheet) checkWithoutTime() error {
	if len(s.withRole(column.RoleResult))+len(s.withRole(column.RoleMetric)) > 0 {
		s.notef("No column is named time_us, so the rows have no times. --time names another column.")
		return nil
	}
	return fmt.Errorf("no column is named time_us; say which of %s is the time with --time COLUMN --unit UNIT", listed(s.names()))
}

// A timeReader reads the times of a sheet.
type timeReader struct {
	time, samples           *series // either may be nil
	timePower, samplesPower int
	// keepsFailed says that a point which failed may have a time. What a tool measured of one is no time of the kernel.
	keepsFailed bool
	averaged    int // rows whose time is the mean of their samples
}

func (s *sheet) newTimeReader(unit string) (*timeReader, error) {
	k := timeReader{keepsFailed: !s.fromTuner || s.format == formatCache || s.format == formatT4}
	var own string
	for _, c := range s.withRole(roleTime) {
		k.time, own = c, c.unit
		if suffix := unitSuffix.FindStringSubmatch(c.name); own == "" && suffix != nil {
			own = suffix[1]
		}
	}
	for _, c := range s.withRole(roleSamples) {
		k.samples = c
	}
	if k.time == nil && k.samples == nil {
		return &k, nil
	}
	timeUnit, samplesUnit := cmp.Or(unit, own, s.unit), cmp.Or(unit, s.unit, own)
	switch {
	case timeUnit == "":
		return nil, errors.New("the file does not give the unit of its times; add --unit s, ms, us or ns")
	case s.unitAssumed && unit+own == "":
		s.notef("The file does not give the unit of its times, so they are taken as %s. --unit gives another.", s.unit)
	case s.unitAssumed || samplesUnit == "":
		samplesUnit = timeUnit
	}
	var timeErr, samplesErr error
	k.timePower, timeErr = unitPower(timeUnit)
	k.samplesPower, samplesErr = unitPower(samplesUnit)
	return &k, cmp.Or(timeErr, samplesErr)
}

func unitPower(unit string) (int, error) {
	power, known := unitPowers[strings.ToLower(strings.TrimSpace(unit))]
	if !known {
		return 0, fmt.Errorf("unknown unit of time %.40q; give --unit s, ms, us or ns", unit)
	}
	return power, nil
}

// read gives a row its time and samples, and a status if it has none.
func (k *timeReader) read(position int, row *sweep.Row) (err error) {
	if k.samples != nil {
		if row.SamplesUS, err = k.samples.at(position).numbers(k.samplesPower); err != nil {
			return fmt.Errorf("%s: %w", k.samples.name, err)
		}
	}
	var v cell
	if k.time != nil {
		v = k.time.at(position)
	}
	fail := func(status sweep.Status, recorded string) {
		if row.Status == "" {
			row.Status, row.Reason = status, cmp.Or(row.Reason, failureReason(recorded))
		}
	}
	failed := row.Status != "" && row.Status != sweep.StatusOK
	written, isNumber := v.number(0)
	switch text := v.text; {
	case failed && !k.keepsFailed:
	case isNumber && written >= failedTime:
		fail(sweep.StatusRuntimeError, "a time of "+text+", which stands for a failure")
	case isNumber && written > 0:
		time, _ := v.number(k.timePower)
		row.TimeUS = &time
	case isNumber && written == 0:
		fail(sweep.StatusRuntimeError, "a time of 0")
	case tunerFailures[text] != "":
		fail(tunerFailures[text], text)
	case failed: // whatever stands there is no time
	case !v.isMissing():
		return fmt.Errorf("%s: %.40q is not a time", k.time.name, text)
	case k.samples != nil && len(row.SamplesUS) > 0:
		row.TimeUS = new(mean(row.SamplesUS))
		k.averaged++
	case k.time != nil:
		fail(sweep.StatusRuntimeError, "no time")
	}
	row.Status = cmp.Or(row.Status, sweep.StatusOK)
	return nil
}

func mean(values []float64) (mean float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}
