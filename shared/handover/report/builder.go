// Package report tells counsel what became of a matter: one HTML page that needs
// nothing else, and its tables as CSV.
package report

import (
	"cmp"
	"strconv"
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

// Counts sum up the culling of a matter.
type Counts struct {
	// Waterfall counts every item once as it came in, and once by its fate.
	Waterfall Waterfall
	// Superseded counts the delivered families that have changed since.
	Superseded int64
	// Undated counts the families that passed the dates only because they have none.
	Undated int64
	// Unsearchable counts the families that have no hit, and could not be searched in full.
	Unsearchable int64
	// ListedAndLeftOut counts the families on the list of documents to keep that another step leaves out.
	ListedAndLeftOut int64
	// ZoneAssumed counts the documents for review whose times had no zone, and ChatsZoneAssumed the chats among them.
	ZoneAssumed, ChatsZoneAssumed int64
	// Inclusive and Covered count the mails that were threaded.
	Inclusive, Covered int64
}

// A Builder makes a report from every family of a matter, in memory that depends
// only on the number of custodians, types and months.
type Builder struct {
	Counts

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
	// WrittenOff counts those of them about which the operator has decided already.
	WrittenOff int64
	First      []Entry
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
	if e.WrittenOff != "" {
		g.WrittenOff++
	}
	if g.Count <= listed {
		g.First = append(g.First, e)
	}
}

// NewBuilder returns a Builder that writes its tables to dir, unless that is
// empty. Control numbers from provisional on are left out, unless it is zero.
func NewBuilder(dir string, zone *time.Location, provisional deliveries.Range) (*Builder, error) {
	tables, err := newTables(dir)
	return &Builder{
		Counts: Counts{Waterfall: Waterfall{Fates: map[cull.Fate]Amount{}}},
		zone:   zone, provisional: provisional, tables: tables,
		inventory: map[holding]stock{}, mail: map[string]*mailbox{}, exceptions: map[string]*Group{},
	}, err
}

// Close releases the tables. Only Finish completes them.
func (b *Builder) Close() error { return b.tables.close() }

// Add counts one family.
func (b *Builder) Add(f *cull.Family) error {
	if old := f.Displaced; old != nil {
		since := "It came out of an upload that has been replaced since. Take it out of review."
		if len(f.Members) == 0 {
			since = "Processed again, and now part of another family. Take it out of review."
		}
		b.addChange(Change{Numbers: old.Range, Path: old.Path, Since: since})
	}
	if len(f.Members) == 0 {
		return b.tables.err
	}
	head := f.Members[0]
	if head.Record.Kind == evidence.Email && f.Fate != "" {
		b.addMail(head.Record, f.Undated)
	}
	if f.Superseded.Count > 0 {
		b.addChange(b.change(f))
	}
	b.countFamily(f)
	for _, m := range f.Members {
		b.count(f, m)
		b.list(f, m)
	}
	return b.tables.err
}

func (b *Builder) countFamily(f *cull.Family) {
	if f.Undated && (f.Searched || f.Fate.ForReview() && f.Excluded == "") {
		b.Undated++
	}
	if f.Searched && !f.HasHit() && f.HasUnsearchable() {
		b.Unsearchable++
	}
	if f.Listed && !f.Fate.ForReview() {
		b.ListedAndLeftOut++
	}
	if head := f.Members[0]; head.InclusiveReason != "" {
		b.Inclusive++
	} else if head.CoveredBy != 0 {
		b.Covered++
	}
}

func (b *Builder) countAssumedZone(r *evidence.Record) {
	if !r.TimeZoneAssumed {
		return
	}
	b.ZoneAssumed++
	if r.Kind == evidence.Chat {
		b.ChatsZoneAssumed++
	}
}

// withdrawnCustodian stands in the inventory for whoever a withdrawn collection was said to belong to.
const withdrawnCustodian = "(withdrawn)"

func (b *Builder) count(f *cull.Family, m *cull.Member) {
	r := m.Record
	w := &b.Waterfall
	one := stock{Amount: Amount{1, r.Bytes()}}
	switch {
	case !r.IsRoot():
		w.Expanded = w.Expanded.plus(one.Amount)
	case r.Size == nil:
		w.NotReceived = w.NotReceived.plus(one.Amount)
	default:
		w.Received = w.Received.plus(one.Amount)
		one.received = one.Amount
	}
	w.Fates[m.Fate] = w.Fates[m.Fate].plus(one.Amount)
	if m.Fate.ForReview() {
		one.review = 1
		b.countAssumedZone(r)
		if f.Excluded != "" {
			w.Beyond = w.Beyond.plus(one.Amount)
		}
	}
	if problem(r) != "" {
		one.exceptions = 1
	}
	key := holding{r.Custodian, r.MediaType, cmp.Or(r.Kind, evidence.Other)}
	if m.Fate == cull.Withdrawn {
		key.custodian = withdrawnCustodian
	}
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

// problem returns the code under which an item is listed among the exceptions, if it is.
func problem(r *evidence.Record) string {
	if r.Status == evidence.Extracted || r.Status.Open() || r.Withdrawn != "" || r.Retired {
		return ""
	}
	return cmp.Or(string(r.Exception), string(r.Status))
}

func itoa(n int64) string { return strconv.FormatInt(n, 10) }
