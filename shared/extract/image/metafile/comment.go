package metafile

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"strconv"

	"custody/shared/extract"
	"custody/shared/extract/image/picture"
	"custody/shared/internal/bufpool"
)

// comment reads an EMR_COMMENT ([MS-EMF] 2.3.3), in which programs keep a richer
// form of the drawing: EMF+ records, or the PDF that was pasted on a Macintosh.
func (d *drawing) comment(record []byte, size int64) error {
	const atIdentifier, atRecords, pdfWithin = 12, 16, 256
	switch string(slice(record, atIdentifier, 4)) {
	case "EMF+":
		return d.emfPlus(d.at+atRecords, d.at+size)
	case "GDIC":
		if at := int64(bytes.Index(slice(record, 0, pdfWithin), []byte("%PDF-"))); at >= 0 {
			return d.file("document-", d.at+at, size-at)
		}
	}
	return nil
}

// file reports some of the drawing's own bytes as a child.
func (d *drawing) file(stem string, at, size int64) error {
	locator := strconv.FormatInt(at, 10)
	return d.out.Child(extract.Child{Locator: locator, Path: stem + locator, Size: size}, func(w io.Writer) error {
		_, err := bufpool.Copy(w, io.NewSectionReader(d.in, at, size))
		return err
	})
}

// emfPlus reads the text and image records between two offsets ([MS-EMFPLUS]
// 2.3.4.6, 2.3.4.14, 2.3.5.1). A dual file repeats them as plain EMF, which is read instead.
func (d *drawing) emfPlus(at, end int64) error {
	const header, object, drawString, drawDriverString, headerSize, dual, cmapLookup = 0x4001, 0x4008, 0x401c, 0x4036, 12, 1, 1
	for !d.dual && at+headerSize <= end {
		var h struct {
			Type, Flags    uint16
			Size, DataSize uint32
		}
		if !decode(d.bytesAt(at, headerSize), &h) || h.Size < headerSize {
			return nil
		}
		start, size := at+headerSize, min(int64(h.Size), end-at)-headerSize
		switch h.Type {
		case header:
			d.dual = h.Flags&dual != 0
		case object:
			if err := d.emfPlusImage(h.Flags, start, size); err != nil {
				return err
			}
		case drawString:
			var s struct {
				BrushID, FormatID, Length uint32
				X, Y, Width, Height       float32
			}
			data := d.bytesAt(start, size)
			decode(data, &s)
			d.text(run{y: int64(math.Float32bits(s.Y))}, wide(slice(data, int64(binary.Size(s)), 2*int64(s.Length))))
		case drawDriverString:
			var s struct{ BrushID, Options, MatrixPresent, GlyphCount uint32 }
			data := d.bytesAt(start, size)
			decode(data, &s)
			if s.Options&cmapLookup == 0 {
				d.unread = glyphText
			} else {
				d.text(run{}, wide(slice(data, int64(binary.Size(s)), 2*int64(s.GlyphCount))))
			}
		}
		at += int64(h.Size)
	}
	return nil
}

// emfPlusImage reports an EmfPlusImage (2.2.1.4) that is a file in one piece.
func (d *drawing) emfPlusImage(flags uint16, at, size int64) error {
	const objectTypeImage, continued, metafile, compressed, atMetafile = 5, 0x8000, 2, 1, 16
	if flags>>8&0x7f != objectTypeImage {
		return nil
	}
	var image struct {
		Version, Type                 uint32
		Width, Height                 int32
		Stride, PixelFormat, DataType uint32
	}
	atBitmap := int64(binary.Size(image))
	switch whole := flags&continued == 0 && size > atBitmap && decode(d.bytesAt(at, atBitmap), &image); {
	case whole && image.Type == metafile:
		return d.file("drawing-", at+atMetafile, size-atMetafile)
	case whole && image.DataType == compressed:
		return d.file("bitmap-", at+atBitmap, size-atBitmap)
	case !whole || picture.MayHoldText(int64(image.Width), int64(image.Height)):
		d.unread = "A picture in the drawing is stored as raw or divided EMF+ data, and was not read."
	}
	return nil
}

// bytesAt returns up to maxRecord bytes of the file, which are valid until the next call.
func (d *drawing) bytesAt(at, size int64) []byte {
	size = min(size, maxRecord)
	if buffered := slice(d.peek(int64(d.source.Buffered())), at-d.at, size); int64(len(buffered)) == size {
		return buffered
	}
	data := make([]byte, size)
	n, _ := d.in.ReadAt(data, at)
	return data[:n]
}
