package quant

import "math"

// Q4_K and Q5_K begin with two fp16 units, for scales and for minima, and 12 bytes with a 6-bit count of each for eight groups.
// Q5_K then has 32 bytes of fifth bits. Both end in nibbles. Q6_K has nibbles, 64 bytes of high bits, a signed byte
// for each of 16 groups, and their fp16 unit.
const (
	kHeaderBytes = 16
	kGroups      = 8
	kGroupValues = 32

	q6HighAt      = 128
	q6CountsAt    = 192
	q6UnitAt      = 208
	q6GroupValues = 16
	q6Zero        = 32
)

func packQ4K(values []float32, data []byte) {
	codes := packKHeader(values, data, 15)
	putNibbles(data[kHeaderBytes:], codes[:], kGroupValues)
}

func unpackQ4K(data []byte, into *Block) {
	unpackKHeader(data, into)
	getNibbles(data[kHeaderBytes:], into.Codes[:], kGroupValues)
}

func packQ5K(values []float32, data []byte) {
	codes, fifths := packKHeader(values, data, 31), data[kHeaderBytes:][:kGroupValues]
	clear(fifths)
	for i, code := range codes {
		fifths[i%kGroupValues] |= code >> 4 << (i / kGroupValues)
	}
	putNibbles(data[kHeaderBytes+kGroupValues:], codes[:], kGroupValues)
}

func unpackQ5K(data []byte, into *Block) {
	unpackKHeader(data, into)
	getNibbles(data[kHeaderBytes+kGroupValues:], into.Codes[:], kGroupValues)
	for i := range into.Codes {
		into.Codes[i] |= data[kHeaderBytes+i%kGroupValues] >> (i / kGroupValues) & 1 << 4
	}
}

// packKHeader stores the scales and minima, and returns the codes that go with them.
func packKHeader(values []float32, data []byte, top int) (codes [maxBlockValues]byte) {
	const topCount = 63
	var scales, mins [kGroups]float64
	var maxScale, maxMin float64
	for g := range kGroups {
		scales[g], mins[g] = fitWithMin(values[g*kGroupValues:][:kGroupValues], top)
		maxScale, maxMin = max(maxScale, scales[g]), max(maxMin, mins[g])
	}
	scaleUnit, minUnit := storeUnit(data, maxScale/topCount), storeUnit(data[2:], maxMin/topCount)
	counts := data[4:kHeaderBytes]
	for g := range kGroups {
		scale := byte(nearestCode(float64(scales[g]*reciprocal(scaleUnit)), topCount))
		low := byte(nearestCode(float64(mins[g]*reciprocal(minUnit)), topCount))
		if g < 4 {
			counts[g], counts[g+4] = scale, low
		} else {
			counts[g+4] = scale&15 | low<<4
			counts[g-4] |= scale >> 4 << 6
			counts[g] |= low >> 4 << 6
		}
		group := Group{Scale: scaleUnit * float32(scale), Min: minUnit * float32(low)}
		putCodes(codes[g*kGroupValues:], values[g*kGroupValues:][:kGroupValues], group, top)
	}
	return codes
}

func unpackKHeader(data []byte, into *Block) {
	scaleUnit, minUnit, counts := getFP16(data), getFP16(data[2:]), data[4:kHeaderBytes]
	for g := range kGroups {
		scale, low := counts[g]&63, counts[g+4]&63
		if g >= 4 {
			scale, low = counts[g+4]&15|counts[g-4]>>6<<4, counts[g+4]>>4|counts[g]>>6<<4
		}
		into.Groups[g] = Group{Scale: scaleUnit * float32(scale), Min: minUnit * float32(low)}
	}
}

// storeUnit rounds a subnormal unit away from zero. It has so few digits that rounding it down would clip the block.
func storeUnit(data []byte, unit float64) float32 {
	const smallestFP16, smallestNormalFP16 = 0x1p-24, 0x1p-14
	if size := math.Abs(unit); size < smallestNormalFP16 {
		unit = math.Copysign(math.Ceil(size/smallestFP16)*smallestFP16, unit)
	}
	return storeFP16(data, unit)
}

func packQ6K(values []float32, data []byte) {
	var scales [maxBlockValues / q6GroupValues]float64
	var largest float64
	for g := range scales {
		scales[g] = fitAroundZero(values[g*q6GroupValues:][:q6GroupValues], q6Zero)
		if math.Abs(scales[g]) > math.Abs(largest) {
			largest = scales[g]
		}
	}
	unit := storeUnit(data[q6UnitAt:], largest/math.MinInt8)
	var codes [maxBlockValues]byte
	for g, scale := range scales {
		count := nearestCode(float64(scale*reciprocal(unit))-math.MinInt8, math.MaxUint8) + math.MinInt8
		data[q6CountsAt+g] = byte(count)
		group := Group{Scale: unit * float32(count), Zero: q6Zero}
		putCodes(codes[g*q6GroupValues:], values[g*q6GroupValues:][:q6GroupValues], group, 2*q6Zero-1)
	}
	putNibbles(data, codes[:], 64)
	clear(data[q6HighAt:q6CountsAt])
	for i, code := range codes {
		at, shift := q6HighBits(i)
		data[at] |= code >> 4 << shift
	}
}

func unpackQ6K(data []byte, into *Block) {
	unit := getFP16(data[q6UnitAt:])
	for g := range into.Groups {
		into.Groups[g] = Group{Scale: unit * float32(int8(data[q6CountsAt+g])), Zero: q6Zero}
	}
	getNibbles(data, into.Codes[:], 64)
	for i := range into.Codes {
		at, shift := q6HighBits(i)
		into.Codes[i] |= data[at] >> shift & 3 << 4
	}
}

// q6HighBits returns the byte that has the two high bits of code i, and where in it they are.
func q6HighBits(i int) (at, shift int) { return q6HighAt + i/128*32 + i%32, i % 128 / 32 * 2 }
