package webgl

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/fragment"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// Bounded implements gpu.Boundable. It is only for a software GPU, which would spin until the browser quits.
func (k *loadedKernel) Bounded() (gpu.Bounded, error) {
	user, isUsers := k.binder.(*userBinder)
	if !isUsers || !k.d.about.Software {
		return nil, nil
	}
	source := k.Program.Bounded()
	if source == nil {
		return nil, nil
	}
	trips := kernel.Argument{Name: fragment.Trips, Type: ir.S32, Value: make([]byte, 4)}
	loaded, err := k.d.loadUsers(source, append(slices.Clip(user.params), trips))
	if failure := fail.As(err); failure != nil && !failure.NeedsRestart {
		return nil, nil // as when a loop's condition is a declaration
	}
	if err != nil {
		return nil, err
	}
	return boundedKernel{loaded, trips.Value}, nil
}

type boundedKernel struct {
	*loadedKernel
	trips []byte
}

func (k boundedKernel) Try(launch gpu.Launch, trips uint32) (ended bool, took time.Duration, err error) {
	binary.LittleEndian.PutUint32(k.trips, trips)
	w := &draw{Program: k.id, Launches: 1}
	if _, err := k.bind(launch, w); err != nil {
		return false, 0, err
	}
	var tried struct {
		NS    float64 `json:"ns"`
		Drawn bool    `json:"drawn"`
	}
	err = k.d.conn.Call("drawsAny", w, w.payload, &tried, nil)
	return !tried.Drawn, browser.Duration(tried.NS), err
}
