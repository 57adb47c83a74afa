// Package packs keeps small blobs end to end in larger objects, since an object store
// charges for each write whatever its size. An index says where each blob lies.
//
// Only the keys of store.BlobKey are packed. Every other key, and every blob that was
// stored under its own key, is the object store's as it stands.
package packs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"

	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// maxPacked is the size above which a blob is worth an object of its own.
const maxPacked = 1 << 20

// Objects is a store that can read part of an object.
type Objects interface {
	store.Blobs

	// OpenRange is Open for size bytes from offset, and size is not 0. It returns
	// store.ErrCutShort if the object ends before they do.
	OpenRange(ctx context.Context, key string, offset, size int64) (io.ReadCloser, error)
}

// A Place is where a blob lies.
type Place struct {
	// Pack names the pack, whose key is Key(Pack).
	Pack         evidence.Digest
	Offset, Size int64
}

// An Index keeps the place of each packed blob, by its SHA-256.
type Index interface {
	// Find returns a blob's place as the latest completed write left it, or store.ErrNotFound.
	Find(ctx context.Context, blob evidence.Digest) (Place, error)

	// Has is a cheaper Find, which may not yet know of a recent write.
	Has(ctx context.Context, blob evidence.Digest) (bool, error)

	// Add records a blob's place durably, unless it has one. Of several racing calls one
	// wins and the others get store.ErrExists, as may the winner if its reply was lost.
	Add(ctx context.Context, blob evidence.Digest, place Place) error

	// Replace is Add for a blob that may have a place already.
	Replace(ctx context.Context, blob evidence.Digest, place Place) error

	// Remove forgets a blob's place. It succeeds if there is none.
	Remove(ctx context.Context, blob evidence.Digest) error

	// Blobs yields each blob that has a place, in order. An error ends the sequence.
	Blobs(ctx context.Context) iter.Seq2[evidence.Digest, error]
}

// Blobs implements store.Blobs. A blob's key must hold the SHA-256 of its content,
// since calls that race to create one may all store their bytes.
type Blobs struct {
	objects Objects
	index   Index
	packer  *packer
}

// New returns the blobs in objects and index. It makes no request.
func New(objects Objects, index Index) *Blobs {
	return &Blobs{objects: objects, index: index, packer: newPacker(objects)}
}

var blobKey = regexp.MustCompile("^" + store.BlobKey("([0-9a-f]{64})") + "$")

// digestIn returns the SHA-256 in a blob's key, or "" for any other key.
func digestIn(key string) evidence.Digest {
	match := blobKey.FindStringSubmatch(key)
	if match == nil {
		return ""
	}
	return evidence.Digest(match[1])
}

// Create implements store.Blobs. It waits a moment for other blobs to share a pack with.
func (b *Blobs) Create(ctx context.Context, key string, content store.Content) error {
	blob := digestIn(key)
	if blob == "" || content.Size() > maxPacked {
		return b.objects.Create(ctx, key, content)
	}
	// Duplicates are common in a collection, and looking costs a tenth of a write.
	known, err := b.index.Has(ctx, blob)
	if err != nil {
		return err
	}
	if known {
		return fmt.Errorf("writing %q: %w", key, store.ErrExists)
	}
	// The pack before the index: a crash here strands harmless bytes, whereas the other
	// order leaves a place that holds nothing.
	place, err := b.packer.add(ctx, blob, content)
	if err != nil {
		return err
	}
	return b.index.Add(ctx, blob, place)
}

// Put implements store.Blobs. A blob of any size gets a new pack, and the index is pointed
// at that. So a damaged blob is repaired in a store that lets no object be overwritten.
func (b *Blobs) Put(ctx context.Context, key string, content store.Content) error {
	blob := digestIn(key)
	if blob == "" {
		return b.objects.Put(ctx, key, content)
	}
	name, start, err := write(ctx, b.objects, []entry{{blob, content.Size()}}, content)
	if err != nil {
		return err
	}
	return b.index.Replace(ctx, blob, Place{Pack: name, Offset: start, Size: content.Size()})
}

// Open implements store.Blobs.
func (b *Blobs) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	blob := digestIn(key)
	if blob == "" {
		return b.objects.Open(ctx, key)
	}
	place, err := b.index.Find(ctx, blob)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return b.objects.Open(ctx, key)
	case err != nil:
		return nil, err
	case place.Size == 0:
		return io.NopCloser(bytes.NewReader(nil)), nil
	}
	return b.objects.OpenRange(ctx, Key(place.Pack), place.Offset, place.Size)
}

// Delete implements store.Blobs. A packed blob's bytes stay in their pack.
func (b *Blobs) Delete(ctx context.Context, key string) error {
	err := b.objects.Delete(ctx, key)
	blob := digestIn(key)
	if err != nil || blob == "" {
		return err
	}
	return b.index.Remove(ctx, blob)
}

// Keys implements store.Blobs. It lists the packed blobs, and not their packs.
func (b *Blobs) Keys(ctx context.Context, prefix, after string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		nextPacked, stop := iter.Pull2(b.packedKeys(ctx, prefix, after))
		defer stop()
		packed, packedErr, more := nextPacked()
		for key, err := range b.objects.Keys(ctx, prefix, after) {
			for err == nil && packedErr == nil && more && packed <= key {
				if packed != key && !yield(packed, nil) {
					return
				}
				packed, packedErr, more = nextPacked()
			}
			if err != nil || packedErr != nil {
				yield("", errors.Join(err, packedErr))
				return
			}
			if !strings.HasPrefix(key, Key("")) && !yield(key, nil) {
				return
			}
		}
		for more && yield(packed, packedErr) && packedErr == nil {
			packed, packedErr, more = nextPacked()
		}
	}
}

func (b *Blobs) packedKeys(ctx context.Context, prefix, after string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		folder := store.BlobKey("")
		if !strings.HasPrefix(folder, prefix) && !strings.HasPrefix(prefix, folder) {
			return
		}
		for blob, err := range b.index.Blobs(ctx) {
			if err != nil {
				yield("", err)
				return
			}
			key := store.BlobKey(blob)
			if strings.HasPrefix(key, prefix) && key > after && !yield(key, nil) {
				return
			}
		}
	}
}
