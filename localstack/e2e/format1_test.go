package e2e

import (
	"bytes"
	"testing"

	"custody/localstack/emulator"
	"custody/localstack/testbed"
)

func TestAStackOfFormat1OpensWholeBeforeAndAfterItsUpdate(t *testing.T) {
	t.Parallel()
	released := parseRows(t, testbed.Format1File(t, "items.jsonl"))
	before := deployment{account.StartFormat1(t), t}
	sameRows(t, before.rows(), released)
	before.custody(emulator.Operator, 1, "close", "waiting")
	before.custody(emulator.Uploader, 1, "upload", notes("dave", 1).write(t), "--collection", "new")
	if writes := before.Usage().Total("dynamodb:WriteUnits") + before.Usage().Total("s3:PutObject"); writes > 0 {
		t.Errorf("this release made %d writes that the old functions would meet", writes)
	}
	must(t, before.Close())

	d := deploy(t, map[string]string{"MatterName": testbed.Format1Name})
	sameRows(t, d.rows(), released)
	if key := d.custody(emulator.Auditor, 0, "key"); !bytes.Equal(key, testbed.Format1File(t, "key")) {
		t.Errorf("the key is now %s", key)
	}

	// The row that was left open finishes, old items are read again, and new ones share old bytes.
	d.custody(emulator.Operator, 0, "close", "waiting", "--wait")
	d.custody(emulator.Operator, 0, "retry", "--outdated", "--reason", "a newer release", "--wait")
	d.process(0, files{"dave/inbox.mbox": mailbox(3)}.write(t))
	rows := d.rows()
	if got := tally(rows, "status"); len(rows) != len(released)+4 || got["extracted"]+got["exception"] != len(rows) {
		t.Errorf("%d rows became %v", len(released), got)
	}
	d.verify()
}
