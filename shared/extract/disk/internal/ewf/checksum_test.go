package ewf

import (
	"bytes"
	standard "hash/adler32"
	"math/rand/v2"
	"testing"
)

func TestAdler32IsTheStandardOne(t *testing.T) {
	noise := make([]byte, 100)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	// The largest chunk, of the largest byte, comes nearest to overflowing.
	inputs := [][]byte{bytes.Repeat([]byte{0xff}, 16<<20)}
	for length := range noise {
		inputs = append(inputs, noise[:length])
	}
	for _, p := range inputs {
		if got, want := adler32(p), standard.Checksum(p); got != want {
			t.Errorf("%d bytes give %08x, want %08x", len(p), got, want)
		}
	}
}
