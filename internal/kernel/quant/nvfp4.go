package quant

const (
	nvfp4Groups      = 4
	nvfp4GroupValues = 16
	nvfp4Values      = nvfp4Groups * nvfp4GroupValues
	maxE2M1          = 6
)

var e2m1Values = mxfp4Codes()

// PutNVFP4Block stores 64 E2M1 codes with the E4M3 scales of their four groups.
func PutNVFP4Block(data, scales, codes []byte) {
	copy(data, scales[:nvfp4Groups])
	putNibbles(data[nvfp4Groups:], codes[:nvfp4Values], nvfp4GroupValues/2)
}

func packNVFP4(values []float32, data []byte) {
	var scales [nvfp4Groups]byte
	var codes [nvfp4Values]byte
	for g := range scales {
		group := values[g*nvfp4GroupValues:][:nvfp4GroupValues]
		scales[g] = encodeE4M3(absMax(group) / maxE2M1)
		inverse := reciprocal(nvfp4Scale(scales[g]))
		for i, x := range group {
			codes[g*nvfp4GroupValues+i] = nearestMXFP4(scaled(x, inverse))
		}
	}
	PutNVFP4Block(data, scales[:], codes[:])
}

func unpackNVFP4(data []byte, into *Block) {
	for g := range nvfp4Groups {
		into.Groups[g] = Group{Scale: nvfp4Scale(data[g])}
	}
	getNibbles(data[nvfp4Groups:], into.Codes[:nvfp4Values], nvfp4GroupValues/2)
}

// nvfp4Scale reads a scale as ggml does: it has no sign, and E4M3's NaN is zero.
func nvfp4Scale(code byte) float32 {
	switch code {
	case 0x7f:
		return 0
	case 0xff:
		return 480
	}
	return DecodeE4M3(code & 0x7f)
}
