package measured

import (
	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/host/machine"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// over takes a limit of 0 for one that is unknown.
func over[T int | int64](amount, limit T) bool { return limit > 0 && amount > limit }

func checkBlock(block [3]int, info gpu.Info) error {
	if threads := block[0] * block[1] * block[2]; over(threads, info.MaxThreads) {
		return fail.Invalidf("a block of %d threads is over the device's limit of %d", threads, info.MaxThreads)
	}
	for i, side := range block {
		if over(side, info.MaxBlock[i]) {
			return fail.Invalidf("a block of %d threads along %c is over the device's limit of %d", side, "xyz"[i], info.MaxBlock[i])
		}
	}
	return nil
}

// hostCopiesOfAnOutput is the most that exist at once: as read, as poisoned and as fetched, and the right
// answer. A built-in kernel makes that from a float64 for each element, too.
const hostCopiesOfAnOutput = 4

// checkFits rejects, before any array is made, what the device or the host could not hold.
func (p *DevicePool) checkFits(t *task) error {
	if err := checkLaunch(t, p.info); err != nil {
		return err
	}
	var needed int64
	for _, arg := range t.Args {
		copies := 0
		if !arg.Zero { // each child keeps the contents, to restore them
			copies += max(len(p.runners), 1)
		}
		if p.info.IsCPU || p.info.Integrated {
			copies += len(p.runners)
		}
		if arg.Output {
			copies += hostCopiesOfAnOutput + ir.F64.Bytes()/arg.Type.Bytes()
		}
		needed += int64(copies) * arg.ArrayBytes()
	}
	if err := machine.CheckMemory(needed); err != nil {
		return fail.OutOfMemoryf("with the copies that restore and check it, the kernel's data %v", err)
	}
	return nil
}

// checkLaunch rejects, without a compile, what the device's limits rule out.
func checkLaunch(t *task, info gpu.Info) error {
	if err := checkBlock(t.Block, info); err != nil {
		return err
	}
	for i, side := range t.Grid {
		if over(side, info.MaxGrid[i]) {
			return fail.Invalidf("a grid of %d blocks along %c is over the device's limit of %d", side, "xyz"[i], info.MaxGrid[i])
		}
	}
	if t.Source.RegisterCap > 0 && !info.RegisterCap {
		return fail.Invalidf("%s has no register cap, so reg_cap can only be none", info.Name)
	}
	var total int64
	for _, arg := range t.Args {
		total += arg.ArrayBytes()
		if over(arg.ArrayBytes()+2*guardBytes, info.MaxBufferBytes) {
			return fail.Invalidf("%s has %d bytes, and with its guard bands is over the device's limit of %d for one array",
				arg.Name, arg.ArrayBytes(), info.MaxBufferBytes)
		}
	}
	if over(total, info.MemoryBytes) {
		return fail.Invalidf("the arguments have %d bytes, and the device has %d", total, info.MemoryBytes)
	}
	return checkSharedBytes(t.SharedBytes, info)
}

func checkSharedBytes(bytes int, info gpu.Info) error {
	if over(bytes, info.MaxSharedBytes) {
		return fail.Invalidf("%d bytes of shared memory are over the device's limit of %d for a block", bytes, info.MaxSharedBytes)
	}
	return nil
}
