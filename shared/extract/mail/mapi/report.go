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
	"custody/shared/extract/mail/internal/mailheader"
	"custody/shared/extract/mail/internal/mailtext"
	"custody/shared/extract/text/htmltext"
)

// Report gives out the message as an item of its own: the same metadata, text
// and files that the EML reader finds in its rendition. It suits Format.Read.
func (m *Message) Report(out extract.Output) error {
	e := m.envelope()
	meta := out.Meta()
	m.describe(&e, meta)
	b := m.body(meta.Kind)
	meta.HiddenContent = b.hidden
	if m.isSecured(&b) {
		if in := m.securedInput(&e, &b); in != nil {
			return cmp.Or(eml.Format().Read(in, out), m.Reading.Fault())
		}
	}
	converter := htmltext.NewConverter(out)
	defer converter.Release()
	if err := b.report(out, converter); err != nil {
		return err
	}
	meta.Charset = b.charset.Name
	meta.CharsetGuessed = b.charset.Guessed
	for i := range m.Attachments {
		if err := m.reportAttachment(out, &b, i); err != nil {
			return err
		}
	}
	return cmp.Or(m.Reading.Fault(), converter.Fault())
}

func (m *Message) describe(e *envelope, meta *evidence.Metadata) {
	meta.Kind = m.Kind()
	meta.EmailFrom = evidence.FormatAddresses([]evidence.Address{e.from.shown()})
	meta.EmailTo = evidence.FormatAddresses(e.recipients[To])
	meta.EmailCc = evidence.FormatAddresses(e.recipients[Cc])
	meta.EmailBcc = evidence.FormatAddresses(e.recipients[Bcc])
	meta.EmailSubject = e.subject
	meta.EmailMessageID = e.messageID
	meta.EmailSent = e.sent
	meta.EmailReceived = e.received
	meta.TimeZoneAssumed = e.zoneAssumed
	meta.Created = m.Properties.Time(CreationTime)
	meta.Modified = m.Properties.Time(LastModificationTime)

	// As in a rendition, the header that the mail arrived with outranks the properties.
	meta.EmailInReplyTo = mailheader.IDs(cmp.Or(e.transport.text("In-Reply-To"), m.Text(InReplyToID)))
	meta.EmailReferences = mailheader.IDs(cmp.Or(e.transport.text("References"), m.Text(InternetReferences)))
	meta.EmailConversationIndex = mailheader.ConversationIndex(cmp.Or(e.transport.text("Thread-Index"), m.conversationIndex()))
	meta.EmailFolder = mailheader.Folder(e.transport.text("X-Folder"), e.transport.text("X-Gmail-Labels"))
}

// securedInput returns the rendition of an S/MIME message, whose content is MIME
// and so is the EML reader's to unwrap. It returns nil for one too large to
// hold, which is then unwrapped as a child.
func (m *Message) securedInput(e *envelope, b *body) *extract.Input {
	held := holder{reading: m.Reading.Nested()}
	r := Renderer{mimeWriter{to: &held}}
	r.header(m, e, m.Kind(), b)
	r.secured(m)
	if r.flush() != nil {
		return nil
	}
	in, _ := extract.NewInput(bytes.NewReader(held.data), int64(len(held.data)), "") // memory does not fail
	in.Declared = eml.RenditionType
	return in
}

func (b *body) report(out extract.Output, converter *htmltext.Converter) error {
	text := mailtext.Begin(out)
	var page htmltext.Info
	if len(b.html) > 0 {
		var declared encoding.Encoding
		if b.htmlDecoded {
			declared = unicode.UTF8
		}
		var err error
		if page, err = converter.Convert(text, bytes.NewReader(b.html), declared); err != nil {
			return err
		}
		if !b.htmlDecoded {
			b.charset = page.Charset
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

func (m *Message) reportAttachment(out extract.Output, b *body, i int) error {
	a := &m.Attachments[i]
	f := m.file(i)
	locator := strconv.Itoa(i + 1)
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
		Locator: locator, Path: PathPart(f.name, locator),
		Created: a.Properties.Time(CreationTime), Modified: a.Properties.Time(LastModificationTime),
		Declared: f.mediaType, Rendition: f.composed, Inline: m.isInline(b, i, f),
	}
	return out.Child(child, func(w io.Writer) error {
		if err := f.data(w); err != nil {
			return lossFault("The attachment", err)
		}
		return nil
	})
}
