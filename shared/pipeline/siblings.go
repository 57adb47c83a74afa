package pipeline

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
	"custody/shared/extract"
)

// maxListings bounds what a first part's row remembers. Past it, the whole folder is watched.
const maxListings = 32

// A folder is the extract.Folder of one attempt at a root.
type folder struct {
	ctx   context.Context
	a     *Attempt
	first evidence.Record
	// closed is set once the collection has been seen to be closed.
	closed bool
	// listings are those on the first part's row.
	listings []ledger.Listing
	// given holds each file that the reader has been given, and size the sum of their sizes and its own.
	given map[string]*sibling
	size  int64
}

type sibling struct {
	id     evidence.ItemID
	sha256 evidence.Digest
	// content is kept only if it is in a file, so that memory does not grow with the set.
	content *spool.Spool
}

// offerSiblings lets the reader of job ask for the files beside it, if it is a root.
// The caller closes the folder.
func (a *Attempt) offerSiblings(ctx context.Context, job *extract.Job) *folder {
	item := a.Row.Item
	if a.Lane == evidence.IngestLane {
		job.Limits.Bytes = a.Settings.LongSize
	}
	if !item.Record.IsRoot() {
		return nil
	}
	f := &folder{ctx: ctx, a: a, first: item.Record, listings: item.Set.Listings, size: item.Record.Bytes()}
	job.Folder = f
	return f
}

func (f *folder) close() {
	if f == nil {
		return
	}
	for _, given := range f.given {
		if given.content != nil {
			given.content.Close()
		}
	}
}

// requireClosed enters the first part in the index that Close reads, and only then looks at the collection.
func (f *folder) requireClosed() error {
	if f.closed {
		return nil
	}
	if err := store.Ensure(f.ctx, f.a.Matter.Derived, setKey(&f.first), store.Bytes(nil)); err != nil {
		return err
	}
	collection, err := f.a.worker.collection(f.ctx, f.first.Collection)
	if err != nil {
		return err
	}
	if !collection.Closed {
		return errAwaitingClose
	}
	f.closed = true
	f.given = map[string]*sibling{}
	return nil
}

// editSet changes the first part's Set. It leaves Attempt.Row alone, which other goroutines are reading.
func (f *folder) editSet(edit func(*ledger.Set)) error {
	row, err := f.a.lease.Update(f.ctx, func(row *ledger.Row) (*ledger.Event, error) {
		edit(&row.Item.Set)
		return nil, nil
	})
	if err == nil {
		f.listings = row.Item.Set.Listings
	}
	return err
}

// List implements extract.Folder.
func (f *folder) List(prefix string) ([]string, error) {
	if err := f.requireClosed(); err != nil {
		return nil, err
	}
	// The whole folder is noted before the answer is taken, so a file that comes between the two is a change.
	if len(f.listings) == maxListings && !f.watches(prefix) && !f.watches("") {
		if _, err := f.listAndWatch(""); err != nil {
			return nil, err
		}
	}
	return f.listAndWatch(prefix)
}

func (f *folder) watches(prefix string) bool {
	return slices.ContainsFunc(f.listings, func(l ledger.Listing) bool { return l.Prefix == prefix })
}

func (f *folder) listAndWatch(prefix string) ([]string, error) {
	names, digest, err := f.a.worker.listSiblings(f.ctx, &f.first, prefix)
	listing := ledger.Listing{Prefix: prefix, Digest: digest}
	switch {
	case err != nil || slices.Contains(f.listings, listing):
	case f.watches(prefix):
		// Children that are stored already may rest on the earlier answer.
		err = f.editSet(func(set *ledger.Set) { set.Stale = true })
	case !f.watches(""):
		err = f.editSet(func(set *ledger.Set) { set.Listings = append(slices.Clone(set.Listings), listing) })
	}
	return names, err
}

// listSiblings returns the first names in a root's folder that start with prefix, and a digest of them all.
func (l *WorkList) listSiblings(ctx context.Context, root *evidence.Record, prefix string) ([]string, evidence.Digest, error) {
	var names []string
	sum := sha256.New()
	start := folderKey(root)
	if len(start+prefix) > store.MaxKey {
		return nil, evidence.DigestOf(sum), nil
	}
	for listing, err := range l.matter.Evidence.List(ctx, start+prefix, "") {
		if err != nil {
			return nil, "", err
		}
		// The folder of a loose file is the whole bucket.
		collection, _, isList := store.SplitKey(listing.Key)
		if collection != root.Collection || isList || strings.HasSuffix(listing.Key, "/") {
			continue
		}
		name := listing.Key[len(start):]
		fmt.Fprintf(sum, "%q\n", name)
		if len(names) <= extract.MaxSiblings {
			names = append(names, name)
		}
	}
	return names, evidence.DigestOf(sum), nil
}

