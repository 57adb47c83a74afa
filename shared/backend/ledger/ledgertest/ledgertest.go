// Package ledgertest is the conformance suite of ledger.Table.
package ledgertest

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// Run checks the tables that open returns, a new and empty one for each subtest.
func Run(t *testing.T, open func(*testing.T) ledger.Table) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, ledger.Table)
	}{
		{"a row comes back as it was written", roundTrip},
		{"a stale write stores neither row nor event", staleWrite},
		{"one of many racing writes wins", racingWrites},
		{"rows and events have no size limit", largeRow},
		{"events come back in order, unchanged", eventOrder},
		{"only open rows have tickets", tickets},
		{"each group is listed apart, and from any place", groups},
		{"listings are whole while the caller writes", manyRows},
		{"a fenced worker cannot commit", fence},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, open(t)) })
	}
}

// Item returns the first revision of a pending root of 10 bytes.
func Item(path string) *ledger.Row {
	id := evidence.RootID("c", path)
	return &ledger.Row{
		ID: id, Class: ledger.ItemClass, Revision: 1,
		Work: ledger.Work{Lane: evidence.IngestLane, Due: time.Date(2020, 1, 2, 3, 4, 5, 6e6, time.UTC)},
		Item: &ledger.Item{Record: evidence.Record{
			ItemID: id, RootID: id, FamilyID: id, Collection: "c", Path: path, Name: path,
			Size: new(int64(10)), Status: evidence.Pending,
		}},
	}
}

func entry(row *ledger.Row, seq int64, note string) *ledger.Entry {
	return &ledger.Entry{Subject: row.ID, Seq: seq, JSON: fmt.Appendf(nil, `{"note": %q}`, note)}
}

func advance(t *testing.T, table ledger.Table, row *ledger.Row, event *ledger.Entry) {
	t.Helper()
	if err := table.Advance(t.Context(), row, event); err != nil {
		t.Fatal(err)
	}
}

func collect[T any](t *testing.T, seq iter.Seq2[T, error]) []T {
	t.Helper()
	var all []T
	for value, err := range seq {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, value)
	}
	return all
}

func expectRow(t *testing.T, table ledger.Table, want *ledger.Row) {
	t.Helper()
	got, err := table.Load(t.Context(), want.ID)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("loaded %.300v (%v), want %.300v", got, err, want)
	}
}

func roundTrip(t *testing.T, table ledger.Table) {
	row := Item("Þór's \"file\"\n+%.txt")
	if _, err := table.Load(t.Context(), row.ID); !errors.Is(err, ledger.ErrNotFound) {
		t.Fatalf("an absent row gave %v", err)
	}
	advance(t, table, row, nil)
	expectRow(t, table, row)
}

func staleWrite(t *testing.T, table ledger.Table) {
	row := Item("a")
	advance(t, table, row, nil)
	for _, revision := range []int64{1, 3} {
		for _, event := range []*ledger.Entry{nil, entry(row, 1, "stale")} {
			for _, path := range []string{"a", "absent"} {
				stale := Item(path)
				stale.Revision, stale.Work.Holder = revision, "late"
				if path == "absent" && revision == 1 {
					continue
				}
				if err := table.Advance(t.Context(), stale, event); !errors.Is(err, ledger.ErrStale) {
					t.Errorf("revision %d of %s gave %v", revision, path, err)
				}
			}
		}
	}
	expectRow(t, table, row)
	if events := collect(t, table.Events(t.Context(), row.ID)); len(events) > 0 {
		t.Errorf("stale writes left %d events", len(events))
	}
}

