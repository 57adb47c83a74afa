//go:build linux

package stricttest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamotypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"custody/localstack/emulator"
	"custody/localstack/testbed"
)

// A requestCase is a request, and part of the reason for refusing it. It has none if it is sound.
type requestCase struct {
	name        string
	send        func() error
	wantRefusal string
}

func runRequests(t *testing.T, d testbed.Deployment, cases []requestCase) {
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			defer d.ResetUsage()
			err := test.send()
			if (err == nil) != (test.wantRefusal == "") || err != nil && !strings.Contains(err.Error(), test.wantRefusal) {
				t.Errorf("got %v, want %q", err, test.wantRefusal)
			}
			if recorded := d.Usage().OverLimit; (len(recorded) == 0) != (test.wantRefusal == "") {
				t.Errorf("recorded %q", recorded)
			}
		})
	}
}

type item = map[string]dynamotypes.AttributeValue

func text(s string) dynamotypes.AttributeValue { return &dynamotypes.AttributeValueMemberS{Value: s} }

func itemOf(id string, bodyBytes int) item {
	return item{"id": text(id), "part": text("row"), "body": text(strings.Repeat("a", bodyBytes))}
}

func TestDynamoDBsLimits(t *testing.T) {
	d := account.Start(t, nil)
	client := dynamodb.NewFromConfig(d.Config(emulator.Operator))
	table := &d.Stack.Resources["RowTable"].Name
	put := func(input dynamodb.PutItemInput) func() error {
		input.TableName = table
		return func() error {
			_, err := client.PutItem(t.Context(), &input)
			return err
		}
	}
	putIf := func(condition string, names map[string]string) func() error {
		return put(dynamodb.PutItemInput{Item: itemOf(condition, 1), ConditionExpression: &condition, ExpressionAttributeNames: names})
	}
	transact := func(items, distinct, bodyBytes int) func() error {
		var input dynamodb.TransactWriteItemsInput
		for i := range items {
			write := &dynamotypes.Put{TableName: table, Item: itemOf(fmt.Sprint(i%distinct), bodyBytes)}
			input.TransactItems = append(input.TransactItems, dynamotypes.TransactWriteItem{Put: write})
		}
		return func() error {
			_, err := client.TransactWriteItems(t.Context(), &input)
			return err
		}
	}
	runRequests(t, d, []requestCase{
		{name: "an item of 399 KB", send: put(dynamodb.PutItemInput{Item: itemOf("a", 399<<10)})},
		{name: "an item of over 400 KB", send: put(dynamodb.PutItemInput{Item: itemOf("a", 400<<10)}), wantRefusal: "an item has"},
		{name: "an empty key", send: put(dynamodb.PutItemInput{Item: itemOf("", 1)}), wantRefusal: "the key id has 0 bytes"},
		{name: "a transaction of 100 items", send: transact(100, 100, 1)},
		{name: "a transaction of 101 items", send: transact(101, 101, 1), wantRefusal: "has 101 items"},
		{name: "a transaction of over 4 MB", send: transact(11, 11, 399<<10), wantRefusal: "may have 4194304"},
		{name: "one item twice in a transaction", send: transact(2, 1, 1), wantRefusal: "one item twice"},
		{name: "a sound condition", send: putIf("attribute_not_exists(#s)", map[string]string{"#s": "status"})},
		{name: "a reserved word", send: putIf("attribute_not_exists(status)", nil), wantRefusal: "reserved word"},
		{name: "bad syntax", send: putIf("attribute_not_exists(id) AND", nil), wantRefusal: "Syntax error"},
		{name: "an undefined value", send: putIf("rev = :before", nil), wantRefusal: "placeholders [:before]"},
		{name: "an unused name", send: putIf("attribute_not_exists(id)", map[string]string{"#s": "status"}), wantRefusal: "defines [#s]"},
	})
}

func TestSQSsLimits(t *testing.T) {
	d := account.Start(t, nil)
	client := sqs.NewFromConfig(d.Config(emulator.Operator))
	send := func(messages, size int) func() error {
		input := &sqs.SendMessageBatchInput{QueueUrl: &d.Stack.Resources["OcrQueue"].Ref}
		for i := range messages {
			entry := sqstypes.SendMessageBatchRequestEntry{Id: new(fmt.Sprint(i)), MessageBody: new(strings.Repeat("a", size))}
			input.Entries = append(input.Entries, entry)
		}
		return func() error {
			_, err := client.SendMessageBatch(t.Context(), input)
			return err
		}
	}
	runRequests(t, d, []requestCase{
		{name: "ten messages", send: send(10, 1000)},
		{name: "eleven messages", send: send(11, 1), wantRefusal: "has 11 entries"},
		{name: "a message of over 1 MiB", send: send(1, 1<<20+1), wantRefusal: "may have 1048576"},
		{name: "a batch of over 1 MiB", send: send(2, 600<<10), wantRefusal: "may have 1048576"},
	})
}

func TestS3sLimits(t *testing.T) {
	d := account.Start(t, nil)
	client := s3.NewFromConfig(d.Config(emulator.Operator), func(o *s3.Options) { o.UsePathStyle = true })
	bucket := &d.Stack.Resources["ExportsBucket"].Name
	// upload sends part 1 and an extra part, and completes the object without the extra one.
	upload := func(extraPart int32, metadata map[string]string) func() error {
		return func() error {
			begun, err := client.CreateMultipartUpload(t.Context(),
				&s3.CreateMultipartUploadInput{Bucket: bucket, Key: new("a"), Metadata: metadata})
			if err != nil {
				return err
			}
			var sent *s3.UploadPartOutput
			for _, number := range []int32{extraPart, 1} {
				sent, err = client.UploadPart(t.Context(), &s3.UploadPartInput{
					Bucket: bucket, Key: begun.Key, UploadId: begun.UploadId, PartNumber: &number, Body: strings.NewReader("a"),
				})
				if err != nil {
					return err
				}
			}
			_, err = client.CompleteMultipartUpload(t.Context(), &s3.CompleteMultipartUploadInput{
				Bucket: bucket, Key: begun.Key, UploadId: begun.UploadId,
				MultipartUpload: &s3types.CompletedMultipartUpload{Parts: []s3types.CompletedPart{{PartNumber: new(int32(1)), ETag: sent.ETag}}},
			})
			return err
		}
	}
	runRequests(t, d, []requestCase{
		{name: "parts 1 and 2", send: upload(2, nil)},
		{name: "parts 1 and 10,000", send: upload(10_000, nil), wantRefusal: "numbers up to 10000"},
		{name: "metadata of over 2 KB", send: upload(2, map[string]string{"a": strings.Repeat("a", 2048)}), wantRefusal: "metadata has 2049"},
	})
}
