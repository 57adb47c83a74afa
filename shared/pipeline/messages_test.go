package pipeline_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/shared/audit/reconcile"
	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract"
)

func (w *world) countEvents(id evidence.ItemID, kind ledger.EventType) int {
	return len(slices.DeleteFunc(w.events(id), func(other ledger.EventType) bool { return other != kind }))
}

// preload registers small files that all differ, and leaves their messages waiting together.
func (w *world) preload(count int, others ...file) {
	for i := range count {
		others = append(others, file{fmt.Sprintf("c/note%02d.txt", i), fmt.Sprint("note ", i)})
	}
	w.copyAll(others...)
	w.close("c")
	time.Sleep(time.Minute)
}

func TestAFileThatKeepsKillingItsFunctionCostsEachNeighbourOneAttemptAtMost(t *testing.T) {
	scenario(t, func(w *world) {
		w.m.Defaults.BreakerAttempts = 20
		w.preload(45, file{"c/fatal.txt", "too much for a function"})
		w.fault = func(c call) fault {
			if c.op == "read" && c.key == "c/fatal.txt" && strings.HasPrefix(c.actor, "ingest") {
				return crashAfter
			}
			return none
		}
		w.start().settle()
		w.expectState(reconcile.Done)
		struck := 0
		for path, record := range w.records() {
			failures := w.countEvents(record.ItemID, ledger.Failed)
			if record.Status != evidence.Extracted || w.countEvents(record.ItemID, ledger.Committed) != 1 || failures > 1 && path != "c/fatal.txt" {
				t.Errorf("%s is %s after the events %v", path, record.Status, w.events(record.ItemID))
			}
			struck += min(failures, 1)
		}
		if struck < 20 {
			t.Errorf("only %d rows were in hand when the function died, so the test shows little", struck)
		}
	})
}

// slowParser takes a minute over each file, and notes how many it has had at once.
type slowParser struct {
	extract.Extractor
	w         *world
	now, most int
}

func (s *slowParser) Extract(ctx context.Context, job extract.Job, to extract.Receiver) (extract.Result, error) {
	s.w.set(func() {
		s.now++
		s.most = max(s.most, s.now)
	})
	defer s.w.set(func() { s.now-- })
	time.Sleep(time.Minute)
	return s.Extractor.Extract(ctx, job, to)
}

func TestWhatABatchTakesInHand(t *testing.T) {
	for _, test := range []struct {
		name string
		edit func(*ledger.Row)
		// want is how many of 60 rows start, all at once. The others are sent again.
		want int
	}{
		{name: "small files fill the slots", edit: func(*ledger.Row) {}, want: 50},
		{name: "larger files fill the bytes", edit: func(row *ledger.Row) { row.Item.Record.Size = new(int64(20 << 20)) }, want: 3},
		{name: "a large file runs alone", edit: func(row *ledger.Row) { row.Item.Record.Size = new(int64(200 << 20)) }, want: 1},
		{name: "a row that has failed runs alone", edit: func(row *ledger.Row) { row.Work.CountFailure("It failed.") }, want: 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			scenario(t, func(w *world) {
				parser := &slowParser{Extractor: w.extractor, w: w}
				w.extractor = parser
				w.preload(60)
				var messages []queue.Message
				for _, record := range w.records() {
					messages = append(messages, queue.Message{ID: record.ItemID})
					_, err := w.operator().Ledger().Update(w.ctx, record.ItemID, func(row *ledger.Row) (*ledger.Event, error) {
						test.edit(row)
						return nil, nil
					})
					w.must(err)
				}
				sent := w.lanes[evidence.IngestLane].sent
				for _, err := range w.process("function").HandleBatch(w.ctx, evidence.IngestLane, messages) {
					w.must(err)
				}
				sent = w.lanes[evidence.IngestLane].sent - sent

				unclaimed := 0
				for row, err := range w.table.Rows(w.ctx, ledger.ItemClass) {
					w.must(err)
					if row.Work.Fence == 0 {
						unclaimed++
					}
				}
				if parser.most != test.want || unclaimed != 60-test.want || sent != unclaimed {
					t.Errorf("%d rows ran at once, %d were never claimed and %d were sent again", parser.most, unclaimed, sent)
				}
			})
		})
	}
}

func TestABatchSharesTheListingOfItsKeys(t *testing.T) {
	for _, test := range []struct {
		name string
		// Of the stored keys, every step-th has an event in the batch.
		stored, step      int
		listings, singles int
	}{
		{name: "neighbours", stored: 50, step: 1, listings: 1},
		{name: "keys on two pages", stored: 1500, step: 100, listings: 2},
		{name: "scattered keys", stored: 6000, step: 1000, listings: 2, singles: 4},
		{name: "too few to be worth it", stored: 2, step: 1, singles: 2},
	} {
		t.Run(test.name, func(t *testing.T) {
			scenario(t, func(w *world) {
				var messages []queue.Message
				for i := range test.stored {
					key := fmt.Sprintf("c/%03d/%04dé", i/20, i)
					for _, content := range []string{"same", "same"} {
						_, err := w.m.Evidence.Put(w.ctx, key, strings.NewReader(content), store.Notes{})
						w.must(err)
					}
					if i%test.step == 0 {
						messages = append(messages, queue.Message{Key: key})
					}
				}
				calls := map[string]int{}
				w.fault = func(c call) fault {
					calls[c.op]++
					return none
				}
				for _, err := range w.process("function").HandleBatch(w.ctx, evidence.IngestLane, messages) {
					w.must(err)
				}
				if calls["list"] != test.listings || calls["versions"] != test.singles {
					t.Errorf("the batch made %d listings and asked about %d keys by themselves", calls["list"], calls["versions"])
				}
				for _, message := range messages {
					row, err := w.table.Load(w.ctx, evidence.RootID("c", strings.TrimPrefix(message.Key, "c/")))
					w.must(err)
					if row.Item.Record.Version != "1" || len(row.Item.Custody.Uploads) != 2 {
						t.Errorf("%s has version %s of %v", message.Key, row.Item.Record.Version, row.Item.Custody.Uploads)
					}
				}
			})
		})
	}
}
