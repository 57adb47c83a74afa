package verify_test

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"testing"

	"custody/shared/audit/export"
	"custody/shared/audit/export/exporttest"
	"custody/shared/audit/reconcile"
	"custody/shared/audit/seal"
	"custody/shared/audit/verify"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/backend/store/folder"
	"custody/shared/evidence"
)

// A mailboxTable and a mailboxStore are made up as they are read, so that a
// benchmark's memory is the export's own. Each mailbox is 100 items.
type mailboxTable struct {
	ledger.Table
	count int
}

type mailboxStore struct {
	store.Evidence
	count int
}

func mailboxPath(n int) string { return fmt.Sprintf("custodian %d/mail/%d.mbox", n%7, n) }

func madeUp(id, root evidence.ItemID, path string) *ledger.Row {
	digest := evidence.SumSHA256([]byte(id))
	return &ledger.Row{ID: id, Class: ledger.ItemClass, Events: 1, Item: &ledger.Item{Record: evidence.Record{
		ItemID: id, RootID: root, FamilyID: id, Collection: exporttest.Collection, Path: path, Name: "message.eml", Size: new(int64(4321)),
		Digests: evidence.Digests{SHA256: digest, SHA1: digest[5:45], MD5: digest[30:62]}, TextSHA256: evidence.SumSHA256([]byte(path)), Status: evidence.Extracted,
		Metadata: evidence.Metadata{
			Type: evidence.Type{MediaType: "message/rfc822", Kind: evidence.Email}, EmailFrom: "Ada <ada@example.com>", EmailTo: "Bob <bob@example.com>",
			EmailSubject: "About " + path, EmailMessageID: "<" + string(id) + "@example.com>", Extractor: "eml/1",
		},
	}}}
}

func (m mailboxTable) Rows(context.Context, ...ledger.Class) iter.Seq2[*ledger.Row, error] {
	return func(yield func(*ledger.Row, error) bool) {
		for n := range m.count {
			id := evidence.RootID(exporttest.Collection, mailboxPath(n))
			var list evidence.ChildList
			for i := range 99 {
				child := madeUp(evidence.ChildID(id, fmt.Sprint(i)), id, fmt.Sprintf("%s/%d.eml", mailboxPath(n), i))
				child.Item.Record.ParentID = id
				list.Add(child.ID)
				if !yield(child, nil) {
					return
				}
			}
			root := madeUp(id, id, mailboxPath(n))
			root.Item.Record.Version, root.Item.Record.Children, root.Item.Record.ChildrenDigest = "1", &list.Count, list.XOR
			if !yield(root, nil) {
				return
			}
		}
	}
}

func (m mailboxStore) List(context.Context, string, string) iter.Seq2[store.Listing, error] {
	return func(yield func(store.Listing, error) bool) {
		for n := 0; n < m.count && yield(store.Listing{Key: store.EvidenceKey(exporttest.Collection, mailboxPath(n)), Versions: []string{"1"}}, nil); n++ {
		}
	}
}

func sealedMailboxes(b *testing.B, items int) *exporttest.Case {
	c := exporttest.New(b)
	c.Table, c.Evidence, c.Log = mailboxTable{count: items / 100}, mailboxStore{count: items / 100}, folder.Folder(b.TempDir())
	c.Seal = func(context.Context) error { return nil }
	log, err := seal.Open(b.Context(), c.Matter)
	c.Must(err)
	var batch []ledger.Entry
	for row := range c.Table.Rows(b.Context()) {
		data, err := json.Marshal(ledger.Event{
			Format: evidence.Format, Subject: row.ID, Seq: 1, Class: row.Class, Type: ledger.Committed, Time: ledger.Now(), Actor: "worker",
			Stages: map[string]int64{"hash": 1, "extract": 2}, Record: &row.Item.Record,
		})
		c.Must(err)
		batch = append(batch, ledger.Entry{JSON: data})
		if len(batch) == 1000 {
			c.Must(log.Append(b.Context(), batch))
			batch = nil
		}
	}
	return c
}

// For peak memory, run one size at a time under `/usr/bin/time -v`.
func BenchmarkExportAndVerify(b *testing.B) {
	for _, items := range []int{20_000, 200_000} {
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			c, dir := sealedMailboxes(b, items), b.TempDir()
			for b.Loop() {
				_, err := export.ToFolder(b.Context(), c.Matter, dir, export.Options{})
				c.Must(err)
				result, err := verify.Folder(b.Context(), dir, verify.Options{Key: c.Key()})
				c.Must(err)
				if result.Problems > 0 || result.Items != int64(items) || result.Report.State == reconcile.Problem {
					b.Fatalf("%+v", result)
				}
			}
			b.ReportMetric(float64(items*b.N)/b.Elapsed().Seconds(), "items/s")
		})
	}
}
