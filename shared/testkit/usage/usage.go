// Package usage measures what a benchmark costs in memory and, on Unix, in processor time.
package usage

import (
	"runtime"
	"runtime/metrics"
	"time"
)

// WatchHeap returns a function that gives the largest live heap since the call.
func WatchHeap() func() uint64 {
	runtime.GC()
	stop, result := make(chan struct{}), make(chan uint64)
	go func() {
		sample, peak := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, uint64(0)
		for {
			select {
			case <-stop:
				result <- peak
				return
			case <-time.After(20 * time.Millisecond):
				metrics.Read(sample)
				peak = max(peak, sample[0].Value.Uint64())
			}
		}
	}()
	return func() uint64 {
		close(stop)
		return <-result
	}
}
