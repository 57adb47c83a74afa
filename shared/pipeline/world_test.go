package pipeline_test

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"sync"
	"testing"
	"time"

	"custody/shared/audit/seal"
	"custody/shared/backend/ledger"
	"custody/shared/backend/ledger/memledger"
	"custody/shared/backend/queue"
	"custody/shared/backend/store/packs"
	"custody/shared/backend/store/packs/packstest"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/readers"
	"custody/shared/matter"
	"custody/shared/matter/mattertest"
	"custody/shared/matter/settings"
	"custody/shared/pipeline"
)

// A world is a deployed stack in miniature, on synctest's clock: storage in
// memory, queues that redeliver and redrive, functions, tasks and a schedule.
// Every call to a backend takes a time drawn from the seed, which orders them.
type world struct {
	t         testing.TB
	ctx       context.Context
	stop      func()
	seed      uint64
	m         *matter.Matter
	table     *memledger.Table
	objects   packs.Objects
	index     packs.Index
	extractor extract.Extractor
	batchSize int
	gathering chan struct{}
	group     sync.WaitGroup

	mu sync.Mutex
	// fault, if set, decides what becomes of each call. lose says whether a
	// message is dropped, and echo whether it is sent twice.
	fault      func(c call) fault
	lose, echo func(c call) bool
	calls      int
	seen       map[string]int
	lanes      map[evidence.Lane]*lane
	launched   map[string]bool
	noTasks    bool
}

// functionTime is the ingest function's timeout.
const functionTime = 15 * time.Minute

func newWorld(t testing.TB, seed uint64) *world {
	m := mattertest.New(t)
	m.Defaults = settings.AWS()
	w := &world{
		t: t, seed: seed, m: m, table: m.Table.(*memledger.Table), extractor: readers.New(readers.All()),
		seen: map[string]int{}, lanes: map[evidence.Lane]*lane{}, launched: map[string]bool{},
	}
	w.objects = packstest.Objects{Blobs: m.Derived}
	w.index = new(packstest.Index)
	m.Derived = packs.New(w.objects, w.index)
	w.batchSize = []int{100, 100, 100, 3, 1}[seed%5]
	w.gathering = make(chan struct{}, 1)
	for _, name := range evidence.Lanes() {
		w.lanes[name] = &lane{changed: make(chan struct{})}
	}
	ctx, cancel := context.WithCancel(context.Background())
	w.ctx, w.stop = ctx, func() {
		cancel()
		w.group.Wait()
		// Lets the timers of finished attempts run out inside the bubble.
		time.Sleep(time.Hour)
	}
	return w
}

// draw returns a number that depends on the seed and on what it is for.
func (w *world) draw(what ...any) uint64 {
	sum := sha256.Sum256(fmt.Append(nil, w.seed, what))
	return binary.BigEndian.Uint64(sum[:])
}

func (w *world) chance(percent float64, what ...any) bool {
	return float64(w.draw(what...)%10000) < percent*100
}

func (w *world) within(limit time.Duration, what ...any) time.Duration {
	return time.Duration(w.draw(what...) % uint64(limit))
}

func (w *world) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-w.ctx.Done():
		return false
	}
}

func (w *world) set(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// start runs the stack's functions and schedule until stop.
func (w *world) start() *world {
	for i := range 3 {
		w.group.Go(func() { w.poll(fmt.Sprint("ingest", i), false) })
	}
	w.group.Go(func() { w.poll("deadletter", true) })
	w.group.Go(func() {
		for w.sleep(time.Minute) {
			_ = w.process("sweeper").Sweeper().Sweep(w.ctx)
		}
	})
	return w
}

// poll is an event source mapping with one instance of its function.
func (w *world) poll(name string, dead bool) {
	p := w.process(name)
	for batch := w.gather(dead); batch != nil; batch = w.gather(dead) {
		ctx, cancel := context.WithTimeout(w.ctx, functionTime)
		var failures []error
		if dead {
			failures = []error{p.Sweeper().DeadLetter(ctx, evidence.IngestLane, batch[0].body)}
		} else {
			var bodies []queue.Message
			for _, m := range batch {
				bodies = append(bodies, m.body)
			}
			failures = p.HandleBatch(ctx, evidence.IngestLane, bodies)
		}
		cancel()
		if p.crashed.Load() {
			p = w.process(name)
			continue
		}
		for i, m := range batch {
			if failures[i] != nil {
				w.hide(evidence.IngestLane, m, p.Backoff(failures[i]))
			} else {
				w.delete(evidence.IngestLane, m)
			}
		}
	}
}

// gather waits for a message, and returns it with those that come within the batching window.
// Dead letters come one at a time. It returns nil when the world stops.
func (w *world) gather(dead bool) []*message {
	if dead {
		if m := w.receive(w.ctx, evidence.IngestLane, true); m != nil {
			return []*message{m}
		}
		return nil
	}
	// One poller fills its batch at a time, or each would take every third message.
	w.gathering <- struct{}{}
	defer func() { <-w.gathering }()
	first := w.receive(w.ctx, evidence.IngestLane, false)
	if first == nil {
		return nil
	}
	window, cancel := context.WithTimeout(w.ctx, time.Second)
	defer cancel()
	batch := []*message{first}
	for len(batch) < w.batchSize {
		m := w.receive(window, evidence.IngestLane, false)
		if m == nil {
			break
		}
		batch = append(batch, m)
	}
	return batch
}

// startSealer follows the table's events, and repeats a batch that failed.
func (w *world) startSealer() {
	w.group.Go(func() {
		for cursor := int64(0); w.sleep(10 * time.Second); {
			entries, _ := w.table.Feed(w.ctx, cursor)
			if len(entries) == 0 {
				continue
			}
			log, err := seal.Open(w.ctx, w.process("sealer").m)
			if err == nil && log.Append(w.ctx, entries) == nil {
				cursor += int64(len(entries))
			}
		}
	})
}

// insist repeats a command until it succeeds, as an operator would.
func (w *world) insist(name string, command func(p *process) error) {
	var err error
	for range 500 {
		if err = command(w.process(name)); err == nil || !w.sleep(5*time.Second) {
			return
		}
	}
	w.t.Errorf("seed %d: %s never succeeded: %v", w.seed, name, err)
}

// operator returns an operator who meets no fault.
func (w *world) operator() *pipeline.Operator {
	p := w.process("operator")
	p.spared = true
	return p.Operator()
}

// settle waits until no row can move and no message is on its way.
func (w *world) settle() {
	for deadline := time.Now().Add(48 * time.Hour); time.Now().Before(deadline); {
		time.Sleep(30 * time.Second)
		idle, err := w.operator().Idle(w.ctx)
		w.set(func() {
			idle = idle && (w.lanes[evidence.IngestLane].paused || len(w.lanes[evidence.IngestLane].messages) == 0)
		})
		if idle || err != nil {
			return
		}
	}
	w.t.Errorf("seed %d: the work never ended", w.seed)
}

// events returns the types of a subject's events, in order.
func (w *world) events(id evidence.ItemID) (types []ledger.EventType) {
	for entry := range w.table.Events(w.ctx, id) {
		event, err := ledger.DecodeEvent(entry.JSON)
		if err != nil {
			w.t.Fatal(err)
		}
		types = append(types, event.Type)
	}
	return types
}
