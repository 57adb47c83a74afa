package olm

import (
	"cmp"
	"encoding/base64"
	"html"
	"regexp"
	"strings"
	"time"

	"custody/shared/extract/mail/internal/mailheader"
	"custody/shared/extract/mail/mapi"
)

// classOf returns Outlook's class for the element of an item, or "".
func classOf(name string) string {
	switch name {
	case "email":
		return "IPM.Note"
	case "contact":
		return "IPM.Contact"
	case "group":
		return "IPM.DistList"
	case "appointment":
		return "IPM.Appointment"
	case "task":
		return "IPM.Task"
	case "note":
		return "IPM.StickyNote"
	}
	return ""
}

// A builder fills in the properties of one item.
type builder struct{ *mapi.Message }

func text(id mapi.ID, value string) mapi.Property {
	return mapi.Property{ID: id, Type: mapi.String8, Data: []byte(value)}
}

func (m builder) setText(id mapi.ID, value string) {
	if value != "" {
		m.Properties = append(m.Properties, text(id, value))
	}
}

func (m builder) setTime(id mapi.ID, t time.Time) {
	if !t.IsZero() {
		m.Properties = append(m.Properties, mapi.TimeProperty(id, t))
	}
}

// time takes a time with no zone as UTC, and says so.
func (m builder) time(value string) time.Time {
	value = strings.TrimSpace(value)
	if t, err := time.Parse(time.RFC3339, value); err == nil {
		return t
	}
	t, err := time.Parse("2006-01-02T15:04:05", value)
	m.LocalTimes = m.LocalTimes || err == nil
	return t
}

func (b *mailbox) message(item *element) *mapi.Message {
	const utf8CodePage = 65001
	m := builder{&mapi.Message{Reading: mapi.NewReading()}}
	m.Properties = append(m.Properties, mapi.IntProperty(mapi.InternetCodepage, utf8CodePage))
	m.setText(mapi.MessageClass, cmp.Or(classOf(item.XMLName.Local), "IPM.Document"))
	if item.XMLName.Local == "email" {
		m.mail(item)
	} else {
		m.form(item)
	}
	item.walk(func(e *element) {
		if e.XMLName.Local == "messageAttachment" || e.attribute("OPFAttachmentURL") != "" {
			m.Attachments = append(m.Attachments, b.attachment(e))
		}
	})
	return m.Message
}

// attachment has no Data if the archive lacks the file, which gives the message an exception.
func (b *mailbox) attachment(e *element) mapi.Attachment {
	a := mapi.Attachment{Properties: mapi.Properties{
		text(mapi.AttachLongFilename, e.attribute("OPFAttachmentName")),
		text(mapi.AttachMIMETag, e.attribute("OPFAttachmentContentType")),
		text(mapi.AttachContentID, e.attribute("OPFAttachmentContentID")),
	}}
	if f := b.members[e.attribute("OPFAttachmentURL")]; f != nil {
		a.Data = f.Copy
		f.Take()
	}
	return a
}

func (m builder) mail(item *element) {
	field := func(name string) *element { return item.child("OPFMessageCopy" + name) }
	m.setText(mapi.Subject, field("Subject").Text)
	m.setText(mapi.InternetMessageID, field("MessageID").Text)
	m.setText(mapi.InReplyToID, mailheader.IDs(field("InReplyTo").Text))
	m.setText(mapi.InternetReferences, mailheader.IDs(field("References").Text))
	m.setText(mapi.ConversationTopic, field("ThreadTopic").Text)
	m.setText(mapi.DisplayTo, field("DisplayTo").Text)
	if index, err := base64.StdEncoding.DecodeString(field("ThreadIndex").Text); err == nil {
		m.Properties = append(m.Properties, mapi.Property{ID: mapi.ConversationIndex, Type: mapi.Binary, Data: index})
	}

	sent := m.time(field("SentTime").Text)
	received := m.time(field("ReceivedTime").Text)
	modified := m.time(field("ModDate").Text)
	// A mail with no date of its own is given the time at which Outlook imported it, maybe years after it came.
	if imported := sent.Equal(modified) && !received.IsZero() && sent.Sub(received) > 24*time.Hour; !imported {
		m.setTime(mapi.ClientSubmitTime, sent)
	}
	m.setTime(mapi.MessageDeliveryTime, received)
	m.setTime(mapi.LastModificationTime, modified)

	from := field("FromAddresses").child("emailAddress")
	m.Properties = append(m.Properties, party(from, mapi.SentRepresentingName, mapi.SentRepresentingEmailAddress)...)
	m.Properties = append(m.Properties, party(field("SenderAddress").child("emailAddress"), mapi.SenderName, mapi.SenderEmailAddress)...)
	for class, name := range [...]string{mapi.To: "ToAddresses", mapi.Cc: "CCAddresses", mapi.Bcc: "BCCAddresses"} {
		field(name).walk(func(address *element) {
			row := party(address, mapi.DisplayName, mapi.EmailAddress)
			m.Recipients = append(m.Recipients, append(row, mapi.IntProperty(mapi.RecipientType, uint32(class))))
		})
	}
	m.bodies(field("HTMLBody").Text, field("Body").Text)
}

func party(address *element, name, email mapi.ID) mapi.Properties {
	return mapi.Properties{
		text(name, address.attribute("OPFContactEmailAddressName")),
		text(email, address.attribute("OPFContactEmailAddressAddress")),
	}
}

var markup = regexp.MustCompile(`(?i)<(!doctype|html|head|body|div|p|br|span|table|font|meta|style|pre|b|i|h\d|ul|ol|a|img)(\s[^<>@]*|/)?>`)

// bodies goes by content, since either element may hold HTML or plain text.
func (m builder) bodies(first, second string) {
	if second == first {
		second = ""
	}
	switch {
	case markup.MatchString(first):
		m.setText(mapi.HTML, first)
		m.setText(mapi.Body, second)
	case markup.MatchString(second):
		m.setText(mapi.HTML, second)
		m.setText(mapi.Body, first)
	default:
		m.setText(mapi.Body, strings.TrimSpace(first+"\n\n"+second))
	}
}

// form writes a line for each field of an item that is not mail. The fields
// are not looked for by name, so none is left out for being unknown.
func (m builder) form(item *element) {
	var lines, pages strings.Builder
	values := map[string]string{}
	add := func(name, value string) {
		_, label, isContent := strings.Cut(name, "Copy")
		if !isContent {
			label = strings.TrimPrefix(name, "OPF")
		}
		trimmed := strings.TrimSpace(value)
		switch {
		case trimmed == "" || name == "space" || isFlag(trimmed) || label == "ContactImage":
		case markup.MatchString(value):
			pages.WriteString(value)
		default:
			lines.WriteString(label + ": " + trimmed + "\n")
			values[label] = trimmed
		}
	}
	visit := func(e *element) {
		add(e.XMLName.Local, e.Text)
		for _, a := range e.Attributes {
			add(a.Name.Local, a.Value)
		}
	}
	visit(item)
	item.walk(visit)
	m.setText(mapi.Subject, cmp.Or(values["Summary"], values["DisplayName"], values["Name"], values["Title"]))
	m.setTime(mapi.LastModificationTime, m.time(values["ModDate"]))
	m.setText(mapi.Body, lines.String())
	if pages.Len() > 0 {
		m.setText(mapi.HTML, "<pre>"+html.EscapeString(lines.String())+"</pre>"+pages.String())
	}
}

// isFlag reports whether a value is one of Outlook's ways to write yes, no or unset.
func isFlag(value string) bool {
	return value == "0" || value == "1" || value == "-1" || value == "0E0" || value == "1E0"
}
