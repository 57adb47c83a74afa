package ole

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"custody/shared/evidence"
)

// The layout of a directory entry, [MS-CFB] 2.6.1.
const (
	atNameLength = 64
	atObjectType = 66
	atColor      = 67
	atLeft       = 68
	atRight      = 72
	atChild      = 76
	atCLSID      = 80
	atModified   = 108
	atStart      = 116
	atStreamSize = 120
	entrySize    = 128

	storageObject = 1
	streamObject  = 2
	rootObject    = 5
)

const (
	maxEntries = 1 << 20
	maxDepth   = 256
)

// An Entry is a storage or a stream. Its methods treat nil as an entry that
// holds nothing.
type Entry struct {
	// Name keeps any leading control character, as in "\x05SummaryInformation".
	Name     string
	CLSID    [16]byte
	Modified time.Time
	// Size is the length that a stream declares. A damaged one holds less.
	Size int64

	children []*Entry
	stream   *stream
	damaged  bool
}

// IsStream reports whether e is a stream.
func (e *Entry) IsStream() bool { return e != nil && e.stream != nil }

// IsStorage reports whether e is a storage.
func (e *Entry) IsStorage() bool { return e != nil && e.stream == nil }

// Children returns a storage's entries in the format's order: shorter names
// first, then alphabetically. No two have the same name.
func (e *Entry) Children() []*Entry {
	if e == nil {
		return nil
	}
	return e.children
}

// Child returns the entry of that name, in any case, or nil.
func (e *Entry) Child(name string) *Entry {
	i, ok := slices.BinarySearchFunc(e.Children(), name, func(child *Entry, name string) int { return compareNames(child.Name, name) })
	if !ok {
		return nil
	}
	return e.children[i]
}

// Open returns as much of a stream as the file holds.
func (e *Entry) Open() *io.SectionReader {
	if !e.IsStream() {
		return io.NewSectionReader(strings.NewReader(""), 0, 0)
	}
	return io.NewSectionReader(e.stream, 0, e.stream.size)
}

// Bytes returns at most the first limit bytes of a stream.
func (e *Entry) Bytes(limit int64) []byte {
	if !e.IsStream() {
		return nil
	}
	return Slice(e.Open(), 0, limit)
}

// Damage returns a Corrupt Fault if e, or anything inside it, is incomplete.
func (e *Entry) Damage() error {
	if e == nil || !e.damaged {
		return nil
	}
	return evidence.Corrupt.Faultf("Part of it is missing from the compound file that holds it.")
}

// compareNames is the order of [MS-CFB] 2.6.4.
func compareNames(a, b string) int {
	order := cmp.Compare(utf8.RuneCountInString(a), utf8.RuneCountInString(b))
	for order == 0 && a != "" {
		x, m := utf8.DecodeRuneInString(a)
		y, n := utf8.DecodeRuneInString(b)
		a = a[m:]
		b = b[n:]
		if x != y {
			order = cmp.Compare(unicode.ToUpper(x), unicode.ToUpper(y))
		}
	}
	return order
}

type directoryEntry struct {
	entry                     Entry
	objectType                byte
	left, right, child, start uint32
	size                      int64
	reached                   bool
}

func parseEntry(raw []byte, h *header) directoryEntry {
	le := binary.LittleEndian
	d := directoryEntry{
		objectType: raw[atObjectType],
		left:       le.Uint32(raw[atLeft:]), right: le.Uint32(raw[atRight:]), child: le.Uint32(raw[atChild:]),
		start: le.Uint32(raw[atStart:]), size: int64(le.Uint32(raw[atStreamSize:])),
	}
	// Files with small sectors may hold rubbish in the size's upper half.
	if h.SectorShift == 12 {
		d.size = int64(le.Uint64(raw[atStreamSize:]) & (1<<48 - 1))
	}
	d.entry.Name = Data(raw[:min(le.Uint16(raw[atNameLength:]), atNameLength)]).WideString()
	d.entry.CLSID = [16]byte(raw[atCLSID:])
	d.entry.Modified = fileTime(le.Uint64(raw[atModified:]))
	return d
}

// fileTime converts a FILETIME. Writers leave small values where they have no date.
func fileTime(ticks uint64) time.Time {
	const unixEpoch = 116444736000000000
	if ticks <= unixEpoch || ticks > math.MaxInt64 {
		return time.Time{}
	}
	return time.Unix(int64(ticks-unixEpoch)/1e7, 0).UTC()
}

func (f *File) readDirectory(h *header) {
	st, _ := f.sectors.chain(h.FirstDirectorySector, math.MaxInt64)
	entries := make([]directoryEntry, 0, min(st.size/entrySize, maxEntries))
	source := bufio.NewReader(io.NewSectionReader(st, 0, st.size))
	for raw := make([]byte, entrySize); len(entries) < cap(entries); {
		if _, err := io.ReadFull(source, raw); err != nil {
			break
		}
		entries = append(entries, parseEntry(raw, h))
	}
	if len(entries) == 0 || entries[0].objectType != rootObject && entries[0].objectType != storageObject {
		f.Root = &Entry{damaged: true}
		f.damaged("its directory is lost")
		return
	}
	t := tree{file: f, entries: entries, mini: f.readMiniStream(h, &entries[0])}
	entries[0].reached = true
	t.fill(&entries[0], 0)
	f.Root = &entries[0].entry
}

type tree struct {
	file    *File
	entries []directoryEntry
	mini    *space
}

// fill gathers a storage's children. It trusts neither the order nor the
// colours of their tree, which many writers get wrong.
func (t *tree) fill(storage *directoryEntry, depth int) {
	parent := &storage.entry
	lost := func(what string) {
		parent.damaged = true
		t.file.damaged(what)
	}
	for pending := []uint32{storage.child}; len(pending) > 0; {
		id := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if id == noStream {
			continue
		}
		if int64(id) >= int64(len(t.entries)) || depth > maxDepth {
			lost("part of its directory is lost")
			continue
		}
		d := &t.entries[id]
		if d.reached {
			continue
		}
		d.reached = true
		pending = append(pending, d.left, d.right)
		switch d.objectType {
		case storageObject, rootObject:
			t.fill(d, depth+1)
		case streamObject:
			t.locate(d)
		default:
			continue
		}
		if d.entry.damaged {
			lost("a stream is cut short")
		}
		parent.children = append(parent.children, &d.entry)
	}
	slices.SortStableFunc(parent.children, func(a, b *Entry) int { return compareNames(a.Name, b.Name) })
	count := len(parent.children)
	parent.children = slices.CompactFunc(parent.children, func(a, b *Entry) bool { return compareNames(a.Name, b.Name) == 0 })
	if len(parent.children) < count {
		lost("two entries have one name")
	}
}

func (t *tree) locate(d *directoryEntry) {
	in := t.file.sectors
	if d.size < miniStreamCutoff {
		in = t.mini
	}
	st, whole := in.chain(d.start, d.size)
	d.entry.Size = d.size
	d.entry.stream = st
	d.entry.damaged = !whole
}
