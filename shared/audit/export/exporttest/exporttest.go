// Package exporttest writes ledgers by hand, sound or not, for the tests of what
// reads them.
package exporttest

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"custody/shared/audit/seal"
	"custody/shared/backend/ledger"
	"custody/shared/backend/ledger/memledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/matter/mattertest"
)

// Collection is the one collection of a Case.
const Collection = "acme"

// A Case is a matter in memory that seals as an embedded one does.
type Case struct {
	*matter.Matter
	Memory *memledger.Table
	t      testing.TB
}

// New returns a Case whose collection is closed and empty.
func New(t testing.TB) *Case {
	m := mattertest.New(t)
	c := &Case{Matter: m, Memory: m.Table.(*memledger.Table), t: t}
	m.Seal = func(ctx context.Context) error {
		log, err := seal.Open(ctx, m)
		if err != nil {
			return err
		}
		size, err := log.Size(ctx)
		if err != nil {
			return err
		}
		entries, err := c.Memory.Feed(ctx, size)
		if err != nil {
			return err
		}
		return log.AppendAt(ctx, size, entries)
	}
	c.SetCollection(ledger.Collection{Closed: true})
	return c
}

// Must ends the test at an error.
func (c *Case) Must(err error) {
	if err != nil {
		c.t.Helper()
		c.t.Fatal(err)
	}
}

// Edit changes a row, with an event unless its type is empty.
func (c *Case) Edit(id evidence.ItemID, event ledger.EventType, edit func(*ledger.Row)) {
	c.t.Helper()
	l := ledger.Ledger{Table: c.Memory, Actor: "test"}
	_, err := l.Update(c.t.Context(), id, func(row *ledger.Row) (*ledger.Event, error) {
		edit(row)
		if event == "" {
			return nil, nil
		}
		return &ledger.Event{Type: event, Detail: row.Work.LastError, Stages: map[string]int64{"hash": 1, "extract": 2}}, nil
	})
	c.Must(err)
}

// SetCollection sets the state of the collection.
func (c *Case) SetCollection(state ledger.Collection) {
	state.Name = Collection
	c.Edit(ledger.CollectionID(Collection), ledger.Closed, func(row *ledger.Row) {
		row.Class = ledger.CollectionClass
		row.Collection = &state
	})
}

// Store puts an object in the evidence store, with no row, and returns its version.
func (c *Case) Store(key, content string) string {
	version, err := c.Evidence.Put(c.t.Context(), key, strings.NewReader(content), store.Notes{})
	c.Must(err)
	return version
}

// fill makes r the record of an extracted file whose text is its content in capitals.
func (c *Case) fill(r *evidence.Record, content string) {
	data := []byte(content)
	text := []byte(strings.ToUpper(content))
	r.Collection = Collection
	r.Name = r.Path[strings.LastIndex(r.Path, "/")+1:]
	r.Status = evidence.Extracted
	r.Size = new(int64(len(data)))
	r.Digests = evidence.Digests{
		SHA256: evidence.SumSHA256(data),
		SHA1:   evidence.Digest(fmt.Sprintf("%x", sha1.Sum(data))),
		MD5:    evidence.Digest(fmt.Sprintf("%x", md5.Sum(data))),
	}
	r.TextSHA256 = evidence.SumSHA256(text)
	r.Type = evidence.Type{MediaType: "text/plain", Kind: evidence.Document}
	c.Must(c.Derived.Put(c.t.Context(), store.BlobKey(r.TextSHA256), store.Bytes(text)))
}

// Root stores a file and commits its row.
func (c *Case) Root(path, content string) *evidence.Record {
	id := evidence.RootID(Collection, path)
	r := &evidence.Record{
		ItemID: id, RootID: id, FamilyID: id, Path: path, Integrity: evidence.Matched,
		Version: c.Store(store.EvidenceKey(Collection, path), content),
	}
	c.fill(r, content)
	c.Edit(id, ledger.Committed, func(row *ledger.Row) {
		row.Class = ledger.ItemClass
		row.Item = &ledger.Item{Record: *r, Custody: &ledger.Custody{Uploads: []ledger.Upload{{Version: r.Version}}}}
	})
	return r
}

// Child writes the row of a child whose content is its name, and does not tell its
// parent. A pending one has no event.
func (c *Case) Child(parent *evidence.Record, name string, status evidence.Status) *evidence.Record {
	r := &evidence.Record{
		ItemID: evidence.ChildID(parent.ItemID, name), ParentID: parent.ItemID, RootID: parent.RootID, FamilyID: parent.FamilyID,
		Depth: parent.Depth + 1, Generation: parent.Generation, Path: parent.Path + "/" + name,
	}
	c.fill(r, name)
	c.Must(c.Derived.Put(c.t.Context(), store.BlobKey(r.SHA256), strings.NewReader(name)))
	event := ledger.Committed
	r.Status = status
	if status == evidence.Pending {
		event = ""
	}
	c.Edit(r.ItemID, event, func(row *ledger.Row) {
		row.Class = ledger.ItemClass
		row.Item = &ledger.Item{Record: *r}
		if status.Open() {
			row.Work.Offer(evidence.IngestLane, 0)
		}
	})
	return r
}

// Declare commits a parent's list of children.
func (c *Case) Declare(parent *evidence.Record, names ...string) {
	var list evidence.ChildList
	for _, name := range names {
		list.Add(evidence.ChildID(parent.ItemID, name))
	}
	c.Edit(parent.ItemID, ledger.Committed, func(row *ledger.Row) {
		row.Item.Record.Children = &list.Count
		row.Item.Record.ChildrenDigest = list.XOR
	})
}

// Archive adds a root with extracted children, which it lists.
func (c *Case) Archive(path string, names ...string) *evidence.Record {
	root := c.Root(path, path)
	for _, name := range names {
		c.Child(root, name, evidence.Extracted)
	}
	c.Declare(root, names...)
	return root
}

// Bury makes an item a dead letter after five attempts.
func (c *Case) Bury(id evidence.ItemID, lastError string) {
	c.Edit(id, ledger.DeadLettered, func(row *ledger.Row) {
		row.Item.Record.Status = evidence.DeadLetter
		row.Work = ledger.Work{Attempts: 5, LastError: lastError}
	})
}

// Message keeps a dead letter that could not be read.
func (c *Case) Message(message ledger.Message) {
	data, err := json.Marshal(message)
	c.Must(err)
	c.Edit(evidence.DeriveID("message", message.Body), ledger.DeadLettered, func(row *ledger.Row) {
		row.Class = ledger.MessageClass
		row.Data = data
	})
}

// Key returns the matter's public key.
func (c *Case) Key() seal.Key {
	key, err := seal.PublicKey(c.t.Context(), c.Matter)
	c.Must(err)
	return key
}
