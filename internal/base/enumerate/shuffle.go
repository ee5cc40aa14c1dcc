package enumerate

import (
	"math/bits"
	"math/rand/v2"
)

// A generator gives the same numbers in every build. PCG's output is fixed by
// its definition, but how math/rand reduces and shuffles it is not.
type generator struct{ source *rand.PCG }

func newGenerator(seed int64) generator {
	const stream = 0x9e3779b97f4a7c15
	return generator{rand.NewPCG(uint64(seed), stream)}
}

// below returns a number from 0 to n-1, without bias (Lemire's method).
func (g generator) below(n uint64) uint64 {
	for {
		high, low := bits.Mul64(g.source.Uint64(), n)
		if low >= n || low >= -n%n {
			return high
		}
	}
}

// permutation returns the first count numbers of a Fisher-Yates shuffle of 0 to
// n-1. It needs memory for count numbers, not for n.
func (g generator) permutation(n, count uint64) []uint64 {
	head := make([]uint64, count)
	for i := range head {
		head[i] = uint64(i)
	}
	tail := make(map[uint64]uint64) // the places past count that a swap has changed
	for i := range count {
		other := i + g.below(n-i)
		if other < count {
			head[i], head[other] = head[other], head[i]
			continue
		}
		taken, changed := tail[other]
		if !changed {
			taken = other
		}
		head[i], tail[other] = taken, head[i]
	}
	return head
}

// Choose returns up to count of the numbers below n, in an order that depends only on the seed.
func Choose(n, count int, seed int64) []uint64 {
	return newGenerator(seed).permutation(uint64(n), uint64(min(count, n)))
}
