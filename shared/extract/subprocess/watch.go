package subprocess

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract"
)

const (
	tick = 20 * time.Millisecond
	// longestTick is the most that one tick is charged, so that a laptop's sleep
	// or a frozen sandbox does not run out the parser's time.
	longestTick = 10 * tick
	// longestUntimed ends start-up work that hangs. Compiling PDFium takes seconds.
	longestUntimed = 10 * time.Minute
)

// A watch holds a helper to its job's limits. It samples, so that a small job
// pays for no timer, goroutine or system call of its own.
type watch struct {
	resident func() int64
	kill     func(reason error)
	// waiting is set while the parent waits on the pipe, the only time that counts.
	waiting atomic.Bool

	mu                     sync.Mutex
	limits                 extract.Limits
	active, armed, untimed bool
	spent                  time.Duration
	last                   time.Time
	// ticked is set when a sample fell in the present or latest job.
	ticked bool
}

func (w *watch) begin(limits extract.Limits) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.limits = limits
	w.active = true
	w.untimed = false
	w.ticked = false
	w.spent = 0
	w.last = time.Now()
	if !w.armed {
		w.armed = true
		time.AfterFunc(tick, w.sample)
	}
}

// end stops the watch. No kill follows its return.
func (w *watch) end() (ticked bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.active = false
	return w.ticked
}

// restart gives the parser its whole time again.
func (w *watch) restart(untimed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.untimed = untimed
	w.spent = 0
	w.last = time.Now()
}

func (w *watch) sample() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.armed = w.active
	if !w.active {
		return
	}
	time.AfterFunc(tick, w.sample)
	now := time.Now()
	if w.waiting.Load() {
		w.spent += min(now.Sub(w.last), longestTick)
	}
	w.last = now
	w.ticked = true
	switch {
	case w.untimed:
		if w.spent > longestUntimed {
			w.kill(fmt.Errorf("a parser was not ready after %v", longestUntimed))
		}
	case w.limits.Memory > 0 && w.resident() > w.limits.Memory:
		w.kill(crashed(outOfMemory))
	case w.limits.Time > 0 && w.spent > w.limits.Time:
		w.kill(&extract.Breakdown{Code: evidence.Timeout, Detail: fmt.Sprintf("The reader was stopped at the time limit of %v.", w.limits.Time)})
	}
}

// A watchedPipe tells a watch when the parent is waiting.
type watchedPipe struct {
	io.Reader
	watch *watch
}

func (p watchedPipe) Read(b []byte) (int, error) {
	p.watch.waiting.Store(true)
	defer p.watch.waiting.Store(false)
	return p.Reader.Read(b)
}
