package picture

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"custody/shared/evidence"
	"custody/shared/extract/image/internal/tiffdir"
)

// Tags of TIFF 6.0, EXIF 2.32 and Windows.
const (
	tagImageWidth     = 256
	tagImageLength    = 257
	tagDocumentName   = 269
	tagDescription    = 270
	tagMake           = 271
	tagModel          = 272
	tagDateTime       = 306
	tagArtist         = 315
	tagXMP            = 700
	tagCopyright      = 33432
	tagIPTC           = 33723
	tagExifIFD        = 34665
	tagGPSIFD         = 34853
	tagOriginal       = 36867
	tagOffset         = 36880
	tagOffsetOriginal = 36881
	tagUserComment    = 37510
	tagXPTitle        = 40091
	tagOwnerName      = 42032

	gpsLatitudeRef, gpsLongitudeRef = 1, 3
)

func ascii(d tiffdir.Directory, tag uint16) []byte {
	text, _, _ := bytes.Cut(d.Bytes(tag), []byte{0})
	return bytes.TrimSpace(text)
}

// exif reads the first directory of an EXIF block. Any other describes a thumbnail.
func (p *picture) exif(data []byte) {
	if len(data) == 0 {
		return
	}
	block := bytes.NewReader(data)
	file := tiffdir.Open(func(offset, size int64) []byte { return p.loadMetadata("EXIF", block, offset, size) })
	if file == nil {
		p.damaged("EXIF")
		return
	}
	p.describe(p.directory(file, file.First))
}

// directory returns a directory of metadata, which has no fields if offset is 0.
func (p *picture) directory(file *tiffdir.File, offset int64) tiffdir.Directory {
	d, ok := file.At(offset)
	if !ok && offset != 0 {
		p.damaged("EXIF")
	}
	return d
}

// tiff reads a TIFF file's pages.
func (p *picture) tiff() {
	file := tiffdir.Open(func(offset, size int64) []byte { return p.load(p.in, offset, size) })
	if file == nil {
		return
	}
	// Through this view of the file, a value that is out of reach counts as damage.
	described := *file
	described.Load = func(offset, size int64) []byte { return p.loadMetadata("TIFF", p.in, offset, size) }
	for page, ok := range file.Pages() {
		if !ok {
			p.fault = cmp.Or(p.fault, evidence.Corrupt.Faultf("The picture is damaged or cut short after page %d.", p.meta.Pages))
			return
		}
		p.page(page.Number(tagImageWidth, 0), page.Number(tagImageLength, 0))
		page.File = &described
		if page.Offset == file.First {
			p.describe(page)
		} else {
			p.sayBytes(description, ascii(page, tagDescription))
		}
	}
}

func (p *picture) describe(d tiffdir.Directory) {
	exif := p.directory(d.File, d.Number(tagExifIFD, 0))
	for i, label := range []string{title, comment, author, keywords, "Subject"} {
		p.say(label, decodeUTF16(binary.LittleEndian, d.Bytes(tagXPTitle+uint16(i))))
	}
	p.sayBytes(title, ascii(d, tagDocumentName))
	p.sayBytes(description, ascii(d, tagDescription))
	p.sayBytes(author, ascii(d, tagArtist))
	p.sayBytes(copyright, ascii(d, tagCopyright))
	p.sayBytes("Owner", ascii(exif, tagOwnerName))
	// A comment begins with eight bytes that name its encoding.
	if text := exif.Bytes(tagUserComment); bytes.HasPrefix(text, []byte("UNICODE\x00")) {
		p.say(comment, decodeUTF16(d.Order, text[8:]))
	} else if len(text) > 8 {
		p.sayBytes(comment, text[8:])
	}
	maker, model := string(ascii(d, tagMake)), string(ascii(d, tagModel))
	p.sayBytes("Camera", []byte(maker+" "+strings.TrimSpace(strings.TrimPrefix(model, maker))))

	zoned := func(local, zone []byte) string { return string(local) + strings.Trim(string(zone), " :") }
	p.say(created, zoned(ascii(exif, tagOriginal), ascii(exif, tagOffsetOriginal)))
	p.say(modified, zoned(ascii(d, tagDateTime), ascii(exif, tagOffset)))

	gps := p.directory(d.File, d.Number(tagGPSIFD, 0))
	if latitude, ok := coordinate(gps, gpsLatitudeRef); ok {
		// Programs write zeros when they have no position.
		if longitude, ok := coordinate(gps, gpsLongitudeRef); ok && (latitude != 0 || longitude != 0) {
			p.say("GPS", fmt.Sprintf("%.6f, %.6f", latitude, longitude))
		}
	}
	p.iptc(d.Bytes(tagIPTC))
	p.xmp(d.Bytes(tagXMP))
}

// coordinate reads a hemisphere, and the three rationals of the tag after it.
func coordinate(d tiffdir.Directory, ref uint16) (degrees float64, ok bool) {
	parts := d.Bytes(ref + 1)
	if len(parts) != 24 || d.Order.Uint32(parts[4:]) == 0 {
		return 0, false
	}
	for unit := 1.0; len(parts) > 0; parts, unit = parts[8:], unit*60 {
		degrees += float64(d.Order.Uint32(parts)) / float64(max(d.Order.Uint32(parts[4:]), 1)) / unit
	}
	if side := string(ascii(d, ref)); side == "S" || side == "W" {
		degrees = -degrees
	}
	return degrees, true
}

func decodeUTF16(order binary.ByteOrder, data []byte) string {
	endianness := unicode.LittleEndian
	if order == binary.BigEndian {
		endianness = unicode.BigEndian
	}
	// The decoder replaces what is invalid, and so cannot fail. An odd last byte is padding.
	text, _ := unicode.UTF16(endianness, unicode.UseBOM).NewDecoder().Bytes(data[:len(data)&^1])
	return string(text)
}
