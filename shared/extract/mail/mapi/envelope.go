package mapi

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract/mail/internal/mailheader"
	"custody/shared/internal/charset"
)

// An envelope says who sent a message to whom, and when.
type envelope struct {
	from, sender party
	// recipients is indexed by RecipientType.
	recipients         [Bcc + 1][]evidence.Address
	subject, messageID string
	sent, received     time.Time
	// zoneAssumed is set if one of the times had no zone.
	zoneAssumed bool
	transport   transportHeader
}

// A party is a sender or a recipient.
type party struct {
	evidence.Address
	// native is an address that is not SMTP, such as Exchange's X.500 name.
	native string
}

// shown returns the party as a header shows it: by its native address if nothing else is known.
func (p party) shown() evidence.Address {
	if p.Address == (evidence.Address{}) {
		return evidence.Address{Name: p.native}
	}
	return p.Address
}

func (p party) same(other party) bool {
	if p.native != "" && other.native != "" {
		return strings.EqualFold(p.native, other.native)
	}
	return p.Name != "" && p.Name == other.Name
}

// A role names the properties that describe one party.
type role struct{ name, address, smtpAddress, searchKey, entryID ID }

func (m *Message) envelope() envelope {
	e := envelope{
		transport: parseTransportHeader(m.Text(TransportMessageHeaders)),
		from: m.party(m.Properties, role{
			SentRepresentingName, SentRepresentingEmailAddress, SentRepresentingSMTPAddress, SentRepresentingSearchKey, SentRepresentingEntryID,
		}),
		sender:    m.party(m.Properties, role{SenderName, SenderEmailAddress, SenderSMTPAddress, SenderSearchKey, SenderEntryID}),
		subject:   m.subject(),
		messageID: mailheader.MessageID(oneLine(m.Text(InternetMessageID))),
	}
	if e.from == (party{}) {
		e.from = e.sender
	}
	e.resolveFrom(m.readRecipients(&e))
	if e.subject == "" {
		e.subject = e.transport.text("Subject")
	}
	if e.messageID == "" {
		e.messageID = mailheader.MessageID(e.transport.text("Message-ID"))
	}
	m.readTimes(&e)
	return e
}

// readTimes prefers Outlook's own times, which are in UTC, to those in the transport header.
func (m *Message) readTimes(e *envelope) {
	var sentAssumed, receivedAssumed bool
	delivered := m.Properties.Time(MessageDeliveryTime)
	e.received = delivered
	if e.received.IsZero() {
		e.received, receivedAssumed = mailheader.Received(e.transport.get("Received"))
	}
	e.sent = m.Properties.Time(ClientSubmitTime)
	if e.sent.IsZero() {
		e.sent, sentAssumed = mailheader.Date(e.transport.get("Date"))
	}
	// The time of delivery is usually within minutes, where an unknown zone may be hours out.
	const mfUnsent = 0x08
	if (e.sent.IsZero() || sentAssumed) && !delivered.IsZero() && m.Properties.Int(MessageFlags)&mfUnsent == 0 {
		e.sent = delivered
		sentAssumed = false
	}
	e.zoneAssumed = sentAssumed || receivedAssumed || m.LocalTimes
}

// resolveFrom looks for the author's SMTP address in the rest of the message.
func (e *envelope) resolveFrom(recipients []party) {
	if e.from.Email == "" && e.from.same(e.sender) {
		e.from.Email = e.sender.Email
	}
	if e.from.Email == "" {
		if list := e.transport.addresses("From"); len(list) == 1 {
			e.from.Name = cmp.Or(e.from.Name, list[0].Name)
			e.from.Email = list[0].Email
		}
	}
	for _, recipient := range recipients {
		if e.from.Email == "" && e.from.native != "" && strings.EqualFold(e.from.native, recipient.native) {
			e.from.Email = recipient.Email
		}
	}
}

