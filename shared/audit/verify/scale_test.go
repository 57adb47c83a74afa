package verify_test

import (
	"fmt"
	"testing"

	"custody/shared/audit/export"
	"custody/shared/audit/export/exporttest"
	"custody/shared/audit/reconcile"
	"custody/shared/audit/verify"
)

// For peak memory, run one size at a time under `/usr/bin/time -v`.
func BenchmarkExportAndVerify(b *testing.B) {
	for _, items := range []int{20_000, 200_000} {
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			c := exporttest.Mailboxes(b, items)
			dir := b.TempDir()
			for b.Loop() {
				_, err := export.ToFolder(b.Context(), c.Matter, dir, export.Options{})
				c.Must(err)
				result, err := verify.Folder(b.Context(), dir, verify.Options{Key: c.Key()})
				c.Must(err)
				if result.Problems > 0 || result.Items != int64(items) || result.Report.State == reconcile.Problem {
					b.Fatalf("%+v", result)
				}
			}
			b.ReportMetric(float64(items*b.N)/b.Elapsed().Seconds(), "items/s")
		})
	}
}
