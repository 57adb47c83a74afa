// Package eml reads Internet mail (RFC 5322 and MIME) and what is built on it:
// Apple's emlx, web pages saved as MHTML, and S/MIME files.
//
// It walks the MIME parts itself, because the libraries for that hold a whole
// message in memory, and this reader's memory must not grow with the message.
package eml

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/mimecodec"
	"custody/shared/extract/mail/internal/linereader"
	"custody/shared/extract/mail/internal/mailheader"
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
	return extract.Format{Name: "eml", Version: 2, Sniff: sniff, Read: func(stored *extract.Input, out extract.Output) error {
		in, err := linereader.Plain(stored)
		if err != nil {
			return err
		}
		b := pool.Get().(*buffers)
		defer pool.Put(b)
		b.file.Reset(in)
		m := message{buffers: b, page: out.Meta().MediaType == pageType, rendition: in.Declared == RenditionType}
		if linereader.Wide(stored) != nil {
			_, m.charset = charset.DecodeChoice(stored.Head, nil)
		}
		s, whole := locate(in.Head, in.Size)
		if !whole {
			m.damage("The message is shorter than its first line says.")
		}
		return m.read(&b.file, s, out)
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
	// rendition is set for a message that Custody composed.
	rendition bool
	// parts and held count towards maxParts and maxHeld.
	parts int
	held  int64

	texts, alternatives, asides, files []*part

	html *htmltext.Converter
	info htmltext.Info
	// charset is the character set in which the body was read.
	charset charset.Choice
	// hint is the likely character set of header fields that declare none.
	hint encoding.Encoding
	// hasMarkup is set if the body is HTML or another kind of markup.
	hasMarkup bool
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

func (m *message) read(source *linereader.Window, s linereader.Span, out extract.Output) error {
	var h header
	m.sort(m.readPart(source, s, &h, "", "text/plain", 0), &m.texts)
	if len(m.texts) > 0 {
		m.hint = charset.Lookup(parameter(m.texts[0].contentType, "charset"))
	}
	meta := out.Meta()
	if kind, ok := renditionKind(&h); ok && m.rendition {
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
	meta.Charset = m.charset.Name
	meta.CharsetGuessed = m.charset.Guessed
	if m.rendition {
		m.describeRendition(&h, meta)
	}
	if m.page {
		meta.Title = cmp.Or(m.info.Title, m.decode(h[subject]))
		meta.Author = m.info.Author
		meta.Created, meta.TimeZoneAssumed = mailheader.Date(h[date])
		meta.EmailBodySHA256 = ""
	}
	if title := cmp.Or(meta.Title, m.info.Title); title != "" && title != meta.EmailSubject {
		out.WriteString("\n" + title + "\n")
	}
	m.hasMarkup = slices.ContainsFunc(m.texts, (*part).isMarkup)
	for _, p := range m.files {
		if err := m.report(p, out); err != nil {
			return err
		}
	}
	if m.encrypted {
		m.fault = evidence.Encrypted.Faultf("The message is encrypted with S/MIME or PGP.")
	}
	return cmp.Or(source.Err(), m.fault, m.html.Fault())
}

func (m *message) decode(value string) string {
	return strings.TrimSpace(decodeWords(decodeRaw(value, m.hint)))
}

// shows reports whether a mail program shows a part as a picture in the body.
func (m *message) shows(p *part) bool {
	picture := strings.HasPrefix(p.mediaType, "image/")
	switch {
	case m.rendition && p.disposition == "inline", m.html.Shows(p.contentID):
		return true
	case m.page:
		return picture
	}
	// Beside HTML, a picture that it does not refer to is listed as an attachment.
	return picture && p.disposition == "inline" && !m.hasMarkup
}

func (m *message) report(p *part, out extract.Output) error {
	child := extract.Child{Locator: cmp.Or(p.path, "1"), Declared: p.mediaType, Inline: m.shows(p)}
	// RFC 2183, sections 2.4 to 2.6.
	child.Created, _ = mailheader.Date(parameter(p.dispositionField, "creation-date"))
	child.Modified, _ = mailheader.Date(parameter(p.dispositionField, "modification-date"))
	child.Accessed, _ = mailheader.Date(parameter(p.dispositionField, "read-date"))
	// Only the charset is passed on, so a sender cannot pose as a rendition.
	if label := mainValue(parameter(p.contentType, "charset")); label != "" && len(label) <= 40 {
		child.Declared += "; charset=" + decodeRaw(label, nil)
	}
	if p.mediaType == "message/global" || p.mediaType == "message/news" {
		child.Declared = "message/rfc822"
	}
	if m.rendition && p.contentType == RenditionType {
		child.Declared = RenditionType
		child.Rendition = true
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
