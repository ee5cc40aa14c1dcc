package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/blob/blobtest"
	"github.com/warpsweep/warpsweep/worker"
)

var (
	fleetWorkers = flag.Int("fleet-workers", 1000, "how many workers BenchmarkFleet has")
	fleetSweeps  = flag.Int("fleet-sweeps", 1, "how many sweeps share them")
	fleetTime    = flag.Duration("fleet-time", 150*time.Second, "how long the sweeps would take them at the ideal rate")
)

// A sleeping sweep's points each wait a second, in a shell that stays warm and starts no process.
const (
	sleepingSweep = `name: sleeps-%d
kernel: {command: [bash, point.sh], warm: true}
targets: [command]
space: {sweep: [%[1]d], x: "list(range(%d))", y: "list(range(%d))"}
objectives: [min:time_us]
measure: {control: none, leaders: 0}
`
	sleepingProgram = `while read -r _ id _; do
  read -r -t 1
  echo "{\"id\": $id \"time_us\": 1}"
done
`
)

// A tally counts requests by kind.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(kind string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[kind]++
}

// take returns the sum and each kind's rate, over the time since it was last called.
func (t *tally) take(over time.Duration) (perSecond float64, kinds string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, kind := range slices.Sorted(maps.Keys(t.counts)) {
		rate := float64(t.counts[kind]) / over.Seconds()
		perSecond, kinds = perSecond+rate, kinds+fmt.Sprintf("%s %.1f; ", kind, rate)
	}
	clear(t.counts)
	return perSecond, kinds
}

func (t *tally) intercept(
	ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	err := invoke(ctx, method, request, reply, conn, options...)
	if status.Code(err) == codes.ResourceExhausted {
		method += " THROTTLED"
	}
	t.add(path.Base(method))
	return err
}

var keyKind = regexp.MustCompile(`workers|wanted|batches|bindings|lists|store\.json`)

// A fleetRig is an outside Temporal, and SeaweedFS behind a proxy that counts. This process and its children use them.
type fleetRig struct {
	workspace
	server          *outsideCluster
	location        string
	calls, requests tally
}

func newFleetRig(b *testing.B) *fleetRig {
	r := &fleetRig{workspace: workspace{b, b.TempDir()}, server: startCluster(b), location: "s3://" + blobtest.S3Bucket + "/fleet"}
	r.calls.counts, r.requests.counts = map[string]int{}, map[string]int{}
	bucket := blobtest.StartS3(b)
	service, err := url.Parse(bucket.Endpoint)
	r.must(err)
	forward := httputil.NewSingleHostReverseProxy(service)
	forward.Transport = &http.Transport{MaxIdleConnsPerHost: 256}
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		method := request.Method
		if request.URL.Query().Has("list-type") {
			method = "LIST"
		}
		r.requests.add(method + " " + keyKind.FindString(request.URL.String()))
		forward.ServeHTTP(answer, request)
	}))
	b.Cleanup(proxy.Close)
	bucket.Setenv(b)
	b.Setenv("AWS_ENDPOINT_URL", proxy.URL)
	b.Setenv("AWS_ENDPOINT_URL_S3", proxy.URL)
	r.write("point.sh", sleepingProgram)
	return r
}

func (r *fleetRig) env() []string { return append(r.server.env(), "WARPSWEEP_STORE="+r.location) }

// run starts a sweep with so many points for each of so many workers.
func (r *fleetRig) run(number, workers, points int, flags ...string) *process {
	file := fmt.Sprintf("sleeps-%d.yaml", number)
	r.write(file, fmt.Sprintf(sleepingSweep, number, workers, points))
	return r.start(r.env(), append([]string{"run", file, "--json", "--fresh"}, flags...)...)
}

// pointCounters keeps only the workers' counts of points.
type pointCounters struct{ prometheus.Registerer }

func (p pointCounters) MustRegister(collectors ...prometheus.Collector) {
	if _, isCounter := collectors[0].(*prometheus.CounterVec); isCounter {
		p.Registerer.MustRegister(collectors...)
	}
}

