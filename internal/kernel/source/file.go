package source

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/check"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/npy"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/weightfile"
)

// A dataFile is an array that the user gave, in its argument's type.
type dataFile struct {
	path, digest string
	data         []byte
	count, cols  int64
	// weights is set instead of data for a matrix from a model's file.
	weights *weightfile.Matrix
	// generator is set instead of all those for an array that is still to be made.
	generator *generator
}

// maxConvertedBytes is what a sweep's files may have in all. Converting can make one eight times as large.
const maxConvertedBytes = 16 << 30

// notRaw has the formats that would otherwise be misread as raw values. Any file will do as bytes.
var notRaw = strings.Fields(".csv .tsv .txt .json .pt .pth .pkl .safetensors .gguf .h5 .hdf5 .mat .parquet .arrow .gz .zip")

// readDataFile reads NumPy's format, or else raw little-endian values. It returns nil for no path.
func readDataFile(name string, t ir.Type, read reader) (*dataFile, error) {
	if name == "" {
		return nil, nil
	}
	data, err := read(name)
	if err != nil {
		return nil, err
	}
	if weightfile.IsEncoded(data) {
		return openWeights(name, data)
	}
	f := &dataFile{path: name, data: data}
	switch extension := strings.ToLower(path.Ext(name)); {
	case extension == ".npy" || extension == ".npz" || bytes.HasPrefix(data, []byte("\x93NUMPY")):
		if err := f.convert(t); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	case slices.Contains(notRaw, extension) && t.Bytes() > 1:
		return nil, fmt.Errorf("%s: a %s file does not hold raw values; save the array with numpy.save", name, extension)
	}
	if len(f.data) == 0 || len(f.data)%t.Bytes() != 0 {
		return nil, fmt.Errorf("%s has %d bytes of data, which is not one or more values of %d bytes", name, len(f.data), t.Bytes())
	}
	f.count, f.digest = int64(len(f.data)/t.Bytes()), fmt.Sprintf("%x", sha256.Sum256(f.data))
	return f, nil
}

func openWeights(name string, data []byte) (*dataFile, error) {
	m, err := weightfile.Open(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &dataFile{path: name, digest: fmt.Sprintf("%x", sha256.Sum256(data)), weights: m, count: int64(m.Rows) * int64(m.Cols), cols: int64(m.Cols)}, nil
}

func (f *dataFile) convert(t ir.Type) error {
	array, err := npy.Open(f.data)
	switch {
	case err != nil:
		return err
	case array.IsFloat() && !t.IsFloat():
		return errors.New("it holds floats, and the argument's type is an integer")
	case int64(array.Len())*int64(t.Bytes()) > maxConvertedBytes:
		return fmt.Errorf("in the argument's type, its %d values would take over %d GiB", array.Len(), maxConvertedBytes>>30)
	case len(array.Shape) > 0:
		f.cols = int64(array.Shape[len(array.Shape)-1])
	}
	f.data = make([]byte, array.Len()*t.Bytes())
	for i := range array.Len() {
		bits, err := converted(array, i, t)
		if err != nil {
			return fmt.Errorf("element %d: %w", i, err)
		}
		t.Store(f.data, i, bits)
	}
	return nil
}

func converted(array *npy.View, i int, t ir.Type) (uint64, error) {
	if array.IsFloat() {
		return encodeFloat(t, array.Float(i))
	}
	switch n := array.Integer(i); {
	case n >= 0 || !array.IsUnsigned():
		return encode(t, n)
	case t == ir.U64:
		return uint64(n), nil
	default:
		return encode(t, float64(uint64(n)))
	}
}

func (f *dataFile) checkFinite(t ir.Type) error {
	for i := range len(f.data) / t.Bytes() {
		if x := t.Decode(t.Load(f.data, i)); math.IsNaN(x) || math.IsInf(x, 0) {
			return fmt.Errorf("%s: element %d is %v, and only finite values can be packed", f.path, i, x)
		}
	}
	return nil
}

// withThreshold returns expected values whose identity covers how they are compared.
func (f *dataFile) withThreshold(threshold *check.Threshold) *dataFile {
	if f == nil || threshold == nil {
		return f
	}
	covered := *f
	covered.digest = digestOf(f.digest, threshold.Method, threshold.Limit)
	return &covered
}

func (f *dataFile) identity() string {
	if f == nil {
		return ""
	}
	return f.digest
}
