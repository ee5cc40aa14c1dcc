package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/worker"
)

const workerHelp = `Worker evaluates points for every sweep of its store, on the simulator and on
each device that it finds, until it is told to stop. It needs a Temporal server:
--address, the TEMPORAL_* settings, or a "warpsweep serve" on the same store.

Workers can join and leave at any time. On SIGTERM or Ctrl-C a worker finishes
its current points, stores them and exits with status 0. It retries a server or
a store that is down. Its log goes to standard error, as JSON with --json.`

const (
	// defaultDrainTime fits within the 30 seconds that Kubernetes allows by default.
	defaultDrainTime = 20 * time.Second
	// maxCores is beyond any machine. Temporal's SDK sets memory aside for each slot.
	maxCores = 4096
)

// workerFlags holds the flags of a worker, which serve can also have.
type workerFlags struct {
	cores         int
	allowCommands bool
	drainTime     timeLimit
	browsers      bool
	browser       browserFlags
}

func (f *workerFlags) addTo(cmd *cobra.Command) {
	f.drainTime = timeLimit(defaultDrainTime)
	flags := cmd.Flags()
	flags.Func("cores", "simulate `N` points at once, and not one on each core", f.setCores)
	flags.BoolVar(&f.allowCommands, "allow-commands", false,
		"serve command targets and Triton kernels, which lets anyone who can write the store run programs here")
	flags.Var(&f.drainTime, "drain-time", "how long the points in progress may take after SIGTERM")
	flags.BoolVar(&f.browsers, "browsers", false, "print a link that makes any browser a device of this worker")
	f.browser.addTo(cmd)
}

// wantsBrowsers takes any of their flags for --browsers.
func (f *workerFlags) wantsBrowsers() bool { return f.browsers || f.browser != browserFlags{} }

func (f *workerFlags) setCores(text string) error {
	if err := positive(&f.cores)(text); err != nil || f.cores > maxCores {
		return fmt.Errorf("give a whole number from 1 to %d", maxCores)
	}
	return nil
}

// serve adds the flags to the options, and works until ctx ends.
func (f *workerFlags) serve(ctx context.Context, options worker.Options) error {
	defer raiseHeapFloor()()
	options.Cores, options.AllowCommands, options.DrainTime = f.cores, f.allowCommands, time.Duration(f.drainTime)
	err := worker.Serve(ctx, options)
	if errors.Is(err, worker.ErrNoServer) {
		return badInput(fmt.Errorf("%w: pass --address, set TEMPORAL_ADDRESS, or start `warpsweep serve` on the store at %s", err, options.Store))
	}
	return storeError(err)
}

func (a *app) workerCommand() *cobra.Command {
	var server addressFlag
	var flags workerFlags
	var metricsAddress string
	cmd := &cobra.Command{
		Use:         "worker",
		Short:       "Evaluate points for a server's sweeps",
		Long:        workerHelp,
		Example:     "  warpsweep worker --address temporal:7233 --store s3://sweeps/team --metrics :9090",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{stopsItself: "yes"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.work(cmd.Context(), server, flags, metricsAddress)
		},
	}
	server.addTo(cmd)
	flags.addTo(cmd)
	cmd.Flags().StringVar(&metricsAddress, "metrics", "",
		"serve Prometheus metrics at /metrics, and a health check at /healthz, on this `HOST:PORT`")
	return cmd
}

func (a *app) work(ctx context.Context, server addressFlag, flags workerFlags, metricsAddress string) error {
	endpoint, err := server.configured()
	if err != nil {
		return err
	}
	outliveClosedPipes()
	log, mux := a.logger(), http.NewServeMux()
	metrics := mountMetrics(mux)
	mux.Handle("GET /healthz", healthOf(metrics))
	if metricsAddress != "" {
		address, stop, err := serveHTTP(ctx, metricsAddress, mux)
		if err != nil {
			return badInput(fmt.Errorf("--metrics: %w", err))
		}
		defer stop()
		log.Info("serving metrics", "url", "http://"+address+"/metrics")
	}
	if flags.wantsBrowsers() {
		browsers, err := a.listenForBrowsers(ctx, flags.browser, log)
		if err != nil {
			return err
		}
		defer browsers.Close()
		if a.json {
			err = a.printJSON(map[string]string{"join": browsers.Link})
		} else {
			err = printLink(a.stdout, browsers)
		}
		if err != nil {
			return err
		}
	}
	return flags.serve(ctx, worker.Options{Store: a.store, Temporal: endpoint.Options(), Log: log, Metrics: metrics})
}

func (a *app) logger() *slog.Logger {
	if a.json {
		return slog.New(slog.NewJSONHandler(a.stderr, nil))
	}
	return slog.New(slog.NewTextHandler(a.stderr, nil))
}
