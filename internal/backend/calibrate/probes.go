package calibrate

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// These are the lengths of loop bodies: long enough that the loop's own cost is
// about 1%, and short enough for any instruction cache.
const fmasPerTrip, loadsPerTrip = 512, 64

const (
	wordBytes   = 4
	vectorWords = 4
	vectorBytes = vectorWords * wordBytes
)

// A probe is a kernel being built. Whatever varies between launches is an argument, so that each is compiled once.
type probe struct {
	*ir.Builder
	launch kernel.Launch
	thread ir.Value
	out    ir.Address
}

func newProbe(name string, blocks, threads int) *probe {
	p := &probe{Builder: ir.NewBuilder(name), launch: kernel.Launch{Grid: [3]int{blocks, 1, 1}, Block: [3]int{threads, 1, 1}}}
	p.thread, p.out = p.Read(ir.ThreadX), p.output("sink", kernel.Zeros(threads*ir.F64.Bytes()))
	return p
}

func (p *probe) input(name string, arg kernel.Arg) ir.Address {
	p.launch.Args = append(p.launch.Args, arg)
	return p.Input(name)
}

func (p *probe) output(name string, arg kernel.Arg) ir.Address {
	p.launch.Args = append(p.launch.Args, arg)
	return p.Output(name)
}

// hidden passes a number that the compiler cannot see.
func (p *probe) hidden(name string, n int) ir.Value {
	p.launch.Args = append(p.launch.Args, kernel.Arg{Bits: uint64(uint32(n))})
	return p.Param(name, ir.S32)
}

func (p *probe) repeat(trips int, body func()) {
	left := p.Var(p.hidden("trips", trips))
	p.DoWhile(func() ir.Value {
		body()
		p.Set(left, p.Sub(left, ir.Int(1)))
		return p.Compare(left, ir.Greater, ir.Int(0))
	})
}

// finish keeps the compiler from dropping the work that leads to some values. Floats are stored.
// Integers, which must not be negative, decide on a store that never happens, and so costs no traffic.
func (p *probe) finish(results ...ir.Value) *kernel.Launch {
	sum := results[0]
	for _, x := range results[1:] {
		sum = p.Add(sum, x)
	}
	if sum.Type.IsFloat() {
		p.Store(p.Index(p.out, p.thread, sum.Type.Bytes()), sum)
	} else {
		p.Guarded(p.Compare(sum, ir.Equal, p.hidden("never", -1)), func() { p.Store(p.out, sum) })
	}
	p.launch.Program = p.Finish()
	return &p.launch
}

func emptyProbe(blocks, threads int) *kernel.Launch {
	p := newProbe("probe_empty", blocks, threads)
	return p.finish(p.thread)
}

// fmaProbe shares each trip's FMAs among some independent chains.
func fmaProbe(t ir.Type, blocks, threads, chains, trips int) *kernel.Launch {
	p := newProbe("probe_fma", blocks, threads)
	scale := p.Mul(p.Convert(p.hidden("one", 1), t), ir.Float(t, 0.75))
	xs := make([]ir.Value, chains)
	for i := range xs {
		xs[i] = p.Var(p.Convert(p.Add(p.thread, ir.Int(i)), t))
	}
	p.repeat(trips, func() {
		for i := range fmasPerTrip {
			p.Set(xs[i%chains], p.Mad(xs[i%chains], scale, ir.Float(t, 1)))
		}
	})
	return p.finish(xs...)
}

// sharedProbe has each thread load a word that holds its own address, over and over, so no two lanes want one bank.
func sharedProbe(blocks, threads, sharedBytes, trips int) *kernel.Launch {
	p := newProbe("probe_shared", blocks, threads)
	shared := p.Shared(max(sharedBytes, threads*wordBytes))
	own := p.Mul(p.thread, ir.Int(wordBytes))
	p.Store(p.Index(shared, own, 1), p.Add(own, p.hidden("zero", 0)))
	place := p.Var(own)
	p.Barrier()
	p.repeat(trips, func() {
		for range loadsPerTrip {
			p.Set(place, p.Load(p.Index(shared, place, 1), ir.S32))
		}
	})
	return p.finish(place)
}

