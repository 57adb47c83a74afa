package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/internal/disksort"
)

// A Subject is what is known of one row, from the ledger or from its events.
type Subject struct {
	ID    evidence.ItemID `json:"id"`
	Class ledger.Class    `json:"class"`

	Lane   evidence.Lane     `json:"lane,omitempty"`
	Parked ledger.ParkReason `json:"parked,omitempty"`
	// GivenUp is set for a row that was given up on after too many failures.
	GivenUp bool `json:"buried,omitempty"`
	// Versions are a root's uploads besides Record.Version.
	Versions []string `json:"versions,omitempty"`
	// Ahead is set when the row has a state that the log does not have yet.
	Ahead bool `json:"ahead,omitempty"`

	Record     *evidence.Record   `json:"record,omitempty"`
	HashList   *ledger.HashList   `json:"hashlist,omitempty"`
	Collection *ledger.Collection `json:"collection,omitempty"`
	Matter     *ledger.Matter     `json:"matter,omitempty"`
	Data       json.RawMessage    `json:"data,omitempty"`

	// These are known only when the Subject comes from a row.
	revision int64
	listed   []ledger.Listed
}

// SubjectOf returns what a row says. The two share memory.
func SubjectOf(row *ledger.Row) *Subject {
	s := &Subject{
		ID: row.ID, Class: row.Class, Lane: row.Work.Lane, Parked: row.Work.Parked, revision: row.Revision,
		HashList: row.HashList, Collection: row.Collection, Matter: row.Matter, Data: row.Data,
		// An item's status says this for it.
		GivenUp: row.Class != ledger.ItemClass && row.Work.Dead(),
	}
	if row.Class == ledger.ItemClass && row.Item != nil {
		s.Record = &row.Item.Record
		if row.Item.Custody != nil {
			s.listed = row.Item.Custody.Listed
			for _, upload := range row.Item.Custody.Uploads {
				if upload.Version != s.Record.Version {
					s.Versions = append(s.Versions, upload.Version)
				}
			}
		}
	}
	return s
}

// Dead reports whether the subject is a dead letter, and if so whether it has
// been written off, with the reason.
func (s *Subject) Dead() (dead bool, writtenOff string) {
	if s.Record != nil {
		return s.Record.Status == evidence.DeadLetter, s.Record.WrittenOff
	}
	if s.HashList != nil {
		return s.GivenUp, s.HashList.WrittenOff
	}
	if !s.GivenUp && s.Class != ledger.MessageClass {
		return false, ""
	}
	return true, ledger.WrittenOffIn(s.Data)
}

// A Builder makes a Report, in memory that grows only with the number of
// collections and hash lists. It is given every subject and the store's listing,
// and every item once more through Count, in any order.
type Builder struct {
	report      Report
	collections map[string]*Collection
	// rest is the work of rows in no collection and of no Class.
	rest Work

	// unfinished holds the corrections that were begun and not finished.
	unfinished []Correction

	links, objects, findings, pairs *disksort.Sorter
	key, value                      []byte
	// earlier is set when findings also holds those of an earlier reading.
	earlier bool
	// busy is set when something shows that work is in flight, though no row does.
	busy bool
	// queued is set when messages are waiting, which may announce new objects.
	queued bool
}

// NewBuilder returns a Builder whose temporary files go in dir until Close.
func NewBuilder(dir string) *Builder {
	return &Builder{
		report:      Report{Format: evidence.Format, Total: newCounts(), Other: map[ledger.Class]*Class{}},
		collections: map[string]*Collection{},
		links:       disksort.New(dir), objects: disksort.New(dir), findings: disksort.New(dir), pairs: disksort.New(dir),
	}
}

// Close removes the temporary files.
func (b *Builder) Close() error {
	return errors.Join(b.links.Close(), b.objects.Close(), b.findings.Close(), b.pairs.Close())
}

func (b *Builder) collection(name string) *Collection {
	c := b.collections[name]
	if c == nil {
		c = &Collection{Name: name, Counts: newCounts(), HashLists: []HashList{}, marks: map[string]*sourceMarks{}}
		b.collections[name] = c
	}
	return c
}

