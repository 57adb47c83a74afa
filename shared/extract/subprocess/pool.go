// Package subprocess runs the readers in copies of this program, because Go cannot
// recover from an endless loop, a stack overflow or an exhausted heap. A helper
// is given no credentials, and a document that kills one costs only its own job.
package subprocess

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"custody/shared/extract"
)

// DefaultBloat is the default of Config.Bloat.
const DefaultBloat = 128 << 20

// ErrClosed is the error of a job that meets a closed Pool.
var ErrClosed = errors.New("the helper pool is closed")

// Config sizes a Pool.
type Config struct {
	// Size is the most helpers that run at once. Zero is one for each core.
	// As many again may run for nested jobs, while the jobs that wait for those stand still.
	Size int
	// Bloat is how many bytes of memory a helper may keep after a job without
	// being replaced. Half of the job's Limits.Memory applies if that is less.
	Bloat int64
}

// A Pool is an extract.Extractor and an extract.Renderer that starts helpers as jobs need them.
type Pool struct {
	bloat int64
	// Nested jobs have a line of their own.
	jobs, nested *line

	mu sync.Mutex
	// idle is a stack, so that light work keeps reusing one warm helper.
	idle []*process
	// live is nil once the Pool is closed.
	live map[*process]struct{}
}

// NewPool returns a Pool with no helper running. The program's main or TestMain
// must honour Invoked.
func NewPool(config Config) *Pool {
	if config.Size <= 0 {
		config.Size = runtime.GOMAXPROCS(0)
	}
	if config.Bloat <= 0 {
		config.Bloat = DefaultBloat
	}
	return &Pool{bloat: config.Bloat, jobs: newLine(config.Size), nested: newLine(config.Size), live: map[*process]struct{}{}}
}

// Extract implements extract.Extractor.
func (p *Pool) Extract(ctx context.Context, job extract.Job, to extract.Receiver) (extract.Result, error) {
	l := p.jobs
	if job.Nested {
		l = p.nested
	}
	work := &exchange{job: &job, to: to}
	err := errRunAlone
	if job.Path == "" && len(job.Data) <= maxBatched {
		err = p.runTogether(ctx, l, work)
	}
	if errors.Is(err, errRunAlone) {
		err = p.run(ctx, l, work)
	}
	if _, broke := errors.AsType[*extract.Breakdown](err); broke && !work.finished {
		// Asking again after the rare crash spares every other job a message.
		second := &exchange{job: &job, call: callIdentify}
		if err := p.run(ctx, l, second); err != nil {
			if _, broke := errors.AsType[*extract.Breakdown](err); !broke {
				return work.result, err
			}
		}
		if work.result.Metadata.MediaType == "" {
			work.result.Metadata.Type = second.result.Metadata.Type
		}
		work.result.Metadata.Extractor = second.result.Metadata.Extractor
	}
	return work.result, err
}

// Render implements extract.Renderer.
func (p *Pool) Render(ctx context.Context, job extract.Job, render extract.Render, to extract.PageReceiver) error {
	work := &exchange{job: &job, call: callRender, render: render, pages: to}
	if err := p.run(ctx, p.jobs, work); err != nil || work.result.Fault == nil {
		return err
	}
	return work.result.Fault
}

// run does work alone, once a slot is free.
func (p *Pool) run(ctx context.Context, l *line, work *exchange) error {
	if err := l.acquire(ctx); err != nil {
		return err
	}
	defer l.release()
	for ctx.Err() == nil {
		helper, err := p.take()
		if err != nil {
			return err
		}
		if err := p.runOn(ctx, helper, work); !errors.Is(err, errDiedIdle) {
			return err
		}
	}
	return ctx.Err()
}

func (p *Pool) runOn(ctx context.Context, helper *process, work *exchange) error {
	// Deferred, so that a Receiver's panic leaves no helper behind.
	reusable := false
	defer func() { p.release(helper, reusable) }()
	err := helper.send(ctx, work)
	if err == nil {
		err = helper.await(ctx, work)
	}
	// A reader that panicked may have left shared state in disorder.
	reusable = err == nil && helper.fit(p.bloatFor(work))
	return err
}

func (p *Pool) bloatFor(work *exchange) int64 {
	if limit := work.job.Limits.Memory; limit > 0 {
		return min(p.bloat, limit/2)
	}
	return p.bloat
}

func (p *Pool) take() (*process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live == nil {
		return nil, ErrClosed
	}
	if last := len(p.idle) - 1; last >= 0 {
		helper := p.idle[last]
		p.idle = p.idle[:last]
		return helper, nil
	}
	helper, err := start()
	if err == nil {
		p.live[helper] = struct{}{}
	}
	return helper, err
}

func (p *Pool) release(helper *process, reusable bool) {
	if !reusable {
		helper.end()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if reusable && p.live != nil {
		p.idle = append(p.idle, helper)
	} else {
		delete(p.live, helper)
	}
}

// Close ends every helper and waits for it. Jobs in hand fail with ErrClosed.
func (p *Pool) Close() error {
	p.mu.Lock()
	live := p.live
	p.live, p.idle = nil, nil
	p.mu.Unlock()
	for helper := range live {
		helper.kill(ErrClosed)
	}
	for helper := range live {
		helper.end()
	}
	return nil
}
