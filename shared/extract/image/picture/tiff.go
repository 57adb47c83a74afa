package picture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"

	"custody/shared/evidence"
)

// Tags of TIFF 6.0, EXIF 2.32 and Windows.
const (
	tagNewSubfileType = 254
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

// An ifd is an Image File Directory (TIFF 6.0 section 2).
type ifd struct {
	picture *picture
	file    io.ReaderAt
	order   binary.ByteOrder
	// word is the size of an offset: 4, or 8 in BigTIFF.
	word    int64
	entries []byte
	next    int64
}

// at returns the directory at offset in the same file. It has no entries if it cannot be read.
func (d ifd) at(offset int64) ifd {
	countSize, entrySize := int64(2), 4+2*d.word
	if d.word == 8 {
		countSize = 8
	}
	d.entries, d.next = nil, 0
	if offset == 0 {
		return d
	}
	count := number(d.order, d.picture.load(d.file, offset, countSize))
	if count > 0 && count < 1<<16 {
		d.entries = d.picture.load(d.file, offset+countSize, count*entrySize)
		d.next = number(d.order, d.picture.load(d.file, offset+countSize+count*entrySize, d.word))
	}
	return d
}

func (d ifd) value(tag uint16) []byte {
	typeSizes := [...]int64{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8}
	for entry := d.entries; len(entry) > 0; entry = entry[4+2*d.word:] {
		kind := int(d.order.Uint16(entry[2:]))
		if d.order.Uint16(entry) != tag || kind >= len(typeSizes) {
			continue
		}
		size, field := number(d.order, entry[4:][:d.word])*typeSizes[kind], entry[4+d.word:][:d.word]
		if size >= 0 && size <= d.word {
			return field[:size]
		}
		return d.picture.load(d.file, number(d.order, field), size)
	}
	return nil
}

func (d ifd) number(tag uint16) int64 { return number(d.order, d.value(tag)) }

func (d ifd) ascii(tag uint16) []byte {
	text, _, _ := bytes.Cut(d.value(tag), []byte{0})
	return bytes.TrimSpace(text)
}

func (p *picture) exif(data []byte) { p.tiff(bytes.NewReader(data), false) }

// tiff reads a TIFF file's chain of pages, or only the first directory of an EXIF block.
func (p *picture) tiff(file io.ReaderAt, isFile bool) {
	const bigTIFF, reducedOrMask = 43, 1 | 4
	d := ifd{picture: p, file: file, order: binary.LittleEndian, word: 4}
	header := p.load(file, 0, 4)
	if header == nil {
		return
	}
	if header[0] == 'M' {
		d.order = binary.BigEndian
	}
	if d.order.Uint16(header[2:]) == bigTIFF {
		d.word = 8
	}
	first := d.at(number(d.order, p.load(file, d.word, d.word)))
	p.describe(first)
	if !isFile {
		return
	}
	seen := map[int64]bool{}
	for d = first; ; {
		// Fax programs mark every page as reduced, but then they all are.
		if d.number(tagNewSubfileType)&reducedOrMask == 0 || first.number(tagNewSubfileType)&reducedOrMask != 0 {
			p.page(d.number(tagImageWidth), d.number(tagImageLength))
		}
		if d.next == 0 || seen[d.next] {
			return
		}
		seen[d.next] = true
		d = d.at(d.next)
		if d.entries == nil && p.fault == nil {
			p.fault = evidence.Corrupt.Faultf("The picture is damaged or cut short after page %d.", p.meta.Pages)
		}
		p.sayBytes(description, d.ascii(tagDescription))
	}
}

func (p *picture) describe(d ifd) {
	exif := d.at(d.number(tagExifIFD))
	for i, label := range []string{title, comment, author, keywords, "Subject"} {
		p.say(label, decodeUTF16(binary.LittleEndian, d.value(tagXPTitle+uint16(i))))
	}
	p.sayBytes(title, d.ascii(tagDocumentName))
	p.sayBytes(description, d.ascii(tagDescription))
	p.sayBytes(author, d.ascii(tagArtist))
	p.sayBytes(copyright, d.ascii(tagCopyright))
	p.sayBytes("Owner", exif.ascii(tagOwnerName))
	// A comment begins with eight bytes that name its encoding.
	if text := exif.value(tagUserComment); bytes.HasPrefix(text, []byte("UNICODE\x00")) {
		p.say(comment, decodeUTF16(d.order, text[8:]))
	} else if len(text) > 8 {
		p.sayBytes(comment, text[8:])
	}
	maker, model := string(d.ascii(tagMake)), string(d.ascii(tagModel))
	p.sayBytes("Camera", []byte(maker+" "+strings.TrimSpace(strings.TrimPrefix(model, maker))))

	zoned := func(local, zone []byte) string { return string(local) + strings.Trim(string(zone), " :") }
	p.say(created, zoned(exif.ascii(tagOriginal), exif.ascii(tagOffsetOriginal)))
	p.say(modified, zoned(d.ascii(tagDateTime), exif.ascii(tagOffset)))

	gps := d.at(d.number(tagGPSIFD))
	if latitude, ok := gps.degrees(gpsLatitudeRef); ok {
		// Programs write zeros when they have no position.
		if longitude, ok := gps.degrees(gpsLongitudeRef); ok && (latitude != 0 || longitude != 0) {
			p.say("GPS", fmt.Sprintf("%.6f, %.6f", latitude, longitude))
		}
	}
	p.iptc(d.value(tagIPTC))
	p.xmp(d.value(tagXMP))
}

// degrees reads a hemisphere, and the three rationals of the tag after it.
func (d ifd) degrees(ref uint16) (degrees float64, ok bool) {
	parts := d.value(ref + 1)
	if len(parts) != 24 || d.order.Uint32(parts[4:]) == 0 {
		return 0, false
	}
	for unit := 1.0; len(parts) > 0; parts, unit = parts[8:], unit*60 {
		degrees += float64(d.order.Uint32(parts)) / float64(max(d.order.Uint32(parts[4:]), 1)) / unit
	}
	if side := string(d.ascii(ref)); side == "S" || side == "W" {
		degrees = -degrees
	}
	return degrees, true
}

func decodeUTF16(order binary.ByteOrder, data []byte) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
