package webgpu

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
)

// Checking reads the same outputs, and restoring writes the same inputs, many times for each
// point. Over Wi-Fi that would cost far more than the launches, so a piece is sent only if it is new.

// minKeptBytes is about what a network moves in the time of a small launch.
const minKeptBytes = 128 << 10

type pageBuffer struct {
	pageObject
	bytes int64
	// These hold what was last read and written, by piece.
	read    map[piece]readPiece
	written map[piece]*writtenPiece
}

type piece struct {
	offset int64
	bytes  int
}

type readPiece struct {
	checksum [checksumBytes]byte
	data     []byte
}

type writtenPiece struct {
	digest xxh3.Uint128
	// kept is a copy on the GPU, made once the same has been written twice.
	kept *pageBuffer
}

func (d *pageDevice) Allocate(bytes int64) (gpu.Buffer, error) {
	b, err := d.allocate(bytes)
	if err != nil {
		return nil, err
	}
	return b, nil
}

func (d *pageDevice) allocate(bytes int64) (*pageBuffer, error) {
	b := &pageBuffer{d.newObject(), bytes, map[piece]readPiece{}, map[piece]*writtenPiece{}}
	return b, d.Call("allocate", args{"id": b.id, "bytes": bytes}, nil, nil, nil)
}

func (b *pageBuffer) size() int64 { return b.bytes }

func (b *pageBuffer) Release() {
	for _, w := range b.written {
		w.release()
	}
	b.pageObject.Release()
}

func (w *writtenPiece) release() {
	if w != nil && w.kept != nil {
		w.kept.Release()
	}
}

func inPieces(offset int64, data []byte, move func(piece, []byte) error) error {
	for part := range slices.Chunk(data, browser.MaxPayloadBytes) {
		if err := move(piece{offset, len(part)}, part); err != nil {
			return err
		}
		offset += int64(len(part))
	}
	return nil
}

func (b *pageBuffer) Write(offset int64, data []byte) error {
	return inPieces(offset, data, b.writePiece)
}
func (b *pageBuffer) Read(offset int64, into []byte) error {
	return inPieces(offset, into, b.readPiece)
}

func (b *pageBuffer) at(p piece) args { return args{"id": b.id, "offset": p.offset, "bytes": p.bytes} }

func (b *pageBuffer) writePiece(p piece, data []byte) error {
	where := b.at(p)
	if bytes.HasPrefix(data, data[4:]) { // as zeros and guard bands do, it repeats one word
		where["word"] = binary.LittleEndian.Uint32(data)
		return b.d.Send("fill", where, nil)
	}
	if p.bytes < minKeptBytes {
		return b.d.Send("write", where, data)
	}
	last, digest := b.written[p], xxh3.Hash128(data)
	if last == nil || last.digest != digest {
		last.release()
		b.written[p] = &writtenPiece{digest: digest}
		return b.d.Send("write", where, data)
	}
	if last.kept == nil {
		kept, err := b.d.allocate(int64(p.bytes))
		if err != nil {
			return err
		}
		last.kept = kept
		if err := kept.Write(0, data); err != nil {
			return err
		}
	}
	where["from"] = last.kept.id
	return b.d.Send("copy", where, nil)
}

func (b *pageBuffer) readPiece(p piece, into []byte) error {
	if p.bytes < minKeptBytes {
		return b.d.Call("read", b.at(p), nil, nil, into)
	}
	checksum, err := b.d.checksumOf(b, p)
	if err != nil {
		return err
	}
	if last, known := b.read[p]; known && last.checksum == checksum {
		copy(into, last.data)
		return nil
	}
	if err := b.d.Call("read", b.at(p), nil, nil, into); err != nil {
		return err
	}
	b.read[p] = readPiece{checksum, append(b.read[p].data[:0], into...)}
	return nil
}

// checksumSource adds up two hashes of each word and its position. Each is MurmurHash3's last step,
// which is one to one, so a change to one word always shows.
const checksumSource = `
@group(0) @binding(0) var<storage, read> words: array<u32>;
@group(0) @binding(1) var<storage, read> span: vec2<u32>;
@group(0) @binding(2) var<storage, read_write> sums: array<atomic<u32>, 2>;

fn scramble(given: vec2<u32>) -> vec2<u32> {
  var h = (given ^ (given >> vec2(16u))) * 0x85ebca6bu;
  h = (h ^ (h >> vec2(13u))) * 0xc2b2ae35u;
  return h ^ (h >> vec2(16u));
}

@compute @workgroup_size(64)
fn checksum(@builtin(workgroup_id) block: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  var sum = vec2(0u);
  let end = min((block.x + 1u) * 16384u, span.y);
  for (var i = block.x * 16384u + thread; i < end; i += 64u) {
    sum += scramble(vec2(words[span.x + i]) ^ scramble(vec2(2u * i + 1u, 2u * i + 2u)));
  }
  atomicAdd(&sums[0], sum.x);
  atomicAdd(&sums[1], sum.y);
}`

const checksumThreads, checksumBlockWords, checksumBytes = 64, 16384, 8

// A checksummer is made when first needed.
type checksummer struct {
	kernel     gpu.Kernel
	span, sums *pageBuffer
}

func (c *checksummer) prepare(d *pageDevice) (err error) {
	if c.kernel != nil {
		return nil
	}
	for _, b := range []**pageBuffer{&c.span, &c.sums} {
		if *b, err = d.allocate(checksumBytes); err != nil {
			return err
		}
	}
	c.kernel, err = d.Load(compiler.Request{Name: "checksum.wgsl", Text: checksumSource, Entry: "checksum"}, nil)
	return err
}

func (d *pageDevice) checksumOf(b *pageBuffer, p piece) (checksum [checksumBytes]byte, err error) {
	c, words := &d.checksummer, p.bytes/4
	if err := c.prepare(d); err != nil {
		return checksum, err
	}
	span := binary.LittleEndian.AppendUint64(nil, uint64(words)<<32|uint64(p.offset/4))
	launch := gpu.Launch{Grid: [3]int{intmath.CeilDiv(words, checksumBlockWords), 1, 1}, Block: [3]int{checksumThreads, 1, 1}}
	for _, whole := range []*pageBuffer{b, c.span, c.sums} {
		launch.Args = append(launch.Args, gpu.Arg{View: gpu.View{Buffer: whole, Bytes: whole.bytes}})
	}
	if err := cmp.Or(c.span.Write(0, span), c.sums.Write(0, checksum[:]), c.kernel.(*pageKernel).queue(launch)); err != nil {
		return checksum, err
	}
	err = c.sums.Read(0, checksum[:])
	return checksum, err
}
