package spool

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"

	"custody/shared/backend/store"
	"custody/shared/backend/store/folder"
	"custody/shared/evidence"
)

func TestKeepsTheBytesThatItHashed(t *testing.T) {
	for _, size := range []int{
		0, 1, 4096, chunkSize - 1, chunkSize, chunkSize + 1, soloChunks * chunkSize, soloChunks*chunkSize + 1, 40*chunkSize + 5,
	} {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		want := evidence.Digests{
			SHA256: evidence.SumSHA256(data), SHA1: evidence.Digest(fmt.Sprintf("%x", sha1.Sum(data))),
			MD5: evidence.Digest(fmt.Sprintf("%x", md5.Sum(data))), SHA512: evidence.Digest(fmt.Sprintf("%x", sha512.Sum512(data))),
		}
		dir, stored := t.TempDir(), filepath.Join(t.TempDir(), "stored")
		if err := os.WriteFile(stored, data, 0o600); err != nil {
			t.Fatal(err)
		}
		for name, fill := range map[string]func() (*Spool, error){
			"streamed": func() (*Spool, error) {
				return Fill(t.Context(), dir, WithSHA512, io.NopCloser(iotest.HalfReader(bytes.NewReader(data))))
			},
			"written": func() (*Spool, error) {
				s := New(dir, WithSHA512)
				_, err := s.Write(data)
				return s, errors.Join(err, s.Finish())
			},
			"borrowed": func() (*Spool, error) {
				file, _ := folder.OpenFile(stored)
				return Fill(t.Context(), "/no/copy/is/made", WithSHA512, file)
			},
		} {
			s, err := fill()
			if err != nil {
				t.Fatal(err)
			}
			if kept, err := io.ReadAll(store.Stream(s)); err != nil || s.Digests != want || !bytes.Equal(kept, data) {
				t.Errorf("%s, %d bytes: kept %d (%v) with digests %v", name, size, len(kept), err, s.Digests)
			}
			if err := s.Close(); err != nil {
				t.Error(err)
			}
		}
		left, _ := os.ReadDir(dir)
		if _, err := os.Stat(stored); err != nil || len(left) > 0 {
			t.Errorf("%d bytes: %d files were left, and the store's own: %v", size, len(left), err)
		}
	}
}

func TestACutStreamIsAnError(t *testing.T) {
	dir, cut := t.TempDir(), fmt.Errorf("connection closed: %w", io.EOF)
	r := io.MultiReader(bytes.NewReader(make([]byte, 3*chunkSize)), iotest.ErrReader(cut))
	if _, err := Fill(t.Context(), dir, Three, io.NopCloser(r)); !errors.Is(err, cut) {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%d files were left", len(left))
	}
}
