package weightfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/gguf"
)

func fromGGUF(path string, s Selection) (*source, error) {
	if s.Transpose {
		return nil, errors.New("a GGUF matrix already has a row for each output, so leave out transpose")
	}
	file, err := gguf.Open(path)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, t := range file.Tensors {
		names = append(names, t.Name)
	}
	name, err := tensorfile.Choose(names, s.Tensor)
	if err != nil {
		return nil, err
	}
	t, _ := file.Tensor(name)
	if t.Scheme == "" {
		return nil, fmt.Errorf("tensor %q has the tensor type %s, which cannot be decoded here; take it from a file in one of %s",
			name, t.Type, strings.Join(gguf.Types(), ", "))
	}
	// llama.cpp keeps the fp32 scale of an NVFP4 matrix, or of each expert, in a tensor beside it.
	scale := 1.0
	if beside, found := file.Tensor(strings.TrimSuffix(name, ".weight") + ".scale"); found && t.Scheme == quant.NVFP4 && beside.Scheme == quant.FP32 {
		if scale, err = readNumber(beside, ir.F32, min(s.Expert, int(beside.Bytes/4)-1)); err != nil {
			return nil, err
		}
	}
	return fromRows(t, t.Scheme, s.Expert, float32(scale))
}