// Fetch implements extract.Folder.
func (f *folder) Fetch(name string) (extract.Fetched, error) {
	if err := f.requireClosed(); err != nil {
		return extract.Fetched{}, err
	}
	earlier := f.given[name]
	if earlier != nil && earlier.content != nil {
		return extract.Fetched{Path: earlier.content.LocalPath()}, nil
	}
	row, err := f.find(name)
	if row == nil {
		return extract.Fetched{Absent: true}, err
	}
	if !cleared(row.Item.Custody) {
		// Close is still applying the hash lists.
		return extract.Fetched{}, errAwaitingClose
	}
	size := row.Item.Record.Bytes()
	if earlier == nil {
		f.size += size
	}
	if f.a.Lane == evidence.IngestLane && f.size >= f.a.Settings.LongSize {
		return extract.Fetched{}, extract.ErrTooLarge
	}
	content, err := f.admit(row)
	if content == nil {
		return extract.Fetched{Quarantined: true}, err
	}
	given := &sibling{id: row.ID, sha256: content.Digests.SHA256}
	f.given[name] = given
	path, data := content.Location()
	fetched := extract.Fetched{Path: path, Data: bytes.Clone(data), Allowance: scale(size, float64(f.a.Settings.MaxExpansionRatio))}
	if path != "" {
		given.content = content
		return fetched, nil
	}
	return fetched, content.Close()
}

// find returns the row of an uploaded file in the folder, or nil.
func (f *folder) find(name string) (*ledger.Row, error) {
	key := folderKey(&f.first) + name
	collection, path, isList := store.SplitKey(key)
	if collection != f.first.Collection || isList || name == "" {
		return nil, nil
	}
	id := evidence.RootID(collection, path)
	row, err := f.a.worker.ledger.Find(f.ctx, id)
	if err != nil || pinned(row) {
		return row, err
	}
	names, err := f.List(name)
	if err != nil || !slices.Contains(names, name) {
		return nil, err
	}
	// It came after the collection was closed, and its event is on its way.
	versions, err := f.a.Matter.Evidence.Versions(f.ctx, key)
	if err == nil {
		err = f.a.worker.Intake().Receive(f.ctx, store.Listing{Key: key, Versions: versions}, nil)
	}
	if err != nil {
		return nil, err
	}
	return f.a.worker.ledger.Load(f.ctx, id)
}

// admit returns a root's bytes if they pass the gate, and otherwise nil. The gate is a
// function of the row and the digests, so there is no waiting for the root's own worker.
// The write that judges the root also notes the answer on its row, for tellReaders.
func (f *folder) admit(row *ledger.Row) (*spool.Spool, error) {
	var content *spool.Spool
	var conflicts bool
	var err error
	if !outOfUse(&row.Item.Record) {
		if content, conflicts, err = f.hash(row.Item); err != nil {
			return nil, err
		}
	}
	version := row.Item.Record.Version
	var reading ledger.Reading
	// The row is read again: hashing takes time, and a repeated reading writes nothing that would show a change.
	_, err = f.a.worker.ledger.Update(f.ctx, row.ID, func(row *ledger.Row) (*ledger.Event, error) {
		record, custody := &row.Item.Record, row.Item.Custody
		if record.Version != version || content == nil && !outOfUse(record) {
			return nil, fmt.Errorf("%q changed while it was being fetched", record.Path)
		}
		reading = ledger.Reading{By: f.first.ItemID}
		if !outOfUse(record) && !conflicts && quarantineReason(custody, content.Digests) == nil {
			reading.SHA256 = content.Digests.SHA256
		}
		if earlier, asked := readingBy(custody, reading.By); asked && earlier.SHA256 == reading.SHA256 {
			return nil, ledger.ErrNoChange
		}
		custody.ReadBy = withReading(custody.ReadBy, reading)
		return nil, nil
	})
	if err == nil && reading.SHA256 != "" {
		return content, nil
	}
	if content != nil {
		err = errors.Join(err, content.Close())
	}
	return nil, err
}

// hash fetches a root's pinned upload, and reports whether an upload not yet compared with it differs.
func (f *folder) hash(item *ledger.Item) (content *spool.Spool, conflicts bool, err error) {
	r, err := f.a.Matter.Content(f.ctx, &item.Record)
	if err == nil {
		content, err = spool.Fill(f.ctx, f.a.Matter.Scratch, algorithms(item), r)
	}
	if err != nil {
		return nil, false, fmt.Errorf("reading %q: %w", item.Record.Path, err)
	}
	if recorded := item.Record.SHA256; recorded != "" && recorded != content.Digests.SHA256 {
		damage := fmt.Errorf("the stored bytes of %q have SHA-256 %s and should have %s", item.Record.Path, content.Digests.SHA256, recorded)
		return nil, false, errors.Join(damage, content.Close())
	}
	for _, version := range uncompared(item) {
		_, digests, err := f.a.worker.hashUpload(f.ctx, item, version)
		if err != nil {
			return nil, false, errors.Join(err, content.Close())
		}
		conflicts = conflicts || digests.SHA256 != content.Digests.SHA256
	}
	return content, conflicts, nil
}
