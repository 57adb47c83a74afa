package packs_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"custody/shared/backend/store"
	"custody/shared/backend/store/memstore"
	"custody/shared/backend/store/packs"
	"custody/shared/backend/store/packs/packstest"
	"custody/shared/backend/store/storetest"
	"custody/shared/evidence"
)

func parts(*testing.T) (packs.Objects, packs.Index) {
	return packstest.Objects{Blobs: new(memstore.Blobs)}, new(packstest.Index)
}

func TestPackedBlobs(t *testing.T) { packstest.Run(t, parts) }

func TestOtherKeys(t *testing.T) {
	storetest.RunBlobs(t, func(t *testing.T) store.Blobs { return packs.New(parts(t)) })
}

func keyOf(text string) string { return store.BlobKey(evidence.SumSHA256([]byte(text))) }

func create(ctx context.Context, blobs store.Blobs, text string) error {
	return blobs.Create(ctx, keyOf(text), strings.NewReader(text))
}

func packsIn(t *testing.T, objects packs.Objects) (all []string) {
	for key, err := range objects.Keys(t.Context(), packs.Key(""), "") {
		data, readErr := store.ReadAll(t.Context(), objects, key)
		if err != nil || readErr != nil {
			t.Fatal(err, readErr)
		}
		all = append(all, string(data))
	}
	return all
}

func TestWhenAPackIsStored(t *testing.T) {
	for _, test := range []struct {
		name        string
		blobs, size int
		gap         time.Duration
		want        int
	}{
		{name: "blobs that come together share one", blobs: 100, want: 1},
		{name: "a pause ends one", blobs: 3, gap: time.Second, want: 3},
		{name: "a steady trickle waits a second at most", blobs: 90, gap: 30 * time.Millisecond, want: 3},
		{name: "many blobs fill several", blobs: 300, want: 3},
		{name: "more bytes than may be held wait their turn", blobs: 80, size: 1 << 20, want: 10},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				objects, index := parts(t)
				blobs := packs.New(objects, index)
				var group sync.WaitGroup
				for i := range test.blobs {
					group.Go(func() {
						text := fmt.Sprintf("%04d", i) + strings.Repeat(" ", max(test.size-4, 0))
						if err := create(t.Context(), blobs, text); err != nil {
							t.Error(err)
						}
					})
					time.Sleep(test.gap)
				}
				group.Wait()
				if got := len(packsIn(t, objects)); got != test.want {
					t.Errorf("got %d packs, want %d", got, test.want)
				}
			})
		})
	}
}

func TestAPackSaysWhatItHoldsAndOutlivesAWriterWhoGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects, index := parts(t)
		blobs := packs.New(objects, index)
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := create(impatient, blobs, "first"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the writer who gave up got %v", err)
		}
		if err := create(t.Context(), blobs, "second"); err != nil {
			t.Fatal(err)
		}
		want := fmt.Sprintf("custody pack 1 2000-01-01T00:00:00.051Z\n%s 5\n%s 6\n\nfirstsecond",
			evidence.SumSHA256([]byte("first")), evidence.SumSHA256([]byte("second")))
		if got := packsIn(t, objects); len(got) != 1 || got[0] != want {
			t.Errorf("the packs are %q, want %q", got, want)
		}
	})
}

type unwritable struct{ packs.Objects }

func (unwritable) Create(context.Context, string, store.Content) error { return errors.New("no room") }

func TestABlobWhosePackWasNotStoredHasNoPlace(t *testing.T) {
	objects, index := parts(t)
	blobs := packs.New(unwritable{objects}, index)
	if create(t.Context(), blobs, "text") == nil || blobs.Put(t.Context(), keyOf("text"), strings.NewReader("text")) == nil {
		t.Error("a write succeeded without its pack")
	}
	for blob := range index.Blobs(t.Context()) {
		t.Errorf("the index has %s", blob)
	}
}
