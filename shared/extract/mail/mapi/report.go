package mapi

import (
	"bytes"
	"cmp"
	"io"
	"strconv"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/mail/eml"
	"custody/shared/extract/mail/internal/mailtext"
	"custody/shared/extract/text/htmltext"
)

// Report gives out the message as an item of its own: the same metadata, text
// and files that the EML reader finds in its rendition. It suits Format.Read.
func (m *Message) Report(out extract.Output) error {
	e, meta := m.envelope(), out.Meta()
	meta.Kind = m.Kind()
	meta.EmailFrom = evidence.FormatAddresses([]evidence.Address{e.from.shown()})
	meta.EmailTo = evidence.FormatAddresses(e.recipients[To])
	meta.EmailCc = evidence.FormatAddresses(e.recipients[Cc])
	meta.EmailBcc = evidence.FormatAddresses(e.recipients[Bcc])
	meta.EmailSubject, meta.EmailSent, meta.EmailMessageID = e.subject, e.sent, e.messageID
	meta.Created, meta.Modified = m.Properties.Time(CreationTime), m.Properties.Time(LastModificationTime)

	b := m.body(meta.Kind)
	meta.HiddenContent = b.hidden
	if m.isSecured(&b) {
		if in := m.securedInput(&e); in != nil {
			return cmp.Or(eml.Format().Read(in, out), m.Reading.Fault())
		}
	}
	if err := b.report(out); err != nil {
		return err
	}
	for i := range m.Attachments {
		if err := m.reportAttachment(out, i); err != nil {
			return err
		}
	}
	return m.Reading.Fault()
}

// securedInput returns the rendition of an S/MIME message, whose content is MIME
// and so is the EML reader's to unwrap. It returns nil for one too large to
// hold, which is then unwrapped as a child.
func (m *Message) securedInput(e *envelope) *extract.Input {
	held := holder{reading: m.Reading.Nested()}
	r := Renderer{mimeWriter{to: &held}}
	r.header(m, e, m.Kind())
	r.secured(m)
	if r.flush() != nil {
		return nil
	}
	in, _ := extract.NewInput(bytes.NewReader(held.data), int64(len(held.data)), "") // memory does not fail
	in.Declared = eml.RenditionType
	return in
}

func (b *body) report(out extract.Output) error {
	text := mailtext.Begin(out)
	var page htmltext.Info
	if len(b.html) > 0 {
		var declared encoding.Encoding
		if b.htmlDecoded {
			declared = unicode.UTF8
		}
		converter := htmltext.NewConverter(out)
		defer converter.Release()
		var err error
		if page, err = converter.Convert(text, bytes.NewReader(b.html), declared); err != nil {
			return err
		}
	}
	for _, version := range [...][]byte{b.plain, b.rich} {
		if err := text.Alternative(func(w io.Writer) error { _, err := w.Write(version); return err }); err != nil {
			return err
		}
	}
	text.Links(page.Links)
	if page.Title != "" && page.Title != out.Meta().EmailSubject {
		out.WriteString("\n" + page.Title + "\n")
	}
	return text.Close()
}

func (m *Message) reportAttachment(out extract.Output, i int) error {
	a, f, locator := &m.Attachments[i], m.file(i), strconv.Itoa(i+1)
	if a.Message != nil {
		// What an attached message loses is for its own row to say.
		own := m.Reading.losses
		m.Reading.losses = &losses{}
		inner, err := m.open(a)
		m.Reading.losses = own
		if err == nil {
			return out.Child(inner.Child(locator), func(w io.Writer) error { return new(Renderer).Render(w, inner, "") })
		}
		f.data = Failing(err)
	}
	child := extract.Child{
		Locator: locator, Path: PathPart(f.name, locator), Modified: a.Properties.Time(LastModificationTime),
		Declared: f.mediaType, Rendition: f.composed,
	}
	return out.Child(child, func(w io.Writer) error {
		if err := f.data(w); err != nil {
			return lossFault("The attachment", err)
		}
		return nil
	})
}
