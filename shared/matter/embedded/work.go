package embedded

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
	"custody/shared/internal/clock"
	"custody/shared/pipeline"
)

// tick is how soon the worker notices what another process has done.
const tick = time.Second

const workerLock = "worker.lock"

// Work serves each lane with that many goroutines, and seals the log, until ctx
// ends or the folder cannot be written to. If another process is the matter's
// worker, it waits to take over.
func (f *Folder) Work(ctx context.Context, worker *pipeline.Worker, slots map[evidence.Lane]int) error {
	lock := flock.New(filepath.Join(f.dir, workerLock))
	_, err := lock.TryLockContext(ctx, tick/4)
	if err == nil {
		defer lock.Close()
		err = f.work(ctx, worker, slots)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (f *Folder) work(ctx context.Context, worker *pipeline.Worker, slots map[evidence.Lane]int) error {
	if err := errors.Join(worker.Sweeper().Reclaim(ctx), worker.Sweeper().WakeAll(ctx)); err != nil {
		return err
	}
	f.working.Store(true)
	defer f.working.Store(false)
	group, ctx := errgroup.WithContext(ctx)
	for lane, count := range slots {
		group.Go(func() error { return f.feed(ctx, lane) })
		for range count {
			group.Go(func() error { return f.serve(ctx, worker, lane) })
		}
	}
	group.Go(func() error {
		for ticker := time.Tick(tick); ; {
			controls, err := worker.Controls(ctx)
			if err == nil {
				_, err = worker.QueueDepths(ctx, controls)
				err = errors.Join(err, worker.SyncFlow(ctx, controls), f.seal(ctx))
			}
			if err != nil {
				return err
			}
			select {
			case <-ticker:
			case <-ctx.Done():
				return nil
			}
		}
	})
	return group.Wait()
}

func (f *Folder) serve(ctx context.Context, worker *pipeline.Worker, lane evidence.Lane) error {
	for ctx.Err() == nil {
		id, ok := f.queue.Receive(ctx, lane)
		if !ok {
			break
		}
		err := f.handle(ctx, worker, lane, id)
		f.queue.Done(lane, id)
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

// handle is this queue's redrive policy. A failure that the pipeline could not
// even record is the folder's own, and ends the run.
func (f *Folder) handle(ctx context.Context, worker *pipeline.Worker, lane evidence.Lane, id evidence.ItemID) error {
	err := worker.Handle(ctx, lane, queue.Message{ID: id})
	retry, ok := errors.AsType[*pipeline.Retry](err)
	switch {
	case !ok:
		return err
	case retry.Exhausted:
		return worker.Sweeper().DeadLetter(ctx, lane, queue.Message{ID: id})
	}
	time.AfterFunc(retry.After, func() { _ = f.queue.Send(ctx, lane, id) })
	return nil
}

// feed fills a lane from the ledger: with what did not fit in the queue, what an
// earlier run left, and what other processes add.
func (f *Folder) feed(ctx context.Context, lane evidence.Lane) error {
	for ctx.Err() == nil {
		var waited time.Duration
		start := time.Now()
		for ticket, err := range f.Table.Open(ctx) {
			if err != nil {
				return err
			}
			if ticket.Lane == lane && due(ticket) {
				before := time.Now()
				f.queue.WaitForRoom(ctx, lane)
				waited += time.Since(before)
				f.queue.Refill(lane, ticket.ID)
			}
		}
		// With a million rows waiting for their list, looking must stay a sideline.
		pause, cancel := context.WithTimeout(ctx, max(tick, 50*(time.Since(start)-waited)))
		f.queue.WaitForOverflow(pause, lane)
		cancel()
	}
	return nil
}

func due(ticket ledger.Ticket) bool {
	return !ticket.Leased && ticket.Parked == "" && !ticket.Due.After(time.Now())
}

// Working reports whether this process is the matter's worker now.
func (f *Folder) Working() bool { return f.working.Load() }

// WaitForRoom slows a directory walk to the pace of this process's workers.
func (f *Folder) WaitForRoom(ctx context.Context) {
	if f.working.Load() {
		f.queue.WaitForRoom(ctx, evidence.IngestLane)
	}
}

// WaitForIdle waits until this process's workers have nothing in hand.
func (f *Folder) WaitForIdle(ctx context.Context) bool {
	return f.working.Load() && f.queue.WaitForIdle(ctx)
}

// Wait returns when no open row can move without an operator.
func (f *Folder) Wait(ctx context.Context, list *pipeline.WorkList) error {
	for pause := time.Millisecond; ; pause = min(2*pause, tick/4) {
		if f.WaitForIdle(ctx) {
			// The feeders would find the same in their own time.
			if err := f.refill(ctx, list); err != nil {
				return err
			}
		}
		if idle, err := list.Idle(ctx); idle || err != nil {
			return err
		}
		if err := clock.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (f *Folder) refill(ctx context.Context, list *pipeline.WorkList) error {
	found := 0
	for ticket, err := range f.Table.Open(ctx) {
		if err != nil || found == queueCapacity {
			return err
		}
		if due(ticket) {
			found++
			f.queue.Refill(ticket.Lane, ticket.ID)
		}
	}
	if found > 0 {
		return nil
	}
	return list.Sweeper().WakeAll(ctx)
}

// HasWorker reports whether any process is working on the matter.
func (f *Folder) HasWorker() (bool, error) {
	lock := flock.New(filepath.Join(f.dir, workerLock))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free, err
}
