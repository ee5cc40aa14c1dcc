package registry

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/backend/simulated"
	"github.com/warpsweep/warpsweep/internal/backend/workload"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/languages"
	"github.com/warpsweep/warpsweep/internal/kernel/source"
	"github.com/warpsweep/warpsweep/sweep"
)

// A sharedWorkload serves every target that runs the same kernel on the same data.
type sharedWorkload struct {
	workload.Workload
	simulated simulated.Cache
}

func (s *Set) workload(r request) (*sharedWorkload, error) {
	if r.spec.Kernel.Source == nil {
		return s.builtinWorkload(r.spec)
	}
	if err := checkLanguage(r.spec.Kernel.Source.Path, r.Name); err != nil {
		return nil, err
	}
	return s.userWorkload(r.spec)
}

// checkLanguage returns an error unless a kind of target takes the file's language.
func checkLanguage(file string, target targetinfo.Name) error {
	lang := languages.Of(file)
	api, _ := target.API()
	if lang.RunsOn(api) {
		return nil
	}
	usages := slices.Sorted(slices.Values(lang.Targets))
	if at := slices.Index(usages, targetinfo.Sim.Name); at >= 0 {
		usages[at] = targetinfo.Sim.Usage
	}
	return fmt.Errorf("a %s target cannot run %s; its language needs the target %s", api, file, strings.Join(usages, " or "))
}

// shared prepares each workload once.
func (s *Set) shared(key string, prepare func() (workload.Workload, error)) (*sharedWorkload, error) {
	return s.workloads.Get(context.Background(), key, func() (*sharedWorkload, error) {
		w, err := prepare()
		return &sharedWorkload{Workload: w}, err
	})
}

func (s *Set) builtinWorkload(spec sweep.Spec) (*sharedWorkload, error) {
	k, err := builtin.Lookup(spec.Kernel.Builtin)
	if err != nil {
		return nil, err
	}
	var weights []byte
	if path := spec.Kernel.Weights; path != "" {
		if weights, err = spec.File(path); err != nil {
			return nil, err
		}
	}
	size := maps.Clone(k.Sizes)
	maps.Copy(size, spec.Kernel.Size)
	digest := fmt.Sprintf("%s %x", k.Name, sha256.Sum256(weights))
	for _, name := range slices.Sorted(maps.Keys(size)) {
		digest += fmt.Sprintf(" %s=%d", name, size[name])
	}
	return s.shared(digest, func() (workload.Workload, error) {
		prepared, err := k.Prepare(size, weights)
		return workload.Builtin(k, prepared, digest), err
	})
}

func (s *Set) userWorkload(spec sweep.Spec) (*sharedWorkload, error) {
	files := map[string][sha256.Size]byte{}
	for path, data := range spec.Files {
		files[path] = sha256.Sum256(data)
	}
	key, err := json.Marshal([]any{spec.Kernel, spec.Axes, spec.Constants, spec.Constraints, spec.WorkloadAxes(), files})
	if err != nil {
		return nil, err
	}
	return s.shared(string(key), func() (workload.Workload, error) {
		k, err := source.Load(spec.Kernel.Source, spec.Axes, spec.Constants, spec.Files)
		if err != nil {
			return nil, err
		}
		k.SetSpace(spec.Constraints, spec.WorkloadAxes())
		return workload.User(k), nil
	})
}
