package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/matter/settings"
)

// A route is what follows a failed attempt. The document's own faults never get
// this far: they are committed as exceptions.
type route int

const (
	// abandon: the row is another worker's now.
	abandon route = iota
	// giveBack: nothing is wrong with the row, so no attempt is spent.
	giveBack
	// longLane: a larger machine with no deadline may do better.
	longLane
	// awaitClose: the row is the first part of a set, and more of it may come.
	awaitClose
	// backOff: a transient failure, or one that we do not recognise.
	backOff
)

// routeOf is the one place where an error becomes a route. A full disk sends the
// row to a task, which has a larger one. Where there are no tasks, it ends the run,
// as does any other shortage of the machine's.
func routeOf(err error, lane evidence.Lane, interrupted, hasTasks bool) route {
	_, breakdown := errors.AsType[*extract.Breakdown](err)
	switch {
	case errors.Is(err, ledger.ErrLeaseLost):
		return abandon
	case errors.Is(err, errAwaitingClose):
		return awaitClose
	case lane == evidence.IngestLane && errors.Is(err, extract.ErrTooLarge):
		return longLane
	case lane == evidence.IngestLane && (breakdown || errors.Is(err, errOutOfTime) || store.Full(err) && hasTasks):
		return longLane
	case interrupted && !errors.Is(err, errOutOfTime), (store.Full(err) || store.Exhausted(err)) && !hasTasks:
		return giveBack
	}
	return backOff
}

// A Retry is a failure that has been recorded, and whose row awaits another try.
type Retry struct {
	After time.Duration
	// Exhausted says that the row has had all its attempts. SQS's redrive policy
	// sees to that by itself; any other queue calls DeadLetter.
	Exhausted bool
	Err       error
}

func (r *Retry) Error() string { return r.Err.Error() }
func (r *Retry) Unwrap() error { return r.Err }

// delay doubles with each failure up to a cap, and is then drawn from the upper
// half of that, so that rows that failed together do not return together.
// The draw is a hash of who is waiting, so that a simulation can be repeated.
func delay(s *settings.Settings, failures int, who string) time.Duration {
	ceiling := min(s.RetryDelay<<min(failures-1, 20), s.MaxDelay)
	return ceiling - time.Duration(draw(who)%uint64(ceiling/2+1))
}

func draw(from string) uint64 {
	sum := sha256.Sum256([]byte(from))
	return binary.BigEndian.Uint64(sum[:])
}

// fail records a failed attempt, and returns what Handle should.
func (a *Attempt) fail(ctx context.Context, cause error, interrupted bool) error {
	if !a.Row.Work.Leased() {
		// The outcome is committed, and only the message after it failed.
		return cause
	}
	var err error
	switch routeOf(cause, a.Lane, interrupted, a.Matter.Launcher != nil) {
	case abandon:
		return nil
	case giveBack:
		err = a.write(ctx, func(row *ledger.Row) (*ledger.Event, error) {
			row.Work.Offer(a.Lane, 0)
			return &ledger.Event{Type: ledger.Waiting, Detail: "The worker stopped: " + cleanDetail(cause.Error())}, nil
		})
		return errors.Join(cause, err)
	case awaitClose:
		if err = a.awaitClose(ctx); err == nil {
			return nil
		}
	case longLane:
		// To run out of time or disk in a function is no failure for the breaker.
		var failure error
		if _, crashed := errors.AsType[*extract.Breakdown](cause); crashed {
			failure = cause
		}
		if err = a.reroute(ctx, cleanDetail(cause.Error())); err == nil {
			a.worker.count(ctx, a.Lane, failure)
			return nil
		}
	case backOff:
		retry := &Retry{Err: cause}
		err = a.write(ctx, func(row *ledger.Row) (*ledger.Event, error) {
			event := countFailure(row, cause.Error())
			retry.After, retry.Exhausted = delay(a.Settings, row.Work.Attempts, fmt.Sprint(row.ID, row.Work.Fence)), exhausted(row, a.Settings)
			row.Work.Offer(a.Lane, retry.After)
			return event, nil
		})
		a.worker.config.Observer.Retry(a.Lane)
		a.worker.count(ctx, a.Lane, cause)
		if err == nil {
			return retry
		}
	}
	if errors.Is(err, ledger.ErrLeaseLost) {
		return nil
	}
	return errors.Join(cause, err)
}

// countFailure counts a failed attempt.
func countFailure(row *ledger.Row, why string) *ledger.Event {
	row.Work.CountFailure(cleanDetail(why))
	return &ledger.Event{Type: ledger.Failed, Detail: row.Work.LastError}
}

func exhausted(row *ledger.Row, s *settings.Settings) bool {
	return int64(row.Work.Attempts) >= s.Attempts
}

// reroute hands the row to the long lane.
func (a *Attempt) reroute(ctx context.Context, why string) error {
	return a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
		row.Work.Offer(evidence.LongLane, 0)
		return &ledger.Event{Type: ledger.Rerouted, Detail: why}, nil
	})
}
