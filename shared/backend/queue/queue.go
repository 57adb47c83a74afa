// Package queue defines how workers are told of work. The ledger is the work list:
// a message may be lost, repeated or late, and no result depends on it.
package queue

import (
	"context"

	"custody/shared/evidence"
)

// A Message asks a worker to look at a ledger row, or at a key of the evidence
// store that may have a new version. Exactly one field is set.
type Message struct {
	ID  evidence.ItemID `json:"id,omitempty"`
	Key string          `json:"key,omitempty"`
}

// A Queue carries messages to the workers of each lane.
type Queue interface {
	// Send tells the lane's workers to look at rows, and never waits for them.
	// After an error any of the messages may have been sent. Where a Launcher
	// serves the long lane, sending to that lane does nothing.
	Send(ctx context.Context, lane evidence.Lane, ids ...evidence.ItemID) error

	// Depth estimates how many messages are waiting for a worker, and how many are
	// in the lane's dead-letter queue.
	Depth(ctx context.Context, lane evidence.Lane) (Depth, error)

	// SetFlow pauses, resumes or caps delivery. Repeating it changes nothing. It
	// takes effect in its own time, so workers check the ledger's flag as well.
	SetFlow(ctx context.Context, lane evidence.Lane, flow Flow) error
}

// Depth is the size of a lane's backlog.
type Depth struct {
	Waiting int64
	Dead    int64
}

// Flow says how fast a lane's messages are delivered.
type Flow struct {
	Paused bool
	// Concurrency caps the lane's workers. Zero is what the deployment gave it.
	Concurrency int
}

// A LaunchRefusal is an answer that says that no task was started.
type LaunchRefusal struct{ Reason string }

func (r *LaunchRefusal) Error() string { return r.Reason }

// A Launcher starts a long-running task, which begins with one row.
type Launcher interface {
	// Launch starts a task that will take over the row's lease with this fence
	// number. Repeating it with the same id and fence starts no second task. After
	// any error but a *LaunchRefusal, the task may have started all the same.
	Launch(ctx context.Context, id evidence.ItemID, fence int64) error
}
