package compiler_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler/nvcc"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
)

// nvccWith opens nvcc with a host compiler that first runs some shell code, once for each time that harm is called.
func nvccWith(t *testing.T, code string) (compile func() error, harm func()) {
	folder := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\nfor f in %q/harm*; do [ -e \"$f\" ] && rm \"$f\" && { %s; }; done\nexec %q \"$@\"\n",
		folder, code, testenv.Program(t, "g++"))
	testenv.Must(t, os.WriteFile(filepath.Join(folder, "g++"), []byte(script), 0o777))
	t.Setenv("NVCC_CCBIN", filepath.Join(folder, "g++"))
	t.Setenv("NVCC_PREPEND_FLAGS", "")
	t.Setenv(compiler.CacheSetting, t.TempDir())
	pool, err := compiler.Open(nvcc.Compiler{})
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	t.Cleanup(pool.Close)
	compile = func() error {
		_, err := pool.Compile(t.Context(), compiler.Request{
			Name: "f.cu", Entry: "f", Architecture: "sm_80", Text: "__global__ void f(float* y) { y[0] = 1; }",
		})
		return err
	}
	return compile, func() { testenv.Must(t, os.WriteFile(filepath.Join(folder, "harm"+rand.Text()), nil, 0o666)) }
}

func TestAToolThatIsKilledUnderNVCCIsTriedAgainAndBlamesNoSource(t *testing.T) {
	compile, harm := nvccWith(t, "kill -9 $$")
	for range 3 {
		harm()
	}
	if err := compile(); err == nil || !strings.Contains(err.Error(), "killed twice") {
		t.Errorf("killed twice, it gave %v", err)
	}
	if err := compile(); err != nil {
		t.Errorf("killed once, it gave %v", err)
	}
}

func TestAFullDiskIsAFaultThatIsNotCached(t *testing.T) {
	// nvcc's first call only asks the host compiler what it is.
	compile, harm := nvccWith(t, `case "$*" in *kernel.src*) /bin/echo >/dev/full; exit 1;; *) touch "$f"; break;; esac`)
	harm()
	if err := compile(); err == nil || fail.As(err) != nil || !strings.Contains(err.Error(), "temporary files") {
		t.Errorf("with a full disk, it gave %v", err)
	}
	if err := compile(); err != nil {
		t.Errorf("afterwards, it gave %v", err)
	}
}
