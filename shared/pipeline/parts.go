package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// A later part of a set is extracted like any root, and by itself is usually an exception.
// The first part's worker writes to its row that it was joined, and the gate applies that
// to whatever outcome the row has or comes to have. So their order does not matter, and
// a part that nobody has read is never taken for one that was.

// applyJoin gives a root that has been joined the outcome of a part.
func applyJoin(item *ledger.Item) {
	record := &item.Record
	record.PartOf = ""
	at := slices.IndexFunc(item.Custody.ReadBy, func(r ledger.Reading) bool { return r.JoinedTo != "" && r.SHA256 == record.SHA256 })
	if at < 0 || !wasRead(record) {
		return
	}
	reading := item.Custody.ReadBy[at]
	record.PartOf = reading.By
	if !onlyAPart(item) {
		return
	}
	record.Status = evidence.Extracted
	record.Exception = ""
	record.Detail = cleanDetail(fmt.Sprintf("It was read as a part of %q.", reading.JoinedTo))
	record.Kind = evidence.Container
	record.TextSHA256 = ""
}

// onlyAPart reports whether a root that is joined gives up its own outcome. One that other rows depend on does not.
func onlyAPart(item *ledger.Item) bool {
	return !item.Set.HasParts && (item.Record.Children == nil || *item.Record.Children == 0)
}

// join makes parts of the files that the reader named, and frees those that it joined only
// in an earlier extraction. That comes before the first part's commit, so a crash repeats it.
func (f *folder) join(names []string) error {
	if f == nil || len(names) == 0 && !f.a.Row.Item.Set.HasParts {
		return nil
	}
	// parts holds the SHA-256 that was joined of each root, which is empty for one to be freed.
	parts := map[evidence.ItemID]evidence.Digest{}
	earlier, err := store.ReadAll(f.ctx, f.a.Matter.Derived, setKey(&f.first))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	for id := range strings.FieldsSeq(string(earlier)) {
		parts[evidence.ItemID(id)] = ""
	}
	for _, name := range names {
		if given := f.given[name]; given != nil && given.id != f.first.ItemID {
			parts[given.id] = given.sha256
		}
	}

	// The list comes first, so that no part names this root without being on it.
	ids := slices.Sorted(maps.Keys(parts))
	var list []byte
	for _, id := range ids {
		list = fmt.Appendf(list, "%s\n", id)
	}
	if err := f.editSet(func(set *ledger.Set) { set.HasParts = true }); err != nil {
		return err
	}
	if err := f.a.Matter.Derived.Put(f.ctx, setKey(&f.first), store.Bytes(list)); err != nil {
		return err
	}
	work := newBatch(f.ctx, 0, nil)
	for _, id := range ids {
		if err := work.start(func(ctx context.Context) error { return f.tellPart(ctx, id, parts[id]) }); err != nil {
			return errors.Join(err, work.wait())
		}
	}
	return work.wait()
}

// tellPart records that the bytes of a root with this SHA-256 were joined, or with none that the root was not.
func (f *folder) tellPart(ctx context.Context, id evidence.ItemID, sha256 evidence.Digest) error {
	_, err := f.a.worker.Update(ctx, id, func(row *ledger.Row) (*ledger.Event, error) {
		if !pinned(row) {
			return nil, ledger.ErrNoChange
		}
		item := row.Item
		reading, asked := readingBy(item.Custody, f.first.ItemID)
		if !asked {
			return nil, ledger.ErrNoChange
		}
		reading.JoinedTo = ""
		if sha256 != "" && sha256 == reading.SHA256 {
			reading.JoinedTo = f.first.Name
		}
		item.Custody.ReadBy = withReading(item.Custody.ReadBy, reading)

		before := item.Record
		applyGate(row)
		switch {
		case item.Record == before:
			return nil, nil
		case item.Record.PartOf == "" && wasRead(&before) && onlyAPart(item):
			extractAgain(row)
			return &ledger.Event{Type: ledger.Retried, Detail: fmt.Sprintf("It is no longer a part of %q.", f.first.Name)}, nil
		}
		return &ledger.Event{Type: ledger.Checked, Detail: fmt.Sprintf("%q has been read.", f.first.Name)}, nil
	})
	return err
}
