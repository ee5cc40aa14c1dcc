package quant

import "encoding/binary"

// These are the blocks that llama.cpp falls back to where a row is no multiple of 256. They are packed to the same bytes as there.

// packWithMin stores a scale and a minimum, and returns the codes. Like ggml, it finds those before it rounds the two.
func packWithMin(values []float32, data []byte, top int32) (codes [ggmlValues]byte) {
	clip := func(x float32) float32 { return min(max(x, -maxFP16), float32(top-1)*maxFP16) }
	low, high := bounds(values)
	low, high = min(clip(low), maxFP16), clip(high)
	scale := (high - low) / float32(top)
	putFP16(data, scale)
	putFP16(data[2:], low)
	inverse := reciprocal(scale)
	for i, x := range values {
		codes[i] = byte(min(top, int32(scaled(clip(x)-low, inverse)+0.5)))
	}
	return codes
}

func packQ41(values []float32, data []byte) {
	codes := packWithMin(values, data, 15)
	putNibbles(data[4:], codes[:], ggmlHalf)
}

func unpackQ41(data []byte, into *Block) {
	into.Groups[0] = Group{Scale: getFP16(data), Min: -getFP16(data[2:])}
	getNibbles(data[4:], into.Codes[:ggmlValues], ggmlHalf)
}

func packQ50(values []float32, data []byte) {
	values, inverse := putBlockScale(data, signedAbsMax(values)/-16, values, 16)
	var codes [ggmlValues]byte
	for i, x := range values {
		codes[i] = byte(min(31, int32(scaled(x, inverse)+16.5)))
	}
	putFiveBits(data[2:], &codes)
}

func unpackQ50(data []byte, into *Block) {
	into.Groups[0] = Group{Scale: getFP16(data), Zero: 16}
	getFiveBits(data[2:], into.Codes[:ggmlValues])
}

func packQ51(values []float32, data []byte) {
	codes := packWithMin(values, data, 31)
	putFiveBits(data[4:], &codes)
}

func unpackQ51(data []byte, into *Block) {
	into.Groups[0] = Group{Scale: getFP16(data), Min: -getFP16(data[2:])}
	getFiveBits(data[4:], into.Codes[:ggmlValues])
}

// putFiveBits stores a word whose bit i is the fifth of code i, and then the nibbles.
func putFiveBits(data []byte, codes *[ggmlValues]byte) {
	var fifths uint32
	for i, code := range codes {
		fifths |= uint32(code>>4) << i
	}
	binary.LittleEndian.PutUint32(data, fifths)
	putNibbles(data[4:], codes[:], ggmlHalf)
}

func getFiveBits(data, codes []byte) {
	getNibbles(data[4:], codes, ggmlHalf)
	fifths := binary.LittleEndian.Uint32(data)
	for i := range codes {
		codes[i] |= byte(fifths>>i&1) << 4
	}
}
