package main

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/cluster"
	"github.com/warpsweep/warpsweep/internal/cluster/runner"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/worker"
)

// webhookVariable keeps a URL that is a secret out of the list of processes.
const webhookVariable = "WARPSWEEP_WEBHOOK"

// runFlags holds the flags that run and resume share, and those of resume alone.
type runFlags struct {
	addressFlag
	browser    browserFlags
	maxTime    timeLimit
	webhook    string
	detach     bool
	unattended bool
	// jsonProgress is for a program that draws the bar itself.
	jsonProgress bool

	retryFailed, rebind bool
	timeout             timeLimit
}

func (f *runFlags) addTo(cmd *cobra.Command) {
	f.addressFlag.addTo(cmd)
	f.browser.addTo(cmd)
	flags := cmd.Flags()
	flags.Var(&f.maxTime, "max-time", "stop after this long, such as 90s or 8h, leaving the sweep to be resumed")
	flags.BoolVar(&f.detach, "detach", false, "return at once, and leave the sweep running")
	flags.StringVar(&f.webhook, "webhook", "", "post JSON to this `URL` when the sweep ends; "+webhookVariable+" sets the default")
	flags.BoolVar(&f.unattended, "unattended", false, "keep retrying a fault that needs a person, such as a read-only store, as --detach does")
	flags.BoolVar(&f.jsonProgress, "json-progress", false, "write each step of progress as a line of JSON, on standard error")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if f.webhook == "" {
			f.webhook = os.Getenv(webhookVariable)
		}
		if f.webhook == "" {
			return nil
		}
		return cluster.CheckWebhook(f.webhook)
	}
}

// resumeFlags returns those that another resume needs to do the same work.
func (f *runFlags) resumeFlags() (flags []string) {
	if f.retryFailed {
		flags = append(flags, "--retry-failed")
	}
	if f.timeout > 0 {
		flags = append(flags, "--timeout", f.timeout.String())
	}
	return flags
}

// runJob is a variable so that tests can pace the runs that they interrupt.
var runJob = worker.Run

func (a *app) newRunner(ctx context.Context, flags runFlags) (*runner.Runner, error) {
	server, err := flags.configured()
	if err != nil {
		return nil, err
	}
	if server, err = cluster.Find(ctx, server, a.store); err != nil {
		return nil, err
	}
	return &runner.Runner{
		Server: server, Detach: flags.detach, Rebind: flags.rebind,
		Request: cluster.Request{
			RetryFailed: flags.retryFailed, Webhook: flags.webhook, Attended: !flags.unattended,
			Timeout: time.Duration(flags.timeout), MaxTime: time.Duration(flags.maxTime),
		},
		Console: runConsole{a, flags}, Work: runJob,
		Background: func(sw *store.Sweep) (*exec.Cmd, error) { return a.resumeProcess(sw, flags) },
	}, nil
}

func (a *app) resumeProcess(sw *store.Sweep, flags runFlags) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	args := append([]string{"resume", sw.ID, "--store", a.store, "--unattended"}, flags.resumeFlags()...)
	if flags.maxTime > 0 {
		args = append(args, "--max-time", flags.maxTime.String())
	}
	if slices.ContainsFunc(sw.Spec.Targets, isBrowser) {
		args = append(args, flags.browser.args()...)
	}
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), webhookVariable+"="+flags.webhook)
	return cmd, nil
}
