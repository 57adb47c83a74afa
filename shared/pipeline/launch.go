package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
	"custody/shared/matter/settings"
)

const (
	// launching holds the lease from a task's launch until the task takes it over.
	launching = "launching"
	// mostRanked bounds the waiting rows that are read to decide which goes first.
	mostRanked = 5000
	// refusalsToFreeze is how many sweeps in a row may fail to start a first task.
	refusalsToFreeze = 5
)

// longRows is what one listing of the open rows shows of the long lane.
type longRows struct {
	running, waiting []evidence.ItemID
}

// add notes a ticket of the long lane.
func (r *longRows) add(ticket ledger.Ticket) {
	switch {
	case ticket.Leased:
		r.running = append(r.running, ticket.ID)
	case ticket.Parked == "" && !ticket.Due.After(time.Now()) && len(r.waiting) < mostRanked:
		r.waiting = append(r.waiting, ticket.ID)
	}
}

// awaitsTask reports whether a task could start on the row now.
func awaitsTask(row *ledger.Row) bool {
	return row.Work.Lane == evidence.LongLane && row.Work.Ready() && !row.Work.Due.After(time.Now())
}

// rank returns the rows that still wait, in the order in which tasks should take them.
// Containers go before files that crashed a parser, since their children keep the other
// lanes busy. Then come those that have failed least, and then those that waited longest.
func (l *WorkList) rank(ctx context.Context, waiting []evidence.ItemID, s *settings.Settings) ([]evidence.ItemID, error) {
	type candidate struct {
		id    evidence.ItemID
		class int
		work  ledger.Work
	}
	const container, retry = 0, 1
	candidates := make([]*candidate, len(waiting))
	reads := newBatch(ctx, 0, nil)
	for i, id := range waiting {
		err := reads.start(func(ctx context.Context) error {
			row, err := l.ledger.Find(ctx, id)
			if err != nil || !awaitsTask(row) {
				return err
			}
			candidates[i] = &candidate{id: id, class: retry, work: row.Work}
			// A hash list has no item, and a whole collection may be waiting for it.
			if row.Item == nil || row.Item.Record.Bytes() >= s.LongSize || row.Item.Checkpoint.Count > 0 {
				candidates[i].class = container
			}
			return nil
		})
		if err != nil {
			return nil, cmp.Or(reads.wait(), err)
		}
	}
	if err := reads.wait(); err != nil {
		return nil, err
	}
	candidates = slices.DeleteFunc(candidates, func(c *candidate) bool { return c == nil })
	slices.SortStableFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(a.work.Attempts, b.work.Attempts), a.work.Due.Compare(b.work.Due))
	})
	ranked := make([]evidence.ItemID, len(candidates))
	for i, c := range candidates {
		ranked[i] = c.id
	}
	return ranked, nil
}

// takeSlots gives the lane's free slots to the first of the waiting rows. It returns
// those, and how many slots were in use. A slot is in use while its row is leased.
// A listing of open rows may lag or be cut short, so the rows that were given slots are
// kept in a row as well, and rows.running only adds to them.
func (l *WorkList) takeSlots(ctx context.Context, rows longRows, controls *Controls) (chosen []evidence.ItemID, inUse int, err error) {
	_, err = l.ledger.Update(ctx, evidence.DeriveID(string(ledger.SweepClass), "tasks"), func(row *ledger.Row) (_ *ledger.Event, err error) {
		var known, running []evidence.ItemID
		// A row that does not exist yet means none.
		_ = json.Unmarshal(row.Data, &known)
		for _, id := range slices.Compact(slices.Sorted(slices.Values(append(known, rows.running...)))) {
			task, err := l.ledger.Find(ctx, id)
			if err != nil {
				return nil, err
			}
			if task.Work.Lane == evidence.LongLane && task.Work.Leased() {
				running = append(running, id)
			}
		}
		inUse = len(running)
		free := max(0, controls.Settings.Concurrency(evidence.LongLane)-inUse)
		chosen = rows.waiting[:min(len(rows.waiting), free)]
		if len(chosen) == 0 {
			return nil, ledger.ErrNoChange
		}
		row.Class = ledger.SweepClass
		row.Data, err = json.Marshal(append(running, chosen...))
		return nil, err
	})
	return chosen, inUse, err
}

