package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"custody/shared/evidence"
)

// ErrSealerBehind means that events of the ledger did not reach the log in time.
var ErrSealerBehind = errors.New("the sealer is behind")

// resealsAtOnce hides the wait for each request behind the others.
const resealsAtOnce = 64

// await reads on in the log until it has every event of the rows as they were read. It
// goes on for as long as missing events keep arriving.
func (c *cut) await(ctx context.Context, absent int64, options Options) error {
	// quietSince is when an event last arrived or was offered, and offered is the end of the
	// first offer since one arrived.
	quietSince := time.Now()
	deadline := quietSince.Add(options.Wait)
	var offered time.Time
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		size := c.checkpoint.Size
		if err := c.readLog(ctx); err != nil {
			return err
		}
		if c.checkpoint.Size > size {
			now, err := c.compare(nil)
			if err != nil || now == 0 {
				return err
			}
			if now < absent {
				quietSince = time.Now()
				deadline = quietSince.Add(options.Wait)
				offered = time.Time{}
			}
			absent = now
		}
		if time.Now().After(deadline) && !offered.IsZero() && time.Since(offered) > options.Wait/2 {
			return fmt.Errorf("%w: the log lacks %d of the ledger's events and none has come for %v, so nothing was exported; "+
				"see that the sealer is running, then export again",
				ErrSealerBehind, absent, options.Wait)
		}
		if options.Waiting != nil {
			options.Waiting(absent)
		}
		// While missing events keep arriving, the sealer is only slow. Once none has come
		// for an eighth of the wait, the rest are taken to be lost and are offered again.
		if time.Since(quietSince) >= options.Wait/8 {
			if err := c.reseal(ctx, options.Wait); err != nil {
				return err
			}
			quietSince = time.Now()
			offered = cmp.Or(offered, quietSince)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// errTimeUp ends one round of offers.
var errTimeUp = errors.New("the round's time is up")

// reseal offers the events that the log lacks to the sealer again, many at a time. It stops
// after limit, so that millions are not offered to a sealer that is not running.
func (c *cut) reseal(ctx context.Context, limit time.Duration) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(resealsAtOnce)
	var first time.Time
	_, err := c.compare(func(subject evidence.ItemID, seq int64) error {
		first = cmp.Or(first, time.Now())
		if time.Since(first) > limit {
			return errTimeUp
		}
		group.Go(func() error {
			if err := c.matter.Table.Reseal(ctx, subject, seq); err != nil {
				return fmt.Errorf("offering event %d of %s to the sealer again: %w", seq, subject, err)
			}
			return nil
		})
		return ctx.Err()
	})
	if errors.Is(err, errTimeUp) {
		err = nil
	}
	return cmp.Or(group.Wait(), err)
}
