// Package prom offers the pipeline's measurements to Prometheus.
package prom

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

// An Observer is a metrics.Observer that serves what it has seen.
type Observer struct {
	http.Handler
	items, bytes, integrity, retries *prometheus.CounterVec
	waiting, dead, frozen            *prometheus.GaugeVec
	stages                           *prometheus.HistogramVec
}

// New returns an Observer whose usual series exist from the start, at zero.
func New() *Observer {
	registry := prometheus.NewRegistry()
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: "esi_batch_" + name, Help: help}, labels)
	}
	gauge := func(name, help string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: "esi_batch_" + name, Help: help}, []string{"lane"})
	}
	o := &Observer{
		Handler:   promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		items:     counter("items_total", "Items that reached an outcome.", "lane", "status"),
		bytes:     counter("bytes_total", "Bytes of the items that reached an outcome.", "lane"),
		integrity: counter("integrity_total", "Uploaded files by their result against the hash lists.", "result"),
		retries:   counter("retries_total", "Failed attempts.", "lane"),
		waiting:   gauge("queue_depth", "Messages waiting for a worker."),
		dead:      gauge("dlq_depth", "Dead letters since this process started."),
		frozen:    gauge("frozen", "1 while the lane is frozen."),
		stages: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "esi_batch_stage_seconds", Help: "Time taken by each stage.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 11),
		}, []string{"stage"}),
	}
	for _, lane := range evidence.Lanes() {
		o.Lane(lane, queue.Depth{}, false)
		o.dead.WithLabelValues(string(lane))
		o.retries.WithLabelValues(string(lane))
	}
	for _, result := range []evidence.Integrity{evidence.Matched, evidence.Mismatch, evidence.Unlisted, evidence.Unverified} {
		o.integrity.WithLabelValues(string(result))
	}
	o.items.WithLabelValues(string(evidence.IngestLane), string(evidence.Extracted))
	o.stages.WithLabelValues("hash")
	return o
}

// Item implements metrics.Observer.
func (o *Observer) Item(lane evidence.Lane, status evidence.Status, bytes int64) {
	o.items.WithLabelValues(string(lane), string(status)).Inc()
	o.bytes.WithLabelValues(string(lane)).Add(float64(bytes))
	if status == evidence.DeadLetter {
		o.dead.WithLabelValues(string(lane)).Inc()
	}
}

// Integrity implements metrics.Observer.
func (o *Observer) Integrity(result evidence.Integrity) {
	o.integrity.WithLabelValues(string(result)).Inc()
}

// Stage implements metrics.Observer.
func (o *Observer) Stage(name string, took time.Duration) {
	o.stages.WithLabelValues(name).Observe(took.Seconds())
}

// Retry implements metrics.Observer.
func (o *Observer) Retry(lane evidence.Lane) { o.retries.WithLabelValues(string(lane)).Inc() }

// Lane implements metrics.Observer.
func (o *Observer) Lane(lane evidence.Lane, depth queue.Depth, frozen bool) {
	o.waiting.WithLabelValues(string(lane)).Set(float64(depth.Waiting))
	o.frozen.WithLabelValues(string(lane)).Set(map[bool]float64{true: 1}[frozen])
}
