// Package packstest has the parts of a packs.Blobs for tests that run too often for a
// network, and the checks that every pair of parts must pass.
package packstest

import (
	"bytes"
	"context"
	"io"
	"iter"
	"maps"
	"slices"
	"sync"

	"custody/shared/backend/store"
	"custody/shared/backend/store/packs"
	"custody/shared/evidence"
)

// Objects makes a packs.Objects of any store, by reading whole objects.
type Objects struct{ store.Blobs }

// OpenRange implements packs.Objects.
func (o Objects) OpenRange(ctx context.Context, key string, offset, size int64) (io.ReadCloser, error) {
	data, err := store.ReadAll(ctx, o.Blobs, key)
	if err != nil {
		return nil, err
	}
	if offset+size > int64(len(data)) {
		return nil, store.ErrCutShort
	}
	return io.NopCloser(bytes.NewReader(data[offset : offset+size])), nil
}

// An Index is a packs.Index in memory. The zero value is empty.
type Index struct{ places sync.Map }

// Find implements packs.Index.
func (x *Index) Find(_ context.Context, blob evidence.Digest) (packs.Place, error) {
	place, ok := x.places.Load(blob)
	if !ok {
		return packs.Place{}, store.ErrNotFound
	}
	return place.(packs.Place), nil
}

// Has implements packs.Index.
func (x *Index) Has(_ context.Context, blob evidence.Digest) (bool, error) {
	_, ok := x.places.Load(blob)
	return ok, nil
}

// Add implements packs.Index.
func (x *Index) Add(_ context.Context, blob evidence.Digest, place packs.Place) error {
	if _, taken := x.places.LoadOrStore(blob, place); taken {
		return store.ErrExists
	}
	return nil
}

// Replace implements packs.Index.
func (x *Index) Replace(_ context.Context, blob evidence.Digest, place packs.Place) error {
	x.places.Store(blob, place)
	return nil
}

// Remove implements packs.Index.
func (x *Index) Remove(_ context.Context, blob evidence.Digest) error {
	x.places.Delete(blob)
	return nil
}

// Blobs implements packs.Index.
func (x *Index) Blobs(context.Context) iter.Seq2[evidence.Digest, error] {
	return func(yield func(evidence.Digest, error) bool) {
		blobs := map[evidence.Digest]bool{}
		for blob := range x.places.Range {
			blobs[blob.(evidence.Digest)] = true
		}
		for _, blob := range slices.Sorted(maps.Keys(blobs)) {
			if !yield(blob, nil) {
				return
			}
		}
	}
}
