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

func drain(q *memqueue.Queue, lane evidence.Lane) []queue.Message {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	var messages []queue.Message
	for id, ok := q.Receive(ended, lane); ok; id, ok = q.Receive(ended, lane) {
		messages = append(messages, queue.Message{ID: id})
		q.Done(lane, id)
	}
	return messages
}

func TestConformance(t *testing.T) {
	queuetest.Run(t, func(*testing.T) queuetest.Fixture {
		q := memqueue.New(100)
		return queuetest.Fixture{Queue: q, Drain: func(lane evidence.Lane) []queue.Message { return drain(q, lane) }}
	})
}

func TestAFullLaneHoldsBackTheWalkAndAsksForARefill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := memqueue.New(8)
		for i := range 20 {
			if err := q.Send(t.Context(), evidence.IngestLane, evidence.RootID("c", fmt.Sprint(i))); err != nil {
				t.Fatal(err)
			}
		}
		woken := make(chan bool, 2)
		go func() { q.WaitForRoom(t.Context(), evidence.IngestLane); woken <- true }()
		go func() { woken <- q.WaitForOverflow(t.Context(), evidence.IngestLane) }()
		synctest.Wait()
		if len(woken) > 0 {
			t.Fatal("a full lane had room")
		}
		if got := len(drain(q, evidence.IngestLane)); got != 8 {
			t.Errorf("the lane held %d messages, want 8", got)
		}
		synctest.Wait()
		if len(woken) != 2 {
			t.Errorf("%d of 2 waiters woke", len(woken))
		}
	})
}
