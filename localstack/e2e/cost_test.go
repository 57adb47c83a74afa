package e2e

import (
	"strings"
	"testing"
)

// The fixed costs of a collection cancel out between a small mailbox and a larger one.
func TestRequestsForASmallChild(t *testing.T) {
	const few, more = 10, 100
	totals := func(mails int) map[string]float64 {
		d := deploy(t, nil)
		d.process(0, files{"alice.marchetti/Outlook/2024/Inbox.mbox": mailbox(mails)}.write(t))
		if got := tally(d.rows(), "status"); got["extracted"] != mails+1 {
			t.Fatalf("the statuses are %v", got)
		}
		must(t, d.Close())
		sums := map[string]float64{}
		for name, n := range d.Usage().Calls["IngestRole"] {
			if strings.HasPrefix(name, "sqs:") {
				name = "sqs:*"
			}
			sums[name] += float64(n)
		}
		sums["s3:PutObject by the sealer"] = float64(d.Usage().Calls["SealerRole"]["s3:PutObject"])
		return sums
	}
	before := totals(few)
	each := totals(few + more)
	for name := range each {
		each[name] = (each[name] - before[name]) / more
	}
	t.Logf("each child cost %v", each)
	for name, limit := range map[string]float64{"s3:PutObject": 2, "s3:GetObject": 1, "sqs:*": 3, "dynamodb:WriteUnits": 10} {
		// Whether a root is read once or twice depends on when its hash list arrives.
		if each[name] > limit+0.05 || each[name] < 0.95 {
			t.Errorf("each child cost %.2f of %s, want 1 to %v", each[name], name, limit)
		}
	}
}