// readRecipients fills in e.recipients and returns them all.
func (m *Message) readRecipients(e *envelope) []party {
	all := make([]party, 0, len(m.Recipients))
	var byName map[string]string
	for _, row := range m.Recipients {
		p := m.party(row, role{DisplayName, EmailAddress, SMTPAddress, SearchKey, EntryID})
		if p.Email == "" && p.Name != "" && len(e.transport) > 0 {
			if byName == nil {
				byName = e.transport.emailsByName()
			}
			p.Email = byName[p.Name]
		}
		all = append(all, p)
		// The upper bits are flags for resending, and type 0 is the originator.
		class := row.Int(RecipientType) & 0xF
		if class > Bcc || row.Find(RecipientType) == nil {
			class = To
		}
		if p != (party{}) {
			e.recipients[class] = append(e.recipients[class], p.shown())
		}
	}
	if len(all) > 0 {
		return all
	}
	for class, field := range [...]struct {
		header string
		names  ID
	}{To: {"To", DisplayTo}, Cc: {"Cc", DisplayCc}, Bcc: {"Bcc", DisplayBcc}} {
		if class < To {
			continue
		}
		e.recipients[class] = e.transport.addresses(field.header)
		if len(e.recipients[class]) > 0 {
			continue
		}
		for name := range strings.SplitSeq(cmp.Or(m.Text(field.names), e.transport.text(field.header)), ";") {
			name = oneLine(name)
			if name != "" {
				e.recipients[class] = append(e.recipients[class], evidence.Address{Name: name, Email: smtp(name)})
			}
		}
	}
	return nil
}

// emailsByName gives the address of each name that has exactly one in the header.
func (h transportHeader) emailsByName() map[string]string {
	emails := map[string]string{}
	for _, a := range slices.Concat(h.addresses("To"), h.addresses("Cc"), h.addresses("Bcc")) {
		if other, seen := emails[a.Name]; seen && other != a.Email {
			a.Email = ""
		}
		emails[a.Name] = a.Email
	}
	return emails
}

func (m *Message) party(owner Properties, r role) party {
	p := party{native: oneLine(m.textOf(owner, r.address))}
	p.Name = oneLine(m.textOf(owner, r.name))
	p.Email = smtp(p.native)
	if p.Email != "" {
		p.native = ""
		return p
	}
	p.Email = smtp(m.textOf(owner, r.smtpAddress))
	if p.Email != "" {
		return p
	}
	if listed := m.oneOff(m.Reading.load(owner.Find(r.entryID))); listed.Email != "" {
		p.Name = cmp.Or(p.Name, listed.Name)
		p.Email = listed.Email
	} else if key, ok := bytes.CutPrefix(m.Reading.load(owner.Find(r.searchKey)), []byte("SMTP:")); ok {
		// A search key is in capitals whatever the address was.
		p.Email = smtp(strings.ToLower(string(m.decode(String8, key))))
	} else if p.native == "" {
		p.Email = smtp(p.Name)
	}
	return p
}

// smtp returns s if it is an Internet mail address, and otherwise "".
func smtp(s string) string {
	s = strings.TrimPrefix(strings.Trim(s, "<>'"), "SMTP:")
	local, domain, _ := strings.Cut(s, "@")
	if local == "" || domain == "" || local[0] == '/' || len(s) > 320 || strings.ContainsAny(domain, "@/") ||
		strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || strings.ContainsRune("<>(),;:\"\\\x7F", r) }) {
		return ""
	}
	return s
}

// oneOff reads a One-Off EntryID, [MS-OXCDATA] 2.2.5.1.
func (m *Message) oneOff(entryID []byte) evidence.Address {
	const providerUID = "\x81\x2B\x1F\xA4\xBE\xA3\x10\x19\x9D\x6E\x00\xDD\x01\x0F\x54\x02"
	const headerSize, flagsAt, flagUnicode = 24, 22, 0x8000
	if len(entryID) < headerSize || string(entryID[4:20]) != providerUID {
		return evidence.Address{}
	}
	var fields []string
	rest := entryID[headerSize:]
	if u16(entryID[flagsAt:])&flagUnicode != 0 {
		fields = strings.SplitN(string(charset.AppendUTF16(nil, rest)), "\x00", 4)
	} else {
		for _, field := range bytes.SplitN(rest, []byte{0}, 4) {
			fields = append(fields, string(m.decode(String8, field)))
		}
	}
	if len(fields) < 3 {
		return evidence.Address{}
	}
	return evidence.Address{Name: oneLine(fields[0]), Email: smtp(fields[2])}
}
