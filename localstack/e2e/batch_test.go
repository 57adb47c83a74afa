package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"custody/localstack/emulator"
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

func TestAFunctionKilledInTheMiddleOfABatchLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	collection := files{}
	for i := range 30 {
		collection[mailPath(i)] = mail(i, recipients, notes(mailPath(i), 1).zip(t))
	}
	dir := collection.write(t)
	d := deploy(t, nil)
	d.custody(emulator.Operator, 0, "config", "sweep.lease=3s", "sweep.grace=2s")
	// The freeze lets the messages gather into one batch.
	d.custody(emulator.Operator, 0, "freeze", "--reason", "to fill a batch")
	d.process(3, dir)
	// By then a pack is stored, some of its blobs have their places, and some do not.
	var placed atomic.Int64
	d.SetFaults(emulator.Faults{Kill: 2, Only: func(call emulator.Call) bool {
		return call.Principal == "IngestRole" && call.Operation == "PutItem" && strings.HasSuffix(call.Resource, "-blobs") && placed.Add(1) == 40
	}})
	d.custody(emulator.Operator, 0, "resume", "--wait")

	rows := d.rows()
	sameRows(t, rows, embeddedRows(t, dir))
	table := d.Open(t, emulator.Auditor).Table
	failures := 0
	for _, r := range rows {
		history := events(t, table, evidence.ItemID(r["item_id"].(string)))
		failures += count(history, ledger.Failed)
		if count(history, ledger.Committed) != 1 {
			t.Errorf("%s was committed %d times", r["path"], count(history, ledger.Committed))
		}
	}
	if d.Usage().Faults["Kill"] != 1 || failures == 0 {
		t.Errorf("%d kills cost %d attempts, so no batch was cut short", d.Usage().Faults["Kill"], failures)
	}
	d.verify()
}

func TestALostPackIsFoundAndMadeAgain(t *testing.T) {
	t.Parallel()
	dir := files{"alice/papers.zip": notes("in", 3).zip(t)}.write(t)
	d := deploy(t, nil)
	d.process(0, dir)
	before := d.rows()
	export := filepath.Join(t.TempDir(), "export")
	d.custody(emulator.Operator, 0, "export", "--out", export)
	key := filepath.Join(files{"key": string(d.custody(emulator.Auditor, 0, "key"))}.write(t), "key")

	objects := s3.NewFromConfig(d.Administrator(), func(o *s3.Options) { o.UsePathStyle = true })
	bucket := &d.Stack.Resources["DerivedBucket"].Name
	listed, err := objects.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: bucket, Prefix: new("packs/")})
	must(t, err)
	for _, pack := range listed.Contents {
		_, err := objects.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: bucket, Key: pack.Key})
		must(t, err)
	}
	said := d.custody(emulator.Auditor, 3, "verify", export, "--key", key, "--read-data")
	if !strings.Contains(string(said), "note 0001.txt") || !strings.Contains(string(said), "is missing") {
		t.Errorf("verify said: %s", said)
	}

	d.custody(emulator.Operator, 0, "retry", "--damaged", "--wait")
	if after := d.rows(); len(after) != len(before) || after[1]["text"] != before[1]["text"] {
		t.Errorf("the rows were %v, and are %v", before, after)
	}
	d.verify()
}

func TestTheSweeperReportsASealerThatIsSwitchedOff(t *testing.T) {
	t.Parallel()
	d := deploy(t, nil)
	reported := func() bool {
		_, err := d.Invoke("SweeperFunction", struct{}{})
		log, _ := os.ReadFile(filepath.Join(d.Logs, "sweeper.log"))
		return err == nil && strings.Contains(string(log), `"SealerStopped":[1]`)
	}
	await(t, "a sweep has run", func() bool { return d.Usage().Calls["SweeperRole"]["lambda:Invoke"] > 0 })
	if reported() {
		t.Error("a sealer that is on was reported")
	}
	d.SetMappings("SealerFunction", false)
	await(t, "the sweeper raises the alarm's metric", reported)
}
