package ooxml

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"custody/shared/extract/internal/symbolfont"
	"custody/shared/extract/office/internal/xmlscan"
)

const (
	// stringBudget bounds the memory of a stringTable.
	stringBudget = 128 << 20
	blockSize    = 1 << 20
)

// A stringTable holds the shared strings (ECMA-376 Part 1, 18.4) in blocks, which
// unlike one growing slice are never copied.
type stringTable struct {
	blocks  [][]byte
	entries []stringEntry
	size    int
	// overflow counts the strings after the budget was spent.
	overflow int
}

type stringEntry struct {
	start, end uint32
	block      uint16
	used       bool
}

// add reports whether there was room.
func (t *stringTable) add(text []byte) bool {
	const entryCost = 24 // with the slack of a growing slice
	t.size += len(text) + entryCost
	if t.size > stringBudget {
		t.size = stringBudget
		t.overflow++
		return false
	}
	last := len(t.blocks) - 1
	if last < 0 || len(t.blocks[last]) > 0 && len(t.blocks[last])+len(text) > blockSize {
		t.blocks = append(t.blocks, make([]byte, 0, min(t.size, blockSize)))
		last++
	}
	start := len(t.blocks[last])
	t.blocks[last] = append(t.blocks[last], text...)
	t.entries = append(t.entries, stringEntry{start: uint32(start), end: uint32(start + len(text)), block: uint16(last)})
	return true
}

func (r *reader) addSharedString(text []byte) {
	if !r.book.strings.add(text) {
		r.Text.Line(text)
		r.Damage("The workbook has over %d MiB of distinct strings; those beyond are in the text once, apart from their cells.", stringBudget>>20)
	}
}

func (r *reader) sharedString(i int) []byte {
	t := &r.book.strings
	if i < 0 || i >= len(t.entries) {
		r.Damage("A cell refers to a shared string that the workbook does not hold.")
		return nil
	}
	e := &t.entries[i]
	e.used = true
	return t.blocks[e.block][e.start:e.end]
}

// writeUnusedStrings writes the strings that no cell showed: those of a damaged
// sheet, or what is left of cells that were overwritten.
func (r *reader) writeUnusedStrings() {
	for i, e := range r.book.strings.entries {
		if e.used {
			continue
		}
		if text := bytes.TrimSpace(r.sharedString(i)); len(text) > 0 {
			r.Text.Line(text)
			r.meta.HiddenContent = r.meta.HiddenContent || !r.Damaged()
		}
	}
}

func (r *reader) readSharedStrings(s *xmlscan.Scanner) {
	for s.NextStart() {
		if s.Is("si") {
			r.scratch = appendRichText(r.scratch[:0], s)
			r.addSharedString(r.scratch)
		}
	}
}

// appendRichText adds the runs of the CT_Rst that s is at, then its phonetic reading.
func appendRichText(dst []byte, s *xmlscan.Scanner) []byte {
	phonetic := false
	var font *symbolfont.Font
	for depth := s.Depth; s.Inside(depth); {
		switch {
		case s.Is("t") && font != nil:
			dst = append(dst, font.Convert(s.Content(nil))...)
			font = nil
		case s.Is("t"):
			dst = s.Content(dst)
		case s.Is("rFont"):
			font = symbolfont.Named(string(s.Attr("val")))
		case s.Is("rPh") && !phonetic:
			dst = append(dst, ' ')
			phonetic = true
		}
	}
	return unescapeUnits(dst)
}

// unescapeUnits decodes in place the _xHHHH_ escapes of ST_Xstring (ECMA-376 Part 1, 22.9.2.19).
func unescapeUnits(text []byte) []byte {
	const width = len("_xHHHH_")
	at := bytes.Index(text, []byte("_x"))
	if at < 0 {
		return text
	}
	out := text[:at]
	for rest := text[at:]; len(rest) > 0; {
		c, ok := escapedUnit(rest)
		if !ok {
			out = append(out, rest[0])
			rest = rest[1:]
			continue
		}
		rest = rest[width:]
		if low, ok := escapedUnit(rest); ok && utf16.IsSurrogate(c) {
			c = utf16.DecodeRune(c, low)
			rest = rest[width:]
		}
		out = utf8.AppendRune(out, max(c, ' '))
	}
	return out
}

func escapedUnit(b []byte) (rune, bool) {
	if len(b) < len("_xHHHH_") || b[0] != '_' || b[1] != 'x' || b[6] != '_' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(b[2:6]), 16, 16)
	return rune(unit), err == nil
}
