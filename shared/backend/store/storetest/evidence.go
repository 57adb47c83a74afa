package storetest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// RunEvidence checks the stores that open returns, an empty one for each subtest.
func RunEvidence(t *testing.T, open func(*testing.T) store.Evidence) {
	t.Run("every size comes back with its notes", func(t *testing.T) {
		s := open(t)
		for _, size := range sizes() {
			data, key := noise(size), fmt.Sprint("c/", size)
			notes := store.Notes{
				Modified: time.Date(1999, 1, 2, 3, 4, 5, 6e6, time.UTC), Custodian: "Þóra 山田",
				SHA256: evidence.SumSHA256(data), AwaitList: true, OCR: "off",
			}
			version, err := s.Put(t.Context(), key, store.Bytes(data), notes)
			must(t, err)
			object, err := s.Stat(t.Context(), key, "")
			if want := (store.Object{Key: key, Version: version, Size: int64(size), Notes: notes}); err != nil || !reflect.DeepEqual(object, want) {
				t.Fatalf("got %+v (%v), want %+v", object, err, want)
			}
			expect(t, data)(s.Open(t.Context(), object))
		}
	})

	t.Run("a read is pinned to its version", func(t *testing.T) {
		s := open(t)
		var want []string
		for _, text := range []string{"first", "second", "third"} {
			version, err := s.Put(t.Context(), "c/a", store.Bytes([]byte(text)), store.Notes{})
			must(t, err)
			want = append(want, version)
		}
		_, err := s.Put(t.Context(), "c/a2", store.Bytes(nil), store.Notes{})
		must(t, err)
		if got, err := s.Versions(t.Context(), "c/a"); err != nil || !slices.Equal(got, want) {
			t.Errorf("got versions %q (%v), want %q", got, err, want)
		}
		for listing, err := range s.List(t.Context(), "c/", "") {
			if err != nil || listing.Key == "c/a" && !slices.Equal(listing.Versions, want) {
				t.Errorf("listed %q (%v), want %q", listing, err, want)
			}
		}
		first, err := s.Stat(t.Context(), "c/a", want[0])
		must(t, err)
		expect(t, []byte("first"))(s.Open(t.Context(), first))
		if newest, err := s.Stat(t.Context(), "c/a", ""); err != nil || newest.Version != want[2] {
			t.Errorf("the newest is %+v (%v)", newest, err)
		}
	})

	t.Run("awkward keys are listed as they were given", func(t *testing.T) {
		s := open(t)
		keys := []string{"c/100%.txt", "c/A", "c/a b+c", "c/a%20b", "c/back\\slash", "c/new\nline", "c/z/é"}
		for _, key := range append([]string{"b/x", "c2/x"}, keys...) {
			_, err := s.Put(t.Context(), key, store.Bytes([]byte(key)), store.Notes{})
			must(t, err)
		}
		listedAfter := map[string][]string{"": keys, keys[2]: keys[3:], "c/a": keys[2:], "c/b/": keys[4:], "c/z/": keys[6:], "c0": nil}
		for after, want := range listedAfter {
			var got []string
			for listing, err := range s.List(t.Context(), "c/", after) {
				must(t, err)
				got = append(got, listing.Key)
				object, err := s.Stat(t.Context(), listing.Key, listing.Versions[0])
				must(t, err)
				expect(t, []byte(listing.Key))(s.Open(t.Context(), object))
			}
			if !slices.Equal(got, want) {
				t.Errorf("after %q got %q, want %q", after, got, want)
			}
		}
	})

	t.Run("a failed upload leaves no object", func(t *testing.T) {
		s := open(t)
		for _, size := range sizes()[1:] {
			if _, err := s.Put(t.Context(), "c/a", broken{store.Bytes(noise(size))}, store.Notes{}); !errors.Is(err, errSource) {
				t.Errorf("%d bytes: got %v, want the source's error", size, err)
			}
		}
		if versions, err := s.Versions(t.Context(), "c/a"); err != nil || len(versions) > 0 {
			t.Errorf("got versions %q (%v)", versions, err)
		}
		if _, err := s.Stat(t.Context(), "c/a", ""); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("Stat gave %v", err)
		}
	})
}
