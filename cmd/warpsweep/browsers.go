package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/backend/measured"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/cluster/runner"
	"github.com/warpsweep/warpsweep/internal/store"
)

// browserTokenVariable is for a container, which keeps no files from one start to the next.
const browserTokenVariable = "WARPSWEEP_BROWSER_TOKEN"

// browserFlags say where browsers join.
type browserFlags struct {
	address, cert, key, url string
	// noLink keeps the token out of a detached run's log.
	noLink bool
}

func (f *browserFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.address, "browser-address", "", "the `HOST[:PORT]` at which browsers join, and not loopback; beyond that it uses HTTPS")
	flags.StringVar(&f.cert, "browser-cert", "", "the PEM `file` of a certificate for browsers, in place of one that is made")
	flags.StringVar(&f.key, "browser-key", "", "the PEM `file` of that certificate's key")
	flags.StringVar(&f.url, "browser-url", "", "the `URL` for the browsers' link, if they come through a proxy or by another name")
}

// args repeats the flags for a detached run.
func (f *browserFlags) args() []string {
	return []string{"--no-link", "--browser-address", f.address, "--browser-cert", f.cert, "--browser-key", f.key, "--browser-url", f.url}
}

// browserFolder is outside the store, whose readers must not get the token, and which may not exist.
func (a *app) browserFolder() (string, error) {
	cache, err := store.UserCacheDir()
	location := a.store
	if err == nil && !strings.Contains(location, "://") {
		location, err = filepath.Abs(location)
	}
	sum := sha256.Sum256([]byte(location))
	return filepath.Join(cache, "browsers", fmt.Sprintf("%x", sum[:8])), err
}

func (a *app) listenForBrowsers(ctx context.Context, f browserFlags, log *slog.Logger) (*browser.Server, error) {
	folder, err := a.browserFolder()
	if err != nil {
		return nil, err
	}
	server, err := browser.Listen(ctx, browser.Options{
		Folder: folder, Address: f.address, CertFile: f.cert, KeyFile: f.key, URL: f.url, Token: os.Getenv(browserTokenVariable), Log: log,
	})
	if err != nil {
		return nil, badInput(fmt.Errorf("cannot let browsers join: %w", err))
	}
	return server, nil
}

func printLink(w io.Writer, server *browser.Server) error {
	file, isFile := w.(*os.File)
	code, err := browser.QR(server.Link, isFile && term.IsTerminal(int(file.Fd())))
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Join:     %s\n\n%s\n", server.Link, code)
	if server.IsLocal {
		text += "That link opens on this machine. For a phone, add --browser-address 0.0.0.0\n"
	}
	if server.Fingerprint != "" {
		text += "A browser will warn of the certificate, which was made here. Its SHA-256 is " + server.Fingerprint + "\n"
	}
	_, err = io.WriteString(w, text)
	return err
}

func isBrowser(target string) bool { return targetinfo.ParseTyped(target).Kind == targetinfo.Browser }

// hostBrowsers lets browsers join this process if any target is one, and returns once each has a page.
func (a *app) hostBrowsers(ctx context.Context, f browserFlags, targets []string) (stop func(), err error) {
	if !slices.ContainsFunc(targets, isBrowser) {
		return func() {}, nil
	}
	server, err := a.listenForBrowsers(ctx, f, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	if !f.noLink {
		err = printLink(a.stderr, server)
	}
	for _, target := range targets {
		if err == nil && isBrowser(target) {
			err = a.awaitPage(ctx, target)
		}
	}
	if err != nil {
		server.Close()
		return nil, err
	}
	return server.Close, nil
}

// useBrowser is hostBrowsers for a verb that has no other worker. It borrows a page if the store's server has them.
func (a *app) useBrowser(ctx context.Context, f browserFlags, target string) (stop func(), err error) {
	api, device, known := measured.Lookup(target)
	if !known || api.Remote == nil {
		return func() {}, nil
	}
	browser.KeepWaiting(func(why error) { a.notef("Waiting for %s: %v", target, why) })
	folder, err := a.browserFolder()
	if err != nil {
		return nil, err
	}
	borrowing, stop := context.WithCancel(context.WithoutCancel(ctx))
	link := ""
	if f == (browserFlags{}) {
		link = browser.Borrow(borrowing, folder, targetinfo.Parse(api.Name).Detail, device)
	}
	if link == "" {
		stop()
		return a.hostBrowsers(ctx, f, []string{target})
	}
	a.notef("Using a page of the server that is running.\nJoin:     %s", link)
	if err := a.awaitPage(ctx, target); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

func (a *app) awaitPage(ctx context.Context, target string) error {
	api, device, _ := measured.Lookup(target)
	for shown := ""; ; {
		info, err := measured.Find(ctx, api, device)
		if err == nil {
			a.notef("%s is %s, in %s", target, info.Name, info.Driver)
			return nil
		}
		select {
		case <-ctx.Done():
			return stopped(fmt.Errorf("stopped while waiting for %s", target))
		case <-browser.Changed():
		case <-time.After(time.Second):
			if err.Error() != shown {
				shown = err.Error()
				a.notef("Waiting for %s: %s", target, shown)
			}
		}
	}
}

// joinedPages finds none if there is no store, which `devices` does not need.
func (a *app) joinedPages(ctx context.Context) (pages []targetinfo.Page) {
	_ = a.withStore(ctx, func(s *store.Store) error {
		workers, err := s.Workers(ctx)
		for _, w := range workers {
			pages = append(pages, w.Pages...)
		}
		return err
	})
	return pages
}

// targetsLeft names those that a resume would work on here, if the sweep has a browser.
func targetsLeft(ctx context.Context, sw *store.Sweep, retryFailed bool) (targets []string, err error) {
	run, _ := sw.Run(ctx)
	if isOnACluster := run.Shared() && !run.Served; isOnACluster || !slices.ContainsFunc(sw.Spec.Targets, isBrowser) {
		return nil, nil
	}
	progress, err := sw.Progress(ctx)
	for position, tally := range progress.Targets {
		if retryFailed || tally.Done < tally.Points {
			targets = append(targets, sw.Targets[position].Target)
		}
	}
	return targets, err
}

// hostForRun is hostBrowsers for a private run. A detached one then hands its port and its pages to the new process.
func (a *app) hostForRun(ctx context.Context, r *runner.Runner, f browserFlags, targets []string) (stop func(), err error) {
	if !r.Server.IsZero() {
		return func() {}, nil
	}
	stop, err = a.hostBrowsers(ctx, f, targets)
	background := r.Background
	r.Background = func(sw *store.Sweep) (*exec.Cmd, error) {
		stop()
		return background(sw)
	}
	return stop, err
}
