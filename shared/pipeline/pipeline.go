// Package pipeline takes a file from its arrival to its outcome: register,
// claim, hash, check, extract, commit. It is the same on every backend, and
// also holds the recovery and the operator's actions that keep its invariants.
package pipeline

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/metrics"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/matter"
	"custody/shared/matter/settings"
)

// Config is what a Pipeline needs besides its matter. Only Actor is required.
type Config struct {
	// Actor names this worker or operator in leases and events.
	Actor string
	// Extractor serves the ingest lane, and the long lane unless LongExtractor is set.
	Extractor, LongExtractor extract.Extractor
	// Stages does the work of the lanes other than those two.
	Stages   map[queue.Lane]Stage
	Log      *slog.Logger
	Observer metrics.Observer
}

// A Stage does the work for one claimed row, and ends the lease with
// Attempt.Commit. If it returns an error, that is routed like any other failure.
type Stage func(ctx context.Context, a *Attempt) error

// A Pipeline works on one matter. It is safe for concurrent use.
type Pipeline struct {
	config Config
	matter *matter.Matter
	ledger *ledger.Ledger

	offers    offers
	sightings sightings

	mu       sync.Mutex
	controls *Controls
	counts   map[queue.Lane]*pendingCounts
}

// New returns a Pipeline. It makes no request.
func New(m *matter.Matter, config Config) *Pipeline {
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	config.Log = config.Log.With("worker", config.Actor)
	if config.Observer == nil {
		config.Observer = metrics.Discard{}
	}
	if config.LongExtractor == nil {
		config.LongExtractor = config.Extractor
	}
	return &Pipeline{
		config: config, matter: m, ledger: &ledger.Ledger{Table: m.Table, Actor: config.Actor},
		counts: map[queue.Lane]*pendingCounts{},
	}
}

// Ledger returns the ledger as this Pipeline's actor writes to it.
func (p *Pipeline) Ledger() *ledger.Ledger { return p.ledger }

// Controls is what an operator has set, as it was at one moment.
type Controls struct {
	ledger.Matter
	Settings settings.Settings
	read     time.Time
}

// controlsLife keeps the matter's one row from being read for every item.
const controlsLife = time.Second

// Controls reads the settings and freezes now in force.
func (p *Pipeline) Controls(ctx context.Context) (*Controls, error) {
	row, err := p.ledger.Find(ctx, ledger.MatterID())
	if err != nil {
		return nil, err
	}
	return p.remember(row)
}

func (p *Pipeline) remember(row *ledger.Row) (_ *Controls, err error) {
	c := &Controls{read: time.Now()}
	if row.Matter != nil {
		c.Matter = *row.Matter
	}
	if c.Settings, err = p.matter.Defaults.With(c.Matter.Settings); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.controls = c
	return c, nil
}

// recentControls is Controls, up to controlsLife old. A freeze is always read
// again, since acting on a stale one would park rows that nobody is coming for.
func (p *Pipeline) recentControls(ctx context.Context, lane queue.Lane) (*Controls, error) {
	p.mu.Lock()
	c := p.controls
	p.mu.Unlock()
	if c != nil && time.Since(c.read) < controlsLife && c.Frozen[lane] == "" {
		return c, nil
	}
	return p.Controls(ctx)
}

// collection returns a collection's state, which is zero before its first file.
func (p *Pipeline) collection(ctx context.Context, name string) (ledger.Collection, error) {
	row, err := p.ledger.Find(ctx, ledger.CollectionID(name))
	if err != nil || row.Collection == nil {
		return ledger.Collection{}, err
	}
	return *row.Collection, nil
}

// updateCollection applies change to a collection's row, creating it if need be.
func (p *Pipeline) updateCollection(ctx context.Context, name string, change func(*ledger.Collection, bool) (*ledger.Event, error)) (*ledger.Row, error) {
	return p.ledger.Update(ctx, ledger.CollectionID(name), func(row *ledger.Row) (*ledger.Event, error) {
		if row.Collection == nil {
			row.Class, row.Collection = ledger.CollectionClass, &ledger.Collection{Name: name}
		}
		return change(row.Collection, row.Revision == 0)
	})
}

// ready reports whether a row is waiting for nothing but a worker.
func ready(row *ledger.Row) bool {
	return row.Work.Lane != "" && row.Work.Holder == "" && row.Work.Parked == ""
}

// Update changes a row outside any lease, and prompts a worker if the change
// offered the row to one.
func (p *Pipeline) Update(ctx context.Context, id evidence.ItemID, change ledger.Change) (*ledger.Row, error) {
	row, err := p.ledger.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	return p.updateFrom(ctx, row, change)
}

func (p *Pipeline) updateFrom(ctx context.Context, row *ledger.Row, change ledger.Change) (*ledger.Row, error) {
	var before ledger.Work
	row, err := p.ledger.UpdateFrom(ctx, row, func(row *ledger.Row) (*ledger.Event, error) {
		before = row.Work
		return change(row)
	})
	if err != nil || row.Work == before || !ready(row) {
		return row, err
	}
	return row, p.matter.Queue.Send(ctx, row.Work.Lane, row.ID)
}
