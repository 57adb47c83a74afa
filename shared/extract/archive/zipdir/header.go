package zipdir

import (
	"bytes"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	localSize   = 30
	centralSize = 46

	// General purpose bit flags (4.4.4).
	flagEncrypted   = 1 << 0
	flagLargeWindow = 1 << 1
	flagLiteralTree = 1 << 2
	flagDescriptor  = 1 << 3
	flagStrong      = 1 << 6
)

// A Member is one entry of an archive.
type Member struct {
	// Index is the entry's place in the directory, from 0.
	Index int64
	// Name is in UTF-8, with "/" between folders.
	Name string
	// Size is the declared length, or -1 when that was lost.
	Size     int64
	Modified time.Time
	// created and accessed are zero if the header lacks them. With localTimes, only the local header has them.
	created, accessed time.Time
	localTimes        bool
	// Mode holds only type bits, and is 0 for a plain file.
	Mode    fs.FileMode
	Comment string

	archive                *Archive
	flags, method, dosTime uint16
	crc, disk              uint32
	offset, packed         int64
	// aesStrength is 1 to 3 for WinZip AES, whose second version has no CRC.
	aesStrength         int
	noCRC               bool
	elsewhere, overlaps bool
}

// IsDir reports whether the entry is a folder. One that holds bytes is not.
func (m *Member) IsDir() bool {
	return m.Size <= 0 && (m.Mode.IsDir() || strings.HasSuffix(m.Name, "/"))
}

// Times returns when the file was created and last read, or zero for a time that the archive lacks.
func (m *Member) Times() (created, accessed time.Time) {
	if !m.localTimes {
		return m.created, m.accessed
	}
	local := Member{created: m.created, accessed: m.accessed}
	if data, extraLength, ok := localHeader(m.archive.in, m.offset); ok {
		local.readExtra(record(m.archive.in, data-int64(extraLength), "", extraLength))
	}
	return local.created, local.accessed
}

// readShared reads the fields that local and central headers have in common.
func (m *Member) readShared(f *fields) (nameLength, extraLength int) {
	f.take(2) // Version needed to extract.
	m.flags = uint16(f.uint(2))
	m.method = uint16(f.uint(2))
	m.dosTime = uint16(f.uint(2))
	date := int(f.uint(2))
	t := int(m.dosTime)
	if date != 0 {
		m.Modified = time.Date(1980+date>>9, time.Month(date>>5&15), date&31, t>>11, t>>5&63, t&31*2, 0, time.UTC)
	}
	m.crc = uint32(f.uint(4))
	m.packed = f.length(4)
	m.Size = f.length(4)
	return int(f.uint(2)), int(f.uint(2))
}

// readCentral returns the next central directory header (4.3.12), or nil.
func readCentral(r io.Reader, scratch *[]byte) *Member {
	next := func(n int) (fields, bool) {
		*scratch = slices.Grow((*scratch)[:0], n)[:n]
		_, err := io.ReadFull(r, *scratch)
		return *scratch, err == nil
	}
	f, ok := next(centralSize)
	if !ok || string(f.take(4)) != centralSignature {
		return nil
	}
	m := new(Member)
	host := f.uint(2) >> 8
	nameLength, extraLength := m.readShared(&f)
	commentLength := int(f.uint(2))
	m.disk = uint32(f.uint(2))
	f.take(2) // Internal attributes.
	m.Mode = modeOf(host, f.uint(4))
	m.offset = f.length(4)
	if f, ok = next(nameLength + extraLength + commentLength); !ok {
		return nil
	}
	m.Name = string(f.take(nameLength))
	m.readExtra(f.take(extraLength))
	m.Comment = string(f)
	return m
}

// modeOf reads the external attributes (4.4.15).
func modeOf(host, attributes uint64) fs.FileMode {
	const hostUnix, hostDarwin, dosFolder = 3, 19, 0x10
	if host == hostUnix || host == hostDarwin {
		switch attributes >> 16 & 0o170000 {
		case 0o040000:
			return fs.ModeDir
		case 0o120000:
			return fs.ModeSymlink
		case 0o020000, 0o060000:
			return fs.ModeDevice
		case 0o010000, 0o140000:
			return fs.ModeNamedPipe
		}
	}
	if attributes&dosFolder != 0 {
		return fs.ModeDir
	}
	return 0
}

