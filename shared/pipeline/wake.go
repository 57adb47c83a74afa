package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

const (
	// restForTicket is the sweeper's rest for each row that a pass had to leave parked. A
	// matter that stays halted thus costs 100 tickets a second at most.
	restForTicket = 10 * time.Millisecond
	// stragglerTime is how long after a resume the sweeper takes no such rest. A worker
	// that read the halt just before may still park its row.
	stragglerTime = 15 * time.Minute
)

// A wakeCursor is where and when the sweeper goes on among the paused rows.
type wakeCursor struct {
	After evidence.ItemID `json:"after,omitempty"`
	// Left counts the rows that this pass has left parked.
	Left      int64     `json:"left,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
	Resumed   time.Time `json:"resumed,omitzero"`
}

func wakeCursorID() evidence.ItemID { return evidence.DeriveID(string(ledger.SweepClass), "paused") }

// wakeLifted sees to the rows whose halt or freeze has just been lifted. A stack's sweeper
// is asked to wake them, since there may be millions. Elsewhere they are woken now.
func (l *WorkList) wakeLifted(ctx context.Context) error {
	if l.matter.Launcher == nil {
		return l.Sweeper().WakeAll(ctx)
	}
	_, err := l.ledger.Update(ctx, wakeCursorID(), func(row *ledger.Row) (_ *ledger.Event, err error) {
		row.Class = ledger.SweepClass
		row.Data, err = json.Marshal(wakeCursor{Resumed: ledger.Now()})
		return nil, err
	})
	return err
}

// sweepPaused wakes what it can in the next stretch of the paused rows.
func (s *Sweeper) sweepPaused(ctx context.Context) error {
	row, last, err := loadPlace[wakeCursor](ctx, s.WorkList, wakeCursorID())
	if err != nil || time.Now().Before(last.NotBefore) {
		return err
	}
	// The pauses are read after the cursor, so a resume is either seen here or resets it.
	pauses := s.readPauses(ctx)
	next := wakeCursor{Left: last.Left, Resumed: last.Resumed}
	pick := func(ticket ledger.Ticket) bool {
		holds := pauses.knownToHold(ticket)
		if holds {
			next.Left++
		}
		return !holds
	}
	next.After, err = s.walk(ctx, ledger.PausedGroup, last.After, pick, func(tickets []ledger.Ticket) error {
		return s.wake(ctx, tickets, pauses)
	})
	if next.After == "" {
		rest := time.Duration(next.Left) * restForTicket
		if err == nil && rest > time.Minute && time.Since(last.Resumed) > stragglerTime {
			next.NotBefore = ledger.Now().Add(rest)
		}
		next.Left = 0
	}
	if next == last {
		return err
	}
	return errors.Join(err, s.savePlace(ctx, row, next))
}

// WakeAll offers again every row whose halt or freeze has been lifted.
func (s *Sweeper) WakeAll(ctx context.Context) error {
	pauses := s.readPauses(ctx)
	var chunk []ledger.Ticket
	for ticket, err := range s.ledger.Open(ctx) {
		if err != nil {
			return err
		}
		if ticket.Group() == ledger.PausedGroup && !pauses.knownToHold(ticket) {
			chunk = append(chunk, ticket)
		}
		if len(chunk) == sweepChunk {
			if err := s.wake(ctx, chunk, pauses); err != nil {
				return err
			}
			chunk = chunk[:0]
		}
	}
	return s.wake(ctx, chunk, pauses)
}

// wake offers those of the rows whose pause has been lifted, and sends their messages together.
func (s *Sweeper) wake(ctx context.Context, tickets []ledger.Ticket, pauses *pauses) error {
	var mu sync.Mutex
	woken := map[evidence.Lane][]evidence.ItemID{}
	err := forEvery(tickets, func(ticket ledger.Ticket) error {
		row, err := s.ledger.Update(ctx, ticket.ID, func(row *ledger.Row) (*ledger.Event, error) {
			lifted, err := pauses.lifted(row.Ticket())
			if err != nil {
				return nil, err
			}
			if !lifted {
				return nil, ledger.ErrNoChange
			}
			row.Work.Wake()
			return nil, nil
		})
		if err == nil && row.Work.Ready() {
			mu.Lock()
			defer mu.Unlock()
			woken[row.Work.Lane] = append(woken[row.Work.Lane], row.ID)
		}
		return err
	})
	for _, lane := range evidence.Lanes() {
		if len(woken[lane]) > 0 {
			err = errors.Join(err, s.matter.Queue.Send(ctx, lane, woken[lane]...))
		}
	}
	return err
}

// pauses says which halts and freezes hold. It reads each once, when it is first asked.
// A row that it wakes under a new halt is only parked again.
type pauses struct {
	controls   func() (*Controls, error)
	collection func(name string) (ledger.Collection, error)

	mu          sync.Mutex
	collections map[string]func() (ledger.Collection, error)
}

func (l *WorkList) readPauses(ctx context.Context) *pauses {
	return &pauses{
		controls:    sync.OnceValues(func() (*Controls, error) { return l.Controls(ctx) }),
		collection:  func(name string) (ledger.Collection, error) { return l.collection(ctx, name) },
		collections: map[string]func() (ledger.Collection, error){},
	}
}

// lifted reports whether the ticket's row is parked for a halt or freeze that has ended.
func (p *pauses) lifted(ticket ledger.Ticket) (bool, error) {
	switch ticket.Parked {
	case ledger.Frozen:
		controls, err := p.controls()
		return err == nil && controls.Frozen[ticket.Lane] == "", err
	case ledger.Halted:
		collection, err := p.once(ticket.Collection)()
		return err == nil && collection.Halted == "", err
	}
	return false, nil
}

func (p *pauses) once(name string) func() (ledger.Collection, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.collections[name] == nil {
		p.collections[name] = sync.OnceValues(func() (ledger.Collection, error) { return p.collection(name) })
	}
	return p.collections[name]
}

// knownToHold reports whether a paused row can be passed over without being read. After
// an error it cannot, and waking it returns that error.
func (p *pauses) knownToHold(ticket ledger.Ticket) bool {
	if ticket.Parked == ledger.Halted && ticket.Collection == "" {
		return false
	}
	lifted, err := p.lifted(ticket)
	return err == nil && !lifted
}
