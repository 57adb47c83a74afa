package pipeline

import (
	"context"
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/intake/hashlist"
)

// An Intake registers uploads, applies hash lists and closes collections.
type Intake struct{ *WorkList }

// Intake returns the role that takes files in.
func (l *WorkList) Intake() *Intake { return &Intake{l} }

// Receive registers every version of a key in the evidence store, and tells a
// worker for what is new. Repeating it adds nothing. Known is the object that
// the caller has just stored, if any, which saves asking the store.
func (in *Intake) Receive(ctx context.Context, listing store.Listing, known *store.Object) error {
	_, err := in.receive(ctx, listing, known)
	return err
}

func (in *Intake) receive(ctx context.Context, listing store.Listing, known *store.Object) ([]*ledger.Row, error) {
	rows, changed, err := in.register(ctx, listing, known)
	for _, row := range rows {
		if changed && err == nil && row.Work.Ready() {
			err = in.matter.Queue.Send(ctx, row.Work.Lane, row.ID)
		}
	}
	return rows, err
}

// receiveKey registers a key that an event named. The store is asked for the
// versions, so events that repeat or cross cannot change which one is pinned.
func (in *Intake) receiveKey(ctx context.Context, key string) ([]*ledger.Row, error) {
	in.noteUpload(ctx)
	versions, err := in.matter.Evidence.Versions(ctx, key)
	if err != nil {
		return nil, err
	}
	rows, _, err := in.register(ctx, store.Listing{Key: key, Versions: versions}, nil)
	return rows, err
}

func (in *Intake) register(ctx context.Context, listing store.Listing, known *store.Object) (rows []*ledger.Row, changed bool, err error) {
	if len(listing.Versions) == 0 {
		return nil, false, nil
	}
	stat := func(version string) (store.Object, error) {
		if known != nil && known.Version == version {
			return *known, nil
		}
		return in.matter.Evidence.Stat(ctx, listing.Key, version)
	}
	if strings.HasSuffix(listing.Key, "/") {
		// Consoles make an empty key for each folder. One with content is a file.
		if object, err := stat(listing.Versions[len(listing.Versions)-1]); err != nil || object.Size == 0 {
			return nil, false, err
		}
	}
	if _, path, isList := store.SplitKey(listing.Key); !isList || path == "" {
		row, changed, err := in.registerRoot(ctx, listing, stat)
		if err != nil {
			return nil, false, err
		}
		return []*ledger.Row{row}, changed, nil
	}
	for _, version := range listing.Versions {
		row, added, err := in.registerList(ctx, listing.Key, version, stat)
		if err != nil {
			return nil, false, err
		}
		rows, changed = append(rows, row), changed || added
	}
	return rows, changed, nil
}

// A statFunc describes one version of the key that is being registered.
type statFunc func(version string) (store.Object, error)

func (in *Intake) registerList(ctx context.Context, key, version string, stat statFunc) (*ledger.Row, bool, error) {
	collection, name, _ := store.SplitKey(key)
	row, err := in.ledger.Find(ctx, ledger.HashListID(collection, name, version))
	if err != nil || row.Revision > 0 {
		return row, false, err
	}
	object, err := stat(version)
	if err == nil {
		_, err = in.open(ctx, collection, nil)
	}
	if err != nil {
		return nil, false, err
	}
	row, err = in.ledger.UpdateFrom(ctx, row, func(row *ledger.Row) (*ledger.Event, error) {
		if row.Revision > 0 {
			return nil, ledger.ErrNoChange
		}
		row.Class = ledger.HashListClass
		row.HashList = &ledger.HashList{Collection: collection, Name: name, Version: version, Own: hashlist.IsOwn(name), Size: object.Size}
		row.Work.Offer(evidence.IngestLane, 0)
		return &ledger.Event{Type: ledger.Arrived}, nil
	})
	return row, true, err
}

// open makes sure that a collection has its row. If it is closed and isNew says
// that something new has come, it is reopened. It returns the collection's row.
func (in *Intake) open(ctx context.Context, name string, isNew func() (bool, error)) (*ledger.Row, error) {
	return in.updateCollection(ctx, name, func(c *ledger.Collection, first bool) (*ledger.Event, error) {
		if first {
			return &ledger.Event{Type: ledger.Opened}, nil
		}
		if !c.Closed || isNew == nil || c.Withdrawn != "" {
			return nil, ledger.ErrNoChange
		}
		if fresh, err := isNew(); err != nil {
			return nil, err
		} else if !fresh {
			return nil, ledger.ErrNoChange
		}
		c.Closed = false
		return &ledger.Event{Type: ledger.Reopened, Detail: "Another file was uploaded."}, nil
	})
}

func pinned(row *ledger.Row) bool { return row.Item != nil && row.Item.Record.Version != "" }

func (in *Intake) registerRoot(ctx context.Context, listing store.Listing, stat statFunc) (row *ledger.Row, changed bool, err error) {
	collection, path, _ := store.SplitKey(listing.Key)
	if row, err = in.ledger.Find(ctx, evidence.RootID(collection, path)); err != nil {
		return nil, false, err
	}
	r := &arrival{listing: listing}
	if !pinned(row) {
		if r.collection, err = in.openFor(ctx, collection, row.ID, in.rowCache.now()); err != nil {
			return nil, false, err
		}
		if r.first, err = stat(listing.Versions[0]); err != nil {
			return nil, false, err
		}
	}
	row, err = in.ledger.UpdateFrom(ctx, row, r.register)
	return row, r.changed, err
}

