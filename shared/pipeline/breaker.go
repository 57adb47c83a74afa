package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

const (
	// breakerShards spreads a lane's counts, so that workers seldom race for a row.
	breakerShards = 8
	// breakerSlices is how many slices of time make up the rolling window.
	breakerSlices = 20
)

// A slice counts the attempts that ended in one part of the window.
type slice struct {
	Start    time.Time `json:"start"`
	Resumes  int64     `json:"resumes,omitempty"`
	Attempts int64     `json:"attempts"`
	Failures int64     `json:"failures,omitempty"`
}

// pendingCounts are this worker's attempts that the ledger has not been told of.
type pendingCounts struct {
	slice
	flushed time.Time
}

func breakerID(lane evidence.Lane, shard int) evidence.ItemID {
	return evidence.DeriveID("breaker", string(lane), strconv.Itoa(shard))
}

// count tells the lane's breaker of an attempt, and of its failure unless that is nil.
// Successes are saved up for a slice of time, so that healthy work costs next to no
// writes. A failure is written at once. The breaker's own errors are only logged, since
// the work has its outcome.
func (l *WorkList) count(ctx context.Context, lane evidence.Lane, failure error) {
	controls, err := l.recentControls(ctx, lane)
	if err == nil && controls.Frozen[lane] == "" {
		err = l.addCount(ctx, lane, failure, controls)
	}
	if err != nil {
		l.config.Log.Warn("the breaker missed an attempt", "stage", lane, "error", err)
	}
}

func (l *WorkList) addCount(ctx context.Context, lane evidence.Lane, failure error, controls *Controls) error {
	failed := failure != nil
	now := ledger.Now()
	window := controls.Settings.BreakerWindow
	l.mu.Lock()
	pending := l.counts[lane]
	if pending == nil || pending.Resumes != controls.Resumes || now.Sub(pending.flushed) > window {
		pending = &pendingCounts{slice{Resumes: controls.Resumes}, now}
		l.counts[lane] = pending
	}
	pending.Attempts++
	if failed {
		pending.Failures++
	}
	add := pending.slice
	due := failed || now.Sub(pending.flushed) >= window/breakerSlices
	if due {
		*pending = pendingCounts{slice{Resumes: controls.Resumes}, now}
	}
	l.mu.Unlock()
	if !due {
		return nil
	}

	select {
	case l.breakerTurn <- struct{}{}:
		defer func() { <-l.breakerTurn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	add.Start = now.Truncate(window / breakerSlices)
	shard := int(draw(l.config.Actor) % breakerShards)
	_, err := l.ledger.Update(ctx, breakerID(lane, shard), func(row *ledger.Row) (_ *ledger.Event, err error) {
		recent := recentSlices(row, controls)
		if last := len(recent) - 1; last >= 0 && recent[last].Start.Equal(add.Start) {
			recent[last].Attempts += add.Attempts
			recent[last].Failures += add.Failures
		} else {
			recent = append(recent, add)
		}
		row.Class = ledger.BreakerClass
		row.Data, err = json.Marshal(recent)
		return nil, err
	})
	if err != nil || !failed {
		return err
	}
	return l.checkBreaker(ctx, lane, failure, controls)
}

// recentSlices returns the slices of a breaker's row that still count.
func recentSlices(row *ledger.Row, controls *Controls) []slice {
	var all []slice
	// A row that does not exist yet has no slices.
	_ = json.Unmarshal(row.Data, &all)
	return slices.DeleteFunc(all, func(s slice) bool {
		return s.Resumes < controls.Resumes || time.Since(s.Start) > controls.Settings.BreakerWindow
	})
}

// checkBreaker freezes a lane in which too many recent attempts have failed, and
// gives the latest failure as the reason.
func (l *WorkList) checkBreaker(ctx context.Context, lane evidence.Lane, latest error, controls *Controls) error {
	var attempts, failures int64
	for shard := range breakerShards {
		row, err := l.ledger.Find(ctx, breakerID(lane, shard))
		if err != nil {
			return err
		}
		for _, s := range recentSlices(row, controls) {
			attempts += s.Attempts
			failures += s.Failures
		}
	}
	s := &controls.Settings
	if attempts < s.BreakerAttempts || failures*100 <= attempts*s.BreakerPercent {
		return nil
	}
	why := fmt.Sprintf("The breaker tripped: %d of %d attempts failed within %s, last with: %v", failures, attempts, s.BreakerWindow, latest)
	return l.trip(ctx, lane, why, controls)
}

// trip freezes a lane, unless an operator has resumed the matter since controls were read.
func (l *WorkList) trip(ctx context.Context, lane evidence.Lane, why string, controls *Controls) error {
	_, err := l.updateMatter(ctx, func(m *ledger.Matter) (*ledger.Event, error) {
		if m.Resumes != controls.Resumes {
			return nil, ledger.ErrNoChange
		}
		return freeze(m, []evidence.Lane{lane}, cleanDetail(why))
	})
	return err
}
