package source

import (
	"errors"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/languages"
	"github.com/warpsweep/warpsweep/sweep"
)

// A texture is a sweep.Texture with its expressions compiled.
type texture struct {
	*sweep.Texture
	size []*formula
}

func newTexture(written *sweep.Texture, formulas *formulaCompiler) *texture {
	if written == nil {
		return nil
	}
	t := &texture{Texture: written}
	for _, side := range written.Size {
		t.size = append(t.size, formulas.compile("size", side))
	}
	return t
}

func (t *texture) resolve(values []any) (*kernel.Texture, error) {
	if t == nil {
		return nil, nil
	}
	resolved := &kernel.Texture{Filter: t.Filter, Wrap: t.Wrap}
	for _, f := range t.size {
		side, err := f.whole(values, 1, 1<<20)
		if err != nil {
			return nil, err
		}
		resolved.Size = append(resolved.Size, int(side))
	}
	return resolved, nil
}

func checkTexture(spec *sweep.Source, written sweep.Argument) error {
	switch {
	case written.Texture == nil:
	case !languages.Of(spec.Path).Fragments:
		return errors.New("a texture is for the args of a fragment shader")
	case written.Output:
		return errors.New("an output has the size of the grid, so it takes no texture")
	}
	return nil
}
