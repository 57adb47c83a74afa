package emulator

import (
	"maps"
	"slices"
	"sync"
)

// Usage is what has happened since the emulator started, or since ResetUsage.
type Usage struct {
	// Calls counts by principal, then by names such as "s3:PutObject". A poller
	// counts under its function's role, and only when it receives something.
	// Beside them are "dynamodb:WriteUnits", "dynamodb:ReadHalfUnits", "lambda:Invoke",
	// "lambda:Milliseconds", "lambda:Throttles" and "ecs:Tasks".
	//
	// Units follow AWS's rules. A write is one for each KB, doubled in a transaction, and one
	// for each index entry changed. A read is one for each 4 KB, halved if it may be stale.
	Calls map[string]map[string]int64
	// Faults counts those injected, by their field in Faults.
	Faults map[string]int64
	// Refused describes each call that the policies did not allow.
	Refused []string
	// OverLimit describes each call or program that broke a rule or a limit of AWS's.
	OverLimit []string
}

// Total adds up a count over every principal.
func (u Usage) Total(name string) int64 {
	var total int64
	for _, counts := range u.Calls {
		total += counts[name]
	}
	return total
}

type meter struct {
	mu    sync.Mutex
	usage Usage
}

// Usage returns the counts so far.
func (e *Emulator) Usage() Usage {
	e.meter.mu.Lock()
	defer e.meter.mu.Unlock()
	now := e.meter.usage
	usage := Usage{Calls: map[string]map[string]int64{}, Faults: maps.Clone(now.Faults), Refused: slices.Clone(now.Refused)}
	usage.OverLimit = slices.Clone(now.OverLimit)
	for principal, counts := range now.Calls {
		usage.Calls[principal] = maps.Clone(counts)
	}
	return usage
}

// ResetUsage forgets the counts so far.
func (e *Emulator) ResetUsage() { e.meter.update(func(u *Usage) { *u = Usage{} }) }

func (m *meter) update(change func(*Usage)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.usage.Calls == nil {
		m.usage.Calls = map[string]map[string]int64{}
		m.usage.Faults = map[string]int64{}
	}
	change(&m.usage)
}

func (m *meter) add(principal, name string, n int64) {
	m.update(func(u *Usage) {
		if u.Calls[principal] == nil {
			u.Calls[principal] = map[string]int64{}
		}
		u.Calls[principal][name] += n
	})
}

func (m *meter) call(c Call)       { m.add(c.Principal, c.Service+":"+c.Operation, 1) }
func (m *meter) fault(name string) { m.update(func(u *Usage) { u.Faults[name]++ }) }
func (m *meter) refused(what string) {
	m.update(func(u *Usage) { u.Refused = append(u.Refused, what) })
}
