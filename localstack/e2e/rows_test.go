package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/localstack/emulator"
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/testkit/testprog"
)

func TestRepeatedAndReorderedEventsGiveTheEmbeddedRows(t *testing.T) {
	t.Parallel()
	collection := mixed(t)
	dir := collection.write(t)
	passwords := filepath.Join(files{"p": "open sesame\n"}.write(t), "p")
	flags := []string{"--hashlist", collection.hashList(t), "--passwords", passwords}
	d := deploy(t, nil)
	d.SetFaults(emulator.Faults{Duplicate: 0.6, Reorder: 100 * time.Millisecond})
	d.process(0, dir, flags...)
	rows := d.rows()
	sameRows(t, rows, embeddedRows(t, dir, flags...))
	d.verify()
	if got := tally(rows, "integrity"); got["matched"] != len(rows) || d.Usage().Faults["Duplicate"] == 0 {
		t.Errorf("integrity is %v after the faults %v", got, d.Usage().Faults)
	}

	// The one command that does it all adds nothing the second time, and exports to the bucket.
	said := d.custody(emulator.Operator, 0, append([]string{"run", dir, "--collection", "c", "--ocr", "off"}, flags...)...)
	sameRows(t, d.rows(), rows)
	if !strings.Contains(string(said), "s3://"+d.Stack.Resources["ExportsBucket"].Name) {
		t.Errorf("run said: %s", said)
	}
}

// These are the parameters that `make deploy` gives an account with a concurrency of 10.
// CUSTODY_TEST_COLLECTION names a folder to use in place of the generated one.
func TestANewAccountGivesTheEmbeddedRows(t *testing.T) {
	t.Parallel()
	dir := os.Getenv("CUSTODY_TEST_COLLECTION")
	if dir == "" {
		dir = files{"alice/inbox.mbox": mailbox(30), "bob/contract.pdf": pdf}.write(t)
	}
	parameters := map[string]string{"ReserveConcurrency": "false", "IngestConcurrency": "2", "OcrConcurrency": "2", "RedactConcurrency": "2"}
	d := deploy(t, parameters, func(options *emulator.Options) { options.AccountConcurrency = 10 })
	d.process(0, dir)
	d.verify()
	rows := d.rows()
	t.Logf("%d rows", len(rows))
	sameRows(t, rows, embeddedRows(t, dir))
	if throttles := d.Usage().Total("lambda:Throttles"); throttles > 0 {
		t.Errorf("Lambda throttled %d invocations", throttles)
	}
}

// CUSTODY_TEST_COLLECTION names a folder to use in place of the generated one.
func TestFaultsGiveTheRowsOfACleanRun(t *testing.T) {
	t.Parallel()
	dir := os.Getenv("CUSTODY_TEST_COLLECTION")
	if dir == "" {
		dir = mixed(t).write(t)
	}
	// Enough attempts that bad luck cannot use them up.
	d := deploy(t, map[string]string{"Attempts": "50"})
	d.custody(emulator.Operator, 0, "config", "sweep.lease=5s", "sweep.grace=3s", "long.launch=20s", "retry.max-delay=1s",
		"breaker.percent=100")
	d.SetFaults(emulator.Faults{Throttle: 0.05, Fail: 0.02, LoseReply: 0.05, CutDownload: 0.3, Kill: 0.01, Duplicate: 0.1, DropEvent: 0.3})
	d.process(0, dir)
	// A small run may end before a rare fault has struck. The sweeper still makes calls.
	await(t, "each kind of call has failed", func() bool {
		struck := d.Usage().Faults
		return !slices.Contains([]int64{struck["Throttle"], struck["LoseReply"], struck["CutDownload"], struck["Kill"]}, 0)
	})
	d.verify()
	rows := d.rows()
	t.Logf("%d rows, after the faults %v", len(rows), d.Usage().Faults)
	sameRows(t, rows, embeddedRows(t, dir))
}

func TestTheAWSCLIIsACompleteUploader(t *testing.T) {
	t.Parallel()
	aws := testprog.Path(t, "aws")
	collection := files{"alice/a b+c.txt": "Some text.\n", "alice/papers.zip": notes("in", 2).zip(t), "bob/disk.bin": string(noise(0, 9<<20))}
	d := deploy(t, nil)
	bucket := "s3://" + d.Stack.Resources["EvidenceBucket"].Name
	// Older releases of the CLI do not read AWS_ENDPOINT_URL.
	execute(t, d.Env(emulator.Uploader), 0, aws, "--endpoint-url", d.URL, "s3", "sync", collection.write(t), bucket+"/c")
	await(t, "the files are hashed and wait for their list", func() bool { return tally(d.rows(), "status")["hashed"] == len(collection) })
	execute(t, d.Env(emulator.Uploader), 0, aws, "--endpoint-url", d.URL, "s3", "cp", collection.hashList(t),
		bucket+"/_hashlists/c/SHA256SUMS")
	await(t, "every item has its outcome", func() bool {
		statuses := tally(d.rows(), "status")
		return statuses["extracted"] == 4 && statuses["exception"] == 1
	})
	if got := tally(d.rows(), "integrity"); got["matched"] != 5 || len(got) != 1 {
		t.Errorf("integrity is %v", got)
	}
}

func TestANewInstanceDoesNotCompilePDFiumAgain(t *testing.T) {
	t.Parallel()
	// Another matter's instances are new, and have only what their own bucket is given.
	uncached := func(options *emulator.Options) { options.Cache = "" }
	first := deploy(t, nil, uncached)
	second := deploy(t, nil, uncached)
	dir := files{"contract.pdf": pdf}.write(t)
	first.process(0, dir)
	from := first.Open(t, "IngestRole").Derived
	to := second.Open(t, "IngestRole").Derived
	if copied := copyBlobs(t, from, to, "code/"); copied != 1 {
		t.Fatalf("the first instance stored %d copies of the code", copied)
	}
	second.ResetUsage()
	second.process(0, dir)
	if text := second.rows()[0]["text"].(string); !strings.Contains(text, "Signed contract") {
		t.Errorf("the text is %q", text)
	}
	for _, d := range []deployment{first, second} {
		history := events(t, d.Open(t, emulator.Auditor).Table, evidence.RootID("c", "contract.pdf"))
		i := slices.IndexFunc(history, func(event *ledger.Event) bool { return event.Type == ledger.Committed })
		t.Logf("the first PDF took %d ms", history[i].Stages["extract"])
	}
	// An instance that had compiled would have stored the code as well as the text.
	if calls := second.Usage().Calls["IngestRole"]; calls["s3:PutObject"] != 1 {
		t.Errorf("the second matter's function made the calls %v", calls)
	}
}
