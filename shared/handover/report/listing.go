package report

import (
	"cmp"
	"strings"

	"custody/shared/evidence"
	"custody/shared/handover/cull"
	"custody/shared/handover/deliveries"
)

// list names an item in each table that it belongs in.
func (b *Builder) list(f *cull.Family, m *cull.Member) {
	r := m.Record
	t := b.tables
	id := string(r.ItemID)
	if r.IsRoot() {
		b.listFile(m)
	}
	switch m.Fate {
	case cull.New, cull.Earlier, cull.Container, cull.Withheld, cull.Unfinished:
	case cull.Duplicate:
		master := m.Master.Record
		t.write(t.duplicates, b.shown(m.Number), r.Custodian, r.Collection, r.Path, string(r.SHA256), id,
			master.Custodian, master.Collection, master.Path, string(master.ItemID), string(m.Master.Fate))
	default:
		t.write(t.culled, string(m.Fate), r.Custodian, r.Collection, r.Path, string(r.SHA256), id, b.shown(f.Cover))
	}
	if code := problem(r); code != "" {
		b.listException(code, f, m)
	}
}

func (b *Builder) listFile(m *cull.Member) {
	r := m.Record
	var size string
	if r.Size != nil {
		size = itoa(*r.Size)
		if len(b.files) < listed {
			b.files = append(b.files, r)
		}
	}
	b.tables.write(b.tables.files, r.Collection, r.Path, r.Custodian, size, string(r.SHA256), string(r.SHA1), string(r.MD5),
		string(r.Integrity), string(r.Status), string(r.ItemID), r.Withdrawn)
}

func (b *Builder) listException(code string, f *cull.Family, m *cull.Member) {
	r := m.Record
	group := b.exceptions[code]
	if group == nil {
		group = &Group{Code: code, Advice: advise(code)}
		b.exceptions[code] = group
	}
	entry := Entry{Record: r, Mail: f.Members[0].Record.EmailSubject, Number: b.shown(m.Number), Outcome: b.outcome(m)}
	group.add(entry)
	action := group.Action
	if r.WrittenOff != "" {
		b.writtenOff.add(entry)
		action = writtenOffAction
	}
	b.tables.write(b.tables.exceptions, code, entry.Number, string(m.Fate), r.Custodian, r.Collection, r.Path, entry.Mail, r.Detail,
		r.WrittenOff, action, string(r.ItemID))
}

const writtenOffAction = "It has been written off. Consider whether the loss must be disclosed."

// WhatToDo returns the advice for the items of a group that still need a decision.
func (g *Group) WhatToDo() string {
	switch g.WrittenOff {
	case 0:
		return g.Action
	case g.Count:
		return writtenOffAction
	}
	return "For those that have not been written off: " + g.Action
}

// shown returns a control number, unless no delivery is going to fix it.
func (b *Builder) shown(number string) string {
	p := b.provisional
	if p.First > 0 && len(number) == len(p.At(0)) && strings.HasPrefix(number, p.Prefix) && number >= p.At(0) {
		return ""
	}
	return number
}

// outcome says whether an item is in review.
func (b *Builder) outcome(m *cull.Member) string {
	switch m.Fate {
	case cull.New, cull.Earlier:
		return cmp.Or(b.shown(m.Number), "To be delivered")
	case cull.Duplicate:
		return "Duplicate of " + cmp.Or(b.shown(m.Number), evidence.Printable(m.Master.Record.Path))
	case cull.System:
		return "System file"
	case cull.Withheld:
		return "Not delivered"
	}
	for _, s := range subtractions() {
		if s.fate == m.Fate {
			return s.Label
		}
	}
	return "Not delivered"
}

// A Change is a delivered family that is no longer as it was.
type Change struct {
	Numbers     deliveries.Range
	Path, Since string
	// ReplacedBy holds the numbers under which it goes out again, if it has any yet.
	ReplacedBy deliveries.Range
}

// change says what has become of a superseded family.
func (b *Builder) change(f *cull.Family) Change {
	head := f.Members[0]
	c := Change{Numbers: f.Superseded, Path: head.Record.Path}
	switch {
	case head.Fate == cull.Withdrawn:
		c.Since = "Its collection has been withdrawn since. Take it out of review."
	case head.Fate == cull.Superseded:
		c.Since = "Its parent was processed again, and no longer lists it. Take it out of review."
	case head.Fate == cull.Withheld:
		c.Since = "Quarantined since. Take it out of review."
	case head.Fate == cull.Container:
		c.Since = "Opened since. Its contents have rows of their own."
	case b.shown(head.Number) == "":
		c.Since = "Processed again. The next delivery will replace it."
	default:
		c.ReplacedBy = f.Master.Range
		c.Since = "Processed again. Replaced by " + c.ReplacedBy.String() + "."
	}
	return c
}

func (b *Builder) addChange(c Change) {
	b.Superseded++
	if b.Superseded <= listed {
		b.changes = append(b.changes, c)
	}
	var replacedBy string
	if c.ReplacedBy.Count > 0 {
		replacedBy = c.ReplacedBy.At(0)
	}
	b.tables.write(b.tables.superseded, c.Numbers.At(0), c.Numbers.At(c.Numbers.Count-1), c.Path, c.Since, replacedBy)
}
