package pipeline

import (
	"context"

	"golang.org/x/sync/errgroup"
)

const (
	// rowsInFlight hides the wait for a sync or a request behind the others.
	rowsInFlight = 32
	// progressEvery is how many rows a pass does between two reports of progress.
	progressEvery = 2000
)

// A batch does one small job for each of many rows, several at a time.
type batch struct {
	parent, ctx context.Context
	group       *errgroup.Group
	done        int64
	progress    func(position int64) error
	added       int
}

// newBatch returns a batch that skips the positions up to done. Progress, which
// may be nil, is told of positions up to which every job has succeeded.
func newBatch(ctx context.Context, done int64, progress func(int64) error) *batch {
	b := &batch{parent: ctx, done: done, progress: progress}
	b.begin()
	return b
}

func (b *batch) begin() {
	b.group, b.ctx = errgroup.WithContext(b.parent)
	b.group.SetLimit(rowsInFlight)
}

// add starts the job for a position. Positions rise, from 1.
func (b *batch) add(position int64, job func(context.Context) error) error {
	if position <= b.done {
		return nil
	}
	if err := b.start(job); err != nil {
		return err
	}
	b.added++
	if b.progress == nil || b.added%progressEvery != 0 {
		return nil
	}
	if err := b.wait(); err != nil {
		return err
	}
	b.begin()
	return b.progress(position)
}

// start starts a job, unless an earlier one has failed.
func (b *batch) start(job func(context.Context) error) error {
	ctx := b.ctx
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	b.group.Go(func() error { return job(ctx) })
	return nil
}

func (b *batch) wait() error { return b.group.Wait() }

// each does job for every value of a sequence, several at a time.
func each[T any](ctx context.Context, values func(func(T, error) bool), job func(context.Context, T) error) error {
	b := newBatch(ctx, 0, nil)
	for value, err := range values {
		if err == nil {
			err = b.start(func(ctx context.Context) error { return job(ctx, value) })
		}
		if err != nil {
			_ = b.wait()
			return err
		}
	}
	return b.wait()
}