// launchTasks starts tasks for as many waiting rows as the cap allows.
func (s *Sweeper) launchTasks(ctx context.Context, rows longRows, controls *Controls) (err error) {
	if len(rows.waiting) == 0 || len(rows.running) >= controls.Settings.Concurrency(evidence.LongLane) {
		return nil
	}
	if rows.waiting, err = s.rank(ctx, rows.waiting, &controls.Settings); err != nil {
		return err
	}
	chosen, running, err := s.takeSlots(ctx, rows, controls)
	if err != nil || len(chosen) == 0 {
		return err
	}
	for _, id := range chosen {
		started, launchErr := s.launch(ctx, id, controls)
		refusal, refused := errors.AsType[*queue.LaunchRefusal](launchErr)
		if refused {
			s.config.Log.Warn("a task was refused", "stage", evidence.LongLane, "item_id", id, "error", refusal)
			// The others would be refused too. While any task runs, it will come to them.
			if running == 0 {
				return errors.Join(err, s.countRefusal(ctx, refusal, controls))
			}
			break
		}
		if started {
			running++
		}
		err = errors.Join(err, launchErr)
	}
	if running > 0 {
		err = errors.Join(err, s.forgetRefusals(ctx))
	}
	return err
}

// launch leases a row for a task, and starts one. After a refusal the row waits again at
// no cost. If a task never takes the lease over, it lapses and an attempt is spent.
func (s *Sweeper) launch(ctx context.Context, id evidence.ItemID, controls *Controls) (started bool, err error) {
	row, err := s.ledger.Find(ctx, id)
	if err != nil {
		return false, err
	}
	var fence int64
	err = s.updateOrDeadLetter(ctx, row, controls, func(row *ledger.Row) (*ledger.Event, error) {
		fence = 0
		if !awaitsTask(row) {
			return nil, ledger.ErrNoChange
		}
		if exhausted(row, &controls.Settings) {
			return nil, nil
		}
		row.Work.Lease(launching, controls.Settings.LaunchTime)
		fence = row.Work.Fence
		return &ledger.Event{Type: ledger.Launched}, nil
	})
	if err != nil || fence == 0 {
		return false, err
	}
	launchErr := s.matter.Launcher.Launch(ctx, id, fence)
	refusal, refused := errors.AsType[*queue.LaunchRefusal](launchErr)
	if !refused {
		return launchErr == nil, launchErr
	}
	_, err = s.ledger.Update(ctx, id, func(row *ledger.Row) (*ledger.Event, error) {
		if row.Work.Holder != launching || row.Work.Fence != fence {
			return nil, ledger.ErrNoChange
		}
		row.Work.Offer(evidence.LongLane, 0)
		return &ledger.Event{Type: ledger.Waiting, Detail: cleanDetail(refusal.Reason)}, nil
	})
	return false, cmp.Or(err, launchErr)
}

// refusals counts the sweeps in a row at which no task ran and none could be started.
type refusals struct {
	Count int `json:"count"`
	// Resumes is the matter's at the time, so that the count starts again after `custody resume`.
	Resumes int64 `json:"resumes,omitempty"`
}

func refusalsID() evidence.ItemID { return evidence.DeriveID(string(ledger.SweepClass), "refusals") }

// countRefusal freezes the lane once refusals have gone on for too long. They spend no
// attempts, so nothing else would end them or tell anyone.
func (s *Sweeper) countRefusal(ctx context.Context, refusal *queue.LaunchRefusal, controls *Controls) error {
	var counted refusals
	_, err := s.ledger.Update(ctx, refusalsID(), func(row *ledger.Row) (_ *ledger.Event, err error) {
		var before refusals
		// A row that does not exist yet means none.
		_ = json.Unmarshal(row.Data, &before)
		counted = refusals{Count: 1, Resumes: controls.Resumes}
		if before.Resumes == controls.Resumes {
			counted.Count += before.Count
		}
		row.Class = ledger.SweepClass
		row.Data, err = json.Marshal(counted)
		return nil, err
	})
	if err != nil || counted.Count < refusalsToFreeze {
		return err
	}
	why := fmt.Sprintf("%d launches in a row were refused, last with: %s", counted.Count, refusal.Reason)
	return s.trip(ctx, evidence.LongLane, why, controls)
}

func (s *Sweeper) forgetRefusals(ctx context.Context) error {
	_, err := s.ledger.Update(ctx, refusalsID(), func(row *ledger.Row) (*ledger.Event, error) {
		if len(row.Data) == 0 {
			return nil, ledger.ErrNoChange
		}
		row.Data = nil
		return nil, nil
	})
	return err
}
