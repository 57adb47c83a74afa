//go:build cost

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/localstack/emulator"
)

// meters maps the emulator's counts to what AWS bills. Deleting an object, and
// the calls of a command's start, cost nothing worth counting.
func meters() map[string]string {
	billed := map[string]string{}
	for meter, calls := range map[string]string{
		"S3 PUT and LIST": "s3:PutObject s3:CreateMultipartUpload s3:UploadPart s3:CompleteMultipartUpload " +
			"s3:ListObjectsV2 s3:ListObjectVersions s3:ListMultipartUploads s3:ListParts",
		"S3 GET and HEAD": "s3:GetObject s3:HeadObject",
		"SQS requests": "sqs:SendMessage sqs:SendMessageBatch sqs:ReceiveMessage sqs:DeleteMessage " +
			"sqs:ChangeMessageVisibility sqs:GetQueueAttributes",
		"DynamoDB write units": "dynamodb:WriteUnits",
		// A row is under 4 KB, so a read is one unit.
		"DynamoDB read units": "dynamodb:GetItem dynamodb:Query",
		"Lambda invocations":  "lambda:Invoke",
	} {
		for call := range strings.FieldsSeq(calls) {
			billed[call] = meter
		}
	}
	return billed
}

// bill uploads and closes a collection, and returns what that used of each meter.
// It leaves out the sweeper and the sealer, whose use follows time and not items.
func bill(t *testing.T, collection files, items int) map[string]float64 {
	d := deploy(t, nil)
	d.process(0, collection.write(t), "--hashlist", collection.hashList(t))
	if got := tally(d.rows(), "status"); got["extracted"] != items {
		t.Fatalf("the statuses are %v, want %d extracted", got, items)
	}
	// Repeated prompts are still being taken when the last item is done.
	for before := int64(-1); before != d.Usage().Calls["IngestRole"]["lambda:Invoke"]; time.Sleep(2 * time.Second) {
		before = d.Usage().Calls["IngestRole"]["lambda:Invoke"]
	}
	used := map[string]float64{}
	billed := meters()
	for _, principal := range []string{emulator.Uploader, emulator.Operator, "IngestRole"} {
		for call, n := range d.Usage().Calls[principal] {
			used[billed[call]] += float64(n)
		}
	}
	// The bucket sends one event for each file, and one for the hash list.
	used["SQS requests"] += float64(len(collection) + 1)
	return used
}

// TestBill prints the counts and the prices of requests that docs/cost.md gives.
func TestBill(t *testing.T) {
	// Dollars for a million, in us-east-1, late in 2026.
	prices := map[string]float64{
		"S3 PUT and LIST": 5, "S3 GET and HEAD": 0.40, "SQS requests": 0.40,
		"DynamoDB write units": 0.625, "DynamoDB read units": 0.125, "Lambda invocations": 0.20,
	}
	const few, more = 10, 200
	loose := func(n int) files {
		f := files{}
		for i := range n {
			f[fmt.Sprintf("alice.marchetti/Outlook/2024/message %04d.eml", i)] = mail(i, recipients, "")
		}
		return f
	}
	box := func(n int) files { return files{"alice.marchetti/Outlook/2024/Inbox.mbox": mailbox(n)} }
	// The fixed cost of a collection cancels out between a small one and a larger one.
	for name, pair := range map[string][2]map[string]float64{
		"an uploaded file":       {bill(t, loose(few), few), bill(t, loose(few+more), few+more)},
		"an item in a container": {bill(t, box(few), few+1), bill(t, box(few+more), few+more+1)},
	} {
		var dollars float64
		for _, meter := range slices.Sorted(maps.Keys(prices)) {
			each := (pair[1][meter] - pair[0][meter]) / more
			if each < 0.5 {
				t.Errorf("%s used %.2f of %s, so a call is going uncounted", name, each, meter)
			}
			dollars += each * prices[meter]
			t.Logf("%s: %5.2f %s, $%.2f a million items", name, each, meter, each*prices[meter])
		}
		t.Logf("%s: $%.2f a million items in all", name, dollars)
	}
}
