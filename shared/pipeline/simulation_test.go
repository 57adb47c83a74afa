package pipeline_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/pipeline"
)

var (
	seeds     = flag.Int("seeds", 300, "how many seeds to simulate")
	firstSeed = flag.Int("first-seed", 1, "the first seed to simulate")
)

// A simulation has two collections. "own" comes from `custody upload`, and the
// collector's list for it may come at any time, even after it is closed. "sync"
// is copied in with a list that has prefixed paths, a wrong digest and a lost file.
type simulation struct {
	own   []file
	dir   string
	clean map[string]evidence.Record
}

func newSimulation(t *testing.T) *simulation {
	mail := mailWith("Terms", "thirty days")
	inner := zipOf(file{"deep.txt", "deep down"})
	s := &simulation{own: []file{
		{"a.eml", mail},
		{"empty.txt", ""},
		{"large.zip", zipOf(file{"a.txt", "first"}, file{"copy.eml", mail}, file{"inner.zip", inner}, file{"z.txt", "last"})},
	}}
	s.dir = sourceFolder(t, s.own...)
	var problems []string
	s.clean, problems = s.run(t, 0, nil)
	if len(problems) > 0 || len(s.clean) != 15 {
		t.Fatalf("the clean run gave %d rows and %q", len(s.clean), problems)
	}
	return s
}

// run simulates one seed, and seed 0 with no faults. It returns the final rows,
// and each way in which they break the invariants.
func (s *simulation) run(t *testing.T, seed uint64, sabotage func(*world)) (records map[string]evidence.Record, problems []string) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, seed)
		defer w.stop()
		w.m.Defaults.LongSize = 600
		if seed != 0 {
			w.unsettle()
		}
		if sabotage != nil {
			sabotage(w)
		}
		w.start()
		s.play(w)

		w.set(func() { w.fault, w.lose, w.echo = nil, nil, nil })
		for range 6 {
			// Time for what only a sweep can find. The sweeper itself may still be stalled.
			time.Sleep(5 * time.Minute)
			operator := w.operator()
			_, err := operator.Resume(w.ctx, evidence.Lanes(), []string{"own", "sync"}, "")
			w.must(err)
			w.settle()
			retried, err := operator.Retry(w.ctx, pipeline.Selection{DeadLetters: true}, "")
			w.must(err)
			report := w.report()
			if retried == 0 && report.Finished && report.Imbalances.Count == 0 {
				break
			}
		}
		records = w.records()
		problems = s.check(w, records)
	})
	return records, problems
}

// unsettle turns on each kind of fault, at a rate of its own for the seed.
func (w *world) unsettle() {
	rate := func(kind string, most float64) float64 { return most * float64(w.draw("rate", kind)%4) / 3 }
	w.lose = func(c call) bool { return w.chance(rate("lose", 30), "lose", c.id()) }
	w.echo = func(c call) bool { return w.chance(rate("echo", 60), "echo", c.id()) }
	w.fault = func(c call) fault {
		for _, kind := range []fault{failBefore, loseReply, crashAfter, stall} {
			if w.chance(rate(fmt.Sprint(kind), 1.5), kind, c.id()) {
				return kind
			}
		}
		return none
	}
}

// play is what the people do, at times drawn from the seed.
func (s *simulation) play(w *world) {
	var people sync.WaitGroup
	after := func(group *sync.WaitGroup, limit time.Duration, name string, act func()) {
		group.Go(func() {
			w.sleep(w.within(limit, name))
			act()
		})
	}
	after(&people, time.Minute, "own", func() {
		w.upload(s.dir, "own", "")
		w.close("own")
	})
	after(&people, 10*time.Minute, "late list", func() {
		w.copy("_hashlists/own/late", sums(s.own[1], s.own[2], file{"never.txt", "lost"}))
	})
	people.Go(func() {
		var copies sync.WaitGroup
		good := zipOf(file{"x.txt", "member"})
		after(&copies, 3*time.Minute, "files", func() {
			w.copyAll(file{"sync/good.zip", good}, file{"sync/bad.txt", "altered"}, file{"sync/good.zip", good})
		})
		after(&copies, 3*time.Minute, "list", func() {
			w.copy("_hashlists/sync/list", sums(file{"/mnt/Good.zip", good}, file{"/mnt/bad.txt", "original"}, file{"/mnt/gone.txt", "lost"}))
		})
		copies.Wait()
		w.close("sync")
	})
	if w.seed != 0 && w.chance(50, "freeze") {
		after(&people, 5*time.Minute, "freeze", func() {
			w.insist("freezer", func(p *process) error { return p.Operator().Freeze(w.ctx, evidence.Lanes(), "A drill.") })
			w.sleep(w.within(10*time.Minute, "thaw"))
			w.insist("freezer", func(p *process) error { _, err := p.Operator().Resume(w.ctx, evidence.Lanes(), nil, ""); return err })
		})
	}
	after(&people, 30*time.Minute, "resume", func() {
		_, _ = w.process("resumer").Operator().Resume(w.ctx, nil, []string{"sync"}, "")
	})
	people.Wait()
}

func (s *simulation) check(w *world, records map[string]evidence.Record) (problems []string) {
	if s.clean != nil && !cmp.Equal(s.clean, records) {
		problems = append(problems, "the rows differ from a clean run's:\n"+cmp.Diff(s.clean, records))
	}
	for path, record := range records {
		events := w.events(record.ItemID)
		finished := 0
		for _, event := range events {
			if event == ledger.Committed || event == ledger.Quarantined || event == ledger.Missed {
				finished++
			}
		}
		if finished != 1 || record.Status.Open() {
			problems = append(problems, fmt.Sprintf("%s is %s after the events %v", path, record.Status, events))
		}
	}
	if report := w.report(); !report.Finished || report.Imbalances.Count > 0 {
		problems = append(problems, fmt.Sprintf("the matter is unfinished or does not balance: %q %v", report.Problems, report.Imbalances))
	}
	return problems
}

func TestSimulation(t *testing.T) {
	s := newSimulation(t)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		if _, problems := s.run(t, uint64(seed), nil); len(problems) > 0 || t.Failed() {
			t.Fatalf("seed %d (repeat it with -first-seed %[1]d -seeds 1): %s", seed, problems)
		}
	}
}

// unfenced lets a worker that has lost its lease commit all the same.
type unfenced struct{ ledger.Table }

func (u unfenced) Advance(ctx context.Context, row *ledger.Row, event *ledger.Entry) error {
	err := u.Table.Advance(ctx, row, event)
	if latest, _ := u.Load(ctx, row.ID); errors.Is(err, ledger.ErrStale) && event != nil && latest.Work.Fence > row.Work.Fence {
		row.Revision, row.Events = latest.Revision+1, latest.Events+1
		return u.Table.Advance(ctx, row, &ledger.Entry{Subject: row.ID, Seq: row.Events, JSON: event.JSON})
	}
	return err
}

func TestSimulationCatchesARemovedFence(t *testing.T) {
	s := newSimulation(t)
	// About one seed in fifty shows the fault. Which ones do varies with the scheduler.
	for seed := range uint64(2000) {
		if _, problems := s.run(t, seed, func(w *world) { w.m.Table = unfenced{w.m.Table} }); len(problems) > 0 {
			t.Logf("seed %d: %s", seed, problems)
			return
		}
	}
	t.Error("no seed noticed that stale workers can commit")
}
