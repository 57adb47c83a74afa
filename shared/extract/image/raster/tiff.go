package raster

import (
	"image"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/image/internal/tiffdir"
)

// Tags of TIFF 6.0.
const (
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
	file := tiffdir.Open(d.load)
	var offsets []int64
	whole := true
	if file != nil {
		for page, ok := range file.Pages() {
			whole = ok
			if ok {
				offsets = append(offsets, page.Offset)
			}
		}
	}
	if len(offsets) == 0 {
		return evidence.Corrupt.Faultf("The picture is damaged or cut short before its first page.")
	}
	err := d.each(len(offsets), func(index int, send sink) error {
		directory, _ := file.At(offsets[index]) // It was read once already.
		page := ifd{directory, d.in}
		return d.pixels(page.Number(tagImageWidth, 0), page.Number(tagImageLength, 0), page.resolution(), send, func() (image.Image, error) {
			return d.decodeTIFF(page)
		})
	})
	if err == nil && !whole {
		return evidence.Partial.Faultf("The picture is damaged or cut short after page %d.", len(offsets))
	}
	return err
}

// load returns size bytes of the file, or nil if they are not all there.
func (d *drawing) load(offset, size int64) []byte {
	if offset < 0 || size <= 0 || size > d.in.Size-offset || size > maxCompressed {
		return nil
	}
	data := make([]byte, size)
	if n, _ := d.in.ReadAt(data, offset); n < len(data) {
		return nil
	}
	return data
}

// An ifd is the Image File Directory of one page.
type ifd struct {
	tiffdir.Directory
	in *extract.Input
}

func (d ifd) resolution() resolution {
	const inch, centimetre = 2, 3
	perUnit := 1.0
	if d.Number(tagResolutionUnit, inch) == centimetre {
		perUnit = 2.54
	}
	rational := func(tag uint16) float64 {
		if value := d.Bytes(tag); len(value) == 8 {
			return perUnit * float64(d.Order.Uint32(value)) / float64(max(d.Order.Uint32(value[4:]), 1))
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
		f.page.Order.PutUint32(header[4:], uint32(f.page.Offset))
		copy(p[:n], header[offset:])
	}
	return n, err
}
