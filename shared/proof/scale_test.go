//go:build unix

package proof_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"sync"
	"syscall"
	"testing"
	"time"

	"custody/shared/audit/export/exporttest"
	"custody/shared/proof"
	"custody/shared/proof/census"
	"custody/shared/proof/check"
)

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measure reports the processor time of a step, and the most memory that was live during it.
func measure(b *testing.B, name string, step func()) {
	runtime.GC()
	var peak uint64
	var sampler sync.WaitGroup
	done := make(chan struct{})
	sampler.Go(func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for {
			metrics.Read(live)
			peak = max(peak, live[0].Value.Uint64())
			select {
			case <-done:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	start := processorTime()
	step()
	b.ReportMetric((processorTime() - start).Seconds(), name+"-cpu-s")
	close(done)
	sampler.Wait()
	b.ReportMetric(float64(peak)/1e6, name+"-live-MB")
}

// Run it with -benchtime 1x: a matter's first proof does the most work, since it lists every item in the log.
func BenchmarkProveAndVerify(b *testing.B) {
	for _, items := range []int{50_000, 500_000} {
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			c := exporttest.Mailboxes(b, items)
			for b.Loop() {
				dir := b.TempDir()
				measure(b, "prove", func() {
					_, err := proof.WriteReceipt(b.Context(), c.Matter, dir, proof.Options{})
					c.Must(err)
				})
				measure(b, "verify", func() {
					result, err := check.Folder(b.Context(), dir, check.Options{Key: c.Key(), Since: dir})
					if err != nil || result.Problems > 0 || result.Header.Lines != int64(items) {
						b.Fatalf("%+v, %v", result, err)
					}
				})
				info, err := os.Stat(filepath.Join(dir, census.CensusFile))
				c.Must(err)
				b.ReportMetric(float64(info.Size())/float64(items), "bytes/item")
			}
		})
	}
}
