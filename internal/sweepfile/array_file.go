package sweepfile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/npy"
)

// withArrayDefaults gives an argument the type and the count of its .npy file, where it leaves them out.
func (l *loader) withArrayDefaults(n *node) (*node, error) {
	file := cmp.Or(n.Get("file"), n.Get("expected"))
	lacksType := n.Get("type") == nil && n.Get("scales_of") == nil && n.Get("zeros_of") == nil
	lacksCount := n.Get("count") == nil && n.Get("file") == nil && n.Get("value") == nil
	if file == nil || !strings.EqualFold(path.Ext(file.Text), ".npy") || !lacksType && !lacksCount {
		return n, nil
	}
	data, err := l.freeze(file.Text)
	if err != nil {
		return nil, file.Errorf("%w", err)
	}
	array, err := npy.Open(data)
	if err != nil {
		return nil, file.Errorf("%s: %w", file.Text, err)
	}
	filled := *n
	filled.Fields = slices.Clone(n.Fields) // an alias may share the node
	if lacksType {
		filled.Set("type", file.NewText("%s", array.Type()))
	}
	if lacksCount {
		filled.Set("count", file.NewText("%d", array.Len()))
	}
	return &filled, nil
}
