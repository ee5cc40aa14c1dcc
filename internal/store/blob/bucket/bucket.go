package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/warpsweep/warpsweep/internal/store/blob"
)

// Get implements [blob.Store].
func (b *Bucket) Get(ctx context.Context, key string) (io.ReadCloser, error) {
	r, _, err := b.Open(ctx, key)
	return r, err
}

// Open implements [blob.Remote].
func (b *Bucket) Open(ctx context.Context, key string) (io.ReadCloser, blob.Entry, error) {
	object, err := b.object(key)
	if err != nil {
		return nil, blob.Entry{}, err
	}
	out, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: object})
	if err != nil {
		return nil, blob.Entry{}, b.explain(ctx, key, err)
	}
	r := &body{out.Body, func(err error) error { return b.explain(ctx, key, err) }}
	return r, entry(path.Base(key), out.ContentLength, out.LastModified, out.ETag), nil
}

// A body tells a download that broke off or stalled from a blob that is short.
type body struct {
	io.ReadCloser
	explain func(error) error
}

func (b *body) Read(data []byte) (int, error) {
	stalled := time.AfterFunc(answerTimeout, func() { _ = b.Close() })
	defer stalled.Stop()
	n, err := b.ReadCloser.Read(data)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.explain(err)
	}
	return n, err
}

// Stat implements [blob.Store].
func (b *Bucket) Stat(ctx context.Context, key string) (blob.Entry, error) {
	object, err := b.object(key)
	if err != nil {
		return blob.Entry{}, err
	}
	out, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: object})
	if err != nil {
		return blob.Entry{}, b.explain(ctx, key, err)
	}
	return entry(path.Base(key), out.ContentLength, out.LastModified, out.ETag), nil
}

func entry(name string, size *int64, modified *time.Time, etag *string) blob.Entry {
	return blob.Entry{
		Name: name, SizeBytes: aws.ToInt64(size), Modified: aws.ToTime(modified),
		Stamp: fmt.Sprint(aws.ToInt64(size), " ", strings.Trim(aws.ToString(etag), `"`)),
	}
}

// List implements [blob.Store].
func (b *Bucket) List(ctx context.Context, folder string) ([]blob.Entry, error) {
	return b.list(ctx, folder, new("/"))
}

// ListTree implements [blob.Remote].
func (b *Bucket) ListTree(ctx context.Context, folder string) ([]blob.Entry, error) {
	return b.list(ctx, folder, nil)
}

func (b *Bucket) list(ctx context.Context, folder string, delimiter *string) ([]blob.Entry, error) {
	prefix := b.prefix
	if folder != "." {
		object, err := b.object(folder)
		if err != nil {
			return nil, err
		}
		prefix = *object + "/"
	}
	var entries []blob.Entry
	request := &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix, Delimiter: delimiter, MaxKeys: b.pageSize}
	pages := s3.NewListObjectsV2Paginator(b.client, request)
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, b.explain(ctx, strings.TrimPrefix(prefix, b.prefix), err)
		}
		for _, inner := range page.CommonPrefixes {
			name := strings.TrimPrefix(aws.ToString(inner.Prefix), prefix)
			entries = append(entries, blob.Entry{Name: strings.TrimSuffix(name, "/"), IsFolder: true})
		}
		for _, object := range page.Contents {
			name := strings.TrimPrefix(aws.ToString(object.Key), prefix)
			entries = append(entries, entry(name, object.Size, object.LastModified, object.ETag))
		}
	}
	// Web consoles mark a folder with an object of its own name.
	entries = slices.DeleteFunc(entries, func(e blob.Entry) bool { return !fs.ValidPath(e.Name) || e.Name == "." })
	slices.SortFunc(entries, func(a, b blob.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// Delete implements [blob.Store].
func (b *Bucket) Delete(ctx context.Context, key string) error {
	object, err := b.object(key)
	if err != nil {
		return err
	}
	_, err = b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: object})
	err = b.explain(ctx, key, err)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (b *Bucket) object(key string) (*string, error) {
	if key == "." || !fs.ValidPath(key) {
		return nil, fmt.Errorf("%q is not a path inside the store", key)
	}
	return new(b.prefix + key), nil
}
