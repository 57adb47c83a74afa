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

	"custody/localstack/cfn"
	"custody/localstack/emulator"
	"custody/shared/evidence"
	"custody/shared/matter"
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

// The prices that an idle stack needs too, in dollars for a million.
const (
	listPrice     = 5
	readUnitPrice = 0.125
	sqsPrice      = 0.40
)

func requestMeters() []meter {
	return []meter{
		{"S3 PUT and LIST", listPrice, "s3:PutObject s3:CreateMultipartUpload s3:UploadPart s3:CompleteMultipartUpload " +
			"s3:ListObjectsV2 s3:ListObjectVersions s3:ListMultipartUploads s3:ListParts", 1},
		{"S3 GET and HEAD", 0.40, "s3:GetObject s3:HeadObject", 1},
		{"DynamoDB write units", 0.625, "dynamodb:WriteUnits", 1},
		{"DynamoDB read units", readUnitPrice, "dynamodb:ReadHalfUnits", 2},
		{"SQS requests", sqsPrice, "sqs:SendMessage sqs:SendMessageBatch sqs:ReceiveMessage sqs:DeleteMessageBatch " +
			"sqs:ChangeMessageVisibility sqs:GetQueueAttributes", 1},
		{"Lambda invocations", 0.20, "lambda:Invoke", 1},
		{"KMS signatures", 15, "kms:Sign", 1},
	}
}

// The names of the counts that billed adds to the emulator's.
const (
	megabyteMilliseconds = "lambda:MegabyteMilliseconds"
	taskSeconds          = "ecs:Seconds"
	logBytes             = "logs:Bytes"
)

func computeMeters() []meter {
	return []meter{
		{"Lambda GB-seconds", 13.3334, megabyteMilliseconds, 1024 * 1000},
		// The template's task has 2 vCPUs and 8 GB.
		{"seconds of a task", (2*0.03238 + 8*0.00356) / 3600 * 1e6, taskSeconds, 1},
		{"KB of logs", 0.50, logBytes, 1000},
	}
}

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

// A bill holds the counts of a run, by name, for each of the things that the run was of.
type bill map[string]float64

func (b bill) used(m meter) (used float64) {
	for name := range strings.FieldsSeq(m.counts) {
		used += b[name] / m.perUnit
	}
	return used
}

// dollars returns what a million of those things cost.
func (b bill) dollars(meters []meter) (dollars float64) {
	for _, m := range meters {
		dollars += b.used(m) * m.price
	}
	return dollars
}

// billed returns what a deployment has used, for each of count things. The auditor does
// the waiting and the checking, and is left off the bill.
func (d deployment) billed(count int) bill {
	usage := d.Usage()
	delete(usage.Calls, emulator.Auditor)
	b := bill{}
	for principal, calls := range usage.Calls {
		d.t.Logf("%s: %v", principal, calls)
		for name, n := range calls {
			b[name] += float64(n)
		}
	}
	// The bucket sends one event for each object.
	b["sqs:SendMessage"] += float64(usage.Calls[emulator.Uploader]["s3:PutObject"])
	for _, function := range d.Stack.OfType(cfn.Function) {
		role := d.Stack.Find(cfn.Role, function.Properties.Get("Role").String())
		b[megabyteMilliseconds] += float64(function.Properties.Get("MemorySize").Int()) * float64(usage.Calls[role.ID]["lambda:Milliseconds"])
	}
	logs, err := filepath.Glob(filepath.Join(d.Logs, "*.log"))
	must(d.t, err)
	for _, path := range logs {
		info, err := os.Stat(path)
		must(d.t, err)
		b[logBytes] += float64(info.Size())
	}
	for name := range b {
		b[name] /= float64(count)
	}
	return b
}

func (d deployment) addLatency() {
	d.SetFaults(emulator.Faults{Latency: *latency, Only: func(call emulator.Call) bool { return call.Principal != emulator.Auditor }})
}

// measure takes a collection of that many items through upload, hash list and close, until
// every event is sealed. It returns the bill for each of count things.
func measure(t *testing.T, collection files, longSize string, items, count int) bill {
	d := deploy(t, map[string]string{"IngestConcurrency": "2", "LongSize": longSize}, func(options *emulator.Options) {
		options.FullWindows = true
		options.Schedule = time.Minute
	})
	d.addLatency()
	d.custody(emulator.Uploader, 0, "upload", collection.write(t), "--collection", "c", "--ocr", "off", "--hashlist", collection.hashList(t))
	// A stack keeps up with an upload, and two cores do not. Closing at once would have the
	// command register most files as well as the functions.
	seconds := d.awaitIdle()
	d.custody(emulator.Operator, 0, "close", "c")
	seconds += d.awaitIdle()
	await(t, "the streams are sealed", d.StreamsDelivered)
	b := d.billed(count)
	b[taskSeconds] = float64(seconds) / float64(count)

	if got := tally(parseRows(t, d.custody(emulator.Auditor, 0, "items")), "status"); got["extracted"] != items || len(got) != 1 {
		t.Fatalf("the statuses are %v, want %d extracted", got, items)
	}
	for _, m := range requestMeters() {
		if b.used(m) == 0 {
			t.Errorf("nothing was counted of %s", m.name)
		}
	}
	return b
}

