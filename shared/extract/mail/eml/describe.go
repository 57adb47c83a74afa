package eml

import (
	"cmp"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract/mail/internal/mailheader"
)

// describe fills the mail columns from the header.
func (m *message) describe(h *header, meta *evidence.Metadata) {
	list := func(value string) string {
		m.addresses = appendAddresses(m.addresses[:0], decodeRaw(value, m.hint))
		return evidence.FormatAddresses(m.addresses)
	}
	meta.EmailFrom = list(cmp.Or(h[from], h[sender]))
	meta.EmailTo = list(h[to])
	meta.EmailCc = list(h[cc])
	meta.EmailBcc = list(h[bcc])
	meta.EmailSubject = m.decode(h[subject])
	meta.EmailMessageID = mailheader.MessageID(m.decode(h[messageID]))
	meta.EmailInReplyTo = mailheader.IDs(m.decode(h[inReplyTo]))
	meta.EmailReferences = mailheader.IDs(m.decode(h[references]))
	meta.EmailConversationIndex = mailheader.ConversationIndex(m.decode(h[threadIndex]))
	meta.EmailFolder = mailheader.Folder(m.decode(h[xFolder]), m.decode(h[gmailLabels]))

	var sentAssumed, receivedAssumed bool
	meta.EmailSent, sentAssumed = mailheader.Date(h[date])
	// Each server puts its field on top, so the first is that of the last server.
	meta.EmailReceived, receivedAssumed = mailheader.Received(h[received])
	if m.rendition && h[custodyReceived] != "" {
		meta.EmailReceived, receivedAssumed = mailheader.Date(h[custodyReceived])
	}
	meta.TimeZoneAssumed = sentAssumed || receivedAssumed
}

// describeRendition takes what Custody wrote into the header about the Outlook item.
func (m *message) describeRendition(h *header, meta *evidence.Metadata) {
	meta.EmailFolder = cmp.Or(m.decode(h[custodyFolder]), meta.EmailFolder)
	meta.TimeZoneAssumed = meta.TimeZoneAssumed || h[custodyTimeZone] != ""
	if h[custodyCharset] != "" {
		meta.Charset, meta.CharsetGuessed = strings.CutSuffix(h[custodyCharset], GuessedSuffix)
	}
}

// GuessedSuffix follows the name in X-Custody-Charset if that was a guess.
const GuessedSuffix = " (guessed)"

// renditionKind returns the kind that a rendition's header gives, if it is not mail.
func renditionKind(h *header) (evidence.Kind, bool) {
	kind := evidence.Kind(h[custodyKind])
	return kind, kind == evidence.Calendar || kind == evidence.Contact || kind == evidence.Document || kind == evidence.Other
}
