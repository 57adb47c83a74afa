package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"

	"custody/shared/matter/host"
	"custody/shared/meter"
)

// A screen is standard error, with a line of progress. On a terminal that line is
// redrawn in place, and wiped before any other output. Elsewhere each is a plain line.
type screen struct {
	out io.Writer
	// width is 0 unless out is a terminal.
	width int

	mu sync.Mutex
	// drawn is the length of the line that is showing, and midLine is set while other output has one open.
	drawn   int
	midLine bool
}

func newScreen(out io.Writer) *screen {
	s := &screen{out: out}
	if file, ok := out.(*os.File); ok && isTerminal(out) && os.Getenv("TERM") != "dumb" {
		s.width, _, _ = term.GetSize(int(file.Fd()))
		if s.width < 2 {
			s.width = 80
		}
	}
	return s
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// interval is the time between two lines of progress.
func (s *screen) interval() time.Duration {
	if s.width == 0 {
		return 5 * time.Second
	}
	return 200 * time.Millisecond
}

// draw shows a line of progress. It pads with spaces, since Windows' classic console prints escape codes as they are.
func (s *screen) draw(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.midLine:
	case s.width == 0:
		fmt.Fprintln(s.out, line)
	default:
		line = line[:min(len(line), s.width-1)]
		fmt.Fprintf(s.out, "\r%-*s", s.drawn, line)
		s.drawn = len(line)
	}
}

func (s *screen) wipe() { _, _ = s.writeTo(s.out, nil) }

func (s *screen) Write(p []byte) (int, error) { return s.writeTo(s.out, p) }

func (s *screen) writeTo(w io.Writer, p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.drawn > 0 {
		fmt.Fprintf(s.out, "\r%s\r", strings.Repeat(" ", s.drawn))
		s.drawn = 0
	}
	if len(p) == 0 {
		return 0, nil
	}
	s.midLine = p[len(p)-1] != '\n'
	return w.Write(p)
}

// A sharedOutput is standard output where that is the screen's terminal too.
type sharedOutput struct {
	screen *screen
	out    io.Writer
}

func (o sharedOutput) Write(p []byte) (int, error) { return o.screen.writeTo(o.out, p) }

// showSteps draws the steps of ctx's meter until the function that it returns is called.
func (s *screen) showSteps(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var group sync.WaitGroup
	group.Go(func() {
		defer s.wipe()
		showing := false
		for host.Sleep(ctx, s.interval()) == nil {
			reading, underWay := meter.Read(ctx)
			if underWay {
				s.draw(describeStep(reading))
			} else if showing {
				s.wipe()
			}
			showing = underWay
		}
	})
	return func() {
		cancel()
		group.Wait()
	}
}

func plural(n int64, noun string) string { return english.Plural(int(n), noun, "") }

// describeStep gives a total and a time only if the step knows them. The time is that step's, not the command's.
func describeStep(r meter.Reading) string {
	if r.Total == 0 || r.Done > r.Total {
		return fmt.Sprintf("%s: %s %s so far", r.Doing, humanize.Comma(r.Done), r.Unit)
	}
	line := fmt.Sprintf("%s: %s of %s %s", r.Doing, humanize.Comma(r.Done), humanize.Comma(r.Total), r.Unit)
	if r.Done > 0 && r.Done < r.Total && r.Elapsed >= 2*time.Second {
		left := r.Elapsed.Seconds() * float64(r.Total-r.Done) / float64(r.Done)
		line += fmt.Sprintf(", about %s left in this step", time.Duration(min(left+1, 1e7))*time.Second)
	}
	return line
}
