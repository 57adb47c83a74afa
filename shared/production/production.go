// Package production sends documents to the other side. Produce turns a production
// list into Bates-stamped images, natives and placeholders. A Redaction is the
// smaller job of `custody redact`, which only covers what some rules describe.
//
// Both keep all their state in the ledger, so the same call carries on after any
// interruption, and both keep their selection on disk.
package production

import (
	"context"
	"iter"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/internal/clock"
	"custody/shared/matter"
	"custody/shared/meter"
	"custody/shared/pipeline"
	"custody/shared/production/record"
)

// A Runner is the matter on which a command works, with the means to get work done.
type Runner struct {
	Matter *matter.Matter
	// WorkList acts as the operator.
	WorkList *pipeline.WorkList
	// Work calls start, and returns once the lanes have done what they can of the work that it added.
	Work func(ctx context.Context, start func(context.Context, *pipeline.WorkList) error) error
	// Progress, unless it is nil, is told now and then how many documents the lane has done.
	Progress func(step string, done, total int)
}

func (r *Runner) report(step string, done, total int) {
	if r.Progress != nil {
		r.Progress(step, done, total)
	}
}

// runLane is Work for total documents, with its progress.
func (r *Runner) runLane(ctx context.Context, step string, total int, start func(context.Context, *pipeline.WorkList) error) error {
	r.report(step, 0, total)
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop()
	return r.Work(ctx, func(ctx context.Context, list *pipeline.WorkList) error {
		err := start(ctx, list)
		watcher.Go(func() { r.watchLane(watching, step, total) })
		return err
	})
}

func (r *Runner) watchLane(ctx context.Context, step string, total int) {
	const interval = 2 * time.Second
	for pause := interval; clock.Sleep(ctx, pause) == nil; {
		began := time.Now()
		left := 0
		for ticket, err := range r.Matter.Table.Open(ctx) {
			if err != nil {
				return
			}
			if ticket.Lane == evidence.RedactLane && ticket.Parked != ledger.InReview {
				left++
			}
		}
		r.report(step, max(0, total-left), total)
		// Counting a long backlog takes a while, and must stay a sideline.
		pause = max(interval, 30*time.Since(began))
	}
}

const (
	// atOnce hides the latency of a stack's table and bucket.
	atOnce = 16
	// batchSize is how many documents are in memory at a time.
	batchSize = 256
)

// eachInOrder calls work with every entry, several at a time, and then collect with each in order.
func eachInOrder[T any](
	ctx context.Context, entries iter.Seq2[*T, error], work func(context.Context, *T) error, collect func(*T) error,
) error {
	var batch []*T
	flush := func() error {
		group, working := errgroup.WithContext(ctx)
		group.SetLimit(atOnce)
		for _, entry := range batch {
			group.Go(func() error { return work(working, entry) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for _, entry := range batch {
			if err := collect(entry); err != nil {
				return err
			}
		}
		batch = nil
		return ctx.Err()
	}
	for entry, err := range entries {
		if err != nil {
			return err
		}
		batch = append(batch, entry)
		if len(batch) == batchSize {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

// A selection is the documents of one command, in order, in a temporary file.
type selection[T any] struct {
	*record.List[T]
	dir string
}

// rewrite replaces the selection with what fill adds. Fill may read the old one meanwhile.
func (s *selection[T]) rewrite(fill func(add func(*T) error) error) error {
	next := record.NewList[T](s.dir)
	err := fill(next.Add)
	if err == nil {
		err = next.End()
	}
	if err != nil {
		_ = next.Close()
		return err
	}
	_ = s.Close()
	s.List = next
	return nil
}

// update lets change edit every document, several at a time. Then, unless it is nil, sees each in order.
func (s *selection[T]) update(ctx context.Context, change func(context.Context, *T) error, then func(*T)) error {
	return s.rewrite(func(add func(*T) error) error {
		return eachInOrder(ctx, meter.Count(ctx, "Going through the selection", "documents", 0, s.All()), change, func(entry *T) error {
			if then != nil {
				then(entry)
			}
			return add(entry)
		})
	})
}

// groups yields each run of entries that have the same key. An error ends the sequence.
func groups[T any, K comparable](entries iter.Seq2[*T, error], key func(*T) K) iter.Seq2[[]*T, error] {
	return func(yield func([]*T, error) bool) {
		var group []*T
		for entry, err := range entries {
			if err != nil {
				yield(nil, err)
				return
			}
			if len(group) > 0 && key(entry) != key(group[0]) {
				if !yield(group, nil) {
					return
				}
				group = nil
			}
			group = append(group, entry)
		}
		if len(group) > 0 {
			yield(group, nil)
		}
	}
}
