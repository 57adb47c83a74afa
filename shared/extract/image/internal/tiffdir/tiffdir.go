// Package tiffdir reads the Image File Directories of TIFF 6.0 (section 2) and of
// BigTIFF. An EXIF block has the same structure.
package tiffdir

import (
	"encoding/binary"
	"iter"
)

// A Loader returns size bytes of the file, or nil if it cannot or will not.
type Loader func(offset, size int64) []byte

// A File is a TIFF file or an EXIF block.
type File struct {
	Load  Loader
	Order binary.ByteOrder
	// Big is set for BigTIFF, whose offsets and counts take eight bytes.
	Big bool
	// First is the offset of the first directory.
	First int64
}

// Open reads the header. It returns nil if there is none.
func Open(load Loader) *File {
	const bigTIFF = 43
	header := load(0, 4)
	if header == nil {
		return nil
	}
	f := &File{Load: load}
	switch string(header[:2]) {
	case "II":
		f.Order = binary.LittleEndian
	case "MM":
		f.Order = binary.BigEndian
	default:
		return nil
	}
	f.Big = f.Order.Uint16(header[2:]) == bigTIFF
	f.First = f.integer(load(f.offsetSize(), f.offsetSize()))
	return f
}

func (f *File) offsetSize() int64 {
	if f.Big {
		return 8
	}
	return 4
}

// entrySize is that of a tag, a type, a count and a value or its offset.
func (f *File) entrySize() int64 { return 4 + 2*f.offsetSize() }

func (f *File) integer(p []byte) int64 {
	switch len(p) {
	case 1:
		return int64(p[0])
	case 2:
		return int64(f.Order.Uint16(p))
	case 4:
		return int64(f.Order.Uint32(p))
	case 8:
		return int64(f.Order.Uint64(p))
	}
	return 0
}

// A Directory is a list of tagged fields.
type Directory struct {
	*File
	Offset  int64
	entries []byte
	// end is where the offset of the next directory lies.
	end int64
}

// At returns the directory at offset, and whether it could be read. If not, it has no fields.
func (f *File) At(offset int64) (Directory, bool) {
	const maxEntries = 1 << 16
	d := Directory{File: f, Offset: offset}
	countSize := int64(2)
	if f.Big {
		countSize = 8
	}
	if offset == 0 {
		return d, false
	}
	field := f.Load(offset, countSize)
	count := f.integer(field)
	if field == nil || count < 0 || count >= maxEntries {
		return d, false
	}
	d.end = offset + countSize + count*f.entrySize()
	if count > 0 {
		d.entries = f.Load(offset+countSize, count*f.entrySize())
	}
	return d, count == 0 || d.entries != nil
}

// Pages yields the directory of each page, and passes over thumbnails and masks.
// If the chain of directories breaks off, the last pair that it yields has false.
func (f *File) Pages() iter.Seq2[Directory, bool] {
	const tagNewSubfileType, reducedOrMask, maxDirectories = 254, 1 | 4, 1 << 20
	return func(yield func(Directory, bool) bool) {
		// A damaged chain may be a loop.
		seen := map[int64]bool{0: true}
		allReduced := false
		for offset := f.First; !seen[offset]; {
			d, _ := f.At(offset)
			if d.entries == nil || len(seen) > maxDirectories {
				yield(d, false)
				return
			}
			reduced := d.Number(tagNewSubfileType, 0)&reducedOrMask != 0
			if offset == f.First {
				// Fax programs mark every page as reduced.
				allReduced = reduced
			}
			if (allReduced || !reduced) && !yield(d, true) {
				return
			}
			seen[offset] = true
			offset = f.integer(f.Load(d.end, f.offsetSize()))
		}
	}
}

// field returns the bytes of a tag's values, and the size of each.
func (d Directory) field(tag uint16) (values []byte, each int64) {
	// A count above this is refused by any Loader, and cannot overflow.
	const maxCount = 1 << 40
	typeSizes := [...]int64{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8}
	size := d.offsetSize()
	for entry := d.entries; len(entry) > 0; entry = entry[d.entrySize():] {
		fieldType := int(d.Order.Uint16(entry[2:]))
		if d.Order.Uint16(entry) != tag || fieldType >= len(typeSizes) {
			continue
		}
		each = typeSizes[fieldType]
		length := each * int64(min(uint64(d.integer(entry[4:][:size])), maxCount))
		inline := entry[4+size:][:size]
		if length <= size {
			return inline[:length], each
		}
		return d.Load(d.integer(inline), length), each
	}
	return nil, 0
}

// Bytes returns a tag's values as they are stored, or nothing.
func (d Directory) Bytes(tag uint16) []byte {
	values, _ := d.field(tag)
	return values
}

// Number returns a tag's first value, or its default.
func (d Directory) Number(tag uint16, absent int64) int64 {
	if values, each := d.field(tag); len(values) > 0 {
		return d.integer(values[:each])
	}
	return absent
}

// Numbers returns a tag's values, up to about a million.
func (d Directory) Numbers(tag uint16) (numbers []int64) {
	const maxNumbers = 1 << 20
	for values, each := d.field(tag); len(values) > 0 && len(numbers) < maxNumbers; values = values[each:] {
		numbers = append(numbers, d.integer(values[:each]))
	}
	return numbers
}
