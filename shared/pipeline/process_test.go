package pipeline_test

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync/atomic"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/pipeline"
)

// A call is the nth request of its kind for a key, and the index-th of all.
type call struct {
	actor, op, key string
	nth, index     int
}

// id leaves out what depends on the order of other calls.
func (c call) id() string { return fmt.Sprint(c.op, c.key, c.nth) }

type fault int

const (
	none fault = iota
	failBefore
	loseReply
	crashAfter
	// stall suspends the whole process for longer than a lease.
	stall
)

var errInjected = errors.New("injected fault")

// A process is one program with its own view of the backends. Once it has
// crashed, nothing that it does has any effect.
type process struct {
	*pipeline.Worker
	w       *world
	m       *matter.Matter
	name    string
	spared  bool
	crashed atomic.Bool
	resumes atomic.Int64
}

func (w *world) process(name string) *process {
	p := &process{w: w, name: name, m: new(*w.m)}
	p.m.Table, p.m.Evidence, p.m.Key = faultyTable{p, w.m.Table}, faultyEvidence{p, w.m.Evidence}, faultyKey{p, w.m.Key}
	p.m.Derived, p.m.Log, p.m.Exports = p.derived(), faultyBlobs{p, w.m.Log}, faultyBlobs{p, w.m.Exports}
	p.m.Queue, p.m.Launcher = faultyQueue{p}, faultyQueue{p}
	extraction := pipeline.Extraction(w.extractor)
	stages := pipeline.Stages{evidence.IngestLane: extraction, evidence.LongLane: extraction}
	p.Worker = pipeline.New(p.m, pipeline.Config{Actor: name, InHand: w.seed%4 != 0}).Worker(stages)
	return p
}

