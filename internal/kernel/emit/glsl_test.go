package emit_test

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin/builtintest"
	"github.com/warpsweep/warpsweep/internal/kernel/emit"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/sim/simtest"
	"github.com/warpsweep/warpsweep/sweep"
)

// Package webgl runs these sources in a browser.

func TestGLSLReadsAVectorAsTheTexelUnderItsFragment(t *testing.T) {
	stream := must(builtin.Lookup("stream"))
	instance := must(builtintest.Build(stream, size{"n": 1 << 24}, simtest.Config("block_x=64 vector=4"), builtin.Env{Lanes: 32}))
	source, layout, err := emit.GLSL(&instance.Launch)
	if err != nil || layout.Width != 2048 || layout.Height != 2048 || !slices.Equal(layout.Targets(), []int{4}) {
		t.Fatalf("got %+v, %v", layout, err)
	}
	if input := layout.Inputs[0]; input.Width != layout.Width || input.Channels != 4 || strings.Count(source, "texelFetch") != 1 {
		t.Errorf("the input is %+v, in\n%s", input, source)
	}
	if read, found := emit.LayoutOf(source); !found || !reflect.DeepEqual(read, layout) {
		t.Errorf("the source holds the layout %+v", read)
	}
}

// asFragments builds a kernel with no shared memory, and with one element to a thread where unroll counts those.
func asFragments(k *builtin.Kernel, config sweep.Config) (string, error) {
	if k.Class == device.Elementwise {
		config = config.With("unroll", int64(1))
	}
	instance, err := builtintest.Build(k, builtintest.Cases[k.Name].Sizes[0], config, builtin.Env{Lanes: 32, FlushesSubnormals: true})
	if err != nil {
		return "", err
	}
	source, _, err := emit.GLSL(&instance.Launch)
	return source, err
}

func glslDigest(k *builtin.Kernel) string {
	if k.Cooperates {
		return ""
	}
	hash := sha256.New()
	for _, config := range builtintest.Draw(k, 4) {
		source, err := asFragments(k, config)
		_, _ = fmt.Fprintln(hash, source, err)
	}
	return fmt.Sprintf(" glsl %.8x", hash.Sum(nil))
}

// The conformance suite skips a kernel that is unsupported, so this keeps one from becoming so unseen.
func TestEveryKernelThatNeedsNoSharedMemoryIsAFragmentShaderInEveryScheme(t *testing.T) {
	for _, k := range builtin.All() {
		for _, scheme := range builtintest.Schemes(k) {
			if k.Cooperates || scheme == "fp64" {
				continue
			}
			if _, err := asFragments(k, sweep.Config{{Name: "quant", Value: scheme}}); err != nil {
				t.Errorf("%s in %s: %v", k.Name, scheme, err)
			}
		}
	}
}

func TestWhatAFragmentCannotDoIsNamed(t *testing.T) {
	for want, build := range map[string]func(b *ir.Builder, y ir.Address){
		"no shared memory": func(b *ir.Builder, y ir.Address) { b.Store(y, b.Load(b.Shared(4), ir.F32)) },
		"reads an array":   func(b *ir.Builder, y ir.Address) { b.Store(y, b.Load(y, ir.F32)) },
		"no fp64":          func(b *ir.Builder, y ir.Address) { b.Store(y, ir.Float(ir.F64, 1)) },
		"within a loop": func(b *ir.Builder, y ir.Address) {
			b.DoWhile(func() ir.Value {
				b.Store(y, ir.Int(1))
				return b.Compare(b.Read(ir.ThreadX), ir.Less, ir.Int(0))
			})
		},
	} {
		b := ir.NewBuilder("k")
		build(b, b.Output("y"))
		launch := &kernel.Launch{Program: b.Finish(), Grid: [3]int{1, 1, 1}, Block: [3]int{1, 1, 1}, Args: []kernel.Arg{kernel.Zeros(8)}}
		if _, _, err := emit.GLSL(launch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
