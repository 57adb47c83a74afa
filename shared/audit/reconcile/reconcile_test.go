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
	s.Edit(ledger.HashListID("acme", "sums", list.Version), ledger.Loaded, func(row *ledger.Row) {
		row.Class = ledger.HashListClass
		row.HashList = &list
	})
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
		"a retired child": {
			change: func(s scene) {
				s.Declare(s.zip, "a")
				s.Edit(evidence.ChildID(s.zip.ItemID, "b"), ledger.Retired, func(row *ledger.Row) { row.Item.Record.Retired = true })
			},
			state: reconcile.Done, says: "1 listed by 1 parent, 1 on the record",
		},
		"a retired child that is listed": {
			change: func(s scene) {
				s.Edit(evidence.ChildID(s.zip.ItemID, "b"), ledger.Retired, func(row *ledger.Row) { row.Item.Record.Retired = true })
			},
			state: reconcile.Problem, says: "custody retry --item acme/x.zip --matter MATTER",
		},
		"an upload that never finished": {
			change: func(s scene) {
				mark := &evidence.UploadMark{Source: "/mnt/disk 1", Number: 1, Custodian: "O'Hara", ReplaceReason: "Collected again"}
				s.list(ledger.HashList{Own: true, Settled: true, Mark: mark})
			},
			state: reconcile.Problem,
			says:  `custody run "/mnt/disk 1" --collection acme --custodian "O'Hara" --replace --reason "Collected again" --matter MATTER`,
		},
		"sound": {
			change: func(scene) {},
			state:  reconcile.Done, says: "2 listed by 1 parent, 2 on the record",
		},
		"a folder marker": {
			change: func(s scene) { s.Store("acme/dir/", "") },
			state:  reconcile.Done, says: "1 folder marker",
		},
		"an open child": {
			change: func(s scene) {
				s.Child(s.zip, "c", evidence.Hashed)
				s.Declare(s.zip, "a", "b", "c")
			},
			state: reconcile.Working, says: "1 queued",
		},
		"a dropped child": {
			change: func(s scene) { s.Declare(s.zip, "a", "b", "c") },
			state:  reconcile.Problem, says: "lists 3 children, and has 2 child rows",
		},
		"an extra child": {
			change: func(s scene) { s.Declare(s.zip, "a") },
			state:  reconcile.Problem, says: "lists 1 child, and has 2 child rows",
		},
		"a swapped child": {
			change: func(s scene) { s.Declare(s.zip, "a", "c") },
			state:  reconcile.Problem, says: "not the same ones",
		},
		"a file, no row": {
			change: func(s scene) { s.Store("acme/x\n\x1b", "") },
			state:  reconcile.Problem, says: `acme/x\n\x1b`,
		},
		"a second version": {
			change: func(s scene) { s.Store("acme/x.zip", "") },
			state:  reconcile.Problem, says: "Version 2 of this file is in the store",
		},
		"a list, no row": {
			change: func(s scene) { s.Store("_hashlists/acme/l", "") },
			state:  reconcile.Problem, says: "this hash list is in the store",
		},
		"a file arriving": {
			change: func(s scene) {
				s.SetCollection(ledger.Collection{})
				s.Store("acme/x", "")
			},
			state: reconcile.Working, says: "Still to be registered: 1",
		},
		"not closed": {
			change: func(s scene) { s.SetCollection(ledger.Collection{}) },
			state:  reconcile.Waiting, says: "close it with",
		},
		"halted": {
			change: func(s scene) { s.SetCollection(ledger.Collection{Closed: true, Halted: "why"}) },
			state:  reconcile.Problem, says: "is halted: why",
		},
		"quarantined": {
			change: func(s scene) { s.editZip(quarantine) },
			state:  reconcile.Problem, says: "3 items are quarantined",
		},
		"a dead letter": {
			change: func(s scene) { s.Bury(s.zip.ItemID, "reset") },
			state:  reconcile.Problem, says: "1 item is a dead letter",
		},
		"a message": {
			change: func(s scene) { s.Message(ledger.Message{Reason: "Not JSON."}) },
			state:  reconcile.Problem, says: "Not JSON.",
		},
		"a message let go": {
			change: func(s scene) { s.Message(ledger.Message{WrittenOff: "A test."}) },
			state:  reconcile.Done, says: "A test.",
		},
		"unsettled list": {
			change: func(s scene) { s.list(ledger.HashList{Entries: 2}) },
			state:  reconcile.Waiting, says: "not settled yet",
		},
		"a lost entry": {
			change: func(s scene) { s.list(ledger.HashList{Settled: true, Entries: 2, Applied: 1}) },
			state:  reconcile.Problem, says: "2 entries, 1 applied to a file",
		},
		"held for review": {
			change: func(s scene) {
				s.other(ledger.Waiting, ledger.Work{Lane: evidence.RedactLane, Parked: ledger.InReview})
			},
			state: reconcile.InReview, says: "1 held for review",
		},
		"another is dead": {
			change: func(s scene) { s.other(ledger.DeadLettered, ledger.Work{LastError: "x"}) },
			state:  reconcile.Problem, says: "too many failures: 1 document sent for",
		},
		"open, but all on the collector's list": {
			change: func(s scene) {
				s.SetCollection(ledger.Collection{})
				s.list(ledger.HashList{Settled: true, Entries: 1, Applied: 1})
			},
			state: reconcile.Done, says: "everything stored is on the record",
		},
		"bad lines": {
			change: func(s scene) {
				s.list(ledger.HashList{Settled: true, Problems: []ledger.Problem{{Line: 4, Through: 6, Reason: "No digest."}}})
			},
			state: reconcile.Problem, says: "lines 4 to 6: No digest.",
		},
		"an extra child of a partial parent": {
			change: func(s scene) {
				s.Declare(s.zip, "a")
				s.editZip(func(row *ledger.Row) {
					record := &row.Item.Record
					record.Status, record.Exception, record.Detail = evidence.Excepted, evidence.Partial, "Cut."
				})
			},
			state: reconcile.Done, says: "1 partial",
		},
		"an orphan": {
			change: func(s scene) {
				gone := &evidence.Record{ItemID: evidence.DeriveID("gone"), RootID: s.zip.ItemID, FamilyID: s.zip.ItemID, Path: "gone"}
				s.Child(gone, "c", evidence.Extracted)
			},
			state: reconcile.Problem, says: "Its parent, " + string(evidence.DeriveID("gone")),
		},
		"a lost object": {
			change: func(s scene) {
				s.editZip(func(row *ledger.Row) { row.Item.Custody.Uploads = []ledger.Upload{{Version: "9"}} })
			},
			state: reconcile.Problem, says: "Version 9 of this file has a row, and is not in the store",
		},
		"stranded": {
			change: func(s scene) {
				s.editZip(func(row *ledger.Row) { row.Item.Record.Status = evidence.Hashed })
			},
			state: reconcile.Problem, says: "no work is scheduled",
		},
		"unlisted": {
			change: func(s scene) {
				s.editZip(func(row *ledger.Row) { row.Item.Record.Integrity = evidence.Unlisted })
			},
			state: reconcile.Done, says: "On no hash list: 1",
		},
		"written off": {
			change: func(s scene) {
				s.editZip(func(row *ledger.Row) { quarantine(row); row.Item.Record.WrittenOff = "Agreed." })
			},
			state: reconcile.Done, says: "quarantined: Agreed.",
		},
		"a corrected upload": {
			change: func(s scene) {
				s.zip.Generation++
				s.editZip(func(row *ledger.Row) { row.Item.Record.Generation++ })
				s.Child(s.zip, "a", evidence.Extracted)
				s.Declare(s.zip, "a")
			},
			state: reconcile.Done, says: "Written off: 1",
		},
		"frozen": {
			change: func(s scene) {
				s.Edit(ledger.MatterID(), ledger.Freeze, func(row *ledger.Row) {
					row.Class = ledger.MatterClass
					row.Matter = &ledger.Matter{Frozen: map[evidence.Lane]string{evidence.IngestLane: "by hand"}}
				})
				s.editZip(func(row *ledger.Row) { row.Work.Offer(evidence.IngestLane, 0) })
			},
			state: reconcile.Problem, says: "1 held by a freeze",
		},
		"too many to name": {
			change: func(s scene) {
				for i := range 40 {
					s.Store(fmt.Sprint("acme/", i), "")
				}
			},
			state: reconcile.Problem, says: "and 15 more",
		},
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

func TestQuote(t *testing.T) {
	for word, want := range map[string]string{
		"c/ann/é.txt":   "c/ann/é.txt",
		"Ann Lee":       `"Ann Lee"`,
		`C:\disk 1\ann`: `"C:\disk 1\ann"`,
		"a;b":           `"a;b"`,
		"":              `""`,
		"$(rm x)'s":     `'$(rm x)'\''s'`,
		"`id`":          "'`id`'",
		`ends with \`:   `'ends with \'`,
	} {
		if got := reconcile.Quote(word); got != want {
			t.Errorf("%s became %s, want %s", word, got, want)
		}
	}
}
