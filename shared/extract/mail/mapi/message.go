package mapi

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/mail/eml"
)

// A Message is a mail or any other Outlook item, [MS-OXCMSG].
type Message struct {
	Properties  Properties
	Recipients  []Properties
	Attachments []Attachment
	Names       Names
	// Reading must not be nil.
	Reading *Reading
	// InheritedCodePage is for 8-bit strings if the message itself gives no sign of one.
	InheritedCodePage int
	// LocalTimes is set when some of the times were stored with no zone.
	LocalTimes bool

	page int
}

// An Attachment has Data or a Message. With neither it is held by reference, or lost.
type Attachment struct {
	Properties Properties
	Data       Source
	// Composed is set when Data is put together by us, as for an OLE storage.
	Composed bool
	// Inline is set for a picture that lay in the RTF of the body.
	Inline bool
	// Message opens an attached message, with a Reading that is Nested in its parent's.
	Message func() (*Message, error)
}

// isClass reports whether the message's class is one of these or derives from one.
func (m *Message) isClass(bases ...string) bool {
	class := m.Text(MessageClass)
	for _, base := range bases {
		if len(class) >= len(base) && strings.EqualFold(class[:len(base)], base) && (len(class) == len(base) || class[len(base)] == '.') {
			return true
		}
	}
	return false
}

// Kind returns what the message's class makes it.
func (m *Message) Kind() evidence.Kind {
	const changedOccurrence = "IPM.OLE.CLASS.{00061055-0000-0000-C000-000000000046}"
	switch {
	case m.isClass("IPM.Appointment", "IPM.Task", "IPM.Activity", changedOccurrence):
		return evidence.Calendar
	case m.isClass("IPM.Contact", "IPM.DistList", "IPM.AbchPerson"):
		return evidence.Contact
	case m.isClass("IPM.StickyNote", "IPM.Document"):
		return evidence.Document
	case m.isClass("IPM.Microsoft.ScheduleData", "IPM.Configuration"):
		return evidence.Other
	}
	return evidence.Email
}

func (m *Message) subject() string {
	subject := m.Text(Subject)
	// A PST may put the length of the prefix in front, [MS-PST] 2.5.3.1.1.1.
	if rest, marked := strings.CutPrefix(subject, "\x01"); marked {
		_, size := utf8.DecodeRuneInString(rest)
		subject = rest[size:]
	}
	if subject == "" {
		subject = m.Text(NormalizedSubject)
		if subject != "" {
			subject = m.Text(SubjectPrefix) + " " + subject
		}
	}
	return oneLine(subject)
}

// oneLine turns control characters into spaces.
func oneLine(s string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r < ' ' || r == 0x7F {
			return ' '
		}
		return r
	}, s))
}

// Child describes the message's rendition.
func (m *Message) Child(locator string) extract.Child {
	return extract.Child{
		Locator: locator, Path: PathPart(m.subject(), "[no subject]") + ".eml",
		Created: m.Properties.Time(CreationTime), Modified: m.Properties.Time(LastModificationTime),
		Declared: eml.RenditionType, Rendition: true,
	}
}

// maxDepth is far past what any mail program nests, and ends a message that is attached to itself.
const maxDepth = 200

// open returns the message that is attached as a.
func (m *Message) open(a *Attachment) (*Message, error) {
	if m.Reading.depth >= maxDepth {
		return nil, PastLimit(maxDepth, "messages inside one another")
	}
	inner, err := a.Message()
	if err == nil {
		inner.InheritedCodePage = cmp.Or(inner.InheritedCodePage, m.CodePage())
	}
	return inner, err
}

// A file is an attachment that is not a message.
type file struct {
	name, mediaType     string
	contentID, location string
	data                Source
	composed            bool
	created, modified   time.Time
}

// file describes attachment i. Its data fails if the content is not all there.
func (m *Message) file(i int) file {
	a := &m.Attachments[i]
	f := file{
		name:      oneLine(m.textOf(a.Properties, AttachLongFilename, AttachFilename, DisplayName)),
		mediaType: strings.ToLower(m.textOf(a.Properties, AttachMIMETag)),
		contentID: strings.Trim(m.textOf(a.Properties, AttachContentID), "<>"),
		location:  m.textOf(a.Properties, AttachContentLocation),
		data:      a.Data, composed: a.Composed,
		created:  a.Properties.Time(CreationTime),
		modified: a.Properties.Time(LastModificationTime),
	}
	f.name = cmp.Or(f.name, fmt.Sprintf("attachment-%d", i+1))
	f.mediaType, _, _ = strings.Cut(f.mediaType, ";")
	if main, sub, _ := strings.Cut(f.mediaType, "/"); !isToken(main) || !isToken(sub) {
		f.mediaType = ""
	}
	if set := m.textOf(a.Properties, TextAttachmentCharset); isToken(set) && strings.HasPrefix(f.mediaType, "text/") {
		f.mediaType += "; charset=" + set
	}
	switch method := a.Properties.Int(AttachMethod); {
	case method >= ByReference && method <= ByReferenceOnly && f.data == nil, method == ByWebReference && isEmpty(f.data):
		return reference(f.name, m.textOf(a.Properties, AttachLongPathname, AttachPathname))
	case f.data == nil:
		f.data = Failing(evidence.Corrupt.Faultf("the message does not hold its content"))
	}
	return f
}

// reference stands in for a file that the message only points to. Its content
// is the address, so that a search finds it and someone can go and collect it.
func reference(name, target string) file {
	return file{name: name + ".link.txt", mediaType: "text/plain; charset=utf-8", composed: true, data: func(w io.Writer) error {
		if _, err := io.WriteString(w, target+"\r\n"); err != nil {
			return err
		}
		return evidence.Partial.Faultf("the message holds only a link to it")
	}}
}

func isEmpty(data Source) bool { return data == nil || data(refusal{}) == nil }

// A refusal fails at the first byte.
type refusal struct{}

func (refusal) Write(p []byte) (int, error) {
	if len(p) > 0 {
		return 0, io.ErrShortWrite
	}
	return 0, nil
}

// isToken reports whether s is a token of RFC 2045 5.1, of a sensible length.
func isToken(s string) bool {
	return s != "" && len(s) < 128 && !strings.ContainsFunc(s, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`()<>@,;:\"/[]?=`, r)
	})
}
