package main

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/backend/gpu/cuda/cudatest"
	"github.com/warpsweep/warpsweep/internal/report/validate"
)

// validation reads an archive's result, and its doctor.txt.
func (w workspace) validation(name string) (result validate.Result, doctor string) {
	archive, err := zip.OpenReader(w.path(name))
	w.must(err)
	defer func() { _ = archive.Close() }()
	data, err := fs.ReadFile(archive, "validation.json")
	w.must(err)
	w.must(json.Unmarshal(data, &result))
	data, err = fs.ReadFile(archive, "doctor.txt")
	w.must(err)
	return result, string(data)
}

func (p *process) waitForChecks() *process {
	p.waitUntil("the conformance checks", func() bool { return strings.Contains(p.stderr.String(), "conformance, for") })
	return p
}

func TestValidateRejectsBadInputAtOnce(t *testing.T) {
	w := newWorkspace(t, "")
	w.run(exitBadInput, "validate", "sim:a100", "-o", "v.zip").says("cuda, opencl, webgpu")
	w.run(exitBadInput, "validate", "cuda", "-o", "v.yaml").says(".zip")
	w.run(exitBadInput, "validate", "cuda", "-o", "nowhere/v.zip").says("does not exist")
	w.run(exitBadInput, "validate", "cuda", "-o", "v.zip", "--max-time", "0s").says("--max-time")
	w.run(exitBadInput, "validate", "cuda", "-o", "v.zip", "--spaces", "spils").says("spills")
	if left := w.glob("v.*"); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestValidateLeavesAnArchiveWithNoDeviceOrWhenInterruptedOrKilled(t *testing.T) {
	cudatest.Install(t)
	w := newWorkspace(t, "")
	w.start([]string{"CUDA_VISIBLE_DEVICES="}, "validate", "cuda", "-o", "none.zip").wait(exitBadInput).says("CUDA_VISIBLE_DEVICES", "none.zip")
	if result, doctor := w.validation("none.zip"); !strings.Contains(result.Parts[0].Problem, "CUDA_VISIBLE_DEVICES") || !strings.Contains(doctor, "NVRTC") {
		t.Errorf("got %+v and\n%s", result, doctor)
	}

	var printed map[string]json.RawMessage
	w.start(nil, "validate", "cuda", "-o", "stopped.zip", "--json").waitForChecks().signal(os.Interrupt).wait(exitFailed).decode(&printed)
	for _, key := range []string{"conformance", "profile", "spaces"} {
		if printed[key] == nil {
			t.Errorf("the JSON lacks %s", key)
		}
	}
	if result, _ := w.validation("stopped.zip"); result.State != validate.StateInterrupted || result.Conformance.Failed > 0 || result.System.Device == nil {
		t.Errorf("got %+v", result)
	}

	w.start([]string{"TMPDIR=" + t.TempDir()}, "validate", "cuda", "-o", "killed.zip").waitForChecks().signal(os.Kill).status()
	if result, _ := w.validation("killed.zip"); result.State != validate.StateRunning || result.Conformance.Unfinished == 0 {
		t.Errorf("got %+v", result)
	}
}
