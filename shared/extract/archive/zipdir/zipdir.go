// Package zipdir reads a ZIP's directory and opens its members, for the ZIP
// reader and for the formats stored in a ZIP. The directory is streamed, never
// held. Sections are those of PKWARE's APPNOTE 6.3.
package zipdir

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/archive/internal/member"
	"custody/shared/extract/archive/splitpart"
	"custody/shared/internal/charset"
)

const (
	localSignature      = "PK\x03\x04"
	centralSignature    = "PK\x01\x02"
	endSignature        = "PK\x05\x06"
	end64Signature      = "PK\x06\x06"
	locatorSignature    = "PK\x06\x07"
	descriptorSignature = "PK\x07\x08"
)

// An Archive is an opened ZIP. It is not safe for concurrent use.
type Archive struct {
	in  *extract.Input
	end directoryEnd
	// disks is set if in is the parts of a split archive, end to end.
	disks *disks

	damage   error
	encoding encoding.Encoding
	// password is the last one that worked, which is tried first.
	password string
}

var errNoArchive = &evidence.Fault{Code: evidence.Corrupt, Detail: "The file is not a ZIP archive."}

// Open returns in's archive, which is opened once for each Input. It is cheap
// for a file that is no ZIP. It joins the parts of a split archive, and one that cannot be
// had is the archive's Damage. Every error in this package is an *evidence.Fault, or is from in.Siblings.
func Open(in *extract.Input) (*Archive, error) {
	begins := func(prefixes ...string) bool {
		for _, prefix := range prefixes {
			if bytes.HasPrefix(in.Head, []byte(prefix)) {
				return true
			}
		}
		return false
	}
	hasMember := begins(localSignature, descriptorSignature+localSignature, "PK00"+localSignature)
	// Any file can end in a ZIP that it merely embeds, so other prefixes need the name's support.
	if !hasMember && !begins(endSignature, end64Signature, "MZ", "\x7fELF", "#!") && !namedZIP(in.Name) {
		return nil, errNoArchive
	}
	return extract.Once(in, func(in *extract.Input) (*Archive, error) {
		end, found := findEnd(in)
		if found && end.disk == 0 {
			return &Archive{in: in, end: end}, nil
		}
		if last := lastDisk(in); last > 0 && last < mostDisks {
			return openDisks(in, last)
		}
		if !found && !hasMember {
			return nil, errNoArchive
		}
		if set := splitpart.Numbered(in); set != nil {
			return openPieces(in, set)
		}
		return &Archive{in: in, end: end}, nil
	})
}

// Comment returns the archive's comment.
func (a *Archive) Comment() string { return member.Decode(a.end.comment, nil) }

// Damage returns what is wrong with the archive's structure, or nil. It is
// known once Members has run to its end.
func (a *Archive) Damage() error { return a.damage }

func (a *Archive) note(fault error) {
	if a.damage == nil {
		a.damage = fault
	}
}

// Members yields every entry, folders too, in the directory's order. Those
// that the directory lacks follow, recovered from their local headers.
func (a *Archive) Members() iter.Seq[*Member] {
	return func(yield func(*Member) bool) {
		var packed int64
		for m := range a.entries(a.note) {
			if m.packed <= a.in.Size-m.offset {
				packed += m.packed
			}
			if packed > a.in.Size {
				a.note(evidence.Corrupt.Faultf("Some of the archive's members overlap."))
				m.overlaps = packed > 2*a.in.Size
			}
			if !utf8.ValidString(m.Name) {
				m.Name = member.Decode(m.Name, a.nameEncoding())
			}
			m.Name = member.Path(m.Name)
			if !yield(m) {
				return
			}
		}
	}
}

// nameEncoding guesses once for all the names, since one program wrote them.
func (a *Archive) nameEncoding() encoding.Encoding {
	if a.encoding == nil {
		var sample []byte
		for m := range a.entries(func(error) {}) {
			if !utf8.ValidString(m.Name) {
				sample = append(append(sample, m.Name...), '\n')
				if len(sample) > 8<<10 {
					break
				}
			}
		}
		a.encoding = charset.GuessNames(sample)
	}
	return a.encoding
}

