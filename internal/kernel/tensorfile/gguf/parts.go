package gguf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"

	parser "github.com/gpustack/gguf-parser-go"
)

// A prefix is how every file begins.
type prefix struct {
	Magic   [4]byte
	Version uint32
	Tensors uint64
}

// partsOf returns the files of a model that is split as llama.cpp does it, or else just the path.
func partsOf(path string) []string {
	match := parser.ShardGGUFFilenameRegex.FindStringSubmatch(path)
	if match == nil {
		return []string{path}
	}
	index, _ := strconv.Atoi(match[2]) // the pattern has five digits for each
	count, _ := strconv.Atoi(match[3])
	if index < 1 || index > count {
		return []string{path}
	}
	paths := make([]string, count)
	for i := range paths {
		paths[i] = fmt.Sprintf("%s-%05d-of-%05d.gguf", match[1], i+1, count)
	}
	return paths
}

// countTensors returns how many tensors one part has, which the library does not say. It rejects what is no GGUF file of today.
func countTensors(path string) (uint64, error) {
	file, err := open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	var start prefix
	switch err := binary.Read(file, binary.LittleEndian, &start); {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return 0, errors.New("it is cut short, with too few bytes for a GGUF file; fetch it again")
	case err != nil:
		return 0, err
	case string(start.Magic[:]) == "vers":
		return 0, errors.New("it is a Git LFS pointer; fetch the weights with `git lfs pull`")
	case string(start.Magic[:]) != "GGUF":
		return 0, errors.New("it is not a GGUF file, which begins with those four letters")
	case start.Version != 2 && start.Version != 3:
		return 0, fmt.Errorf("it has GGUF version %d, and only little-endian files of versions 2 and 3 are read; convert the model again", start.Version)
	}
	return start.Tensors, nil
}
