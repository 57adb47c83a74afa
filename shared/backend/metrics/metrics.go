// Package metrics carries the pipeline's measurements to whoever watches them.
package metrics

import (
	"time"

	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

// An Observer is told what the pipeline does, from many goroutines.
type Observer interface {
	// Item reports an outcome.
	Item(lane evidence.Lane, status evidence.Status, bytes int64)
	// Integrity reports a root's result against the hash lists. A conflicting
	// upload counts as a mismatch.
	Integrity(result evidence.Integrity)
	// Stage reports how long one stage of one attempt took.
	Stage(name string, took time.Duration)
	// Retry reports a failed attempt.
	Retry(lane evidence.Lane)
	// Lane reports a lane's state at each sweep.
	Lane(lane evidence.Lane, depth queue.Depth, frozen bool)
}

// Discard is the Observer of a pipeline that nobody watches.
type Discard struct{}

func (Discard) Item(evidence.Lane, evidence.Status, int64) {}
func (Discard) Integrity(evidence.Integrity)               {}
func (Discard) Stage(string, time.Duration)                {}
func (Discard) Retry(evidence.Lane)                        {}
func (Discard) Lane(evidence.Lane, queue.Depth, bool)      {}
