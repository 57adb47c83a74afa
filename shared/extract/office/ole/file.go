// Package ole reads and writes compound files ([MS-CFB]), the wrapper of Office
// 97 to 2003 documents, Outlook messages and embedded objects.
//
// The reader is our own because evidence is often cut short: it gives whatever
// a damaged file still holds, and reads at any offset without walking a chain.
package ole

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"

	"custody/shared/evidence"
	"custody/shared/extract"
)

const signature = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

// Sector numbers with a meaning of their own, [MS-CFB] 2.1.
const (
	maxRegSect = 0xfffffffa
	difSect    = 0xfffffffc
	fatSect    = 0xfffffffd
	endOfChain = 0xfffffffe
	freeSect   = 0xffffffff
	noStream   = 0xffffffff
)

const (
	headerSize       = 512
	miniSectorShift  = 6
	miniStreamCutoff = 4096
)

// header is [MS-CFB] 2.2.
type header struct {
	Signature                    [8]byte
	_                            [16]byte
	MinorVersion, MajorVersion   uint16
	ByteOrder                    uint16
	SectorShift, MiniSectorShift uint16
	_                            [6]byte
	DirectorySectors, FATSectors uint32
	FirstDirectorySector         uint32
	_                            uint32
	MiniStreamCutoff             uint32
	FirstMiniFATSector           uint32
	MiniFATSectors               uint32
	FirstDIFATSector             uint32
	DIFATSectors                 uint32
	DIFAT                        [109]uint32
}

// A File is an opened compound file.
type File struct {
	// carved is what Sectors found.
	carved *io.SectionReader
	// Root is never nil. It has no children if the directory is lost.
	Root *Entry

	sectors *space
	damage  error
}

// Is reports whether head begins as a compound file does.
func Is(head []byte) bool { return bytes.HasPrefix(head, []byte(signature)) }

// Open returns in as a compound file, parsed once however often it is asked for.
func Open(in *extract.Input) (*File, error) {
	return extract.Once(in, func(in *extract.Input) (*File, error) { return New(in.ReaderAt, in.Size) })
}

// Root returns the root storage of in, or nil if in is no compound file. Entry's
// methods accept nil, so a Sniff is as short as Root(in).Child("Name") != nil.
func Root(in *extract.Input) *Entry {
	if !Is(in.Head) {
		return nil
	}
	file, err := Open(in)
	if err != nil {
		return nil
	}
	return file.Root
}

// Readable is Open for the Sniff of Word, Excel and PowerPoint. It returns nil if in cannot be
// opened, or is under rights management, which leaves a stub document that only says so.
func Readable(in *extract.Input) *File {
	file, err := Open(in)
	if err != nil || file.rightsManaged() {
		return nil
	}
	return file
}

func (f *File) rightsManaged() bool { return f.Root.Child("\x09DRMContent") != nil }

// New parses the compound file in r. It fails, with a Fault, only if the header
// is unusable; File.Damage reports anything less.
func New(r io.ReaderAt, size int64) (*File, error) {
	var h header
	if err := binary.Read(io.NewSectionReader(r, 0, size), binary.LittleEndian, &h); err != nil || !Is(h.Signature[:]) {
		return nil, evidence.Corrupt.Faultf("The header of the compound file is missing or cut short.")
	}
	if h.SectorShift != 9 && h.SectorShift != 12 {
		return nil, evidence.Corrupt.Faultf("The compound file declares an impossible sector size.")
	}
	f := &File{}
	f.sectors = newSpace(r, 1<<h.SectorShift, size, h.SectorShift)
	f.readFAT(&h)
	f.readDirectory(&h)
	return f, nil
}

// Damage returns a Corrupt Fault if a stream is cut short or part of the
// directory is lost, and otherwise nil. A reader returns it when it has no
// Fault of its own.
func (f *File) Damage() error { return f.damage }

// Lost reports whether damage has left none of the directory.
func (f *File) Lost() bool { return f.damage != nil && len(f.Root.children) == 0 }

func (f *File) damaged(what string) {
	if f.damage == nil {
		f.damage = evidence.Corrupt.Faultf("The compound file is damaged: %s.", what)
	}
}

// readFAT loads the allocation table through the DIFAT, [MS-CFB] 2.3 and 2.5.
func (f *File) readFAT(h *header) {
	s := f.sectors
	perSector := 1 << s.shift / 4
	needed := (len(s.visits) + perSector - 1) / perSector
	buffer := make([]byte, 1<<s.shift)
	read := func(sector uint32, to []uint32) []uint32 {
		if sector > maxRegSect {
			return to
		}
		n, _ := s.source.ReadAt(buffer, s.base+int64(sector)<<s.shift)
		return appendNumbers(to, buffer[:n])
	}

	difat := h.DIFAT[:]
	for next := h.FirstDIFATSector; len(difat) < needed; {
		before := len(difat)
		difat = read(next, difat)
		if len(difat) < before+perSector {
			break
		}
		next = difat[len(difat)-1]
		difat = difat[:len(difat)-1]
	}
	s.next = make([]uint32, 0, needed*perSector)
	for i := range needed {
		if i < len(difat) {
			s.next = read(difat[i], s.next)
		}
		for len(s.next) < (i+1)*perSector {
			s.next = append(s.next, lostLink)
		}
	}
}

func appendNumbers(to []uint32, data []byte) []uint32 {
	for ; len(data) >= 4; data = data[4:] {
		to = append(to, binary.LittleEndian.Uint32(data))
	}
	return to
}

// readMiniStream returns the space in which small streams lie, [MS-CFB] 2.4.
func (f *File) readMiniStream(h *header, root *directoryEntry) *space {
	// Some writers leave the root's size too small, so its chain decides.
	stream, _ := f.sectors.chain(root.start, math.MaxInt64)
	if stream.size < root.size {
		stream, _ = f.sectors.chain(root.start, root.size)
	}
	mini := newSpace(stream, 0, stream.size, miniSectorShift)
	table, _ := f.sectors.chain(h.FirstMiniFATSector, math.MaxInt64)
	data := make([]byte, min(table.size, 4*int64(len(mini.visits))))
	n, _ := table.ReadAt(data, 0)
	mini.next = appendNumbers(make([]uint32, 0, n/4), data[:n])
	return mini
}
