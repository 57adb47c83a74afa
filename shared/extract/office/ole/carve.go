package ole

import (
	"bytes"
	"io"
)

// Sectors is for a File that is Lost. It returns everything from where a Word,
// Excel or PowerPoint stream seems to start, since the main stream is usually
// written first and in one piece. With no such place it starts after the header.
func (f *File) Sectors() *io.SectionReader {
	if f.carved == nil {
		all := io.NewSectionReader(f.sectors.source, f.sectors.base, f.sectors.size)
		start := mainStreamIn(all)
		f.carved = io.NewSectionReader(all, start, all.Size()-start)
	}
	return io.NewSectionReader(f.carved, 0, f.carved.Size())
}

func mainStreamIn(all *io.SectionReader) int64 {
	const alignment, blockSize, reach = 64, 64 << 10, 64 << 20 // A mini sector is the least unit.
	for at := int64(0); at < min(all.Size(), reach); at += blockSize {
		block := Slice(all, at, blockSize)
		for i := int64(0); i < block.Len(); i += alignment {
			if Is(block[i:]) {
				return 0 // What follows is an embedded file's.
			}
			if startsMainStream(block[i:]) {
				return at + i
			}
		}
	}
	return 0
}

// startsMainStream knows a FibBase ([MS-DOC] 2.5.2), a workbook's BOF ([MS-XLS]
// 2.4.21) and a DocumentContainer ([MS-PPT] 2.4.1).
func startsMainStream(d Data) bool {
	for _, magic := range [...]string{"\xec\xa5\xc1\x00", "\xec\xa5\x01\x01", "\xdc\xa5\x65\x00", "\xdc\xa5\x68\x00",
		"\x09\x08\x10\x00\x00\x06\x05\x00", "\x09\x08\x08\x00\x00\x05\x05\x00"} {
		if bytes.HasPrefix(d, []byte(magic)) {
			return true
		}
	}
	return IsPresentation(d)
}

// IsPresentation reports whether d starts with PowerPoint's DocumentContainer and DocumentAtom.
func IsPresentation(d Data) bool { return d.U32(0) == 0x03e8000f && d.U32(8) == 0x03e90001 }
