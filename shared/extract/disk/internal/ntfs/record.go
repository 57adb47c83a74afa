package ntfs

import (
	"encoding/binary"
	"slices"

	"custody/shared/evidence"
	"custody/shared/extract/disk/internal/volume"
)

var errRecord error = &evidence.Fault{Code: evidence.Corrupt, Detail: "Its record in the volume's table of files is damaged."}

// A reference is an MFT_SEGMENT_REFERENCE: a record's number, and how often that record has been reused.
type reference uint64

func (r reference) number() int64    { return int64(r & (1<<48 - 1)) }
func (r reference) sequence() uint16 { return uint16(r >> 48) }

// recordHeader is FILE_RECORD_SEGMENT_HEADER.
type recordHeader struct {
	Signature                 [4]byte
	UpdateSequenceArrayOffset uint16
	UpdateSequenceArraySize   uint16
	_                         uint64
	SequenceNumber            uint16
	_                         uint16
	FirstAttributeOffset      uint16
	Flags                     uint16
	_                         [8]byte
	BaseFileRecordSegment     reference
}

const flagInUse, flagFolder = 1, 2

// A record is one segment of the MFT, or a file's base segment with the attributes of its others.
type record struct {
	recordHeader
	number     int64
	attributes []attribute
}

func (rec *record) inUse() bool { return rec.Flags&flagInUse != 0 }

// Attribute types.
const (
	typeStandardInformation = 0x10
	typeAttributeList       = 0x20
	typeFileName            = 0x30
	typeData                = 0x80
	typeBitmap              = 0xb0
	typeReparsePoint        = 0xc0
	typeEnd                 = 0xffffffff
)

// attributeHeader is what every ATTRIBUTE_RECORD_HEADER starts with. One of the two forms follows it.
type attributeHeader struct {
	TypeCode, RecordLength uint32
	FormCode, NameLength   uint8
	NameOffset, Flags      uint16
	_                      uint16
}

type residentForm struct {
	ValueLength uint32
	ValueOffset uint16
}

type nonresidentForm struct {
	LowestVcn, HighestVcn                      uint64
	MappingPairsOffset                         uint16
	CompressionUnit                            uint8
	_                                          [5]byte
	AllocatedLength, FileSize, ValidDataLength uint64
}

// An attribute is a whole value, or one piece of a value that is not resident.
type attribute struct {
	attributeHeader
	nonresidentForm
	name string
	// value is the value if that is resident, and otherwise the mapping pairs.
	value []byte
}

func (a *attribute) resident() bool { return a.FormCode == 0 }

// readRecord returns one segment. One that is not in use has no attributes.
func (r *reader) readRecord(number int64) (*record, error) {
	p := make([]byte, r.recordSize)
	if _, err := r.table.ReadAt(p, min(number, maxSize/r.recordSize)*r.recordSize); err != nil {
		return nil, err
	}
	return parseRecord(p, number)
}

func parseRecord(p []byte, number int64) (*record, error) {
	rec := &record{number: number}
	_, _ = binary.Decode(p, binary.LittleEndian, &rec.recordHeader)
	if string(rec.Signature[:]) != "FILE" {
		return nil, errRecord
	}
	if !rec.inUse() {
		return rec, nil
	}
	if !undoUpdateSequence(p, int(rec.UpdateSequenceArrayOffset), int(rec.UpdateSequenceArraySize)) {
		return nil, errRecord
	}
	for rest := p[min(int(rec.FirstAttributeOffset), len(p)):]; ; {
		if len(rest) >= 4 && binary.LittleEndian.Uint32(rest) == typeEnd {
			return rec, nil
		}
		a, ok := parseAttribute(rest)
		if !ok {
			return nil, errRecord
		}
		rec.attributes = append(rec.attributes, a)
		rest = rest[a.RecordLength:]
	}
}

// undoUpdateSequence puts back the last two bytes of each 512, and reports whether they were all written together.
func undoUpdateSequence(p []byte, at, count int) bool {
	const stride = 512
	if count != len(p)/stride+1 || at+2*count > stride-2 {
		return false
	}
	for i := 1; i < count; i++ {
		end := p[i*stride-2 : i*stride]
		if end[0] != p[at] || end[1] != p[at+1] {
			return false
		}
		copy(end, p[at+2*i:])
	}
	return true
}

func parseAttribute(p []byte) (a attribute, ok bool) {
	n, err := binary.Decode(p, binary.LittleEndian, &a.attributeHeader)
	if err != nil || a.RecordLength < uint32(n) || int64(a.RecordLength) > int64(len(p)) {
		return a, false
	}
	p = p[:a.RecordLength]
	if a.NameLength > 0 {
		name, ok := slice(p, int64(a.NameOffset), 2*int64(a.NameLength))
		if !ok {
			return a, false
		}
		a.name = volume.UTF16(name)
	}
	if a.resident() {
		var form residentForm
		_, err = binary.Decode(p[n:], binary.LittleEndian, &form)
		a.value, ok = slice(p, int64(form.ValueOffset), int64(form.ValueLength))
	} else {
		_, err = binary.Decode(p[n:], binary.LittleEndian, &a.nonresidentForm)
		a.value, ok = slice(p, int64(a.MappingPairsOffset), int64(len(p))-int64(a.MappingPairsOffset))
	}
	return a, ok && err == nil
}

func slice(p []byte, offset, length int64) ([]byte, bool) {
	if length < 0 || offset+length > int64(len(p)) {
		return nil, false
	}
	return p[offset : offset+length], true
}

// listEntry is ATTRIBUTE_LIST_ENTRY, without the name that ends it.
type listEntry struct {
	_                uint32
	RecordLength     uint16
	_                [10]byte
	SegmentReference reference
}

// extend adds the attributes that a base record keeps in other segments. With a Fault, it has added those that it could.
func (r *reader) extend(base *record) (fault error) {
	list := r.find(base, typeAttributeList)
	if list == nil {
		return nil
	}
	p, err := list.bytes()
	if err != nil {
		return err
	}
	var others []int64
	for len(p) > 0 {
		var entry listEntry
		n, err := binary.Decode(p, binary.LittleEndian, &entry)
		if err != nil || int(entry.RecordLength) < n || int(entry.RecordLength) > len(p) {
			fault = errRecord
			break
		}
		if number := entry.SegmentReference.number(); number != base.number {
			others = append(others, number)
		}
		p = p[entry.RecordLength:]
	}
	slices.Sort(others)
	for _, number := range slices.Compact(others) {
		other, err := r.readRecord(number)
		if err != nil || !other.inUse() || other.BaseFileRecordSegment.number() != base.number {
			fault = errRecord
			continue
		}
		base.attributes = append(base.attributes, other.attributes...)
	}
	return fault
}
