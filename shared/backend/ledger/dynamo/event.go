package dynamo

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// Most items have one event, which comes with their outcome. That event is kept in the
// row's own DynamoDB item, so the commit is one write and not a transaction, at a quarter
// of the price. It reaches the sealer by the row table's stream. Any later write to the
// row moves it to the event table, in the same transaction.

const (
	// attrEvent is the number of the event that a row's item holds. template.yaml lets only
	// items that have it through to the sealer.
	attrEvent = "event"
	// attrMoved marks an event that the row table's stream has carried already.
	attrMoved = "moved"
)

// holdsEvent reports whether event is to be kept in the row's item.
func holdsEvent(row *ledger.Row, event *ledger.Entry) bool {
	return event != nil && event.Seq == 1 && row.Events == 1 && row.Class == ledger.ItemClass && !row.Work.Open()
}

// joinBody returns the body of a row's item that holds an event. Each is one line of JSON,
// and since both have the record, they compress to little more than either.
func joinBody(row, event []byte) []byte { return slices.Concat(row, []byte("\n"), event) }

// splitBody reverses joinBody. The event is nil if the item holds none.
func splitBody(data []byte) (row, event []byte) {
	row, event, _ = bytes.Cut(data, []byte("\n"))
	return row, event
}

// heldEvent returns the event in a row's item, or nil.
func (t *Table) heldEvent(ctx context.Context, from item) (*ledger.Entry, error) {
	if from[attrEvent] == nil {
		return nil, nil
	}
	data, err := t.body(ctx, from)
	if err != nil {
		return nil, err
	}
	id := evidence.ItemID(textOf(from[attrID]))
	_, event := splitBody(data)
	if len(event) == 0 {
		return nil, fmt.Errorf("%w: the row of %s has lost its event", ledger.ErrDamaged, id)
	}
	return &ledger.Entry{Subject: id, Seq: numberOf(from[attrEvent]), JSON: event}, nil
}

// loadHeldEvent is heldEvent for the row with this id.
func (t *Table) loadHeldEvent(ctx context.Context, id evidence.ItemID) (*ledger.Entry, error) {
	from, err := t.get(ctx, id)
	if err != nil {
		return nil, err
	}
	return t.heldEvent(ctx, from)
}

// moveHeldEvent returns the write that saves the event which the row's next revision would
// overwrite, or nil. It returns ledger.ErrStale if the row has moved on.
func (t *Table) moveHeldEvent(ctx context.Context, row *ledger.Row, event *ledger.Entry) (*types.Put, error) {
	earlier := row.Events
	if event != nil {
		earlier = event.Seq - 1
	}
	if earlier != 1 {
		return nil, nil
	}
	from, err := t.get(ctx, row.ID)
	if err != nil {
		return nil, err
	}
	if numberOf(from[attrRevision]) != row.Revision-1 {
		return nil, ledger.ErrStale
	}
	held, err := t.heldEvent(ctx, from)
	if held == nil {
		return nil, err
	}
	// There is no condition, since Reseal may have copied the same event there.
	put := &types.Put{TableName: &t.EventTable, Item: eventKey(held.Subject, held.Seq)}
	put.Item[attrMoved] = number(1)
	return put, t.setBody(ctx, put.Item, held.JSON)
}

// Events implements ledger.Table.
func (t *Table) Events(ctx context.Context, subject evidence.ItemID) iter.Seq2[ledger.Entry, error] {
	return func(yield func(ledger.Entry, error) bool) {
		// The row comes first. In the other order, an event that moved meanwhile would be missed.
		held, err := t.loadHeldEvent(ctx, subject)
		if err != nil {
			yield(ledger.Entry{}, err)
			return
		}
		if held != nil {
			// A row that holds an event has no other.
			yield(*held, nil)
			return
		}
		for from, err := range t.query(ctx, partition(t.EventTable, attrID, string(subject))) {
			var entry ledger.Entry
			if err == nil {
				entry, err = t.entry(ctx, from)
			}
			if !yield(entry, err) || err != nil {
				return
			}
		}
	}
}

// entry returns the event in an item of the event table.
func (t *Table) entry(ctx context.Context, from item) (ledger.Entry, error) {
	data, err := t.body(ctx, from)
	return ledger.Entry{Subject: evidence.ItemID(textOf(from[attrID])), Seq: numberOf(from[attrSeq]), JSON: data}, err
}

// Reseal implements ledger.Table. The stream carries only writes that change an item, so
// this one gives the event's item a new mark. An event that its row holds is copied to
// the event table with one.
func (t *Table) Reseal(ctx context.Context, subject evidence.ItemID, seq int64) error {
	if err := t.reseal(ctx, subject, seq); err != nil {
		return fmt.Errorf("offering event %d of %s to the sealer: %w", seq, subject, err)
	}
	return nil
}

func (t *Table) reseal(ctx context.Context, subject evidence.ItemID, seq int64) error {
	mark := text(strconv.FormatUint(rand.Uint64(), 36))
	if seq == 1 {
		held, err := t.loadHeldEvent(ctx, subject)
		if err != nil {
			return err
		}
		if held != nil {
			return t.copyEvent(ctx, held, mark)
		}
	}
	_, err := t.Client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName: &t.EventTable, Key: eventKey(subject, seq),
		UpdateExpression: new("SET #resealed = :mark"), ConditionExpression: new("attribute_exists(#id)"),
		ExpressionAttributeNames:  map[string]string{"#id": attrID, "#resealed": attrResealed},
		ExpressionAttributeValues: item{":mark": mark},
	})
	if stale(err) {
		return ledger.ErrNotFound
	}
	return err
}

func (t *Table) copyEvent(ctx context.Context, event *ledger.Entry, mark types.AttributeValue) error {
	to := eventKey(event.Subject, event.Seq)
	to[attrResealed] = mark
	if err := t.setBody(ctx, to, event.JSON); err != nil {
		return err
	}
	_, err := t.Client.PutItem(ctx, &dynamodb.PutItemInput{TableName: &t.EventTable, Item: to})
	return err
}
