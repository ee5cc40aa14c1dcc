package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/proto"

	"github.com/warpsweep/warpsweep/internal/cluster"
	"github.com/warpsweep/warpsweep/internal/cluster/embedded"
	"github.com/warpsweep/warpsweep/internal/cluster/payload"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/workflows"
)

// scriptedActivities is a double that leads the workflows down every path. Target 0
// has a list long enough to continue as new. Target 1, a prior, has a fault that
// passes, a lost worker, batches cut short, and a gap. Target 2 is searched. The
// sweep "doomed" cannot succeed, and "timed" lasts until its deadline. "wide" has enough slots for bundles, and loses a worker.
type scriptedActivities struct {
	sweep              string
	finishes, proposed atomic.Int64
}

func (s *scriptedActivities) registerOn(w worker.Worker, target int) {
	for name, run := range map[string]any{
		payload.PlanActivity:     s.plan,
		payload.EvaluateActivity: func(ctx context.Context, b payload.Batch) (payload.Stored, error) { return s.evaluate(ctx, target, b) },
		payload.ProposeActivity: func(context.Context, payload.Proposal) (payload.List, error) {
			return payload.List{Points: max(4-int(s.proposed.Add(1)), 0)}, nil
		},
		payload.ConfirmActivity: func(context.Context) error { return nil },
		payload.NotifyActivity:  func(context.Context, payload.Ending) error { return nil },
		payload.FinishActivity: func(context.Context) (coverage payload.Coverage, _ error) {
			if s.finishes.Add(1) == 1 {
				coverage.Gaps = []int{1}
			}
			return coverage, nil
		},
	} {
		w.RegisterActivityWithOptions(run, activity.RegisterOptions{Name: name})
	}
}

func (s *scriptedActivities) plan(_ context.Context, plan payload.Plan) (payload.Planned, error) {
	list := payload.List{ID: "list", Points: []int{1300, 300, 0}[plan.Target]}
	if s.sweep == "wide" {
		return payload.Planned{List: payload.List{ID: "list", Points: 200}, Fingerprint: "fingerprint", Slots: 72, Workers: 9}, nil
	}
	return payload.Planned{List: list, Fingerprint: "fingerprint", Slots: 1, Settled: s.finishes.Load() > 0 && plan.Target != 1}, nil
}

func (s *scriptedActivities) evaluate(ctx context.Context, target int, batch payload.Batch) (payload.Stored, error) {
	points, each := batch.Len(), 2*time.Second
	switch {
	case s.sweep == "doomed":
		return payload.Stored{}, temporal.NewApplicationError("the store is read-only", payload.PermanentFault)
	case s.sweep == "wide" && batch.From == 20 && batch.Losses == 0:
		return payload.Stored{}, activity.ErrResultPending
	case s.sweep == "wide":
		return payload.Stored{Points: points, Busy: time.Duration(points) * each}, nil
	case s.sweep != "eventful":
		time.Sleep(100 * time.Millisecond)
	case target == 1 && batch.From == 0 && activity.GetInfo(ctx).Attempt == 1:
		return payload.Stored{}, errors.New("the disk is full")
	case target == 1 && batch.From <= 20 && 20 < batch.To && !batch.Isolate:
		return payload.Stored{}, activity.ErrResultPending // and so never heard of again
	case target == 1:
		points, each = min(points, 30), 10*time.Millisecond
	}
	return payload.Stored{Points: points, Busy: time.Duration(points) * each, Slots: 40}, nil
}

// withServer calls use with a client of a server on a copy of the database in a folder, if that has one.
func (w workspace) withServer(dir string, use func(client.Client)) {
	copied := w.TempDir()
	w.must(os.CopyFS(copied, os.DirFS(dir)))
	embedded, err := embedded.Start(copied, store.NewKeys())
	w.must(err)
	defer func() { w.must(embedded.Stop()) }()
	c, err := embedded.Endpoint().Dial(w.Context(), "test")
	w.must(err)
	defer c.Close()
	use(c.Client)
}

