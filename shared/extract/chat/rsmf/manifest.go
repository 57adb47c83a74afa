// Package rsmf reads and writes the Relativity Short Message Format: a mail whose
// one attachment, rsmf.zip, holds a manifest of a chat's events, and its files.
//
// The readers of chat exports write each day as RSMF. That child comes back here
// like any other RSMF file, so every chat has its transcript from one place.
package rsmf

import (
	"cmp"
	"slices"
	"time"

	"custody/shared/evidence"
)

const (
	// MediaType is our own name for the format, which has none registered.
	MediaType = "application/x-rsmf"

	version      = "2.0.0"
	zipName      = "rsmf.zip"
	ManifestName = "rsmf_manifest.json"
)

// A Manifest is rsmf_manifest.json. Its types are named as schema 2.0.0 names
// them, and hold what a transcript shows. Version 1.0.0 is a subset.
type Manifest struct {
	Version       string         `json:"version"`
	Participants  []Participant  `json:"participants"`
	Conversations []Conversation `json:"conversations"`
	Events        []Event        `json:"events"`
}

// A Participant is a person or a bot.
type Participant struct {
	ID      string `json:"id"`
	Display string `json:"display,omitempty"`
	Email   string `json:"email,omitempty"`
	Avatar  string `json:"avatar,omitempty"`
	// AccountID is often the only place for a phone number.
	AccountID string  `json:"account_id,omitempty"`
	Custom    Customs `json:"custom,omitempty"`
}

// A Conversation is a channel, a group, or the messages between two people.
type Conversation struct {
	ID       string `json:"id"`
	Display  string `json:"display,omitempty"`
	Platform string `json:"platform"`
	// Type is Direct, Channel or empty.
	Type         string   `json:"type,omitempty"`
	Participants []string `json:"participants"`
	// Custodian is the id of the participant from whom the conversation was collected.
	Custodian string  `json:"custodian,omitempty"`
	Icon      string  `json:"icon,omitempty"`
	Custom    Customs `json:"custom,omitempty"`
}

// The types of a Conversation.
const (
	Direct  = "direct"
	Channel = "channel"
)

// An Event is a message or a notice.
type Event struct {
	ID           string       `json:"id,omitempty"`
	Type         string       `json:"type"`
	Conversation string       `json:"conversation,omitempty"`
	Parent       string       `json:"parent,omitempty"`
	Participant  string       `json:"participant,omitempty"`
	Timestamp    string       `json:"timestamp,omitempty"`
	Body         string       `json:"body,omitempty"`
	Deleted      bool         `json:"deleted,omitempty"`
	Edits        []Edit       `json:"edits,omitempty"`
	Reactions    []Reaction   `json:"reactions,omitempty"`
	Attachments  []Attachment `json:"attachments,omitempty"`
	Custom       Customs      `json:"custom,omitempty"`
}

// The types of an Event that are written.
const (
	Message    = "message"
	Disclaimer = "disclaimer"
	Join       = "join"
	Leave      = "leave"
	Unknown    = "unknown"
)

// An Edit is one change to a message.
type Edit struct {
	Participant string `json:"participant"`
	Timestamp   string `json:"timestamp,omitempty"`
	Previous    string `json:"previous,omitempty"`
	New         string `json:"new,omitempty"`
}

// A Reaction is one emoji, with those who chose it.
type Reaction struct {
	Value        string   `json:"value"`
	Count        int      `json:"count,omitempty"`
	Participants []string `json:"participants,omitempty"`
}

// An Attachment is a file. Its ID is the name of a member of rsmf.zip.
type Attachment struct {
	ID      string `json:"id"`
	Display string `json:"display,omitempty"`
}

// A Custom is a field that the schema does not have.
type Custom struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Customs are the custom fields of one object.
type Customs []Custom

// The custom fields that the reader acts on.
const (
	// AbsentFile, on an event, names a file that the export does not hold. It cannot
	// be an Attachment, since each of those must be in the ZIP.
	AbsentFile = "File not in the export"
	// UnknownZone, on a conversation, says that its times are only written as UTC.
	UnknownZone = "Time zone unknown"
)

// Add adds a field unless its value is empty, which the schema forbids.
func (c *Customs) Add(name, value string) {
	if value != "" {
		*c = append(*c, Custom{Name: name, Value: value})
	}
}

// parseTime returns the zero time for a timestamp that it cannot read, and takes one with no zone as UTC.
func parseTime(timestamp string) (t time.Time, hasZone bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, timestamp); err == nil {
			return t, true
		}
	}
	t, _ = time.Parse("2006-01-02T15:04:05", timestamp)
	return t, false
}

// span returns the times of the earliest and the latest event, and whether any time lacks its zone.
func (m *Manifest) span() (first, last time.Time, zoneAssumed bool) {
	for i := range m.Events {
		t, hasZone := parseTime(m.Events[i].Timestamp)
		if t.IsZero() {
			continue
		}
		zoneAssumed = zoneAssumed || !hasZone
		if first.IsZero() || t.Before(first) {
			first = t
		}
		if t.After(last) {
			last = t
		}
	}
	return first, last, zoneAssumed || m.zoneUnknown()
}

func (m *Manifest) zoneUnknown() bool {
	return slices.ContainsFunc(m.Conversations, func(c Conversation) bool {
		return slices.ContainsFunc(c.Custom, func(field Custom) bool { return field.Name == UnknownZone })
	})
}

// addresses returns the first to speak, if anyone does, and everybody.
func (m *Manifest) addresses() (from, to []evidence.Address) {
	speaker := ""
	for i := 0; i < len(m.Events) && speaker == ""; i++ {
		speaker = m.Events[i].Participant
	}
	for _, p := range m.Participants {
		address := evidence.Address{Name: oneLine(cmp.Or(p.Display, p.ID)), Email: p.Email}
		to = append(to, address)
		if p.ID == speaker && from == nil {
			from = append(from, address)
		}
	}
	return from, to
}
