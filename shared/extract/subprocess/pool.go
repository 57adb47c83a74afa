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
	// A job holds a place in slots, or in nestedSlots if it is nested.
	slots, nestedSlots chan struct{}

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
	return &Pool{
		bloat: config.Bloat, live: map[*process]struct{}{},
		slots: make(chan struct{}, config.Size), nestedSlots: make(chan struct{}, config.Size),
	}
}

// Extract implements extract.Extractor.
func (p *Pool) Extract(ctx context.Context, job extract.Job, to extract.Receiver) (extract.Result, error) {
	slots := p.slots
	if job.Nested {
		slots = p.nestedSlots
	}
	if err := acquire(ctx, slots); err != nil {
		return extract.Result{}, err
	}
	defer func() { <-slots }()
	work := &exchange{job: &job, to: to}
	err := p.run(ctx, work)
	if _, broke := errors.AsType[*extract.Breakdown](err); broke && !work.finished {
		// Asking again after the rare crash spares every other job a message.
		second := &exchange{job: &job, call: callIdentify}
		if err := p.run(ctx, second); err != nil {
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
	if err := acquire(ctx, p.slots); err != nil {
		return err
	}
	defer func() { <-p.slots }()
	work := &exchange{job: &job, call: callRender, render: render, pages: to}
	if err := p.run(ctx, work); err != nil || work.result.Fault == nil {
		return err
	}
	return work.result.Fault
}

// acquire waits for a free slot, and takes it.
func acquire(ctx context.Context, slots chan<- struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Pool) run(ctx context.Context, work *exchange) error {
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
	err := helper.run(ctx, work)
	bloat := p.bloat
	if limit := work.job.Limits.Memory; limit > 0 {
		bloat = min(bloat, limit/2)
	}
	// A reader that panicked may have left shared state in disorder.
	reusable = err == nil && helper.fit(bloat)
	return err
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
