package reconcile_test

import (
	"strings"
	"testing"

	"custody/shared/audit/reconcile"
	"custody/shared/evidence"
)

func TestAListThatIsCutSaysSo(t *testing.T) {
	for _, test := range []struct {
		name  string
		count int64
		want  string
	}{
		{name: "all are kept", count: 10_000, want: "and 9,975 more; custody status --json lists them\n"},
		{name: "one is not", count: 10_001, want: "and 9,976 more; custody status --json lists only the first 10,000"},
	} {
		t.Run(test.name, func(t *testing.T) {
			report := reconcile.Report{Format: evidence.Format}
			report.Mismatches.Count = test.count
			report.Mismatches.First = make([]reconcile.Mismatch, 10_000)
			var text strings.Builder
			if err := report.WriteText(&text); err != nil || !strings.Contains(text.String(), test.want) {
				t.Errorf("got %v, and:\n%s", err, &text)
			}
		})
	}
}
