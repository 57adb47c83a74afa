// Package report tells counsel what became of a matter: one HTML page that needs
// nothing else, and its tables as CSV.
package report

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"custody/shared/evidence"
	"custody/shared/handover/cull"
	"custody/shared/handover/deliveries"
)

// listed is how many things of one sort the page names. The tables name them all.
const listed = 250

// An Amount is a number of items and their size.
type Amount struct{ Items, Bytes int64 }

func (a Amount) plus(b Amount) Amount { return Amount{a.Items + b.Items, a.Bytes + b.Bytes} }

// A Builder makes a report from every family of a matter, in memory that depends
// only on the number of custodians, types and months.
type Builder struct {
	// Waterfall counts every item once as it came in, and once by its fate.
	Waterfall Waterfall
	// Superseded counts the delivered families that have changed since.
	Superseded int64

	zone *time.Location
	// provisional starts at the first control number that no delivery will hold.
	provisional deliveries.Range
	tables      *tables

	inventory  map[holding]stock
	mail       map[string]*mailbox
	exceptions map[string]*Group
	writtenOff Group
	files      []*evidence.Record
	changes    []Change
	undated    int64
}

type holding struct {
	custodian, mediaType string
	kind                 evidence.Kind
}

type stock struct {
	Amount
	received           Amount
	review, exceptions int64
}

func (s stock) plus(t stock) stock {
	return stock{s.Amount.plus(t.Amount), s.received.plus(t.received), s.review + t.review, s.exceptions + t.exceptions}
}

// A Group is the items that share a problem.
type Group struct {
	Code  string
	Count int64
	First []Entry
	Advice
}

// An Entry is one item of a Group.
type Entry struct {
	*evidence.Record
	// Mail is the subject of the mail that it is part of.
	Mail, Number, Outcome string
}

func (g *Group) add(e Entry) {
	g.Count++
	if g.Count <= listed {
		g.First = append(g.First, e)
	}
}

// A Change is a delivered family that is no longer as it was.
type Change struct{ Numbers, Path, Since string }

// NewBuilder returns a Builder that writes its tables to dir, unless that is
// empty. Control numbers from provisional on are left out, unless it is zero.
func NewBuilder(dir string, zone *time.Location, provisional deliveries.Range) (*Builder, error) {
	tables, err := newTables(dir)
	return &Builder{
		Waterfall: Waterfall{Fates: map[cull.Fate]Amount{}},
		zone:      zone, provisional: provisional, tables: tables,
		inventory: map[holding]stock{}, mail: map[string]*mailbox{}, exceptions: map[string]*Group{},
	}, err
}

// Close releases the tables. Only Finish completes them.
func (b *Builder) Close() error { return b.tables.close() }

// Add counts one family.
func (b *Builder) Add(f *cull.Family) error {
	head := f.Members[0]
	if head.Record.Kind == evidence.Email && f.Fate != "" {
		b.addMail(head.Record, f.Undated)
	}
	if f.Undated && (f.Fate == cull.New || f.Fate == cull.Earlier) {
		b.undated++
	}
	if f.Superseded.Count > 0 {
		b.addChange(f.Superseded, head.Record.Path, b.since(f))
	}
	if old := f.Displaced; old != nil {
		b.addChange(old.Range, old.Path, "It came out of an upload that has been replaced since. Take it out of review.")
	}
	for _, m := range f.Members {
		b.count(m)
		b.list(m, head.Record)
	}
	return b.tables.err
}

func (b *Builder) count(m *cull.Member) {
	r, w := m.Record, &b.Waterfall
	one := stock{Amount: Amount{1, r.Bytes()}}
	if r.IsRoot() {
		w.Received, one.received = w.Received.plus(one.Amount), one.Amount
	} else {
		w.Expanded = w.Expanded.plus(one.Amount)
	}
	w.Fates[m.Fate] = w.Fates[m.Fate].plus(one.Amount)
	if m.Fate == cull.New || m.Fate == cull.Earlier {
		one.review = 1
	}
	if problem(r) != "" {
		one.exceptions = 1
	}
	key := holding{r.Custodian, r.MediaType, cmp.Or(r.Kind, evidence.Other)}
	b.inventory[key] = b.inventory[key].plus(one)
}

