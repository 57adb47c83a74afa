// Package officeart finds the pictures and the WordArt text in the drawing
// layer that Word, Excel and PowerPoint 97 to 2003 share ([MS-ODRAW]).
package officeart

import (
	"fmt"
	"io"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/ole"
)

// HeaderSize is the length of a record's header.
const HeaderSize = 8

// Record types, [MS-ODRAW] 2.2.
const (
	firstType    = 0xf000
	fbse         = 0xf007
	fopt         = 0xf00b
	blipEMF      = 0xf01a
	blipWMF      = 0xf01b
	blipPICT     = 0xf01c
	blipJPEG     = 0xf01d
	blipPNG      = 0xf01e
	blipDIB      = 0xf01f
	blipTIFF     = 0xf029
	blipCMYKJPEG = 0xf02a
)

// A Record is an OfficeArtRecordHeader ([MS-ODRAW] 2.2.1) and where its body
// lies. PowerPoint's own records have the same header.
type Record struct {
	Container      bool
	Instance, Type int64
	Start, End     int64
}

// RecordAt reads the header at an offset. The body may reach past the end of r.
func RecordAt(r *io.SectionReader, offset int64) (Record, bool) {
	h := ole.Slice(r, offset, HeaderSize)
	start := offset + HeaderSize
	rec := Record{Container: h.U16(0)&0xf == 0xf, Instance: h.U16(0) >> 4, Type: h.U16(2), Start: start, End: start + h.U32(4)}
	return rec, len(h) == HeaderSize
}

// Body returns at most limit bytes of the record's body.
func (rec Record) Body(r *io.SectionReader, limit int64) ole.Data {
	return ole.Slice(r, rec.Start, min(rec.End-rec.Start, limit))
}

// A Reader reports the drawings of one document.
type Reader struct {
	Out extract.Output
	// Delay is the stream that holds the pictures which a store only lists, or nil.
	Delay *io.SectionReader

	pictures int
	delayed  map[int64]bool
	damage   error
}

// Damage returns a Corrupt Fault if a listed picture could not be found.
func (d *Reader) Damage() error { return d.damage }

// Walk reports the pictures and writes the WordArt text of the records between
// two offsets. The error is Output.Child's.
func (d *Reader) Walk(r *io.SectionReader, offset, end int64) error {
	for offset+HeaderSize <= end {
		rec, ok := RecordAt(r, offset)
		if !ok || rec.Type < firstType {
			break
		}
		if rec.Container {
			offset = rec.Start
			continue
		}
		if err := d.Atom(r, rec); err != nil {
			return err
		}
		offset = rec.End
	}
	return nil
}

// Atom is Walk for one record that is no container.
func (d *Reader) Atom(r *io.SectionReader, rec Record) error {
	switch rec.Type {
	case fbse:
		return d.storeEntry(r, rec)
	case fopt:
		d.WordArt(rec.Instance, rec.Body(r, 1<<20))
		return nil
	}
	return d.blip(r, rec)
}

// storeEntry follows an OfficeArtFBSE, [MS-ODRAW] 2.2.32.
func (d *Reader) storeEntry(r *io.SectionReader, rec Record) error {
	const atSize, atCRef, atFoDelay, atCbName, fixedSize, noDelay = 20, 24, 28, 33, 36, 0xffffffff
	entry := rec.Body(r, fixedSize)
	offset := rec.Start + fixedSize + entry.U8(atCbName)
	if offset+HeaderSize > rec.End {
		r = d.Delay
		offset = entry.U32(atFoDelay)
		if r == nil || offset == noDelay || entry.U32(atSize) == 0 || entry.U32(atCRef) == 0 || d.delayed[offset] {
			return nil
		}
		if d.delayed == nil {
			d.delayed = map[int64]bool{}
		}
		d.delayed[offset] = true
	}
	blip, ok := RecordAt(r, offset)
	if !ok || extensionOf(blip.Type) == "" {
		d.damage = evidence.Corrupt.Faultf("A picture that it lists is missing.")
		return nil
	}
	return d.blip(r, blip)
}

// WordArt writes the gtextUNICODE property out of the count properties of an
// OfficeArtFOPT, [MS-ODRAW] 2.2.9 and 2.3.22.1.
func (d *Reader) WordArt(count int64, table ole.Data) {
	const entrySize, fComplex, opid, gtextUNICODE = 6, 0x8000, 0x3fff, 0xc0
	complexData := count * entrySize
	for i := range min(count, table.Len()/entrySize) {
		id := table.U16(i * entrySize)
		length := table.U32(i*entrySize + 2)
		if id&fComplex == 0 {
			continue
		}
		if id&opid == gtextUNICODE {
			_, _ = d.Out.WriteString(table.Part(complexData, length).WideString() + "\n")
		}
		complexData += length
	}
}

// Picture reports a picture as the next child. The extension says what data
// holds; ".bmp" is a device-independent bitmap, which gains its file header here.
func (d *Reader) Picture(extension string, data ole.Embedded) error {
	child := d.next(extension, data.Data.Size())
	if extension != ".bmp" {
		return d.Out.Child(child, data.Copy)
	}
	child.Rendition = true
	return d.Out.Child(child, func(w io.Writer) error {
		if _, err := w.Write(bitmapFileHeader(data.Data)); err != nil {
			return err
		}
		return data.Copy(w)
	})
}

func (d *Reader) next(extension string, size int64) extract.Child {
	d.pictures++
	return extract.Child{
		Locator: fmt.Sprintf("picture/%d", d.pictures),
		Path:    fmt.Sprintf("image%d%s", d.pictures, extension),
		Size:    size,
		Inline:  true,
	}
}
