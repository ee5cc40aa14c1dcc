package source

import (
	"hash/fnv"
	"math"
	"math/rand/v2"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

const (
	fillRandom = "random"
	fillIndex  = "index"
	fillBell   = "bell"
	fillScales = "scales"
	fillZeros  = "zero points"
)

// contents says all that there is to say of an argument's values. Each is a
// function of its index, so that any part of an array can be made alone.
type contents struct {
	name        string // which seeds random values
	element     ir.Type
	count, cols int64 // 0 for a scalar, and for an array that is not packed
	file        string
	fill        string // if empty, every element has the same bits
	bits        uint64
	low, high   float64
}

// identity is in every point's id, so it does not rest on the names of fields or the numbers of types.
func (c contents) identity() string {
	t := c.element
	return digestOf(c.name, t.Bytes(), t.IsFloat(), t.IsSigned(), t == ir.BF16, c.count, c.cols, c.file, c.fill, c.bits, c.low, c.high)
}

// generator returns the function that gives an element's bits.
func (c contents) generator(file *dataFile) func(index int64) uint64 {
	t := c.element
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(c.name)) // a hash cannot fail
	seed := hash.Sum64()
	noise := func(index int64) uint64 {
		var source rand.PCG
		source.Seed(seed, uint64(index))
		return source.Uint64()
	}
	bitsOf := t.Bits
	if !t.IsFloat() {
		bitsOf = func(x float64) uint64 { return uint64(int64(math.Floor(x))) }
	}
	switch {
	case file != nil:
		return func(index int64) uint64 { return t.Load(file.data, int(index)) }
	case c.fill == fillIndex:
		return func(index int64) uint64 { return bitsOf(float64(index)) }
	case c.fill == fillRandom:
		// The conversion forbids fusing, which would make the data depend on the machine.
		return func(index int64) uint64 {
			return bitsOf(c.low + float64((c.high-c.low)*(float64(noise(index)>>16)/(1<<48))))
		}
	case c.fill == fillBell:
		return func(index int64) uint64 { return bitsOf(bell(noise(index))) }
	}
	return func(int64) uint64 { return c.bits }
}

// bell sums eight random bytes, which is close to normal, with mean 0 and variance 1.
func bell(noise uint64) float64 {
	const mean, deviation = 8 * 127.5, 209.02
	var sum uint64
	for ; noise != 0; noise >>= 8 {
		sum += noise & 0xff
	}
	return (float64(sum) - mean) / deviation
}

func (c contents) buffer(file *dataFile) *kernel.Buffer {
	switch {
	case file != nil:
		return kernel.BufferOf(file.data).Buffer
	case c.fill == "" && c.bits == 0:
		return &kernel.Buffer{Bytes: c.count * int64(c.element.Bytes())}
	}
	return kernel.Generated(c.element, c.count, c.generator(nil))
}