// saveRun saves the histories of a sweep's latest run. Those of a killed one are open until the next run.
func (r recorder) saveRun(name string) {
	r.withSweep(name, func(sw *store.Sweep) {
		run, err := sw.Run(r.Context())
		r.must(err)
		r.withServer(sw.Store().LocalDir(), func(c client.Client) {
			saveHistories(r.histories, c, "sweep-"+name, cluster.RefOf(sw, run).WorkflowID(), run.Execution)
		})
	})
}

// recordScripted saves the histories of what real sweeps seldom do, or take long to.
func (r recorder) recordScripted() {
	r.withServer(r.TempDir(), func(c client.Client) {
		for _, name := range []string{"eventful", "doomed", "timed", "wide"} {
			recordSweep(r.histories, c, name)
		}
	})
}

func recordSweep(out workspace, c client.Client, name string) {
	ctx := out.Context()
	input := payload.Sweep{
		Ref:      payload.Ref{Store: "store", Sweep: name, Run: "run"},
		Options:  payload.Options{RetryFailed: true, Attended: true, HeartbeatTimeout: 10 * time.Second, IsolateFirst: 2},
		Targets:  []payload.Target{{Position: 0}},
		Deadline: time.Now().Add(time.Hour),
	}
	if name == "eventful" {
		input.Targets = append(input.Targets, payload.Target{Position: 1, Prior: true}, payload.Target{Position: 2, Searched: true})
	}
	scripted := &scriptedActivities{sweep: name}
	queues := map[string]int{input.Queue(): 0}
	for _, target := range input.Targets {
		queues[input.TargetQueue(target.Position, "fingerprint")] = target.Position
	}
	for queue, target := range queues {
		w := worker.New(c, queue, worker.Options{DeadlockDetectionTimeout: time.Minute})
		workflows.Register(w)
		scripted.registerOn(w, target)
		out.must(w.Start())
		defer w.Stop()
	}
	run, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: input.WorkflowID(), TaskQueue: input.Queue()}, payload.SweepWorkflow, input)
	out.must(err)
	if name == "timed" {
		out.must(c.SignalWorkflow(ctx, run.GetID(), "", payload.DeadlineSignal, time.Now().Add(3*time.Second)))
	}
	if err := run.Get(ctx, nil); (err != nil) != (name == "doomed") {
		out.Fatalf("%s: %v", name, err)
	}
	saveHistories(out, c, "scripted-"+name, run.GetID(), run.GetRunID())
}

// These hold the machine's name. That of a sticky queue is the machine's, then a UUID.
var (
	stickyQueueHost = regexp.MustCompile(`"[^":]+(:[0-9a-f]{8}-[0-9a-f-]{27}")`)
	identity        = regexp.MustCompile(`"identity":\s*"[^"]*"`)
)

// saveHistories saves a run's history, and those of its children and successors.
func saveHistories(out workspace, c client.Client, name, workflowID, runID string) {
	var h history.History
	children := 0
	events := c.GetWorkflowHistory(out.Context(), workflowID, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		event, err := events.Next()
		out.must(err)
		h.Events = append(h.Events, event)
		if child := event.GetChildWorkflowExecutionStartedEventAttributes().GetWorkflowExecution(); child != nil {
			children++
			saveHistories(out, c, fmt.Sprintf("%s-child%d", name, children), child.GetWorkflowId(), child.GetRunId())
		}
		if next := event.GetWorkflowExecutionContinuedAsNewEventAttributes(); next != nil {
			saveHistories(out, c, name+"-continued", workflowID, next.GetNewExecutionRunId())
		}
	}
	text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(&h)
	out.must(err)
	text = identity.ReplaceAll(stickyQueueHost.ReplaceAll(text, []byte(`"host$1`)), []byte(`"identity":"worker"`))
	// In the text, payloads are hidden by base64.
	anonymous, err := client.HistoryFromJSON(bytes.NewReader(text), client.HistoryJSONOptions{})
	out.must(err)
	raw, err := proto.Marshal(anonymous)
	out.must(err)
	out.wantAnonymous(name, raw)
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, err = zipper.Write(text)
	out.must(errors.Join(err, zipper.Close()))
	out.write(name+".json.gz", packed.String())
}
