package reconcile_test

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"testing"

	"custody/shared/audit/export"
	"custody/shared/audit/export/exporttest"
	"custody/shared/audit/reconcile"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

type scene struct {
	*exporttest.Case
	zip *evidence.Record
}

func (s scene) editZip(edit func(*ledger.Row)) { s.Edit(s.zip.ItemID, ledger.Committed, edit) }

func (s scene) list(list ledger.HashList) {
	list.Collection, list.Name, list.Version = "acme", "sums", s.Store(store.HashListKey("acme", "sums"), "")
	s.Edit(ledger.HashListID("acme", "sums", list.Version), ledger.Loaded, func(row *ledger.Row) { row.Class, row.HashList = ledger.HashListClass, &list })
}

func (s scene) other(event ledger.EventType, work ledger.Work) {
	s.Edit(evidence.DeriveID("box"), event, func(row *ledger.Row) { row.Class, row.Work = "redaction", work })
}

func text(r *reconcile.Report) string {
	var b strings.Builder
	_ = r.WriteText(&b)
	return b.String()
}

func TestStates(t *testing.T) {
	quarantine := func(row *ledger.Row) { row.Item.Record.Status = evidence.Quarantined }
	for name, test := range map[string]struct {
		change func(scene)
		state  reconcile.State
		says   string
	}{
		"sound":            {func(scene) {}, reconcile.Done, "2 listed by 1 parent, 2 on the record"},
		"a folder marker":  {func(s scene) { s.Store("acme/dir/", "") }, reconcile.Done, "1 folder marker"},
		"an open child":    {func(s scene) { s.Child(s.zip, "c", evidence.Hashed); s.Declare(s.zip, "a", "b", "c") }, reconcile.Working, "1 queued"},
		"a dropped child":  {func(s scene) { s.Declare(s.zip, "a", "b", "c") }, reconcile.Problem, "lists 3 children, and has 2 child rows"},
		"an extra child":   {func(s scene) { s.Declare(s.zip, "a") }, reconcile.Problem, "lists 1 child, and has 2 child rows"},
		"a swapped child":  {func(s scene) { s.Declare(s.zip, "a", "c") }, reconcile.Problem, "not the same ones"},
		"a file, no row":   {func(s scene) { s.Store("acme/x\n\x1b", "") }, reconcile.Problem, `acme/x\n\x1b`},
		"a second version": {func(s scene) { s.Store("acme/x.zip", "") }, reconcile.Problem, "Version 2 of this file is in the store"},
		"a list, no row":   {func(s scene) { s.Store("_hashlists/acme/l", "") }, reconcile.Problem, "this hash list is in the store"},
		"a file arriving":  {func(s scene) { s.SetCollection(ledger.Collection{}); s.Store("acme/x", "") }, reconcile.Working, "Still to be registered: 1"},
		"not closed":       {func(s scene) { s.SetCollection(ledger.Collection{}) }, reconcile.Waiting, "close it with"},
		"halted":           {func(s scene) { s.SetCollection(ledger.Collection{Closed: true, Halted: "why"}) }, reconcile.Problem, "is halted: why"},
		"quarantined":      {func(s scene) { s.editZip(quarantine) }, reconcile.Problem, "3 items are quarantined"},
		"a dead letter":    {func(s scene) { s.Bury(s.zip.ItemID, "reset") }, reconcile.Problem, "1 item is a dead letter"},
		"a message":        {func(s scene) { s.Message(ledger.Message{Reason: "Not JSON."}) }, reconcile.Problem, "Not JSON."},
		"a message let go": {func(s scene) { s.Message(ledger.Message{WrittenOff: "A test."}) }, reconcile.Done, "A test."},
		"unsettled list":   {func(s scene) { s.list(ledger.HashList{Entries: 2}) }, reconcile.Waiting, "not settled yet"},
		"a lost entry":     {func(s scene) { s.list(ledger.HashList{Settled: true, Entries: 2, Applied: 1}) }, reconcile.Problem, "2 entries, 1 applied to a file"},
		"held for review": {func(s scene) {
			s.other(ledger.Waiting, ledger.Work{Lane: evidence.RedactLane, Parked: ledger.InReview})
		}, reconcile.InReview, "1 held for review"},
		"another is dead": {func(s scene) { s.other(ledger.DeadLettered, ledger.Work{LastError: "x"}) }, reconcile.Problem, "too many failures: 1 document sent for"},
		"open, but all on the collector's list": {func(s scene) {
			s.SetCollection(ledger.Collection{})
			s.list(ledger.HashList{Settled: true, Entries: 1, Applied: 1})
		}, reconcile.Done, "everything stored is on the record"},
		"bad lines": {func(s scene) {
			s.list(ledger.HashList{Settled: true, Problems: []ledger.Problem{{Line: 4, Through: 6, Reason: "No digest."}}})
		}, reconcile.Problem, "lines 4 to 6: No digest."},
		"an extra child of a partial parent": {func(s scene) {
			s.Declare(s.zip, "a")
			s.editZip(func(row *ledger.Row) {
				row.Item.Record.Status, row.Item.Record.Exception, row.Item.Record.Detail = evidence.Excepted, evidence.Partial, "Cut."
			})
		}, reconcile.Done, "1 partial"},
		"an orphan": {func(s scene) {
			s.Child(&evidence.Record{ItemID: evidence.DeriveID("gone"), RootID: s.zip.ItemID, FamilyID: s.zip.ItemID, Path: "gone"}, "c", evidence.Extracted)
		}, reconcile.Problem, "Its parent, " + string(evidence.DeriveID("gone"))},
		"a lost object": {func(s scene) {
			s.editZip(func(row *ledger.Row) { row.Item.Custody.Uploads = []ledger.Upload{{Version: "9"}} })
		}, reconcile.Problem, "Version 9 of this file has a row, and is not in the store"},
		"stranded": {func(s scene) {
			s.editZip(func(row *ledger.Row) { row.Item.Record.Status = evidence.Hashed })
		}, reconcile.Problem, "no work is scheduled"},
		"unlisted": {func(s scene) {
			s.editZip(func(row *ledger.Row) { row.Item.Record.Integrity = evidence.Unlisted })
		}, reconcile.Done, "On no hash list: 1"},
		"written off": {func(s scene) {
			s.editZip(func(row *ledger.Row) { quarantine(row); row.Item.Record.WrittenOff = "Agreed." })
		}, reconcile.Done, "quarantined: Agreed."},
		"a corrected upload": {func(s scene) {
			s.zip.Generation++
			s.editZip(func(row *ledger.Row) { row.Item.Record.Generation++ })
			s.Child(s.zip, "a", evidence.Extracted)
			s.Declare(s.zip, "a")
		}, reconcile.Done, "Written off: 1"},
		"frozen": {func(s scene) {
			s.Edit(ledger.MatterID(), ledger.Freeze, func(row *ledger.Row) {
				row.Class, row.Matter = ledger.MatterClass, &ledger.Matter{Frozen: map[evidence.Lane]string{evidence.IngestLane: "by hand"}}
			})
			s.editZip(func(row *ledger.Row) { row.Work.Offer(evidence.IngestLane, 0) })
		}, reconcile.Problem, "1 held by a freeze"},
		"too many to name": {func(s scene) {
			for i := range 40 {
				s.Store(fmt.Sprint("acme/", i), "")
			}
		}, reconcile.Problem, "and 15 more"},
	} {
		t.Run(name, func(t *testing.T) {
			c := exporttest.New(t)
			test.change(scene{c, c.Archive("x.zip", "a", "b")})
			live, err := reconcile.Matter(t.Context(), c.Matter)
			c.Must(err)
			if live.State != test.state || !strings.Contains(text(live), test.says) || live.Moving != (test.state == reconcile.Working) {
				t.Errorf("want %s and %q, got:\n%s", test.state, test.says, text(live))
			}
			exported, err := export.ToMatter(t.Context(), c.Matter, export.Options{})
			c.Must(err)
			if text(exported.Report) != text(live) {
				t.Errorf("the ledger gives:\n%s\nand the log:\n%s", text(live), text(exported.Report))
			}
		})
	}
}

// A lateTable's first reading misses one row, as if that was written during it.
type lateTable struct {
	ledger.Table
	late evidence.ItemID
}

func (l *lateTable) Rows(ctx context.Context, classes ...ledger.Class) iter.Seq2[*ledger.Row, error] {
	late := l.late
	l.late = ""
	return func(yield func(*ledger.Row, error) bool) {
		for row, err := range l.Table.Rows(ctx, classes...) {
			if row.ID != late && !yield(row, err) {
				return
			}
		}
	}
}

func TestARowWrittenDuringTheReadingIsNoImbalance(t *testing.T) {
	c := exporttest.New(t)
	zip := c.Archive("x.zip", "a")
	for _, late := range []evidence.ItemID{zip.ItemID, evidence.ChildID(zip.ItemID, "a")} {
		c.Table = &lateTable{c.Memory, late}
		report, err := reconcile.Matter(t.Context(), c.Matter)
		c.Must(err)
		if report.State != reconcile.Done || report.Total.Items != 2 {
			t.Error(text(report))
		}
	}
}
