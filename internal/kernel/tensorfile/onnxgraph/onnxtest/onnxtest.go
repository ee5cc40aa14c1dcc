// Package onnxtest writes small ONNX models, for tests. Each function returns fields of a graph.
package onnxtest

import (
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

func message(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

func text(number protowire.Number, value string) []byte { return message(number, []byte(value)) }

func integers(number protowire.Number, values ...int64) (fields []byte) {
	for _, value := range values {
		fields = protowire.AppendVarint(protowire.AppendTag(fields, number, protowire.VarintType), uint64(value))
	}
	return fields
}

// Model returns a file with a graph of those fields.
func Model(fields ...[]byte) []byte { return slices.Concat(integers(1, 8), message(7, fields...)) }

// Input takes the form "batch 3 224 224".
func Input(name, dims string) []byte {
	var shape []byte
	for dim := range strings.FieldsSeq(dims) {
		field := text(2, dim)
		if size, err := strconv.ParseInt(dim, 10, 64); err == nil {
			field = integers(1, size)
		}
		shape = append(shape, message(1, field)...)
	}
	return message(11, text(1, name), message(2, message(1, integers(1, 1), message(2, shape))))
}

// Weights are fp32 values in a file that does not exist.
func Weights(name string, shape ...int64) []byte {
	return message(5, integers(1, shape...), integers(2, 1), text(8, name), message(13, text(1, "location"), text(2, "absent.bin")), integers(14, 1))
}

// List is a constant of 64-bit integers.
func List(name string, values ...int64) []byte {
	return message(5, integers(1, int64(len(values))), integers(2, 7), integers(7, values...), text(8, name))
}

// Node takes the form "y = Conv x w strides=2,2", with _ for an input that is left out.
func Node(line string) []byte {
	outputs, call, _ := strings.Cut(line, " = ")
	words := strings.Fields(call)
	node := text(4, words[0])
	for output := range strings.FieldsSeq(outputs) {
		node = append(node, text(2, output)...)
	}
	for _, word := range words[1:] {
		name, list, isAttribute := strings.Cut(word, "=")
		if !isAttribute {
			node = append(node, text(1, strings.TrimPrefix(word, "_"))...)
			continue
		}
		attribute := text(1, name)
		for item := range strings.SplitSeq(list, ",") {
			value, _ := strconv.ParseInt(item, 10, 64) // a mistake shows in the test
			attribute = append(attribute, integers(8, value)...)
		}
		node = append(node, message(5, attribute)...)
	}
	return message(1, node)
}