// draftRoot returns the row that registering a new file would store, without storing it.
// It returns nil unless that row would be ready for the ingest lane, with no event.
func (in *Intake) draftRoot(ctx context.Context, listing store.Listing, object *store.Object, stored readMark) (_ *ledger.Row, err error) {
	collection, path, _ := store.SplitKey(listing.Key)
	row := &ledger.Row{ID: evidence.RootID(collection, path)}
	// Without a hash list there is seldom a row, and if there is one the draft is only lost.
	if object.Notes.AwaitList {
		if row, err = in.ledger.Find(ctx, row.ID); err != nil || row.Class == ledger.ItemClass {
			return nil, err
		}
	}
	r := &arrival{listing: listing, first: *object}
	if r.collection, err = in.openFor(ctx, collection, row.ID, stored); err != nil {
		return nil, err
	}
	if _, err := r.register(row); err != nil || !row.Work.Ready() || row.Work.Lane != evidence.IngestLane {
		return nil, err
	}
	return row, nil
}

// openFor opens the collection of a root that has no object on record yet. The
// mark was taken after the object was stored.
func (in *Intake) openFor(ctx context.Context, name string, root evidence.ItemID, stored readMark) (*ledger.Collection, error) {
	// Most files come to a collection that is open, and the attempt can use the same read.
	row, err := in.rowCache.find(ctx, in.ledger, ledger.CollectionID(name), stored)
	if err == nil && !row.Collection.Closed {
		return row.Collection, nil
	}
	select {
	case in.openingTurn <- struct{}{}:
		defer func() { <-in.openingTurn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	// Close registers every file before it marks the collection closed. So a
	// row still absent after that is a new file, not a late event.
	row, err = in.open(ctx, name, func() (bool, error) {
		latest, err := in.ledger.Find(ctx, root)
		return err == nil && !pinned(latest), err
	})
	if err != nil {
		return nil, err
	}
	return row.Collection, nil
}

// An arrival is what the store says of a root's key.
type arrival struct {
	listing store.Listing
	// first is the oldest version. It and the collection are needed only for a root that is not pinned.
	first      store.Object
	collection *ledger.Collection
	// changed is set by register if it found a new version.
	changed bool
}

// register is the ledger.Change that puts the key's versions on the root's row.
func (r *arrival) register(row *ledger.Row) (event *ledger.Event, _ error) {
	if !pinned(row) {
		if row.Class == ledger.ItemClass {
			event = &ledger.Event{Type: ledger.Arrived}
		}
		collection, path, _ := store.SplitKey(r.listing.Key)
		asRoot(row, collection, path)
		pin(row.Item, r.first)
		row.Class = ledger.ItemClass
		row.Item.Received = ledger.Now()
		row.Item.Record.Withdrawn = r.collection.Withdrawn
		// Nobody will close a withdrawn collection again.
		row.Item.Custody.Closed = r.collection.Withdrawn != ""
		if err := row.EditHistory(func(h *ledger.History) { h.Listed = evidence.Digests{} }); err != nil {
			return nil, err
		}
	}
	c := row.Item.Custody
	r.changed = false
	for _, version := range r.listing.Versions {
		if !slices.ContainsFunc(c.Uploads, func(u ledger.Upload) bool { return u.Version == version }) {
			c.Uploads = append(c.Uploads, ledger.Upload{Version: version})
			r.changed = true
		}
	}
	if !r.changed {
		return nil, ledger.ErrNoChange
	}
	applyGate(row)
	return event, nil
}

// asRoot gives a row that does not exist yet the record of a root that is only
// expected.
func asRoot(row *ledger.Row, collection, path string) {
	if row.Item != nil {
		return
	}
	record := evidence.Record{
		ItemID: row.ID, RootID: row.ID, FamilyID: row.ID, Collection: collection, Path: path, Name: baseName(path),
		Custodian: evidence.FolderCustodian(path), Status: evidence.Pending,
	}
	row.Class, row.Item = ledger.ExpectedClass, &ledger.Item{Record: record, Custody: &ledger.Custody{}}
}

func baseName(path string) string {
	path = strings.TrimRight(path, "/")
	return path[strings.LastIndexByte(path, '/')+1:]
}

// pin makes object the version that every read of a root names.
func pin(item *ledger.Item, object store.Object) {
	reopen(item)
	record, c, notes := &item.Record, item.Custody, object.Notes
	record.Version = object.Version
	record.Size = &object.Size
	record.Digests = evidence.Digests{}
	record.FileModified = evidence.CleanTime(notes.Modified)
	record.FileCreated = evidence.CleanTime(notes.Created)
	record.FileAccessed = evidence.CleanTime(notes.Accessed)
	if notes.Custodian != "" && !c.Assigned {
		record.Custodian = evidence.CleanText(notes.Custodian)
	}
	c.Source = notes.SHA256
	c.AwaitList = notes.AwaitList
	c.NotSent = nil
	c.Closed = false
	item.WantOCR = evidence.OCRChoice(notes.OCR)
}
