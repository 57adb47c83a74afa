package dynamo

import (
	"context"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"custody/shared/backend/ledger"
)

// StreamEntries returns the events that a batch from either table's stream
// carries. An event comes again after Reseal, and when a batch is repeated.
func (t *Table) StreamEntries(ctx context.Context, batch events.DynamoDBEvent) ([]ledger.Entry, error) {
	entries := make([]ledger.Entry, 0, len(batch.Records))
	for _, record := range batch.Records {
		if record.EventName == string(events.DynamoDBOperationTypeRemove) {
			// No role may delete an event. If an administrator does, it stays in the log.
			continue
		}
		image := item{}
		for name, value := range record.Change.NewImage {
			switch value.DataType() {
			case events.DataTypeString:
				image[name] = text(value.String())
			case events.DataTypeNumber:
				image[name] = &types.AttributeValueMemberN{Value: value.Number()}
			case events.DataTypeBinary:
				image[name] = &types.AttributeValueMemberB{Value: value.Binary()}
			}
		}
		entry, err := t.streamed(ctx, image)
		if err != nil {
			return nil, err
		}
		if entry != nil {
			entries = append(entries, *entry)
		}
	}
	return entries, nil
}

// streamed returns the event that a write to either table offers to the sealer, or nil.
func (t *Table) streamed(ctx context.Context, image item) (*ledger.Entry, error) {
	switch {
	case image[attrSeq] == nil:
		return t.heldEvent(ctx, image)
	case image[attrMoved] != nil && image[attrResealed] == nil:
		return nil, nil
	}
	entry, err := t.entry(ctx, image)
	return &entry, err
}
