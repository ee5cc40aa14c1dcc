package builtin_test

import (
	"context"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin/builtintest"
	"github.com/warpsweep/warpsweep/internal/sim/compile"
	"github.com/warpsweep/warpsweep/internal/sim/interp"
	"github.com/warpsweep/warpsweep/internal/sim/simtest"
	"github.com/warpsweep/warpsweep/sweep"
)

type size = builtintest.Size

var (
	ampere  = builtin.MatrixUnitOf("sm_80")
	ofWarps = builtin.Env{Lanes: 32, Shuffles: true, Cooperation: true, MatrixUnit: ampere, Checked: true}
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func lookup(t *testing.T, name string) *builtin.Kernel {
	t.Helper()
	k, err := builtin.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

// The code that runs is the scheduled, spilled and allocated code, so this tests the compiler too.
func TestWholeGridEqualsTheReference(t *testing.T) {
	const drawsForAnAxis = 8
	of32, of64, of16Lanes := simtest.Profile(t, "a100"), simtest.Profile(t, "mi210"), simtest.Profile(t, "mali-g78")
	profiles, caps := []*device.Profile{of32, of64, of16Lanes}, []int{0, 24, 40, 128}
	for _, k := range builtin.All() {
		t.Run(k.Name, func(t *testing.T) {
			t.Parallel()
			random, sizes := rand.New(rand.NewPCG(1, 2)), builtintest.Cases[k.Name].Sizes
			ownAxes := min(len(k.Axes)-5, 6)
			for draw, config := range builtintest.Draw(k, drawsForAnAxis*ownAxes*(1+min(len(builtintest.Schemes(k))/3, 4))) {
				profile, size := profiles[random.IntN(len(profiles))], sizes[random.IntN(len(sizes))]
				env := builtin.Env{Lanes: profile.Lanes, Shuffles: random.IntN(4) > 0, FlushesSubnormals: draw%2 == 1, Checked: true}
				env.Cooperation = k.Cooperates || random.IntN(6) > 0
				instance, err := builtintest.Build(k, size, config, env)
				if err != nil && !env.Cooperation && strings.Contains(err.Error(), "no shared memory") {
					continue
				}
				if err == nil {
					err = runAndCheck(t, instance, profile, caps[random.IntN(len(caps))])
				}
				if err != nil {
					t.Errorf("%v, %v, %+v: %v", size, config, env, err)
				}
			}
		})
	}
}

func runAndCheck(t *testing.T, instance *builtin.Instance, profile *device.Profile, registerCap int) error {
	memory, err := interp.RunGrid(t.Context(), compile.Compile(instance.Program, profile, registerCap), &instance.Launch, profile)
	if err != nil {
		return err
	}
	return builtintest.CheckOutput(instance, memory.Contents(0))
}

// This also holds the cases to drawing every axis.
func TestEveryAxisChangesTheLaunchOrIsRefused(t *testing.T) {
	for _, k := range builtin.All() {
		c := builtintest.Cases[k.Name]
		drawn, configs := builtintest.ParseAxes(c.Axes), builtintest.Draw(k, 12)
		for _, axis := range k.Axes {
			// The cap is the compiler's business, thread_tile is for devices unlike this one, and a block may lack a dimension.
			if slices.Contains([]string{"quant", "reg_cap", "thread_tile"}, axis.Name) || strings.HasPrefix(axis.Name, "block_") && axis.Check(int64(2)) != nil {
				continue
			}
			at := slices.IndexFunc(drawn, func(a sweep.Axis) bool { return a.Name == axis.Name })
			if at < 0 {
				t.Errorf("no case draws %s of %s", axis.Name, k.Name)
				continue
			}
			first, last := drawn[at].Values[0], drawn[at].Values[len(drawn[at].Values)-1]
			if !slices.ContainsFunc(configs, func(config sweep.Config) bool {
				a, errA := builtintest.Build(k, c.Sizes[0], config.With(axis.Name, first), ofWarps)
				b, errB := builtintest.Build(k, c.Sizes[0], config.With(axis.Name, last), ofWarps)
				return errA == nil && errB == nil && differ(a, b)
			}) {
				t.Errorf("%s of %s changes nothing", axis.Name, k.Name)
			}
		}
	}
}

func differ(a, b *builtin.Instance) bool {
	return a.Block != b.Block || a.MaxBlocksPerSM != b.MaxBlocksPerSM ||
		!reflect.DeepEqual(a.Program, b.Program) || !slices.Equal(a.Reference(context.Background()), b.Reference(context.Background()))
}

func TestAValueThatDoesNothingIsNoted(t *testing.T) {
	for _, c := range []struct{ kernel, config, want string }{
		{"conv2d", "block_x=16 shared=1 padding=1", ""},
		{"conv2d", "block_x=16 padding=1", "padding does nothing without shared"},
		{"conv2d", "block_x=32 shared=1 padding=1 unroll=6", "so the code is that of unroll 5; padding does nothing where"},
		{"gemv", "rows_per_thread=8", "rows_per_thread 8 is beyond the 7 rows"},
	} {
		instance, err := builtintest.Build(lookup(t, c.kernel), builtintest.Cases[c.kernel].Sizes[0], simtest.Config(c.config), ofWarps)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(instance.Note, c.want) || (instance.Note == "") != (c.want == "") {
			t.Errorf("%s %s has the note %q, want %q", c.kernel, c.config, instance.Note, c.want)
		}
	}
}
