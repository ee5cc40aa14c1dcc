package webgpu

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/sweep"
)

// transferBytes bounds the memory that a copy to or from the host is staged in.
const transferBytes = 16 << 20

type buffer struct {
	d      *device
	handle handle
	bytes  int64
}

func (d *device) Allocate(bytes int64) (gpu.Buffer, error) {
	b, err := d.newBuffer(bytes, usageStorage|usageUniform|usageCopySrc|usageCopyDst)
	if err != nil {
		return nil, err
	}
	return b, nil
}

func (d *device) newBuffer(bytes int64, usage uint64) (*buffer, error) {
	b := &buffer{d: d, bytes: bytes}
	err := d.scoped(sweep.StatusInvalid, func() {
		b.handle = d.DeviceCreateBuffer(d.device, &bufferDescriptor{usage: usage, size: uint64(bytes)})
	})
	if err != nil {
		b.Release()
		return nil, err
	}
	return b, nil
}

func (b *buffer) size() int64 { return b.bytes }

func (b *buffer) Release() {
	if b.handle != 0 {
		b.d.BufferRelease(b.handle)
		b.handle = 0
	}
}

// check is ahead of the library's own, since a bad range is not the point's own failure.
func (b *buffer) check(offset int64, bytes int) error {
	if b.handle == 0 || offset < 0 || offset+int64(bytes) > b.bytes || offset%4 != 0 || bytes%4 != 0 {
		return fmt.Errorf("%d bytes at %d are not whole words of a live buffer of %d", bytes, offset, b.bytes)
	}
	return nil
}

func (b *buffer) Write(offset int64, data []byte) error {
	if err := b.check(offset, len(data)); err != nil {
		return err
	}
	d := b.d
	for piece := range slices.Chunk(data, transferBytes) {
		err := d.scoped(sweep.StatusRuntimeError, func() {
			d.QueueWriteBuffer(d.queue, b.handle, uint64(offset), &piece[0], uint64(len(piece)))
		})
		if err != nil {
			return err
		}
		if err := d.perform(func(handle) {}); err != nil {
			return err
		}
		offset += int64(len(piece))
	}
	return nil
}

func (b *buffer) Read(offset int64, into []byte) error {
	if err := b.check(offset, len(into)); err != nil {
		return err
	}
	for piece := range slices.Chunk(into, transferBytes) {
		if err := b.fetch(offset, piece, func(handle) {}); err != nil {
			return err
		}
		offset += int64(len(piece))
	}
	return nil
}

// fetch reads up to transferBytes, after the commands that first records.
func (b *buffer) fetch(offset int64, into []byte, first func(encoder handle)) (err error) {
	d, bytes := b.d, uint64(len(into))
	if d.staging == nil {
		if d.staging, err = d.newBuffer(transferBytes, usageMapRead|usageCopyDst); err != nil {
			return err
		}
	}
	err = d.perform(func(encoder handle) {
		first(encoder)
		d.CommandEncoderCopyBufferToBuffer(encoder, b.handle, uint64(offset), d.staging.handle, 0, bytes)
	})
	if err != nil {
		return err
	}
	mapped := new(answer)
	err = d.scoped(sweep.StatusRuntimeError, func() {
		d.BufferMapAsync(d.staging.handle, mapRead, 0, bytes, mapped.by(callbacks().mapped))
		d.DevicePoll(d.device, 1, nil)
	})
	if err != nil {
		return err
	}
	if mapped.code != statusSuccess {
		return &fail.Error{Status: sweep.StatusRuntimeError, Reason: "cannot read from the device: " + cleanMessage(mapped.message), NeedsRestart: true}
	}
	copy(into, unsafe.Slice(d.BufferGetConstMappedRange(d.staging.handle, 0, bytes), bytes))
	d.BufferUnmap(d.staging.handle)
	return nil
}
