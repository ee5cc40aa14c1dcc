package gpu

import (
	"testing"

	"github.com/warpsweep/warpsweep/internal/device"
)

func TestTheNearestProfileGoesByArchitectureThenNameThenLimits(t *testing.T) {
	for want, c := range map[string]struct {
		info Info
		kin  bool
	}{
		"h100":             {Info{Name: "NVIDIA H100 80GB HBM3", Architecture: "sm_90"}, true},
		"a100-40":          {Info{Name: "NVIDIA A100-PCIE-40GB", Architecture: "sm_80", MemoryBytes: 42_298_834_944}, true},
		"a100":             {Info{Name: "NVIDIA A100-SXM4-80GB", Architecture: "sm_80", MemoryBytes: 85_051_572_224}, true},
		"h200":             {Info{Name: "NVIDIA H200", Architecture: "sm_90"}, true},
		"rtx2080ti":        {Info{Name: "NVIDIA GeForce RTX 2080 Ti"}, true},
		"a40":              {Info{Name: "NVIDIA A10", Architecture: "sm_86"}, true},
		"a4000":            {Info{Name: "NVIDIA RTX A4000", Architecture: "sm_86"}, true},
		"rx6900xt":         {Info{Name: "gfx1030", Vendor: "Advanced Micro Devices, Inc.", Architecture: "gfx1030"}, true},
		"m2":               {Info{Name: "Apple M2 Pro"}, true},
		"rtx5090":          {Info{Name: "NVIDIA GeForce RTX 5080", Architecture: "sm_120"}, true},
		"l4":               {Info{Name: "NVIDIA GeForce RTX 4070 Ti", Architecture: "sm_89", SMs: 60, L2Bytes: 48 << 20}, true},
		"jetson-orin-nano": {Info{Name: "Orin", Vendor: "NVIDIA", Architecture: "sm_87", SMs: 8}, true},
		// The nearest generation is rtx5090's, whose SM holds fewer threads.
		"b200":         {Info{Name: "NVIDIA X1", Architecture: "sm_130", MaxThreadsPerSM: 2048, SM: SMLimits{Blocks: 32}}, false},
		defaultProfile: {Info{Name: "AMD EPYC", IsCPU: true}, false},
	} {
		profile, err := device.Load(c.info.NearestProfile())
		if err != nil {
			t.Fatal(err)
		}
		if kin := c.info.HasArchitectureOf(profile); profile.Name != want || kin != c.kin {
			t.Errorf("%s: got %s (kin: %v), want %s (%v)", c.info.Name, profile.Name, kin, want, c.kin)
		}
	}
}
