package pipeline_test

import (
	"context"
	"io"
	"iter"

	"custody/shared/backend/store"
	"custody/shared/backend/store/packs"
	"custody/shared/evidence"
)

// derived returns the derived store as a process on a stack has it: a packer of its own,
// whose every call to the bucket and the index can fail.
func (p *process) derived() store.Blobs {
	return packs.New(faultyObjects{faultyBlobs{p, p.w.objects}, p.w.objects}, faultyIndex{p, p.w.index})
}

type faultyObjects struct {
	faultyBlobs
	objects packs.Objects
}

func (f faultyObjects) OpenRange(ctx context.Context, key string, offset, size int64) (io.ReadCloser, error) {
	return f.p.open(ctx, key, func() (io.ReadCloser, error) { return f.objects.OpenRange(ctx, key, offset, size) })
}

type faultyIndex struct {
	p *process
	packs.Index
}

func (f faultyIndex) Find(ctx context.Context, blob evidence.Digest) (packs.Place, error) {
	return get(ctx, f.p, "find place", blob, func() (packs.Place, error) { return f.Index.Find(ctx, blob) })
}

// Has lags half of the time, as it may.
func (f faultyIndex) Has(ctx context.Context, blob evidence.Digest) (has bool, err error) {
	err = f.p.do(ctx, "has place", blob, func(c call) (err error) {
		has, err = f.Index.Has(ctx, blob)
		has = has && f.p.w.chance(50, "lag", c.id())
		return err
	})
	return has, err
}

func (f faultyIndex) Add(ctx context.Context, blob evidence.Digest, place packs.Place) error {
	return f.p.do(ctx, "add place", blob, func(call) error { return f.Index.Add(ctx, blob, place) })
}

func (f faultyIndex) Replace(ctx context.Context, blob evidence.Digest, place packs.Place) error {
	return f.p.do(ctx, "replace place", blob, func(call) error { return f.Index.Replace(ctx, blob, place) })
}

func (f faultyIndex) Blobs(ctx context.Context) iter.Seq2[evidence.Digest, error] {
	return list(ctx, f.p, "places", "", f.Index.Blobs(ctx))
}
