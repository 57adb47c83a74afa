package export_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"custody/shared/audit/export"
	"custody/shared/audit/export/exporttest"
	"custody/shared/audit/seal"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// These tests run on synctest's clock, so their times count round trips and nothing else.

func TestEventsThatMissedTheStreamAreResealedInBulk(t *testing.T) {
	for _, test := range []struct {
		name     string
		running  bool
		wantErr  error
		from, to time.Duration
	}{
		// One at a time these would take 27 hours, and 64 at a time they outlast the wait.
		{name: "the wait goes on while they arrive", running: true, from: 25 * time.Minute, to: time.Hour},
		{name: "a stopped sealer ends it", wantErr: export.ErrSealerBehind, from: 5 * time.Minute, to: 20 * time.Minute},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := exporttest.New(t)
				c.Seal = noSealer
				for i := range 800 {
					c.Root(fmt.Sprint(i), "text")
				}
				all, _ := c.Memory.Feed(t.Context(), 0)
				byPlace := map[string]ledger.Entry{}
				for _, entry := range all {
					byPlace[fmt.Sprint(entry.Subject, entry.Seq)] = entry
				}
				log, err := seal.Open(t.Context(), c.Matter)
				c.Must(err)
				latency := 27 * time.Hour / time.Duration(len(all))
				c.Table = resealer{c.Table, func(id evidence.ItemID, seq int64) error {
					time.Sleep(latency)
					if !test.running {
						return nil
					}
					return log.Append(t.Context(), []ledger.Entry{byPlace[fmt.Sprint(id, seq)]})
				}}
				start := time.Now()
				result, err := export.ToFolder(t.Context(), c.Matter, t.TempDir(), export.Options{})
				if took := time.Since(start); !errors.Is(err, test.wantErr) || took < test.from || took > test.to {
					t.Fatalf("after %v: %v", took, err)
				}
				if err == nil && result.Checkpoint.Size != int64(len(all)) {
					t.Errorf("the log has %d entries for %d events", result.Checkpoint.Size, len(all))
				}
			})
		})
	}
}

// distant is a store whose every read takes a second to begin. It counts the open streams.
type distant struct {
	store.Blobs
	open atomic.Int64
}

func (d *distant) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	time.Sleep(time.Second)
	stream, err := d.Blobs.Open(ctx, key)
	if err != nil {
		return nil, err
	}
	d.open.Add(1)
	return counted{stream, d}, nil
}

type counted struct {
	io.ReadCloser
	store *distant
}

func (c counted) Close() error {
	c.store.open.Add(-1)
	return c.ReadCloser.Close()
}

func TestTheLogIsReadAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const segments = 160
		c := exporttest.New(t)
		for i := range segments {
			c.Root(fmt.Sprint(i), "text")
			c.Must(c.Seal(t.Context()))
		}
		c.Seal = noSealer
		log := &distant{Blobs: c.Log}
		c.Log = log
		start := time.Now()
		toFolder(t, c, t.TempDir())
		if took := time.Since(start); took > segments/8*time.Second {
			t.Errorf("%d segments took %v", segments, took)
		}

		key, err := seal.PublicKey(t.Context(), c.Matter)
		c.Must(err)
		stop := errors.New("stop")
		if _, err := seal.NewReader(c.Matter, key).Read(t.Context(), func([]byte) error { return stop }); !errors.Is(err, stop) {
			t.Errorf("a reading that was stopped gave %v", err)
		}
		if open := log.open.Load(); open != 0 {
			t.Errorf("%d streams were left open", open)
		}
	})
}
