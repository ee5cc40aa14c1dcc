package registry

import (
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/sweep"
)

func TestOnlyADeviceWithAProfileIsItsOwnPrior(t *testing.T) {
	for _, c := range []struct {
		info gpu.Info
		want string
	}{
		{gpu.Info{Name: "NVIDIA RTX A4000", Architecture: "sm_86"}, "sim:a4000"},
		{gpu.Info{Name: "Apple M2"}, "sim:m2"},
		{gpu.Info{Name: "NVIDIA GeForce GTX 1080", Architecture: "sm_61"}, ""},
		{gpu.Info{Name: "Intel Arc A770"}, ""},
		{gpu.Info{Name: "Apple M2", IsCPU: true}, ""},
	} {
		if got := simulatorOfDevice(c.info); got != c.want {
			t.Errorf("%+v has the prior %q, want %q", c.info, got, c.want)
		}
	}
}

func TestAPriorRunsNoProgramUnlessTheWorkerAllowsIt(t *testing.T) {
	spec := sweep.Spec{Kernel: sweep.Kernel{Source: &sweep.Source{Path: "matmul.py"}}}
	if got := NewSet().OpenSimulator("sim:a100", spec, false); got.Backend != nil || got.Err == nil || !strings.Contains(got.Err.Error(), "--allow-commands") {
		t.Errorf("got %+v", got)
	}
}
