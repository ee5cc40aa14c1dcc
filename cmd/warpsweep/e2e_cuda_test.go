package main

import (
	"testing"

	"github.com/warpsweep/warpsweep/internal/backend/gpu/cuda/cudatest"
	"github.com/warpsweep/warpsweep/sweep"
)

func TestASweepRunsThroughTheCUDADoubleAndANewPowerModeReusesNothing(t *testing.T) {
	cudatest.Install(t)
	w := newWorkspace(t, `
kernel: {builtin: gemv, size: {rows: 16, cols: 256}}
targets: [cuda]
space: {block_x: [64, 2048], reg_cap: [none, 24]}
measure: {samples: 6}
`)
	w.start([]string{"CUDA_VISIBLE_DEVICES="}, "run", sweepFile).wait(exitBadInput).says("CUDA_VISIBLE_DEVICES")
	if result := w.finish("run", sweepFile); result.ByStatus[sweep.StatusOK] != 2 || result.ByStatus[sweep.StatusInvalid] != 2 {
		t.Errorf("got %+v", result)
	}
	for _, row := range w.rows("sweep") {
		known := row.Occupancy != nil && row.ILP != nil && row.ClockMHz != nil && row.RegistersSource == "compiler"
		if row.Status == sweep.StatusOK && !known {
			t.Errorf("got %+v", row)
		}
	}
	t.Setenv("CUDA_DOUBLE_OFFSET", "90")
	if result := w.finish("run", sweepFile, "--budget", "3"); result.Reused != 0 {
		t.Errorf("with another clock: %+v", result)
	}
}

func TestACalibratedProfileRunsAsATarget(t *testing.T) {
	w := newWorkspace(t, `{kernel: {builtin: stream}, targets: ["sim:mine.yaml"], space: {unroll: [1, 2]}}`)
	w.run(exitBadInput, "calibrate", "cudo", "-o", "mine.yaml").says("cuda, opencl, webgpu")
	w.run(exitBadInput, "calibrate", "sim:t4", "-o", "nowhere/mine.yaml").says("cannot write")
	w.run(exitBadInput, "calibrate", "sim:t4", "-o", "mine.yaml", "--extends", "t5").says("t4")
	w.run(exitDone, "calibrate", "sim:t4", "-o", "mine.yaml", "--memory", "1").says("sim:mine.yaml")
	if result := w.finish("run", sweepFile); result.ByStatus[sweep.StatusOK] != 2 {
		t.Errorf("got %+v", result)
	}
}
