package subprocess

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"time"
)

const (
	outOfMemory = "The reader ran out of memory."

	// startTimeout ends a program that neither greets nor exits.
	startTimeout = 2 * time.Minute
	// weighEvery is how many quick jobs pass between checks for bloat.
	weighEvery = 256
)

var errDiedIdle = errors.New("the helper died between jobs")

// A process is one helper, as the parent sees it.
type process struct {
	cmd           *exec.Cmd
	stdin, stdout *os.File
	stderr        lastWords
	in            *scanner
	out           *sender
	watch         watch

	// exited is closed once cmd.ProcessState and stderr may be read.
	exited chan struct{}
	// killed is why the parent first killed the helper.
	killed atomic.Pointer[error]
	// A job that runs alone counts as a batch.
	batches, jobs int
	// weigh is set when the last batch may have left the helper bloated.
	weigh bool
}

// environment is all that a helper inherits: where it may cache, and what the
// system and Go's test tools need.
func environment() []string {
	env := []string{"TZ=UTC"}
	for _, name := range []string{"CUSTODY_CACHE", "XDG_CACHE_HOME", "HOME", "LOCALAPPDATA", "TMPDIR", "TMP", "TEMP", "SYSTEMROOT",
		"GOCOVERDIR"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func start() (_ *process, err error) {
	p := &process{exited: make(chan struct{})}
	defer func() {
		if err != nil {
			p.stdin.Close()
			p.stdout.Close()
			err = fmt.Errorf("starting a helper process: %w", err)
		}
	}()
	path, err := executable()
	if err != nil {
		return nil, err
	}
	var theirIn, theirOut *os.File
	if theirIn, p.stdin, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer theirIn.Close()
	if p.stdout, theirOut, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer theirOut.Close()

	p.cmd = &exec.Cmd{
		Path: path, Args: []string{os.Args[0], invocation}, Env: environment(),
		Stdin: theirIn, Stdout: theirOut, Stderr: &p.stderr, SysProcAttr: detached(),
	}
	started := make(chan error)
	go func() {
		// Linux kills the helper when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := launch(p.cmd)
		started <- err
		if err == nil {
			_ = p.cmd.Wait()
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	p.in = newScanner(watchedPipe{p.stdout, &p.watch})
	p.out = newSender(p.stdin)
	p.watch.kill = p.kill
	p.watch.resident = func() int64 { return resident(p.cmd.Process.Pid) }
	return p, nil
}

// killOn kills the helper if ctx ends before stop is called.
func (p *process) killOn(ctx context.Context) (stop func()) {
	unlink := context.AfterFunc(ctx, func() { p.kill(ctx.Err()) })
	return func() {
		if !unlink() {
			// The kill may still be on its way, and must not land on the next job.
			p.kill(ctx.Err())
		}
	}
}

// send gives the helper a batch of jobs, each of which must then be awaited in turn.
func (p *process) send(ctx context.Context, batch ...*exchange) error {
	defer p.killOn(ctx)()
	p.weigh = false
	p.batches++
	if p.batches == 1 {
		if err := p.greet(); err != nil {
			return err
		}
	}
	for i, work := range batch {
		work.send(p.out, len(batch)-1-i)
	}
	return p.explain(ctx, batch[0], flush(p.out))
}

// await relays the helper's answer to one job.
func (p *process) await(ctx context.Context, work *exchange) error {
	defer p.killOn(ctx)()
	p.jobs++
	p.watch.begin(work.job.Limits)
	defer func() { p.weigh = p.watch.end() || p.weigh || p.jobs%weighEvery == 0 }()
	return p.explain(ctx, work, work.receive(p.in, p.out, &p.watch))
}

// explain turns a broken pipe into the reason why the helper died.
func (p *process) explain(ctx context.Context, work *exchange, err error) error {
	if _, broken := errors.AsType[pipeError](err); !broken {
		return err
	}
	p.end()
	switch reason := p.killed.Load(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case reason != nil:
		return *reason
	case errors.Is(err, errProtocol):
		return crashed("The reader's process sent a malformed message.")
	case p.stderr.mention("stack overflow", "stack exceeds"):
		return crashed("The reader overflowed its stack.")
	case p.stderr.mention("out of memory", "cannot allocate memory", "failed to create new OS thread"):
		return crashed(outOfMemory)
	case p.batches > 1 && !work.heard:
		return errDiedIdle
	}
	return crashed(fmt.Sprintf("The reader's process died (%v).", p.cmd.ProcessState))
}

// greet waits for the helper to start, which no document can prevent.
func (p *process) greet() error {
	timer := time.AfterFunc(startTimeout, func() { p.kill(errors.New("a helper process did not start in time")) })
	defer timer.Stop()
	if p.in.expect(kindHello, nil) == nil {
		return nil
	}
	p.end()
	if reason := p.killed.Load(); reason != nil {
		return *reason
	}
	line, _, _ := bytes.Cut(p.stderr.text, []byte("\n"))
	return fmt.Errorf("a helper process did not start (%v): %s", p.cmd.ProcessState, line)
}

// fit reports whether the helper should be given another job.
func (p *process) fit(bloat int64) bool {
	return p.killed.Load() == nil && (!p.weigh || p.watch.resident() <= bloat)
}

func (p *process) kill(reason error) {
	p.killed.CompareAndSwap(nil, &reason)
	_ = p.cmd.Process.Kill()
}

// end kills the helper and waits for it. It may be repeated.
func (p *process) end() {
	_ = p.cmd.Process.Kill()
	<-p.exited
	p.stdin.Close()
	p.stdout.Close()
}

// lastWords keeps the start of a helper's standard error, where Go's runtime
// says why it gave up. It may hold a document's text, so it is never quoted
// once a job has begun.
type lastWords struct{ text []byte }

func (w *lastWords) Write(p []byte) (int, error) {
	const keep = 16 << 10
	w.text = append(w.text, p[:min(len(p), keep-len(w.text))]...)
	return len(p), nil
}

func (w *lastWords) mention(phrases ...string) bool {
	for _, phrase := range phrases {
		if bytes.Contains(w.text, []byte(phrase)) {
			return true
		}
	}
	return false
}
