package eml

import (
	"bytes"

	"custody/shared/extract/mail/internal/linereader"
)

// A field is a header field that the reader knows.
type field int

// The fields before transport are kept. The rest only help to recognise mail.
const (
	from field = iota
	to
	cc
	bcc
	subject
	date
	sender
	messageID
	contentType
	contentDisposition
	contentEncoding
	contentLocation
	contentID
	received
	inReplyTo
	references
	gmailLabels
	threadIndex
	xFolder
	custodyKind
	custodyFolder
	custodyReceived
	custodyCharset
	custodyTimeZone
	appleContentLength
	snapshotLocation
	transport
	customary
	unknown
)

// showsTravel reports whether a field is one that mail programs add, and a memo would not have.
func (f field) showsTravel() bool {
	return f == transport || f == messageID || f == received || f == inReplyTo || f == references || f == gmailLabels
}

// A header holds the kept fields, unfolded but not decoded.
type header [transport]string

// maxField bounds one kept field. It holds some 20,000 recipients.
const maxField = 1 << 20

// cutField splits a header line. Ok is false for any other line.
func cutField(line []byte) (f field, value []byte, ok bool) {
	var lower [80]byte
	for i, c := range line[:min(len(line), len(lower))] {
		if c == ':' && i > 0 {
			// RFC 822 allowed space before the colon.
			name := bytes.TrimRight(lower[:i], " \t")
			return fieldNamed(name), line[i+1:], bytes.IndexByte(name, ' ') < 0
		}
		if c > '~' || c < ' ' && c != '\t' {
			break
		}
		if c >= 'A' && c <= 'Z' {
			c += 'a' - 'A'
		}
		lower[i] = c
	}
	return unknown, nil, false
}

func fieldNamed(name []byte) field {
	switch string(name) {
	case "from":
		return from
	case "to", "apparently-to":
		return to
	case "cc":
		return cc
	case "bcc":
		return bcc
	case "subject":
		return subject
	case "date":
		return date
	case "sender":
		return sender
	case "message-id":
		return messageID
	case "content-type":
		return contentType
	case "content-disposition":
		return contentDisposition
	case "content-transfer-encoding":
		return contentEncoding
	case "content-location":
		return contentLocation
	case "content-id":
		return contentID
	case "received":
		return received
	case "in-reply-to":
		return inReplyTo
	case "references":
		return references
	case "x-gmail-labels":
		return gmailLabels
	case "thread-index":
		return threadIndex
	case "x-folder":
		return xFolder
	case "x-custody-folder":
		return custodyFolder
	case "x-custody-received":
		return custodyReceived
	case "x-custody-charset":
		return custodyCharset
	case "x-custody-time-zone":
		return custodyTimeZone
	case "x-custody-kind":
		return custodyKind
	case "x-apple-content-length":
		return appleContentLength
	case "snapshot-content-location":
		return snapshotLocation
	case "return-path", "delivered-to", "mime-version", "dkim-signature", "arc-seal", "authentication-results",
		"newsgroups", "x-mailer", "x-received", "x-mozilla-status", "x-notes-item":
		return transport
	case "reply-to", "user-agent", "organization", "importance", "status", "thread-topic":
		return customary
	}
	if bytes.HasPrefix(name, []byte("x-")) || bytes.HasPrefix(name, []byte("content-")) || bytes.HasPrefix(name, []byte("list-")) {
		return customary
	}
	return unknown
}

func folded(line []byte) bool { return len(line) > 0 && (line[0] == ' ' || line[0] == '\t') }
func empty(line []byte) bool  { return len(bytes.TrimRight(line, "\r\n")) == 0 }

// readHeader parses the header at the start of s, and returns the body's span.
func (m *message) readHeader(source *linereader.Window, s linereader.Span, h *header) linereader.Span {
	current := unknown
	value := m.scratch[:0]
	for first, whole := true, true; s.Len() > 0; first = false {
		line := source.Line(s)
		next := linereader.Span{Start: s.Start + int64(len(line)), End: s.End}
		if whole && empty(line) {
			s = next
			break
		}
		continues := !whole || folded(line) && !first
		whole = line[len(line)-1] == '\n'
		if !continues {
			f, rest, ok := cutField(line)
			if !ok && (first && !bytes.HasPrefix(bytes.TrimPrefix(line, []byte(">")), []byte("From ")) || !resumes(source, next)) {
				break
			}
			// A list or a parameter that was wrapped without indentation goes on.
			if open := bytes.TrimSpace(value); ok || !bytes.HasSuffix(open, []byte(",")) && !bytes.HasSuffix(open, []byte(";")) {
				h.set(current, value)
				current = f
				value = value[:0]
				line = rest
			} else {
				line = source.Line(s)
			}
			if !ok && current == unknown {
				m.addAside(source, linereader.Span{Start: s.Start, End: next.Start})
			}
		}
		if current < transport {
			if len(value)+len(h[current])+len(line) > maxField {
				m.limit("A header field is longer than 1 MiB and was cut.")
			} else {
				value = append(value, bytes.TrimRight(line, "\r\n")...)
			}
		}
		s = next
	}
	h.set(current, value)
	m.scratch = value
	return s
}

// resumes reports whether the header goes on within the next few lines, after
// one that is not a field. Otherwise that line starts the body.
func resumes(source *linereader.Window, s linereader.Span) bool {
	for range 4 {
		line := source.Line(s)
		if f, _, ok := cutField(line); ok && f != unknown {
			return true
		} else if empty(line) || bytes.HasPrefix(line, []byte("--")) {
			break
		}
		s.Start += int64(len(line))
	}
	return false
}

// set keeps the first of a repeated field, but every list of recipients.
func (h *header) set(f field, value []byte) {
	value = bytes.Trim(value, " \t")
	switch {
	case f >= transport || len(value) == 0:
	case h[f] == "":
		h[f] = string(value)
	case f == to || f == cc || f == bcc:
		h[f] += ", " + string(value)
	}
}
