// Command searchbench runs the search strategies on recorded and simulated spaces,
// and prints the results that docs/accuracy.md gives.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/warpsweep/warpsweep/cmd/searchbench/internal/searchbench"
)

const usage = `usage: searchbench [flags] PATH...

A PATH is a sweep file, or a folder with any number of them. NAME.yaml is searched if it has
a recording beside it, as for the command accuracy. Its space is the configurations that the
recording holds, and its target is the simulator that serves as a prior. The sources of the
recordings are in docs/accuracy.md.

Flags:`

func main() {
	var o searchbench.Options
	flag.IntVar(&o.Seeds, "seeds", 20, "how many seeds each score is the mean of")
	flag.Int64Var(&o.FirstSeed, "first-seed", 1, "the first of those")
	flag.StringVar(&o.Only, "only", "", "one table: plain, simulated, misleading or fronts")
	flag.IntVar(&o.Budget, "budget", 0, "the evaluations of each search, in place of a table's own")
	flag.BoolVar(&o.Unlisted, "unlisted", false, "search all of each space, in which a point with no recording is invalid, as in a replay")
	flag.StringVar(&o.Keep, "keep", "", "keep simulated predictions in this `folder`, and reuse them; empty it when the simulator changes")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() == 0 && o.Only != "fronts" || o.Seeds < 1 {
		flag.Usage()
		os.Exit(2)
	}
	o.Paths = flag.Args()
	if err := searchbench.Run(context.Background(), os.Stdout, o); err != nil {
		fmt.Fprintln(os.Stderr, "searchbench:", err)
		os.Exit(1)
	}
}
