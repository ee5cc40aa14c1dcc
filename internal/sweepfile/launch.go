package sweepfile

import (
	"math"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/base/yamldoc"
	"github.com/warpsweep/warpsweep/internal/kernel/languages"
)

func (l *loader) readLaunch(n *node, keys map[string]*node) (err error) {
	source := l.spec.Kernel.Source
	source.Block, source.SharedBytes = l.defaultBlock(), "0"
	isFragments := languages.Of(source.Path).Fragments
	switch {
	case l.isProgram():
		source.Block = [3]string{"1", "1", "1"}
		err = rejectKeys(n, []string{"block", "cluster", "shared_bytes", "options", "constant_memory"},
			"a kernel in C; here num_warps and the compiler decide the block and its shared memory")
	case isFragments:
		source.Block = [3]string{"1", "1", "1"}
		err = rejectKeys(n, []string{"block", "cluster", "shared_bytes", "constant_memory"},
			"a compute kernel; a fragment shader has only a grid, which is its width and height")
	case keys["block"] != nil:
		source.Block, err = l.readExtent(keys["block"], "block")
	default:
		err = l.rejectOtherCase("sets the block unless kernel.block does",
			"block_x", "block_y", "block_z", "block_size_x", "block_size_y", "block_size_z")
	}
	if err != nil {
		return err
	}
	if isFragments && (keys["grid"] == nil || len(keys["grid"].List()) > 2) {
		return n.Errorf("a fragment shader needs a grid of its width and height, such as grid: [1024, 768]")
	}
	if keys["grid"] == nil {
		return n.Errorf(`kernel needs a grid, counted in blocks, such as grid: ["ceil_div(n, block_x)"]`)
	}
	if source.Grid, err = l.readExtent(keys["grid"], "grid"); err != nil {
		return err
	}
	if keys["cluster"] != nil {
		if !languages.Of(source.Path).TensorMaps { // which came with clusters
			return keys["cluster"].Errorf("cluster is for a kernel that runs on CUDA")
		}
		if source.Cluster, err = l.readExtent(keys["cluster"], "cluster"); err != nil {
			return err
		}
	}
	if keys["shared_bytes"] != nil {
		source.SharedBytes, err = l.readSizeExpression(keys["shared_bytes"], "shared_bytes", 0)
	}
	return err
}

func (l *loader) isProgram() bool { return languages.Of(l.spec.Kernel.Source.Path).IsProgram() }

// Kernel Tuner's names for the sides of a block, and their defaults.
var (
	kernelTunerSides = [3]string{"block_size_x", "block_size_y", "block_size_z"}
	kernelTunerBlock = [3]string{"256", "1", "1"}
)

// defaultBlock follows Kernel Tuner if the axes have its names.
func (l *loader) defaultBlock() [3]string {
	block, tuned := kernelTunerBlock, false
	for i, name := range kernelTunerSides {
		if l.axis(name) != nil {
			block[i], tuned = name, true
		}
	}
	if !tuned {
		return [3]string{"block_x", "block_y", "block_z"}
	}
	return block
}

func (l *loader) readExtent(n *node, subject string) (extent [3]string, err error) {
	extent = [3]string{"1", "1", "1"}
	items := n.List()
	for i, item := range items[:min(len(items), 3)] {
		if extent[i], err = l.readSizeExpression(item, subject, 1); err != nil {
			return extent, err
		}
	}
	if len(items) == 0 || len(items) > 3 {
		return extent, n.Errorf("%s has %d dimensions, and must have 1 to 3", subject, len(items))
	}
	return extent, nil
}

// readExpression reads a number that may depend on the axes. If it does not, its value comes back too.
func (l *loader) readExpression(n *node, subject string) (source string, value any, err error) {
	if n.Kind != yamldoc.Scalar || strings.TrimSpace(n.Text) == "" {
		return "", nil, n.MustBe(subject, "a number or an expression")
	}
	source = strings.TrimSpace(n.Text)
	if !n.Quoted && strings.Count(source, "(") > strings.Count(source, ")") {
		return "", nil, n.Errorf("%s: YAML ends the expression `%s` at its comma; put the expression in quotes", subject, suggest.Abbreviate(source))
	}
	compiled, err := l.compile(source)
	if err == nil && len(compiled.Uses()) > 0 {
		return source, nil, nil
	}
	if err == nil {
		value, err = l.evaluate(compiled)
	}
	if err != nil {
		return "", nil, n.Errorf("%s: `%s`: %w", subject, suggest.Abbreviate(source), err)
	}
	switch value.(type) {
	case int64, float64, bool:
		return source, value, nil
	}
	return "", nil, n.MustBe(subject, "a number")
}

func (l *loader) readSizeExpression(n *node, subject string, lowest int64) (string, error) {
	source, value, err := l.readExpression(n, subject)
	if value != nil {
		_, err = l.readInteger(n, subject, lowest, math.MaxInt64)
	}
	return source, err
}
