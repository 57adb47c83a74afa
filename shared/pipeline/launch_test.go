package pipeline_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

// A manualLauncher starts nothing. It gives its answers in turn, and repeats the last.
type manualLauncher struct {
	answers  []error
	launches []manualLaunch
}

type manualLaunch struct {
	id    evidence.ItemID
	fence int64
}

func (l *manualLauncher) Launch(_ context.Context, id evidence.ItemID, fence int64) error {
	l.launches = append(l.launches, manualLaunch{id, fence})
	if len(l.answers) == 0 {
		return nil
	}
	return l.answers[min(len(l.launches), len(l.answers))-1]
}

func (w *world) sweepWith(launcher *manualLauncher) error {
	time.Sleep(time.Minute)
	sweeper := w.process("sweeper")
	sweeper.m.Launcher = launcher
	return sweeper.Sweeper().Sweep(w.ctx)
}

const (
	largeText = "A file of this length is too large for the ingest lane."
	smallText = "A small file."
)

// A waitingFile is put in the long lane, as a large file or one that crashed its parser is.
type waitingFile struct {
	name, content string
	failures      int
}

// putInLongLane registers the files, which have then waited in the order given.
func (w *world) putInLongLane(files ...waitingFile) {
	w.m.Defaults.LongSize = int64(len(largeText))
	for _, file := range files {
		w.copy("c/"+file.name, file.content)
	}
	w.close("c")
	for _, file := range files {
		time.Sleep(time.Second)
		_, err := w.operator().Update(w.ctx, evidence.RootID("c", file.name), func(row *ledger.Row) (*ledger.Event, error) {
			row.Work.Offer(evidence.LongLane, 0)
			row.Work.Attempts = file.failures
			return nil, nil
		})
		w.must(err)
	}
}

func (w *world) workOf(name string) ledger.Work {
	row, err := w.table.Load(w.ctx, evidence.RootID("c", name))
	w.must(err)
	return row.Work
}

// committedInOrder returns the paths of the items that have an outcome.
func (w *world) committedInOrder() (paths []string) {
	entries, err := w.table.Feed(w.ctx, 0)
	w.must(err)
	for _, entry := range entries {
		event, err := ledger.DecodeEvent(entry.JSON)
		w.must(err)
		if event.Type == ledger.Committed {
			paths = append(paths, event.Record.Path)
		}
	}
	return paths
}

func (w *world) whyLongLaneIsFrozen() string {
	controls, err := w.operator().Controls(w.ctx)
	w.must(err)
	return controls.Frozen[evidence.LongLane]
}

func (w *world) capTasks(limit string) {
	capped, err := w.m.Defaults.With(map[string]string{"concurrency.long": limit})
	w.must(err)
	w.m.Defaults = capped
}

func TestOneTaskTakesEveryWaitingRowWithContainersFirst(t *testing.T) {
	scenario(t, func(w *world) {
		w.capTasks("1")
		w.putInLongLane(
			waitingFile{name: "older retry", content: smallText},
			waitingFile{name: "container that failed", content: largeText, failures: 1},
			waitingFile{name: "newer retry", content: smallText},
			waitingFile{name: "older container", content: largeText},
			waitingFile{name: "newer container", content: largeText},
		)
		var launcher manualLauncher
		w.must(w.sweepWith(&launcher))
		w.must(w.process("task").RunTask(w.ctx, launcher.launches[0].id, launcher.launches[0].fence))
		want := []string{"older container", "newer container", "container that failed", "older retry", "newer retry"}
		if got := w.committedInOrder(); !slices.Equal(got, want) || len(launcher.launches) != 1 {
			t.Errorf("%d tasks committed %q, want one and %q", len(launcher.launches), got, want)
		}
	})
}

