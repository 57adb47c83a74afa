package metafile

import (
	"bytes"
	"encoding/binary"
)

// RecordType, [MS-WMF] 2.1.1.1.
const (
	metaEOF                = 0x0000
	metaCreateFontIndirect = 0x02fb
	metaTextOut            = 0x0521
	metaDIBBitBlt          = 0x0940
	metaExtTextOut         = 0x0a32
	metaDIBStretchBlt      = 0x0b41
	metaSetDIBToDev        = 0x0d33
	metaStretchDIB         = 0x0f43
)

// META_PLACEABLE (2.3.2.3), META_HEADER (2.3.2.2) and the start of every record.
const placeableKey, placeableSize, wmfHeaderSize, recordHeaderSize = "\xd7\xcd\xc6\x9a", 22, 18, 6

func wmfStart(head []byte) int64 {
	if bytes.HasPrefix(head, []byte(placeableKey)) {
		return placeableSize
	}
	return 0
}

func isWMF(head []byte) bool {
	switch string(slice(head, wmfStart(head), 6)) { // Type, HeaderSize and Version.
	case "\x01\x00\x09\x00\x00\x03", "\x01\x00\x09\x00\x00\x01", "\x02\x00\x09\x00\x00\x03", "\x02\x00\x09\x00\x00\x01":
		return true
	}
	return false
}

func (d *drawing) wmf() error {
	d.skip(wmfStart(d.in.Head) + wmfHeaderSize)
	for {
		header := d.peek(recordHeaderSize)
		if len(header) < recordHeaderSize {
			return errCutShort()
		}
		size, function := 2*int64(binary.LittleEndian.Uint32(header)), binary.LittleEndian.Uint16(header[4:])
		if function == metaEOF {
			return nil
		}
		if size < recordHeaderSize || size > d.in.Size-d.at {
			return errCutShort()
		}
		if err := d.wmfRecord(function, d.peek(size), size); err != nil {
			return err
		}
		d.skip(size)
	}
}

func (d *drawing) wmfRecord(function uint16, record []byte, size int64) error {
	// Where the bitmap lies in its records (2.3.1), and CharSet in a Font (2.2.1.2).
	const inBitBlt, inSetDIB, inStretchBlt, inStretchDIB, charSet = 22, 24, 26, 28, 13
	body := slice(record, recordHeaderSize, maxRecord)
	switch function {
	case metaDIBBitBlt:
		return d.bitmap(record, size, inBitBlt, 0)
	case metaSetDIBToDev:
		return d.bitmap(record, size, inSetDIB, 0)
	case metaDIBStretchBlt:
		return d.bitmap(record, size, inStretchBlt, 0)
	case metaStretchDIB:
		return d.bitmap(record, size, inStretchDIB, 0)
	case metaCreateFontIndirect:
		if len(body) > charSet {
			d.setFont(body[charSet])
		}
	case metaTextOut: // 2.3.3.20
		var length uint16
		var start struct{ Y, X int16 }
		decode(body, &length)
		count := int64(length)
		decode(slice(body, 2+count+count&1, 4), &start)
		d.text(run{x: int64(start.X), y: int64(start.Y), count: count}, d.narrow(slice(body, 2, count)))
	case metaExtTextOut: // 2.3.3.5
		var t struct {
			Y, X               int16
			StringLength, Opts uint16
		}
		decode(body, &t)
		start, count := int64(binary.Size(t)), int64(t.StringLength)
		if t.Opts&(etoOpaque|etoClipped) != 0 {
			start += 8 // Rectangle.
		}
		width := advance(slice(body, start+count+count&1, maxRecord), count, 2)
		d.text(run{int64(t.X), int64(t.Y), width, count}, d.narrow(slice(body, start, count)))
	}
	return nil
}
