package ntfs

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/disk/internal/volume"
)

// The records before firstUserRecord are the file system's own, and so is all that lies in the folder $Extend.
const rootRecord, extendRecord, firstUserRecord = 5, 11, 16

// Files implements volume.FileSystem. It leaves out deleted files, and the file system's own.
func Files(v *io.SectionReader, note func(error)) iter.Seq[volume.File] {
	return func(yield func(volume.File) bool) {
		r, err := open(v)
		if err != nil {
			note(err)
			return
		}
		var damaged int64
		for number := int64(0); number < r.count; number++ {
			if number < firstUserRecord && number != rootRecord {
				continue
			}
			rec, err := r.readRecord(number)
			if err != nil || !rec.inUse() {
				if err != nil && r.shouldBeInUse(number) {
					damaged++
				}
				continue
			}
			if rec.BaseFileRecordSegment != 0 {
				continue
			}
			if r.extend(rec) != nil {
				damaged++
			}
			for file := range r.files(rec) {
				if !yield(file) {
					return
				}
			}
		}
		if damaged > 0 {
			note(evidence.Corrupt.Faultf("Files may be lost, since %d of the records in its table of files could not be read.", damaged))
		}
	}
}

// fileName is FILE_NAME, without the name that ends it.
type fileName struct {
	ParentDirectory reference
	_               [56]byte
	FileNameLength  uint8
	Flags           uint8
}

// A link is one name of a file.
type link struct {
	parent reference
	name   string
}

// links returns a record's names. An 8.3 name only repeats a long one, unless that is lost.
func (rec *record) links() []link {
	const onlyDOS = 2
	var long, short []link
	for _, a := range rec.attributes {
		if a.TypeCode != typeFileName || !a.resident() {
			continue
		}
		var header fileName
		n, err := binary.Decode(a.value, binary.LittleEndian, &header)
		name, ok := slice(a.value, int64(n), 2*int64(header.FileNameLength))
		switch {
		case err != nil || !ok:
		case header.Flags == onlyDOS:
			short = append(short, link{header.ParentDirectory, volume.UTF16(name)})
		default:
			long = append(long, link{header.ParentDirectory, volume.UTF16(name)})
		}
	}
	if long == nil {
		return short
	}
	return long
}

// A folder is where a parent reference leads.
type folder struct {
	// path is empty for the root, and otherwise ends in "/".
	path   string
	system bool
}

// orphans is where The Sleuth Kit too puts the files whose folder is lost.
const orphans = "$OrphanFiles/"

func (r *reader) folder(ref reference, depth int) folder {
	const mostRemembered = 1 << 15
	switch {
	case ref.number() == rootRecord:
		return folder{}
	case ref.number() == extendRecord:
		return folder{system: true}
	case depth > volume.MaxDepth:
		return folder{path: orphans}
	}
	if known, ok := r.folders[ref]; ok {
		return known
	}
	found := folder{path: orphans}
	rec, err := r.readRecord(ref.number())
	if err == nil && rec.inUse() && rec.Flags&flagFolder != 0 && rec.SequenceNumber == ref.sequence() {
		// Files counts the damage when it comes to this record.
		_ = r.extend(rec)
		if links := rec.links(); len(links) > 0 {
			found = r.folder(links[0].parent, depth+1)
			found.path += links[0].name + "/"
		}
	}
	if len(r.folders) >= mostRemembered {
		clear(r.folders)
	}
	r.folders[ref] = found
	return found
}

// standardInformation is the start of STANDARD_INFORMATION.
type standardInformation struct {
	CreationTime, LastModificationTime, LastChangeTime, LastAccessTime uint64
}

// fileTime converts a count of 100 ns since 1601.
func fileTime(ticks uint64) time.Time {
	const perSecond, unixEpoch = 10_000_000, 11_644_473_600
	if ticks == 0 {
		return time.Time{}
	}
	return time.Unix(int64(ticks/perSecond)-unixEpoch, int64(ticks%perSecond)*100).UTC()
}

// files yields each stream of a record under each of its names.
func (r *reader) files(rec *record) iter.Seq[volume.File] {
	return func(yield func(volume.File) bool) {
		var times standardInformation
		if information := r.find(rec, typeStandardInformation); information != nil {
			_, _ = binary.Decode(information.resident, binary.LittleEndian, &times)
		}
		streams := r.streams(rec, typeData)
		links := rec.links()
		if len(links) > 0 && rec.Flags&flagFolder == 0 && (len(streams) == 0 || streams[0].name != "") {
			// Every file has an unnamed stream, even an empty one.
			streams = append([]*stream{{fault: errRecord}}, streams...)
		}
		if len(links) == 0 && len(streams) > 0 && streams[0].size > 0 {
			links = []link{{name: fmt.Sprint("OrphanFile-", rec.number)}}
		}
		tag := r.reparseTag(rec)
		for i, link := range links {
			parent := r.folder(link.parent, 0)
			if parent.system {
				continue
			}
			for _, s := range streams {
				if tag == tagWOF && s.name == "WofCompressedData" {
					// The unnamed stream's exception stands for it.
					continue
				}
				file := volume.File{Start: s.start(), Write: s.writeTo, Child: extract.Child{
					Locator: fmt.Sprintf("%d.%d:%s", rec.number, i, s.name), Path: parent.path + link.name, Size: s.length(),
					Created: fileTime(times.CreationTime), Modified: fileTime(times.LastModificationTime), Accessed: fileTime(times.LastAccessTime),
				}}
				if s.name != "" {
					file.Path += ":" + s.name
				}
				if fault := refusal(s, tag); fault != nil {
					file.Refuse(fault)
				}
				if !yield(file) {
					return
				}
			}
		}
	}
}

// Reparse tags ([MS-FSCC] 2.1.2.1). A name surrogate stands for another file.
const tagWOF, tagDedup, nameSurrogate = 0x80000017, 0x80000013, 1 << 29

// reparseTag returns the tag of a file whose content Windows takes from elsewhere, or 0.
func (r *reader) reparseTag(rec *record) uint32 {
	point := r.find(rec, typeReparsePoint)
	if point == nil {
		return 0
	}
	value, _ := point.bytes()
	if len(value) < 4 {
		const unknown = 1
		return unknown
	}
	return binary.LittleEndian.Uint32(value)
}

// refusal says why the disk does not hold a stream's content as it is, or is nil. Such a stream would read as zeros or noise.
func refusal(s *stream, tag uint32) error {
	const ask = "Ask the collector for a copy made with Windows running."
	switch {
	case s.encrypted && s.size > 0:
		return evidence.Encrypted.Faultf("It is encrypted with Windows' EFS. Ask the collector for a decrypted copy.")
	case s.name != "" || tag == 0:
		return nil
	case tag&nameSurrogate != 0 && s.size == 0:
		return cmp.Or(s.fault, evidence.NotAFile.Faultf("It is a symbolic link."))
	case tag == tagWOF:
		return evidence.Unsupported.Faultf("It is compressed by Windows' overlay filter (WOF), for which there is no decoder. %s", ask)
	case tag == tagDedup:
		return evidence.Unsupported.Faultf("Its content is in Windows Server's deduplication store. %s", ask)
	case s.incomplete():
		return evidence.Unreadable.Faultf("It is a placeholder, such as OneDrive leaves, and its content is not on the disk. " +
			"Ask the collector for the file from where it is kept.")
	}
	return nil
}
