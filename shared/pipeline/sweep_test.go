package pipeline_test

import (
	"context"
	"iter"
	"testing"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/pipeline"
)

// endless is an index that hides running tasks, and takes for ever to list.
type endless struct{ ledger.Table }

func (e endless) Open(ctx context.Context) iter.Seq2[ledger.Ticket, error] {
	return func(yield func(ledger.Ticket, error) bool) {
		for ticket, err := range e.Table.Open(ctx) {
			if !ticket.Leased && !yield(ticket, err) {
				return
			}
		}
		for yield(ledger.Ticket{Lane: evidence.IngestLane, Parked: ledger.AwaitingList}, ctx.Err()) {
			time.Sleep(time.Second)
		}
	}
}

func TestASweepThatCannotListEverythingStillLaunchesWithinTheCap(t *testing.T) {
	scenario(t, func(w *world) {
		w.m.Defaults.LongSize = 1
		w.noTasks = true
		w.copyMany("c/", 5, "text")
		for range 5 {
			w.invoke(time.Minute)
		}
		m := w.process("sweeper").m
		m.Table = endless{w.table}
		for range 3 {
			ctx, cancel := context.WithTimeout(w.ctx, 55*time.Second)
			w.must(pipeline.New(m, pipeline.Config{Actor: "sweeper"}).Sweeper().Sweep(ctx))
			cancel()
		}
		if len(w.launched) != 2 {
			t.Errorf("%d tasks were launched under a cap of 2", len(w.launched))
		}
	})
}

func TestAnIdleSweeperRestsBetweenStretchesOfTheStore(t *testing.T) {
	scenario(t, func(w *world) {
		w.lose = func(call) bool { return true }
		w.copyMany("c/", 1500, "text")
		sweep := func() int {
			w.must(w.process("sweeper").Sweeper().Sweep(w.ctx))
			return w.seen["list"]
		}
		first := sweep()
		second := sweep()
		time.Sleep(3 * time.Minute)
		if third := sweep(); first != 1 || second != 1 || third != 2 {
			t.Errorf("after each sweep the store had been listed %d, %d and %d times", first, second, third)
		}
	})
}

func TestASweepAsksForEachDepthOnce(t *testing.T) {
	scenario(t, func(w *world) {
		w.must(w.process("sweeper").Sweeper().Sweep(w.ctx))
		if asked, listed := w.seen["depth"+string(evidence.IngestLane)], w.seen["list"]; asked != 1 || listed != 1 {
			t.Errorf("the ingest queue was asked %d times, and the store listed %d times", asked, listed)
		}
	})
}
