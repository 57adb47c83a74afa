package s3store

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"iter"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"custody/shared/backend/store"
)

// Evidence implements store.Evidence on a versioned bucket.
type Evidence struct{ bucket }

// NewEvidence returns the evidence in the named bucket.
func NewEvidence(client *s3.Client, name string) *Evidence { return &Evidence{newBucket(client, name)} }

// unversioned is S3's id for an object stored while versioning was off.
const unversioned = "null"

// Put implements store.Evidence.
func (e *Evidence) Put(ctx context.Context, key string, content store.Content, notes store.Notes) (string, error) {
	u := upload{bucket: e.bucket, key: key, content: &source{Content: content}, metadata: metadataOf(notes), resumable: notes.SHA256 != ""}
	version, err := u.run(ctx)
	return cmp.Or(version, unversioned), err
}

// Stat implements store.Evidence.
func (e *Evidence) Stat(ctx context.Context, key, version string) (store.Object, error) {
	out, err := e.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &e.name, Key: &key, VersionId: optional(version)})
	if err != nil {
		return store.Object{}, e.failure("looking up", key, err)
	}
	return store.Object{
		Key: key, Version: cmp.Or(aws.ToString(out.VersionId), version, unversioned),
		Size: aws.ToInt64(out.ContentLength), Notes: notesOf(out.Metadata),
	}, nil
}

// Open implements store.Evidence.
func (e *Evidence) Open(ctx context.Context, object store.Object) (io.ReadCloser, error) {
	if object.Version == "" {
		return nil, e.failure("reading an unnamed version of", object.Key, store.ErrNotFound)
	}
	if object.Size == 0 {
		// No range can ask for nothing.
		return io.NopCloser(bytes.NewReader(nil)), nil
	}
	return pinned{bucket: e.bucket, key: object.Key, version: object.Version, size: object.Size}.open(ctx, nil), nil
}

// Versions implements store.Evidence.
func (e *Evidence) Versions(ctx context.Context, key string) ([]string, error) {
	// A key sorts before every other that it is a prefix of, so a short page will do.
	for listing, err := range e.list(ctx, key, "", 20) {
		if err != nil || listing.Key != key {
			return nil, err
		}
		return listing.Versions, nil
	}
	return nil, nil
}

// List implements store.Evidence.
func (e *Evidence) List(ctx context.Context, prefix, after string) iter.Seq2[store.Listing, error] {
	return e.list(ctx, prefix, after, 1000)
}

// list passes over delete markers: the versions under one are still evidence.
func (e *Evidence) list(ctx context.Context, prefix, after string, pageSize int32) iter.Seq2[store.Listing, error] {
	return func(yield func(store.Listing, error) bool) {
		input := &s3.ListObjectVersionsInput{
			Bucket: &e.name, Prefix: optional(prefix), KeyMarker: optional(after),
			MaxKeys: &pageSize, EncodingType: types.EncodingTypeUrl,
		}
		// One key's versions come newest first, and may span pages.
		var current store.Listing
		flush := func() bool {
			slices.Reverse(current.Versions)
			return current.Key <= after || yield(current, nil)
		}
		for more := true; more; {
			page, err := e.versionPage(ctx, input)
			if err != nil {
				yield(store.Listing{}, e.failure("listing", prefix, err))
				return
			}
			for _, version := range page.Versions {
				if *version.Key != current.Key {
					if !flush() {
						return
					}
					current = store.Listing{Key: *version.Key}
				}
				current.Versions = append(current.Versions, cmp.Or(aws.ToString(version.VersionId), unversioned))
			}
			input.KeyMarker = page.NextKeyMarker
			input.VersionIdMarker = page.NextVersionIdMarker
			more = aws.ToBool(page.IsTruncated)
		}
		flush()
	}
}

// versionPage returns a page with its keys decoded. The SDK's paginator would
// send the encoded marker back as it came, and so skip or repeat keys.
func (e *Evidence) versionPage(ctx context.Context, input *s3.ListObjectVersionsInput) (*s3.ListObjectVersionsOutput, error) {
	page, err := e.client.ListObjectVersions(ctx, input)
	if err != nil {
		return nil, err
	}
	for i, version := range page.Versions {
		key, err := listedKey(version.Key, page.EncodingType)
		if err != nil {
			return nil, err
		}
		page.Versions[i].Key = &key
	}
	marker, err := listedKey(page.NextKeyMarker, page.EncodingType)
	page.NextKeyMarker = &marker
	return page, err
}
