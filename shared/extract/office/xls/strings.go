package xls

import (
	"bytes"
	"cmp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"custody/shared/evidence"
	"custody/shared/extract/office/ole"
	"custody/shared/internal/charset"
)

// The flags of XLUnicodeRichExtendedString, [MS-XLS] 2.5.293.
const (
	fHighByte = 1
	fExtSt    = 4
	fRichSt   = 8
)

// A cursor reads data that runs on through Continue records.
type cursor struct {
	records *records
	data    ole.Data
	short   bool
}

func (c *cursor) refill() bool {
	for len(c.data) == 0 && !c.short {
		var ok bool
		c.data, ok = c.records.continuation()
		c.short = !ok
	}
	return !c.short
}

func (c *cursor) number(size int) (n int64) {
	for i := 0; i < size && c.refill(); i++ {
		n |= int64(c.data[0]) << (8 * i)
		c.data = c.data[1:]
	}
	return n
}

func (c *cursor) skip(length int64) {
	for length > 0 && c.refill() {
		n := min(length, c.data.Len())
		c.data = c.data[n:]
		length -= n
	}
}

// characters appends count characters as UTF-8. Each Continue record says anew
// whether its characters take one byte or two.
func (w *workbook) characters(to []byte, c *cursor, count, flags int64) []byte {
	w.wide = w.wide[:0]
	for {
		width := 1 + flags&fHighByte
		n := min(count, c.data.Len()/width)
		part := c.data[:n*width]
		if width == 2 {
			// A surrogate pair may straddle two records.
			w.wide = append(w.wide, part...)
		} else {
			to = part.AppendNarrow(w.wide.AppendWide(to))
			w.wide = w.wide[:0]
		}
		c.data = c.data[n*width:]
		count -= n
		if count == 0 {
			break
		}
		c.data = nil
		flags = c.number(1)
		if c.short {
			break
		}
	}
	return w.wide.AppendWide(to)
}

// text returns the string at the start of data, whose count takes countSize
// bytes. It is valid until the next call, and data may not be afterwards.
func (w *workbook) text(data ole.Data, countSize int) []byte {
	if len(data) <= countSize {
		return nil
	}
	c := cursor{records: &w.records, data: data}
	count := c.number(countSize)
	if w.biff < 8 {
		return w.decode(c.data.Part(0, count))
	}
	w.scratch = w.characters(w.scratch[:0], &c, count, c.number(1))
	return w.scratch
}

// decode converts the bytes of a string from before BIFF8.
func (w *workbook) decode(data []byte) []byte {
	if meta := w.out.Meta(); meta.Charset == "" && bytes.ContainsFunc(data, func(r rune) bool { return r >= utf8.RuneSelf }) {
		meta.Charset = charset.Name(cmp.Or[encoding.Encoding](w.declared, charmap.Windows1252))
		meta.CharsetGuessed = w.declared == nil
	}
	text, _ := w.decoder.Bytes(data) // These decoders replace what they cannot read.
	return text
}

// sharedStrings holds the table as one run of UTF-8.
type sharedStrings struct {
	text []byte
	ends []uint32
	used []bool
}

func (s *sharedStrings) at(i int) []byte {
	s.used[i] = true
	if i == 0 {
		return s.text[:s.ends[0]]
	}
	return s.text[s.ends[i-1]:s.ends[i]]
}

// readSST is [MS-XLS] 2.4.265.
func (w *workbook) readSST(data ole.Data) {
	const atCstUnique, atStrings, formatRunSize, maxBytes, maxStrings = 4, 8, 4, 128 << 20, 8 << 20
	s := &w.strings
	unique := data.U32(atCstUnique)
	c := cursor{records: &w.records, data: data.From(atStrings)}
	// Some writers declare more strings than they store; a cell that lacks its own is the damage.
	for ; unique > 0 && c.refill(); unique-- {
		if len(s.text) > maxBytes || len(s.ends) == maxStrings {
			w.fault = evidence.Limit.Faultf("Its shared strings pass the limit of 128 MiB or 8 million strings.")
			return
		}
		count := c.number(2)
		flags := c.number(1)
		var runs, extra int64
		if flags&fRichSt != 0 {
			runs = c.number(2)
		}
		if flags&fExtSt != 0 {
			extra = c.number(4)
		}
		start := len(s.text)
		s.text = w.characters(s.text, &c, count, flags)
		if c.short {
			w.damaged("Its table of strings is cut short.")
		}
		if runs > 0 && len(w.fonts.byIndex) > 0 {
			s.text = append(s.text[:start], w.applyRuns(s.text[start:], &c, runs)...)
		} else {
			extra += formatRunSize * runs
		}
		s.ends = append(s.ends, uint32(len(s.text)))
		s.used = append(s.used, false)
		c.skip(extra)
	}
}
