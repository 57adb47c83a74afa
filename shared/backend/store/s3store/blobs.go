package s3store

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"custody/shared/backend/store"
)

// Blobs implements store.Blobs. A small blob costs one request to write or read.
type Blobs struct{ bucket }

// NewBlobs returns the blobs in the named bucket.
func NewBlobs(client *s3.Client, name string) *Blobs { return &Blobs{newBucket(client, name)} }

// Put implements store.Blobs.
func (b *Blobs) Put(ctx context.Context, key string, content store.Content) error {
	_, err := upload{bucket: b.bucket, key: key, content: &source{Content: content}}.run(ctx)
	return err
}

// worthAsking is the size from which Create first asks whether the key is taken.
// That saves sending the bytes, and S3 may refuse a write part-way by closing
// the connection, which hides its reason.
const worthAsking = 128 << 10

// Create implements store.Blobs.
func (b *Blobs) Create(ctx context.Context, key string, content store.Content) error {
	if content.Size() >= worthAsking {
		// Whatever else the answer is, the conditional write decides.
		if _, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: &key}); err == nil {
			return b.failure("writing", key, store.ErrExists)
		}
	}
	_, err := upload{bucket: b.bucket, key: key, content: &source{Content: content}, ifNoneMatch: new("*")}.run(ctx)
	return err
}

// Open implements store.Blobs. The first reply gives the size, and the version
// to which any further request is pinned.
func (b *Blobs) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	first, err := b.get(ctx, &s3.GetObjectInput{Key: &key})
	if err != nil {
		return nil, b.failure("reading", key, err)
	}
	if first.ContentLength == nil {
		first.close()
		return nil, b.failure("reading", key, errors.New("the reply gives no length"))
	}
	return b.pin(key, *first.ContentLength, first).open(ctx, first), nil
}

// pin names the bytes that gave a reply.
func (b *Blobs) pin(key string, size int64, first *reply) pinned {
	object := pinned{bucket: b.bucket, key: key, version: aws.ToString(first.VersionId), size: size}
	if object.version == "" || object.version == unversioned {
		object.version = ""
		object.etag = aws.ToString(first.ETag)
	}
	return object
}

// Keys implements store.Blobs.
func (b *Blobs) Keys(ctx context.Context, prefix, after string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{
			Bucket: &b.name, Prefix: optional(prefix), StartAfter: optional(after), EncodingType: types.EncodingTypeUrl,
		})
		for pages.HasMorePages() {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield("", b.failure("listing", prefix, err))
				return
			}
			for _, object := range page.Contents {
				if key, err := listedKey(object.Key, page.EncodingType); !yield(key, err) || err != nil {
					return
				}
			}
		}
	}
}

// Delete implements store.Blobs.
func (b *Blobs) Delete(ctx context.Context, key string) error {
	if _, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: &key}); err != nil {
		return b.failure("deleting", key, err)
	}
	return nil
}