// Add takes one subject, with an item's own record.
func (b *Builder) Add(s *Subject) error {
	switch {
	case s.Record != nil:
		return b.addItem(s)
	case s.HashList != nil:
		return b.addHashList(s)
	case s.Collection != nil:
		c := b.collection(s.Collection.Name)
		c.Closed = s.Collection.Closed
		c.Halted = s.Collection.Halted
		c.WithdrawnFor = s.Collection.Withdrawn
		c.Work.add(s)
	case s.Matter != nil:
		b.report.Frozen = s.Matter.Frozen
		b.rest.add(s)
	case s.Class == ledger.MessageClass:
		var message ledger.Message
		// A message row is reported even if it cannot say why it is one.
		_ = json.Unmarshal(s.Data, &message)
		if message.WrittenOff != "" {
			b.report.MessagesWrittenOff.add(Entry{ID: s.ID, Detail: message.WrittenOff})
		} else {
			b.report.Messages.add(Entry{ID: s.ID, Detail: message.Reason})
		}
	case s.Class == ledger.CorrectionClass:
		return b.addCorrectionRow(s)
	case s.Class == ledger.ExpectedClass:
		// A missing file's row becomes this again when its hash list is withdrawn.
		b.rest.add(s)
		_, err := b.addHistory(s)
		return err
	case Auxiliary(s.Class) || s.Class == ledger.ItemClass || s.Class == ledger.MatterClass:
		b.rest.add(s)
	case s.Class == "proof_listing":
		// Each attempt at a proof has one of these. The proof has a row of its own.
	default:
		b.addOther(s)
	}
	return nil
}

// Auxiliary reports whether rows of a class matter to a Report only while open.
func Auxiliary(class ledger.Class) bool {
	return class == ledger.ExpectedClass || class == ledger.BreakerClass || class == ledger.SweepClass
}

func (b *Builder) addOther(s *Subject) {
	class := b.report.Other[s.Class]
	if class == nil {
		class = new(Class)
		b.report.Other[s.Class] = class
	}
	class.Rows++
	class.Work.add(s)
	if dead, writtenOff := s.Dead(); dead && writtenOff != "" {
		class.WrittenOff.add(Entry{ID: s.ID, Detail: writtenOff})
	} else if dead {
		class.Dead.add(Entry{ID: s.ID})
	}
}

func (b *Builder) addItem(s *Subject) error {
	r := s.Record
	b.collection(r.Collection).Work.add(s)
	if r.Status.Open() && s.Lane == "" && !s.Ahead {
		entry := entryOf(r, "It has no outcome, and no work is scheduled for it.")
		entry.Remedy = ExtractAgain
		if err := b.find(entry, s.revision); err != nil {
			return err
		}
	}
	history, err := b.addHistory(s)
	if err == nil && r.IsRoot() {
		err = errors.Join(b.addRoot(s, history.LostVersions), b.addPairCandidate(s, history.Listed))
	}
	if err != nil {
		return err
	}
	return b.addLinks(s)
}

func (b *Builder) addHashList(s *Subject) error {
	c := b.collection(s.HashList.Collection)
	c.Work.add(s)
	if s.HashList.Mark != nil {
		c.addMark(s.ID, s.HashList)
		return b.addListObject(s)
	}
	list := HashList{ID: s.ID, HashList: *s.HashList}
	whole := false
	for _, problem := range list.Problems {
		list.ProblemLines += 1 + max(0, problem.Through-problem.Line)
		whole = whole || problem.Line == 0
	}
	list.Problems = slices.Clone(list.Problems[:min(len(list.Problems), named)])
	c.HashLists = append(c.HashLists, list)

	unused := list.Entries - list.Applied
	if list.Settled && list.WrittenOff == "" && (unused < 0 || unused > list.ProblemLines && !whole) {
		detail := fmt.Sprintf("This hash list has %s, %d applied to a file and %s reported.",
			plural(list.Entries, "entry", "entries"), list.Applied, plural(list.ProblemLines, "line", "lines"))
		if err := b.find(Entry{ID: s.ID, Collection: list.Collection, Path: list.Name, Detail: detail}, s.revision); err != nil {
			return err
		}
	}
	return b.addListObject(s)
}

