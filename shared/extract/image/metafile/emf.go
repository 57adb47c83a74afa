package metafile

import (
	"encoding/binary"

	"custody/shared/internal/charset"
)

// RecordType, [MS-EMF] 2.1.1.
const (
	emrHeader                 = 1
	emrEOF                    = 14
	emrComment                = 70
	emrBitBlt                 = 76
	emrStretchBlt             = 77
	emrMaskBlt                = 78
	emrPlgBlt                 = 79
	emrSetDIBitsToDevice      = 80
	emrStretchDIBits          = 81
	emrExtCreateFontIndirectW = 82
	emrExtTextOutA            = 83
	emrExtTextOutW            = 84
	emrPolyTextOutA           = 96
	emrPolyTextOutW           = 97
	emrSmallTextOut           = 108
	emrAlphaBlend             = 114
	emrTransparentBlt         = 116
)

// ExtTextOutOptions, [MS-EMF] 2.1.11.
const etoOpaque, etoClipped, etoGlyphIndex, etoNoRect, etoSmallChars, etoPDY = 0x2, 0x4, 0x10, 0x100, 0x200, 0x2000

// emfHeader is the start of EMR_HEADER (2.3.4.2).
type emfHeader struct {
	Type, Size uint32
	Bounds     struct{ Left, Top, Right, Bottom int32 }
	_          [16]byte
	Signature  [4]byte
}

func isEMF(head []byte) bool {
	var h emfHeader
	return len(head) > 0 && head[0] == emrHeader && decode(head, &h) && string(h.Signature[:]) == " EMF"
}

func (d *drawing) emf() error {
	var h emfHeader
	decode(d.in.Head, &h)
	d.out.Meta().ImageWidth = max(int64(h.Bounds.Right)-int64(h.Bounds.Left)+1, 0)
	d.out.Meta().ImageHeight = max(int64(h.Bounds.Bottom)-int64(h.Bounds.Top)+1, 0)
	for {
		header := d.peek(8)
		if len(header) < 8 {
			return errCutShort()
		}
		kind, size := binary.LittleEndian.Uint32(header), int64(binary.LittleEndian.Uint32(header[4:]))
		if kind == emrEOF {
			return nil
		}
		if size < 8 || size > d.in.Size-d.at {
			return errCutShort()
		}
		if err := d.emfRecord(kind, d.peek(size), size); err != nil {
			return err
		}
		d.skip(size)
	}
}

func (d *drawing) emfRecord(kind uint32, record []byte, size int64) error {
	// Where offBmiSrc lies in the bitmap records (2.3.1), and CharSet in a font's (2.3.7.8).
	const inBlt, inPlgBlt, inDIBits, charSet = 84, 96, 48, 35
	// Where the EmrText lies in 2.3.5.7, and the count of them in 2.3.5.32.
	const inTextOut, emrTextSize = 36, 40
	bitmap := func(offset int64) error {
		var source struct{ OffBmi, CbBmi, OffBits uint32 }
		decode(slice(record, offset, 12), &source)
		return d.bitmap(record, size, int64(source.OffBmi), int64(source.OffBits))
	}
	switch kind {
	case emrBitBlt, emrStretchBlt, emrMaskBlt, emrAlphaBlend, emrTransparentBlt:
		return bitmap(inBlt)
	case emrPlgBlt:
		return bitmap(inPlgBlt)
	case emrSetDIBitsToDevice, emrStretchDIBits:
		return bitmap(inDIBits)
	case emrExtCreateFontIndirectW:
		if len(record) > charSet {
			d.setFont(record[charSet])
		}
	case emrExtTextOutA, emrExtTextOutW:
		d.emrText(record, inTextOut, kind == emrExtTextOutW)
	case emrPolyTextOutA, emrPolyTextOutW:
		var count uint32
		decode(slice(record, inTextOut, 4), &count)
		for i := range min(int64(count), int64(len(record))/emrTextSize) {
			d.emrText(record, inTextOut+4+i*emrTextSize, kind == emrPolyTextOutW)
		}
	case emrComment:
		return d.comment(record, size)
	case emrSmallTextOut:
		d.smallTextOut(record)
	}
	return nil
}

// emrText reads the EmrText (2.2.5) at an offset in a record.
func (d *drawing) emrText(record []byte, at int64, isWide bool) {
	var t struct {
		X, Y                      int32
		Chars, OffString, Options uint32
		_                         [16]byte
		OffDx                     uint32
	}
	if !decode(slice(record, at, maxRecord), &t) || t.Chars == 0 {
		return
	}
	r := run{x: int64(t.X), y: int64(t.Y), count: int64(t.Chars)}
	if t.OffDx != 0 && t.Options&(etoPDY|etoNoRect) == 0 {
		r.width = advance(slice(record, int64(t.OffDx), maxRecord), r.count, 4)
	}
	switch {
	case t.Options&etoGlyphIndex != 0:
		d.unread = glyphText
	case isWide:
		d.text(r, wide(slice(record, int64(t.OffString), 2*r.count)))
	default:
		d.text(r, d.narrow(slice(record, int64(t.OffString), r.count)))
	}
}

// smallTextOut reads 2.3.5.37.
func (d *drawing) smallTextOut(record []byte) {
	var t struct {
		_              [8]byte
		X, Y           int32
		Chars, Options uint32
		_              [12]byte
	}
	if !decode(record, &t) {
		return
	}
	r, start := run{x: int64(t.X), y: int64(t.Y), count: int64(t.Chars)}, int64(binary.Size(t))
	if t.Options&etoNoRect == 0 {
		start += 16 // Bounds.
	}
	switch {
	case t.Options&etoGlyphIndex != 0:
		d.unread = glyphText
	case t.Options&etoSmallChars != 0:
		d.text(r, d.narrow(slice(record, start, r.count)))
	default:
		d.text(r, wide(slice(record, start, 2*r.count)))
	}
}

func wide(text []byte) string { return string(charset.AppendUTF16(nil, text)) }
