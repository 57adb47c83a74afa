// Package storetest holds the conformance suites of the store interfaces.
package storetest

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"custody/shared/backend/store"
)

// sizes cover the empty object, one kept inline, one file, and several parts.
func sizes() []int { return []int{0, 1, 300 << 10, 21<<20 + 17} }

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func drain(r io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func expect(t *testing.T, want []byte) func(io.ReadCloser, error) {
	return func(r io.ReadCloser, err error) {
		t.Helper()
		if got, err := drain(r, err); err != nil || !bytes.Equal(got, want) {
			t.Errorf("read %d bytes (%v), want the %d written", len(got), err, len(want))
		}
	}
}

var errSource = errors.New("the source failed")

// broken is content whose second half cannot be read.
type broken struct{ store.Content }

func (b broken) ReadAt(p []byte, off int64) (int, error) {
	if off+int64(len(p)) > b.Size()/2 {
		return 0, errSource
	}
	return b.Content.ReadAt(p, off)
}
