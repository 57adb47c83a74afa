package fat

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/charmap"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/disk/internal/volume"
)

const entrySize = 32

// An entry is a directory entry with a short name.
type entry struct {
	Name             [11]byte
	Attr, NTRes      uint8
	CrtTimeTenth     uint8
	CrtTime, CrtDate uint16
	LstAccDate       uint16
	FstClusHI        uint16
	WrtTime, WrtDate uint16
	FstClusLO        uint16
	FileSize         uint32
}

// A longEntry holds 13 characters of the long name of the entry that follows.
type longEntry struct {
	Ord        uint8
	Name1      [10]byte
	Attr, Type uint8
	Chksum     uint8
	Name2      [12]byte
	FstClusLO  uint16
	Name3      [4]byte
}

const (
	attrVolumeID, attrDirectory    = 0x08, 0x10
	attrLongName, attrLongNameMask = 0x0f, 0x3f
	// These are first bytes of a name.
	endOfDirectory, deleted, standsForE5 = 0x00, 0xe5, 0x05
)

// Files implements volume.FileSystem. It leaves out deleted files.
func Files(v *io.SectionReader, note func(error)) iter.Seq[volume.File] {
	return func(yield func(volume.File) bool) {
		head := make([]byte, binary.Size(bootSector{}))
		_, err := volume.Read(v, head, 0)
		l, ok := parseBootSector(head)
		if !ok {
			note(cmp.Or(err, evidence.Corrupt.Faultf("Its boot sector is damaged.")))
			return
		}
		r := &reader{layout: l, volume: v, note: note, seen: map[uint32]bool{}}
		if l.width == 32 {
			r.folder(l.rootCluster, "", 0, yield)
			return
		}
		root := &volume.Extents{Volume: v}
		root.Append(l.root, l.data-l.root)
		r.list(root, "", 0, yield)
	}
}

func (r *reader) noteFolder(path string, err error) {
	r.note(evidence.Corrupt.Faultf("The folder %.300q could not be read in full. %v", "/"+path, err))
}

// folder yields the files in and below the folder at cluster, and reports whether to go on.
func (r *reader) folder(cluster uint32, path string, depth int, yield func(volume.File) bool) bool {
	if r.seen[cluster] || depth > volume.MaxDepth {
		r.noteFolder(path, evidence.Corrupt.Faultf("It is another folder over again, or lies too deep."))
		return true
	}
	r.seen[cluster] = true
	extents, err := r.chain(cluster)
	if err != nil {
		r.noteFolder(path, err)
	}
	return r.list(extents, path, depth, yield)
}

// entries yields each entry of a folder that can be read, with its offset.
func (r *reader) entries(folder *volume.Extents, path string) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		sector := make([]byte, 512)
		for offset := int64(0); offset < folder.Size(); offset += int64(len(sector)) {
			n, err := folder.ReadAt(sector, offset)
			if err != nil {
				r.noteFolder(path, err)
				if n < len(sector) {
					return
				}
				continue
			}
			for at := 0; at < len(sector); at += entrySize {
				if sector[at] == endOfDirectory || !yield(offset+int64(at), sector[at:at+entrySize]) {
					return
				}
			}
		}
	}
}

func (r *reader) list(folder *volume.Extents, path string, depth int, yield func(volume.File) bool) bool {
	var long longName
	for offset, raw := range r.entries(folder, path) {
		var e entry
		_, _ = binary.Decode(raw, binary.LittleEndian, &e)
		if e.Name[0] != deleted && e.Attr&attrLongNameMask == attrLongName {
			long.add(raw)
			continue
		}
		name := cmp.Or(long.take(&e), e.shortName())
		cluster := uint32(e.FstClusLO)
		if r.width == 32 {
			cluster |= uint32(e.FstClusHI) << 16
		}
		more := true
		switch {
		case e.Name[0] == deleted, name == ".", name == "..":
		case e.Attr&attrVolumeID != 0 && cluster == 0:
		case e.Attr&attrDirectory != 0:
			more = r.folder(cluster, path+name+"/", depth+1, yield)
		default:
			// No two folders start at one place.
			locator := strconv.FormatInt(folder.List[0].At, 10) + "+" + strconv.FormatInt(offset/entrySize, 10)
			more = yield(r.file(&e, cluster, locator, path+name))
		}
		if !more {
			return false
		}
	}
	return true
}

