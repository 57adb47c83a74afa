package metrics_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"custody/shared/backend/metrics"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

func TestEMFDeclaresEachValueInOneLineOfAHundredAtMost(t *testing.T) {
	var out bytes.Buffer
	emf := metrics.NewEMF(&out, "acme")
	for range 250 {
		emf.Item(evidence.IngestLane, evidence.DeadLetter, 10)
		emf.Stage("hash", 2*time.Second)
	}
	emf.Integrity(evidence.Mismatch)
	emf.Lane(evidence.IngestLane, queue.Depth{}, false)
	emf.Flush()
	emf.Flush()
	if bytes.Count(out.Bytes(), []byte("\n")) != 1 || bytes.Contains(out.Bytes(), []byte("Waiting")) {
		t.Errorf("want one line with nothing of the idle lane, got %s", &out)
	}

	sums := map[string]float64{}
	for line := range bytes.Lines(out.Bytes()) {
		var head struct {
			Matter string
			AWS    struct {
				CloudWatchMetrics []struct {
					Dimensions [][]string
					Metrics    []struct{ Name, Unit string }
				}
			} `json:"_aws"`
		}
		var fields map[string]json.RawMessage
		if json.Unmarshal(line, &head) != nil || json.Unmarshal(line, &fields) != nil || head.Matter != "acme" ||
			!slices.Equal(head.AWS.CloudWatchMetrics[0].Dimensions[0], []string{"Matter"}) {
			t.Fatalf("bad line %s", line)
		}
		for _, metric := range head.AWS.CloudWatchMetrics[0].Metrics {
			var values []float64
			if err := json.Unmarshal(fields[metric.Name], &values); err != nil || len(values) > 100 {
				t.Errorf("%s has %d values (%v)", metric.Name, len(values), err)
			}
			for _, value := range values {
				sums[metric.Name+" "+metric.Unit] += value
			}
		}
	}
	for name, want := range map[string]float64{"Items Count": 250, "Bytes Bytes": 2500, "DeadLetters Count": 250,
		"HashSeconds Seconds": 200, "IntegrityMismatch Count": 1} {
		if sums[name] != want {
			t.Errorf("%s sums to %v, want %v", name, sums[name], want)
		}
	}
}

// lines passes on each line that is written to it.
type lines chan string

func (l lines) Write(p []byte) (int, error) {
	l <- string(p)
	return len(p), nil
}

func TestATaskReportsWhileItWorks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		written := make(lines, 10)
		emf := metrics.NewEMF(written, "acme")
		go emf.FlushEvery(t.Context(), time.Minute)
		emf.Put("IntegrityMismatch", 1)
		time.Sleep(5 * time.Minute)
		if len(written) != 1 || !strings.Contains(<-written, `"IntegrityMismatch":[1]`) {
			t.Error("the one measurement was not written exactly once")
		}
	})
}
