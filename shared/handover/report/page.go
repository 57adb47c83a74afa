package report

import (
	"bufio"
	"cmp"
	"embed"
	"html/template"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"custody/shared/analysis/duplicates"
	"custody/shared/audit/reconcile"
	"custody/shared/evidence"
	"custody/shared/handover/cull"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/options"
)

//go:embed *.html
var templates embed.FS

// Facts are what a report says besides what it counts for itself.
type Facts struct {
	// Title is the matter's name, as its operator knows it.
	Title, MatterID string
	// Key is the public key under which the matter's log is signed.
	Key, Tool      string
	Time           time.Time
	Options        options.Options
	SystemFiles    string
	Reconciliation *reconcile.Report
	Deliveries     deliveries.History
	Productions    []Production
	// Volume is the one of Deliveries that the report goes out with, if any. It has
	// passed its check, and had Escaped values that needed an escape.
	Volume  *deliveries.Delivery
	Escaped int64
}

// A page is what the templates read.
type page struct {
	Facts
	*Builder

	Recipe, FilesSHA256 string
	HasTables, Agrees   bool
	Steps               []step
	Verification        receipt
	Receipts            []receipt
	Kinds               []evidence.Kind
	Custodians          []line
	Everyone            line
	Types               []line
	Mail                []*mailbox
	NoMail              []string
	Exceptions          []*Group
	ExceptionCount      int64
	WrittenOff          Group
	Changes             []Change
	Files               []*evidence.Record
}

// A receipt is a collection with the results of checking its files.
type receipt struct {
	Name, WithdrawnFor string
	Closed             bool
	// Roots also counts the files that were expected and never came.
	Roots, Received, RootBytes                       int64
	Matched, Mismatch, Unlisted, Unverified, Missing int64
	// Lists are the collector's, without those that `custody upload` made.
	Lists []reconcile.HashList
}

func receiptOf(c reconcile.Counts) receipt {
	return receipt{
		Roots: c.Roots, Received: c.Received, RootBytes: c.RootBytes, Missing: c.Status[evidence.Missing],
		Matched: c.Integrity[evidence.Matched], Mismatch: c.Integrity[evidence.Mismatch],
		Unlisted: c.Integrity[evidence.Unlisted], Unverified: c.Integrity[evidence.Unverified],
	}
}

// Unchecked counts the files with no result: missing, never copied, or still waiting.
func (r receipt) Unchecked() int64 {
	return r.Roots - r.Matched - r.Mismatch - r.Unlisted - r.Unverified
}

// A line is one custodian or one type in the inventory.
type line struct {
	Name string
	Kind evidence.Kind
	Amount
	Received           Amount
	Review, Exceptions int64
	ByKind             map[evidence.Kind]int64
}

func (l *line) add(h holdingRow) {
	if l.ByKind == nil {
		l.ByKind = map[evidence.Kind]int64{}
	}
	l.Amount = l.plus(h.Amount)
	l.Received = l.Received.plus(h.received)
	l.Review += h.review
	l.Exceptions += h.exceptions
	l.ByKind[h.kind] += h.Items
}

type holdingRow struct {
	holding
	stock
}

// newPage returns what both the processing report and the hit report read.
func (b *Builder) newPage(facts Facts) *page {
	return &page{Facts: facts, Builder: b, Recipe: duplicates.Recipe, Agrees: b.Agrees(facts.Reconciliation)}
}

// Ready reports whether the matter's figures are final.
func (p *page) Ready() bool {
	return p.Agrees && (p.Reconciliation.State == reconcile.Done || p.Reconciliation.State == reconcile.InReview)
}

// Withheld counts the items that are quarantined or missing.
func (p *page) Withheld() int64 { return p.Waterfall.Fates[cull.Withheld].Items }

