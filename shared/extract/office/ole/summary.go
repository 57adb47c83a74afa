package ole

import (
	"bytes"
	"strings"
	"time"

	"custody/shared/evidence"
	"custody/shared/internal/charset"
)

// Property identifiers, [MS-OLEPS] 2.25.1.
const (
	pidCodePage    = 1
	pidTitle       = 2
	pidAuthor      = 4
	pidCreateDTM   = 12
	pidLastSaveDTM = 13
	pidPageCount   = 14
)

// Property types, [MS-OLEPS] 2.15.
const (
	vtI2       = 2
	vtI4       = 3
	vtLPStr    = 0x1e
	vtLPWStr   = 0x1f
	vtFileTime = 0x40
)

// Summarise fills in the authors, title and dates from a storage's
// summary information, as far as it has any.
func Summarise(storage *Entry, meta *evidence.Metadata) {
	set := summaryOf(storage)
	meta.Title = set.text(pidTitle)
	meta.Author = set.text(pidAuthor)
	meta.LastSavedBy = set.text(pidLastAuthor)
	meta.Created = set.time(pidCreateDTM)
	meta.Modified = set.time(pidLastSaveDTM)
}

// PageCount returns the page count in a storage's summary information, or 0. It is often out of date.
func PageCount(storage *Entry) int64 { return int64(max(summaryOf(storage).number(pidPageCount), 0)) }

// CodePage returns the code page of a storage's summary information, or 0.
func CodePage(storage *Entry) int { return summaryOf(storage).codePage() }

// A propertySet is [MS-OLEPS] 2.20.
type propertySet struct{ Data }

const (
	summaryStream   = "\x05SummaryInformation"
	documentSummary = "\x05DocumentSummaryInformation"
	utf16CodePage   = 1200
	// maxPropertyStream leaves room for a preview picture, which other properties may follow.
	maxPropertyStream = 16 << 20
)

func summaryOf(storage *Entry) propertySet { return setOf(storage, summaryStream, 0) }

// setOf returns one of the sets in a PropertySetStream, [MS-OLEPS] 2.21.
func setOf(storage *Entry, stream string, index int64) propertySet {
	const atNumPropertySets, atOffset0, entrySize = 24, 44, 20
	data := Data(storage.Child(stream).Bytes(maxPropertyStream))
	if index > 0 && index >= data.U32(atNumPropertySets) {
		return propertySet{}
	}
	return propertySet{data.From(data.U32(atOffset0 + index*entrySize))}
}

func (s propertySet) find(id int64) (propertyType int64, value Data) {
	typed := s.locate(id)
	return typed.U32(0) & 0xffff, typed.From(4)
}

func (s propertySet) locate(id int64) Data {
	const atNumProperties, atPairs, pairSize = 4, 8, 8
	for i := range min(s.U32(atNumProperties), s.Len()/pairSize) {
		if pair := atPairs + i*pairSize; s.U32(pair) == id {
			return s.From(s.U32(pair + 4))
		}
	}
	return nil
}

func (s propertySet) number(id int64) int32 {
	if propertyType, value := s.find(id); propertyType == vtI2 || propertyType == vtI4 {
		return int32(value.U32(0))
	}
	return 0
}

func (s propertySet) codePage() int { return int(uint16(s.number(pidCodePage))) }

func (s propertySet) time(id int64) time.Time {
	if propertyType, value := s.find(id); propertyType == vtFileTime {
		return fileTime(value.U64(0))
	}
	return time.Time{}
}

func (s propertySet) text(id int64) string {
	switch propertyType, value := s.find(id); propertyType {
	case vtLPWStr:
		return strings.TrimSpace(value.Part(4, 2*value.U32(0)).WideString())
	case vtLPStr:
		if s.codePage() == utf16CodePage {
			// Writers differ on whether the length counts bytes or characters.
			return s.decode(value.Part(4, 2*value.U32(0)))
		}
		return s.decode(value.Part(4, value.U32(0)))
	}
	return ""
}

// decode reads characters in the set's own code page.
func (s propertySet) decode(chars Data) string {
	if s.codePage() == utf16CodePage {
		return strings.TrimSpace(chars.WideString())
	}
	chars, _, _ = bytes.Cut(chars, []byte{0})
	return strings.TrimSpace(charset.Decode(chars, charset.CodePage(s.codePage())))
}