func (r *reader) file(e *entry, cluster uint32, locator, path string) volume.File {
	size := int64(e.FileSize)
	file := volume.File{Child: extract.Child{
		Locator: locator, Path: path, Size: min(size, r.size),
		Created: localTime(e.CrtDate, e.CrtTime, e.CrtTimeTenth), Modified: localTime(e.WrtDate, e.WrtTime, 0),
		Accessed: localTime(e.LstAccDate, 0, 0),
	}}
	if r.valid(cluster) {
		file.Start = r.offsetOf(cluster)
	}
	file.Write = func(w io.Writer) error {
		if size == 0 {
			return nil
		}
		extents, broken := r.chain(cluster)
		if broken != nil {
			return cmp.Or(volume.Copy(w, extents, min(size, extents.Size())), broken)
		}
		return volume.Copy(w, extents, size)
	}
	return file
}

// localTime takes a time as UTC, since FAT keeps no zone.
func localTime(date, clock uint16, hundredths uint8) time.Time {
	month, day := time.Month(date>>5&0x0f), int(date&0x1f)
	if month < time.January || month > time.December || day == 0 {
		return time.Time{}
	}
	t := time.Date(1980+int(date>>9), month, day, int(clock>>11), int(clock>>5&0x3f), int(clock&0x1f)*2, 0, time.UTC)
	return t.Add(time.Duration(hundredths) * 10 * time.Millisecond)
}

// shortName decodes an 8.3 name. The volume does not say which code page it is in.
func (e *entry) shortName() string {
	const baseLength, lowerBase, lowerExtension = 8, 0x08, 0x10
	raw := e.Name
	if raw[0] == standsForE5 {
		raw[0] = deleted
	}
	decode := func(p []byte, lower uint8) string {
		text, _ := charmap.CodePage437.NewDecoder().Bytes(bytes.TrimRight(p, " "))
		if e.NTRes&lower != 0 {
			return strings.ToLower(string(text))
		}
		return string(text)
	}
	name := decode(raw[:baseLength], lowerBase)
	if extension := decode(raw[baseLength:], lowerExtension); extension != "" {
		return name + "." + extension
	}
	return name
}

// A longName gathers the entries of one name, which come last piece first.
type longName struct {
	text     []byte
	checksum uint8
	// ordinal is that of the latest piece. It is 1 once the name is whole.
	ordinal uint8
}

func (n *longName) add(raw []byte) {
	const lastLongEntry = 0x40
	var e longEntry
	_, _ = binary.Decode(raw, binary.LittleEndian, &e)
	switch {
	case e.Ord&lastLongEntry != 0:
		*n = longName{checksum: e.Chksum}
	case n.ordinal == 0 || e.Ord != n.ordinal-1 || e.Chksum != n.checksum:
		*n = longName{}
		return
	}
	n.ordinal = e.Ord &^ lastLongEntry
	n.text = slices.Concat(e.Name1[:], e.Name2[:], e.Name3[:], n.text)
}

// take returns the name if it is whole and belongs to e, and forgets it.
func (n *longName) take(e *entry) (name string) {
	var checksum uint8
	for _, c := range e.Name {
		checksum = checksum>>1 | checksum<<7
		checksum += c
	}
	if n.ordinal == 1 && n.checksum == checksum {
		name, _, _ = strings.Cut(volume.UTF16(n.text), "\x00")
	}
	*n = longName{}
	return name
}
