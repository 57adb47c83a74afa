// Package host is where a matter lives and its work is done: a folder on this
// machine, or a stack on AWS. Commands use a Host, and never ask which it is.
package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"custody/shared/evidence"
	"custody/shared/intake/upload"
	"custody/shared/internal/clock"
	"custody/shared/matter"
	"custody/shared/matter/stack"
	"custody/shared/pipeline"
)

// A Host keeps one matter. The methods down to Open work before it is open.
type Host interface {
	// Title returns what a report calls the matter.
	Title() string
	// AutoOCR returns what `--ocr auto` asks of each item.
	AutoOCR() evidence.OCRChoice
	// CheckSource refuses a folder to be uploaded that overlaps the matter.
	CheckSource(dir string) error
	// CheckOutput refuses a path to be written that lies among the matter's own files.
	CheckOutput(path string) error

	// Open opens the matter. Unless it fails, the caller calls Close.
	Open(ctx context.Context, mode Mode) (*matter.Matter, error)
	Close() error

	// Actor returns who audit events will name.
	Actor(ctx context.Context) (string, error)
	// CheckOCR reports why the matter's workers could not recognise these languages,
	// as far as that can be known from here.
	CheckOCR(ctx context.Context, languages []string) error
	// Announce makes an upload's objects known to the pipeline, where no event does that.
	// It is called from a Job's Start.
	Announce(u *upload.Upload)
	// Work runs a job, and reports whether the work that it set going has ended.
	Work(ctx context.Context, job Job) (ended bool, err error)
	// Watch returns once no more progress is to be expected.
	Watch(ctx context.Context) error
	// CanTally reports whether counting every item is cheap enough to show progress by.
	CanTally() bool
	// Attended reports whether anything would do the work that remains.
	Attended() (bool, error)
}

// A Mode says how a matter is opened.
type Mode int

const (
	// MustExist opens a matter that is there.
	MustExist Mode = iota
	// MayCreate makes the matter first if there is none, where the host can.
	MayCreate
	// Unchecked opens a matter even if it is damaged, so that it can be examined.
	Unchecked
)

// A Job gives a matter something to do.
type Job struct {
	Config pipeline.Config
	// Start adds the work.
	Start func(context.Context, *pipeline.WorkList) error
	// Wait asks for the work to be waited for. A folder's work always is, since
	// this process does it.
	Wait bool
	// Workers is how many parsers a folder runs at once. Zero fits the machine.
	Workers int
	// Waiting is called when the ledger begins to show the work's progress.
	Waiting func()
}

// New returns the host that --matter names. It opens nothing. Offline, unless it is
// nil, is called now and then while the host waits for the network.
func New(name string, offline func()) (Host, error) {
	stackName, onAWS := strings.CutPrefix(name, "aws://")
	switch {
	case stackName == "":
		return nil, errors.New("give --matter a folder, or aws://NAME")
	case onAWS:
		return &stackHost{name: stackName, patience: stack.Patience{Notify: offline}}, nil
	case strings.Contains(name, "://"):
		return nil, fmt.Errorf("%q is neither a folder nor aws://NAME", name)
	}
	return &folderHost{dir: name}, nil
}

// Within reports whether path, which need not exist yet, is dir or lies under it.
func Within(path, dir string) bool {
	outer, err := os.Stat(dir)
	if err != nil {
		return false
	}
	path, _ = filepath.Abs(path)
	for last := ""; path != last; last, path = path, filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if info, err := os.Stat(path); err == nil && os.SameFile(info, outer) {
			return true
		}
	}
	return false
}

// Sleep is clock.Sleep for the command, which cannot import an internal package.
func Sleep(ctx context.Context, pause time.Duration) error { return clock.Sleep(ctx, pause) }
