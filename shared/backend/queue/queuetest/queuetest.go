// Package queuetest is the conformance suite of queue.Queue.
package queuetest

import (
	"fmt"
	"slices"
	"testing"

	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

// A Fixture is an empty queue that no worker is reading.
type Fixture struct {
	Queue queue.Queue
	// Drain takes every message that the lane would deliver now.
	Drain func(lane evidence.Lane) []queue.Message
}

// Run checks the queues that open returns, a new one for each subtest.
func Run(t *testing.T, open func(*testing.T) Fixture) {
	// More than SQS takes in one call.
	var ids []evidence.ItemID
	for i := range 25 {
		ids = append(ids, evidence.RootID("c", fmt.Sprint(i)))
	}
	slices.Sort(ids)
	must := func(t *testing.T, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	expect := func(t *testing.T, f Fixture, lane evidence.Lane, want []evidence.ItemID) {
		t.Helper()
		var got []evidence.ItemID
		for _, message := range f.Drain(lane) {
			got = append(got, message.ID)
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("the %s lane delivered %q, want %q", lane, got, want)
		}
	}

	t.Run("each message reaches its own lane", func(t *testing.T) {
		f := open(t)
		must(t, f.Queue.Send(t.Context(), evidence.IngestLane))
		must(t, f.Queue.Send(t.Context(), evidence.IngestLane, ids[1:]...))
		must(t, f.Queue.Send(t.Context(), evidence.OCRLane, ids[0]))
		depth, err := f.Queue.Depth(t.Context(), evidence.IngestLane)
		if want := (queue.Depth{Waiting: int64(len(ids) - 1)}); err != nil || depth != want {
			t.Errorf("got depth %+v (%v), want %+v", depth, err, want)
		}
		expect(t, f, evidence.IngestLane, ids[1:])
		expect(t, f, evidence.OCRLane, ids[:1])
	})

	t.Run("a paused lane keeps its messages", func(t *testing.T) {
		f := open(t)
		for range 2 {
			must(t, f.Queue.SetFlow(t.Context(), evidence.IngestLane, queue.Flow{Paused: true}))
		}
		must(t, f.Queue.Send(t.Context(), evidence.IngestLane, ids...))
		expect(t, f, evidence.IngestLane, nil)
		must(t, f.Queue.SetFlow(t.Context(), evidence.IngestLane, queue.Flow{}))
		expect(t, f, evidence.IngestLane, ids)
	})
}
