// Package metafile reads the text and bitmaps of EMF and WMF drawings, which
// Office files embed as charts, equations and pasted tables.
package metafile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"strconv"

	"golang.org/x/text/encoding"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/image/picture"
	"custody/shared/internal/bufpool"
	"custody/shared/internal/charset"
)

// maxRecord is how much of a record is looked at. Only bitmaps are longer, and they are streamed.
const maxRecord = 64 << 10

const glyphText = "Some of the drawing's text is stored as a font's glyph numbers, and was not read."

// Format returns the metafile reader.
func Format() extract.Format {
	return extract.Format{Name: "metafile", Version: 1, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	if isEMF(in.Head) {
		return evidence.Type{MediaType: "image/emf", Kind: evidence.Image}, true
	}
	return evidence.Type{MediaType: "image/wmf", Kind: evidence.Image}, isWMF(in.Head)
}

// A drawing is one file as it is being read.
type drawing struct {
	in     *extract.Input
	out    extract.Output
	source *bufio.Reader
	// at is the offset of the current record.
	at int64
	// font is the encoding of the last font made, which writers select at once.
	font encoding.Encoding
	// last is the previous run of text, if any was written.
	last    run
	written bool
	// unread says what had to be left out, if anything.
	unread string
	// dual is set when every EMF+ record has a plain twin.
	dual bool
}

func read(in *extract.Input, out extract.Output) error {
	d := &drawing{in: in, out: out, source: bufio.NewReaderSize(in.Stream(), int(min(in.Size, maxRecord))), font: charset.CodePage(1252)}
	parse := d.wmf
	if isEMF(in.Head) {
		parse = d.emf
	}
	if err := parse(); err != nil {
		return err
	}
	if d.unread != "" {
		return evidence.Partial.Faultf("%s", d.unread)
	}
	return nil
}

// peek returns the start of the current record, whose length is size.
func (d *drawing) peek(size int64) []byte {
	record, _ := d.source.Peek(int(min(size, maxRecord)))
	return record
}

func (d *drawing) skip(size int64) {
	_, _ = d.source.Discard(int(size))
	d.at += size
}

func errCutShort() error { return evidence.Corrupt.Faultf("The drawing is damaged or cut short.") }

// decode fills a record's structure, and reports whether data was long enough.
func decode(data []byte, structure any) bool {
	_, err := binary.Decode(data, binary.LittleEndian, structure)
	return err == nil
}

func slice(data []byte, offset, size int64) []byte {
	data = data[min(offset, int64(len(data))):]
	return data[:min(size, int64(len(data)))]
}

// A run is text drawn at one point. Its width is 0 when unknown.
type run struct{ x, y, width, count int64 }

// text joins runs that touch, since a writer may draw a word in pieces.
func (d *drawing) text(r run, text string) {
	if text == "" {
		return
	}
	switch gap := r.x - d.last.x - d.last.width; {
	case !d.written:
	case r.y != d.last.y:
		d.out.WriteString("\n")
	case d.last.width == 0 || 4*max(gap, -gap)*d.last.count > d.last.width:
		d.out.WriteString(" ")
	}
	d.out.WriteString(text)
	d.last = r
	d.written = true
}

// advance sums count character spacings of size bytes each.
func advance(spacings []byte, count, size int64) (width int64) {
	for i := range min(count, int64(len(spacings))/size) {
		width += int64(int16(binary.LittleEndian.Uint16(spacings[i*size:])))
	}
	return width
}

// setFont takes a CharacterSet ([MS-WMF] 2.1.1.5).
func (d *drawing) setFont(characterSet uint8) {
	d.font = charset.CodePage(cmp.Or(charset.FontPage(int(characterSet)), 1252))
}

func (d *drawing) narrow(text []byte) string { return charset.Decode(text, d.font) }

// bitmap reports a DeviceIndependentBitmap ([MS-WMF] 2.2.2.9) that may hold
// text as a BMP file, which is how a scan pasted into a document reaches OCR.
// A pixels of 0 means that they follow the colour table.
func (d *drawing) bitmap(record []byte, size, info, pixels int64) error {
	const fileHeaderSize, bitFields, jpeg, png = 14, 3, 4, 5
	var h struct {
		HeaderSize       uint32
		Width, Height    int32
		Planes, BitCount uint16
		Compression      uint32
		_                [12]byte
		ColorUsed        uint32
	}
	if info == 0 || !decode(slice(record, info, maxRecord), &h) || h.HeaderSize < 40 || h.HeaderSize > 124 ||
		!picture.MayHoldText(int64(h.Width), int64(max(h.Height, -h.Height))) {
		return nil
	}
	infoSize := int64(h.HeaderSize) + 4*int64(h.ColorUsed)
	if h.ColorUsed == 0 && h.BitCount > 0 && h.BitCount <= 8 {
		infoSize += 4 << h.BitCount
	} else if h.Compression == bitFields && h.HeaderSize == 40 {
		infoSize += 12
	}
	if pixels == 0 {
		pixels = info + infoSize
	}
	if pixels >= size || info+infoSize > size {
		return nil
	}
	locator := strconv.FormatInt(d.at, 10)
	child := extract.Child{Locator: locator, Path: "bitmap-" + locator}
	var content io.Reader = io.NewSectionReader(d.in, d.at+pixels, size-pixels)
	if h.Compression != jpeg && h.Compression != png {
		header := binary.LittleEndian.AppendUint64([]byte("BM"), uint64(uint32(fileHeaderSize+infoSize+size-pixels)))
		header = binary.LittleEndian.AppendUint32(header, uint32(fileHeaderSize+infoSize))
		content = io.MultiReader(bytes.NewReader(header), io.NewSectionReader(d.in, d.at+info, infoSize), content)
		child.Path += ".bmp"
		child.Rendition = true
	}
	return d.out.Child(child, func(w io.Writer) error {
		_, err := bufpool.Copy(w, content)
		return err
	})
}
