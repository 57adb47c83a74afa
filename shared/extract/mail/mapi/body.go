package mapi

import (
	"bytes"
	"fmt"
	"html"
	"slices"
	"unicode/utf8"

	"custody/shared/evidence"
	"custody/shared/extract/office/rtf"
	"custody/shared/internal/charset"
)

// A body holds the versions of a message's body that have any content.
type body struct {
	html []byte
	// htmlDecoded is false when the message does not say which character set the
	// HTML is in. It is then left as it is, to say so itself.
	htmlDecoded bool
	// plain, and the text of RTF that wraps nothing, are UTF-8.
	plain, rich []byte
	hidden      bool
	// charset is that in which the HTML, or else the plain text, was stored.
	charset charset.Choice
}

// body is called once for a message, as it adds to the attachments what lies in the RTF.
func (m *Message) body(kind evidence.Kind) body {
	const headerItem = 0x8578
	if id, known := m.Names[Name{Set: SetCommon, LID: headerItem}]; known && m.Properties.Int(id) != 0 {
		m.Reading.Lost("The whole message", evidence.Partial.Faultf("Outlook had downloaded only its header"))
	}
	var b body
	b.plain, b.charset = m.plainText(Body)
	if len(b.plain) == 0 {
		b.plain, b.charset = m.plainText(ReportText)
	}
	m.readHTML(&b)
	// Beside HTML, Outlook's RTF is only a conversion of it.
	if len(b.html) == 0 {
		m.readRTF(&b)
	}
	if len(b.plain) == 0 {
		b.plain = b.rich
		b.rich = nil
	}
	if form := m.form(kind); form != "" {
		b.plain = slices.Concat([]byte(form+"\r\n"), b.plain)
		if len(b.html) > 0 {
			b.html = withForm(b.html, form)
		}
	}
	return b
}

func (m *Message) readRTF(b *body) {
	compressed := m.Reading.load(m.Properties.Find(RTFCompressed))
	if len(compressed) == 0 {
		return
	}
	source, err := decompressRTF(compressed, m.Reading)
	m.Reading.Lost("The body", err)
	// This RTF is made from the plain text, [MS-OXRTFEX] 2.1.3.1.1.
	if len(source) == 0 || len(b.plain) > 0 && bytes.Contains(source[:min(len(source), 64)], []byte(`\fromtext`)) {
		return
	}
	read, err := rtf.MailBody(source)
	m.Reading.Lost("The body", err)
	content := orNone([]byte(read.Content))
	if read.IsHTML {
		b.html = content
		b.htmlDecoded = true
	} else {
		b.rich = content
		b.hidden = read.HiddenContent
	}
	for _, f := range read.Files {
		name := Property{ID: AttachLongFilename, Type: String8, Data: []byte(f.Child.Path)}
		m.Attachments = append(m.Attachments, Attachment{
			Properties: Properties{name}, Data: f.Write, Composed: f.Child.Rendition, Inline: f.Child.Inline,
		})
	}
}

func orNone(text []byte) []byte {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	return text
}

func (m *Message) plainText(id ID) ([]byte, charset.Choice) {
	p := m.Properties.Find(id)
	if p == nil {
		return nil, charset.Choice{}
	}
	text, choice := decodeString(p.Type, m.Reading.load(p), m.CodePage())
	return orNone(text), choice
}

func (m *Message) readHTML(b *body) {
	p := m.Properties.Find(HTML)
	if p == nil {
		return
	}
	data := m.Reading.load(p)
	codePage := int(m.Properties.Int(InternetCodepage))
	wide, _ := charset.Wide(data[:min(len(data), 512)])
	var choice charset.Choice
	b.htmlDecoded = true
	switch {
	case p.Type == String:
		data, choice = decodeString(String, data, 0)
	case wide != nil:
		var text string
		text, choice = charset.DecodeChoice(data, wide)
		data = []byte(text)
	case codePage != codePageUTF16 && charset.CodePage(codePage) != nil:
		data, choice = decodeString(String8, data, codePage)
	case !bytes.Contains(bytes.ToLower(data[:min(len(data), 4096)]), []byte("charset")):
		data, choice = decodeString(String8, data, m.CodePage())
	default:
		b.htmlDecoded = false
	}
	b.html = orNone(bytes.TrimRight(data, "\x00"))
	if len(b.html) > 0 {
		b.charset = choice
	}
}

// withForm puts an item's form at the top of its HTML, in ASCII so that it suits any character set.
func withForm(page []byte, form string) []byte {
	block := []byte("<pre>")
	for _, r := range html.EscapeString(form) {
		if r < utf8.RuneSelf {
			block = append(block, byte(r))
		} else {
			block = fmt.Appendf(block, "&#%d;", r)
		}
	}
	at := max(bytes.Index(page, []byte("<body")), bytes.Index(page, []byte("<BODY")))
	if at >= 0 {
		at += bytes.IndexByte(page[at:], '>')
	}
	return slices.Concat(page[:at+1], block, []byte("</pre>"), page[at+1:])
}
