package quant

const (
	int4Values      = 128
	int4HeaderBytes = 4
	int4Bytes       = int4HeaderBytes + int4Values/2
	int4Top         = 15
)

// PutInt4Block stores one group of a row in AWQ or GPTQ, in 68 bytes: the scale as
// fp16, the zero point in two bytes, and each 32 of the 128 codes placed as in Q4_0.
func PutInt4Block(data []byte, group Group, codes []byte) {
	putFP16(data, group.Scale)
	data[2], data[3] = group.Zero, 0
	putNibbles(data[int4HeaderBytes:], codes[:int4Values], ggmlHalf)
}

func unpackInt4(data []byte, into *Block) {
	into.Groups[0] = Group{Scale: getFP16(data), Zero: data[2]}
	getNibbles(data[int4HeaderBytes:], into.Codes[:int4Values], ggmlHalf)
}

func packAWQ(values []float32, data []byte) { packInt4(values, data, 0) }

// GPTQ's files hold each zero point less one, and its kernels disagree on what a stored 15 means.
func packGPTQ(values []float32, data []byte) { packInt4(values, data, 1) }

// packInt4 rounds to the nearest code. Both methods go on to adjust the weights to sample activations, and there are none here.
func packInt4(values []float32, data []byte, minZero int) {
	low32, high32 := bounds(values)
	low, high := min(float64(low32), 0), max(float64(high32), 0)
	scale := storeUnit(data, max((high-low)/int4Top, high/float64(int4Top-minZero)))
	zero := max(nearestCode(float64(-low*reciprocal(scale)), int4Top), minZero)
	group := Group{Scale: scale, Zero: byte(zero)}
	var codes [int4Values]byte
	putCodes(codes[:], values, group, int4Top)
	PutInt4Block(data, group, codes[:])
}
