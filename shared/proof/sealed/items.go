package sealed

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"time"

	// Every item is encoded and decoded once, which this does in a third of the time.
	fastjson "github.com/go-json-experiment/json"

	"custody/shared/audit/derive"
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/internal/disksort"
	"custody/shared/proof/census"
)

// An Item is what the log says of something that a census must list.
type Item struct {
	// Outline holds the part of its record that decides its place, kind, integrity and standing.
	Outline evidence.Record
	Record  census.Record
	// Earlier holds each other Record that it had when an earlier proof was made.
	Earlier []census.Record `json:",omitempty"`
	// Replaced is when its present bytes took the place of others, if they did.
	Replaced time.Time `json:",omitzero"`
	// Standing is its disposition by its record alone.
	Standing census.Disposition `json:",omitempty"`
	// Listed is its entry in the latest listing that has one.
	Listed Entry `json:",omitzero"`
	// Reviewed and Produced are for Source.Visit to set.
	Reviewed, Produced census.Disposition `json:",omitempty"`
	// KeptBack is for Source.Visit too. It is set if the item was last withheld or redacted,
	// even where its bytes have since been replaced.
	KeptBack bool `json:",omitempty"`
}

// A Source says which items to read.
type Source struct {
	History *derive.History
	// Size is how many of the log's entries count.
	Size int64
	// Proofs are those whose listings count, oldest first.
	Proofs  []*Proof
	Scratch string
	// Visit, unless it is nil, gets each item in order of id, before its Standing is known.
	Visit func(*Item) error
	// Later, unless it is nil, hears of each item that the log has only after Size entries.
	Later func()
	// Stray gets each entry of a listing that names no item.
	Stray func(Entry) error
}

// Items holds the items of a census, on disk.
type Items struct{ byRoot *disksort.Sorter }

// Close removes the temporary files.
func (items *Items) Close() error { return items.byRoot.Close() }

// Read gathers the items. The caller closes the result.
func (s Source) Read(ctx context.Context) (*Items, error) {
	listings := disksort.New(s.Scratch)
	defer listings.Close()
	if err := s.readListings(listings); err != nil {
		return nil, err
	}
	next, stop := iter.Pull2(latestEntries(listings))
	defer stop()
	r := reader{Source: s, items: &Items{byRoot: disksort.New(s.Scratch)}, nextEntry: next}
	if err := r.read(ctx); err != nil {
		_ = r.items.Close()
		return nil, err
	}
	return r.items, nil
}

// readListings sorts the listings' entries by item, and then by the proof's number.
func (s Source) readListings(into *disksort.Sorter) error {
	if len(s.Proofs) == 0 {
		return nil
	}
	numbers := map[evidence.ItemID]int{}
	for i, p := range s.Proofs {
		numbers[p.Listing] = i + 1
	}
	for place, err := range s.History.Places() {
		if err != nil {
			return err
		}
		number := numbers[place.Subject]
		if number == 0 {
			continue
		}
		event, err := ledger.DecodeEvent(place.JSON)
		if err != nil {
			return err
		}
		if event.Type != Listed {
			continue
		}
		var listing Listing
		if err := json.Unmarshal(event.Data, &listing); err != nil {
			return fmt.Errorf("the listing of proof %d is damaged: %w", number, err)
		}
		for _, entry := range listing.Items {
			value, _ := entry.MarshalText()
			if err := into.Add(fmt.Appendf(nil, "%s %09d", entry.Item, number), value); err != nil {
				return err
			}
		}
	}
	return nil
}

// latestEntries yields each item's last entry, in order of id.
func latestEntries(listings *disksort.Sorter) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var latest Entry
		for pair, err := range listings.Sorted() {
			if err != nil {
				yield(Entry{}, err)
				return
			}
			var next Entry
			_ = next.UnmarshalText(pair.Value)
			if latest.Item != "" && latest.Item != next.Item && !yield(latest, nil) {
				return
			}
			latest = next
		}
		if latest.Item != "" {
			yield(latest, nil)
		}
	}
}

// A reader walks the history beside the listings. Both are in order of id.
type reader struct {
	Source
	items     *Items
	nextEntry func() (Entry, error, bool)
	// entry is the listings' next, and has no Item after the last.
	entry Entry
}

