package cull

import (
	"cmp"
	"iter"
	"slices"

	"custody/shared/analysis"
	"custody/shared/analysis/duplicates"
	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
)

// A Family is what is decided for items that stay together.
type Family struct {
	// Members has each parent before its children, in the parent's own order. It is
	// empty if there is nothing to tell but Displaced.
	Members []*Member
	// Fate is empty if no member could have a row.
	Fate Fate `json:",omitzero"`
	// Excluded is why the options leave the family out. It differs from Fate for one
	// that has been delivered, since nothing takes a control number back.
	Excluded Fate `json:",omitzero"`
	// Custodians held the family or a duplicate of it. Its own comes first.
	Custodians []string `json:",omitzero"`
	// Undated is set when the head has no date of its own.
	Undated bool `json:",omitzero"`
	// Listed is set when the list of documents to keep names it, or a duplicate of it.
	Listed bool `json:",omitzero"`
	// Searched is set when there are search terms, and no earlier step excludes the family.
	Searched bool `json:",omitzero"`
	// Cover is the control number of the inclusive mail that holds the head.
	Cover string `json:",omitzero"`

	// Superseded holds the numbers under which the family went out, if a member's
	// outcome has changed since.
	Superseded deliveries.Range `json:",omitzero"`
	// Displaced went out under this family's id, and is not what the id now stands for.
	Displaced *deliveries.Master `json:",omitzero"`

	// Documents are the rows that the next delivery needs: new ones, or overlays.
	// Master is what it must then remember.
	Documents []*deliveries.Document `json:"-"`
	Master    *deliveries.Master     `json:"-"`
	// Corrected is set when an overlay does more than add a custodian, and Reassigned
	// when it changes the family's own.
	Corrected, Reassigned bool `json:"-"`

	// tree is the members that make up its identity, for the analysis of duplicates.
	tree []*analysis.Document
}

// A Member is one item of a Family.
type Member struct {
	Record *evidence.Record
	Fate   Fate `json:",omitzero"`
	// Parent indexes the nearest ancestor with a row, and is -1 for the head.
	Parent int
	analysis.Fields

	// Number is the item's control number, or that of its counterpart in the master.
	Number string `json:"-"`
	// Master is that counterpart, and is set only for a duplicate.
	Master *Member `json:"-"`

	children []*Member
}

// hasRow reports whether the member would be a row of a load file.
func (m *Member) hasRow() bool {
	switch m.Fate {
	case Container, Withheld, Unfinished, Withdrawn, Superseded, InlinePicture:
		return false
	}
	return true
}

// Rows yields the members that have a row in the load file if the family is delivered.
func (f *Family) Rows() iter.Seq[*Member] {
	return func(yield func(*Member) bool) {
		for _, m := range f.Members {
			if m.hasRow() && !yield(m) {
				return
			}
		}
	}
}

// HasHit reports whether any member matches a search term.
func (f *Family) HasHit() bool {
	return slices.ContainsFunc(f.Members, func(m *Member) bool { return len(m.TermHits) > 0 })
}

// HasUnsearchable reports whether any member may hold words that a search cannot see.
func (f *Family) HasUnsearchable() bool {
	return slices.ContainsFunc(f.Members, func(m *Member) bool { return m.Unsearchable })
}

// hasKind reports whether any row is of one of the kinds. No kinds means all of them.
func (f *Family) hasKind(kinds []string) bool {
	for m := range f.Rows() {
		if slices.Contains(kinds, string(cmp.Or(m.Record.Kind, evidence.Other))) {
			return true
		}
	}
	return len(kinds) == 0
}

// ownFate returns the fate that an item has whatever becomes of its family, if any.
func ownFate(r *evidence.Record) Fate {
	switch {
	case r.Withdrawn != "":
		return Withdrawn
	case r.Retired:
		return Superseded
	case r.Status == evidence.Quarantined || r.Status == evidence.Missing:
		return Withheld
	}
	return ""
}

