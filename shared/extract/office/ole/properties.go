package ole

import (
	"io"
	"iter"
	"math"
	"strconv"
	"time"

	"custody/shared/extract/office/internal/textwriter"
)

// Property identifiers, [MS-OLEPS] 2.25.1 and [MS-OSHARED] 2.3.3.2.2.1.
const (
	pidDictionary = 0
	pidSubject    = 3
	pidKeywords   = 5
	pidComments   = 6
	pidLastAuthor = 8

	pidCategory = 2
	pidManager  = 14
	pidCompany  = 15
)

// WriteProperties writes the properties of a storage that have no column, the
// user's own among them. Its error is a Fault or w's.
func WriteProperties(w io.Writer, storage *Entry) error {
	var all textwriter.Properties
	summary := summaryOf(storage)
	document := setOf(storage, documentSummary, 0)
	custom := setOf(storage, documentSummary, 1)
	if max(storage.Child(summaryStream).Open().Size(), storage.Child(documentSummary).Open().Size()) > maxPropertyStream {
		all.Overflow()
	}
	all.Add(textwriter.Subject, summary.text(pidSubject))
	all.Add(textwriter.Keywords, summary.text(pidKeywords))
	all.Add(textwriter.Comments, summary.text(pidComments))
	all.Add(textwriter.LastSavedBy, summary.text(pidLastAuthor))
	all.Add(textwriter.Category, document.text(pidCategory))
	all.Add(textwriter.Manager, document.text(pidManager))
	all.Add(textwriter.Company, document.text(pidCompany))
	for id, name := range custom.dictionary() {
		all.Add(name, custom.shown(id))
	}
	if lines := all.Lines(); len(lines) > 0 {
		if _, err := w.Write(append(lines, '\n')); err != nil {
			return err
		}
	}
	return all.Err()
}

// dictionary yields the identifiers and names of a user's properties, [MS-OLEPS] 2.17.
func (s propertySet) dictionary() iter.Seq2[int64, string] {
	// Each name costs a search of the set, so a forged count must not decide how many.
	const maxNames = 4096
	return func(yield func(int64, string) bool) {
		entries := s.locate(pidDictionary)
		count := min(entries.U32(0), maxNames)
		for entries = entries.From(4); count > 0 && entries.Len() > 8; count-- {
			size := entries.U32(4)
			if s.codePage() == utf16CodePage {
				size = (2*size + 3) &^ 3
			}
			if !yield(entries.U32(0), s.decode(entries.Part(8, size))) {
				return
			}
			entries = entries.From(8 + size)
		}
	}
}

// shown returns a value of any type that Office lets a user choose.
func (s propertySet) shown(id int64) string {
	const vtR8, vtBool = 5, 0x0b
	switch propertyType, value := s.find(id); propertyType {
	case vtI4:
		return strconv.Itoa(int(s.number(id)))
	case vtR8:
		return strconv.FormatFloat(math.Float64frombits(value.U64(0)), 'g', -1, 64)
	case vtBool:
		return strconv.FormatBool(value.U16(0) != 0)
	case vtFileTime:
		return s.time(id).Format(time.RFC3339)
	}
	return s.text(id)
}
