package sweep

import (
	"regexp"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/expr"
)

var (
	// builtinWorkloads are the axes that change what a built-in kernel computes.
	builtinWorkloads = []string{TokensAxis, BatchAxis, "loads", "stores", "stride", "pattern"}
	// onnxSettings are the axes of an ONNX model that are no dimension of an input.
	onnxSettings = []string{"model", "threads", "inter_threads", "execution", "optimisation", "arena", "memory_pattern", "spinning"}
	// workloadName matches the names that mean an amount of work even where nothing is known of the kernel.
	workloadName = regexp.MustCompile(`(?i)^(batch(_?size)?|(n_?|num_?)?tokens|(seq|sequence|context|ctx|prompt|kv)_?len(gth)?|(problem|input)_?size)$`)
)

// WorkloadAxes returns the axes that have several values and change the problem, rather than
// how it is solved. Points compete only if they agree in these. They are in the order of Axes.
func (s *Spec) WorkloadAxes() []string {
	var names []string
	changesWork := s.workloadTest()
	for _, axis := range s.Axes {
		if len(axis.Values) > 1 && changesWork(axis.Name) {
			names = append(names, axis.Name)
		}
	}
	return names
}

// IsWorkload says whether another value of an axis would change the problem, even if the sweep gives it only one.
func (s *Spec) IsWorkload(axis string) bool { return s.workloadTest()(axis) }

func (s *Spec) workloadTest() func(axis string) bool {
	test := s.statedWorkloadTest()
	// Tokens decide the batch, which differs between layers.
	followsTokens := s.Kernel.Builtin != "" && slices.Contains(AxisNames(s.Axes), TokensAxis) ||
		slices.ContainsFunc(s.Layers, func(l Layer) bool { return l.Kernel.Builtin != "" && l.Has(TokensAxis) })
	return func(axis string) bool { return test(axis) && (axis != BatchAxis || !followsTokens) }
}

func (s *Spec) statedWorkloadTest() func(axis string) bool {
	switch {
	case s.Workload != nil:
		return func(axis string) bool { return slices.Contains(s.Workload, axis) }
	case s.Layers != nil:
		tests := make([]func(string) bool, len(s.Layers))
		for n := range s.Layers {
			tests[n] = s.OfLayer(n).workloadTest()
		}
		return func(axis string) bool {
			for n, layer := range s.Layers {
				if layer.Has(axis) && tests[n](axis) {
					return true
				}
			}
			return false
		}
	case s.Kernel.Builtin != "":
		return func(axis string) bool { return slices.Contains(builtinWorkloads, axis) }
	case s.Kernel.Source != nil:
		return newLaunchShape(s).changesWork
	case s.Kernel.Model != nil:
		return s.Kernel.Model.isDimension
	}
	return workloadName.MatchString
}

// isDimension needs no graph: the loader refuses any axis that is not a setting, an option or a dimension.
func (m *Model) isDimension(axis string) bool {
	isOption, isInShape := false, false
	note := func(options map[string]string) {
		for key, value := range options {
			if slices.Contains(expr.Placeholders(value), axis) {
				isOption = true
				isInShape = isInShape || strings.HasSuffix(key, "opt_shapes") // TensorRT's profile repeats the dimensions
			}
		}
	}
	note(m.Session)
	for _, options := range m.Providers {
		note(options)
	}
	return !slices.Contains(onnxSettings, axis) && (!isOption || isInShape || workloadName.MatchString(axis))
}
