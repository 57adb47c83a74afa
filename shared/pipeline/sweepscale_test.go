package pipeline_test

import (
	"context"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/ledger/ledgertest"
	"custody/shared/evidence"
	"custody/shared/pipeline"
)

// A crowded table has made-up tickets ahead of its own, as many as a large matter has. They
// come at DynamoDB's pace, so that a sweep has time for about two million.
type crowded struct {
	ledger.Table
	ticket ledger.Ticket
	count  int
	read   atomic.Int64
}

const crowdPrefix = "crowd-"

func (c *crowded) Open(ctx context.Context) iter.Seq2[ledger.Ticket, error] {
	return c.before(c.Table.Open(ctx), 0)
}

func (c *crowded) Tickets(ctx context.Context, group ledger.Group, after evidence.ItemID) iter.Seq2[ledger.Ticket, error] {
	number, inCrowd := strings.CutPrefix(string(after), crowdPrefix)
	if group != c.ticket.Group() || after != "" && !inCrowd {
		return c.Table.Tickets(ctx, group, after)
	}
	done, _ := strconv.Atoi(number)
	return c.before(c.Table.Tickets(ctx, group, ""), done)
}

func (c *crowded) before(own iter.Seq2[ledger.Ticket, error], done int) iter.Seq2[ledger.Ticket, error] {
	const page, pageTime = 15_000, 250 * time.Millisecond
	return func(yield func(ledger.Ticket, error) bool) {
		ticket := c.ticket
		for n := done + 1; n <= c.count; n++ {
			if n%page == 0 {
				time.Sleep(pageTime)
			}
			c.read.Add(1)
			ticket.ID = evidence.ItemID(crowdPrefix + strconv.Itoa(n))
			if !yield(ticket, nil) {
				return
			}
		}
		own(yield)
	}
}

// sweepTable makes one sweep over table in a function's time, and waits for the next.
func (w *world) sweepTable(table ledger.Table, launcher *manualLauncher) {
	next := time.After(time.Minute)
	m := w.process("sweeper").m
	m.Table = table
	m.Launcher = launcher
	ctx, cancel := context.WithTimeout(w.ctx, 55*time.Second)
	defer cancel()
	w.must(pipeline.New(m, pipeline.Config{Actor: "sweeper"}).Sweeper().Sweep(ctx))
	<-next
}

func (w *world) putRow(collection, path string, work ledger.Work) evidence.ItemID {
	row := ledgertest.Item(path)
	row.Item.Record.Collection = collection
	row.Work = work
	w.must(w.table.Advance(w.ctx, row, nil))
	return row.ID
}

func (w *world) halt(collections ...string) {
	for _, name := range collections {
		collection := &ledger.Collection{Name: name, Halted: "A file differs."}
		row := &ledger.Row{ID: ledger.CollectionID(name), Class: ledger.CollectionClass, Revision: 1, Collection: collection}
		w.must(w.table.Advance(w.ctx, row, nil))
	}
}

func (w *world) workOfID(id evidence.ItemID) *ledger.Work {
	row, err := w.table.Load(w.ctx, id)
	w.must(err)
	return &row.Work
}

var haltedWork = ledger.Work{Lane: evidence.IngestLane, Parked: ledger.Halted}

func TestMillionsOfParkedRowsDoNotDelayTheFirstSweep(t *testing.T) {
	for name, parked := range map[string]ledger.Ticket{
		"halted":               {Lane: evidence.IngestLane, Parked: ledger.Halted, Collection: "large"},
		"halted in long lane":  {Lane: evidence.LongLane, Parked: ledger.Halted, Collection: "large"},
		"awaiting a hash list": {Lane: evidence.IngestLane, Parked: ledger.AwaitingList},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.halt("large")
				container := w.putRow("c", "a.pst", ledger.Work{Lane: evidence.LongLane, Due: time.Now()})
				abandoned := w.putRow("c", "b.txt", ledger.Work{Lane: evidence.IngestLane, Holder: "dead", Due: time.Now().Add(-time.Second)})
				launcher := new(manualLauncher)
				w.sweepTable(&crowded{Table: w.table, ticket: parked, count: 8_000_000}, launcher)
				if len(launcher.launches) != 1 || launcher.launches[0].id != container {
					t.Errorf("the first sweep launched %v", launcher.launches)
				}
				if !w.workOfID(abandoned).Ready() {
					t.Error("the first sweep left a lapsed lease")
				}
			})
		})
	}
}

