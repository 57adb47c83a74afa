package pipeline

import (
	"context"
	"errors"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
	"custody/shared/matter/settings"
)

// Controls is what an operator has set, as it was at one moment.
type Controls struct {
	ledger.Matter
	Settings settings.Settings
	read     time.Time
}

// controlsLife keeps the matter's one row from being read for every item.
const controlsLife = time.Second

// Controls reads the settings and freezes now in force.
func (l *WorkList) Controls(ctx context.Context) (*Controls, error) {
	row, err := l.ledger.Find(ctx, ledger.MatterID())
	if err != nil {
		return nil, err
	}
	return l.remember(row)
}

func (l *WorkList) remember(row *ledger.Row) (_ *Controls, err error) {
	c := &Controls{read: time.Now()}
	if row.Matter != nil {
		c.Matter = *row.Matter
	}
	if c.Settings, err = l.matter.Defaults.With(c.Matter.Settings); err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.controls = c
	return c, nil
}

// recentControls is Controls, up to controlsLife old. A freeze is always read
// again, since acting on a stale one would park rows that nobody is coming for.
func (l *WorkList) recentControls(ctx context.Context, lane evidence.Lane) (*Controls, error) {
	l.mu.Lock()
	c := l.controls
	l.mu.Unlock()
	if c != nil && time.Since(c.read) < controlsLife && c.Frozen[lane] == "" {
		return c, nil
	}
	return l.Controls(ctx)
}

func (l *WorkList) updateMatter(ctx context.Context, change func(*ledger.Matter) (*ledger.Event, error)) (*Controls, error) {
	row, err := l.ledger.Update(ctx, ledger.MatterID(), func(row *ledger.Row) (*ledger.Event, error) {
		if row.Matter == nil {
			row.Class, row.Matter = ledger.MatterClass, &ledger.Matter{}
		}
		return change(row.Matter)
	})
	if err != nil {
		return nil, err
	}
	return l.remember(row)
}

func freeze(m *ledger.Matter, lanes []evidence.Lane, why string) (*ledger.Event, error) {
	if m.Frozen == nil {
		m.Frozen = map[evidence.Lane]string{}
	}
	before := len(m.Frozen)
	for _, lane := range lanes {
		if m.Frozen[lane] == "" {
			m.Frozen[lane] = why
		}
	}
	if len(m.Frozen) == before {
		return nil, ledger.ErrNoChange
	}
	return &ledger.Event{Type: ledger.Freeze, Detail: why}, nil
}

// SyncFlow makes each lane's queue follow controls.
func (l *WorkList) SyncFlow(ctx context.Context, controls *Controls) (err error) {
	for _, lane := range evidence.Lanes() {
		flow := queue.Flow{Paused: controls.Frozen[lane] != "", Concurrency: controls.Settings.Concurrency(lane)}
		err = errors.Join(err, l.matter.Queue.SetFlow(ctx, lane, flow))
	}
	return err
}
