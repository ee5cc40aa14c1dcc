package compiler_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler/nvcc"
)

func TestAToolThatIsKilledUnderNVCCIsTriedAgainAndBlamesNoSource(t *testing.T) {
	// nvcc takes this for its host compiler. It is killed once for each file named kill*.
	folder := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\nfor f in %q/kill*; do [ -e \"$f\" ] && rm \"$f\" && kill -9 $$; done\nexec %q \"$@\"\n", folder, testenv.Program(t, "g++"))
	testenv.Must(t, os.WriteFile(filepath.Join(folder, "g++"), []byte(script), 0o777))
	t.Setenv("NVCC_CCBIN", filepath.Join(folder, "g++"))
	t.Setenv("NVCC_PREPEND_FLAGS", "")
	t.Setenv(compiler.CacheSetting, t.TempDir())
	pool, err := compiler.Open(nvcc.Compiler{})
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	defer pool.Close()

	for _, name := range []string{"kill-1", "kill-2", "kill-3"} {
		testenv.Must(t, os.WriteFile(filepath.Join(folder, name), nil, 0o666))
	}
	request := compiler.Request{Name: "f.cu", Entry: "f", Architecture: "sm_80", Text: "__global__ void f(float* y) { y[0] = 1; }"}
	if _, err := pool.Compile(t.Context(), request); err == nil || !strings.Contains(err.Error(), "killed twice") {
		t.Errorf("killed twice, it gave %v", err)
	}
	if _, err := pool.Compile(t.Context(), request); err != nil {
		t.Errorf("killed once, it gave %v", err)
	}
}