func TestSweepsGoOnThroughABacklogWhereTheLastStopped(t *testing.T) {
	scenario(t, func(w *world) {
		abandoned := w.putRow("c", "a.txt", ledger.Work{Lane: evidence.IngestLane, Holder: "dead", Due: time.Now().Add(-time.Second)})
		table := &crowded{Table: w.table, ticket: ledger.Ticket{Lane: evidence.OCRLane, Due: time.Now().Add(time.Hour)}, count: 1_200_000}
		for sweep := 1; sweep <= 3; sweep++ {
			w.sweepTable(table, new(manualLauncher))
			if recovered := w.workOfID(abandoned).Ready(); recovered != (sweep == 3) {
				t.Errorf("after sweep %d, the last row is recovered: %v", sweep, recovered)
			}
		}
	})
}

func TestAHaltedCrowdIsReadRarelyButAResumeIsSeenAtOnce(t *testing.T) {
	scenario(t, func(w *world) {
		w.halt("large", "small")
		parked := w.putRow("small", "a.txt", haltedWork)
		table := &crowded{
			Table: w.table, ticket: ledger.Ticket{Lane: evidence.IngestLane, Parked: ledger.Halted, Collection: "large"}, count: 300_000,
		}
		for range 10 {
			w.sweepTable(table, new(manualLauncher))
		}
		if read := table.read.Load(); read != int64(table.count) || w.workOfID(parked).Ready() {
			t.Fatalf("ten sweeps read %d of %d tickets, and left %+v", read, table.count, w.workOfID(parked))
		}
		_, err := w.operator().Resume(w.ctx, nil, []string{"small"}, "")
		w.must(err)
		w.sweepTable(table, new(manualLauncher))
		if !w.workOfID(parked).Ready() {
			t.Error("the sweep after a resume did not wake the row")
		}
	})
}

func TestResumeLeavesTheWakingToTheStack(t *testing.T) {
	scenario(t, func(w *world) {
		const rows = 3000
		w.halt("lifted", "still")
		for i := range rows {
			w.putRow("lifted", fmt.Sprint(i), haltedWork)
		}
		still := w.putRow("still", "a.txt", haltedWork)
		_, err := w.process("operator").Operator().Resume(w.ctx, nil, []string{"lifted"}, "")
		w.must(err)
		idle, err := w.operator().Idle(w.ctx)
		w.must(err)
		if w.calls > 20 || idle {
			t.Errorf("resume made %d calls, and left the matter idle: %v", w.calls, idle)
		}

		// One at a time, at 25 ms a call, these would take 150 seconds.
		clear(w.seen)
		sweeper := w.process("sweeper")
		w.sweepTable(sweeper.m.Table, new(manualLauncher))
		if sent := w.lanes[evidence.IngestLane].sent; sent != rows || w.workOfID(still).Parked != ledger.Halted {
			t.Errorf("one sweep sent %d of %d messages, and left the other collection's row as %+v", sent, rows, w.workOfID(still))
		}
		if collection, row := w.seen["load"+string(ledger.CollectionID("lifted"))], w.seen["load"+string(still)]; collection != 1 || row != 0 {
			t.Errorf("the collection was read %d times, and a row that stays parked %d times", collection, row)
		}
	})
}

// A formatOneIndex has each open row in the queued group until that row is written.
type formatOneIndex struct {
	ledger.Table
	written sync.Map
}

func (f *formatOneIndex) Advance(ctx context.Context, row *ledger.Row, event *ledger.Entry) error {
	defer f.written.Store(row.ID, true)
	return f.Table.Advance(ctx, row, event)
}

func (f *formatOneIndex) Tickets(ctx context.Context, group ledger.Group, after evidence.ItemID) iter.Seq2[ledger.Ticket, error] {
	return func(yield func(ledger.Ticket, error) bool) {
		for ticket, err := range f.Open(ctx) {
			keptIn := ticket.Group()
			if _, written := f.written.Load(ticket.ID); !written {
				keptIn = ledger.QueuedGroup
				ticket.Collection = ""
			}
			if keptIn == group && ticket.ID > after && !yield(ticket, err) {
				return
			}
		}
	}
}

func TestOpenRowsOfFormatOneAreFound(t *testing.T) {
	scenario(t, func(w *world) {
		w.halt("still")
		container := w.putRow("c", "a.pst", ledger.Work{Lane: evidence.LongLane, Due: time.Now()})
		lifted := w.putRow("c", "b.txt", haltedWork)
		still := w.putRow("still", "c.txt", haltedWork)
		table := &formatOneIndex{Table: w.table}
		launcher := new(manualLauncher)
		w.sweepTable(table, launcher)
		w.sweepTable(table, launcher)
		if len(launcher.launches) != 1 || launcher.launches[0].id != container {
			t.Errorf("two sweeps launched %v", launcher.launches)
		}
		if !w.workOfID(lifted).Ready() || w.workOfID(still).Parked != ledger.Halted {
			t.Errorf("the parked rows are now %+v and %+v", w.workOfID(lifted), w.workOfID(still))
		}
	})
}
