package ledger_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/ledger/memledger"
	"custody/shared/evidence"
)

// A resendingTable lets other writers in around one write, and then reports that
// write as refused on its second sending.
type resendingTable struct {
	ledger.Table
	applied bool
	others  func()
}

func (r *resendingTable) Advance(ctx context.Context, row *ledger.Row, event *ledger.Entry) error {
	others := r.others
	if others == nil {
		return r.Table.Advance(ctx, row, event)
	}
	r.others = nil
	if r.applied {
		if err := r.Table.Advance(ctx, row, event); err != nil {
			return err
		}
	}
	others()
	return ledger.ErrResent
}

func TestUpdateAppliesAChangeOnceOrFails(t *testing.T) {
	for _, test := range []struct {
		name               string
		applied, withEvent bool
		otherWrites        int
		wantErr            error
	}{
		{name: "a lost reply", applied: true, otherWrites: 3},
		{name: "a lost race", otherWrites: 3},
		{name: "a lost reply that only its event shows", applied: true, withEvent: true, otherWrites: 9},
		{name: "a lost race that only the events show", withEvent: true, otherWrites: 9},
		{name: "a lost reply that nothing shows", applied: true, otherWrites: 4, wantErr: ledger.ErrUncertain},
	} {
		t.Run(test.name, func(t *testing.T) {
			id, table := ledger.CollectionID("c"), new(memledger.Table)
			closeOnce := func(row *ledger.Row) (*ledger.Event, error) {
				if row.Collection == nil {
					row.Class, row.Collection = ledger.CollectionClass, &ledger.Collection{Name: "c"}
				}
				row.Collection.Closes++
				if !test.withEvent {
					return nil, nil
				}
				return &ledger.Event{Type: ledger.Closed}, nil
			}
			// The others have the same name, so only the nonce tells their events from ours.
			direct := &ledger.Ledger{Table: table}
			resending := &resendingTable{Table: table, applied: test.applied, others: func() {
				for range test.otherWrites {
					if _, err := direct.Update(t.Context(), id, closeOnce); err != nil {
						t.Fatal(err)
					}
				}
			}}

			_, err := (&ledger.Ledger{Table: resending}).Update(t.Context(), id, closeOnce)
			if !errors.Is(err, test.wantErr) {
				t.Errorf("Update returned %v, want %v", err, test.wantErr)
			}
			row, err := table.Load(t.Context(), id)
			if want := int64(test.otherWrites + 1); err != nil || row.Collection.Closes != want {
				t.Errorf("the row is %+v (%v), want %d changes", row.Collection, err, want)
			}
		})
	}
}

func TestEachTransitionLeadsToItsState(t *testing.T) {
	type state struct {
		Open, Ready, Leased, Lapsed, Dead bool
		Attempts                          int
	}
	for _, test := range []struct {
		name       string
		transition func(*ledger.Work)
		want       state
	}{
		{"offer", func(w *ledger.Work) { w.Offer(evidence.LongLane, 0) }, state{Open: true, Ready: true, Attempts: 1}},
		{"restart", func(w *ledger.Work) { w.Restart(evidence.OCRLane) }, state{Open: true, Ready: true}},
		{"lease", func(w *ledger.Work) { w.Lease("other", time.Hour) }, state{Open: true, Leased: true, Attempts: 1}},
		{"lapse", func(w *ledger.Work) { w.Lease("other", -time.Hour) }, state{Open: true, Leased: true, Lapsed: true, Attempts: 1}},
		{"park", func(w *ledger.Work) { w.Park(ledger.Halted) }, state{Open: true, Attempts: 1}},
		{"wake", func(w *ledger.Work) { w.Wake() }, state{Open: true, Ready: true}},
		{"finish", func(w *ledger.Work) { w.Finish() }, state{}},
		{"give up", func(w *ledger.Work) { w.GiveUp() }, state{Dead: true, Attempts: 1}},
	} {
		t.Run(test.name, func(t *testing.T) {
			var work ledger.Work
			work.Offer(evidence.IngestLane, 0)
			work.CountFailure("the connection was reset")
			work.Lease("worker", time.Minute)

			test.transition(&work)
			got := state{work.Open(), work.Ready(), work.Leased(), work.Lapsed(), work.Dead(), work.Attempts}
			if got != test.want || work.Fence < 1 {
				t.Errorf("got %+v with fence %d, want %+v with the fence kept", got, work.Fence, test.want)
			}
		})
	}
}

func TestADraftIsLostToAnyoneWhoWritesFirst(t *testing.T) {
	l := &ledger.Ledger{Table: new(memledger.Table), Actor: "one worker"}
	draft := func() *ledger.Lease {
		row := &ledger.Row{ID: ledger.CollectionID("c"), Class: ledger.CollectionClass}
		row.Work.Offer(evidence.IngestLane, 0)
		lease, _ := l.Draft(row, time.Minute, nil)
		return lease
	}
	first, second := draft(), draft()
	if _, err := l.Load(t.Context(), first.ID); !errors.Is(err, ledger.ErrNotFound) {
		t.Fatalf("a draft was stored before any change (%v)", err)
	}
	if err := first.Store(t.Context()); err != nil || !first.Stored() {
		t.Fatalf("the first draft was not stored: %v", err)
	}
	// Both have the same fence number and holder, and the second write meets the first's row twice.
	for range 2 {
		if err := second.Store(t.Context()); !errors.Is(err, ledger.ErrLeaseLost) || second.Stored() {
			t.Errorf("storing the second draft gave %v", err)
		}
	}
}
