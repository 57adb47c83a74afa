package pipeline

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"custody/shared/backend/ledger"
	"custody/shared/backend/metrics"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
	"custody/shared/matter"
)

// Config says who uses a WorkList, and where they report. Every field is optional,
// but whoever writes must have an Actor.
type Config struct {
	// Actor names this worker or operator in leases and events.
	Actor    string
	Log      *slog.Logger
	Observer metrics.Observer
	// Tracer is given a span for each attempt, and one for each of its stages.
	Tracer trace.Tracer
	// InHand lets a worker of the ingest lane extract small items as soon as it has
	// their bytes, with no message and fewer writes. See inhand.go.
	InHand bool
	// ChildrenInFlight is how many children of one item may be on their way to the store
	// at once. Each holds up to 1 MiB of memory. Zero is a default for a local disk.
	ChildrenInFlight int
}

// A WorkList is one matter's ledger together with its queues: it changes rows,
// and tells the workers of those that become ready. Every role is built on one.
// It is safe for concurrent use.
type WorkList struct {
	config Config
	matter *matter.Matter
	ledger *ledger.Ledger

	rowCache rowCache

	// breakerTurn keeps this process's workers from racing for their breaker's row.
	breakerTurn chan struct{}
	// openingTurn does the same for the first files of a collection, which would all write its row.
	openingTurn chan struct{}

	mu       sync.Mutex
	controls *Controls
	counts   map[evidence.Lane]*pendingCounts
	taken    map[string]takenFiles
	// notedUpload is when noteUpload last went to the ledger.
	notedUpload time.Time
}

// New returns a matter's WorkList. It makes no request.
func New(m *matter.Matter, config Config) *WorkList {
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	config.Log = config.Log.With("worker", config.Actor)
	if config.Observer == nil {
		config.Observer = metrics.Discard{}
	}
	return &WorkList{
		config: config, matter: m, ledger: &ledger.Ledger{Table: m.Table, Actor: config.Actor},
		breakerTurn: make(chan struct{}, 1), openingTurn: make(chan struct{}, 1),
		counts: map[evidence.Lane]*pendingCounts{}, taken: map[string]takenFiles{},
	}
}

// Ledger returns the ledger as this WorkList's actor writes to it.
func (l *WorkList) Ledger() *ledger.Ledger { return l.ledger }

// Update changes a row outside any lease, and tells a worker if the change
// offered the row to one.
func (l *WorkList) Update(ctx context.Context, id evidence.ItemID, change ledger.Change) (*ledger.Row, error) {
	row, err := l.ledger.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	return l.updateFrom(ctx, row, change)
}

func (l *WorkList) updateFrom(ctx context.Context, row *ledger.Row, change ledger.Change) (*ledger.Row, error) {
	var before ledger.Work
	row, err := l.ledger.UpdateFrom(ctx, row, func(row *ledger.Row) (*ledger.Event, error) {
		before = row.Work
		return change(row)
	})
	if err != nil || row.Work == before || !row.Work.Ready() {
		return row, err
	}
	return row, l.matter.Queue.Send(ctx, row.Work.Lane, row.ID)
}

// collection returns a collection's state, which is zero before its first file.
func (l *WorkList) collection(ctx context.Context, name string) (ledger.Collection, error) {
	row, err := l.ledger.Find(ctx, ledger.CollectionID(name))
	if err != nil || row.Collection == nil {
		return ledger.Collection{}, err
	}
	return *row.Collection, nil
}

// updateCollection applies change to a collection's row, creating it if need be.
func (l *WorkList) updateCollection(
	ctx context.Context, name string, change func(c *ledger.Collection, isNew bool) (*ledger.Event, error),
) (*ledger.Row, error) {
	return l.ledger.Update(ctx, ledger.CollectionID(name), func(row *ledger.Row) (*ledger.Event, error) {
		if row.Collection == nil {
			row.Class, row.Collection = ledger.CollectionClass, &ledger.Collection{Name: name}
		}
		return change(row.Collection, row.Revision == 0)
	})
}

// Collections returns the name of every collection, in order.
func (l *WorkList) Collections(ctx context.Context) ([]string, error) {
	var names []string
	for row, err := range l.ledger.Rows(ctx, ledger.CollectionClass) {
		if err != nil {
			return nil, err
		}
		names = append(names, row.Collection.Name)
	}
	slices.Sort(names)
	return names, nil
}

// QueueDepths reports each lane's backlog to the observer, and returns it.
func (l *WorkList) QueueDepths(ctx context.Context, controls *Controls) (map[evidence.Lane]queue.Depth, error) {
	depths := map[evidence.Lane]queue.Depth{}
	for _, lane := range evidence.Lanes() {
		depth, err := l.matter.Queue.Depth(ctx, lane)
		if err != nil {
			return nil, err
		}
		depths[lane] = depth
		l.config.Observer.Lane(lane, depth, controls.Frozen[lane] != "")
	}
	return depths, nil
}

// Idle reports whether no open row can move without an operator. Like any reading
// of the index it proves nothing: the reconciliation does that.
func (l *WorkList) Idle(ctx context.Context) (bool, error) {
	controls, err := l.Controls(ctx)
	if err != nil {
		return false, err
	}
	pauses := l.readPauses(ctx)
	for ticket, err := range l.ledger.Open(ctx) {
		moving := ticket.Parked == "" || ticket.Parked == ledger.Frozen
		if err == nil && ticket.Collection != "" {
			// The sweeper has yet to wake it, if the halt has been lifted.
			moving, err = pauses.lifted(ticket)
		}
		if err != nil || ticket.Leased || moving && controls.Frozen[ticket.Lane] == "" {
			return false, err
		}
	}
	return true, nil
}
