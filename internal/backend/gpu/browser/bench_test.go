package browser_test

import (
	"testing"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser/browsertest"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/webgpu"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/sweep"
)

// A meteredConn adds up the time of compiles, and that of launches by the GPU's timestamps.
type meteredConn struct {
	browser.Conn
	useful *time.Duration
}

func (c meteredConn) Call(method string, args any, payload []byte, result any, into []byte) error {
	began := time.Now()
	err := c.Conn.Call(method, args, payload, result, into)
	switch method {
	case "compile", "link":
		*c.useful += time.Since(began)
	case "time":
		*c.useful += browser.Duration(*result.(*float64))
	}
	return err
}

// BenchmarkPointCost gives a point's whole time over that of its compile and launches. The
// cache is warm, so that no flush counts as a launch, and the other settings are the defaults.
func BenchmarkPointCost(b *testing.B) {
	browsertest.Join(b)
	var useful time.Duration
	driver := webgpu.BrowserAPI.Remote.(*browser.Driver)
	open := driver.Open
	defer func() { driver.Open = open }()
	driver.Open = func(conn browser.Conn, about browser.About, info gpu.Info) gpu.Device {
		return open(meteredConn{conn, &useful}, about, info)
	}
	for name, kernel := range map[string]sweep.Kernel{
		"tiny gemv":   {Builtin: "gemv", Size: map[string]int64{"rows": 32, "cols": 64}},
		"gemv":        {Builtin: "gemv", Size: map[string]int64{"rows": 2048, "cols": 1024}},
		"4 MB stream": {Builtin: "stream", Size: map[string]int64{"n": 1 << 20}},
	} {
		b.Run(name, func(b *testing.B) {
			set := registry.NewSet()
			defer set.Close()
			evaluator, err := set.Open(target, sweep.Spec{Kernel: kernel, Measure: sweep.Measure{WarmCache: true, Control: new(time.Duration)}})
			testenv.Must(b, err)
			evaluate := func(block int64) {
				o, err := evaluator.Evaluate(b.Context(), sweep.Config{{Name: "block_x", Value: block}})
				if err != nil || o.Status != sweep.StatusOK {
					b.Fatal(o.Reason, err)
				}
			}
			evaluate(32) // which makes and sends the data that a sweep's points share
			useful = 0
			for block := int64(64); b.Loop(); block += 4 {
				evaluate(block)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(useful), "cost/useful")
		})
	}
}
