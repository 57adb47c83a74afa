package decompress_test

import (
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/archive/internal/decompress"
)

// bits packs a string of 0s and 1s, the first into the low bit.
func bits(s string) []byte {
	s = strings.ReplaceAll(s, " ", "")
	packed := make([]byte, (len(s)+7)/8)
	for i := range s {
		packed[i/8] |= (s[i] - '0') << (i % 8)
	}
	return packed
}

func deflate(t testing.TB, data []byte, level int) []byte {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, level)
	if _, err := w.Write(data); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

// Deflate without a match of 258 bytes is also Deflate64.
func TestDeflate64ReadsDeflate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	data := make([]byte, 200_000)
	for i := range data {
		data[i] = byte(random.ExpFloat64() * 6)
	}
	for _, level := range []int{flate.NoCompression, flate.HuffmanOnly, flate.BestCompression} {
		packed := deflate(t, data, level)
		if got, err := io.ReadAll(decompress.Deflate64(bytes.NewReader(packed))); err != nil || !bytes.Equal(got, data) {
			t.Errorf("level %d: %d bytes, %v", level, len(got), err)
		}
		got, err := io.ReadAll(decompress.Deflate64(bytes.NewReader(packed[:len(packed)/2])))
		if !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.HasPrefix(data, got) {
			t.Errorf("level %d, cut short: %d bytes, %v", level, len(got), err)
		}
	}
}

// A fixed block: "a", "b", 65,000 from 1 back (code 285), then 3 from 65,002 back (code 31).
const longMatches = "1 10 10010001 10010010 11000101 1010011110111111 00000 0000001 11111 10010111101111 0000000"

func TestDeflate64LongMatches(t *testing.T) {
	got, err := io.ReadAll(decompress.Deflate64(bytes.NewReader(bits(longMatches))))
	if want := "ab" + strings.Repeat("b", 65_000) + "abb"; err != nil || string(got) != want {
		t.Errorf("%d bytes, %v", len(got), err)
	}
}

// imploded has two trees of 64 six-bit codes, "a", "b", and 5 bytes from 2 back.
func imploded() []byte {
	return append([]byte(strings.Repeat("\x03\xf5\xf5\xf5\xf5", 2)), bits("1 10000110 1 01000110 0 100000 111111 111100")...)
}

func TestImplode(t *testing.T) {
	if got, err := io.ReadAll(decompress.Implode(bytes.NewReader(imploded()), false, false, 7)); err != nil || string(got) != "abababa" {
		t.Errorf("%q, %v", got, err)
	}
}

// shrunk is "a", "b", "ab" and "aba", which is sent as it is made. Then the
// codes are cleared and widened, and a ten-bit "c" follows.
func shrunk() []byte {
	return bits("100001100 010001100 100000001 110000001 000000001 010000000 000000001 100000000 1100011000")
}

func TestShrink(t *testing.T) {
	if got, err := io.ReadAll(decompress.Shrink(bytes.NewReader(shrunk()), 8)); err != nil || string(got) != "abababac" {
		t.Errorf("%q, %v", got, err)
	}
}

func TestWindowLimit(t *testing.T) {
	hugeLZMA := []byte{0x5d, 0, 0, 0, 0x40}
	hugeLZMA2 := []byte{38}
	_, errLZMA := decompress.LZMA(nil, hugeLZMA, -1)
	_, errLZMA2 := decompress.LZMA2(nil, hugeLZMA2, 1<<40)
	zstd, _ := decompress.Zstd(strings.NewReader("\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00a"))
	_, errZstd := io.ReadAll(zstd)
	for _, err := range []error{errLZMA, errLZMA2, errZstd} {
		if fault := evidence.FaultOf(err); fault == nil || fault.Code != evidence.Limit {
			t.Errorf("got %v, want the limit", err)
		}
	}
	small, err := decompress.LZMA2(strings.NewReader("\x01\x00\x01hi\x00"), hugeLZMA2, 2)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(small); err != nil || string(got) != "hi" {
		t.Errorf("a small file with a huge dictionary: %q, %v", got, err)
	}
}

func FuzzCodes(f *testing.F) {
	f.Add(bits(longMatches))
	f.Add(imploded())
	f.Add(shrunk())
	f.Add(deflate(f, []byte("the first, the second and the third of the thirty-three"), flate.HuffmanOnly))
	f.Fuzz(func(_ *testing.T, data []byte) {
		_, _ = io.Copy(io.Discard, decompress.Shrink(bytes.NewReader(data), 1<<20))
		_, _ = io.CopyN(io.Discard, decompress.Deflate64(bytes.NewReader(data)), 1<<20)
		_, _ = io.Copy(io.Discard, decompress.Implode(bytes.NewReader(data), len(data)&1 != 0, len(data)&2 != 0, 1<<20))
	})
}
