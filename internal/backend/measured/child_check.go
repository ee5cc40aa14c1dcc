package measured

import (
	"cmp"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
)

// check runs a task for the first time, and learns which arrays it writes.
func (d *deviceServer) check(s *staged, timeout time.Duration, answer *reply) error {
	loaded, err := d.device.Load(s.Source, s.Compiled)
	if err != nil {
		return err
	}
	s.kernel = loaded
	if err := d.readResources(s, answer); err != nil {
		return err
	}
	if err := d.checkEnds(s, timeout); err != nil {
		return err
	}
	suspect, err := d.findWrites(s, answer)
	if suspect && err == nil {
		_, err = d.findWrites(s, answer)
	}
	if err != nil {
		return err
	}
	for i := range s.Args {
		if slices.Contains(s.writes, s.arrays[i]) {
			markWritten(&s.Args[i])
			answer.Written = append(answer.Written, i)
		}
	}
	if err := d.collect(s, answer); err != nil {
		return err
	}
	s.firstDigest = answer.Digest
	answer.Unwritten, err = d.findUnwritten(s)
	return err
}

func (d *deviceServer) readResources(s *staged, answer *reply) error {
	used, err := s.kernel.Resources(s.Block, s.SharedBytes)
	answer.Resources = &used
	if err := cmp.Or(err, checkSharedBytes(used.SharedBytes, d.info)); err != nil {
		return err
	}
	calculator, ok := s.kernel.(gpu.OccupancyCalculator)
	if !ok {
		return nil
	}
	answer.BlocksPerSM, err = calculator.BlocksPerSM(s.Block, s.SharedBytes)
	if err == nil && answer.BlocksPerSM == 0 {
		return fail.Invalidf("an SM has too few registers, or too little shared memory, for even one block")
	}
	return err
}

// findWrites runs a task, and sees which arrays differ afterwards. It is suspect if one of them was
// taken on trust: an earlier kernel may have damaged that, and so this run. It is restored for the next.
func (d *deviceServer) findWrites(s *staged, answer *reply) (suspect bool, err error) {
	if err := d.restoreAndRun(s); err != nil {
		return false, err
	}
	s.writes, answer.Changed = nil, nil
	for i, a := range s.arrays {
		if a == nil {
			continue
		}
		arg := s.Args[i]
		written := arg.Output || arg.WriteOnly
		if !written && !s.isReadOnly(i) {
			if written, err = a.changed(); err != nil {
				return false, err
			}
			suspect = suspect || written && a.trusted
			if written && !a.zero {
				answer.Changed = append(answer.Changed, arg.Name)
			}
		}
		if written {
			s.writes = append(s.writes, a)
		}
		a.stale, a.trusted = written, !written
	}
	return suspect, nil
}

func (s *staged) isReadOnly(position int) bool {
	protector, protects := s.kernel.(gpu.Protector)
	return protects && protector.IsReadOnly(position)
}

// recheck catches a kernel that is right only sometimes.
func (d *deviceServer) recheck(s *staged, answer *reply) (err error) {
	if d.lastRun != s {
		if err := d.restoreAndRun(s); err != nil {
			return err
		}
	}
	if err := d.collect(s, answer); err != nil || answer.Digest == s.firstDigest {
		return err
	}
	answer.Unwritten, err = d.findUnwritten(s)
	return err
}

func (d *deviceServer) restoreAndRun(s *staged) error {
	if err := s.restore(true); err != nil {
		return err
	}
	_, err := d.run(s)
	return err
}

// restore leaves arrays that the kernel never reads, unless asked for all.
func (s *staged) restore(all bool) error {
	for i, a := range s.arrays {
		if a != nil && (all || !s.Args[i].WriteOnly) {
			if err := a.restore(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *deviceServer) run(s *staged) (time.Duration, error) {
	d.markRun(s)
	return s.kernel.Run(s.launch)
}

func (d *deviceServer) markRun(s *staged) {
	d.lastRun = s
	for _, a := range s.writes {
		a.stale = true
	}
}

// collect looks at the guard bands, and reads the outputs.
func (d *deviceServer) collect(s *staged, answer *reply) (err error) {
	for i, a := range s.arrays {
		if a != nil && !s.isReadOnly(i) {
			if err := a.checkGuards(s.Args[i].Name); err != nil {
				return err
			}
		}
	}
	d.outputs, answer.Digest, err = s.readOutputs(d.outputs)
	return err
}

// readOutputs uses the memory of earlier ones.
func (s *staged) readOutputs(earlier map[int][]byte) (outputs map[int][]byte, digest xxh3.Uint128, err error) {
	outputs, hash := map[int][]byte{}, xxh3.New()
	for i, arg := range s.Args {
		if arg.Output {
			if outputs[i], err = s.arrays[i].read(earlier[i]); err != nil {
				return nil, digest, err
			}
			_, _ = hash.Write(outputs[i]) // a hash cannot fail
		}
	}
	return outputs, hash.Sum128(), nil
}

// maxWatchedBytes bounds the outputs that are read after every timed run, to keep that cheap beside a flush.
const maxWatchedBytes = 1 << 20

// watch keeps what the last run left, if it is the first to differ from the run that was checked.
func (d *deviceServer) watch(s *staged) error {
	var outputBytes int64
	for _, arg := range s.Args {
		if arg.Output {
			outputBytes += arg.ArrayBytes()
		}
	}
	if s.odd != nil || outputBytes == 0 || outputBytes > maxWatchedBytes {
		return nil
	}
	outputs, digest, err := s.readOutputs(d.outputs)
	d.outputs = outputs
	if err == nil && digest != s.firstDigest {
		s.odd, s.oddDigest, d.outputs = outputs, digest, nil
	}
	return err
}