// Finish completes the tables and writes the page.
func (b *Builder) Finish(w io.Writer, facts Facts) (err error) {
	p := b.newPage(facts)
	p.HasTables = b.tables.dir != ""
	p.Verification = receiptOf(facts.Reconciliation.Total)
	p.WrittenOff = b.writtenOff
	p.Changes = b.changes
	p.Files = b.files
	fresh := "In this volume"
	if b.provisional.First > 0 {
		fresh = "Not yet delivered"
	}
	p.Steps = b.Waterfall.steps(&facts.Options, fresh)
	for _, c := range facts.Reconciliation.Collections {
		r := receiptOf(c.Counts)
		r.Name = c.Name
		r.Closed = c.Closed
		r.WithdrawnFor = c.WithdrawnFor
		r.Lists = slices.DeleteFunc(slices.Clone(c.HashLists), func(l reconcile.HashList) bool { return l.Own })
		p.Receipts = append(p.Receipts, r)
	}
	p.Exceptions = slices.SortedFunc(maps.Values(b.exceptions), func(a, b *Group) int {
		return cmp.Or(cmp.Compare(a.Count, b.Count), cmp.Compare(a.Code, b.Code))
	})
	for _, group := range p.Exceptions {
		p.ExceptionCount += group.Count
	}
	if p.FilesSHA256, err = b.tables.complete(p, p.takeStock()); err != nil {
		return err
	}
	return render(w, "page.html", p)
}

// Agrees reports whether the waterfall balances, with the totals that the
// reconciliation reached from its own reading of the ledger.
func (b *Builder) Agrees(r *reconcile.Report) bool {
	w := &b.Waterfall
	return w.Balances() && w.Total() == Amount{r.Total.Items, r.Total.Bytes} &&
		w.Received.plus(w.NotReceived) == Amount{r.Total.Roots, r.Total.RootBytes}
}

// takeStock fills in the inventory and the mail, and returns the inventory in full.
func (p *page) takeStock() []holdingRow {
	var all []holdingRow
	for key, stock := range p.inventory {
		all = append(all, holdingRow{key, stock})
	}
	slices.SortFunc(all, func(a, b holdingRow) int {
		return cmp.Or(cmp.Compare(a.custodian, b.custodian), cmp.Compare(a.kind, b.kind), cmp.Compare(a.mediaType, b.mediaType))
	})
	types := map[holding]line{}
	for i, h := range all {
		if i == 0 || h.custodian != all[i-1].custodian {
			p.Custodians = append(p.Custodians, line{Name: h.custodian})
		}
		p.Custodians[len(p.Custodians)-1].add(h)
		p.Everyone.add(h)
		key := holding{mediaType: h.mediaType, kind: h.kind}
		l := types[key]
		l.Name = h.mediaType
		l.Kind = h.kind
		l.add(h)
		types[key] = l
	}
	p.Types = slices.SortedFunc(maps.Values(types), func(a, b line) int {
		return cmp.Or(cmp.Compare(b.Items, a.Items), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	p.Kinds = slices.DeleteFunc(evidence.Kinds(), func(kind evidence.Kind) bool { return p.Everyone.ByKind[kind] == 0 })
	for _, custodian := range p.Custodians {
		if box := p.mail[custodian.Name]; box != nil {
			box.layOut()
			p.Mail = append(p.Mail, box)
		} else if custodian.Name != withdrawnCustodian {
			p.NoMail = append(p.NoMail, custodian.Name)
		}
	}
	return all
}

// Stamp writes a time in the matter's zone.
func (p *page) Stamp(t time.Time) string { return t.In(p.zone).Format("2 January 2006, 15:04 MST") }

func render(w io.Writer, name string, data any) error {
	t, err := template.New("").Funcs(template.FuncMap{
		"n":     humanize.Comma,
		"size":  func(n int64) string { return humanize.Bytes(uint64(n)) },
		"count": func(n int64, one, many string) string { return english.Plural(int(n), one, many) },
		// A name must not be able to reverse or hide the words around it.
		"text":     evidence.Printable,
		"who":      func(name string) string { return cmp.Or(evidence.Printable(name), "(no custodian)") },
		"typeName": typeName,
		"beyond":   func(count int64) int64 { return max(0, count-listed) },
	}).ParseFS(templates, "*.html")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := t.ExecuteTemplate(out, name, data); err != nil {
		return err
	}
	return out.Flush()
}
