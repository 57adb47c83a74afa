package ole

import (
	"bytes"
	"encoding/binary"
	"io"
)

// Data is a little-endian structure out of a file. Whatever lies outside it
// reads as zero or as empty, so a parser needs no check before each field.
type Data []byte

// Slice returns up to length bytes of r from offset: fewer where r ends sooner,
// so a length out of a file never allocates more than the file holds.
func Slice(r *io.SectionReader, offset, length int64) Data {
	length = min(length, r.Size()-offset)
	if offset < 0 || length <= 0 {
		return nil
	}
	data := make([]byte, length)
	n, _ := r.ReadAt(data, offset)
	return data[:n]
}

// InMemory returns data as a stream.
func InMemory(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// From returns the bytes from at onward.
func (d Data) From(at int64) Data {
	if at < 0 || at > int64(len(d)) {
		return nil
	}
	return d[at:]
}

// Part returns up to length bytes from at.
func (d Data) Part(at, length int64) Data {
	d = d.From(at)
	return d[:max(min(length, d.Len()), 0)]
}

// Len is len in the type of the offsets.
func (d Data) Len() int64 { return int64(len(d)) }

// U8 returns the byte at an offset.
func (d Data) U8(at int64) int64 {
	if at < 0 || at >= d.Len() {
		return 0
	}
	return int64(d[at])
}

// U16 returns the unsigned 16-bit number at an offset.
func (d Data) U16(at int64) int64 {
	d = d.From(at)
	if len(d) < 2 {
		return 0
	}
	return int64(binary.LittleEndian.Uint16(d))
}

// U32 returns the unsigned 32-bit number at an offset.
func (d Data) U32(at int64) int64 {
	d = d.From(at)
	if len(d) < 4 {
		return 0
	}
	return int64(binary.LittleEndian.Uint32(d))
}

// U64 returns the unsigned 64-bit number at an offset.
func (d Data) U64(at int64) uint64 { return uint64(d.U32(at)) | uint64(d.U32(at+4))<<32 }