func (p *process) do(ctx context.Context, op string, key any, apply func(call) error) error {
	w, c, outcome := p.w, call{actor: p.name, op: op, key: fmt.Sprint(key)}, none
	if !p.spared {
		w.set(func() {
			w.seen[c.op+c.key]++
			w.calls++
			c.nth, c.index = w.seen[c.op+c.key], w.calls
			if w.fault != nil {
				outcome = w.fault(c)
			}
		})
	}
	if outcome == stall {
		p.resumes.Store(time.Now().Add(w.m.Defaults.Lease + w.within(5*time.Minute, "stall", c.id())).UnixNano())
	}
	time.Sleep(max(0, time.Until(time.Unix(0, p.resumes.Load()))) + w.within(50*time.Millisecond, c.id()))
	if p.crashed.Load() || outcome == failBefore {
		return errInjected
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	err := apply(c)
	if outcome == crashAfter {
		p.crashed.Store(true)
	}
	if outcome == loseReply || outcome == crashAfter {
		return errInjected
	}
	return err
}

func get[T any](ctx context.Context, p *process, op string, key any, read func() (T, error)) (value T, err error) {
	var got T
	if err = p.do(ctx, op, key, func(call) (err error) { got, err = read(); return err }); err == nil {
		value = got
	}
	return value, err
}

// list fails halfway through if its reply is lost.
func list[T any](ctx context.Context, p *process, op string, key any, seq iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var all []T
		err := p.do(ctx, op, key, func(call) error {
			for value, err := range seq {
				if err != nil {
					return err
				}
				all = append(all, value)
			}
			return nil
		})
		if err != nil {
			all = all[:len(all)/2]
		}
		for _, value := range all {
			if !yield(value, nil) {
				return
			}
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}

// open makes the stream's first read a call of its own, so a download can be cut.
func (p *process) open(ctx context.Context, key string, open func() (io.ReadCloser, error)) (io.ReadCloser, error) {
	r, err := get(ctx, p, "open", key, open)
	if err != nil {
		return nil, err
	}
	return &stream{ReadCloser: r, first: func() error { return p.do(ctx, "read", key, func(call) error { return nil }) }}, nil
}

type stream struct {
	io.ReadCloser
	first func() error
}

func (s *stream) Read(b []byte) (int, error) {
	if first := s.first; first != nil {
		s.first = nil
		if first() != nil {
			n, _ := s.ReadCloser.Read(b[:min(len(b), 3)])
			return n, errInjected
		}
	}
	return s.ReadCloser.Read(b)
}

type faultyTable struct {
	p *process
	ledger.Table
}

func (f faultyTable) Load(ctx context.Context, id evidence.ItemID) (*ledger.Row, error) {
	return get(ctx, f.p, "load", id, func() (*ledger.Row, error) { return f.Table.Load(ctx, id) })
}

func (f faultyTable) Advance(ctx context.Context, row *ledger.Row, event *ledger.Entry) error {
	return f.p.do(ctx, "advance", row.ID, func(call) error { return f.Table.Advance(ctx, row, event) })
}

func (f faultyTable) Open(ctx context.Context) iter.Seq2[ledger.Ticket, error] {
	return list(ctx, f.p, "tickets", "", f.Table.Open(ctx))
}

func (f faultyTable) Tickets(ctx context.Context, group ledger.Group, after evidence.ItemID) iter.Seq2[ledger.Ticket, error] {
	return list(ctx, f.p, "tickets", group, f.Table.Tickets(ctx, group, after))
}

func (f faultyTable) Rows(ctx context.Context, classes ...ledger.Class) iter.Seq2[*ledger.Row, error] {
	return list(ctx, f.p, "rows", classes, f.Table.Rows(ctx, classes...))
}

type faultyEvidence struct {
	p *process
	store.Evidence
}

func (f faultyEvidence) Put(ctx context.Context, key string, content store.Content, notes store.Notes) (version string, err error) {
	err = f.p.do(ctx, "upload", key, func(c call) (err error) {
		if version, err = f.Evidence.Put(ctx, key, content, notes); err == nil {
			f.p.w.send(c, evidence.IngestLane, queue.Message{Key: key})
		}
		return err
	})
	return version, err
}

func (f faultyEvidence) Versions(ctx context.Context, key string) ([]string, error) {
	return get(ctx, f.p, "versions", key, func() ([]string, error) { return f.Evidence.Versions(ctx, key) })
}

func (f faultyEvidence) List(ctx context.Context, prefix, after string) iter.Seq2[store.Listing, error] {
	return list(ctx, f.p, "list", prefix, f.Evidence.List(ctx, prefix, after))
}

func (f faultyEvidence) Stat(ctx context.Context, key, version string) (store.Object, error) {
	return get(ctx, f.p, "stat", key, func() (store.Object, error) { return f.Evidence.Stat(ctx, key, version) })
}

func (f faultyEvidence) Open(ctx context.Context, object store.Object) (io.ReadCloser, error) {
	return f.p.open(ctx, object.Key, func() (io.ReadCloser, error) { return f.Evidence.Open(ctx, object) })
}

type faultyBlobs struct {
	p     *process
	blobs store.Blobs
}

func (f faultyBlobs) Put(ctx context.Context, key string, content store.Content) error {
	return f.p.do(ctx, "put", key, func(call) error { return f.blobs.Put(ctx, key, content) })
}

func (f faultyBlobs) Create(ctx context.Context, key string, content store.Content) error {
	return f.p.do(ctx, "create", key, func(call) error { return f.blobs.Create(ctx, key, content) })
}

func (f faultyBlobs) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	return f.p.open(ctx, key, func() (io.ReadCloser, error) { return f.blobs.Open(ctx, key) })
}

func (f faultyBlobs) Keys(ctx context.Context, prefix, after string) iter.Seq2[string, error] {
	return list(ctx, f.p, "keys", prefix, f.blobs.Keys(ctx, prefix, after))
}

func (f faultyBlobs) Delete(ctx context.Context, key string) error {
	return f.p.do(ctx, "delete", key, func(call) error { return f.blobs.Delete(ctx, key) })
}

type faultyKey struct {
	p   *process
	key matter.SigningKey
}

func (f faultyKey) Public(ctx context.Context) (ed25519.PublicKey, error) {
	return get(ctx, f.p, "public", "", func() (ed25519.PublicKey, error) { return f.key.Public(ctx) })
}

func (f faultyKey) Sign(ctx context.Context, message []byte) ([]byte, error) {
	return get(ctx, f.p, "sign", "", func() ([]byte, error) { return f.key.Sign(ctx, message) })
}
