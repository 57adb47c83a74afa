// Package volume holds what the readers of file systems share.
//
// A disk's ReadAt may fill the whole of its buffer and still return a Fault. That means
// that part of it was damaged and has been given as zeros, and that reading can go on.
package volume

import (
	"cmp"
	"encoding/binary"
	"io"
	"iter"
	"sort"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/internal/bufpool"
	"custody/shared/internal/charset"
)

// A FileSystem yields the files of a volume, the same on every call. It passes
// to note each Fault by which a file may have been left out.
type FileSystem func(volume *io.SectionReader, note func(error)) iter.Seq[File]

// A File is one name of one stream. Its Locator and Path are relative to the volume.
type File struct {
	extract.Child
	// Start is where its bytes begin in the volume, or 0.
	Start int64
	// Write gives its bytes, and can be called after later files have been yielded.
	Write func(io.Writer) error
}

// Refuse makes f a file whose bytes cannot be had.
func (f *File) Refuse(fault error) {
	f.Size = 0
	f.Write = func(io.Writer) error { return fault }
}

// An Extent is a stretch of a file.
type Extent struct {
	// Offset is where it starts in the file, and At where in the volume. At is Hole for zeros that are not stored.
	Offset, At, Length int64
}

// Hole is the place of an Extent that has none.
const Hole = -1

// Extents is a file's bytes, read from where they lie in a volume.
type Extents struct {
	Volume io.ReaderAt
	List   []Extent
}

// Size returns the length of all the extents.
func (e *Extents) Size() int64 {
	if len(e.List) == 0 {
		return 0
	}
	last := e.List[len(e.List)-1]
	return last.Offset + last.Length
}

// Append adds length bytes, which lie at a place in the volume.
func (e *Extents) Append(at, length int64) {
	if n := len(e.List); n > 0 && at != Hole && e.List[n-1].At != Hole && e.List[n-1].At+e.List[n-1].Length == at {
		e.List[n-1].Length += length
		return
	}
	e.List = append(e.List, Extent{Offset: e.Size(), At: at, Length: length})
}

// from returns the extent that holds offset, and those after it.
func (e *Extents) from(offset int64) []Extent {
	return e.List[sort.Search(len(e.List), func(i int) bool { return e.List[i].Offset+e.List[i].Length > offset }):]
}

// Stored returns how many of length bytes from offset are not in a hole.
func (e *Extents) Stored(offset, length int64) (stored int64) {
	for _, extent := range e.from(offset) {
		if extent.Offset >= offset+length {
			break
		}
		if extent.At != Hole {
			stored += min(extent.Offset+extent.Length, offset+length) - max(extent.Offset, offset)
		}
	}
	return stored
}

// ReadAt implements io.ReaderAt. Every error is a Fault.
func (e *Extents) ReadAt(p []byte, offset int64) (done int, damage error) {
	for _, extent := range e.from(offset) {
		if done == len(p) {
			break
		}
		skip := offset + int64(done) - extent.Offset
		piece := p[done:][:min(int64(len(p)-done), extent.Length-skip)]
		if extent.At == Hole {
			clear(piece)
			done += len(piece)
			continue
		}
		n, err := Read(e.Volume, piece, extent.At+skip)
		done += n
		if n < len(piece) {
			return done, err
		}
		damage = cmp.Or(damage, err)
	}
	if done < len(p) {
		return done, evidence.Corrupt.Faultf("The volume gives it less room than its length needs.")
	}
	return done, damage
}

// Read is ReadAt, but every error is a Fault.
func Read(r io.ReaderAt, p []byte, offset int64) (int, error) {
	n, err := r.ReadAt(p, offset)
	switch {
	case evidence.FaultOf(err) != nil:
		return n, err
	case n < len(p):
		return n, evidence.Corrupt.Faultf("Some of its data lies past the end of the image, or of its volume.")
	}
	return n, nil
}

// Decode fills a structure from the little-endian bytes at offset. Its error is a Fault.
func Decode(r io.ReaderAt, offset int64, structure any) error {
	p := make([]byte, binary.Size(structure))
	if _, err := Read(r, p, offset); err != nil {
		return err
	}
	_, err := binary.Decode(p, binary.LittleEndian, structure)
	return err
}

const bufferSize = 256 << 10

// Copy writes the first size bytes of r. It goes on past damage, and returns the Fault at the end.
func Copy(w io.Writer, r io.ReaderAt, size int64) (damage error) {
	buffer := bufpool.Get(int(min(size, bufferSize)))
	defer bufpool.Put(buffer)
	for offset := int64(0); offset < size; offset += bufferSize {
		piece := buffer[:min(size-offset, bufferSize)]
		n, fault := Read(r, piece, offset)
		if _, err := w.Write(piece[:n]); err != nil {
			return err
		}
		if n < len(piece) {
			return fault
		}
		damage = cmp.Or(damage, fault)
	}
	return damage
}

// Zeros writes that many zero bytes.
func Zeros(w io.Writer, count int64) error {
	return Copy(w, &Extents{List: []Extent{{At: Hole, Length: count}}}, count)
}

// UTF16 decodes a little-endian name.
func UTF16(p []byte) string { return string(charset.AppendUTF16(nil, p)) }

// MaxDepth bounds how deep folders nest, so that paths cannot grow without end.
const MaxDepth = 1024
