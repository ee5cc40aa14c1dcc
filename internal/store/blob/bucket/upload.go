package bucket

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"io"
	"net/http"
	"path"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/warpsweep/warpsweep/internal/store/blob"
)

const (
	// S3 answers 409 when conditional writes to one key overlap, and asks for the whole upload again.
	conflictAttempts = 5
	conflictPause    = 50 * time.Millisecond
)

// PutIfAbsent implements [blob.Store].
func (b *Bucket) PutIfAbsent(ctx context.Context, key string, data []byte) (bool, error) {
	_, stored, err := b.Create(ctx, key, data)
	return stored, err
}

// Create implements [blob.Remote].
func (b *Bucket) Create(ctx context.Context, key string, data []byte) (blob.Entry, bool, error) {
	// A request costs less than sending a large blob only to have it turned down.
	if len(data) > b.partBytes {
		if _, err := b.Stat(ctx, key); err == nil {
			return blob.Entry{}, false, nil
		}
	}
	for attempt := 1; ; attempt++ {
		stored, err := b.upload(ctx, key, new("*"), func(w io.Writer) error {
			_, err := w.Write(data)
			return err
		})
		switch status := statusOf(err); {
		case status == http.StatusPreconditionFailed:
			return blob.Entry{}, false, nil
		case status != http.StatusConflict || attempt == conflictAttempts:
			return stored, err == nil, err
		}
		time.Sleep(conflictPause << attempt)
	}
}

// Replace implements [blob.Store].
func (b *Bucket) Replace(ctx context.Context, key string, write func(io.Writer) error) error {
	_, err := b.Put(ctx, key, write)
	return err
}

// Put implements [blob.Remote].
func (b *Bucket) Put(ctx context.Context, key string, write func(io.Writer) error) (blob.Entry, error) {
	return b.upload(ctx, key, nil, write)
}

func (b *Bucket) upload(ctx context.Context, key string, ifNoneMatch *string, write func(io.Writer) error) (blob.Entry, error) {
	object, err := b.object(key)
	if err != nil {
		return blob.Entry{}, err
	}
	u := &upload{Bucket: b, ctx: ctx, key: key, object: object}
	var etag *string
	err = write(u)
	if err == nil {
		etag, err = u.complete(ifNoneMatch)
		err = b.explain(ctx, key, err)
	}
	if err != nil {
		u.abort()
		return blob.Entry{}, err
	}
	return entry(path.Base(key), &u.sizeBytes, new(time.Now()), etag), nil
}

// An upload is one request, unless it outgrows a part.
type upload struct {
	*Bucket
	ctx     context.Context
	key     string
	object  *string
	waiting []byte
	id      *string // once there are parts
	parts   []types.CompletedPart

	sizeBytes int64
}

func (u *upload) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if len(u.waiting) == u.partBytes {
			if err := u.sendPart(); err != nil {
				return len(data) - len(rest), u.explain(u.ctx, u.key, err)
			}
		}
		fits := min(len(rest), u.partBytes-len(u.waiting))
		u.waiting, rest = append(u.waiting, rest[:fits]...), rest[fits:]
	}
	u.sizeBytes += int64(len(data))
	return len(data), nil
}

func (u *upload) sendPart() error {
	if u.id == nil {
		created, err := u.client.CreateMultipartUpload(u.ctx, &s3.CreateMultipartUploadInput{Bucket: &u.name, Key: u.object})
		if err != nil {
			return err
		}
		u.id = created.UploadId
	}
	number := new(int32(len(u.parts) + 1))
	sent, err := u.client.UploadPart(u.ctx, &s3.UploadPartInput{
		Bucket: &u.name, Key: u.object, UploadId: u.id, PartNumber: number, Body: bytes.NewReader(u.waiting), ContentMD5: u.md5(),
	})
	if err != nil {
		return err
	}
	u.parts, u.waiting = append(u.parts, types.CompletedPart{ETag: sent.ETag, PartNumber: number}), u.waiting[:0]
	return nil
}

func (u *upload) complete(ifNoneMatch *string) (etag *string, err error) {
	if u.id == nil {
		out, err := u.client.PutObject(u.ctx, &s3.PutObjectInput{
			Bucket: &u.name, Key: u.object, Body: bytes.NewReader(u.waiting), ContentMD5: u.md5(), IfNoneMatch: ifNoneMatch,
		})
		if err != nil {
			return nil, err
		}
		return out.ETag, nil
	}
	if err := u.sendPart(); err != nil {
		return nil, err
	}
	out, err := u.client.CompleteMultipartUpload(u.ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &u.name, Key: u.object, UploadId: u.id, IfNoneMatch: ifNoneMatch,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: u.parts},
	})
	if err != nil {
		return nil, err
	}
	return out.ETag, nil
}

// abort frees the parts, as far as it can: they are invisible, but paid for.
func (u *upload) abort() {
	if u.id == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), 10*time.Second)
	defer cancel()
	_, _ = u.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &u.name, Key: u.object, UploadId: u.id})
}

func (u *upload) md5() *string {
	sum := md5.Sum(u.waiting)
	return new(base64.StdEncoding.EncodeToString(sum[:]))
}