// sharedVectorProbe does the same with several chains of vectors, since loads of words can
// run out of requests before the banks are busy.
func sharedVectorProbe(blocks, threads, trips int) *kernel.Launch {
	p := newProbe("probe_shared_vectors", blocks, threads)
	shared, zero := p.Shared(threads*vectorBytes), p.hidden("zero", 0)
	own := p.Mul(p.thread, ir.Int(vectorBytes))
	p.Store(p.Index(shared, own, 1), p.Add(own, zero), zero, zero, zero)
	places := make([]ir.Value, busyChains)
	for i := range places {
		places[i] = p.Var(p.Mad(zero, ir.Int(i), own))
	}
	p.Barrier()
	p.repeat(trips, func() {
		for i := range loadsPerTrip {
			place := places[i%busyChains]
			words := p.LoadVector(p.Index(shared, place, 1), ir.S32, vectorBytes/wordBytes)
			p.Set(place, p.Add(p.Add(words[0], words[1]), p.Add(words[2], words[3])))
		}
	})
	return p.finish(places...)
}

// A ring links the lines of a buffer in one random cycle, which no prefetcher can follow.
// Each word holds the index of the same word of the next line.
type ring struct {
	next      []int32
	lineWords int
}

func newRing(bytes, lineBytes int) ring {
	r := ring{next: make([]int32, bytes/lineBytes), lineWords: lineBytes / wordBytes}
	random := rand.New(rand.NewPCG(1, 1))
	for i := 1; i < len(r.next); i++ { // Sattolo's shuffle
		j := random.IntN(i)
		r.next[i], r.next[j] = r.next[j], int32(i)
	}
	return r
}

func (r ring) fill(offset int64, into []byte) {
	for i := 0; i < len(into); i += wordBytes {
		word := (int(offset) + i) / wordBytes
		binary.LittleEndian.PutUint32(into[i:], uint32(int(r.next[word/r.lineWords])*r.lineWords+word%r.lineWords))
	}
}

// chaseProbe follows a ring with one thread for each of a line's first words.
func chaseProbe(r ring, threads, trips int) *kernel.Launch {
	p := newProbe("probe_chase", 1, threads)
	words := p.input("ring", kernel.Arg{Buffer: &kernel.Buffer{Bytes: int64(len(r.next) * r.lineWords * wordBytes), Fill: r.fill}})
	at := p.Var(p.thread)
	p.repeat(trips, func() {
		for range loadsPerTrip {
			p.Set(at, p.Load(p.Index(words, at, wordBytes), ir.S32))
		}
	})
	return p.finish(at)
}

// A stream reads, or copies, some bytes with so many vectors in flight for each thread.
// If it moves more than its footprint, which is then a power of two, it goes round again.
type stream struct {
	bytes, footprint, threads, vectors int
	copies                             bool
}

func (s stream) blocks() int { return s.bytes / (s.threads * s.vectors * vectorBytes) }

func (s stream) probe() *kernel.Launch {
	p := newProbe("probe_stream", s.blocks(), s.threads)
	// Not zeros, which some devices compress and some systems never store.
	noise := func(offset int64, into []byte) {
		random := rand.NewPCG(uint64(offset), 1)
		for i := 0; i < len(into); i += wordBytes {
			binary.LittleEndian.PutUint32(into[i:], uint32(random.Uint64()>>40))
		}
	}
	first := p.Mad(p.Read(ir.BlockX), ir.Int(s.threads*s.vectors), p.thread)
	if s.footprint < s.bytes {
		first = p.And(first, ir.Int(s.footprint/vectorBytes-1))
	}
	from := p.Index(p.input("x", kernel.Arg{Buffer: &kernel.Buffer{Bytes: int64(s.footprint), Fill: noise}}), first, vectorBytes)
	var words []ir.Value
	for i := range s.vectors {
		words = append(words, p.LoadVector(from.Plus(i*s.threads*vectorBytes), ir.S32, vectorWords)...)
	}
	if !s.copies {
		return p.finish(words...)
	}
	to := p.Index(p.output("y", kernel.Zeros(s.footprint)), first, vectorBytes)
	for i := range s.vectors {
		p.Store(to.Plus(i*s.threads*vectorBytes), words[i*vectorWords:][:vectorWords]...)
	}
	p.launch.Program = p.Finish()
	return &p.launch
}
