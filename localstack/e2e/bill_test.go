//go:build cost

package e2e

import (
	"encoding/base64"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"custody/localstack/emulator"
	"custody/shared/backend/ledger"
)

var (
	mails   = flag.Int("mails", 5000, "how many mails to bill, each with an attachment")
	latency = flag.Duration("latency", 20*time.Millisecond, "the wait that is added to each call")
)

// A meter is something that AWS bills.
type meter struct {
	name string
	// price is in dollars for a million, in us-east-1, late in 2026.
	price float64
	// counts names the emulator's counts, of which perUnit make one of the meter.
	counts  string
	perUnit float64
}

func requestMeters() []meter {
	return []meter{
		{"S3 PUT and LIST", 5, "s3:PutObject s3:CreateMultipartUpload s3:UploadPart s3:CompleteMultipartUpload " +
			"s3:ListObjectsV2 s3:ListObjectVersions s3:ListMultipartUploads s3:ListParts", 1},
		{"S3 GET and HEAD", 0.40, "s3:GetObject s3:HeadObject", 1},
		{"DynamoDB write units", 0.625, "dynamodb:WriteUnits", 1},
		{"DynamoDB read units", 0.125, "dynamodb:ReadHalfUnits", 2},
		{"SQS requests", 0.40, "sqs:SendMessage sqs:SendMessageBatch sqs:ReceiveMessage sqs:DeleteMessageBatch " +
			"sqs:ChangeMessageVisibility sqs:GetQueueAttributes", 1},
		{"Lambda invocations", 0.20, "lambda:Invoke", 1},
		{"KMS signatures", 15, "kms:Sign", 1},
	}
}

// Dollars for a GB-second of Lambda, a second of the template's task, and a GB of logs.
const (
	lambdaPrice = 0.0000133334
	taskPrice   = (2*0.03238 + 8*0.00356) / 3600
	logPrice    = 0.50
)

// prose returns about size bytes of words, which differ with the seed.
func prose(seed, size int) string {
	words := strings.Fields("the shipment invoice of March was agreed with our carrier and will arrive before audit under revised terms")
	random := rand.New(rand.NewPCG(uint64(seed), uint64(size)))
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(words[random.IntN(len(words))])
		text.WriteString([]string{" ", " ", " ", " ", " ", " ", " ", " ", " ", ".\n"}[random.IntN(10)])
	}
	return text.String()
}

// reply returns a mail of about 16 KB that answers another, with an attachment. No two
// share a blob, and the attachment's text differs from its bytes, so nothing is spared.
func reply(n int) string {
	head, _, _ := strings.Cut(mail(n, recipients, ""), "Content-Type:")
	page := "<html><title>Schedule</title><p>" + prose(n, 10_000) + "</p></html>"
	return head + fmt.Sprintf("In-Reply-To: <%[1]x@contoso.example>\nReferences: <%[1]x@contoso.example>\n", noise(-n, 20)) +
		"Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain; charset=utf-8\n\n" + prose(n, 2000) +
		fmt.Sprintf("\n--b\nContent-Type: text/html\nContent-Disposition: attachment; filename=\"Delivery schedule %d.html\"\n", n) +
		"Content-Transfer-Encoding: base64\n\n" + base64.StdEncoding.EncodeToString([]byte(page)) + "\n--b--\n"
}

// A bill is what one collection used.
type bill struct {
	usage       emulator.Usage
	gbSeconds   map[string]float64
	taskSeconds float64
	logBytes    int64
}

