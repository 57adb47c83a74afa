package eml

import (
	"bytes"
	"strconv"
	"strings"

	"custody/shared/extract/internal/mimecodec"
	"custody/shared/extract/mail/internal/linereader"
)

// The limits on one message.
const (
	maxDepth = 64
	maxParts = 50_000
	// maxHeld bounds the fields of parts, and signed content, that are held in memory.
	maxHeld = 48 << 20
)

// A part is a MIME entity (RFC 2045, section 2.4). It notes where its body lies
// and does not hold it, so the body can be chosen before any of it is read.
type part struct {
	source    *linereader.Window
	body      linereader.Span
	path      string
	mediaType string
	// The fields that matter, as written.
	contentType, disposition, name string
	// dispositionField is the whole of Content-Disposition, with its dates.
	dispositionField, contentID string
	encoding                    mimecodec.Encoding
	// absent says why the bytes are not all there, if they are not.
	absent string
	parts  []*part
}

func (p *part) pathOf(number int) string {
	if p.path == "" {
		return strconv.Itoa(number)
	}
	return p.path + "." + strconv.Itoa(number)
}

// readPart parses the entity in s and all those inside it.
func (m *message) readPart(source *linereader.Window, s linereader.Span, h *header, path, defaultType string, depth int) *part {
	p := &part{source: source, path: path, body: m.readHeader(source, s, h)}
	p.contentType = h[contentType]
	p.dispositionField = h[contentDisposition]
	p.disposition = mainValue(p.dispositionField)
	p.contentID = strings.Trim(h[contentID], "<> ")
	p.encoding = mimecodec.Named(h[contentEncoding])
	p.mediaType = mainValue(p.contentType)
	if !strings.Contains(p.mediaType, "/") {
		if p.mediaType == "" || p.mediaType == "text" || strings.Contains(p.mediaType, "=") {
			p.mediaType = defaultType
		} else {
			p.mediaType = "application/octet-stream"
		}
	}
	p.name = parameter(h[contentDisposition], "filename")
	if p.name == "" {
		p.name = parameter(p.contentType, "name")
	}
	location, _, _ := strings.Cut(h[contentLocation], "?")
	if p.name == "" && !p.isText() {
		p.name = unescapePercent(location)
	}
	if h[appleContentLength] != "" && source.Blank(p.body) {
		p.absent = "Apple Mail keeps this attachment in a file of its own, outside the message."
	}
	m.parts++
	m.held += int64(len(p.contentType) + len(p.dispositionField) + len(p.contentID) + len(p.name) + len(path))

	multipart := strings.HasPrefix(p.mediaType, "multipart/")
	switch {
	case multipart && depth >= maxDepth:
		m.limit("The message's parts are nested more than 64 deep.")
	case multipart:
		m.encrypted = m.encrypted || p.mediaType == "multipart/encrypted"
		m.split(p, depth)
	case p.mediaType == "message/partial":
		m.damage("The message is one piece of a larger one.")
	case p.mediaType == "text/plain" && p.inline():
		m.findEncodedFiles(p)
	case depth < maxDepth && (strings.HasSuffix(p.mediaType, "pkcs7-mime") || strings.EqualFold(p.name, "smime.p7m")):
		m.unwrap(p, depth)
	}
	return p
}

func (m *message) full() bool {
	if m.parts < maxParts && m.held < maxHeld {
		return false
	}
	m.limit("The message has more than 50,000 parts, or more than 48 MiB of part headers.")
	return true
}

// split finds the parts of a multipart body (RFC 2046, section 5.1.1).
func (m *message) split(p *part, depth int) {
	pattern := []byte("\n--" + strings.TrimSpace(parameter(p.contentType, "boundary")))
	at, after, closed := delimiter(p.source, p.body, pattern)
	if at < 0 && p.encoding != mimecodec.Identity && m.decodeInMemory(p) {
		// A multipart must not be encoded, yet some gateways do it.
		at, after, closed = delimiter(p.source, p.body, pattern)
	}
	if at < 0 {
		pattern = guessBoundary(p.source, p.body)
		at, after, closed = delimiter(p.source, p.body, pattern)
	}
	if at < 0 {
		p.mediaType = "text/plain"
		return
	}
	defaultType := "text/plain"
	if p.mediaType == "multipart/digest" {
		defaultType = "message/rfc822"
	}
	m.addAside(p.source, linereader.Span{Start: p.body.Start, End: at})
	for !closed && !m.full() {
		s := linereader.Span{Start: after, End: p.body.End}
		at, after, closed = delimiter(p.source, s, pattern)
		if at >= 0 {
			s = p.source.Chomp(linereader.Span{Start: s.Start, End: at})
		} else if p.source.Blank(s) {
			return
		}
		inner := m.readPart(p.source, s, new(header), p.pathOf(len(p.parts)+1), defaultType, depth+1)
		p.parts = append(p.parts, inner)
		if at < 0 {
			if s.End >= p.source.All().End || depth == 0 {
				m.damage("The message ends before its closing boundary, so it may have been cut short.")
				inner.absent = "The message ends inside this attachment, so it may have been cut short."
			}
			return
		}
	}
	if closed {
		m.addAside(p.source, linereader.Span{Start: after, End: p.body.End})
	}
}

// delimiter finds the first delimiter line in s, or returns -1. After is where
// the next line starts, and closed tells whether it ends the multipart.
func delimiter(source *linereader.Window, s linereader.Span, pattern []byte) (at, after int64, closed bool) {
	for len(pattern) > 0 && len(pattern) < 1<<10 {
		at = source.IndexLine(s, pattern)
		if at < 0 {
			break
		}
		line := source.Line(linereader.Span{Start: at, End: s.End})
		rest, closed := bytes.CutPrefix(line[min(len(line), len(pattern)-1):], []byte("--"))
		s.Start = at + int64(len(line))
		if len(bytes.TrimSpace(rest)) == 0 {
			return at, s.Start, closed
		}
	}
	return -1, -1, false
}

// guessBoundary serves a message whose declared boundary is never used. It
// takes the first line that starts with "--" and has a MIME field below it.
func guessBoundary(source *linereader.Window, s linereader.Span) []byte {
	var previous []byte
	for line := range bytes.Lines(source.View(s)[:min(s.Len(), linereader.Reach)]) {
		if f, _, _ := cutField(line); f >= contentType && f <= contentLocation && bytes.HasPrefix(previous, []byte("--")) {
			return append([]byte("\n"), bytes.TrimSpace(previous)...)
		}
		previous = line
	}
	return nil
}

// addAside notes text that belongs to no part and that mail clients do not show.
func (m *message) addAside(source *linereader.Window, s linereader.Span) {
	if source.Blank(s) || m.full() {
		return
	}
	if s.Len() < 400 {
		// The usual notice to users of programs that cannot read MIME.
		text := strings.ToLower(string(source.View(s)))
		if strings.Contains(text, "mime") && (strings.Contains(text, "format") || strings.Contains(text, "this is a")) {
			return
		}
	}
	m.parts++
	m.asides = append(m.asides, &part{source: source, body: s, mediaType: "text/plain"})
}
