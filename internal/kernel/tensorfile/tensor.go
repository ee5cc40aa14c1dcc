// Package tensorfile has what the readers of models' files share.
package tensorfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

// A Tensor is where an array is, and how it is packed.
type Tensor struct {
	Name string
	// Shape is in C order, the reverse of ggml's: experts, rows, columns.
	Shape []int64
	// Type is the format's name for it, such as Q4_K. Scheme is empty unless its bytes are that scheme's rows.
	Type   string
	Scheme quant.Scheme
	// Its Bytes are at Offset in the file at Path.
	Path          string
	Offset, Bytes int64
}

// Choose returns the name if it is among a file's. It may be empty if there is only one.
func Choose(names []string, name string) (string, error) {
	switch {
	case len(names) == 0:
		return "", errors.New("it holds no tensors")
	case name == "" && len(names) == 1:
		return names[0], nil
	case name == "":
		return "", fmt.Errorf("it holds %d tensors, so name one, as in `weights: {file: ..., tensor: %q}`", len(names), names[0])
	case slices.Contains(names, name):
		return name, nil
	}
	if nearest, found := suggest.Nearest(name, names); found {
		return "", fmt.Errorf("it has no tensor %q; did you mean %q?", name, nearest)
	}
	const maxListed = 5
	return "", fmt.Errorf("it has no tensor %q; its %d include %q", name, len(names), names[:min(len(names), maxListed)])
}
