package emulator

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"custody/localstack/cfn"
)

// AWS's limits, which the emulators behind the endpoint do not keep to.
const (
	maxItemBytes         = 400 << 10
	maxPartitionKeyBytes = 2048
	maxSortKeyBytes      = 1024
	maxExpressionBytes   = 4 << 10
	maxTransactionItems  = 100
	maxTransactionBytes  = 4 << 20

	maxMessageBytes = 1 << 20
	maxBatchEntries = 10
	maxVisibility   = 12 * time.Hour

	maxPayloadBytes = 6 << 20

	maxKeyBytes      = 1024
	maxMetadataBytes = 2 << 10
)

// overLimit records something that AWS would not have let pass.
func (e *Emulator) overLimit(what string) {
	e.meter.update(func(u *Usage) { u.OverLimit = append(u.OverLimit, what) })
	e.log.Print(what)
}

// invalid records a request that AWS would refuse whoever sent it, and returns the refusal.
func (e *Emulator) invalid(x *exchange, code, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	e.overLimit(fmt.Sprintf("%s:%s by %s: %s", x.Service, x.Operation, x.Principal, message))
	return &refusal{http.StatusBadRequest, code, message}
}

// checkItem holds an item, or a key, to DynamoDB's limits.
func (t *table) checkItem(i item) error {
	if i.size() > maxItemBytes {
		return fmt.Errorf("an item has %d bytes, and may have %d", i.size(), maxItemBytes)
	}
	keys := [][]string{t.key}
	for _, index := range t.indexes {
		keys = append(keys, index.key)
	}
	for _, key := range keys {
		for position, name := range key {
			limit := []int{maxPartitionKeyBytes, maxSortKeyBytes}[position]
			if text := i[name].S; text != nil && (*text == "" || len(*text) > limit) {
				return fmt.Errorf("the key %s has %d bytes, and may have 1 to %d", name, len(*text), limit)
			}
		}
	}
	return nil
}

// checkTransaction holds the writes of one transaction, taken together, to DynamoDB's limits.
func (e *Emulator) checkTransaction(operations []operation) error {
	size := 0
	written := map[[2]string]bool{}
	for _, o := range operations {
		size += o.Item.size()
		key, isPut := o.Item.describe(e.tables[o.TableName].key)
		if !isPut {
			key, _ = o.Key.describe(e.tables[o.TableName].key)
		}
		written[[2]string{o.TableName, key}] = true
	}
	switch {
	case len(operations) > maxTransactionItems:
		return fmt.Errorf("a transaction has %d items, and may have %d", len(operations), maxTransactionItems)
	case size > maxTransactionBytes:
		return fmt.Errorf("a transaction has %d bytes, and may have %d", size, maxTransactionBytes)
	case len(written) < len(operations):
		return errors.New("a transaction names one item twice")
	}
	return nil
}

// A queueRequest is the part of an SQS request that has limits.
type queueRequest struct {
	QueueURL          string
	MessageBody       string
	Entries           []struct{ MessageBody string }
	VisibilityTimeout int
}

func (r queueRequest) check() error {
	size := len(r.MessageBody)
	for _, entry := range r.Entries {
		size += len(entry.MessageBody)
	}
	switch visibility := time.Duration(r.VisibilityTimeout) * time.Second; {
	case len(r.Entries) > maxBatchEntries:
		return fmt.Errorf("a batch has %d entries, and may have %d", len(r.Entries), maxBatchEntries)
	case size > maxMessageBytes:
		return fmt.Errorf("the messages have %d bytes, and may have %d", size, maxMessageBytes)
	case visibility > maxVisibility:
		return fmt.Errorf("a message is hidden for %v, and may be for %v", visibility, maxVisibility)
	}
	return nil
}

// checkObject holds a write's key and metadata to S3's limits.
func checkObject(key string, header http.Header) error {
	size := 0
	for name, values := range header {
		if name, ok := strings.CutPrefix(name, "X-Amz-Meta-"); ok {
			size += len(name) + len(strings.Join(values, ","))
		}
	}
	switch {
	case len(key) > maxKeyBytes:
		return fmt.Errorf("a key has %d bytes, and may have %d", len(key), maxKeyBytes)
	case size > maxMetadataBytes:
		return fmt.Errorf("an object's metadata has %d bytes, and may have %d", size, maxMetadataBytes)
	}
	return nil
}

// checkParts refuses to complete an upload that holds parts with a gap between their
// numbers. S3's guide forbids that where parts have checksums.
func (e *Emulator) checkParts(x *exchange, bucket *cfn.Resource, key string) error {
	var numbers []int32
	input := &s3.ListPartsInput{Bucket: &bucket.Name, Key: &key, UploadId: new(x.request.URL.Query().Get("uploadId"))}
	for pages := s3.NewListPartsPaginator(e.buckets(), input); pages.HasMorePages(); {
		page, err := pages.NextPage(e.ctx)
		if err != nil {
			// The gateway has its own answer for an upload that is not there.
			return nil
		}
		for _, part := range page.Parts {
			numbers = append(numbers, aws.ToInt32(part.PartNumber))
		}
	}
	if len(numbers) > 0 && int(slices.Max(numbers)) != len(numbers) {
		return e.invalid(x, "InvalidPartOrder", "an upload's %d parts have numbers up to %d", len(numbers), slices.Max(numbers))
	}
	return nil
}
