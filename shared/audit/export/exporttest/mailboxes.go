package exporttest

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"testing"

	"custody/shared/audit/seal"
	"custody/shared/backend/ledger"
	"custody/shared/backend/ledger/memledger"
	"custody/shared/backend/store"
	"custody/shared/backend/store/folder"
	"custody/shared/evidence"
)

const (
	itemsPerMailbox   = 100
	entriesPerSegment = 1000
)

// Mailboxes returns a large matter for a benchmark. Its log is on disk, and its rows and its
// listing are made up as they are read, so that the memory measured is the reader's own.
func Mailboxes(t testing.TB, items int) *Case {
	c := New(t)
	table := &mailboxTable{Table: new(memledger.Table), count: items / itemsPerMailbox}
	c.Table = table
	c.Evidence = mailboxStore{count: table.count}
	c.Log = folder.Folder(t.TempDir())
	log, err := seal.Open(t.Context(), c.Matter)
	c.Must(err)
	c.Seal = func(ctx context.Context) error {
		entries := table.unsealed
		table.unsealed = nil
		return log.Append(ctx, entries)
	}
	for row := range table.madeUpRows() {
		data, err := json.Marshal(ledger.Event{
			Format: evidence.Format, Subject: row.ID, Seq: 1, Class: row.Class, Type: ledger.Committed, Time: ledger.Now(), Actor: "worker",
			Stages: map[string]int64{"hash": 1, "extract": 2}, Record: &row.Item.Record,
		})
		c.Must(err)
		table.unsealed = append(table.unsealed, ledger.Entry{JSON: data})
		if len(table.unsealed) == entriesPerSegment {
			c.Must(c.Seal(t.Context()))
		}
	}
	c.Must(c.Seal(t.Context()))
	return c
}

// A mailboxTable keeps only the rows that are written to it, and their events until they are sealed.
type mailboxTable struct {
	ledger.Table
	count    int
	unsealed []ledger.Entry
}

func (m *mailboxTable) Advance(ctx context.Context, row *ledger.Row, event *ledger.Entry) error {
	err := m.Table.Advance(ctx, row, nil)
	if err == nil && event != nil {
		m.unsealed = append(m.unsealed, *event)
	}
	return err
}

func (m *mailboxTable) Rows(ctx context.Context, classes ...ledger.Class) iter.Seq2[*ledger.Row, error] {
	return func(yield func(*ledger.Row, error) bool) {
		if len(classes) == 0 || slices.Contains(classes, ledger.ItemClass) {
			for row := range m.madeUpRows() {
				if !yield(row, nil) {
					return
				}
			}
		}
		m.Table.Rows(ctx, classes...)(yield)
	}
}

func (m *mailboxTable) madeUpRows() iter.Seq[*ledger.Row] {
	return func(yield func(*ledger.Row) bool) {
		for n := range m.count {
			id := evidence.RootID(Collection, mailboxPath(n))
			var list evidence.ChildList
			for i := range itemsPerMailbox - 1 {
				child := madeUpMail(evidence.ChildID(id, fmt.Sprint(i)), id, fmt.Sprintf("%s/%d.eml", mailboxPath(n), i))
				child.Item.Record.ParentID = id
				child.Item.Record.Depth = 1
				list.Add(child.ID)
				if !yield(child) {
					return
				}
			}
			root := madeUpMail(id, id, mailboxPath(n))
			root.Item.Record.Version = "1"
			root.Item.Record.Integrity = evidence.Matched
			root.Item.Record.Children = &list.Count
			root.Item.Record.ChildrenDigest = list.XOR
			if !yield(root) {
				return
			}
		}
	}
}

func mailboxPath(n int) string { return fmt.Sprintf("custodian %d/mail/%d.mbox", n%7, n) }

func madeUpMail(id, root evidence.ItemID, path string) *ledger.Row {
	digest := evidence.SumSHA256([]byte(id))
	return &ledger.Row{ID: id, Class: ledger.ItemClass, Events: 1, Item: &ledger.Item{Record: evidence.Record{
		ItemID: id, RootID: root, FamilyID: id, Collection: Collection, Path: path, Name: "message.eml", Size: new(int64(4321)),
		Digests:    evidence.Digests{SHA256: digest, SHA1: digest[5:45], MD5: digest[30:62]},
		TextSHA256: evidence.SumSHA256([]byte(path)), Status: evidence.Extracted,
		Metadata: evidence.Metadata{
			Type:      evidence.Type{MediaType: "message/rfc822", Kind: evidence.Email},
			EmailFrom: "Ada <ada@example.com>", EmailTo: "Bob <bob@example.com>",
			EmailSubject: "About " + path, EmailMessageID: "<" + string(id) + "@example.com>", Extractor: "eml/1",
		},
	}}}
}

type mailboxStore struct {
	store.Evidence
	count int
}

func (m mailboxStore) List(context.Context, string, string) iter.Seq2[store.Listing, error] {
	return func(yield func(store.Listing, error) bool) {
		for n := range m.count {
			if !yield(store.Listing{Key: store.EvidenceKey(Collection, mailboxPath(n)), Versions: []string{"1"}}, nil) {
				return
			}
		}
	}
}
