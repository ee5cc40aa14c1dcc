package web

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/analysis"
	"github.com/warpsweep/warpsweep/internal/report"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/store"
)

// commandsFor names a sweep by its id and its store in full, since a page
// is read in any folder, and after the sweep's name has passed to another.
func commandsFor(sw *store.Sweep) (commands report.Commands, err error) {
	commands = report.Commands{Sweep: sw.ID, Store: sw.Store().Location()}
	if !strings.Contains(commands.Store, "://") {
		commands.Store, err = filepath.Abs(commands.Store)
	}
	return commands, err
}

// paretoCommand gives the survey's fronts, but for --where, to which the script adds the filters.
func paretoCommand(commands report.Commands, v *survey.Survey) string {
	spec := v.Snapshot.Sweep().Spec
	var flags []string
	if !slices.Equal(v.Objectives, spec.Objectives) {
		flags = append(flags, "--objectives", strings.Join(v.ObjectiveNames(), ","))
	}
	if by := column.Names(v.By); !slices.Equal(by, analysis.DefaultBy(spec, v.Objectives)) {
		flags = append(flags, "--by", strings.Join(by, ","))
	}
	return commands.On("pareto", flags...)
}
