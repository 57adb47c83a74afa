package main

import (
	"context"
	"iter"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
	"custody/shared/matter/host"
	"custody/shared/matter/mattertest"
)

// unscannable is a table that fails the test if it is scanned.
type unscannable struct {
	ledger.Table
	t *testing.T
}

func (u unscannable) Tally(context.Context) (ledger.Tally, error) {
	u.t.Error("the table was tallied")
	return ledger.Tally{}, nil
}

func (u unscannable) Rows(ctx context.Context, classes ...ledger.Class) iter.Seq2[*ledger.Row, error] {
	u.t.Error("the table was scanned")
	return u.Table.Rows(ctx, classes...)
}

// draining is a queue of a million messages, which loses 1,000 a second.
type draining struct {
	queue.Queue
	start time.Time
}

func (d draining) Depth(_ context.Context, lane evidence.Lane) (queue.Depth, error) {
	if lane != evidence.IngestLane {
		return queue.Depth{}, nil
	}
	return queue.Depth{Waiting: 1_000_000 - time.Since(d.start).Milliseconds()}, nil
}

func TestAStacksProgressComesFromItsQueues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := mattertest.New(t)
		m.Table = unscannable{m.Table, t}
		m.Queue = draining{start: time.Now()}
		// The host is never opened.
		stack, err := host.New("aws://test", nil)
		if err != nil {
			t.Fatal(err)
		}
		var shown strings.Builder
		bar := new(progress)
		bar.follow(&session{Matter: m, host: stack})
		stop := bar.show(t.Context(), newScreen(&shown))
		time.Sleep(11 * time.Second)
		stop()
		const want = "about 995,000 queued (ingest 995,000), 1000 fewer a second, 16m36s left\n" +
			"about 990,000 queued (ingest 990,000), 1000 fewer a second, 16m31s left\n"
		if shown.String() != want {
			t.Errorf("got\n%swant\n%s", &shown, want)
		}
	})
}
