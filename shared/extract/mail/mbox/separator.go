package mbox

import (
	"bytes"
	"strconv"

	"custody/shared/extract/mail/internal/linereader"
)

// context is how much is read on either side of a "From " to judge it.
const context = 1 << 10

// nextMessage returns where the separator after the message that starts s is,
// or the end of s.
func nextMessage(file *linereader.Window, s linereader.Span) int64 {
	declared := declaredEnd(file, s)
	for search := s; ; {
		at := file.IndexLine(search, []byte("\nFrom "))
		if at < 0 {
			return s.End
		}
		before := file.View(linereader.Span{Start: max(s.Start, at-context), End: at})
		afterBlank := bytes.HasSuffix(before, []byte("\n\n")) || bytes.HasSuffix(before, []byte("\n\r\n"))
		attached := afterBlank && opensAttachedMessage(before)
		search.Start = at
		if !attached && separates(file.View(linereader.Span{Start: at, End: min(s.End, at+context)}), afterBlank) {
			if end := confirm(file, linereader.Span{Start: declared, End: s.End}); declared > at && end >= 0 {
				return end
			}
			return at
		}
		search.Start += int64(len(file.Line(search)))
	}
}

// declaredEnd returns where Content-Length says that the message ends, or its start.
func declaredEnd(file *linereader.Window, s linereader.Span) int64 {
	const name = "content-length:"
	length := int64(-1)
	for rest := s; rest.Len() > 0; {
		line := file.Line(rest)
		rest.Start += int64(len(line))
		if len(line) > len(name) && line[len(name)-1] == ':' && bytes.EqualFold(line[:len(name)], []byte(name)) {
			length, _ = strconv.ParseInt(string(bytes.TrimSpace(line[len(name):])), 10, 64)
		} else if len(bytes.TrimRight(line, "\r\n")) == 0 || bytes.HasPrefix(line, []byte("From ")) {
			if length > 0 && length <= rest.Len() {
				return rest.Start + length
			}
			break
		}
	}
	return s.Start
}

// confirm returns the offset of the separator, or of the end of the file, that
// s starts with, or -1. Content-Length is so often stale that it is believed
// only when it lands on one.
func confirm(file *linereader.Window, s linereader.Span) int64 {
	view := file.View(linereader.Span{Start: s.Start, End: min(s.End, s.Start+context)})
	rest := bytes.TrimLeft(view, "\r\n")
	if at := s.Start + int64(len(view)-len(rest)); at == s.End || separates(rest, true) {
		return at
	}
	return -1
}

// opensAttachedMessage reports whether text ends with the header of a MIME part
// that is a message, whose own "From " line is then no separator.
func opensAttachedMessage(text []byte) bool {
	// Searching forward is several times faster, and mostly finds nothing.
	delimiter := []byte("\n--")
	if !bytes.Contains(text, delimiter) {
		return false
	}
	header := bytes.TrimRight(text[bytes.LastIndex(text, delimiter):], "\r\n")
	return !bytes.Contains(header, []byte("\n\n")) && !bytes.Contains(header, []byte("\n\r\n")) &&
		bytes.Contains(bytes.ToLower(header), []byte("message/rfc822"))
}

// separates reports whether text starts with a separator line, as opposed to a
// sentence that starts with "From" and was not quoted.
func separates(text []byte, afterBlank bool) bool {
	text, ok := bytes.CutPrefix(text, []byte("From "))
	if !ok {
		return false
	}
	line, rest, _ := bytes.Cut(text, []byte("\n"))
	var words int
	var month, clock, year bool
	for word := range bytes.FieldsSeq(line) {
		words++
		month = month || len(word) == 3 && word[0] <= 'Z' && bytes.Contains([]byte("JanFebMarAprMayJunJulAugSepOctNovDec"), word)
		if len(bytes.Trim(word, "0123456789:")) == 0 {
			clock = clock || len(word) > 3 && bytes.Contains(word, []byte(":"))
			year = year || len(word) == 4 && word[1] != ':'
		}
	}
	if startsWithField(rest) {
		return month && clock || words <= 1 && !bytes.HasPrefix(line, []byte(":")) || afterBlank && clock && year
	}
	// With no header to vouch for it, the line must be a sender and a whole date.
	fields := bytes.Fields(line)
	return afterBlank && month && clock && year && words >= 6 && words <= 8 && len(fields[1]) == 3 &&
		bytes.Contains([]byte("MonTueWedThuFriSatSun"), fields[1])
}

func startsWithField(text []byte) bool {
	for i, c := range text {
		if c == ':' {
			return i > 0 && !bytes.HasPrefix(text[i:], []byte("://"))
		}
		if c <= ' ' || c > '~' {
			break
		}
	}
	return bytes.HasPrefix(text, []byte(">From "))
}
