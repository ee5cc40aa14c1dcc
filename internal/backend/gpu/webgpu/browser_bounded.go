package webgpu

import (
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/shader"
)

// Bounded is only for a software GPU, which would spin until the browser quits. The system resets a real one.
func (k *pageKernel) Bounded() (gpu.Bounded, error) {
	if !k.d.info.IsCPU {
		return nil, nil
	}
	text := shader.BoundLoops(k.source.Text)
	if text == "" {
		return nil, nil
	}
	loaded, err := k.d.Load(compiler.Request{Name: k.source.Name, Text: text, Entry: k.source.Entry}, nil)
	if failure := fail.As(err); failure != nil && !failure.NeedsRestart {
		return nil, nil // as when the kernel has taken every group
	}
	if err != nil {
		return nil, err
	}
	return boundedKernel{loaded.(*pageKernel)}, nil
}

type boundedKernel struct{ *pageKernel }

func (k boundedKernel) Try(launch gpu.Launch, trips uint32) (ended bool, took time.Duration, err error) {
	cut := make([]byte, 4)
	constants := map[string][]byte{shader.TripsVariable: binary.LittleEndian.AppendUint32(nil, trips), shader.CutVariable: cut}
	maps.Copy(constants, launch.Constants)
	launch.Constants = constants
	took, err = k.Run(launch)
	at := slices.IndexFunc(k.Bindings, func(b shader.Binding) bool { return b.Name == shader.CutVariable })
	if err != nil || at < 0 { // the entry point reaches no loop
		return true, took, err
	}
	err = k.values[k.Bindings[at].Position].buffer.Read(0, cut)
	return cut[0] == 0, took, err
}