// awaitIdle waits until no work is left, and returns for how many seconds tasks ran meanwhile.
func (d deployment) awaitIdle() (seconds int) {
	m := d.Open(d.t, emulator.Auditor)
	// The emulator reads the whole table for each look, so those are few.
	for second := 1; second%10 != 0 || hasWork(d.t, m); second++ {
		time.Sleep(time.Second)
		seconds += d.RunningTasks()
	}
	return seconds
}

func hasWork(t *testing.T, m *matter.Matter) bool {
	depth, err := m.Queue.Depth(t.Context(), evidence.IngestLane)
	must(t, err)
	if depth.Waiting > 0 {
		return true
	}
	for _, err := range m.Table.Open(t.Context()) {
		must(t, err)
		return true
	}
	return false
}

// TestBillForItems prints the first table of docs/cost.md.
func TestBillForItems(t *testing.T) {
	loose := files{}
	var box strings.Builder
	for i := range *mails {
		loose[mailPath(i)] = reply(i)
		box.WriteString("From alice@northwind.example Tue Mar  5 09:00:00 2024\n" + reply(i) + "\n")
	}
	boxed := files{"alice.marchetti/Outlook/2024/Inbox.mbox": box.String()}
	items := 2 * *mails

	table := "| Dollars a million, and (the count for each) |"
	var bills []bill
	for _, column := range []struct {
		name       string
		collection files
		longSize   string
		// The collection has that many items, and its bill is divided by count.
		items, count int
	}{
		{"Items in a large container", boxed, "1MiB", items + 1, items + 1},
		{"Items in a small container", boxed, "1GiB", items + 1, items + 1},
		{"Uploaded mails, each with its attachment", loose, "1GiB", items, *mails},
	} {
		t.Run(column.name, func(t *testing.T) {
			bills = append(bills, measure(t, column.collection, column.longSize, column.items, column.count))
			table += " " + column.name + " |"
		})
	}

	table += "\n|---|" + strings.Repeat("---|", len(bills))
	var soFar []meter
	for _, part := range []struct {
		total  string
		meters []meter
	}{{"Requests", requestMeters()}, {"With compute", computeMeters()}} {
		for _, m := range part.meters {
			table += "\n| " + m.name + " |"
			for _, b := range bills {
				table += fmt.Sprintf(" %.2f (%.4f) |", b.used(m)*m.price, b.used(m))
			}
		}
		soFar = append(soFar, part.meters...)
		table += "\n| **" + part.total + "** |"
		for _, b := range bills {
			table += fmt.Sprintf(" **%.2f** |", b.dollars(soFar))
		}
	}
	fmt.Printf("\n%d mails, with %v added to each call:\n\n%s\n\n", *mails, *latency, table)
}

// measureIdleSweep returns the bill for a sweep that finds nothing to do.
func measureIdleSweep(d deployment) bill {
	const sweeps = 30
	sweep := func() {
		_, err := d.Invoke("SweeperFunction", struct{}{})
		must(d.t, err)
	}
	// The first also starts the function, checks the store and stops the polling of empty queues.
	sweep()
	d.ResetUsage()
	d.addLatency()
	for range sweeps {
		sweep()
	}
	return d.billed(sweeps)
}

// TestBillWhileIdle prints the second table of docs/cost.md.
func TestBillWhileIdle(t *testing.T) {
	const minutes = 30 * 24 * 60
	d := deploy(t, nil, func(options *emulator.Options) { options.Schedule = time.Hour })
	sweep := measureIdleSweep(d)
	keys := len(d.Stack.OfType(cfn.Key))
	watched := d.Stack.AlarmMetrics()

	table := "| Part | Dollars a month |\n|---|---|\n"
	var total float64
	for _, part := range []struct {
		name    string
		dollars float64
	}{
		{fmt.Sprintf("%d keys", keys), float64(keys)},
		{fmt.Sprintf("alarms on %d metrics", watched), 0.10 * float64(watched)},
		{"a sweep each minute, measured", sweep.dollars(append(requestMeters(), computeMeters()...)) * minutes / 1e6},
		{"polling the ingest queue, taken as 15 times a minute", 15 * minutes * sqsPrice / 1e6},
		{"checking the bucket, at most a listing in 5 minutes and 6 keys a minute", minutes * (listPrice/5.0 + 6*readUnitPrice) / 1e6},
		{"images, taken as 1 GB", 0.10},
	} {
		table += fmt.Sprintf("| %s | %.2f |\n", part.name, part.dollars)
		total += part.dollars
	}
	fmt.Printf("\n%s| **In all** | **%.2f** |\n\n", table, total)
}
