package cull

import (
	"time"

	"custody/shared/evidence"
	"custody/shared/handover/options"
)

// undated trusts only what a document says of itself. Copying resets a file's
// date, and an invitation's date is not the meeting's.
func undated(r *evidence.Record) bool {
	switch r.Kind {
	case evidence.Email, evidence.Chat:
		return !credible(r.EmailSent)
	case evidence.Calendar, evidence.Contact, evidence.Container:
		return true
	}
	return !credible(r.Created) && !credible(r.Modified)
}

// credible rules out what programs write when they have no date: the first day of
// 1601, 1900, 1904, 1970 or 1980 in any zone, or Outlook's year 4501.
func credible(t time.Time) bool {
	return !t.Before(time.Date(1980, time.January, 3, 0, 0, 0, 0, time.UTC)) && t.UTC().Year() < 2100
}

// isMessage reports whether r is mail or a chat, whose file's date is only that of its export.
func isMessage(r *evidence.Record) bool { return r.Kind == evidence.Email || r.Kind == evidence.Chat }

// within reports whether anything speaks for keeping the family.
func (f *Family) within(period options.Period) bool {
	head := f.Members[0].Record
	if f.Undated || !isMessage(head) && period.Contains(head.FileModified) {
		return true
	}
	for m := range f.Rows() {
		r := m.Record
		// A chat runs from its first event to its last, which is its date of modification.
		if r.Kind == evidence.Chat && credible(r.EmailSent) && period.Overlaps(r.EmailSent, r.Modified) {
			return true
		}
		if period.Contains(r.EmailSent) || !credible(r.EmailSent) && (period.Contains(r.Created) || period.Contains(r.Modified)) {
			return true
		}
	}
	return false
}

// date is the one date by which all of a family sorts: its head's. Copying resets a
// file's date, so that stands in only for a document, and never for a mail.
func (f *Family) date() time.Time {
	r := f.Members[0].Record
	dates := []time.Time{r.EmailSent, r.EmailReceived, r.Modified, r.Created}
	if !isMessage(r) {
		dates = append(dates, r.FileModified)
	}
	for _, date := range dates {
		if credible(date) {
			return date
		}
	}
	return time.Time{}
}
