package picture_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"custody/shared/evidence"
	"custody/shared/extract/image/picture"
	"custody/shared/testkit/extracttest"
)

func read(t *testing.T, data []byte) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, picture.Format(), extracttest.Input(t, "test", data))
}

func pack(order binary.ByteOrder, values ...any) (p []byte) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			value = []byte(text)
		}
		p, _ = binary.Append(p, order, value)
	}
	return p
}

func be(values ...any) []byte { return pack(binary.BigEndian, values...) }
func le(values ...any) []byte { return pack(binary.LittleEndian, values...) }

func box(kind string, values ...any) []byte {
	return be(uint32(8+len(be(values...))), kind, be(values...))
}

func heic(width, height uint32, exif []byte) []byte {
	front := func(offset int) []byte {
		return be(box("ftyp", "heic", uint32(0)), box("meta", uint32(0),
			box("iinf", uint32(0), uint16(1), box("infe", uint32(2<<24), uint16(7), uint16(0), "Exif")),
			box("iloc", uint32(1<<24), []uint16{0x4400, 1, 7, 0, 0, 1}, uint32(offset), uint32(10+len(exif))),
			box("iprp", box("ipco", box("ispe", []uint32{0, 8, 8}), box("ispe", []uint32{0, width, height})))))
	}
	return be(front(len(front(0))+8), box("mdat", uint32(6), "Exif\x00\x00", exif))
}

// pictures returns a blank of each type.
func pictures(t testing.TB, width, height int) map[string][]byte {
	all := map[string][]byte{
		"image/webp": le("RIFF", uint32(18), "WEBPVP8L", uint32(5), "\x2f", uint32(width-1|(height-1)<<14), "\x00"),
		"image/heic": heic(uint32(width), uint32(height), nil),
	}
	for mediaType, encode := range map[string]func(io.Writer, image.Image) error{
		"image/png":  png.Encode,
		"image/bmp":  bmp.Encode,
		"image/jpeg": func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) },
		"image/gif":  func(w io.Writer, m image.Image) error { return gif.Encode(w, m, &gif.Options{NumColors: 2}) },
		"image/tiff": func(w io.Writer, m image.Image) error { return tiff.Encode(w, m, nil) },
	} {
		var data bytes.Buffer
		if err := encode(&data, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
			t.Fatal(err)
		}
		all[mediaType] = data.Bytes()
	}
	return all
}

func TestSizeAndOCR(t *testing.T) {
	for size, want := range map[[2]int]evidence.Exception{{32, 20}: "", {900, 2}: "", {400, 20}: evidence.NeedsOCR,
		{150, 200}: evidence.NeedsOCR} {
		for mediaType, data := range pictures(t, size[0], size[1]) {
			got := read(t, data)
			if m := got.Metadata; m.MediaType != mediaType || m.Kind != evidence.Image || m.ImageWidth != int64(size[0]) ||
				m.ImageHeight != int64(size[1]) || got.Exception != want || got.Text != "" {
				t.Errorf("%s %v: %+v", mediaType, size, got)
			}
		}
	}
}

type entry struct {
	Tag, Type    uint16
	Count, Value uint32
}

// exif has its values at fixed offsets, and its directories after them.
func exif() []byte {
	values := be("MM\x00*", uint32(156), "Ada Marsh\x00", "Acme X1\x00", "2020:03:04 05:06:08\x00", "+02:00\x00\x00",
		[]uint32{51, 1, 30, 1, 0, 1}, make([]byte, 6))
	return be(values,
		uint16(2), []entry{{36867, 2, 20, 26}, {36881, 2, 7, 46}},
		uint16(3), []entry{{2, 5, 3, 54}, {3, 2, 2, 'W' << 24}, {4, 5, 3, 54}}, uint64(0),
		uint16(5), []entry{{272, 2, 8, 18}, {306, 2, 20, 26}, {315, 2, 10, 8}, {34665, 4, 1, 84}, {34853, 4, 1, 110}}, uint32(0))
}

