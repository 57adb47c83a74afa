package subprocess

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/readers"
)

const (
	// invocation looks like a flag, so a binary that does not serve refuses it.
	invocation = "-custody-helper"

	// maxStack lets endless recursion end as what it is, before any memory limit.
	maxStack = 32 << 20
	// ballastSize spaces out collections while the heap is small. It is never
	// touched, so it takes no real memory. Without it, files under 100 KB take
	// about a tenth more processor time.
	ballastSize = 6 << 20
	// largeText is the size from which text is sent at once, to outlive a crash.
	largeText = 16 << 10
	// progressEvery is how often the skipping of stored children is reported.
	progressEvery = 10 * time.Millisecond
)

// Invoked reports whether a Pool started this process. If so, main or TestMain
// must exit with the result of Serve before doing anything else.
func Invoked() bool { return len(os.Args) == 2 && os.Args[1] == invocation }

// Serve does the parent's jobs until it closes the pipe, and returns the exit status.
func Serve(formats []extract.Format) int {
	// Windows ignores TZ, and some libraries build their times in the local zone.
	time.Local = time.UTC
	// The parent decides what becomes of the job in hand.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	settleIn()
	debug.SetMaxStack(maxStack)
	// There is a helper for each core. More threads would only spin.
	runtime.GOMAXPROCS(1)
	ballast := make([]byte, ballastSize)
	defer runtime.KeepAlive(ballast)

	s := &server{extractor: readers.New(formats), in: newScanner(os.Stdin), out: newSender(os.Stdout)}
	// What a library prints must not be taken for frames.
	os.Stdout = os.Stderr
	s.out.frame(kindHello, nil)
	var err error
	for err == nil {
		if err = s.out.flush(); err == nil {
			err = s.serveBatch()
		}
	}
	if errors.Is(err, io.EOF) {
		return 0
	}
	fmt.Fprintln(os.Stderr, "helper:", err)
	return 1
}

// A server is the helper's end of the pipe, and the Receiver or PageReceiver of its jobs.
type server struct {
	extractor *readers.Extractor
	in        *scanner
	out       *sender
	batch     []request
	data      []byte
	memory    int64
	reported  time.Time
}

// serveBatch reads every request first, since a job may ask its parent a question.
func (s *server) serveBatch() error {
	s.batch, s.data = s.batch[:0], s.data[:0]
	for more := true; more; {
		s.batch = append(s.batch, request{})
		req := &s.batch[len(s.batch)-1]
		if err := s.readRequest(req); err != nil {
			return err
		}
		more = req.Following > 0
	}
	data := s.data
	for i := range s.batch {
		req := &s.batch[i]
		s.out.flushed = false
		s.serve(req, data[:req.Size:req.Size])
		data = data[req.Size:]
		if s.out.flushed {
			// Half an answer would get this job the blame for the next one's crash.
			_ = s.out.flush()
		}
	}
	return nil
}

// readRequest reads a request, and adds its file to s.data.
func (s *server) readRequest(req *request) error {
	if err := s.in.expect(kindRequest, req); err != nil {
		return err
	}
	end := len(s.data) + req.Size
	s.data = slices.Grow(s.data, req.Size)
	for len(s.data) < end {
		k, payload, err := s.in.next()
		if err != nil {
			return err
		} else if k != kindBytes {
			return errProtocol
		}
		s.data = append(s.data, payload...)
	}
	return nil
}

func (s *server) serve(req *request, data []byte) {
	s.limitMemory(req.Limits.Memory)

	job := extract.Job{
		Path: req.Path, Data: data, Name: req.Name, Declared: req.Declared,
		Passwords: s.passwords, Skip: req.Skip, Off: req.Off, Limits: req.Limits, Chat: req.Chat,
	}
	if req.HasFolder {
		job.Folder = remoteFolder{s}
	}
	var end outcome
	var err error
	switch req.Call {
	case callExtract:
		end.Result, err = s.extractor.Extract(context.Background(), job, s)
	case callIdentify:
		end.Result, err = s.extractor.Identify(context.Background(), job)
	case callRender:
		err = s.extractor.Render(context.Background(), job, req.Render, s)
		if fault := evidence.FaultOf(err); fault != nil {
			end.Result.Fault = fault
			err = nil
		}
	}
	if err != nil && !errors.As(err, &end.Breakdown) {
		end.Failure = err.Error()
		end.TooLarge = errors.Is(err, extract.ErrTooLarge)
	}
	s.out.encode(kindOutcome, &end)
}

// limitMemory makes the collector work before garbage can reach the limit,
// which the parent enforces, and has the system stop a runaway in any case.
func (s *server) limitMemory(limit int64) {
	if limit == s.memory {
		return
	}
	s.memory = limit
	capMemory(limit)
	if limit <= 0 {
		limit = math.MaxInt64
	}
	debug.SetMemoryLimit(limit / 4 * 3)
}

func (s *server) passwords() (list []string, err error) {
	s.out.frame(kindAskPasswords, nil)
	if err = s.out.flush(); err == nil {
		err = s.in.expect(kindPasswords, &list)
	}
	return list, err
}

func (s *server) Write(text []byte) (int, error) {
	s.out.frame(kindText, text)
	if len(text) >= largeText {
		return len(text), s.out.flush()
	}
	return len(text), s.out.err
}

func (s *server) BeginChild(parent evidence.Type, child extract.Child) (io.Writer, error) {
	s.out.encode(kindBeginChild, &childStart{parent, child})
	return s.out, s.out.err
}

func (s *server) EndChild(fault *evidence.Fault) error { return s.end(kindEndChild, fault) }

func (s *server) Opened(count int) error {
	s.out.encode(kindOpened, count)
	return s.out.flush()
}

func (s *server) BeginPage(page extract.PageHeader) (io.Writer, error) {
	s.out.encode(kindBeginPage, &page)
	return s.out, s.out.err
}

func (s *server) EndPage(fault *evidence.Fault) error { return s.end(kindEndPage, fault) }

// end flushes, so that no finished child or page is lost to a later crash.
func (s *server) end(k kind, fault *evidence.Fault) error {
	if fault == nil {
		s.out.frame(k, nil)
	} else {
		s.out.encode(k, fault)
	}
	return s.out.flush()
}

func (s *server) Skipped() {
	if time.Since(s.reported) >= progressEvery {
		s.reported = time.Now()
		s.notify(kindProgress)
	}
}

func (s *server) Untimed(work func()) {
	limit := s.memory
	s.notify(kindUntimed)
	s.limitMemory(0)
	runtime.SetDefaultGOMAXPROCS()
	defer func() {
		runtime.GOMAXPROCS(1)
		debug.FreeOSMemory()
		s.limitMemory(limit)
		s.notify(kindProgress)
	}()
	work()
}

// Parallel implements readers.Scheduler.
func (s *server) Parallel(work func()) {
	runtime.SetDefaultGOMAXPROCS()
	defer runtime.GOMAXPROCS(1)
	work()
}

// notify leaves an error with the sender, where the next write finds it.
func (s *server) notify(k kind) {
	s.out.frame(k, nil)
	_ = s.out.flush()
}
