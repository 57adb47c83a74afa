// Package eml reads Internet mail (RFC 5322 and MIME) and what is built on it:
// Apple's emlx, web pages saved as MHTML, and S/MIME files.
package eml

import (
	"cmp"
	"io"
	"strings"
	"sync"

	"golang.org/x/text/encoding"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/mimecodec"
	"custody/shared/extract/mail/internal/linereader"
	"custody/shared/extract/mail/internal/mailtext"
	"custody/shared/extract/text/htmltext"
	"custody/shared/internal/charset"
)

// RenditionType is what Input.Declared says of a message that Custody composed.
// Only such a message is believed about its own kind.
const RenditionType = "message/rfc822; rendition=custody"

// Format returns the reader of mail and MHTML.
func Format() extract.Format {
	pool := &sync.Pool{New: func() any { return new(buffers) }}
	return extract.Format{Name: "eml", Version: 1, Sniff: sniff, Read: func(in *extract.Input, out extract.Output) error {
		in, err := linereader.Plain(in)
		if err != nil {
			return err
		}
		b := pool.Get().(*buffers)
		defer pool.Put(b)
		b.file.Reset(in)
		m := message{buffers: b, page: out.Meta().MediaType == pageType}
		s, whole := locate(in.Head, in.Size)
		if !whole {
			m.damage("The message is shorter than its first line says.")
		}
		return m.read(&b.file, s, in.Declared == RenditionType, out)
	}}
}

// buffers are what one message hands on to the next.
type buffers struct {
	file      linereader.Window
	content   content
	decoded   charset.Reader
	text      mailtext.Body
	scratch   []byte
	addresses []evidence.Address
}

// A message is the state of one reading.
type message struct {
	*buffers
	// page is set for MHTML and any other MIME entity that is not mail.
	page bool
	// parts and held count towards maxParts and maxHeld.
	parts int
	held  int64

	texts, alternatives, asides, files []*part

	html *htmltext.Converter
	info htmltext.Info
	// hint is the likely character set of header fields that declare none.
	hint      encoding.Encoding
	encrypted bool
	fault     error
}

func (m *message) damage(detail string) {
	if m.fault == nil {
		m.fault = evidence.Partial.Faultf("%s", detail)
	}
}

func (m *message) limit(detail string) {
	if fault := evidence.FaultOf(m.fault); fault == nil || fault.Code != evidence.Limit {
		m.fault = evidence.Limit.Faultf("%s", detail)
	}
}

func (m *message) read(source *linereader.Window, s linereader.Span, ours bool, out extract.Output) error {
	var h header
	m.sort(m.readPart(source, s, &h, "", "text/plain", 0), &m.texts)
	if len(m.texts) > 0 {
		m.hint = charset.Lookup(parameter(m.texts[0].contentType, "charset"))
	}
	meta := out.Meta()
	if kind := evidence.Kind(h[custodyKind]); ours && (kind == evidence.Calendar || kind == evidence.Contact || kind == evidence.Document || kind == evidence.Other) {
		meta.Kind = kind
	}
	if !m.page {
		m.describe(&h, meta)
	}
	m.text.Reset(out)
	m.html = htmltext.NewConverter(out)
	defer m.html.Release()
	if err := m.writeBody(); err != nil {
		return err
	}
	if m.page {
		meta.Title, meta.Author = cmp.Or(m.info.Title, m.decode(h[subject])), m.info.Author
		meta.Created, meta.EmailBodySHA256 = parseDate(h[date]), ""
	}
	if title := cmp.Or(meta.Title, m.info.Title); title != "" && title != meta.EmailSubject {
		out.WriteString("\n" + title + "\n")
	}
	for _, p := range m.files {
		if err := m.report(p, ours, out); err != nil {
			return err
		}
	}
	if m.encrypted {
		m.fault = evidence.Encrypted.Faultf("The message is encrypted with S/MIME or PGP.")
	}
	return cmp.Or(source.Err(), m.fault)
}

func (m *message) decode(value string) string {
	return strings.TrimSpace(decodeWords(decodeRaw(value, m.hint)))
}

func (m *message) describe(h *header, meta *evidence.Metadata) {
	list := func(value string) string {
		m.addresses = appendAddresses(m.addresses[:0], decodeRaw(value, m.hint))
		return evidence.FormatAddresses(m.addresses)
	}
	meta.EmailFrom, meta.EmailTo, meta.EmailCc, meta.EmailBcc = list(cmp.Or(h[from], h[sender])), list(h[to]), list(h[cc]), list(h[bcc])
	meta.EmailSubject, meta.EmailSent = m.decode(h[subject]), parseDate(h[date])
	id := decodeRaw(h[messageID], m.hint)
	if start, end := strings.IndexByte(id, '<'), strings.LastIndexByte(id, '>'); start >= 0 && end > start {
		id = id[start : end+1]
	}
	meta.EmailMessageID = id
}

func (m *message) report(p *part, ours bool, out extract.Output) error {
	child := extract.Child{Locator: cmp.Or(p.path, "1"), Declared: p.mediaType}
	// Only the charset is passed on, so a sender cannot pose as a rendition.
	if label := mainValue(parameter(p.contentType, "charset")); label != "" && len(label) <= 40 {
		child.Declared += "; charset=" + decodeRaw(label, nil)
	}
	if p.mediaType == "message/global" || p.mediaType == "message/news" {
		child.Declared = "message/rfc822"
	}
	if ours && p.contentType == RenditionType {
		child.Declared, child.Rendition = RenditionType, true
	}
	name := m.decode(p.name)
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	if name == "" && p.mediaType == "message/rfc822" && p.encoding == mimecodec.Identity {
		var h header
		(&message{buffers: m.buffers}).readHeader(p.source, p.body, &h)
		if title := []rune(m.decode(h[subject])); len(title) > 0 {
			name = strings.ReplaceAll(string(title[:min(len(title), 100)]), "/", "_") + ".eml"
		}
	}
	child.Path = cmp.Or(name, "part-"+child.Locator+extension(p.mediaType))
	return out.Child(child, func(w io.Writer) error {
		if err := m.content.open(p).copyTo(w); err != nil || p.absent == "" {
			return err
		}
		return evidence.Partial.Faultf("%s", p.absent)
	})
}

// extension does not ask package mime, whose answer depends on the host.
func extension(mediaType string) string {
	switch _, subtype, _ := strings.Cut(mediaType, "/"); subtype {
	case "rfc822":
		return ".eml"
	case "calendar":
		return ".ics"
	case "vcard", "x-vcard":
		return ".vcf"
	case "plain":
		return ".txt"
	case "jpeg":
		return ".jpg"
	case "ms-tnef", "vnd.ms-tnef":
		return ".dat"
	case "html", "css", "csv", "xml", "rtf", "pdf", "zip", "png", "gif", "bmp", "tiff", "webp":
		return "." + subtype
	}
	return ""
}
