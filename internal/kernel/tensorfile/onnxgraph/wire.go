package onnxgraph

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxKeptBytes bounds all that is read and not skipped.
const maxKeptBytes = 64 << 20

var (
	errCutShort = errors.New("it is cut short, or is not an ONNX model; fetch it again")
	errDamaged  = errors.New("it is damaged, or is not an ONNX model; a Git LFS pointer needs `git lfs pull`")
)

// A wire reads a protocol buffer from a file, and seeks past whatever is not asked for. It keeps the first error.
type wire struct {
	file     io.ReadSeeker
	buffered *bufio.Reader
	at       int64
	kept     int64
	err      error
}

// A field has a number for its value, or else lies from the wire's place up to end.
type field struct {
	*wire
	number protowire.Number
	kind   protowire.Type
	value  uint64
	end    int64
}

func (w *wire) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// ReadByte implements io.ByteReader.
func (w *wire) ReadByte() (byte, error) {
	w.at++
	return w.buffered.ReadByte()
}

func (w *wire) varint() uint64 {
	value, err := binary.ReadUvarint(w)
	if err != nil {
		w.fail(errCutShort)
	}
	return value
}

func (w *wire) read(bytes int64) []byte {
	w.keep(bytes)
	if w.err != nil {
		return nil
	}
	data := make([]byte, bytes)
	if _, err := io.ReadFull(w.buffered, data); err != nil {
		w.fail(errCutShort)
	}
	w.at += bytes
	return data
}

func (w *wire) keep(bytes int64) {
	w.kept += bytes
	if w.kept > maxKeptBytes {
		w.fail(fmt.Errorf("its graph is over %d MiB without its weights", maxKeptBytes>>20))
	}
}

func (w *wire) skipTo(end int64) {
	var err error
	if ahead := end - w.at; ahead <= int64(w.buffered.Buffered()) {
		_, err = w.buffered.Discard(int(ahead))
	} else {
		_, err = w.file.Seek(end, io.SeekStart)
		w.buffered.Reset(w.file)
	}
	w.at = end
	w.fail(err)
}

// each visits the fields of the message that this one holds.
func (f field) each(visit func(field)) {
	for f.err == nil && f.at < f.end {
		number, kind := protowire.DecodeTag(f.varint())
		inner, length := field{wire: f.wire, number: number, kind: kind}, uint64(0)
		switch kind {
		case protowire.VarintType:
			inner.value = f.varint()
		case protowire.Fixed32Type:
			length = 4
		case protowire.Fixed64Type:
			length = 8
		case protowire.BytesType:
			length = f.varint()
		default:
			f.fail(errDamaged)
		}
		if number < 1 {
			f.fail(errDamaged)
		}
		if f.at > f.end || length > uint64(f.end-f.at) {
			f.fail(errCutShort)
		}
		if f.err != nil {
			return
		}
		inner.end = f.at + int64(length)
		f.keep(8)
		visit(inner)
		if f.err == nil && f.at > inner.end {
			f.fail(errDamaged)
		}
		if f.err == nil {
			f.skipTo(inner.end)
		}
	}
}

// in visits the fields of one number.
func (f field) in(number protowire.Number, visit func(field)) {
	f.each(func(inner field) {
		if inner.number == number {
			visit(inner)
		}
	})
}

func (f field) length() int64 { return f.end - f.at }

func (f field) text() string { return string(f.read(f.length())) }

// integers returns one element of a repeated field, or all if it is packed.
func (f field) integers() (values []int64) {
	if f.kind == protowire.VarintType {
		return []int64{int64(f.value)}
	}
	for f.err == nil && f.at < f.end {
		f.keep(8)
		values = append(values, int64(f.varint()))
	}
	return values
}

// floats is integers for fp32.
func (f field) floats() []float64 { return decode(f.read(f.length()), Float) }

// decode reads raw data of the types that shapes are computed in, and gives nil for any other.
func decode(data []byte, element int64) (values []float64) {
	order := binary.LittleEndian
	size := map[int64]int{Float: 4, int32Type: 4, int64Type: 8, boolType: 1}[element]
	for ; size > 0 && len(data) >= size; data = data[size:] {
		switch element {
		case Float:
			values = append(values, float64(math.Float32frombits(order.Uint32(data))))
		case int32Type:
			values = append(values, float64(int32(order.Uint32(data))))
		case int64Type:
			values = append(values, float64(int64(order.Uint64(data))))
		default:
			values = append(values, float64(data[0]))
		}
	}
	return values
}
