package storetest

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"custody/shared/backend/store"
)

// RunBlobs checks the stores that open returns, an empty one for each subtest.
func RunBlobs(t *testing.T, open func(*testing.T) store.Blobs) {
	t.Run("put replaces and delete removes", func(t *testing.T) {
		s := open(t)
		for _, size := range sizes() {
			must(t, s.Put(t.Context(), "d/a", store.Bytes(noise(size))))
			expect(t, noise(size))(s.Open(t.Context(), "d/a"))
		}
		for range 2 {
			must(t, s.Delete(t.Context(), "d/a"))
		}
		if _, err := s.Open(t.Context(), "d/a"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("a deleted blob gave %v", err)
		}
	})

	t.Run("one of many racing creates wins", func(t *testing.T) {
		s := open(t)
		winners := make(chan int, 8)
		var group sync.WaitGroup
		for i := range cap(winners) {
			group.Go(func() {
				if err := s.Create(t.Context(), "d/a", store.Bytes(noise(i*50_000+1))); err == nil {
					winners <- i
				} else if !errors.Is(err, store.ErrExists) {
					t.Error(err)
				}
			})
		}
		group.Wait()
		if len(winners) != 1 {
			t.Fatalf("%d creates won", len(winners))
		}
		expect(t, noise(<-winners*50_000+1))(s.Open(t.Context(), "d/a"))
	})

	t.Run("a failed write leaves nothing", func(t *testing.T) {
		s := open(t)
		for _, size := range sizes()[1:] {
			if err := s.Create(t.Context(), "d/a", broken{store.Bytes(noise(size))}); err == nil {
				t.Errorf("%d unreadable bytes were stored", size)
			}
		}
		for key, err := range s.Keys(t.Context(), "", "") {
			t.Errorf("listed %q (%v)", key, err)
		}
	})

	t.Run("keys are listed in byte order", func(t *testing.T) {
		s := open(t)
		keys := []string{"d/a-b", "d/a.b", "d/a/1", "d/a/2", "d/a0", "d/b=1/x"}
		for _, key := range append([]string{"c/x", "d2"}, keys...) {
			must(t, s.Create(t.Context(), key, store.Bytes(nil)))
		}
		for _, test := range []struct {
			prefix, after string
			want          []string
		}{{"d/", "", keys}, {"d/", "d/a/1", keys[3:]}, {"d/a", "", keys[:5]}, {"none/", "", nil}} {
			var got []string
			for key, err := range s.Keys(t.Context(), test.prefix, test.after) {
				must(t, err)
				got = append(got, key)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("%q after %q: got %q, want %q", test.prefix, test.after, got, test.want)
			}
		}
	})
}
