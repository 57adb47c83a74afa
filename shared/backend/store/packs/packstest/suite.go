package packstest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"custody/shared/backend/store"
	"custody/shared/backend/store/packs"
	"custody/shared/evidence"
)

// A subject is a packs.Blobs with its parts.
type subject struct {
	*packs.Blobs
	t       *testing.T
	objects packs.Objects
	index   packs.Index
}

// Run checks a packs.Blobs on the parts that open returns, empty ones for each subtest.
// The objects must allow a pack to be overwritten and deleted, which stands for damage.
func Run(t *testing.T, open func(*testing.T) (packs.Objects, packs.Index)) {
	for _, test := range []struct {
		name string
		run  func(subject)
	}{
		{"blobs of every size come back, and are created once", roundTrip},
		{"one of many racing creates wins", racingCreates},
		{"a blob under its own key is read and listed", ownKeys},
		{"damage is named, and put repairs it", repair},
	} {
		t.Run(test.name, func(t *testing.T) {
			objects, index := open(t)
			test.run(subject{packs.New(objects, index), t, objects, index})
		})
	}
}

func keyOf(data []byte) string { return store.BlobKey(evidence.SumSHA256(data)) }

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func (s subject) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s subject) create(data []byte) error {
	return s.Create(s.t.Context(), keyOf(data), store.Bytes(data))
}

func (s subject) expect(data []byte) {
	s.t.Helper()
	got, err := store.ReadAll(s.t.Context(), s, keyOf(data))
	if err != nil || !bytes.Equal(got, data) {
		s.t.Errorf("a blob of %d bytes came back as %d others (%v)", len(data), len(got), err)
	}
}

func roundTrip(s subject) {
	sizes := []int{0, 1, 2, 1000, 1 << 20, 1<<20 + 1}
	var group sync.WaitGroup
	for _, size := range sizes {
		group.Go(func() {
			if err := s.create(noise(size)); err != nil {
				s.t.Error(err)
			}
		})
	}
	group.Wait()
	for _, size := range sizes {
		s.expect(noise(size))
		if err := s.create(noise(size)); !errors.Is(err, store.ErrExists) {
			s.t.Errorf("creating %d bytes again gave %v", size, err)
		}
	}
	if _, err := s.Open(s.t.Context(), keyOf([]byte("absent"))); !errors.Is(err, store.ErrNotFound) {
		s.t.Errorf("an absent blob gave %v", err)
	}
}

func racingCreates(s subject) {
	data := noise(100)
	other := s
	other.Blobs = packs.New(s.objects, s.index)
	var wins atomic.Int64
	var group sync.WaitGroup
	for _, writer := range []subject{s, s, other, other} {
		group.Go(func() {
			err := writer.create(data)
			if err == nil {
				wins.Add(1)
			} else if !errors.Is(err, store.ErrExists) {
				s.t.Error(err)
			}
		})
	}
	group.Wait()
	if wins.Load() != 1 {
		s.t.Errorf("%d creates won", wins.Load())
	}
	s.expect(data)
}

func ownKeys(s subject) {
	ctx := s.t.Context()
	all := []string{"a", "z"}
	for _, key := range all {
		s.must(s.Put(ctx, key, store.Bytes(nil)))
	}
	for i := range 9 {
		data := fmt.Append(nil, "blob ", i)
		// A third are under their own keys, a third are packed, and a third are both.
		if i%3 != 0 {
			s.must(s.objects.Create(ctx, keyOf(data), store.Bytes(data)))
		}
		if i%3 != 1 {
			s.must(s.create(data))
		}
		s.expect(data)
		all = append(all, keyOf(data))
	}
	slices.Sort(all)
	for _, test := range []struct {
		prefix, after string
		want          []string
	}{
		{want: all},
		{prefix: "blobs/", after: all[4], want: all[5:10]},
		{prefix: all[2], want: all[2:3]},
		{prefix: "z", want: all[10:]},
	} {
		var got []string
		for key, err := range s.Keys(ctx, test.prefix, test.after) {
			s.must(err)
			got = append(got, key)
		}
		if !slices.Equal(got, test.want) {
			s.t.Errorf("%q after %q: got %q, want %q", test.prefix, test.after, got, test.want)
		}
	}
}

func repair(s subject) {
	ctx := s.t.Context()
	data := noise(1000)
	s.must(s.create(data))
	for _, damage := range []struct {
		name string
		// keep is how many bytes of the blob stay in its pack, or -1 if the pack goes.
		keep int64
		want error
	}{
		{name: "a pack that ends in the blob", keep: 10, want: store.ErrCutShort},
		{name: "a pack that ends before the blob", keep: 0, want: store.ErrCutShort},
		{name: "a pack that has gone", keep: -1, want: store.ErrNotFound},
	} {
		place, err := s.index.Find(ctx, evidence.SumSHA256(data))
		s.must(err)
		key := packs.Key(place.Pack)
		whole, err := store.ReadAll(ctx, s.objects, key)
		s.must(err)
		s.must(s.objects.Delete(ctx, key))
		if damage.keep >= 0 {
			s.must(s.objects.Put(ctx, key, store.Bytes(whole[:place.Offset+damage.keep])))
		}
		if _, err := store.ReadAll(ctx, s, keyOf(data)); !errors.Is(err, damage.want) {
			s.t.Errorf("%s gave %v", damage.name, err)
		}
		s.must(s.Put(ctx, keyOf(data), store.Bytes(data)))
		s.expect(data)
	}

	large := noise(2 << 20)
	s.must(s.objects.Create(ctx, keyOf(large), store.Bytes([]byte("altered"))))
	s.must(s.Put(ctx, keyOf(large), store.Bytes(large)))
	s.expect(large)
}