func (r *reader) advance() (err error) {
	r.entry, err, _ = r.nextEntry()
	return err
}

func (r *reader) read(ctx context.Context) error {
	if err := r.advance(); err != nil {
		return err
	}
	// events holds one subject's events, from the first that has a record.
	var events []derive.Entry
	for entry, err := range r.History.Entries() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if len(events) > 0 && entry.Subject != events[0].Subject {
			if err := r.addSubject(events); err != nil {
				return err
			}
			events = events[:0]
		}
		if entry.Event != nil && (entry.Event.Record != nil || len(events) > 0) {
			events = append(events, entry)
		}
	}
	if len(events) > 0 {
		if err := r.addSubject(events); err != nil {
			return err
		}
	}
	// No id sorts after this.
	_, err := r.entryFor("z")
	return err
}

// entryFor returns an item's entry if it has one. Those passed on the way are strays.
func (r *reader) entryFor(id evidence.ItemID) (Entry, error) {
	for r.entry.Item != "" && r.entry.Item <= id {
		entry := r.entry
		if err := r.advance(); err != nil || entry.Item == id {
			return entry, err
		}
		if err := r.Stray(entry); err != nil {
			return Entry{}, err
		}
	}
	return Entry{}, nil
}

// stateAt returns the last record among the log's first size entries, and when its bytes
// replaced others. Gone is set if a later event says that it is no item after all.
func stateAt(events []derive.Entry, size int64) (record *evidence.Record, replaced time.Time, gone bool) {
	for _, entry := range events {
		if entry.Index >= size {
			continue
		}
		next := entry.Event.Record
		gone = next == nil
		if gone {
			continue
		}
		if record != nil && record.SHA256 != "" && record.SHA256 != next.SHA256 {
			replaced = entry.Event.Time
		}
		record = next
	}
	return record, replaced, gone
}

func (r *reader) addSubject(events []derive.Entry) error {
	record, replaced, gone := stateAt(events, r.Size)
	if record == nil {
		if r.Later != nil {
			r.Later()
		}
		return nil
	}
	listed, err := r.entryFor(record.ItemID)
	if err != nil {
		return err
	}
	item := &Item{Outline: outline(record), Record: census.RecordOf(record), Replaced: replaced, Listed: listed}
	if gone {
		// What one proof has listed, every later one must account for.
		if listed.Item == "" {
			return nil
		}
		item.Standing = census.ListCorrected
	}
	for _, p := range r.Proofs {
		then, _, _ := stateAt(events, p.LogSize)
		if then == nil || then == record {
			continue
		}
		earlier := census.RecordOf(then)
		if earlier != item.Record && !slices.Contains(item.Earlier, earlier) {
			item.Earlier = append(item.Earlier, earlier)
		}
	}
	if r.Visit != nil {
		if err := r.Visit(item); err != nil {
			return err
		}
	}
	value, err := fastjson.Marshal(item)
	if err != nil {
		return err
	}
	// A root's key is the start of its descendants', so it comes before them.
	return r.items.byRoot.Add([]byte(record.RootID+record.ParentID), value)
}

func outline(r *evidence.Record) evidence.Record {
	o := evidence.Record{
		ItemID: r.ItemID, ParentID: r.ParentID, RootID: r.RootID, Depth: r.Depth, Generation: r.Generation,
		Version: r.Version, Status: r.Status, Integrity: r.Integrity, Withdrawn: r.Withdrawn, Retired: r.Retired,
	}
	o.Kind = r.Kind
	return o
}

// All yields the items a root at a time, each with what it inherits from its root.
// An error ends the sequence.
func (items *Items) All() iter.Seq2[*Item, error] {
	return func(yield func(*Item, error) bool) {
		root := new(evidence.Record)
		for pair, err := range items.byRoot.Sorted() {
			item := new(Item)
			if err == nil {
				err = fastjson.Unmarshal(pair.Value, item)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			r := &item.Outline
			if r.RootID == root.ItemID {
				r.Inherit(root)
			} else {
				root = r
			}
			item.Standing = cmp.Or(item.Standing, standing(r, root))
			if !yield(item, nil) {
				return
			}
		}
	}
}
