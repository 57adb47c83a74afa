package ledger

import (
	"encoding/json"
	"time"

	"custody/shared/evidence"
)

// This file holds a row's states and every transition between them.
// docs/design.md gives the same as a table.

// Work is what remains to be done for a row, and who is doing it.
type Work struct {
	// Lane is empty when nothing remains.
	Lane evidence.Lane `json:"lane,omitempty"`
	// Due is when the lease ends if there is a Holder, and otherwise when the
	// row was or will be ready for a worker.
	Due    time.Time  `json:"due,omitzero"`
	Holder string     `json:"holder,omitempty"`
	Parked ParkReason `json:"parked,omitempty"`
	// Fence numbers the claims, and never resets.
	Fence int64 `json:"fence,omitempty"`
	// Attempts counts failures since the last checkpoint or operator's retry.
	Attempts  int    `json:"attempts,omitempty"`
	LastError string `json:"last_error,omitempty"`
}

// A ParkReason is why an open row is not offered to workers.
type ParkReason string

// The reasons for parking a row.
const (
	AwaitingList ParkReason = "hashlist"
	Halted       ParkReason = "halt"
	Frozen       ParkReason = "freeze"
	InReview     ParkReason = "review"
)

// Open reports whether any work remains.
func (w *Work) Open() bool { return w.Lane != "" }

// Ready reports whether the row waits for nothing but a worker.
func (w *Work) Ready() bool { return w.Open() && !w.Leased() && w.Parked == "" }

// Leased reports whether a worker has claimed the row.
func (w *Work) Leased() bool { return w.Holder != "" }

// Lapsed reports whether the row's worker has let its lease run out.
func (w *Work) Lapsed() bool { return w.Leased() && time.Now().After(w.Due) }

// Dead reports whether the row was given up on after too many failures.
func (w *Work) Dead() bool { return !w.Open() && w.LastError != "" }

// Offer makes the row ready for a lane's workers after delay, and ends any lease.
func (w *Work) Offer(lane evidence.Lane, delay time.Duration) {
	w.Lane = lane
	w.Due = Now().Add(delay)
	w.Holder = ""
	w.Parked = ""
}

// Restart is Offer for new work: earlier failures no longer count.
func (w *Work) Restart(lane evidence.Lane) {
	w.Finish()
	w.Offer(lane, 0)
}

// Lease gives the row to holder for term, under a new fence number.
func (w *Work) Lease(holder string, term time.Duration) {
	w.Fence++
	w.Holder = holder
	w.Due = Now().Add(term)
	w.Parked = ""
}

// Park keeps the row open but away from the workers, and ends any lease.
func (w *Work) Park(reason ParkReason) {
	w.Due = Now()
	w.Holder = ""
	w.Parked = reason
}

// Wake offers a parked row again. Failures that led to the pause no longer count.
func (w *Work) Wake() {
	w.Attempts = 0
	w.Offer(w.Lane, 0)
}

// CountFailure spends one attempt. It changes no state by itself: Offer or GiveUp follows.
func (w *Work) CountFailure(why string) {
	w.Attempts++
	w.LastError = why
}

// Finish says that nothing remains to be done, and ends any lease.
func (w *Work) Finish() { *w = Work{Fence: w.Fence} }

// GiveUp makes the row a dead letter, which keeps its attempts and its last error.
func (w *Work) GiveUp() { *w = Work{Fence: w.Fence, Attempts: w.Attempts, LastError: w.LastError} }

// writtenOffKey is where the Data of a row of any class keeps the reason for a write-off.
const writtenOffKey = "written_off"

// WriteOff records the operator's reason for going on without the row's subject.
func (r *Row) WriteOff(reason string) (err error) {
	switch r.Class {
	case ItemClass:
		r.Item.Record.WrittenOff = reason
		return nil
	case HashListClass:
		r.HashList.WrittenOff = reason
		return nil
	}
	fields := map[string]json.RawMessage{}
	if len(r.Data) > 0 {
		if err := json.Unmarshal(r.Data, &fields); err != nil {
			return err
		}
	}
	if fields[writtenOffKey], err = json.Marshal(reason); err != nil {
		return err
	}
	r.Data, err = json.Marshal(fields)
	return err
}

// WrittenOffIn returns the reason that Row.WriteOff put in a row's or an event's Data, or "".
func WrittenOffIn(data json.RawMessage) (reason string) {
	var fields map[string]json.RawMessage
	// Data of any other shape holds no reason.
	if json.Unmarshal(data, &fields) == nil {
		_ = json.Unmarshal(fields[writtenOffKey], &reason)
	}
	return reason
}
