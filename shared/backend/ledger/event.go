package ledger

import (
	"encoding/json"
	"time"

	"custody/shared/evidence"
)

// An Event is one immutable fact about a subject. It carries the subject's whole
// public state, so the last event of each subject is enough to rebuild the manifest.
type Event struct {
	Format  int             `json:"format"`
	Subject evidence.ItemID `json:"subject"`
	// Seq numbers a subject's events from 1, without gaps.
	Seq   int64     `json:"seq"`
	Class Class     `json:"class"`
	Type  EventType `json:"type"`
	Time  time.Time `json:"time"`
	// Actor is the worker or the operator.
	Actor  string `json:"actor"`
	Detail string `json:"detail,omitempty"`
	// Nonce is random, so that an event's hash cannot confirm a guess at its content.
	Nonce string `json:"nonce,omitempty" since:"2"`
	// Attempts is how many attempts had failed by then.
	Attempts int `json:"attempts,omitempty"`
	// Received is when an item's row was registered.
	Received time.Time `json:"received,omitzero"`
	// Stages holds the milliseconds that each stage of this attempt took.
	Stages map[string]int64 `json:"stages,omitempty"`

	// The subject's state after the event. Its Class decides which is set. An
	// item that turns out never to have existed ends with an event without one.
	Record     *evidence.Record `json:"record,omitempty"`
	HashList   *HashList        `json:"hashlist,omitempty"`
	Collection *Collection      `json:"collection,omitempty"`
	Matter     *Matter          `json:"matter,omitempty"`
	// Data is the row's Data, unless the writer of the event gave its own.
	Data json.RawMessage `json:"data,omitempty"`
}

// An EventType says what happened.
type EventType string

// What the pipeline does.
const (
	Hashed       EventType = "hashed"
	Waiting      EventType = "waiting"
	Committed    EventType = "committed"
	Checked      EventType = "checked"
	Reuploaded   EventType = "reuploaded"
	Quarantined  EventType = "quarantined"
	Missed       EventType = "missing"
	Arrived      EventType = "arrived"
	Withdrawn    EventType = "withdrawn"
	Superseded   EventType = "superseded"
	Failed       EventType = "failed"
	Rerouted     EventType = "rerouted"
	Launched     EventType = "launched"
	DeadLettered EventType = "dead_lettered"
	Loaded       EventType = "loaded"
	Opened       EventType = "opened"
	Reopened     EventType = "reopened"
	Halt         EventType = "halted"
	Retired      EventType = "retired"
	Restored     EventType = "restored"
	Replaced     EventType = "replaced"
)

// What an operator does. A breaker freezes too.
const (
	Closed     EventType = "closed"
	Freeze     EventType = "frozen"
	Resumed    EventType = "resumed"
	Configured EventType = "configured"
	Retried    EventType = "retried"
	Accepted   EventType = "accepted"
	WrittenOff EventType = "written_off"
	Assigned   EventType = "assigned"
	Corrected  EventType = "corrected"
)

// An Entry is an event as it is stored and sealed.
type Entry struct {
	Subject evidence.ItemID
	Seq     int64
	// JSON is one line, without its line feed. It is never encoded again.
	JSON []byte
	// HoldsRecord says, of an entry given to Table.Advance, that it has the row's whole record.
	HoldsRecord bool
}
