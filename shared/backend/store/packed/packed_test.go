package packed_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"custody/shared/backend/store"
	"custody/shared/backend/store/packed"
	"custody/shared/backend/store/spool"
	"custody/shared/backend/store/storetest"
	"custody/shared/internal/sqlitedb"
)

func openIn(t *testing.T, dir string) (store.Evidence, store.Blobs) {
	db, err := sqlitedb.Open(filepath.Join(dir, "matter.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	evidence, blobs, err := packed.New(db, dir, dir)
	if err != nil {
		t.Fatal(err)
	}
	return evidence, blobs
}

func TestEvidence(t *testing.T) {
	storetest.RunEvidence(t, func(t *testing.T) store.Evidence { s, _ := openIn(t, t.TempDir()); return s })
}

func TestBlobs(t *testing.T) {
	storetest.RunBlobs(t, func(t *testing.T) store.Blobs { _, s := openIn(t, t.TempDir()); return s })
}

func TestASpooledFileOutlivesItsSpool(t *testing.T) {
	dir := t.TempDir()
	_, blobs := openIn(t, dir)
	want := bytes.Repeat([]byte("spooled "), 100_000)
	content, err := spool.Fill(t.Context(), dir, spool.SHA256, io.NopCloser(bytes.NewReader(want)))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(blobs.Create(t.Context(), "a", content), content.Close()); err != nil {
		t.Fatal(err)
	}
	got, err := store.ReadAll(t.Context(), blobs, "a")
	if left, _ := filepath.Glob(filepath.Join(dir, "spool-*")); err != nil || !bytes.Equal(got, want) || len(left) > 0 {
		t.Errorf("read %d of %d bytes (%v), and %q was left", len(got), len(want), err, left)
	}
}

func TestAPackThatIsCutShortIsNoticed(t *testing.T) {
	dir := t.TempDir()
	evidence, _ := openIn(t, dir)
	put := func(key string) error {
		_, err := evidence.Put(t.Context(), key, store.Bytes(bytes.Repeat([]byte(key), 10_000)), store.Notes{})
		return err
	}
	read := func(key string) ([]byte, error) {
		r, err := evidence.Open(t.Context(), store.Object{Key: key, Version: "1"})
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return io.ReadAll(r)
	}
	err := errors.Join(put("a"), put("b"))
	packs, _ := filepath.Glob(filepath.Join(dir, "evidence", "*", "*.pack"))
	if err != nil || len(packs) != 1 {
		t.Fatalf("the packs are %q (%v)", packs, err)
	}
	if info, err := os.Stat(packs[0]); err != nil || info.Mode()&0o222 != 0 {
		t.Errorf("the pack is not read-only (%v)", err)
	}
	if err := errors.Join(os.Chmod(packs[0], 0o644), os.Truncate(packs[0], 15_000)); err != nil {
		t.Fatal(err)
	}
	if _, err := read("b"); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("reading the object that was cut gave %v", err)
	}
	if err := put("c"); err == nil {
		t.Error("an object was added to the damaged pack")
	}
	if err := put("c"); err != nil {
		t.Errorf("no new pack was begun: %v", err)
	}
	var whole []string
	for listing, err := range evidence.List(t.Context(), "", "") {
		if err != nil {
			t.Fatal(err)
		}
		if len(listing.Versions) == 0 {
			continue
		}
		if got, err := read(listing.Key); err != nil || !bytes.Equal(got, bytes.Repeat([]byte(listing.Key), 10_000)) {
			t.Errorf("%s has %d bytes (%v)", listing.Key, len(got), err)
		}
		whole = append(whole, listing.Key)
	}
	if !slices.Equal(whole, []string{"a", "c"}) {
		t.Errorf("the store lists %q as whole", whole)
	}
}

func TestObjectsThatShareAPackKeepTheirOwnBytes(t *testing.T) {
	dir := t.TempDir()
	_, first := openIn(t, dir)
	_, second := openIn(t, dir)
	content := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, 3000+i*i*30) }
	var group sync.WaitGroup
	// Each is created twice by each of two processes, and one is deleted.
	for i := range 400 {
		group.Go(func() {
			err := []store.Blobs{first, second}[i/200].Create(t.Context(), strconv.Itoa(i%100), store.Bytes(content(i%100)))
			if err != nil && !errors.Is(err, store.ErrExists) {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if err := first.Delete(t.Context(), "50"); err != nil {
		t.Fatal(err)
	}
	for i := range 100 {
		got, err := store.ReadAll(t.Context(), second, strconv.Itoa(i))
		if i == 50 && !errors.Is(err, store.ErrNotFound) || i != 50 && (err != nil || !bytes.Equal(got, content(i))) {
			t.Errorf("object %d has %d bytes (%v)", i, len(got), err)
		}
	}
}

func TestDamageToACompressedPackIsALoss(t *testing.T) {
	for name, damage := range map[string]func(pack []byte) []byte{
		"cut short":          func(pack []byte) []byte { return pack[:len(pack)-1] },
		"a changed header":   func(pack []byte) []byte { pack[0]++; return pack },
		"a changed length":   func(pack []byte) []byte { pack[11] = 0x7f; return pack },
		"a changed byte":     func(pack []byte) []byte { pack[len(pack)-10]++; return pack },
		"a changed checksum": func(pack []byte) []byte { pack[len(pack)-1]++; return pack },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			_, blobs := openIn(t, dir)
			content := bytes.Repeat([]byte("the same words again "), 1000)
			err := blobs.Create(t.Context(), "a", store.Bytes(content))
			packs, _ := filepath.Glob(filepath.Join(dir, "derived", "*", "*.pack"))
			if err != nil || len(packs) != 1 {
				t.Fatalf("the packs are %q (%v)", packs, err)
			}
			pack, err := os.ReadFile(packs[0])
			if err != nil || len(pack) > len(content)/10 {
				t.Fatalf("%d bytes were stored in %d (%v)", len(content), len(pack), err)
			}
			if err := errors.Join(os.Remove(packs[0]), os.WriteFile(packs[0], damage(pack), 0o600)); err != nil {
				t.Fatal(err)
			}
			if _, err := store.ReadAll(t.Context(), blobs, "a"); !store.Lost(err) {
				t.Errorf("reading it gave %v", err)
			}
		})
	}
}
