package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/report"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/importer"
	"github.com/warpsweep/warpsweep/sweep"
)

const importHelp = `Import stores another tool's results as a finished sweep. FILE may be from Kernel
Tuner, KTT, CLBlast, Triton's autotuner, Optuna, Nsight Compute, nvbench or
CUTLASS's profiler; a T4 file; or a table in CSV, JSON, JSON Lines, Arrow or
Parquet. It may be gzipped, or a folder of Parquet files. Its content gives its
format.

In a table, a column with the name of a result column, such as time_us or
registers, is that column, and any other is a parameter unless a flag says
otherwise. In a flag, * in a column's name matches anything.`

func (a *app) importCommand() *cobra.Command {
	var name string
	var options importer.Options
	cmd := &cobra.Command{
		Use:   "import FILE --name NAME",
		Short: "Store another tool's results, or a table, as a sweep",
		Long:  importHelp,
		Example: `  warpsweep import convolution_cache.json.gz --name measured
  warpsweep import runs.csv --name measured --time latency --unit ms --metrics 'dram_*' --device "RTX 4090"`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.importFile(cmd.Context(), args[0], name, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&name, "name", "", "the sweep's `name`")
	flags.StringSliceVar(&options.Parameters, "parameters", nil, "the only `columns` that are parameters; the rest become metrics")
	flags.StringSliceVar(&options.Metrics, "metrics", nil, "`columns` to keep as measurements, not parameters")
	flags.StringSliceVar(&options.Ignore, "ignore", nil, "`columns` to leave out")
	flags.StringSliceVar(&options.Workload, "workload", nil,
		"`parameters` that change the amount of work, whose values each get a front (default: names such as batch)")
	flags.StringToStringVar(&options.Rename, "rename", nil, "new names for columns, as `OLD=NEW`; the other flags use the new ones")
	flags.StringVar(&options.Time, "time", "", "the `column` that holds the time (default: time_us, or a name such as time_ms)")
	flags.StringVar(&options.Unit, "unit", "", "the `unit` of the times: s, ms, us or ns (default: what the file or the column's name says)")
	flags.StringVar(&options.Decimal, "decimal", "", "the decimal `mark` of a CSV file, if in doubt: point (1,234.5) or comma (1.234,5)")
	flags.StringVar(&options.Target, "target", "", "a `label` for the rows' target")
	flags.StringVar(&options.Device, "device", "", "a `label` for the rows' device")
	flags.StringVar(&options.Duplicates, "duplicates", "",
		"which of a configuration's rows to keep: `first`, last or median (default: by the tool, and an error in a table)")
	cobra.CheckErr(cmd.MarkFlagRequired("name"))
	return cmd
}

func (a *app) importFile(ctx context.Context, path, name string, options importer.Options) (err error) {
	if err := sweep.CheckName(name); err != nil {
		return badInput(fmt.Errorf("--name: %w", err))
	}
	file, err := os.Open(path)
	if err != nil {
		return badInput(err)
	}
	defer func() { _ = file.Close() }()
	var results *importer.Results
	if info, statErr := file.Stat(); statErr == nil && info.IsDir() {
		results, err = importer.ReadFolder(os.DirFS(path), options)
	} else {
		results, err = importer.Read(file, options)
	}
	if err != nil {
		return badInput(fmt.Errorf("%s: %w", path, err))
	}
	results.Spec.Name = name

	s, err := store.Create(ctx, a.store)
	if err != nil {
		return storeError(err)
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	earlier, err := s.Named(ctx, name)
	if err == nil {
		err = checkImportName(ctx, earlier)
	}
	if err != nil {
		return err
	}
	sw, err := s.Import(ctx, results.Spec, results.Origin, results.Targets)
	if err != nil {
		return err
	}
	if note := sw.NameNote(ctx, earlier); note != "" {
		a.notef("%s: the rows differ, so %s", sw.Spec.Name, note)
	}
	status, err := report.StatusOf(ctx, sw)
	if err != nil {
		return err
	}
	imported := report.ImportOf(sw, status, results.Notes)
	if err := imported.PrintNotes(a.stderr); err != nil {
		return err
	}
	if a.json {
		return a.printJSON(imported)
	}
	return imported.Print(a.stdout, a.commandsFor(ctx, sw))
}

// resumeImported is resume for an imported sweep, which has nothing to evaluate.
func (a *app) resumeImported(ctx context.Context, sw *store.Sweep, retryFailed bool) error {
	if retryFailed {
		return badInput(fmt.Errorf("%s was imported, so its failed points cannot be tried again here", sw.Spec.Name))
	}
	progress, err := sw.Finish(ctx)
	switch {
	case errors.Is(err, store.ErrIncomplete):
		return fmt.Errorf("%w; %s was imported, so import its file again to restore them", err, sw.Spec.Name)
	case err != nil:
		return err
	case a.json:
		return a.printJSON(runResult{
			ID: sw.ID, Name: sw.Spec.Name, State: progress.State, Points: progress.Points, Done: progress.Done,
			Reused: progress.Done, ByStatus: progress.ByStatus, Results: sw.ResultsPath(),
		})
	}
	a.notef("%s was imported, so there is nothing to evaluate", sw.Spec.Name)
	return a.printSummary(ctx, sw)
}

// checkImportName refuses the name of a sweep that is running, or that has only ever been run here.
func checkImportName(ctx context.Context, earlier []*store.Sweep) error {
	if len(earlier) == 0 {
		return nil
	}
	newest := earlier[0]
	switch {
	case newest.RunState(ctx) == store.StateRunning:
		return badInput(fmt.Errorf("--name: %s means sweep %s, which is running; choose another name", newest.Spec.Name, newest.ID))
	case !slices.ContainsFunc(earlier, func(sw *store.Sweep) bool { return sw.Origin != nil }):
		return badInput(fmt.Errorf("--name: %s means sweep %s, which was not imported; choose another name", newest.Spec.Name, newest.ID))
	}
	return nil
}
