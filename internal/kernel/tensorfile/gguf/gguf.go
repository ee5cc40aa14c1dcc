// Package gguf reads the header of a llama.cpp model, and single tensors of it.
package gguf

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	parser "github.com/gpustack/gguf-parser-go"

	"github.com/warpsweep/warpsweep/internal/base/textfile"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile"
)

const (
	// maxMetadataBytes bounds the metadata that is kept. The vocabulary, which is nearly all of it, is skipped.
	maxMetadataBytes = 64 << 20
	// maxTensors is some hundred times what the largest models have.
	maxTensors = 1 << 18
)

// IsFile says whether a path names a GGUF file.
func IsFile(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gguf") }

// A File is the header of a model. One that is split has the tensors of all its parts.
type File struct {
	Tensors  []Tensor
	metadata parser.GGUFMetadataKVs
}

// A Tensor is one of a file's.
type Tensor = tensorfile.Tensor

var schemes = map[parser.GGMLType]quant.Scheme{
	parser.GGMLTypeF32: quant.FP32, parser.GGMLTypeF16: quant.FP16, parser.GGMLTypeBF16: quant.BF16,
	parser.GGMLTypeQ8_0: quant.Q8_0, parser.GGMLTypeQ4_0: quant.Q4_0, parser.GGMLTypeQ4_1: quant.Q4_1,
	parser.GGMLTypeQ5_0: quant.Q5_0, parser.GGMLTypeQ5_1: quant.Q5_1,
	parser.GGMLTypeQ4_K: quant.Q4_K, parser.GGMLTypeQ5_K: quant.Q5_K, parser.GGMLTypeQ6_K: quant.Q6_K,
	parser.GGMLTypeMXFP4: quant.MXFP4, parser.GGMLTypeNVFP4: quant.NVFP4,
}

// Types names the tensor types that have a scheme.
func Types() (names []string) {
	for t := range schemes {
		names = append(names, t.String())
	}
	slices.Sort(names)
	return names
}

// Open reads the header of a file, or of every part if the path names one of several. Its errors do not name the path.
func Open(path string) (*File, error) {
	paths := partsOf(path)
	var partOfTensor []int
	for part, partPath := range paths {
		count, err := countTensors(partPath)
		switch {
		case err != nil && partPath != path:
			return nil, fmt.Errorf("its part %s: %w", filepath.Base(partPath), err)
		case err != nil:
			return nil, err
		case count > uint64(maxTensors-len(partOfTensor)):
			return nil, fmt.Errorf("its header is damaged: it claims over %d tensors", maxTensors)
		}
		partOfTensor = append(partOfTensor, slices.Repeat([]int{part}, int(count))...)
	}
	parsed, err := parse(path)
	if err != nil {
		return nil, explain(err)
	}
	if len(parsed.TensorInfos) != len(partOfTensor) {
		return nil, errors.New("it changed while it was read")
	}
	file := &File{metadata: parsed.Header.MetadataKV}
	for i, info := range parsed.TensorInfos {
		part := partOfTensor[i]
		tensor, err := locate(info, parsed.SplitTensorDataStartOffsets[part], uint64(parsed.SplitModelSizes[part]))
		if err != nil {
			return nil, err
		}
		tensor.Path = paths[part]
		file.Tensors = append(file.Tensors, tensor)
	}
	return file, nil
}

// parse turns a panic into an error, since the library panics on sizes that overflow.
func parse(path string) (file *parser.GGUFFile, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	// Mapped, the vocabulary is skipped without three system calls for each token.
	return parser.ParseGGUFFile(path, parser.UseMMap(), parser.SkipLargeMetadata(), parser.UseMetadataReadBudget(maxMetadataBytes))
}

// The library's errors have no types, so their causes are told by their words.
var (
	cutShort    = regexp.MustCompile(`remaining bytes|but only \d+ follow|but the shard ends`)
	unknownType = regexp.MustCompile(`tensor info (\d+): (?:GGMLType\()?(\w+)\)?: This quantized type`)
)

func explain(err error) error {
	if match := unknownType.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("tensor %s has the unknown tensor type %s; convert the model again, to a type such as Q4_K or F16", match[1], match[2])
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || cutShort.MatchString(err.Error()) {
		return fmt.Errorf("it is cut short (%w); fetch it again", err)
	}
	return fmt.Errorf("its header is damaged: %w", err)
}

func locate(info parser.GGUFTensorInfo, dataStart int64, dataBytes uint64) (Tensor, error) {
	trait, _ := info.Type.Trait()
	switch size := info.Bytes(); {
	case info.Dimensions[0]%trait.BlockSize != 0:
		return Tensor{}, fmt.Errorf("its header is damaged: tensor %q has rows of %d values, and a block of %v has %d",
			info.Name, info.Dimensions[0], info.Type, trait.BlockSize)
	case info.Offset > dataBytes || size > dataBytes-info.Offset:
		return Tensor{}, fmt.Errorf("it is cut short: tensor %q has %d bytes at %d, and the data has %d; fetch it again", info.Name, size, info.Offset, dataBytes)
	}
	tensor := Tensor{
		Name: info.Name, Type: info.Type.String(), Scheme: schemes[info.Type],
		Offset: dataStart + int64(info.Offset), Bytes: int64(info.Bytes()),
	}
	for i := range info.Dimensions {
		tensor.Shape = append(tensor.Shape, int64(min(info.Dimensions[len(info.Dimensions)-1-i], math.MaxInt64)))
	}
	return tensor, nil
}

// Tensor returns the tensor of that name.
func (f *File) Tensor(name string) (Tensor, bool) {
	for _, tensor := range f.Tensors {
		if tensor.Name == name {
			return tensor, true
		}
	}
	return Tensor{}, false
}

func open(path string) (*os.File, error) {
	return textfile.Open(path, math.MaxInt64) // only a part is read
}
