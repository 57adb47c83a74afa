package pipeline

import (
	"context"
	"sync/atomic"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

const (
	// sweepKeys bounds one sweep's reads. The rest that follows, for each key
	// read, keeps a pass to 10 reads a second.
	sweepKeys  = 5000
	restForKey = 100 * time.Millisecond

	// With no new upload, a pass is repeated after this long for each key, within these
	// bounds. Only an upload of which no event at all came has to wait for that.
	quietForKey = 10 * time.Second
	leastQuiet  = 5 * time.Minute
	mostQuiet   = 30 * 24 * time.Hour

	// noteEvery is how often the time of the latest upload is brought up to date.
	noteEvery = time.Minute
)

// A storeCursor is where and when the sweeper goes on in the evidence store.
type storeCursor struct {
	After     string    `json:"after,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
	// Began is when the latest pass did, and Keys is how many it has read.
	Began time.Time `json:"began,omitzero"`
	Keys  int64     `json:"keys,omitempty"`
}

func latestUploadID() evidence.ItemID { return evidence.DeriveID(string(ledger.SweepClass), "upload") }

// noteUpload tells the sweeper that objects are arriving, so that it checks the store for
// any whose event is lost. A failure is only logged, since the check also comes unasked.
func (l *WorkList) noteUpload(ctx context.Context) {
	now := ledger.Now()
	l.mu.Lock()
	due := now.Sub(l.notedUpload) >= noteEvery
	if due {
		l.notedUpload = now
	}
	l.mu.Unlock()
	if !due {
		return
	}
	row, latest, err := loadPlace[time.Time](ctx, l, latestUploadID())
	if err == nil && now.Sub(latest) >= noteEvery {
		err = l.savePlace(ctx, row, now)
	}
	if err != nil {
		l.config.Log.Warn("the sweeper was not told of an upload", "error", err)
	}
}

// passDue reports whether to begin another pass over the store, after the one in last.
func (s *Sweeper) passDue(ctx context.Context, last storeCursor) (bool, error) {
	quiet := min(max(time.Duration(last.Keys)*quietForKey, leastQuiet), mostQuiet)
	if time.Since(last.Began) >= quiet {
		return true, nil
	}
	_, latest, err := loadPlace[time.Time](ctx, s.WorkList, latestUploadID())
	// The process and the row each put off a note for up to noteEvery.
	uploadsEnded := latest.Add(2 * noteEvery)
	return last.Began.Before(uploadsEnded), err
}

// sweepStore registers objects whose event never came. Each sweep takes the next
// stretch of keys. One whole pass begins after the last upload, and then they are rare.
func (s *Sweeper) sweepStore(ctx context.Context) error {
	row, last, err := loadPlace[storeCursor](ctx, s.WorkList, evidence.DeriveID(string(ledger.SweepClass)))
	if err != nil || time.Now().Before(last.NotBefore) || shortOfTime(ctx) {
		return err
	}
	next := storeCursor{Began: last.Began, Keys: last.Keys}
	if last.After == "" {
		due, err := s.passDue(ctx, last)
		if err != nil || !due {
			return err
		}
		next = storeCursor{Began: ledger.Now()}
	}
	count := 0
	stretch := func(yield func(store.Listing, error) bool) {
		for listing, err := range s.matter.Evidence.List(ctx, "", last.After) {
			if !yield(listing, err) {
				return
			}
			count++
			if count == sweepKeys || shortOfTime(ctx) {
				next.After = listing.Key
				return
			}
		}
	}
	var found atomic.Bool
	err = each(ctx, stretch, func(ctx context.Context, listing store.Listing) error {
		rows, err := s.Intake().receive(ctx, listing, nil)
		if len(rows) > 0 && rows[0].Revision == 1 && rows[0].Work.Open() {
			found.Store(true)
		}
		return err
	})
	if found.Load() {
		// Events are being lost, and the upload may not be over.
		s.noteUpload(ctx)
	}
	if err != nil {
		return err
	}
	next.Keys += int64(count)
	if rest := time.Duration(count) * restForKey; rest > time.Minute {
		next.NotBefore = ledger.Now().Add(rest)
	}
	return s.savePlace(ctx, row, next)
}