// entries is Members with the names as they are stored.
func (a *Archive) entries(note func(error)) iter.Seq[*Member] {
	return func(yield func(*Member) bool) {
		var count int64
		emit := func(m *Member) bool {
			m.archive = a
			m.Index = count
			count++
			return yield(m)
		}
		end := &a.end
		if end.disk > 0 || !end.found && (bytes.HasPrefix(a.in.Head, []byte(descriptorSignature)) || strings.HasSuffix(a.in.Name, ".001")) {
			note(member.MultiVolume())
		}
		if !end.found {
			note(evidence.Corrupt.Faultf("The archive is cut short or has no directory, so its members were recovered from their own headers."))
			a.scan(0, a.in.Size, emit)
			return
		}

		// The listed members lie between first and last.
		first := end.start
		last := int64(0)
		covered := coverage{in: a.in}
		directory := bufio.NewReaderSize(io.NewSectionReader(a.in, end.start, end.limit-end.start), int(min(end.limit-end.start, 64<<10)))
		var scratch []byte
		for m := readCentral(directory, &scratch); m != nil; m = readCentral(directory, &scratch) {
			if a.disks != nil {
				a.disks.place(m)
			} else {
				m.offset += end.shift
				m.elsewhere = end.disk > 0 && m.disk != end.disk
			}
			if !m.elsewhere && m.offset >= 0 && m.offset < end.start {
				covered.add(m)
				first = min(first, m.offset)
				last = max(last, m.offset+localSize+min(m.packed, end.start-m.offset))
			}
			if !emit(m) {
				return
			}
		}
		// Writers without ZIP64 let the count wrap.
		unscanned := end.start
		if listed := uint64(count); listed != end.count && (end.zip64 || listed&0xffff != end.count) {
			note(evidence.Corrupt.Faultf("The archive declares %d members, and its directory gave %d.", end.count, count))
			if !a.scan(last, end.start, emit) || last == 0 {
				return
			}
			unscanned = last
		}
		if end.disk > 0 {
			return
		}
		listed := count
		// One archive appended to another hides the first.
		if first > 0 && bytes.HasPrefix(a.in.Head, []byte(localSignature)) && !a.scan(0, first, emit) {
			return
		}
		// A program may delete a member by leaving it out of the directory.
		for from, to := range covered.gaps(end.start) {
			if from < unscanned && !a.scan(from, to, emit) {
				return
			}
		}
		if count > listed {
			note(evidence.Corrupt.Faultf("%d members that the directory does not list were recovered from their own headers.", count-listed))
		} else if covered.overflowed {
			note(evidence.Limit.Faultf("The directory is too far out of order to look for members that it leaves out."))
		}
	}
}

// directoryEnd is what the end of central directory records say (4.3.14, 4.3.16).
type directoryEnd struct {
	found, zip64 bool
	disk         uint32
	count        uint64
	// The directory lies between start and limit. Its offsets are out by shift
	// when something was put in front of the archive.
	start, limit, shift int64
	comment             string
}

// fields reads the little-endian fields of a record in order. Past the end they are 0.
type fields []byte

func (f *fields) take(n int) []byte {
	taken := (*f)[:min(n, len(*f))]
	*f = (*f)[len(taken):]
	return taken
}

func (f *fields) uint(n int) uint64 {
	var value [8]byte
	copy(value[:], f.take(n))
	return binary.LittleEndian.Uint64(value[:])
}

// length reads a size or offset, and keeps sums of a few of them from overflowing.
func (f *fields) length(n int) int64 { return int64(min(f.uint(n), 1<<60)) }

// record returns what follows the signature in the size bytes at offset, or nil.
func record(in *extract.Input, offset int64, signature string, size int) fields {
	if offset < 0 || offset > in.Size-int64(size) {
		return nil
	}
	p := make([]byte, size)
	if n, _ := in.ReadAt(p, offset); n < size || string(p[:len(signature)]) != signature {
		return nil
	}
	return p[len(signature):]
}

func findEnd(in *extract.Input) (directoryEnd, bool) {
	for _, reach := range []int64{1 << 10, 66 << 10} {
		from := max(in.Size-reach, 0)
		tail := record(in, from, "", int(in.Size-from))
		for i := len(tail); i > 0; {
			i = bytes.LastIndex(tail[:i], []byte(endSignature))
			if i < 0 {
				break
			}
			if end := readEnd(in, from+int64(i), tail[i+len(endSignature):]); end.found {
				return end, true
			}
		}
	}
	return directoryEnd{}, false
}

func readEnd(in *extract.Input, at int64, f fields) (end directoryEnd) {
	const endSize, locatorSize, end64Size = 18, 20, 56
	if len(f) < endSize {
		return end
	}
	end.disk = uint32(f.uint(2))
	f.take(4) // The directory's first disk, and the entries on this one.
	end.count = f.uint(2)
	size := f.length(4)
	offset := f.length(4)
	end.comment = string(f.take(int(f.uint(2))))
	end.limit = at

	if locator := record(in, at-locatorSize, locatorSignature, locatorSize); locator != nil {
		locator.take(4) // The record's disk.
		for _, at64 := range []int64{at - locatorSize - end64Size, locator.length(8)} {
			if f := record(in, at64, end64Signature, end64Size); f != nil {
				f.take(12) // The record's size and two versions.
				end.disk = uint32(f.uint(4))
				f.take(12) // As above.
				end.count = f.uint(8)
				size = f.length(8)
				offset = f.length(8)
				end.zip64 = true
				end.limit = at64
				break
			}
		}
	}
	switch {
	case size == 0 && end.count == 0:
		end.found = end.limit == 0
	case record(in, end.limit-size, centralSignature, centralSize) != nil:
		end.found = true
		end.start = end.limit - size
		end.shift = end.start - offset
	case offset < end.limit && record(in, offset, centralSignature, centralSize) != nil:
		end.found = true
		end.start = offset
	}
	// A truncated archive can end in the directory of a ZIP that it stores.
	if end.found && end.shift > 0 && end.disk == 0 && storedInMember(in, end.shift) {
		return directoryEnd{}
	}
	return end
}

func storedInMember(in *extract.Input, offset int64) (stored bool) {
	if bytes.HasPrefix(in.Head, []byte(localSignature)) {
		(&Archive{in: in}).scan(0, in.Size, func(m *Member) bool {
			stored = m.offset < offset && offset < m.offset+localSize+int64(len(m.Name))+m.packed
			return !stored && m.offset < offset
		})
	}
	return stored
}