// newFamily arranges records, of which every parent precedes its children.
func newFamily(records []*evidence.Record) *Family {
	f := new(Family)
	open := slices.ContainsFunc(records, func(r *evidence.Record) bool { return r.Status.Open() && ownFate(r) == "" })
	byID := map[evidence.ItemID]*Member{}
	var head *Member
	var apart []*Member
	for _, r := range records {
		m := &Member{Record: r, Fate: ownFate(r)}
		if m.Fate == "" && open {
			m.Fate = Unfinished
		}
		switch {
		case m.Fate != "":
			apart = append(apart, m)
			continue
		case head == nil:
			head = m
		default:
			parent := cmp.Or(byID[r.ParentID], head)
			parent.children = append(parent.children, m)
		}
		byID[r.ItemID] = m
	}
	if head != nil {
		f.place(head, -1, -1)
		f.Undated = undated(head.Record)
	}
	f.Members = append(f.Members, apart...)
	return f
}

// place adds m and its descendants. The numbers index its parent, and its nearest ancestor with a row.
func (f *Family) place(m *Member, parent, withRow int) {
	index := len(f.Members)
	m.Parent = withRow
	// A container that heads a family of several is all that ties them together.
	ties := parent < 0 && len(m.children) > 0
	if m.Record.Kind == evidence.Container && m.Record.Status == evidence.Extracted && !ties {
		m.Fate = Container
	} else {
		withRow = index
	}
	f.Members = append(f.Members, m)
	f.tree = append(f.tree, &analysis.Document{Record: m.Record, Parent: parent, Fields: &m.Fields})
	slices.SortStableFunc(m.children, func(a, b *Member) int { return cmp.Compare(a.Record.Position, b.Record.Position) })
	for _, child := range m.children {
		f.place(child, index, withRow)
	}
}

// forAnalysis returns the rows as an analysis takes them.
func (f *Family) forAnalysis() []*analysis.Document {
	var documents []*analysis.Document
	indexOf := map[int]int{-1: -1}
	for i, m := range f.Members {
		if m.hasRow() {
			indexOf[i] = len(documents)
			documents = append(documents, &analysis.Document{Record: m.Record, Parent: indexOf[m.Parent], Fields: &m.Fields})
		}
	}
	return documents
}

// begin gives a family what the filters have decided for it.
func (f *Family) begin(s *summary, skipInline bool) {
	f.Custodians = s.Custodians
	f.Listed = s.Listed
	f.Excluded = s.Excluded
	switch {
	case s.Key == "":
	case s.Earlier != nil && s.Earlier.State == s.State:
		f.setFate(Earlier)
		f.omitPictures(func(r *evidence.Record) bool { return slices.Contains(s.Earlier.Omitted, r.ItemID) })
	case s.Earlier != nil || s.Excluded == "":
		f.setFate(New)
		f.omitPictures(func(r *evidence.Record) bool {
			return skipInline && r.Inline && r.Kind == evidence.Image && (r.Children == nil || *r.Children == 0)
		})
	default:
		f.setFate(s.Excluded)
	}
	// One that is being processed again may yet come out as it was.
	if slices.ContainsFunc(f.Members, func(m *Member) bool { return m.Fate == Unfinished }) {
		return
	}
	f.Displaced = s.Displaced
	if s.Earlier != nil && f.Fate != Earlier {
		f.Superseded = s.Earlier.Range
	}
}

func (f *Family) setFate(fate Fate) {
	f.Fate = fate
	for m := range f.Rows() {
		m.Fate = fate
	}
}

func (f *Family) omitPictures(omit func(*evidence.Record) bool) {
	for m := range f.Rows() {
		if m.Parent >= 0 && omit(m.Record) {
			m.Fate = InlinePicture
		}
	}
}

// exclude leaves the family out, unless it has gone out before.
func (f *Family) exclude(reason Fate, s *summary) {
	f.Excluded = cmp.Or(f.Excluded, reason)
	if s.Earlier == nil {
		f.setFate(reason)
	}
}

// state changes when what the family's rows stand for does, as after a retry with
// a password.
func (f *Family) state() evidence.Digest {
	var fields []string
	for m := range f.Rows() {
		r := m.Record
		fields = append(fields, string(r.ItemID), string(r.SHA256), string(r.TextSHA256), duplicates.Outcome(r))
	}
	return analysis.Sum(fields...)
}