// Count takes one item's record after Record.Inherit.
func (b *Builder) Count(r *evidence.Record) {
	c := b.collection(r.Collection)
	c.add(r)
	b.report.Total.add(r)
	if r.IsRoot() && r.Integrity == evidence.Unlisted {
		c.Unlisted.add(entryOf(r, ""))
	}
	var list *List
	switch r.Status {
	case evidence.Quarantined:
		list = &c.Quarantined
	case evidence.Missing:
		list = &c.Missing
	case evidence.DeadLetter:
		list = &c.DeadLetters
	default:
		return
	}
	switch {
	case r.WrittenOff != "":
		c.WrittenOff.add(entryOf(r, string(r.Status)+": "+r.WrittenOff))
	case r.Withdrawn == "" && !r.Retired:
		// What is withdrawn or retired goes nowhere, so it holds nothing up.
		list.add(entryOf(r, r.Detail))
	}
}

// CountUnlogged is Count for an item that has no event yet.
func (b *Builder) CountUnlogged(r *evidence.Record) {
	b.Count(r)
	b.collection(r.Collection).Unlogged++
	b.report.Total.Unlogged++
}

func entryOf(r *evidence.Record, detail string) Entry {
	return Entry{ID: r.ItemID, Collection: r.Collection, Path: r.Path, Child: !r.IsRoot(), Detail: detail}
}

// Imbalance records something that the caller found not to balance.
func (b *Builder) Imbalance(entry Entry) error { return b.find(entry, 0) }

// find keeps a finding under a key that is the same in two readings only if the
// row that it is about did not change between them.
func (b *Builder) find(entry Entry, revision int64) error {
	data, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	var reading []byte
	if b.earlier {
		reading = []byte{1}
	}
	return b.findings.Add(fmt.Appendf(data, "\n%d", revision), reading)
}

// Finish returns the report. It is called once.
func (b *Builder) Finish(ctx context.Context) (*Report, error) {
	r := &b.report
	b.rest.classify(false, r.Frozen)
	b.busy = b.busy || b.rest.Active > 0
	inFlight := b.busy || b.queued
	for _, c := range b.collections {
		c.Work.classify(c.Halted != "", r.Frozen)
		c.findUnfinishedUploads()
		inFlight = inFlight || c.Work.Active > 0
	}
	for _, class := range r.Other {
		class.Work.classify(false, r.Frozen)
	}
	if err := b.checkLinks(ctx); err != nil {
		return nil, err
	}
	if err := b.checkObjects(ctx, inFlight); err != nil {
		return nil, err
	}
	if err := b.findPairs(ctx); err != nil {
		return nil, err
	}
	if err := b.listFindings(); err != nil {
		return nil, err
	}
	r.Collections = []*Collection{}
	for _, name := range sortedKeys(b.collections) {
		c := b.collections[name]
		slices.SortFunc(c.HashLists, func(a, b HashList) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
		})
		r.Collections = append(r.Collections, c)
	}
	r.judge(b.busy, b.unfinished)
	return r, nil
}

func (b *Builder) listFindings() error {
	var seenEarlier []byte
	for pair, err := range b.findings.Sorted() {
		switch {
		case err != nil:
			return err
		case b.earlier && len(pair.Value) == 0:
			seenEarlier = append(seenEarlier[:0], pair.Key...)
			continue
		case b.earlier && !slices.Equal(pair.Key, seenEarlier):
			b.busy = true
			continue
		}
		var entry Entry
		if err := json.Unmarshal(pair.Key[:slices.Index(pair.Key, '\n')], &entry); err != nil {
			return err
		}
		b.report.Imbalances.add(entry)
		if entry.Collection != "" {
			b.collection(entry.Collection).Imbalances++
		}
	}
	return nil
}
