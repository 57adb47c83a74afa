package memqueue_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"

	"custody/shared/backend/queue"
	"custody/shared/backend/queue/memqueue"
	"custody/shared/backend/queue/queuetest"
	"custody/shared/evidence"
)

func drain(q *memqueue.Queue, lane queue.Lane) []queue.Prompt {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	var prompts []queue.Prompt
	for id, ok := q.Receive(ended, lane); ok; id, ok = q.Receive(ended, lane) {
		prompts = append(prompts, queue.Prompt{ID: id})
		q.Done(lane, id)
	}
	return prompts
}

func TestConformance(t *testing.T) {
	queuetest.Run(t, func(*testing.T) queuetest.Fixture {
		q := memqueue.New(100)
		return queuetest.Fixture{Queue: q, Drain: func(lane queue.Lane) []queue.Prompt { return drain(q, lane) }}
	})
}

func TestAFullLaneHoldsBackTheWalkAndAsksForARefill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := memqueue.New(8)
		for i := range 20 {
			if err := q.Send(t.Context(), queue.Ingest, evidence.RootID("c", fmt.Sprint(i))); err != nil {
				t.Fatal(err)
			}
		}
		woken := make(chan bool, 2)
		go func() { q.WaitForRoom(t.Context(), queue.Ingest); woken <- true }()
		go func() { woken <- q.WaitForOverflow(t.Context(), queue.Ingest) }()
		synctest.Wait()
		if len(woken) > 0 {
			t.Fatal("a full lane had room")
		}
		if got := len(drain(q, queue.Ingest)); got != 8 {
			t.Errorf("the lane held %d prompts, want 8", got)
		}
		synctest.Wait()
		if len(woken) != 2 {
			t.Errorf("%d of 2 waiters woke", len(woken))
		}
	})
}
