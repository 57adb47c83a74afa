// Package meter lets a long step say how far it has got, to whoever is showing progress.
//
// The Meter travels in the context, so the steps between need not know of it.
// Without one, as in a function on AWS, nothing is counted.
package meter

import (
	"context"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Meter holds the steps that are under way. The zero value is ready for use.
type Meter struct {
	mu    sync.Mutex
	steps []*Step
}

type contextKey struct{}

// With returns a context whose steps m follows.
func With(ctx context.Context, m *Meter) context.Context {
	return context.WithValue(ctx, contextKey{}, m)
}

// A Reading is how far a step has got.
type Reading struct {
	// Doing begins a sentence, and Unit is what is counted, in the plural.
	Doing, Unit string
	// Total is 0 if the step cannot know it.
	Done, Total int64
	Elapsed     time.Duration
}

// Read returns the step that began last, which is the one that the others wait for.
func Read(ctx context.Context) (reading Reading, underWay bool) {
	m, ok := ctx.Value(contextKey{}).(*Meter)
	if !ok {
		return Reading{}, false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.steps) == 0 {
		return Reading{}, false
	}
	s := m.steps[len(m.steps)-1]
	return Reading{Doing: s.doing, Unit: s.unit, Done: s.done.Load(), Total: s.total, Elapsed: time.Since(s.began)}, true
}

// A Step is one pass over something. A nil one counts nothing.
type Step struct {
	meter       *Meter
	doing, unit string
	total       int64
	began       time.Time
	done        atomic.Int64
}

// Start begins a step, which the caller must End. Total is 0 if it is not known.
func Start(ctx context.Context, doing, unit string, total int64) *Step {
	m, ok := ctx.Value(contextKey{}).(*Meter)
	if !ok {
		return nil
	}
	s := &Step{meter: m, doing: doing, unit: unit, total: total, began: time.Now()}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps = append(m.steps, s)
	return s
}

// Add counts one more as done.
func (s *Step) Add() {
	if s != nil {
		s.done.Add(1)
	}
}

// End takes the step off its Meter.
func (s *Step) End() {
	if s == nil {
		return
	}
	s.meter.mu.Lock()
	defer s.meter.mu.Unlock()
	s.meter.steps = slices.DeleteFunc(s.meter.steps, func(other *Step) bool { return other == s })
}

// Count makes a step of each loop over all. A value is done once the loop's body has had it.
func Count[T any](ctx context.Context, doing, unit string, total int64, all iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		step := Start(ctx, doing, unit, total)
		defer step.End()
		for value, err := range all {
			if !yield(value, err) {
				return
			}
			step.Add()
		}
	}
}
