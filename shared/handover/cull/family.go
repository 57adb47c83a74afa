package cull

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/options"
)

// A Family is what is decided for items that stay together.
type Family struct {
	// Members has each parent before its children, in the parent's own order.
	Members []*Member
	// Fate is empty if no member could have a row.
	Fate Fate `json:"-"`
	// Undated is set when the head has no date of its own.
	Undated bool
	// Superseded holds the numbers under which the family went out, if a member's
	// outcome has changed since.
	Superseded deliveries.Range `json:"-"`
	// Displaced went out of an upload that has since been replaced, and has only
	// its id in common with this family.
	Displaced *deliveries.Master `json:"-"`

	// Documents are the rows that the next delivery needs: new ones, or overlays.
	// Master is what it must then remember.
	Documents []*deliveries.Document `json:"-"`
	Master    *deliveries.Master     `json:"-"`
}

// A Member is one item of a Family.
type Member struct {
	Record *evidence.Record
	Fate   Fate `json:",omitempty"`
	// Number is the item's control number, or that of its counterpart in the master.
	Number string `json:"-"`
	// Parent indexes the nearest ancestor with a row, and is -1 for the head.
	Parent int
	// Rank is the same for members that correspond in two duplicate families.
	Rank int

	children []*Member
	identity evidence.Digest
}

// hasRow reports whether the member would be a row of a load file.
func (m *Member) hasRow() bool {
	return m.Fate != Container && m.Fate != Withheld && m.Fate != Unfinished
}

func (f *Family) rows() iter.Seq[*Member] {
	return func(yield func(*Member) bool) {
		for _, m := range f.Members {
			if m.hasRow() && !yield(m) {
				return
			}
		}
	}
}

// newFamily arranges records, of which every parent precedes its children. The
// head is nil if no member has a row.
func newFamily(records []*evidence.Record) (f *Family, head *Member) {
	f = new(Family)
	open := slices.ContainsFunc(records, func(r *evidence.Record) bool { return r.Status.Open() })
	byID := map[evidence.ItemID]*Member{}
	var apart []*Member
	for _, r := range records {
		m := &Member{Record: r}
		switch {
		case r.Status == evidence.Quarantined || r.Status == evidence.Missing:
			m.Fate, apart = Withheld, append(apart, m)
		case open:
			m.Fate, apart = Unfinished, append(apart, m)
		case head == nil:
			head, byID[r.ItemID] = m, m
		default:
			parent := cmp.Or(byID[r.ParentID], head)
			parent.children, byID[r.ItemID] = append(parent.children, m), m
		}
	}
	if head != nil {
		f.place(head, -1)
		f.Undated = undated(head.Record)
		if !head.hasRow() {
			head = nil
		}
	}
	f.Members = append(f.Members, apart...)
	return f, head
}

func (f *Family) place(m *Member, parent int) {
	m.Parent = parent
	// A container that heads a family of several is all that ties them together.
	ties := parent < 0 && len(m.children) > 0
	if m.Record.Kind == evidence.Container && m.Record.Status == evidence.Extracted && !ties {
		m.Fate = Container
	} else {
		parent = len(f.Members)
	}
	f.Members = append(f.Members, m)
	slices.SortStableFunc(m.children, func(a, b *Member) int { return cmp.Compare(a.Record.Position, b.Record.Position) })
	for _, child := range m.children {
		f.place(child, parent)
	}
}

// undated trusts only what a document says of itself. Copying resets a file's
// date, and an invitation's date is not the meeting's.
func undated(r *evidence.Record) bool {
	switch r.Kind {
	case evidence.Email:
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

// within reports whether anything speaks for keeping the family.
func (f *Family) within(period options.Period) bool {
	head := f.Members[0].Record
	if f.Undated || head.Kind != evidence.Email && period.Contains(head.FileModified) {
		return true
	}
	for m := range f.rows() {
		r := m.Record
		if period.Contains(r.EmailSent) || !credible(r.EmailSent) && (period.Contains(r.Created) || period.Contains(r.Modified)) {
			return true
		}
	}
	return false
}

// state changes when what the family's rows stand for does, as after a retry with
// a password.
func (f *Family) state() evidence.Digest {
	var fields []string
	for m := range f.rows() {
		r := m.Record
		fields = append(fields, string(r.ItemID), string(r.SHA256), string(r.TextSHA256), outcome(r))
	}
	return sum(fields...)
}
