package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/cluster"
	"github.com/warpsweep/warpsweep/internal/cluster/embedded"
	"github.com/warpsweep/warpsweep/internal/report/web"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/worker"
)

const serveHelp = `Serve keeps the embedded Temporal server running, with Temporal's web UI, so
that several sweeps and workers can share a store. On this machine, run, resume,
worker and status find it through the store, with no --address. At /sweeps/ it
shows every sweep's progress, and its report as the rows arrive.

It evaluates nothing unless it is given --worker, or --browsers, which also
prints a link that makes any browser a device. Stopped and started again, it
continues the sweeps that were running.

Seeing its sweeps takes read access to the store, and starting or stopping them
takes write access. The links that it prints hold the key for reading.`

type serveOptions struct {
	address, http string
	withWorker    bool
	worker        workerFlags
}

func (a *app) serveCommand() *cobra.Command {
	var options serveOptions
	cmd := &cobra.Command{
		Use:         "serve",
		Short:       "Keep a server running for several sweeps and workers",
		Long:        serveHelp,
		Example:     "  warpsweep serve --worker\n  warpsweep serve --browsers\n  warpsweep serve --address 0.0.0.0:7233",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{stopsItself: "yes"},
		RunE:        func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), options) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.address, "address", "127.0.0.1:7233", "the `HOST:PORT` at which Temporal listens; port 0 takes a free one")
	flags.StringVar(&options.http, "http", "127.0.0.1:8233", "the `HOST:PORT` of the page of sweeps, the web UI and /metrics")
	flags.BoolVar(&options.withWorker, "worker", false, "also be a worker")
	options.worker.addTo(cmd)
	return cmd
}

func (a *app) serve(ctx context.Context, options serveOptions) (err error) {
	address, err := listenAddress(options.address)
	if err != nil {
		return badInput(fmt.Errorf("--address: %w", err))
	}
	httpAt, err := listenAddress(options.http)
	if err != nil {
		return badInput(fmt.Errorf("--http: %w", err))
	}
	s, err := store.Create(ctx, a.store)
	if err != nil {
		return storeError(err)
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	lock, err := s.Lock(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()

	outliveClosedPipes()
	log := a.logger()
	// It outlives a deleted store, since its worker switches to the one that replaces it.
	_, stopWatching := lock.Watch(ctx)
	defer stopWatching()
	keys, err := lock.IssueKeys(ctx)
	if err != nil {
		log.Warn("cannot store the key for reading, so only the links below have it", "error", err)
	}
	temporal, err := embedded.StartAt(s.LocalDir(), keys, address)
	if err != nil {
		return fmt.Errorf("%w; --address names another address", err)
	}
	// The server's database survives an abrupt stop.
	defer func() { _ = temporal.Stop() }()
	base := web.Base(keys)
	ui, err := temporal.UI(base)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/", ui)
	mux.Handle(web.Path, web.Handler(s))
	mux.Handle(strings.TrimSuffix(web.Path, "/"), http.RedirectHandler(base+web.Path, http.StatusTemporaryRedirect))
	metrics := mountMetrics(mux)
	httpAddress, stopHTTP, err := serveHTTP(ctx, options.http, web.RequireKey(keys, mux))
	if err != nil {
		return fmt.Errorf("%w; --http names another address", err)
	}
	defer stopHTTP()
	var browsers *browser.Server
	if options.worker.wantsBrowsers() {
		if browsers, err = a.listenForBrowsers(ctx, options.worker.browser, log); err != nil {
			return err
		}
		defer browsers.Close()
	}
	if err := lock.SetServer(temporal.Address()); err != nil {
		return err
	}
	if err := a.printServing(temporal.Address(), "http://"+httpAddress+base, browsers); err != nil {
		return err
	}

	if !address.Addr().IsLoopback() || !httpAt.Addr().IsLoopback() {
		log.Warn("nothing is encrypted, so anyone who can watch this network can learn the keys")
	}
	restartLostSweeps(ctx, s, log)
	if options.withWorker || browsers != nil {
		own := worker.Options{Store: a.store, Temporal: temporal.Endpoint().Options(), ServerKey: keys.Write, Log: log, Metrics: metrics}
		if err := options.worker.serve(ctx, own); err != nil {
			return err
		}
	}
	<-ctx.Done()
	log.Info("server stopping")
	return nil
}

// restartLostSweeps restarts the sweeps whose workflows were in a database that has had to be replaced.
func restartLostSweeps(ctx context.Context, s *store.Store, log *slog.Logger) {
	var restarted []*store.Sweep
	c, err := cluster.Served(s).DialFor(ctx, s)
	if err == nil {
		defer c.Close()
		restarted, err = c.RestartLost(ctx, s)
	}
	for _, sw := range restarted {
		log.Info("the server's database is new, so a sweep was started again from the store", "sweep", sw.Spec.Name, "id", sw.ID)
	}
	if err != nil && ctx.Err() == nil {
		log.Warn("a sweep that was running may need `warpsweep resume`", "error", err)
	}
}

// printServing takes nil if no browsers can join.
func (a *app) printServing(address, ui string, browsers *browser.Server) error {
	if a.json {
		serving := map[string]string{"address": address, "ui": ui, "page": ui + web.Path, "store": a.store}
		if browsers != nil {
			serving["join"] = browsers.Link
		}
		return a.printJSON(serving)
	}
	_, err := fmt.Fprintf(a.stdout, "Sweeps:   %s\nTemporal: %s\nWeb UI:   %s\nStore:    %s\n", ui+web.Path, address, ui, a.store)
	if err != nil || browsers == nil {
		return err
	}
	return printLink(a.stdout, browsers)
}

// listenAddress takes an empty host for every interface, as the net package does.
func listenAddress(text string) (netip.AddrPort, error) {
	resolved, err := net.ResolveTCPAddr("tcp", text)
	if err != nil || text == "" {
		return netip.AddrPort{}, fmt.Errorf("%q is not an address to listen at; write HOST:PORT, such as 127.0.0.1:7233", text)
	}
	if resolved.IP == nil {
		resolved.IP = net.IPv4zero
	}
	address := resolved.AddrPort()
	return netip.AddrPortFrom(address.Addr().Unmap(), address.Port()), nil
}
