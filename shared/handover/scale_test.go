//go:build unix

package handover_test

import (
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"custody/shared/handover/handovertest"
	"custody/shared/matter/embedded"
	"custody/shared/testkit/usage"
)

// mailboxes returns a matter on disk of about so many items: mailboxes of 50 mails
// with an attachment each, in which every fifth mail is also in another.
func mailboxes(b *testing.B, items int) *fixture {
	dir := filepath.Join(b.TempDir(), "matter")
	f := &fixture{Matter: &handovertest.Matter{T: b}, dir: b.TempDir()}
	f.Must(embedded.Create(b.Context(), dir))
	folder, err := embedded.Open(b.Context(), dir)
	f.Must(err)
	b.Cleanup(func() { f.Must(folder.Close()) })
	f.Matter.Matter = folder.Matter

	const writers = 100
	var group sync.WaitGroup
	for first := range writers {
		group.Go(func() {
			for box := first; box < items/100; box += writers {
				var mails []item
				for n := box * 40; n < box*40+50; n++ {
					mails = append(mails, mail(fmt.Sprint("Inbox/", n), fmt.Sprint("Order ", n), 2015+n%8, file("order.txt", fmt.Sprint(n))))
				}
				f.Collect("c", archive(fmt.Sprintf("custodian%d/%d.pst", box%20, box), mails...).With(func(i *item) { i.Content = i.Name }))
			}
		})
	}
	group.Wait()
	return f
}

// A matter can be delivered only once, so run this with -benchtime 1x.
func BenchmarkDeliver(b *testing.B) {
	for _, items := range []int{20_000, 200_000} {
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			var peak uint64
			var used time.Duration
			for range b.N {
				b.StopTimer()
				f := mailboxes(b, items)
				heap, before := usage.WatchHeap(), usage.ProcessorTime(b)
				b.StartTimer()
				if got, want := f.deliver("v").Range.Count, int64(items*8/10+20); got != want {
					b.Fatalf("delivered %d documents, want %d", got, want)
				}
				b.StopTimer()
				peak, used = max(peak, heap()), used+usage.ProcessorTime(b)-before
			}
			b.ReportMetric(float64(items*b.N)/b.Elapsed().Seconds(), "items/s")
			b.ReportMetric(used.Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(float64(peak)/1e6, "peak-heap-MB")
		})
	}
}
