package sweepfile

import "github.com/warpsweep/warpsweep/sweep"

func (l *loader) readTexture(n *node, subject string) (*sweep.Texture, error) {
	keys, err := n.Section("texture", "{size: [256, 256], filter: linear}", "size", "filter", "wrap")
	if err != nil {
		return nil, err
	}
	t := new(sweep.Texture)
	if keys["size"] != nil {
		extent, err := l.readExtent(keys["size"], subject+"size")
		if err != nil {
			return nil, err
		}
		t.Size = extent[:]
	}
	if t.Filter, err = choice(keys["filter"], "filter", "nearest", "linear"); err != nil {
		return nil, err
	}
	t.Wrap, err = choice(keys["wrap"], "wrap", "clamp", "repeat", "mirror")
	return t, err
}
