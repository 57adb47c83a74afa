package metrics

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"custody/shared/backend/queue"
	"custody/shared/evidence"
	"custody/shared/internal/clock"
)

// Namespace is where the metrics appear in CloudWatch.
const Namespace = "Custody"

// emfValues is the most values that CloudWatch takes for a metric in one line.
const emfValues = 100

// An EMF gathers measurements and writes them as lines in CloudWatch's embedded
// metric format. Each combination of dimensions is billed as a metric, so the
// only dimension is Matter.
type EMF struct {
	w      io.Writer
	matter string
	mu     sync.Mutex
	values map[string][]float64
	// timed counts the times that were given for each metric, of which values has a sample.
	timed map[string]int
}

// NewEMF returns an EMF that writes to w when it is flushed.
func NewEMF(w io.Writer, matter string) *EMF {
	return &EMF{w: w, matter: matter, values: map[string][]float64{}, timed: map[string]int{}}
}

// Put adds to a metric's sum. A name that ends in Bytes has that unit, and any other is a
// count. A metric is billed for each hour in which it is written, so 0 writes nothing.
func (e *EMF) Put(name string, value float64) {
	if value == 0 {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.values[name] == nil {
		e.values[name] = []float64{0}
	}
	e.values[name][0] += value
}

// Flush writes what has been gathered. A function calls it before it returns,
// since its instance may never run again.
func (e *EMF) Flush() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.values) == 0 {
		return
	}
	line := map[string]any{"Matter": e.matter}
	var definitions []map[string]string
	for _, name := range slices.Sorted(maps.Keys(e.values)) {
		unit := "Count"
		for _, suffix := range []string{"Bytes", "Seconds"} {
			if strings.HasSuffix(name, suffix) {
				unit = suffix
			}
		}
		definitions = append(definitions, map[string]string{"Name": name, "Unit": unit})
		line[name] = e.values[name]
	}
	line["_aws"] = map[string]any{
		"Timestamp":         time.Now().UnixMilli(),
		"CloudWatchMetrics": []any{map[string]any{"Namespace": Namespace, "Dimensions": [][]string{{"Matter"}}, "Metrics": definitions}},
	}
	// Work must not fail for want of a metric.
	_ = json.NewEncoder(e.w).Encode(line)
	clear(e.values)
	clear(e.timed)
}

// FlushEvery flushes once a period until ctx ends. It is for a task, whose few
// measurements would otherwise reach the alarms only when it exits.
func (e *EMF) FlushEvery(ctx context.Context, period time.Duration) {
	for clock.Sleep(ctx, period) == nil {
		e.Flush()
	}
}

func title[T ~string](word T) string { return strings.ToUpper(string(word[:1])) + string(word[1:]) }

// Item adds to Items and Bytes, and to Exceptions or DeadLetters.
func (e *EMF) Item(_ evidence.Lane, status evidence.Status, bytes int64) {
	e.Put("Items", 1)
	e.Put("Bytes", float64(bytes))
	switch status {
	case evidence.Excepted:
		e.Put("Exceptions", 1)
	case evidence.DeadLetter:
		e.Put("DeadLetters", 1)
	}
}

// Integrity adds to IntegrityMatched, IntegrityMismatch and so on.
func (e *EMF) Integrity(result evidence.Integrity) { e.Put("Integrity"+title(result), 1) }

// Stage adds to HashSeconds, ExtractSeconds and so on. Past emfValues between two flushes it
// keeps an even sample, which serves for percentiles and keeps a batch to one line.
func (e *EMF) Stage(name string, took time.Duration) {
	name = title(name) + "Seconds"
	seconds := float64(took.Milliseconds()) / 1000
	e.mu.Lock()
	defer e.mu.Unlock()
	e.timed[name]++
	if e.timed[name] <= emfValues {
		e.values[name] = append(e.values[name], seconds)
		return
	}
	if i := rand.N(e.timed[name]); i < emfValues {
		e.values[name][i] = seconds
	}
}

// Retry adds to Retries.
func (e *EMF) Retry(evidence.Lane) { e.Put("Retries", 1) }

// Lane adds to Waiting, DeadLetterDepth and Frozen, whose sums cover all lanes.
func (e *EMF) Lane(_ evidence.Lane, depth queue.Depth, frozen bool) {
	e.Put("Waiting", float64(depth.Waiting))
	e.Put("DeadLetterDepth", float64(depth.Dead))
	if frozen {
		e.Put("Frozen", 1)
	}
}
