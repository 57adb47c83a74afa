package dynamo

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"golang.org/x/sync/errgroup"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// Rows implements ledger.Table.
func (t *Table) Rows(ctx context.Context, classes ...ledger.Class) iter.Seq2[*ledger.Row, error] {
	classes = slices.Compact(slices.Sorted(slices.Values(classes)))
	if len(classes) > 0 && !slices.ContainsFunc(classes, func(class ledger.Class) bool { return !catalogued(class) }) {
		return t.cataloguedRows(ctx, classes)
	}
	return func(yield func(*ledger.Row, error) bool) {
		for from, err := range t.scan(ctx, t.ofClasses(classes...)) {
			var row *ledger.Row
			if err == nil {
				row, err = t.row(ctx, from)
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	}
}

func (t *Table) cataloguedRows(ctx context.Context, classes []ledger.Class) iter.Seq2[*ledger.Row, error] {
	return func(yield func(*ledger.Row, error) bool) {
		for _, class := range classes {
			for from, err := range t.query(ctx, partition(t.RowTable, attrID, catalogue(class))) {
				var row *ledger.Row
				if err == nil {
					row, err = t.Load(ctx, evidence.ItemID(textOf(from[attrPart])))
				}
				if !yield(row, err) || err != nil {
					return
				}
			}
		}
	}
}

// Tally implements ledger.Table.
func (t *Table) Tally(ctx context.Context) (ledger.Tally, error) {
	input := t.ofClasses(ledger.ItemClass)
	input.ProjectionExpression = new("#bytes, #lane")
	input.ExpressionAttributeNames["#bytes"], input.ExpressionAttributeNames["#lane"] = attrBytes, attrLane
	var tally ledger.Tally
	for from, err := range t.scan(ctx, input) {
		if err != nil {
			return ledger.Tally{}, err
		}
		tally.Items++
		tally.Bytes += numberOf(from[attrBytes])
		if from[attrLane] == nil {
			tally.ItemsDone++
			tally.BytesDone += numberOf(from[attrBytes])
		}
	}
	return tally, nil
}

func partition(table, attribute, value string) *dynamodb.QueryInput {
	return &dynamodb.QueryInput{
		TableName: &table, ConsistentRead: new(true), KeyConditionExpression: new("#key = :key"),
		ExpressionAttributeNames: map[string]string{"#key": attribute}, ExpressionAttributeValues: item{":key": text(value)},
	}
}

func (t *Table) query(ctx context.Context, input *dynamodb.QueryInput) iter.Seq2[item, error] {
	return func(yield func(item, error) bool) {
		for pages := dynamodb.NewQueryPaginator(t.Client, input); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield(nil, fmt.Errorf("reading the ledger: %w", err))
				return
			}
			for _, from := range page.Items {
				if !yield(from, nil) {
					return
				}
			}
		}
	}
}

// ofClasses returns a scan for the rows of these classes, or of any.
func (t *Table) ofClasses(classes ...ledger.Class) dynamodb.ScanInput {
	input := dynamodb.ScanInput{
		TableName: &t.RowTable, ConsistentRead: new(true),
		FilterExpression: new("attribute_exists(#class)"), ExpressionAttributeNames: map[string]string{"#class": attrClass},
	}
	if len(classes) > 0 {
		input.ExpressionAttributeValues = item{}
		var terms []string
		for i, class := range classes {
			name := fmt.Sprint(":class", i)
			input.ExpressionAttributeValues[name] = text(string(class))
			terms = append(terms, "#class = "+name)
		}
		input.FilterExpression = new(strings.Join(terms, " OR "))
	}
	return input
}

// scanSegments are read at once. Each holds one page of at most 1 MB.
const scanSegments = 4

func (t *Table) scan(ctx context.Context, input dynamodb.ScanInput) iter.Seq2[item, error] {
	return func(yield func(item, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		group, ctx := errgroup.WithContext(ctx)
		found := make(chan []item)
		for segment := range int32(scanSegments) {
			input := input
			input.Segment = &segment
			input.TotalSegments = new(int32(scanSegments))
			group.Go(func() error { return t.scanSegment(ctx, &input, found) })
		}
		var err error
		go func() {
			err = group.Wait()
			close(found)
		}()
		for page := range found {
			for _, from := range page {
				if !yield(from, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(nil, fmt.Errorf("reading the ledger: %w", err))
		}
	}
}

func (t *Table) scanSegment(ctx context.Context, input *dynamodb.ScanInput, found chan<- []item) error {
	for pages := dynamodb.NewScanPaginator(t.Client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		select {
		case found <- page.Items:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
