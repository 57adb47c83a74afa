package metafile_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
	"unicode/utf16"

	"golang.org/x/image/bmp"

	"custody/shared/evidence"
	"custody/shared/extract/image/metafile"
	"custody/shared/testkit/extracttest"
)

func le(values ...any) (p []byte) {
	for _, value := range values {
		p, _ = binary.Append(p, binary.LittleEndian, value)
	}
	return p
}

func record(kind uint32, values ...any) []byte {
	return le(kind, uint32(8+len(le(values...))), le(values...))
}

func emf(records ...[]byte) []byte {
	return le(record(1, []int32{0, 0, 99, 49}, [16]byte{}, []byte(" EMF")), slices.Concat(records...), record(14))
}

// textOut draws characters that are 10 units wide.
func textOut(x, y, options uint32, text string) []byte {
	units := utf16.Encode([]rune(text))
	count := uint32(len(units))
	return record(84, [28]byte{}, []uint32{x, y, count, 76, options}, [16]byte{}, 76+2*count, units,
		slices.Repeat([]uint32{10}, len(units)))
}

func plus(flags uint16) []byte {
	return record(70, uint32(64), []byte("EMF+"), []uint16{0x4001, flags}, []uint32{12, 0},
		[]uint32{0x401c, 48, 36, 0, 0, 4}, [16]byte{}, utf16.Encode([]rune("Plan")))
}

func polyText() []byte {
	text := func(y, at uint32) []byte { return le([]uint32{0, y, 2, at, 0}, [20]byte{}) }
	return record(96, [28]byte{}, uint32(2), text(0, 120), text(9, 122), []byte("abcd"))
}

func plusImage(dataType uint32, data string) []byte {
	return record(70, uint32(0), []byte("EMF+"), []uint32{0x0500<<16 | 0x4008, uint32(40 + len(data)), 0, 0, 1, 400, 400, 0, 0,
		dataType}, []byte(data))
}

// dib is 400 by 20, with 8 bits a pixel and 2 colours.
func dib() []byte {
	return le([]uint32{40, 400, 20, 8<<16 | 1, 0, 0, 0, 0, 2, 0}, []uint32{0, 0xffffff}, make([]byte, 400*20))
}

func wmf() []byte {
	record := func(function uint16, values ...any) []byte {
		return le(uint32(3+len(le(values...))/2), function, le(values...))
	}
	return le([]uint16{1, 9, 0x300}, [12]byte{},
		record(0x521, uint16(5), []byte("Total\x00"), []int16{0, 0}),
		record(0x2fb, [13]byte{}, []byte{204}),
		record(0xa32, []int16{20, 0, 4, 4}, [8]byte{}, []byte("\xc8\xf2\xee\xe3")),
		record(0xf43, [22]byte{}, dib()), record(0))
}

func TestRead(t *testing.T) {
	words := emf(textOut(0, 0, 0, "Reve"), textOut(40, 0, 0, "nue"), textOut(90, 0, 0, "€5m"), textOut(0, 20, 0, "Costs"))
	for name, c := range map[string]struct {
		data      []byte
		text      string
		exception evidence.Exception
		bitmaps   int
	}{
		"runs":      {words, "Revenue €5m\nCosts", "", 0},
		"cut short": {words[:len(words)-20], "Revenue €5m", evidence.Corrupt, 0},
		"glyphs":    {emf(textOut(0, 0, 0x10, "$%&")), "", evidence.Partial, 0},
		"bitmap":    {emf(record(81, [40]byte{}, []uint32{80, 48, 128, 8000}, [16]byte{}, dib())), "", "", 1},
		"EMF+":      {emf(plus(0)), "Plan", "", 0},
		"dual":      {emf(plus(1), textOut(0, 0, 0, "Plan")), "Plan", "", 0},
		"poly-text": {emf(polyText()), "ab\ncd", "", 0},
		"raw EMF+":  {emf(plusImage(0, "pixels")), "", evidence.Partial, 0},
		"WMF":       {wmf(), "Total\nИтог", "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			got := extracttest.Read(t, metafile.Format(), extracttest.Input(t, "test", c.data))
			if got.Text != c.text || got.Exception != c.exception || len(got.Children) != c.bitmaps {
				t.Errorf("text %q, exception %q, %d children", got.Text, got.Exception, len(got.Children))
			}
			for _, child := range got.Children {
				if m, err := bmp.Decode(bytes.NewReader(child.Data)); err != nil || m.Bounds().Dx() != 400 || !child.Rendition {
					t.Errorf("%s is not a BMP rendition: %v", child.Path, err)
				}
			}
		})
	}
}

func TestFilesInComments(t *testing.T) {
	png := "\x89PNG" + string(make([]byte, 100_000))
	data := emf(plusImage(1, png), record(70, uint32(0), []byte("GDIC"), [40]byte{}, []byte("%PDF-1.4")))
	got := extracttest.Read(t, metafile.Format(), extracttest.Input(t, "test", data))
	if len(got.Children) != 2 || string(got.Children[0].Data) != png || string(got.Children[1].Data) != "%PDF-1.4" ||
		got.Exception != "" {
		t.Errorf("%d children, exception %q", len(got.Children), got.Exception)
	}
}

func FuzzRead(f *testing.F) {
	extracttest.Fuzz(f, metafile.Format(), wmf(), emf(plus(0), polyText(), plusImage(1, "file"), textOut(0, 0, 0, "Costs"),
		record(108, [8]byte{}, []uint32{2, 0x300}, [14]byte{}), record(82, [40]byte{}),
		record(81, [40]byte{}, []uint32{80, 48, 128, 8000}, [16]byte{}, dib()[:64])))
}
