package eml

import (
	"bytes"

	"custody/shared/extract/archive/binhex"
	"custody/shared/extract/internal/mimecodec"
	"custody/shared/extract/mail/internal/linereader"
)

// findEncodedFiles turns a text that holds uuencoded or BinHex files, as mail
// did before MIME, into a multipart.
func (m *message) findEncodedFiles(p *part) {
	pattern := []byte("\nbegin ")
	cutFile := uuFile
	if p.source.IndexLine(p.body, pattern) < 0 {
		pattern = []byte("\n" + binhex.Notice)
		cutFile = binHexFile
	}
	if p.source.IndexLine(p.body, pattern) < 0 || p.encoding != mimecodec.Identity && !m.decodeInMemory(p) {
		return
	}
	add := func(inner part) {
		inner.source = p.source
		inner.path = p.pathOf(len(p.parts) + 1)
		p.parts = append(p.parts, &inner)
		m.parts++
	}
	text := p.body
	for search := p.body; !m.full(); {
		search.Start = p.source.IndexLine(search, pattern)
		if search.Start < 0 {
			break
		}
		file, end := cutFile(p.source, search)
		search.Start = end
		if file.name != "" {
			add(part{body: linereader.Span{Start: text.Start, End: file.body.Start}, mediaType: "text/plain", contentType: p.contentType})
			add(file)
			text.Start = end
		}
	}
	if p.parts != nil {
		add(part{body: text, mediaType: "text/plain", contentType: p.contentType})
		p.mediaType = "multipart/mixed"
	}
}

// uuFile returns the file that s starts with, which has no name if there is
// none, and the offset at which text resumes.
func uuFile(source *linereader.Window, s linereader.Span) (file part, end int64) {
	line := source.Line(s)
	name, ok := mimecodec.UUName(line)
	file = part{name: string(name), mediaType: "application/octet-stream", encoding: mimecodec.UUEncode, body: s}
	s.Start += int64(len(line))
	for full := 0; ok; s.Start += int64(len(line)) {
		line = source.Line(s)
		if string(bytes.TrimSpace(line)) == "end" {
			file.body.End = s.Start + int64(len(line))
			return file, file.body.End
		}
		if len(line) == 0 || !mimecodec.IsUULine(line) {
			if full < 2 {
				break
			}
			file.body.End = s.Start
			file.absent = "The uuencoded file has no end line, so it may have been cut short."
			return file, s.Start
		}
		if line[0] == 'M' && len(line) > 60 {
			full++
		}
	}
	return part{}, s.Start
}

// binHexFile is uuFile for BinHex, which its own reader decodes. The data lies
// between two colons, and has none itself.
func binHexFile(source *linereader.Window, s linereader.Span) (file part, end int64) {
	afterNotice := s.Start + int64(len(source.Line(s)))
	opening := source.IndexLine(linereader.Span{Start: afterNotice, End: min(s.End, afterNotice+8)}, []byte("\n:"))
	if opening < 0 {
		return part{}, afterNotice
	}
	if closing := source.Index(linereader.Span{Start: opening + 1, End: s.End}, []byte(":")); closing >= 0 {
		s.End = closing + 1
	}
	return part{name: "attachment.hqx", mediaType: "application/mac-binhex40", body: s}, s.End
}
