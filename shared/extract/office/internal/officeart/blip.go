package officeart

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/zlib"

	"custody/shared/evidence"
	"custody/shared/extract/office/ole"
	"custody/shared/internal/bufpool"
)

func extensionOf(recordType int64) string {
	switch recordType {
	case blipEMF:
		return ".emf"
	case blipWMF:
		return ".wmf"
	case blipPICT:
		return ".pict"
	case blipJPEG, blipCMYKJPEG:
		return ".jpg"
	case blipPNG:
		return ".png"
	case blipDIB:
		return ".bmp"
	case blipTIFF:
		return ".tif"
	}
	return ""
}

const metafileHeaderSize = 34

// BlipFields returns the sizes of the fields before a picture's own bytes: one
// or two identifiers, and a tag or an OfficeArtMetafileHeader.
func (rec Record) BlipFields() []int64 {
	const uidSize, tagSize = 16, 1
	last := int64(tagSize)
	if rec.Type <= blipPICT {
		last = metafileHeaderSize
	}
	return []int64{uidSize, uidSize * (rec.Instance & 1), last}
}

// blip reports an OfficeArtBlip, [MS-ODRAW] 2.2.23 to 2.2.31.
func (d *Reader) blip(r *io.SectionReader, rec Record) error {
	const atCompression, deflated = 32, 0
	extension := extensionOf(rec.Type)
	if extension == "" {
		return nil
	}
	start := rec.Start
	for _, size := range rec.BlipFields() {
		start += size
	}
	file := ole.Embedded{Data: io.NewSectionReader(r, start, max(min(rec.End, r.Size())-start, 0))}
	if rec.End > r.Size() {
		file.Damage = evidence.Corrupt.Faultf("The picture is cut short.")
	}
	metafileHeader := ole.Slice(r, start-metafileHeaderSize, metafileHeaderSize)
	if rec.Type > blipPICT || metafileHeader.U8(atCompression) != deflated {
		return d.Picture(extension, file)
	}
	return d.Out.Child(d.next(extension, 0), func(w io.Writer) error { return Inflate(w, file.Data, metafileHeader.U32(0)) })
}

// Inflate copies a zlib stream that declares size bytes to w. Office leaves the
// final block and the checksum off some, so one that gives them all is whole.
func Inflate(w io.Writer, data io.Reader, size int64) error {
	z, err := zlib.NewReader(data)
	if err != nil {
		return err
	}
	if n, err := bufpool.Copy(w, z); n != size || !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return nil
}

// bitmapFileHeader returns the BITMAPFILEHEADER for a DeviceIndependentBitmap, [MS-WMF] 2.2.2.9.
func bitmapFileHeader(dib *io.SectionReader) []byte {
	const fileHeaderSize, coreHeaderSize, infoHeaderSize = 14, 12, 40
	const atCoreBitCount, atBitCount, atCompression, atColorUsed, biBitfields = 10, 14, 16, 32, 3
	info := ole.Slice(dib, 0, infoHeaderSize)
	size := info.U32(0)
	bits := info.U16(atBitCount)
	colors := info.U32(atColorUsed)
	colorSize := int64(4)
	switch {
	case size == coreHeaderSize:
		bits = info.U16(atCoreBitCount)
		colors = 0
		colorSize = 3
	case size == infoHeaderSize && info.U32(atCompression) == biBitfields:
		colors += 3
	}
	if colors == 0 && bits > 0 && bits <= 8 {
		colors = 1 << bits
	}
	header, _ := binary.Append([]byte("BM"), binary.LittleEndian,
		[]uint32{uint32(fileHeaderSize + dib.Size()), 0, uint32(fileHeaderSize + size + colors*colorSize)})
	return header
}
