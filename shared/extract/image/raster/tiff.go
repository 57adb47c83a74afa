package raster

import (
	"encoding/binary"
	"image"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// Tags of TIFF 6.0.
const (
	tagNewSubfileType              = 254
	tagImageWidth                  = 256
	tagImageLength                 = 257
	tagBitsPerSample               = 258
	tagCompression                 = 259
	tagPhotometric                 = 262
	tagFillOrder                   = 266
	tagStripOffsets                = 273
	tagSamplesPerPixel             = 277
	tagRowsPerStrip                = 278
	tagStripByteCounts             = 279
	tagXResolution                 = 282
	tagYResolution                 = 283
	tagPlanarConfiguration         = 284
	tagT4Options                   = 292
	tagResolutionUnit              = 296
	tagPredictor                   = 317
	tagColorMap                    = 320
	tagTileWidth                   = 322
	tagTileLength                  = 323
	tagTileOffsets                 = 324
	tagTileByteCounts              = 325
	tagJPEGTables                  = 347
	tagJPEGInterchangeFormat       = 513
	tagJPEGInterchangeFormatLength = 514
)

func (d *drawing) tiff() error {
	pages, whole := directories(d.in)
	if len(pages) == 0 {
		return evidence.Corrupt.Faultf("The picture is damaged or cut short before its first page.")
	}
	err := d.each(len(pages), func(index int, send sink) error {
		page := pages[index].load()
		return d.pixels(page.number(tagImageWidth, 0), page.number(tagImageLength, 0), page.resolution(), send, func() (image.Image, error) {
			return d.decodeTIFF(page)
		})
	})
	if err == nil && !whole {
		return evidence.Corrupt.Faultf("The picture is damaged or cut short after page %d.", len(pages))
	}
	return err
}

// An ifd is an Image File Directory (TIFF 6.0 section 2).
type ifd struct {
	in    *extract.Input
	order binary.ByteOrder
	// word is the size of an offset: 4, or 8 in BigTIFF.
	word, offset int64

	entries []byte
	next    int64
}

// directories returns a file's pages, not yet loaded, and whether their chain
// ended properly. Like the picture reader, it passes over thumbnails and masks.
func directories(in *extract.Input) (pages []ifd, whole bool) {
	const bigTIFF, reducedOrMask, maxDirectories = 43, 1 | 4, 1 << 20
	d := ifd{in: in, order: binary.LittleEndian, word: 4}
	if in.Head[0] == 'M' {
		d.order = binary.BigEndian
	}
	if d.order.Uint16(in.Head[2:]) == bigTIFF {
		d.word = 8
	}
	seen, allReduced := map[int64]bool{0: true}, false
	for d.offset = d.integer(d.read(d.word, d.word)); !seen[d.offset]; {
		loaded := d.load()
		if loaded.entries == nil || len(seen) > maxDirectories {
			return pages, false
		}
		reduced := loaded.number(tagNewSubfileType, 0)&reducedOrMask != 0
		allReduced = allReduced || reduced && len(pages) == 0
		if allReduced || !reduced {
			pages = append(pages, d)
		}
		seen[d.offset], d.offset = true, loaded.next
	}
	return pages, true
}

func (d ifd) load() ifd {
	countSize, entrySize := int64(2), 4+2*d.word
	if d.word == 8 {
		countSize = 8
	}
	if count := d.integer(d.read(d.offset, countSize)); count > 0 && count < 1<<16 {
		d.entries = d.read(d.offset+countSize, count*entrySize)
		d.next = d.integer(d.read(d.offset+countSize+count*entrySize, d.word))
	}
	return d
}

// read returns size bytes of the file, or nil if they are not all there.
func (d ifd) read(offset, size int64) []byte {
	if offset < 0 || size <= 0 || size > d.in.Size-offset {
		return nil
	}
	data := make([]byte, size)
	if n, _ := d.in.ReadAt(data, offset); n < len(data) {
		return nil
	}
	return data
}

func (d ifd) integer(p []byte) int64 {
	switch len(p) {
	case 1:
		return int64(p[0])
	case 2:
		return int64(d.order.Uint16(p))
	case 4:
		return int64(d.order.Uint32(p))
	case 8:
		return int64(d.order.Uint64(p))
	}
	return 0
}

// field returns the bytes of a tag's values, and the size of each.
func (d ifd) field(tag uint16) (values []byte, each int64) {
	const maxCount = 1 << 20
	typeSizes := [...]int64{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8}
	for entry := d.entries; len(entry) > 0; entry = entry[4+2*d.word:] {
		kind, count, inline := int(d.order.Uint16(entry[2:])), d.integer(entry[4:][:d.word]), entry[4+d.word:][:d.word]
		if d.order.Uint16(entry) != tag || kind >= len(typeSizes) || count <= 0 || count > maxCount {
			continue
		}
		each = typeSizes[kind]
		if count*each <= d.word {
			return inline[:count*each], each
		}
		return d.read(d.integer(inline), count*each), each
	}
	return nil, 0
}

// number returns a tag's first value, or its default.
func (d ifd) number(tag uint16, absent int64) int64 {
	if values, each := d.field(tag); len(values) > 0 {
		return d.integer(values[:each])
	}
	return absent
}

func (d ifd) numbers(tag uint16) (numbers []int64) {
	for values, each := d.field(tag); len(values) > 0; values = values[each:] {
		numbers = append(numbers, d.integer(values[:each]))
	}
	return numbers
}

func (d ifd) resolution() resolution {
	const inch, centimetre = 2, 3
	perUnit := 1.0
	if d.number(tagResolutionUnit, inch) == centimetre {
		perUnit = 2.54
	}
	rational := func(tag uint16) float64 {
		if value, _ := d.field(tag); len(value) == 8 {
			return perUnit * float64(d.order.Uint32(value)) / float64(max(d.order.Uint32(value[4:]), 1))
		}
		return 0
	}
	return resolution{rational(tagXResolution), rational(tagYResolution)}
}

// asFirst is the file with its header pointing at one page, for a decoder that
// only reads the first.
type asFirst struct{ page ifd }

func (f asFirst) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.page.in.ReadAt(p, offset)
	if offset < 8 {
		var header [8]byte
		copy(header[:], f.page.in.Head[:4])
		f.page.order.PutUint32(header[4:], uint32(f.page.offset))
		copy(p[:n], header[offset:])
	}
	return n, err
}
