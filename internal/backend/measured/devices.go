package measured

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/devicelock"
	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/cuda"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/opencl"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/webgl"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/webgpu"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/host/child"
)

// driverTimeout bounds the work that no kernel has a part in, such as opening a device.
const driverTimeout = 5 * time.Minute

// APIs returns every way to reach a device.
func APIs() []gpu.API {
	return []gpu.API{cuda.API, opencl.API, webgpu.API, webgpu.BrowserAPI, webgl.API}
}

// Lookup reads a target such as "cuda" or "opencl:Radeon".
func Lookup(target string) (api gpu.API, deviceName string, ok bool) {
	name, deviceName := targetinfo.ParseTyped(target).API()
	for _, api := range APIs() {
		if api.Name == name {
			return api, deviceName, true
		}
	}
	return gpu.API{}, "", false
}

// Devices lists an API's devices, from a child. If there are none, its error gives the remedy.
func Devices(ctx context.Context, api gpu.API) ([]gpu.Info, error) {
	if api.Remote != nil {
		return api.Remote.Devices()
	}
	children := role.NewPool(1)
	defer children.Close()
	return list(ctx, children, api)
}

// Find describes the device that a name picks, and leaves it unopened.
func Find(ctx context.Context, api gpu.API, deviceName string) (*gpu.Info, error) {
	infos, err := Devices(ctx, api)
	if err != nil {
		return nil, err
	}
	chosen, err := gpu.Choose(infos, deviceName)
	if err != nil {
		return nil, err
	}
	return &infos[chosen[0]], nil
}

func list(ctx context.Context, children *child.Pool[request, reply], api gpu.API) ([]gpu.Info, error) {
	answer, err := children.Call(ctx, &request{Step: stepList, Open: deviceID{API: api.Name}}, driverTimeout)
	switch {
	case err != nil:
		return nil, fmt.Errorf("asking the %s driver for its devices: %w", api.Name, err)
	case answer.MachineError != "":
		return nil, errors.New(answer.MachineError)
	}
	return answer.Devices, nil
}

func lockOf(info gpu.Info) devicelock.Lock {
	if info.IsCPU {
		return devicelock.CPU
	}
	return devicelock.GPU(info.Address)
}
