package tiffdir

import (
	"slices"
	"testing"
)

const tagImageWidth = 256

// page is a little-endian directory of 18 bytes, with a width and the offset of the next.
func page(width, next byte) string {
	return "\x01\x00" + "\x00\x01\x03\x00\x01\x00\x00\x00" + string([]byte{width, 0, 0, 0, next, 0, 0, 0})
}

const header = "II*\x00\x08\x00\x00\x00"

// widths returns the width of each page, and whether their chain ended properly.
func widths(data []byte) (widths []int64, whole bool) {
	file := Open(func(offset, size int64) []byte {
		if offset < 0 || size <= 0 || size > int64(len(data))-offset {
			return nil
		}
		return data[offset:][:size]
	})
	if file == nil {
		return nil, false
	}
	for page, ok := range file.Pages() {
		if !ok {
			return widths, false
		}
		widths = append(widths, page.Number(tagImageWidth, 0))
	}
	return widths, true
}

func TestPages(t *testing.T) {
	for _, c := range []struct {
		name, file string
		widths     []int64
		whole      bool
	}{
		{name: "two", file: header + page(5, 26) + page(7, 0), widths: []int64{5, 7}, whole: true},
		{name: "a loop", file: header + page(5, 26) + page(7, 8), widths: []int64{5, 7}, whole: true},
		{name: "the second lost", file: header + page(5, 26), widths: []int64{5}},
		{name: "no header", file: "XX" + header[2:] + page(5, 0)},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got, whole := widths([]byte(c.file)); !slices.Equal(got, c.widths) || whole != c.whole {
				t.Errorf("got %v, %v", got, whole)
			}
		})
	}
}

func FuzzPages(f *testing.F) {
	f.Add([]byte(header + page(5, 26) + page(7, 0)))
	f.Add([]byte("II+\x00\x08\x00\x00\x00\x10\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00" + page(5, 0)[2:] + page(0, 0)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, _ := widths(data); len(got) > len(data) {
			t.Errorf("%d bytes gave %d pages", len(data), len(got))
		}
	})
}
