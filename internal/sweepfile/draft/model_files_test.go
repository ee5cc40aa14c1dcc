package draft_test

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

// A tensor has its shape in C order.
type tensor struct {
	name   string
	scheme quant.Scheme
	shape  []int64
}

func (t tensor) data() (data []byte) {
	cols, rows := int(t.shape[len(t.shape)-1]), int64(1)
	for _, length := range t.shape[:len(t.shape)-1] {
		rows *= length
	}
	values, packed := make([]float32, cols), make([]byte, t.scheme.RowBytes(cols))
	for i := range values {
		values[i] = float32(math.Sin(float64(i * i)))
	}
	t.scheme.PackRow(values, packed, nil)
	return slices.Repeat(packed, int(rows))
}

// ggufFile has keys whose values are numbers, beside the architecture.
func ggufFile(architecture string, keys map[string]uint32, tensors []tensor) string {
	const alignment, uint32Type, stringType = 32, 4, 8
	order := binary.LittleEndian
	file := order.AppendUint64(order.AppendUint64([]byte("GGUF\x03\x00\x00\x00"), uint64(len(tensors))), uint64(len(keys)+1))
	text := func(s string) { file = append(order.AppendUint64(file, uint64(len(s))), s...) }
	pad := func(b []byte) []byte { return append(b, make([]byte, -len(b)&(alignment-1))...) }
	text("general.architecture")
	file = order.AppendUint32(file, stringType)
	text(architecture)
	for key, value := range keys {
		text(architecture + "." + key)
		file = order.AppendUint32(order.AppendUint32(file, uint32Type), value)
	}
	var data []byte
	for _, t := range tensors {
		text(t.name)
		file = order.AppendUint32(file, uint32(len(t.shape)))
		for _, length := range slices.Backward(t.shape) {
			file = order.AppendUint64(file, uint64(length))
		}
		// Q3_K, which is no scheme here, stands in for int8, which is no type there.
		ggmlType := map[quant.Scheme]uint32{quant.FP16: 1, quant.Q8_0: 8, quant.Int8: 11, quant.Q4_K: 12, quant.Q6_K: 14}[t.scheme]
		file = order.AppendUint64(order.AppendUint32(file, ggmlType), uint64(len(data)))
		if t.scheme == quant.Int8 {
			t.scheme = quant.Q8_0
		}
		data = pad(append(data, t.data()...))
	}
	return string(pad(file)) + string(data)
}

// safetensorsFile takes fp32 for the 32-bit integers that packed weights are kept in.
func safetensorsFile(tensors []tensor) string {
	header, data := map[string]any{}, []byte{}
	for _, t := range tensors {
		start := len(data)
		data = append(data, t.data()...)
		dtype := map[quant.Scheme]string{quant.FP16: "F16", quant.FP32: "I32"}[t.scheme]
		header[t.name] = map[string]any{"dtype": dtype, "shape": t.shape, "data_offsets": []int{start, len(data)}}
	}
	text, _ := json.Marshal(header) // which is only numbers and text
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(text)))) + string(text) + string(data)
}
