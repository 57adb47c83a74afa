// Package conformance runs the AWS adapters against the emulator, with no function running.
package conformance

import (
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"custody/localstack/emulator"
	"custody/localstack/testbed"
	"custody/shared/backend/ledger"
	"custody/shared/backend/ledger/ledgertest"
	"custody/shared/backend/queue"
	"custody/shared/backend/queue/queuetest"
	"custody/shared/backend/queue/sqsqueue"
	"custody/shared/backend/store"
	"custody/shared/backend/store/packs"
	"custody/shared/backend/store/packs/dynamoindex"
	"custody/shared/backend/store/packs/packstest"
	"custody/shared/backend/store/storetest"
	"custody/shared/evidence"
)

var account testbed.Account

func TestMain(m *testing.M) { os.Exit(account.Main(m, false)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLedger(t *testing.T) {
	ledgertest.Run(t, func(t *testing.T) ledger.Table { return account.Start(t, nil).Open(t, emulator.Operator).Table })
}

func TestEvidence(t *testing.T) {
	storetest.RunEvidence(t, func(t *testing.T) store.Evidence { return account.Start(t, nil).Open(t, emulator.Uploader).Evidence })
}

func TestBlobs(t *testing.T) {
	storetest.RunBlobs(t, func(t *testing.T) store.Blobs { return account.Start(t, nil).Open(t, emulator.Operator).Exports })
}

func TestPacks(t *testing.T) {
	packstest.Run(t, func(t *testing.T) (packs.Objects, packs.Index) {
		s := account.Start(t, nil)
		// The suite damages packs, which nobody may do in the derived bucket.
		objects := s.Open(t, emulator.Operator).Exports.(packs.Objects)
		client := dynamodb.NewFromConfig(s.Config(emulator.Operator))
		return objects, &dynamoindex.Index{Client: client, Table: s.Stack.Resources["BlobTable"].Name}
	})
}

func TestQueue(t *testing.T) {
	queuetest.Run(t, func(t *testing.T) queuetest.Fixture {
		s := account.Start(t, nil)
		q := s.Open(t, emulator.Operator).Queue.(*sqsqueue.Queue)
		drain := func(lane evidence.Lane) (messages []queue.Message) {
			mappings, err := q.Lambda.ListEventSourceMappings(t.Context(),
				&lambda.ListEventSourceMappingsInput{FunctionName: new(q.Lanes[lane].Function)})
			must(t, err)
			for *mappings.EventSourceMappings[0].State == "Enabled" {
				out, err := sqs.NewFromConfig(s.Administrator()).ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{
					QueueUrl: new(q.Lanes[lane].URL), MaxNumberOfMessages: 10,
				})
				must(t, err)
				if len(out.Messages) == 0 {
					break
				}
				for _, message := range out.Messages {
					decoded, err := sqsqueue.Decode(*message.Body)
					must(t, err)
					messages = append(messages, decoded...)
				}
			}
			return messages
		}
		// A new stack's queue holds S3's test event.
		if messages := drain(evidence.IngestLane); len(messages) > 0 {
			t.Fatalf("the test event gave %v", messages)
		}
		return queuetest.Fixture{Queue: q, Drain: drain}
	})
}
