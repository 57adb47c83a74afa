package rsmf

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"custody/shared/evidence"
)

// A transcript is a manifest as a person reads it. Only the line that opens an
// event starts at the margin, so no message can pass for somebody else's.
type transcript struct {
	strings.Builder
	// names and conversations hold what each id is called.
	names, conversations map[string]string
	events               map[string]*Event
	zoneUnknown          bool
}

const indent = "    "

func (m *Manifest) transcript() string {
	t := transcript{names: m.names(), conversations: map[string]string{}, events: map[string]*Event{}, zoneUnknown: m.zoneUnknown()}
	// Growing by steps would leave several times the transcript's size as garbage.
	const usualOpening = 48
	size := 0
	for i := range m.Events {
		t.events[m.Events[i].ID] = &m.Events[i]
		size += usualOpening + len(m.Events[i].Body)
	}
	t.Grow(size)
	for _, c := range m.Conversations {
		t.conversations[c.ID] = oneLine(cmp.Or(c.Display, c.ID))
		t.field("", "Conversation", t.conversations[c.ID]+" ("+strings.TrimSpace(c.Platform+" "+c.Type)+")")
		if c.Custodian != "" {
			t.field("", "Custodian", t.name(c.Custodian))
		}
		for _, field := range c.Custom {
			t.field("", field.Name, field.Value)
		}
	}
	_, everybody := m.addresses()
	t.field("", "Participants", evidence.FormatAddresses(everybody))
	for _, p := range m.Participants {
		t.field(indent, t.name(p.ID)+", account", p.AccountID)
		for _, field := range p.Custom {
			t.field(indent, t.name(p.ID)+", "+field.Name, field.Value)
		}
	}
	t.WriteByte('\n')
	for i := range m.Events {
		t.event(&m.Events[i])
	}
	return t.String()
}

// names tells apart two participants who have one name.
func (m *Manifest) names() map[string]string {
	uses := map[string]int{}
	for _, p := range m.Participants {
		uses[p.Display]++
	}
	names := map[string]string{}
	for _, p := range m.Participants {
		names[p.ID] = p.Display
		if p.Display != "" && uses[p.Display] > 1 {
			names[p.ID] += " (" + cmp.Or(p.Email, p.ID) + ")"
		}
	}
	return names
}

func (t *transcript) name(id string) string { return oneLine(cmp.Or(t.names[id], id)) }

func (t *transcript) time(timestamp string) string {
	at, hasZone := parseTime(timestamp)
	switch {
	case at.IsZero():
		return cmp.Or(oneLine(timestamp), "no date")
	case t.zoneUnknown || !hasZone:
		return at.Format("2006-01-02 15:04:05")
	}
	return at.Format("2006-01-02 15:04:05 -07:00")
}

func (t *transcript) event(e *Event) {
	t.WriteString("[" + t.time(e.Timestamp) + "]")
	if len(t.conversations) > 1 {
		t.WriteString(" [" + cmp.Or(t.conversations[e.Conversation], oneLine(e.Conversation)) + "]")
	}
	if e.Participant != "" {
		t.WriteString(" " + t.name(e.Participant))
	}
	if e.Type != Message {
		t.WriteString(" (" + typeName(e.Type) + ")")
	}
	if e.Deleted {
		t.WriteString(" (deleted)")
	}
	t.WriteByte(':')
	t.lines(e.Body)
	t.details(e)
}

func typeName(eventType string) string {
	switch eventType {
	case Join:
		return "joined"
	case Leave:
		return "left"
	case Disclaimer:
		return "notice"
	}
	return cmp.Or(oneLine(eventType), Unknown) + " event"
}

// details writes what the platform knows of an event, in brackets so that it stands apart from the message.
func (t *transcript) details(e *Event) {
	if parent := t.events[e.Parent]; e.Parent != "" && parent != nil {
		t.detail("In reply to", strings.TrimSpace(t.name(parent.Participant)+" at "+t.time(parent.Timestamp)))
	} else {
		t.detail("In reply to", e.Parent)
	}
	for _, edit := range e.Edits {
		t.detail("Edited by", t.name(edit.Participant)+" at "+t.time(edit.Timestamp))
		t.detail("Before the edit", edit.Previous)
		if edit.New != e.Body {
			t.detail("After the edit", edit.New)
		}
	}
	for _, attachment := range e.Attachments {
		t.detail("Attachment", cmp.Or(attachment.Display, attachment.ID))
	}
	for _, reaction := range e.Reactions {
		var names []string
		for _, id := range reaction.Participants {
			names = append(names, t.name(id))
		}
		if unnamed := reaction.Count - len(names); unnamed > 0 {
			names = append(names, fmt.Sprintf("%d unnamed", unnamed))
		}
		t.detail("Reaction", strings.TrimSuffix(reaction.Value+" from "+strings.Join(names, ", "), " from "))
	}
	for _, field := range e.Custom {
		t.detail(field.Name, field.Value)
	}
}

func (t *transcript) detail(label, value string) {
	if value != "" {
		t.field(indent+"[", label, value+"]")
	}
}

func (t *transcript) field(margin, label, value string) {
	if value != "" {
		t.WriteString(margin + oneLine(label) + ": " + oneLine(value) + "\n")
	}
}

// lines ends the present line with the first of text, and indents the rest.
func (t *transcript) lines(text string) {
	gap := " "
	for line := range strings.FieldsFuncSeq(text, endsLine) {
		t.WriteString(gap)
		t.WriteString(line)
		gap = "\n" + indent
	}
	t.WriteByte('\n')
}

func endsLine(r rune) bool {
	return r >= '\n' && r <= '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

func oneLine(s string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if endsLine(r) || unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s))
}
