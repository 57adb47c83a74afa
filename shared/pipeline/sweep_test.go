package pipeline_test

import (
	"context"
	"errors"
	"iter"
	"strings"
	"testing"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/pipeline"
)

// endless is an index that hides running tasks, and takes for ever to list.
type endless struct{ ledger.Table }

func (e endless) Tickets(ctx context.Context, group ledger.Group, after evidence.ItemID) iter.Seq2[ledger.Ticket, error] {
	return func(yield func(ledger.Ticket, error) bool) {
		for ticket, err := range e.Table.Tickets(ctx, group, after) {
			if !ticket.Leased && !yield(ticket, err) {
				return
			}
		}
		for yield(ledger.Ticket{Lane: evidence.IngestLane, Due: time.Now().Add(time.Hour)}, ctx.Err()) {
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

func TestTheStoreIsCheckedOnceAfterAnUploadAndThenRarely(t *testing.T) {
	scenario(t, func(w *world) {
		passesIn := func(period time.Duration) (passes int) {
			w.set(func() { passes = -w.seen["list"] })
			time.Sleep(period)
			w.set(func() { passes += w.seen["list"] })
			return passes
		}
		w.start().copyMany("c/", 400, "text")
		time.Sleep(15 * time.Minute)
		if passes := passesIn(30 * time.Minute); passes != 0 {
			t.Errorf("an idle half hour had %d passes", passes)
		}

		w.set(func() { w.lose = func(c call) bool { return c.key == "c/lost" } })
		w.copyAll(file{"c/lost", "text"}, file{"c/told", "text"})
		time.Sleep(3 * time.Minute)
		if len(w.events(evidence.RootID("c", "lost"))) == 0 {
			t.Error("the object that had no event was not found soon after the upload")
		}
		time.Sleep(10 * time.Minute)
		if passes := passesIn(90 * time.Minute); passes != 1 {
			t.Errorf("an idle hour and a half had %d passes over 402 keys, want 1", passes)
		}
	})
}

func TestAnUploadWhoseKeysAreListedTogetherAlsoStartsAPass(t *testing.T) {
	scenario(t, func(w *world) {
		w.copyMany("c/", 400, "text")
		w.start()
		time.Sleep(15 * time.Minute)

		var messages []queue.Message
		for _, key := range []string{"c/lost", "c/told/1", "c/told/2", "c/told/3"} {
			_, err := w.m.Evidence.Put(w.ctx, key, strings.NewReader("text"), store.Notes{})
			w.must(err)
			messages = append(messages, queue.Message{Key: key})
		}
		w.must(errors.Join(w.process("function").HandleBatch(w.ctx, evidence.IngestLane, messages[1:])...))
		time.Sleep(3 * time.Minute)
		if len(w.events(evidence.RootID("c", "lost"))) == 0 {
			t.Error("the object that had no event was not found soon after the upload")
		}
	})
}