func racingWrites(t *testing.T, table ledger.Table) {
	for revision := int64(1); revision <= 2; revision++ {
		var wins atomic.Int32
		var group sync.WaitGroup
		for i := range 8 {
			group.Go(func() {
				row := Item("a")
				row.Revision = revision
				switch err := table.Advance(t.Context(), row, entry(row, revision, fmt.Sprint(i))); {
				case err == nil:
					wins.Add(1)
				case !errors.Is(err, ledger.ErrStale):
					t.Error(err)
				}
			})
		}
		group.Wait()
		if events := collect(t, table.Events(t.Context(), Item("a").ID)); wins.Load() != 1 || len(events) != int(revision) {
			t.Fatalf("%d writers won revision %d, leaving %d events", wins.Load(), revision, len(events))
		}
	}
}

func largeRow(t *testing.T, table ledger.Table) {
	noise := make([]byte, 600<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	row := Item("a")
	row.Item.Record.EmailTo = hex.EncodeToString(noise)
	event := entry(row, 1, row.Item.Record.EmailTo)
	advance(t, table, row, event)
	expectRow(t, table, row)
	if rows := collect(t, table.Rows(t.Context())); len(rows) != 1 || !reflect.DeepEqual(rows[0], row) {
		t.Error("the listing changed the row")
	}
	if events := collect(t, table.Events(t.Context(), row.ID)); len(events) != 1 || !bytes.Equal(events[0].JSON, event.JSON) {
		t.Error("the event changed")
	}
}

func eventOrder(t *testing.T, table ledger.Table) {
	row, other := Item("a"), Item("b")
	advance(t, table, other, entry(other, 1, "other"))
	var want []ledger.Entry
	for seq := int64(1); seq <= 12; seq++ {
		row.Revision = seq
		want = append(want, *entry(row, seq, fmt.Sprint(seq)))
		advance(t, table, row, &want[seq-1])
	}
	if err := table.Reseal(t.Context(), row.ID, 3); err != nil {
		t.Fatal(err)
	}
	if got := collect(t, table.Events(t.Context(), row.ID)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func tickets(t *testing.T, table ledger.Table) {
	held, parked, done := Item("held"), Item("parked"), Item("done")
	held.Work.Holder, held.Work.Lane = "worker", evidence.LongLane
	parked.Work.Parked = ledger.Halted
	for _, row := range []*ledger.Row{held, parked, done, {ID: ledger.MatterID(), Class: ledger.MatterClass, Revision: 1}} {
		advance(t, table, row, nil)
	}
	done.Revision++
	done.Work.Finish()
	advance(t, table, done, entry(done, 1, "done"))
	got := collect(t, table.Open(t.Context()))
	for _, want := range []ledger.Ticket{held.Ticket(), parked.Ticket()} {
		if len(got) != 2 || !slices.ContainsFunc(got, func(got ledger.Ticket) bool {
			same := got.Due.Equal(want.Due)
			got.Due = want.Due
			// An index need not keep the collection.
			got.Collection = cmp.Or(got.Collection, want.Collection)
			return same && got == want
		}) {
			t.Errorf("got tickets %v, want two with %v", got, want)
		}
	}
	tally, err := table.Tally(t.Context())
	if want := (ledger.Tally{Items: 3, ItemsDone: 1, Bytes: 30, BytesDone: 10}); err != nil || tally != want {
		t.Errorf("got tally %+v (%v), want %+v", tally, err, want)
	}
	matters := collect(t, table.Rows(t.Context(), ledger.MatterClass, ledger.HashListClass))
	if len(matters) != 1 || matters[0].ID != ledger.MatterID() {
		t.Errorf("listing by class gave %v", matters)
	}
}

func groups(t *testing.T, table ledger.Table) {
	want := map[ledger.Group][]evidence.ItemID{}
	for _, kind := range []struct {
		lane   evidence.Lane
		parked ledger.ParkReason
		group  ledger.Group
	}{
		{lane: evidence.LongLane, group: ledger.LongGroup},
		{lane: evidence.IngestLane, group: ledger.QueuedGroup},
		{lane: evidence.OCRLane, group: ledger.QueuedGroup},
		{lane: evidence.LongLane, parked: ledger.Halted, group: ledger.PausedGroup},
		{lane: evidence.IngestLane, parked: ledger.Frozen, group: ledger.PausedGroup},
		{lane: evidence.IngestLane, parked: ledger.AwaitingList, group: ledger.WaitingGroup},
		{lane: evidence.RedactLane, parked: ledger.InReview, group: ledger.WaitingGroup},
	} {
		for i := range 5 {
			row := Item(fmt.Sprint(kind, i))
			row.Work.Lane = kind.lane
			row.Work.Parked = kind.parked
			advance(t, table, row, nil)
			want[kind.group] = append(want[kind.group], row.ID)
		}
	}
	list := func(group ledger.Group, after evidence.ItemID) (ids []evidence.ItemID) {
		for _, ticket := range collect(t, table.Tickets(t.Context(), group, after)) {
			ids = append(ids, ticket.ID)
		}
		return ids
	}
	for _, group := range ledger.Groups() {
		all := list(group, "")
		if !slices.Equal(slices.Sorted(slices.Values(all)), slices.Sorted(slices.Values(want[group]))) {
			t.Fatalf("the %s group has %v, want %v", group, all, want[group])
		}
		for i, id := range all {
			row, err := table.Load(t.Context(), id)
			if err != nil {
				t.Fatal(err)
			}
			// Every other place is that of a row which has been finished since.
			if i%2 == 0 {
				row.Revision++
				row.Work.Finish()
				advance(t, table, row, nil)
			}
			if rest := list(group, id); !slices.Equal(rest, all[i+1:]) {
				t.Errorf("after its row %d the %s group has %v, want %v", i, group, rest, all[i+1:])
			}
		}
	}
}

func manyRows(t *testing.T, table ledger.Table) {
	const rows, writers = 600, 20
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			for i := w; i < rows; i += writers {
				if err := table.Advance(t.Context(), Item(fmt.Sprint(i)), nil); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if got := len(collect(t, table.Open(t.Context()))); got != rows {
		t.Errorf("got %d tickets, want %d", got, rows)
	}
	seen := map[evidence.ItemID]bool{}
	for row, err := range table.Rows(t.Context()) {
		if err != nil || seen[row.ID] {
			t.Fatalf("row %v came twice, or %v", row, err)
		}
		seen[row.ID] = true
		if len(seen)%50 == 0 {
			row.Revision++
			advance(t, table, row, nil)
		}
	}
	if len(seen) != rows {
		t.Errorf("got %d rows, want %d", len(seen), rows)
	}
}

func fence(t *testing.T, table ledger.Table) {
	advance(t, table, Item("a"), nil)
	claim := func(actor string) *ledger.Lease {
		l := &ledger.Ledger{Table: table, Actor: actor}
		row, err := l.Load(t.Context(), Item("a").ID)
		if err != nil {
			t.Fatal(err)
		}
		lease, _, err := l.Claim(t.Context(), row, time.Minute, func(*ledger.Row) bool { return true })
		if lease == nil {
			t.Fatalf("no lease: %v", err)
		}
		return lease
	}
	commit := func(row *ledger.Row) (*ledger.Event, error) {
		row.Work.Finish()
		return &ledger.Event{Type: ledger.Committed}, nil
	}
	stale, current := claim("stale"), claim("current")
	if _, err := stale.Update(t.Context(), commit); !errors.Is(err, ledger.ErrLeaseLost) {
		t.Errorf("the stale worker's commit gave %v", err)
	}
	if _, err := current.Update(t.Context(), commit); err != nil {
		t.Fatal(err)
	}
	if _, err := current.Update(t.Context(), commit); !errors.Is(err, ledger.ErrLeaseLost) {
		t.Errorf("a second commit gave %v", err)
	}
	events := collect(t, table.Events(t.Context(), current.ID))
	if len(events) != 1 || !bytes.Contains(events[0].JSON, []byte(`"actor":"current"`)) {
		t.Errorf("got %d events, want the current worker's alone", len(events))
	}
}
