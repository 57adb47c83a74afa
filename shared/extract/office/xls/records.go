package xls

import (
	"io"
	"slices"
	"sort"

	"custody/shared/extract/office/ole"
)

// Record types, [MS-XLS] 2.3. A digit marks the form of an earlier BIFF version.
const (
	rtInteger2        = 0x0002
	rtNumber2         = 0x0003
	rtLabel2          = 0x0004
	rtBoolErr2        = 0x0005
	rtFormula         = 0x0006
	rtString2         = 0x0007
	rtBOF2            = 0x0009
	rtEOF             = 0x000a
	rtHeader          = 0x0014
	rtFooter          = 0x0015
	rtNote            = 0x001c
	rtFormat2         = 0x001e
	rtDate1904        = 0x0022
	rtFilePass        = 0x002f
	rtFont            = 0x0031
	rtContinue        = 0x003c
	rtCodePage        = 0x0042
	rtObj             = 0x005d
	rtColInfo         = 0x007d
	rtImData          = 0x007f
	rtBoundSheet      = 0x0085
	rtSheetHeader4    = 0x008f
	rtMulRk           = 0x00bd
	rtRString         = 0x00d6
	rtXF              = 0x00e0
	rtBkHim           = 0x00e9
	rtMsoDrawingGroup = 0x00eb
	rtMsoDrawing      = 0x00ec
	rtSST             = 0x00fc
	rtLabelSst        = 0x00fd
	rtTxO             = 0x01b6
	rtHLink           = 0x01b8
	rtNumber          = 0x0203
	rtLabel           = 0x0204
	rtBoolErr         = 0x0205
	rtFormula3        = 0x0206
	rtString          = 0x0207
	rtRow             = 0x0208
	rtBOF3            = 0x0209
	rtXF3             = 0x0243
	rtRK              = 0x027e
	rtFormula4        = 0x0406
	rtBOF4            = 0x0409
	rtFormat          = 0x041e
	rtXF4             = 0x0443
	rtBOF             = 0x0809
	rtHeaderFooter    = 0x089c
	rtSeriesText      = 0x100d
)

const recordHeaderSize = 4

// A record is a header, [MS-XLS] 2.1.4, and where its body lies.
type record struct{ typ, start, size int64 }

func (r record) end() int64 { return r.start + r.size }

func (r record) isBOF() bool {
	return r.typ == rtBOF || r.typ == rtBOF2 || r.typ == rtBOF3 || r.typ == rtBOF4
}

// records reads a workbook's stream through one window.
type records struct {
	source *io.SectionReader
	cipher interface {
		DecryptAt(body []byte, offset int64)
	}
	// next is the offset of the first record that has not been taken.
	next int64

	window, plain ole.Data
	base          int64
}

func (r *records) view(offset, length int64) ole.Data {
	const windowSize = 64 << 10
	if offset < r.base || offset+length > r.base+r.window.Len() {
		if r.window == nil {
			r.window = make(ole.Data, min(windowSize, r.source.Size()))
		}
		n, _ := r.source.ReadAt(r.window[:cap(r.window)], offset)
		r.base = offset
		r.window = r.window[:n]
	}
	return r.window.Part(offset-r.base, length)
}

// peek returns the next record, or false if the stream does not hold all of it.
func (r *records) peek() (record, bool) {
	h := r.view(r.next, recordHeaderSize)
	rec := record{h.U16(0), r.next + recordHeaderSize, h.U16(2)}
	return rec, len(h) == recordHeaderSize && rec.end() <= r.source.Size()
}

// body returns a record's data, deciphered. It is valid until the next read.
func (r *records) body(rec record) ole.Data {
	data := r.view(rec.start, rec.size)
	if r.cipher == nil || rec.isBOF() {
		return data
	}
	r.plain = append(r.plain[:0], data...)
	r.cipher.DecryptAt(r.plain, rec.start)
	if rec.typ == rtBoundSheet {
		copy(r.plain, data.Part(0, 4)) // lbPlyPos is never encrypted.
	}
	return r.plain
}

// continuation takes the next record if it is a Continue.
func (r *records) continuation() (ole.Data, bool) {
	rec, ok := r.peek()
	if !ok || rec.typ != rtContinue {
		return nil, false
	}
	r.next = rec.end()
	return r.body(rec), true
}

// join takes the records that continue first, and returns all their bodies as one.
func (r *records) join(first record) *io.SectionReader {
	j := &joined{records: r, parts: []record{first}, ends: []int64{first.size}}
	for {
		rec, ok := r.peek()
		// Excel repeats the type of a drawing group in place of the first Continue.
		if !ok || rec.typ != rtContinue && (rec.typ != first.typ || rec.typ != rtMsoDrawingGroup) {
			return io.NewSectionReader(j, 0, slices.Max(j.ends))
		}
		r.next = rec.end()
		j.parts = append(j.parts, rec)
		j.ends = append(j.ends, j.ends[len(j.ends)-1]+rec.size)
	}
}

type joined struct {
	records *records
	parts   []record
	ends    []int64
}

func (j *joined) ReadAt(p []byte, offset int64) (n int, err error) {
	for i := sort.Search(len(j.ends), func(i int) bool { return j.ends[i] > offset }); n < len(p); i++ {
		if i == len(j.parts) {
			return n, io.EOF
		}
		n += copy(p[n:], j.records.body(j.parts[i]).From(offset+int64(n)-(j.ends[i]-j.parts[i].size)))
	}
	return n, nil
}
