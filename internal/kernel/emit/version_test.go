package emit_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin/builtintest"
	"github.com/warpsweep/warpsweep/internal/kernel/emit"
)

var update = flag.Bool("update", false, "rewrite testdata/sources.txt")

// Measured rows are reused for as long as emit.Version stands, so the code that they timed must not change under it.
func TestSourcesChangeOnlyWithTheVersion(t *testing.T) {
	const path = "testdata/sources.txt"
	got := "version " + emit.Version + "\n"
	for _, k := range builtin.All() {
		got += k.Name
		for _, language := range []struct {
			name  string
			write emitter
		}{{"cuda", emit.CUDA}, {"opencl", emit.OpenCL}, {"wgsl", emit.WGSL}} {
			hash, env := sha256.New(), builtin.Env{Shuffles: language.name == "cuda"}
			if language.name == "cuda" {
				env.MatrixUnit = builtin.MatrixUnitOf("sm_80")
			}
			for _, config := range builtintest.Draw(k, 4) {
				source, _, err := language.write(&buildFor(env, k.Name, builtintest.Cases[k.Name].Sizes[0], config).Launch)
				_, _ = fmt.Fprintln(hash, source, err)
			}
			got += fmt.Sprintf(" %s %.8x", language.name, hash.Sum(nil))
		}
		got += glslDigest(k) + "\n"
	}
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want := string(must(os.ReadFile(path))); got != want {
		t.Errorf("got\n%swant\n%sIf the code of a kernel that was there has changed, raise emit.Version. "+
			"Then, or for a new kernel or scheme, run this test with -update.", got, want)
	}
}
