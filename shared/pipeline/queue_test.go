package pipeline_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

// A lane is an SQS queue with its dead-letter queue.
type lane struct {
	messages []*message
	paused   bool
	sent     int
	changed  chan struct{}
}

type message struct {
	body     queue.Message
	visible  time.Time
	receives int64
	dead     bool
}

func (l *lane) wake() {
	close(l.changed)
	l.changed = make(chan struct{})
}

func (w *world) send(c call, name evidence.Lane, body queue.Message) {
	w.set(func() {
		c.key += string(body.ID)
		l, copies, disorder := w.lanes[name], 1, time.Second
		if w.echo != nil && w.echo(c) {
			copies, disorder = 2, 3*time.Minute
		}
		if w.lose != nil && w.lose(c) {
			copies = 0
		}
		for i := range copies {
			l.messages = append(l.messages, &message{body: body, visible: time.Now().Add(w.within(disorder, "delay", c.id(), i))})
		}
		l.sent++
		l.wake()
	})
}

// receive waits for a message, and returns nil when ctx ends.
func (w *world) receive(ctx context.Context, name evidence.Lane, dead bool) (got *message) {
	for ctx.Err() == nil {
		var changed chan struct{}
		wait := time.Hour
		w.set(func() {
			l := w.lanes[name]
			slices.SortFunc(l.messages, func(a, b *message) int { return a.visible.Compare(b.visible) })
			for _, m := range l.messages {
				if !m.dead && m.receives >= w.m.Defaults.Attempts && !m.visible.After(time.Now()) {
					m.dead = true
					l.wake()
				}
				if m.visible.After(time.Now()) {
					wait = time.Until(m.visible)
					break
				}
				if m.dead == dead && (dead || !l.paused) {
					got, m.visible = m, time.Now().Add(6*functionTime)
					m.receives++
					break
				}
			}
			changed = l.changed
		})
		if got != nil {
			return got
		}
		select {
		case <-changed:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return nil
}

func (w *world) hide(name evidence.Lane, m *message, d time.Duration) {
	w.set(func() {
		m.visible = time.Now().Add(d)
		w.lanes[name].wake()
	})
}

func (w *world) delete(name evidence.Lane, m *message) {
	w.set(func() {
		w.lanes[name].messages = slices.DeleteFunc(w.lanes[name].messages, func(other *message) bool { return other == m })
	})
}

type faultyQueue struct{ p *process }

func (f faultyQueue) Send(ctx context.Context, name evidence.Lane, ids ...evidence.ItemID) error {
	if name == evidence.LongLane {
		return nil
	}
	return f.p.do(ctx, "send", ids, func(c call) error {
		for _, id := range ids {
			f.p.w.send(c, name, queue.Message{ID: id})
		}
		return nil
	})
}

func (f faultyQueue) Depth(ctx context.Context, name evidence.Lane) (queue.Depth, error) {
	return get(ctx, f.p, "depth", name, func() (depth queue.Depth, _ error) {
		f.p.w.set(func() {
			for _, m := range f.p.w.lanes[name].messages {
				if !m.dead && !m.visible.After(time.Now()) {
					depth.Waiting++
				}
			}
		})
		return depth, nil
	})
}

func (f faultyQueue) SetFlow(ctx context.Context, name evidence.Lane, flow queue.Flow) error {
	return f.p.do(ctx, "flow", name, func(call) error {
		f.p.w.set(func() {
			f.p.w.lanes[name].paused = flow.Paused
			f.p.w.lanes[name].wake()
		})
		return nil
	})
}

func (f faultyQueue) Launch(ctx context.Context, id evidence.ItemID, fence int64) error {
	w, token := f.p.w, fmt.Sprint("task ", id, " ", fence)
	return f.p.do(ctx, "launch", id, func(call) error {
		w.set(func() {
			if !w.launched[token] && !w.noTasks {
				w.group.Go(func() {
					if w.sleep(w.within(20*time.Second, token)) {
						_ = w.process(token).RunTask(w.ctx, id, fence)
					}
				})
			}
			w.launched[token] = true
		})
		return nil
	})
}