// readExtra reads the extra fields (4.5, 4.6).
func (m *Member) readExtra(extra fields) {
	const zip64, ntfs, timestamp, unicodePath, winZipAES = 0x0001, 0x000a, 0x5455, 0x7075, 0x9901
	for len(extra) >= 4 {
		id := extra.uint(2)
		f := fields(extra.take(int(extra.uint(2))))
		switch id {
		case zip64:
			for _, value := range []*int64{&m.Size, &m.packed, &m.offset} {
				if *value == math.MaxUint32 && len(f) >= 8 {
					*value = f.length(8)
				}
			}
		case ntfs:
			m.readNTFSTimes(f)
		case timestamp:
			m.readUnixTimes(f)
		case unicodePath:
			if len(f) > 5 && f.uint(1) == 1 && uint32(f.uint(4)) == crc32.ChecksumIEEE([]byte(m.Name)) {
				m.Name = string(f)
			}
		case winZipAES:
			if len(f) >= 7 && m.method == methodAES {
				m.noCRC = f.uint(2) == 2
				f.take(2) // The vendor.
				m.aesStrength = int(f.uint(1))
				m.method = uint16(f.uint(2))
			}
		}
	}
}

// readNTFSTimes reads the NTFS extra field (4.5.5).
func (m *Member) readNTFSTimes(f fields) {
	const timesTag, timesSize = 1, 24
	const ticksPerSecond, secondsTo1970 = 10_000_000, 11_644_473_600
	f.take(4) // Reserved.
	if f.uint(2) != timesTag || f.uint(2) != timesSize {
		return
	}
	for _, t := range []*time.Time{&m.Modified, &m.accessed, &m.created} {
		if ticks := f.length(8); ticks > 0 {
			*t = time.Unix(ticks/ticksPerSecond-secondsTo1970, 0).UTC()
		}
	}
}

// readUnixTimes reads Info-ZIP's extended timestamp. Its flags say which times
// the local header has, and the directory repeats only the first.
func (m *Member) readUnixTimes(f fields) {
	flags := f.uint(1)
	for bit, t := range []*time.Time{&m.Modified, &m.accessed, &m.created} {
		if flags>>bit&1 == 0 {
			continue
		}
		if len(f) < 4 {
			m.localTimes = true
			return
		}
		*t = time.Unix(f.length(4), 0).UTC()
	}
}

// scan yields the members whose local headers (4.3.7) lie between two offsets,
// and reports whether yield took them all.
func (a *Archive) scan(from, to int64, yield func(*Member) bool) bool {
	s := &searcher{r: a.in, limit: to}
	for at := s.find(from, localSignature); at >= 0; at = s.find(from, localSignature) {
		from = at + int64(len(localSignature))
		f := record(a.in, at, localSignature, localSize)
		m := &Member{offset: at}
		nameLength, extraLength := m.readShared(&f)
		if nameLength == 0 || nameLength > 4096 || m.method > methodAES {
			continue // The signature occurred by chance.
		}
		f = record(a.in, at+localSize, "", nameLength+extraLength)
		if f == nil {
			continue
		}
		m.Name = string(f.take(nameLength))
		m.readExtra(f)
		data := at + int64(localSize+nameLength+extraLength)
		if m.flags&flagDescriptor != 0 {
			a.findDescriptor(m, s, data)
		}
		from = data + m.packed
		if !yield(m) {
			return false
		}
	}
	return true
}

// findDescriptor finds a data descriptor (4.3.9) by the length that it gives,
// which must be its own distance from the start of the data.
func (a *Archive) findDescriptor(m *Member, s *searcher, data int64) {
	try := func(end, at int64, width int) bool {
		f := record(a.in, at, "", 4+2*width)
		if f == nil || end < data {
			return false
		}
		crc := uint32(f.uint(4))
		packed := f.length(width)
		size := f.length(width)
		if packed != end-data {
			return false
		}
		m.crc = crc
		m.packed = packed
		m.Size = size
		return true
	}
	for at := s.find(data, "PK"); at >= 0; at = s.find(at+1, "PK") {
		switch string(record(a.in, at, "", 4)) {
		case descriptorSignature:
			if try(at, at+4, 8) && m.packed > 0 || try(at, at+4, 4) {
				return
			}
		case localSignature, centralSignature: // The descriptor's signature is optional.
			if try(at-12, at-12, 4) {
				return
			}
		}
	}
	m.packed = max(s.limit-data, 0)
	m.Size = -1
	m.noCRC = true
}

// A searcher finds signatures through a window on the file.
type searcher struct {
	r            io.ReaderAt
	start, limit int64
	window       []byte
}

func (s *searcher) find(from int64, signature string) int64 {
	width := int64(len(signature))
	for from+width <= s.limit {
		if from < s.start || from+width > s.start+int64(len(s.window)) {
			size := int(min(s.limit-from, 32<<10))
			s.start = from
			s.window = slices.Grow(s.window[:0], size)[:size]
			if n, _ := s.r.ReadAt(s.window, from); n < size {
				return -1
			}
		}
		if i := bytes.Index(s.window[from-s.start:], []byte(signature)); i >= 0 {
			return from + int64(i)
		}
		from = s.start + int64(len(s.window)) - width + 1
	}
	return -1
}
