package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"custody/localstack/emulator"
	"custody/shared/audit/seal"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// events returns a subject's history.
func events(t *testing.T, table ledger.Table, subject evidence.ItemID) (all []*ledger.Event) {
	t.Helper()
	for entry, err := range table.Events(t.Context(), subject) {
		must(t, err)
		event, err := ledger.DecodeEvent(entry.JSON)
		must(t, err)
		all = append(all, event)
	}
	return all
}

func count(history []*ledger.Event, kind ledger.EventType) (n int) {
	for _, event := range history {
		if event.Type == kind {
			n++
		}
	}
	return n
}

func copyBlobs(t *testing.T, from, to store.Blobs, prefix string) (copied int) {
	t.Helper()
	for key, err := range from.Keys(t.Context(), prefix, "") {
		must(t, err)
		data, err := store.ReadAll(t.Context(), from, key)
		must(t, err)
		must(t, to.Put(t.Context(), key, store.Bytes(data)))
		copied++
	}
	return copied
}

func TestALastingFailureIsRedrivenToADeadLetter(t *testing.T) {
	t.Parallel()
	collection := notes("alice", 8)
	collection["alice/cursed.txt"] = "Nothing is wrong with these bytes.\n"
	d := deploy(t, map[string]string{"Attempts": "5"})
	d.SetFaults(emulator.Faults{Fail: 1, Only: func(call emulator.Call) bool {
		return call.Operation == "GetObject" && strings.HasSuffix(call.Resource, "cursed.txt")
	}})
	d.process(3, collection.write(t))
	if got := tally(d.rows(), "status"); got["dead_letter"] != 1 || got["extracted"] != 8 {
		t.Fatalf("the statuses are %v", got)
	}
	history := events(t, d.Open(t, emulator.Auditor).Table, evidence.RootID("c", "alice/cursed.txt"))
	last := history[len(history)-1]
	// Only the redrive policy puts a message where that function reads.
	if last.Type != ledger.DeadLettered || !strings.HasPrefix(last.Actor, "deadletter/") || last.Attempts < 5 ||
		last.Record.Version == "" || !strings.Contains(last.Record.Detail, "an injected failure") {
		t.Errorf("the last event is %+v, with %+v", last, last.Record)
	}

	d.SetFaults(emulator.Faults{})
	d.custody(emulator.Operator, 0, "retry", "--dead-letters", "--wait")
	if got := tally(d.rows(), "status"); got["extracted"] != 9 {
		t.Errorf("after a retry the statuses are %v", got)
	}
	d.verify()
}

func TestAMessageThatCannotBeReadIsKept(t *testing.T) {
	t.Parallel()
	d := deploy(t, nil)
	const body = `{"Records": "not what S3 sends"`
	for _, queue := range []string{"IngestQueue", "OcrDeadQueue"} {
		_, err := sqs.NewFromConfig(d.Administrator()).SendMessage(t.Context(), &sqs.SendMessageInput{
			QueueUrl: &d.Stack.Resources[queue].Ref, MessageBody: new(body),
		})
		must(t, err)
	}
	table := d.Open(t, emulator.Auditor).Table
	await(t, "both lanes have kept theirs", func() bool {
		kept := map[string]string{}
		for row, err := range table.Rows(t.Context(), ledger.MessageClass) {
			var message ledger.Message
			must(t, err)
			must(t, json.Unmarshal(row.Data, &message))
			kept[string(message.Lane)] = message.Body
		}
		return kept["ingest"] == body && kept["ocr"] == body
	})
	d.custody(emulator.Auditor, 3, "status")
}

func TestAFreezeStopsDeliveryAndSpendsNothing(t *testing.T) {
	t.Parallel()
	d := deploy(t, nil)
	d.custody(emulator.Operator, 0, "freeze", "--reason", "maintenance")
	d.process(3, notes("alice", 6).write(t))
	if got := tally(d.rows(), "status"); got["pending"] != 6 {
		t.Errorf("while frozen the statuses are %v", got)
	}
	d.custody(emulator.Operator, 0, "resume", "--wait")
	if got := tally(d.rows(), "status"); got["extracted"] != 6 || d.Usage().Calls["DeadLetterRole"]["lambda:Invoke"] != 0 {
		t.Errorf("afterwards the statuses are %v, and the calls %v", got, d.Usage().Calls)
	}
	history := events(t, d.Open(t, emulator.Auditor).Table, ledger.MatterID())
	if len(history) != 2 || !strings.HasSuffix(history[0].Actor, "/"+emulator.Operator) {
		t.Errorf("the matter's events are %+v", history)
	}
}

func TestResealSendsAnEventDownTheStreamAgain(t *testing.T) {
	t.Parallel()
	d := deploy(t, nil)
	d.custody(emulator.Operator, 0, "config", "limit.depth=9")
	sealed := func(size int64) func() bool {
		return func() bool {
			log, err := seal.Open(t.Context(), d.Open(t, "SealerRole"))
			must(t, err)
			got, err := log.Size(t.Context())
			must(t, err)
			return got == size
		}
	}
	await(t, "the event is sealed", sealed(1))
	must(t, d.Open(t, emulator.Operator).Table.Reseal(t.Context(), ledger.MatterID(), 1))
	await(t, "it is sealed again", sealed(2))
	d.verify()
}