// measure takes a collection through upload, hash list and close, until every event is sealed.
func measure(t *testing.T, collection files, items int, longSize string) bill {
	d := deploy(t, map[string]string{"IngestConcurrency": "2", "LongSize": longSize}, func(options *emulator.Options) {
		options.FullWindows = true
		options.Schedule = time.Minute
	})
	d.SetFaults(emulator.Faults{Latency: *latency, Only: func(call emulator.Call) bool { return call.Principal != emulator.Auditor }})
	d.custody(emulator.Uploader, 0, "upload", collection.write(t), "--collection", "c", "--ocr", "off", "--hashlist", collection.hashList(t))
	d.custody(emulator.Operator, 0, "close", "c")

	// The auditor does the waiting and the checking, and is left off the bill.
	b := bill{gbSeconds: map[string]float64{}}
	table := d.Open(t, emulator.Auditor).Table
	for second := 1; second%10 != 0 || hasWork(t, table); second++ {
		time.Sleep(time.Second)
		b.taskSeconds += float64(d.RunningTasks())
	}
	await(t, "the streams are sealed", d.StreamsDelivered)
	b.usage = d.Usage()
	delete(b.usage.Calls, emulator.Auditor)
	// The bucket sends one event for each object.
	b.usage.Calls[emulator.Uploader]["sqs:SendMessage"] += b.usage.Calls[emulator.Uploader]["s3:PutObject"]
	for _, name := range []string{"Ingest", "Sealer", "Sweeper"} {
		gigabytes := float64(d.Stack.Resources[name+"Function"].Properties.Get("MemorySize").Int()) / 1024
		b.gbSeconds[name] = gigabytes * float64(b.usage.Calls[name+"Role"]["lambda:Milliseconds"]) / 1000
	}
	logs, err := filepath.Glob(filepath.Join(d.Logs, "*.log"))
	must(t, err)
	for _, path := range logs {
		info, err := os.Stat(path)
		must(t, err)
		b.logBytes += info.Size()
	}
	if got := tally(parseRows(t, d.custody(emulator.Auditor, 0, "items")), "status"); got["extracted"] != items || len(got) != 1 {
		t.Fatalf("the statuses are %v, want %d extracted", got, items)
	}
	return b
}

func hasWork(t *testing.T, table ledger.Table) bool {
	for _, err := range table.Open(t.Context()) {
		must(t, err)
		return true
	}
	return false
}

// print logs the bill for a million of something, of which the collection had count.
func (b bill) print(t *testing.T, count int) {
	var total float64
	line := func(name string, used, price float64) {
		dollars := used * price / float64(count) * 1e6
		total += dollars
		t.Logf("%-22s %8.4f each, $%5.2f a million", name, used/float64(count), dollars)
	}
	for _, m := range requestMeters() {
		var used float64
		for name := range strings.FieldsSeq(m.counts) {
			used += float64(b.usage.Total(name)) / m.perUnit
		}
		if used == 0 {
			t.Errorf("nothing was counted of %s", m.name)
		}
		line(m.name, used, m.price/1e6)
	}
	t.Logf("requests: $%.2f", total)
	for _, name := range []string{"Ingest", "Sealer", "Sweeper"} {
		line(name+" GB-seconds", b.gbSeconds[name], lambdaPrice)
	}
	line("task seconds", b.taskSeconds, taskPrice)
	line("KB of logs", float64(b.logBytes)/1e3, logPrice/1e6)
	t.Logf("with compute: $%.2f", total)
	for principal, calls := range b.usage.Calls {
		t.Logf("%s: %v", principal, calls)
	}
}

// TestBill prints the counts and the prices that docs/cost.md gives.
func TestBill(t *testing.T) {
	loose := files{}
	var box strings.Builder
	for i := range *mails {
		loose[mailPath(i)] = reply(i)
		box.WriteString("From alice@northwind.example Tue Mar  5 09:00:00 2024\n" + reply(i) + "\n")
	}
	boxed := files{"alice.marchetti/Outlook/2024/Inbox.mbox": box.String()}
	items := 2 * *mails
	t.Run("an item in a large container", func(t *testing.T) { measure(t, boxed, items+1, "1MiB").print(t, items+1) })
	t.Run("an item in a small container", func(t *testing.T) { measure(t, boxed, items+1, "1GiB").print(t, items+1) })
	t.Run("an uploaded file with its attachment", func(t *testing.T) { measure(t, loose, items, "1GiB").print(t, *mails) })
}