// serveInProcess returns once the workers are all up. They stop when the benchmark ends.
func (r *fleetRig) serveInProcess(workers int) (evaluated func() float64) {
	s, err := store.Create(r.Context(), r.location)
	r.must(err)
	defer func() { r.must(s.Close()) }()
	var serving sync.WaitGroup
	r.Cleanup(serving.Wait)
	points := prometheus.NewRegistry()
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	for i := range workers {
		own := prometheus.WrapRegistererWith(prometheus.Labels{"worker": strconv.Itoa(i)}, points)
		options := worker.Options{Store: r.location, Cores: 1, AllowCommands: true, Log: log, Metrics: pointCounters{own}}
		options.Temporal.HostPort, options.Temporal.Namespace = r.server.address, teamNamespace
		options.Temporal.ConnectionOptions.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(r.calls.intercept)}
		serving.Go(func() {
			if err := worker.Serve(r.Context(), options); err != nil {
				r.Error(err)
			}
		})
		time.Sleep(15 * time.Millisecond) // one machine has the work of starting them all
	}
	r.eventually("the workers are up", func() bool { return s.CountWorkers(r.Context()) == workers })
	return func() (sum float64) {
		families, err := points.Gather()
		r.must(err)
		for _, family := range families {
			for _, series := range family.GetMetric() {
				sum += series.GetCounter().GetValue()
			}
		}
		return sum
	}
}

// BenchmarkFleet runs many one-slot workers in this process, each with its own connections to Temporal
// and to a bucket. A `run` command follows each sweep. The ideal is a point a second from each worker.
//
//	steady   the share of the ideal rate from 20% to 80% of the points, over which requests are counted too
//	overall  the ideal time over that of the `run` commands, start-up and finishing included
//	repeated the share of the points that were evaluated twice
func BenchmarkFleet(b *testing.B) {
	r, workers := newFleetRig(b), *fleetWorkers
	evaluated := r.serveInProcess(workers)
	each := int(fleetTime.Seconds()) / *fleetSweeps
	points := float64(workers * each * *fleetSweeps)
	r.calls.take(time.Second)
	r.requests.take(time.Second)
	began := time.Now()
	var clients []*process
	for number := range *fleetSweeps {
		clients = append(clients, r.run(number, workers, each))
	}
	reach := func(share float64) (time.Time, float64) {
		for ; ; time.Sleep(time.Second) {
			done := evaluated()
			if done >= share*points {
				b.Logf("%.0f%% after %.0f s", 100*share, time.Since(began).Seconds())
				return time.Now(), done
			}
			if time.Since(began) > *fleetTime+patience {
				b.Fatalf("only %.0f points are done:\n%s", done, &clients[0].stderr)
			}
		}
	}
	from, doneBefore := reach(0.2)
	r.report("start-up", from.Sub(began))
	to, done := reach(0.8)
	calls, requests := r.report("steady", to.Sub(from))
	reach(1)
	for _, client := range clients {
		if got := client.wait(exitDone).result(); got.ByStatus["ok"] != workers*each {
			b.Fatalf("a run gave %+v", got)
		}
	}
	b.ReportMetric(points/float64(workers)/time.Since(began).Seconds(), "overall")
	b.ReportMetric((done-doneBefore)/to.Sub(from).Seconds()/float64(workers), "steady")
	b.ReportMetric(evaluated()/points-1, "repeated")
	b.ReportMetric(calls, "temporal-calls/s")
	b.ReportMetric(requests, "bucket-requests/s")
	b.ReportMetric(0, "ns/op")
}

func (r *fleetRig) report(phase string, lasted time.Duration) (callsPerSecond, requestsPerSecond float64) {
	calls, callKinds := r.calls.take(lasted)
	requests, requestKinds := r.requests.take(lasted)
	r.Logf("%s, a second: %s%s", phase, callKinds, requestKinds)
	return calls, requests
}