func TestATaskTakesNoFurtherRow(t *testing.T) {
	for _, test := range []struct {
		name string
		// prepare runs once two tasks have been launched, for "a" and "b".
		prepare   func(w *world)
		wantError bool
	}{
		{name: "once the cap is lowered", prepare: func(w *world) { w.capTasks("1") }},
		{name: "once the lane is frozen", prepare: func(w *world) {
			_, err := w.operator().Ledger().Update(w.ctx, ledger.MatterID(), func(row *ledger.Row) (*ledger.Event, error) {
				row.Class = ledger.MatterClass
				row.Matter = &ledger.Matter{Frozen: map[evidence.Lane]string{evidence.LongLane: "a test"}}
				return nil, nil
			})
			w.must(err)
		}},
		{name: "after a failure", prepare: func(w *world) { w.failReadsOf("c/a") }, wantError: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.putInLongLane(
					waitingFile{name: "a", content: largeText}, waitingFile{name: "b", content: largeText}, waitingFile{name: "c", content: largeText},
				)
				var launcher manualLauncher
				w.must(w.sweepWith(&launcher))
				test.prepare(w)
				err := w.process("task").RunTask(w.ctx, launcher.launches[0].id, launcher.launches[0].fence)
				if third := w.workOf("c"); (err != nil) != test.wantError || !third.Ready() || third.Fence != 0 {
					t.Errorf("the task gave %v, and left the third row as %+v", err, third)
				}
			})
		})
	}
}

func TestRefusedLaunches(t *testing.T) {
	const reason = "the quota of vCPUs is used up"
	refusal := &queue.LaunchRefusal{Reason: reason}
	files := []waitingFile{{name: "a", content: largeText}, {name: "b", content: largeText}}

	t.Run("cost no slot and no attempt, and end in a freeze that says why", func(t *testing.T) {
		scenario(t, func(w *world) {
			w.putInLongLane(files...)
			launcher := manualLauncher{answers: []error{refusal}}
			for sweep := range 5 {
				if why := w.whyLongLaneIsFrozen(); why != "" {
					t.Fatalf("after %d sweeps the lane is frozen: %s", sweep, why)
				}
				w.must(w.sweepWith(&launcher))
				if work := w.workOf("a"); !work.Ready() || work.Attempts != 0 {
					t.Fatalf("a refusal left %+v", work)
				}
			}
			if why := w.whyLongLaneIsFrozen(); !strings.Contains(why, reason) {
				t.Errorf("the freeze says %q", why)
			}
			var last ledger.Entry
			for entry := range w.table.Events(w.ctx, evidence.RootID("c", "a")) {
				last = entry
			}
			if !strings.Contains(string(last.JSON), reason) {
				t.Errorf("the row's last event is %s", last.JSON)
			}
		})
	})

	t.Run("freeze nothing while a task runs", func(t *testing.T) {
		scenario(t, func(w *world) {
			w.putInLongLane(files...)
			launcher := manualLauncher{answers: []error{nil, refusal}}
			for range 8 {
				w.must(w.sweepWith(&launcher))
			}
			if why := w.whyLongLaneIsFrozen(); why != "" || len(launcher.launches) != 9 {
				t.Errorf("after %d launches the freeze is %q", len(launcher.launches), why)
			}
		})
	})

	t.Run("are forgotten once a task starts", func(t *testing.T) {
		scenario(t, func(w *world) {
			w.capTasks("1")
			w.putInLongLane(files...)
			launcher := manualLauncher{answers: []error{refusal, refusal, refusal, refusal, nil, refusal}}
			for range 5 {
				w.must(w.sweepWith(&launcher))
			}
			time.Sleep(w.m.Defaults.LaunchTime)
			for range 4 {
				w.must(w.sweepWith(&launcher))
			}
			if why := w.whyLongLaneIsFrozen(); why != "" || len(launcher.launches) != 9 {
				t.Errorf("after %d launches the freeze is %q", len(launcher.launches), why)
			}
		})
	})

	t.Run("are not assumed from a lost reply", func(t *testing.T) {
		scenario(t, func(w *world) {
			w.putInLongLane(files...)
			err := w.sweepWith(&manualLauncher{answers: []error{errInjected}})
			if work := w.workOf("a"); !errors.Is(err, errInjected) || !work.Leased() {
				t.Errorf("the sweep gave %v, and left %+v", err, work)
			}
		})
	})
}
