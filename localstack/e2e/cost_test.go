package e2e

import (
	"strings"
	"testing"

	"custody/localstack/emulator"
)

// How many items share a request depends on timing, so the limits on shared requests are
// loose. `make cost` gives the figures.
func TestSmallItemsShareTheirRequests(t *testing.T) {
	t.Parallel()
	const mails = 120
	loose := files{}
	for i := range mails {
		loose[mailPath(i)] = mail(i, recipients, "")
	}
	box := files{"alice.marchetti/Outlook/2024/Inbox.mbox": mailbox(mails)}
	for _, test := range []struct {
		name       string
		collection files
		parameters map[string]string
		// writeUnits is for each mail: its row, its index entries and its blobs' places.
		writeUnits float64
	}{
		{name: "a mailbox in a function", collection: box, writeUnits: 1 + 2},
		{name: "a mailbox in a task", collection: box, parameters: map[string]string{"LongSize": "8KiB"}, writeUnits: 3 + 3 + 2},
		{name: "uploaded files", collection: loose, writeUnits: 3 + 3 + 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			d := deploy(t, test.parameters, func(options *emulator.Options) { options.FullWindows = true })
			d.custody(emulator.Uploader, 0, "upload", test.collection.write(t), "--collection", "c", "--ocr", "off")
			await(t, "every mail is extracted", func() bool { return tally(d.rows(), "status")["extracted"] >= mails })
			each := map[string]float64{}
			for _, role := range []string{"IngestRole", "LongTaskRole"} {
				for name, n := range d.Usage().Calls[role] {
					if strings.HasPrefix(name, "s3:List") || name == "s3:PutObject" {
						name = "s3:PUT and LIST"
					}
					each[name] += float64(n) / mails
				}
			}
			t.Logf("each mail cost %v", each)
			// The collection's own rows, and a row that the sweeper registers too, add a few writes.
			for name, limit := range map[string]float64{"s3:PUT and LIST": 1, "lambda:Invoke": 0.5, "dynamodb:WriteUnits": test.writeUnits + 1.5} {
				if each[name] == 0 || each[name] > limit {
					t.Errorf("each mail cost %.2f of %s, want up to %v", each[name], name, limit)
				}
			}
		})
	}
}
