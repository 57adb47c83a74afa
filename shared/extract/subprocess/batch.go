package subprocess

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// Waking a helper costs about as much as parsing a small mail. So small jobs that are
// waiting go to a helper together, and it answers them together.
//
// A batch blames no job that it cannot be sure of. The helper ends every answer that it has
// begun to send before it starts the next job. If it dies, the job that was half answered is
// therefore the cause, and each job that was not answered at all runs again alone.

const (
	// maxBatched is the largest file that goes in a batch.
	maxBatched = 32 << 10
	// maxBatch keeps a slow job from holding up many others.
	maxBatch = 16
)

// errRunAlone is the result of a job of which its batch gave nothing.
var errRunAlone = errors.New("the job must run alone")

// A line is the jobs that share a number of helpers.
type line struct {
	// A job or a batch holds a place in slots while it runs.
	slots chan struct{}

	mu      sync.Mutex
	waiting []*queued
}

// A queued job waits for a slot, unless another job takes it along first.
type queued struct {
	ctx  context.Context
	work *exchange
	done chan error
}

func newLine(size int) *line { return &line{slots: make(chan struct{}, size)} }

// acquire waits for a free slot, and takes it.
func (l *line) acquire(ctx context.Context) error {
	select {
	case l.slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *line) release() { <-l.slots }

// leave takes job out of the line, with its share of the others if it is to lead a batch.
// It returns nil if job has been taken along already.
func (l *line) leave(job *queued, lead bool) []*queued {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.Index(l.waiting, job)
	if at < 0 {
		return nil
	}
	l.waiting = slices.Delete(l.waiting, at, at+1)
	others := 0
	if lead {
		others = min(len(l.waiting)/cap(l.slots), maxBatch-1)
	}
	batch := append([]*queued{job}, l.waiting[:others]...)
	l.waiting = slices.Delete(l.waiting, 0, others)
	return batch
}

// runTogether does work in a batch. It may return errRunAlone.
func (p *Pool) runTogether(ctx context.Context, l *line, work *exchange) error {
	job := &queued{ctx: ctx, work: work, done: make(chan error, 1)}
	l.mu.Lock()
	l.waiting = append(l.waiting, job)
	l.mu.Unlock()
	select {
	case err := <-job.done:
		return err
	case l.slots <- struct{}{}:
		p.lead(l, job)
	case <-ctx.Done():
		if l.leave(job, false) != nil {
			return ctx.Err()
		}
	}
	return <-job.done
}

// lead uses the slot that job has taken, and gives each job of its batch a result.
func (p *Pool) lead(l *line, job *queued) {
	defer l.release()
	batch := l.leave(job, true)
	if batch == nil {
		return
	}
	answered := 0
	defer func() {
		for _, job := range batch[answered:] {
			job.done <- errRunAlone
		}
	}()
	helper, err := p.take()
	if err != nil {
		return
	}
	reusable := false
	defer func() { p.release(helper, reusable) }()
	works := make([]*exchange, len(batch))
	for i, job := range batch {
		works[i] = job.work
	}
	if helper.send(job.ctx, works...) != nil {
		return
	}
	for _, job := range batch {
		err := helper.await(job.ctx, job.work)
		if err != nil && !job.work.heard && (len(batch) > 1 || errors.Is(err, errDiedIdle)) {
			return
		}
		answered++
		job.done <- err
		if err != nil || helper.killed.Load() != nil {
			return
		}
	}
	reusable = helper.fit(p.bloatFor(job.work))
}
