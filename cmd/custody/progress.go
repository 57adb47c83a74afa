package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"custody/shared/backend/ledger"
	"custody/shared/intake/upload"
	"custody/shared/matter/host"
	"custody/shared/meter"
)

// A progress shows how far the work has got: a bar on a terminal, and otherwise
// a plain line now and then. A nil one shows nothing.
type progress struct {
	// upload is nil when nothing is being uploaded. Files and bytes are its
	// folder's, as far as that has been measured.
	upload       *upload.Upload
	files, bytes atomic.Int64
	// followed is nil until the ledger shows the work.
	followed atomic.Pointer[session]
	// newWorkOnly leaves out the items that were done before, as a retry must.
	newWorkOnly bool
}

// follow adds the ledger's items to what is shown.
func (p *progress) follow(s *session) {
	if p != nil {
		p.followed.Store(s)
	}
}

// show draws until the function that it returns is called.
func (p *progress) show(ctx context.Context, s *screen) (stop func()) {
	if p == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var group sync.WaitGroup
	if p.upload != nil {
		group.Go(func() { upload.Measure(ctx, p.upload.Dir, &p.files, &p.bytes) })
	}
	draw := func(line string) {
		// A step that the work waits for has the line meanwhile.
		if _, underWay := meter.Read(ctx); !underWay {
			s.draw(line)
		}
	}
	group.Go(func() {
		if stack := p.showTally(ctx, s.interval(), s.width, draw); stack != nil {
			showBacklog(ctx, stack, s.interval(), draw)
		}
		s.wipe()
	})
	return func() {
		cancel()
		group.Wait()
	}
}

// showTally draws until ctx ends, or until it is to follow a matter that cannot be
// tallied, which it returns.
func (p *progress) showTally(ctx context.Context, interval time.Duration, width int, draw func(string)) *session {
	var first ledger.Tally
	var since time.Time
	var followed *session
	for pause := time.Duration(0); host.Sleep(ctx, pause) == nil; {
		start := time.Now()
		following := p.followed.Load()
		if following != nil && !following.host.CanTally() {
			return following
		}
		tally, err := p.tally(ctx, following)
		// Counting a large ledger takes a while, and must stay a sideline.
		pause = max(interval, 30*time.Since(start))
		if err != nil {
			continue
		}
		// Rates are taken from when the ledger was first counted, or work was last reopened.
		if since.IsZero() || following != followed || tally.ItemsDone < first.ItemsDone {
			first = tally
			since = start
			followed = following
			continue
		}
		before := first
		if p.newWorkOnly {
			tally, before = leaveOut(tally, first), ledger.Tally{}
		}
		line := describe(before, tally, time.Since(since))
		draw(bar(tally, width-len(line)-2) + line)
	}
	return nil
}

// showBacklog draws what is left to do until ctx ends.
func showBacklog(ctx context.Context, s *session, interval time.Duration, draw func(string)) {
	// Each count takes a few dozen requests.
	interval = max(interval, 2*time.Second)
	var left drain
	for pause := time.Duration(0); host.Sleep(ctx, pause) == nil; pause = interval {
		backlog, err := s.reader().Backlog(ctx)
		if err != nil {
			continue
		}
		line := left.describe(backlog)
		// Work that ends at once needs no line.
		if pause > 0 {
			draw(line)
		}
	}
}

// tally counts the upload alone until there is a ledger to follow. After that,
// files yet to be uploaded count as items yet to be done.
func (p *progress) tally(ctx context.Context, s *session) (tally ledger.Tally, err error) {
	var sent ledger.Tally
	if u := p.upload; u != nil {
		sent.ItemsDone, sent.BytesDone = u.Files.Load(), u.Bytes.Load()
		sent.Items, sent.Bytes = max(sent.ItemsDone, p.files.Load()), max(sent.BytesDone, p.bytes.Load())
	}
	if s == nil {
		return sent, nil
	}
	tally, err = s.Table.Tally(ctx)
	tally.Items += sent.Items - sent.ItemsDone
	tally.Bytes += sent.Bytes - sent.BytesDone
	return tally, err
}

// leaveOut returns now without what was done already in an earlier tally.
func leaveOut(now, earlier ledger.Tally) ledger.Tally {
	return ledger.Tally{
		Items: now.Items - earlier.ItemsDone, ItemsDone: now.ItemsDone - earlier.ItemsDone,
		Bytes: now.Bytes - earlier.BytesDone, BytesDone: now.BytesDone - earlier.BytesDone,
	}
}

func describe(first, now ledger.Tally, elapsed time.Duration) string {
	items := float64(now.ItemsDone-first.ItemsDone) / elapsed.Seconds()
	bytes := float64(now.BytesDone-first.BytesDone) / elapsed.Seconds()
	line := fmt.Sprintf("%s/%s items, %s/%s, %.0f items/s, %s/s", humanize.Comma(now.ItemsDone), humanize.Comma(now.Items),
		size(now.BytesDone), size(now.Bytes), items, size(int64(bytes)))
	if items > 0 && bytes > 0 {
		// Small files take time by their number and large ones by their size.
		left := (float64(now.Items-now.ItemsDone)/items + float64(now.Bytes-now.BytesDone)/bytes) / 2
		line += fmt.Sprintf(", %s left", time.Duration(min(left+1, 1e7))*time.Second)
	}
	return line
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// bar draws the share that is done in at most room columns, if it fits.
func bar(tally ledger.Tally, room int) string {
	cells := min(room-3, 30)
	if cells < 5 {
		return ""
	}
	share := (float64(tally.ItemsDone)/float64(max(1, tally.Items)) + float64(tally.BytesDone)/float64(max(1, tally.Bytes))) / 2
	full := int(min(max(share, 0), 1) * float64(cells))
	return "[" + strings.Repeat("#", full) + strings.Repeat("-", cells-full) + "] "
}
