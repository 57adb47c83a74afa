// Package dynamo is a ledger.Table on two DynamoDB tables, whose streams feed the
// sealer: one of rows, and one of the events that a row's own item does not hold.
package dynamo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	smithyhttp "github.com/aws/smithy-go/transport/http"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/internal/clock"
)

// A Table implements ledger.Table. It must not be copied.
type Table struct {
	Client *dynamodb.Client
	// RowTable and EventTable are table names. template.yaml defines their keys.
	RowTable, EventTable string
	// Spill holds the bodies that are too large to keep in an item.
	Spill store.Blobs

	codec codec
	reads sharedReads
}

// Load implements ledger.Table.
func (t *Table) Load(ctx context.Context, id evidence.ItemID) (*ledger.Row, error) {
	from, err := t.reads.do(ctx, id, func(ctx context.Context) (item, error) { return t.get(ctx, id) })
	if err != nil {
		return nil, err
	}
	if len(from) == 0 {
		return nil, ledger.ErrNotFound
	}
	return t.row(ctx, from)
}

// get returns a row's item, which is empty if there is none.
func (t *Table) get(ctx context.Context, id evidence.ItemID) (item, error) {
	out, err := t.Client.GetItem(ctx, &dynamodb.GetItemInput{
		TableName: &t.RowTable, Key: rowKey(id), ConsistentRead: new(true),
	})
	if err != nil {
		return nil, fmt.Errorf("reading row %s: %w", id, err)
	}
	return out.Item, nil
}

func (t *Table) row(ctx context.Context, from item) (*ledger.Row, error) {
	data, err := t.body(ctx, from)
	if err != nil {
		return nil, err
	}
	row, _ := splitBody(data)
	return ledger.DecodeRow(row)
}

// Advance implements ledger.Table.
func (t *Table) Advance(ctx context.Context, row *ledger.Row, event *ledger.Entry) error {
	puts, err := t.puts(ctx, row, event)
	if err != nil {
		return err
	}
	const tries = 8
	sends := 0
	for try := 1; ; try++ {
		err := t.write(ctx, puts, countSends(&sends))
		switch {
		case err == nil:
			return nil
		case stale(err) && sends > try:
			return ledger.ErrResent
		case stale(err):
			return ledger.ErrStale
		case try == tries || !contended(err):
			return fmt.Errorf("writing row %s: %w", row.ID, err)
		}
		if err := clock.Sleep(ctx, rand.N(10*time.Millisecond<<try)); err != nil {
			return err
		}
	}
}

// puts returns the writes that make one revision. The row's comes first.
func (t *Table) puts(ctx context.Context, row *ledger.Row, event *ledger.Entry) ([]*types.Put, error) {
	data, err := row.Encode()
	if err != nil {
		return nil, err
	}
	put := t.create(t.RowTable, rowItem(row))
	if row.Revision != 1 {
		put.ConditionExpression = new("#revision = :before")
		put.ExpressionAttributeNames = map[string]string{"#revision": attrRevision}
		put.ExpressionAttributeValues = item{":before": number(row.Revision - 1)}
	}
	moved, err := t.moveHeldEvent(ctx, row, event)
	if err != nil {
		return nil, err
	}
	if holdsEvent(row, event) {
		put.Item[attrEvent] = number(event.Seq)
		data = joinBody(data, event.JSON)
		event = nil
	}
	if err := t.setBody(ctx, put.Item, data); err != nil {
		return nil, err
	}
	puts := []*types.Put{put}
	if moved != nil {
		puts = append(puts, moved)
	}
	if event != nil {
		put := t.create(t.EventTable, eventKey(event.Subject, event.Seq))
		if err := t.setBody(ctx, put.Item, event.JSON); err != nil {
			return nil, err
		}
		puts = append(puts, put)
	}
	if row.Revision == 1 && catalogued(row.Class) {
		puts = append(puts, &types.Put{TableName: &t.RowTable, Item: item{
			attrID: text(catalogue(row.Class)), attrPart: text(string(row.ID)),
		}})
	}
	return puts, nil
}

func (t *Table) create(table string, attributes item) *types.Put {
	return &types.Put{
		TableName: &table, Item: attributes,
		ConditionExpression: new("attribute_not_exists(#id)"), ExpressionAttributeNames: map[string]string{"#id": attrID},
	}
}

// write uses a transaction only when it must, since one costs double.
func (t *Table) write(ctx context.Context, puts []*types.Put, option func(*dynamodb.Options)) error {
	if len(puts) == 1 {
		put := puts[0]
		_, err := t.Client.PutItem(ctx, &dynamodb.PutItemInput{
			TableName: put.TableName, Item: put.Item, ConditionExpression: put.ConditionExpression,
			ExpressionAttributeNames: put.ExpressionAttributeNames, ExpressionAttributeValues: put.ExpressionAttributeValues,
		}, option)
		return err
	}
	var input dynamodb.TransactWriteItemsInput
	for _, put := range puts {
		input.TransactItems = append(input.TransactItems, types.TransactWriteItem{Put: put})
	}
	_, err := t.Client.TransactWriteItems(ctx, &input, option)
	return err
}

// countSends counts each request of a call, the SDK's own repeats included.
func countSends(sends *int) func(*dynamodb.Options) {
	return func(options *dynamodb.Options) {
		client := options.HTTPClient
		options.HTTPClient = smithyhttp.ClientDoFunc(func(request *http.Request) (*http.Response, error) {
			*sends++
			return client.Do(request)
		})
	}
}

// reasons returns why each write of a cancelled transaction failed.
func reasons(err error) []types.CancellationReason {
	if cancelled, ok := errors.AsType[*types.TransactionCanceledException](err); ok {
		return cancelled.CancellationReasons
	}
	return nil
}

// stale reports whether the row's own condition failed. An event that exists
// already under a current row is damage, and writing again would not help.
func stale(err error) bool {
	if why := reasons(err); len(why) > 0 {
		return aws.ToString(why[0].Code) == "ConditionalCheckFailed"
	}
	_, failed := errors.AsType[*types.ConditionalCheckFailedException](err)
	return failed
}

// contended reports the passing failures that the SDK does not retry.
func contended(err error) bool {
	for _, reason := range reasons(err) {
		switch aws.ToString(reason.Code) {
		case "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded":
			return true
		}
	}
	_, conflict := errors.AsType[*types.TransactionConflictException](err)
	return conflict
}
