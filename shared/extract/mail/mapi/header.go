package mapi

import (
	"encoding/base64"
	"strings"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract/mail/eml"
)

func (r *Renderer) header(m *Message, e *envelope, kind evidence.Kind, b *body) {
	r.addresses("From", e.from.shown())
	if e.sender != (party{}) && !e.sender.same(e.from) && e.transport.get("Sender") == "" &&
		(e.sender.Email == "" || !strings.EqualFold(e.sender.Email, e.from.Email)) {
		r.addresses("Sender", e.sender.shown())
	}
	r.addresses("To", e.recipients[To]...)
	r.addresses("Cc", e.recipients[Cc]...)
	r.addresses("Bcc", e.recipients[Bcc]...)
	r.field("Subject", e.subject)
	r.date("Date", e.sent)
	r.identifiers("Message-ID", e.messageID)
	if kind != evidence.Email {
		r.field("X-Custody-Kind", string(kind))
	}
	r.field("X-Custody-Class", oneLine(m.Text(MessageClass)))
	r.field("X-Custody-From-Address", e.from.native)
	r.date("X-Custody-Received", m.Properties.Time(MessageDeliveryTime))
	r.date("X-Custody-Created", m.Properties.Time(CreationTime))
	r.date("X-Custody-Modified", m.Properties.Time(LastModificationTime))
	if e.zoneAssumed {
		r.field("X-Custody-Time-Zone", "assumed")
	}
	if b.charset.Guessed {
		r.field("X-Custody-Charset", b.charset.Name+eml.GuessedSuffix)
	} else {
		r.field("X-Custody-Charset", b.charset.Name)
	}
	r.threading(m, e.transport)
	r.put("MIME-Version: 1.0", crlf)
	r.transport(e.transport)
}

func (r *Renderer) date(name string, t time.Time) {
	if !t.IsZero() {
		r.put(name, ": ")
		r.buffer = append(t.AppendFormat(r.buffer, time.RFC1123Z), crlf...)
	}
}

// threading writes what mail sent inside Exchange, which has no transport header, keeps only as properties.
func (r *Renderer) threading(m *Message, transport transportHeader) {
	add := func(write func(name, value string), name, value string) {
		if value != "" && transport.get(name) == "" {
			write(name, value)
		}
	}
	add(r.identifiers, "In-Reply-To", m.Text(InReplyToID))
	add(r.identifiers, "References", m.Text(InternetReferences))
	add(r.field, "Thread-Topic", oneLine(m.Text(ConversationTopic)))
	add(r.field, "Thread-Index", m.conversationIndex())
	add(r.field, "Keywords", m.categories())
	if m.Properties.Find(Importance) != nil {
		add(r.field, "Importance", choose(m.Properties.Int(Importance), "low", "", "high"))
	}
	add(r.field, "Sensitivity", choose(m.Properties.Int(Sensitivity), "", "Personal", "Private", "Company-Confidential"))
}

func (m *Message) conversationIndex() string {
	return base64.StdEncoding.EncodeToString(m.Reading.load(m.Properties.Find(ConversationIndex)))
}

func choose(i int64, names ...string) string {
	if i < 0 || i >= int64(len(names)) {
		return ""
	}
	return names[i]
}

// transport writes the header that the message arrived with. A field that the
// rendition writes itself, or that describes parts which are gone, is renamed.
func (r *Renderer) transport(header transportHeader) {
	for _, field := range header {
		if isOurs(field.name) {
			r.put("X-Custody-Original-")
		}
		r.put(field.name, ":")
		fold := ""
		for line := range strings.SplitSeq(field.value, "\n") {
			// A stray carriage return or a blank line could pass for the end of the field or the header.
			line = strings.TrimRight(line, "\r \t")
			if strings.IndexByte(line, '\r') >= 0 || strings.IndexByte(line, 0) >= 0 {
				line = " " + oneLine(line)
			}
			if strings.TrimSpace(line) != "" {
				r.put(fold, line)
			}
			fold = crlf
		}
		r.put(crlf)
	}
}

func isOurs(name string) bool {
	for _, ours := range [...]string{"From", "To", "Cc", "Bcc", "Subject", "Date", "Message-ID", "MIME-Version"} {
		if len(name) == len(ours) && strings.EqualFold(name, ours) {
			return true
		}
	}
	for _, prefix := range [...]string{"Content-", "X-Custody-"} {
		if len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			return true
		}
	}
	return false
}