// HasCustodian reports whether any item so far belongs to a custodian.
func (b *Builder) HasCustodian(name string) bool {
	for key := range b.inventory {
		if key.custodian == name {
			return true
		}
	}
	return false
}

func problem(r *evidence.Record) string {
	if r.Status == evidence.Extracted || r.Status.Open() {
		return ""
	}
	return cmp.Or(string(r.Exception), string(r.Status))
}

func (b *Builder) list(m *cull.Member, head *evidence.Record) {
	r, t, number := m.Record, b.tables, b.number(m)
	id := string(r.ItemID)
	if r.IsRoot() {
		size := ""
		if r.Size != nil {
			size = itoa(*r.Size)
		}
		t.write(t.files, r.Collection, r.Path, r.Custodian, size, string(r.SHA256), string(r.SHA1), string(r.MD5), string(r.Integrity), string(r.Status), id)
		if len(b.files) < listed {
			b.files = append(b.files, r)
		}
	}
	switch m.Fate {
	case cull.Duplicate:
		t.write(t.duplicates, number, r.Custodian, r.Collection, r.Path, string(r.SHA256), id)
	case cull.System, cull.Outside:
		t.write(t.culled, string(m.Fate), r.Custodian, r.Collection, r.Path, string(r.SHA256), id)
	}
	code := problem(r)
	if code == "" {
		return
	}
	group := b.exceptions[code]
	if group == nil {
		group = &Group{Code: code, Advice: advise(code)}
		b.exceptions[code] = group
	}
	entry := Entry{Record: r, Mail: head.EmailSubject, Number: number, Outcome: outcome(m.Fate, number)}
	group.add(entry)
	if r.WrittenOff != "" {
		b.writtenOff.add(entry)
	}
	t.write(t.exceptions, code, number, string(m.Fate), r.Custodian, r.Collection, r.Path, entry.Mail, r.Detail, r.WrittenOff, group.Action, id)
}

func (b *Builder) number(m *cull.Member) string {
	if p := b.provisional; p.First > 0 {
		if first := p.At(0); len(m.Number) == len(first) && strings.HasPrefix(m.Number, p.Prefix) && m.Number >= first {
			return ""
		}
	}
	return m.Number
}

func outcome(fate cull.Fate, number string) string {
	switch fate {
	case cull.New, cull.Earlier:
		return cmp.Or(number, "To be delivered")
	case cull.Duplicate:
		return strings.TrimSuffix("Duplicate of "+number, " of ")
	case cull.System:
		return "System file"
	case cull.Outside:
		return "Outside the dates"
	case cull.Unfinished:
		return "Still being processed"
	}
	return "Not delivered"
}

// since says what has become of a superseded family.
func (b *Builder) since(f *cull.Family) string {
	switch head := f.Members[0]; {
	case head.Fate == cull.Withheld:
		return "Quarantined since. Take it out of review."
	case head.Fate == cull.Container:
		return "Opened since. Its contents have rows of their own."
	case b.number(head) == "":
		return "Processed again. The next delivery will replace it."
	}
	return "Processed again. Replaced by " + f.Master.Range.String() + "."
}

func (b *Builder) addChange(numbers deliveries.Range, path, since string) {
	b.Superseded++
	if b.Superseded <= listed {
		b.changes = append(b.changes, Change{numbers.String(), path, since})
	}
	b.tables.write(b.tables.superseded, numbers.At(0), numbers.At(numbers.Count-1), path, since)
}

func itoa(n int64) string { return strconv.FormatInt(n, 10) }
