package fronts

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/warpsweep/warpsweep/internal/report"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/results/export"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
)

// peakMiB samples the memory that the Go runtime holds while work runs.
func peakMiB(work func()) float64 {
	debug.FreeOSMemory()
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	var peak uint64
	var sampler sync.WaitGroup
	done := make(chan struct{})
	sampler.Go(func() {
		for tick := time.Tick(5 * time.Millisecond); ; {
			metrics.Read(samples)
			peak = max(peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case <-done:
				return
			case <-tick:
			}
		}
	})
	work()
	close(done)
	sampler.Wait()
	return float64(peak) / (1 << 20)
}

// BenchmarkAMillionRows reads a sweep in which most rows tie on the default
// fronts. WARPSWEEP_BENCH_STORE names a folder in which to keep the store.
func BenchmarkAMillionRows(b *testing.B) {
	location := os.Getenv("WARPSWEEP_BENCH_STORE")
	if location == "" {
		location = b.TempDir()
	}
	spec := wideSpec(250)
	spec.Targets, spec.Axes[4].Values = spec.Targets[:1], spec.Axes[0].Values
	sw := storetest.Freeze(b, storetest.At(b, location), spec)
	rows, random := storetest.Remaining(b, sw, storetest.Large), rand.New(rand.NewPCG(1, 0))
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	for batch := range slices.Chunk(rows, 2000) {
		must(b, sw.WriteBatch(b.Context(), 0, batch))
	}
	surveyed(b, sw, survey.Flags{}) // writes the results file
	runtime.GC()

	run := func(name string, work func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(peakMiB(func() { must(b, work()) }), "peak-MiB")
			}
		})
	}
	run("pareto", func() error { return Print(b.Context(), surveyed(b, sw, survey.Flags{}), io.Discard) })
	run("plot", func() error {
		drawn(b, surveyed(b, sw, survey.Flags{}), ".png")
		return nil
	})
	run("summary", func() error {
		return Summarise(b.Context(), surveyed(b, sw, survey.Flags{}), io.Discard, report.Commands{}, nil)
	})
	run("export", func() error {
		file, err := export.To(filepath.Join(b.TempDir(), "all.parquet"))
		must(b, err)
		v := surveyed(b, sw, survey.Flags{})
		return v.Export(b.Context(), file, v.Positions(false), nil)
	})
}