const xmp = `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description xmlns:rdf="r"
xmlns:d="http://purl.org/dc/elements/1.1/" d:rights="Acme Ltd">
<d:title><rdf:Alt><rdf:li>Site &amp; gate</rdf:li></rdf:Alt></d:title><d:format>image/jpeg</d:format></rdf:Description></x:xmpmeta>`

func segment(marker byte, values ...any) []byte {
	return be([]byte{0xff, marker}, uint16(2+len(be(values...))), be(values...))
}

func chunk(kind string, values ...any) []byte {
	return be(uint32(len(be(values...))), kind, be(values...), crc32.ChecksumIEEE(be(kind, be(values...))))
}

func insert(data []byte, at int, parts ...[]byte) []byte {
	return slices.Concat(data[:at], slices.Concat(parts...), data[at:])
}

func withEXIF(t testing.TB) [][]byte {
	blank := pictures(t, 8, 8)
	return [][]byte{
		insert(blank["image/jpeg"], 2, segment(0xe1, "Exif\x00\x00", exif())),
		insert(blank["image/png"], 33, chunk("eXIf", exif())),
		le(blank["image/webp"], "EXIF", uint32(len(exif())), exif()),
		heic(8, 8, exif()),
	}
}

func TestEXIF(t *testing.T) {
	for _, data := range withEXIF(t) {
		got := read(t, data)
		if m := got.Metadata; got.Text != "Author: Ada Marsh\nCamera: Acme X1\nGPS: 51.500000, -51.500000\n" || m.Author != "Ada Marsh" ||
			m.Created != time.Date(2020, 3, 4, 3, 6, 8, 0, time.UTC) || m.Modified != time.Date(2020, 3, 4, 5, 6, 8, 0, time.UTC) {
			t.Errorf("%+v", got)
		}
	}
}

func TestZeroPositionIsNone(t *testing.T) {
	zeroed := bytes.Replace(withEXIF(t)[0], be([]uint32{51, 1, 30}), be([]uint32{0, 1, 0}), 1)
	if got := read(t, zeroed).Text; got != "Author: Ada Marsh\nCamera: Acme X1\n" {
		t.Errorf("text %q", got)
	}
}

func captioned(t testing.TB) map[string][]byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	if _, err := io.WriteString(w, "the north wall"); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	blank := pictures(t, 8, 8)
	return map[string][]byte{
		"Copyright: Acme Ltd\nTitle: Site & gate\nDescription: flood\nComment: seen\n": insert(blank["image/jpeg"], 2,
			segment(0xe1, "http://ns.adobe.com/xap/1.0/\x00", xmp),
			segment(0xed, "Photoshop 3.0\x008BIM\x04\x04\x00\x00", uint32(10), "\x1c\x02\x78\x00\x05flood"),
			segment(0xfe, "\x01\x02binary"), segment(0xfe, "seen")),
		"Author: Zoë\nDescription: the north wall\n": insert(blank["image/png"], 33,
			chunk("iTXt", "Author\x00\x00\x00en\x00\x00Zoë"), chunk("tEXt", "date:create\x00now"),
			chunk("zTXt", "Description\x00\x00", packed.Bytes())),
		"Comment: in two parts\n": insert(blank["image/gif"], len(blank["image/gif"])-1, []byte("\x21\xfe\x04in t\x08wo parts\x00")),
	}
}

