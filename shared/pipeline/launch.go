package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// launching holds the lease from a task's launch until the task takes it over.
const launching = "launching"

// launchTasks starts tasks for as many waiting rows as the cap allows. A listing
// of open rows may lag or be cut short, so the rows that have tasks are kept in
// a row as well, and seen only adds to them.
func (s *Sweeper) launchTasks(ctx context.Context, waiting, seen []evidence.ItemID, controls *Controls) error {
	if len(waiting) == 0 {
		return nil
	}
	var chosen []evidence.ItemID
	_, err := s.ledger.Update(ctx, evidence.DeriveID(string(ledger.SweepClass), "tasks"), func(row *ledger.Row) (_ *ledger.Event, err error) {
		var known, running []evidence.ItemID
		// A row that does not exist yet means none.
		_ = json.Unmarshal(row.Data, &known)
		for _, id := range slices.Compact(slices.Sorted(slices.Values(append(known, seen...)))) {
			task, err := s.ledger.Find(ctx, id)
			if err != nil {
				return nil, err
			}
			if task.Work.Lane == evidence.LongLane && task.Work.Holder != "" {
				running = append(running, id)
			}
		}
		chosen = waiting[:min(len(waiting), max(0, controls.Settings.Concurrency(evidence.LongLane)-len(running)))]
		if len(chosen) == 0 {
			return nil, ledger.ErrNoChange
		}
		row.Class = ledger.SweepClass
		row.Data, err = json.Marshal(append(running, chosen...))
		return nil, err
	})
	if err != nil {
		return err
	}
	for _, id := range chosen {
		err = errors.Join(err, s.launch(ctx, id, controls))
	}
	return err
}

// launch reserves a row for a task and starts one. If the task never takes the
// lease over, for whatever reason, the lease lapses and an attempt is spent.
func (s *Sweeper) launch(ctx context.Context, id evidence.ItemID, controls *Controls) error {
	row, err := s.ledger.Find(ctx, id)
	if err != nil {
		return err
	}
	var fence int64
	err = s.updateOrDeadLetter(ctx, row, controls, func(row *ledger.Row) (*ledger.Event, error) {
		fence = 0
		if row.Work.Lane != evidence.LongLane || !row.Work.Ready() {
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
		return err
	}
	return s.matter.Launcher.Launch(ctx, id, fence)
}