func TestCaptions(t *testing.T) {
	for want, data := range captioned(t) {
		if got := read(t, data).Text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDamagedMetadata(t *testing.T) {
	const xmpPrefix, iptcPrefix = "http://ns.adobe.com/xap/1.0/\x00", "Photoshop 3.0\x008BIM\x04\x04\x00\x00"
	blank := pictures(t, 8, 8)
	inJPEG := func(marker byte, values ...any) []byte {
		return insert(blank["image/jpeg"], 2, segment(marker, values...))
	}
	inPNG := func(chunk []byte) []byte { return insert(blank["image/png"], 33, chunk) }
	authorAt := func(offset uint32) []byte {
		return bytes.Replace(exif(), be(entry{315, 2, 10, 8}), be(entry{315, 2, 10, offset}), 1)
	}
	for _, c := range []struct {
		name string
		file []byte
		// block is empty if the file is sound, and kept is text that must still come out.
		block, kept string
	}{
		{name: "EXIF without its header", file: inJPEG(0xe1, "Exif\x00\x00", exif()[4:]), block: "EXIF"},
		{name: "EXIF cut short", file: inJPEG(0xe1, "Exif\x00\x00", exif()[:170]), block: "EXIF"},
		{name: "an EXIF value out of reach", file: inJPEG(0xe1, "Exif\x00\x00", authorAt(9000)), block: "EXIF", kept: "Acme X1"},
		{name: "XMP cut short", file: inJPEG(0xe1, xmpPrefix, xmp[:len(xmp)-40]), block: "XMP", kept: "Site & gate"},
		{name: "IPTC cut short", file: inJPEG(0xed, iptcPrefix, uint32(10), "\x1c\x02\x78\x00\x09flood"), block: "IPTC", kept: "flood"},
		{name: "PNG text that does not inflate", file: inPNG(chunk("zTXt", "Comment\x00\x00", "\x78\x9c\xff")), block: "text"},
		{
			name:  "PNG text that was changed",
			file:  bytes.Replace(inPNG(chunk("tEXt", "Title\x00gate")), []byte("gate"), []byte("gale"), 1),
			block: "text",
		},
		{name: "a GIF comment cut short", file: be(blank["image/gif"][:len(blank["image/gif"])-1], "\x21\xfe\x09seen"), block: "comment"},
		{name: "WebP EXIF cut short", file: le(blank["image/webp"], "EXIF", uint32(len(exif())), exif()[:99]), block: "EXIF"},
		{name: "XMP with padding", file: inJPEG(0xe1, xmpPrefix, xmp, "  \x00\xff"), kept: "Site & gate"},
		{name: "EXIF without a link to a next directory", file: inJPEG(0xe1, "Exif\x00\x00", exif()[:len(exif())-4]), kept: "Ada Marsh"},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := evidence.Partial
			if c.block == "" {
				want = ""
			}
			got := read(t, c.file)
			if got.Exception != want || !strings.Contains(got.Detail, c.block) || !strings.Contains(got.Text, c.kept) {
				t.Errorf("got %q, %q: %s", got.Text, got.Exception, got.Detail)
			}
		})
	}
}

// bigTIFF has an icon, a thumbnail and a full page, and then points to last.
func bigTIFF(last uint64) []byte {
	page := func(subfile, side, next uint64) []byte {
		return le(uint64(3), []uint16{254, 4}, []uint64{1, subfile}, []uint16{256, 3}, []uint64{1, side}, []uint16{257, 16},
			[]uint64{1, side}, next)
	}
	return le("II+\x00", uint32(8), uint64(16), page(0, 16, 92), page(1, 8, 168), page(2, 2000, last))
}

func TestPages(t *testing.T) {
	for last, want := range map[uint64]evidence.Exception{0: evidence.NeedsOCR, 92: evidence.NeedsOCR, 5000: evidence.Corrupt} {
		if got := read(t, bigTIFF(last)); got.Metadata.Pages != 2 || got.Metadata.ImageWidth != 16 || got.Exception != want {
			t.Errorf("ending in %d: %+v", last, got)
		}
	}
}

func TestCutShort(t *testing.T) {
	for mediaType, data := range pictures(t, 8, 8) {
		if size := map[bool]int{false: 20, true: 8}[mediaType == "image/gif"]; read(t, data[:size]).Exception != evidence.Corrupt {
			t.Errorf("%s cut to %d bytes is not corrupt", mediaType, size)
		}
	}
}

func FuzzRead(f *testing.F) {
	seeds := append(withEXIF(f), bigTIFF(0), exif(), pictures(f, 2, 2)["image/bmp"])
	for _, data := range captioned(f) {
		seeds = append(seeds, data)
	}
	extracttest.Fuzz(f, picture.Format(), seeds...)
}
