// Package dynamoindex is a packs.Index on a DynamoDB table.
package dynamoindex

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"custody/shared/backend/store"
	"custody/shared/backend/store/packs"
	"custody/shared/evidence"
)

// The table's key is the first digit of a digest, and then the digest. That spreads the
// writes over 16 partitions, and lets the blobs be listed in order.
const (
	attrShard  = "shard"
	attrSHA256 = "sha256"
	attrPack   = "pack"
	attrOffset = "offset"
	attrSize   = "size"

	shards = "0123456789abcdef"
)

type item = map[string]types.AttributeValue

// An Index implements packs.Index.
type Index struct {
	Client *dynamodb.Client
	// Table is a table's name. template.yaml defines its keys.
	Table string
}

func text[T ~string](s T) types.AttributeValue { return &types.AttributeValueMemberS{Value: string(s)} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

func digestOf(value types.AttributeValue) evidence.Digest {
	if s, ok := value.(*types.AttributeValueMemberS); ok {
		return evidence.Digest(s.Value)
	}
	return ""
}

// numberOf returns a negative number for a value that is no offset or size.
func numberOf(value types.AttributeValue) int64 {
	n, ok := value.(*types.AttributeValueMemberN)
	if !ok {
		return -1
	}
	parsed, err := strconv.ParseInt(n.Value, 10, 64)
	if err != nil {
		return -1
	}
	return parsed
}

func key(blob evidence.Digest) item { return item{attrShard: text(blob[:1]), attrSHA256: text(blob)} }

func (x *Index) get(ctx context.Context, blob evidence.Digest, consistent bool) (item, error) {
	out, err := x.Client.GetItem(ctx, &dynamodb.GetItemInput{TableName: &x.Table, Key: key(blob), ConsistentRead: &consistent})
	if err != nil {
		return nil, fmt.Errorf("looking up the blob %s: %w", blob, err)
	}
	return out.Item, nil
}

// Find implements packs.Index.
func (x *Index) Find(ctx context.Context, blob evidence.Digest) (packs.Place, error) {
	found, err := x.get(ctx, blob, true)
	if err != nil {
		return packs.Place{}, err
	}
	if len(found) == 0 {
		return packs.Place{}, store.ErrNotFound
	}
	place := packs.Place{Pack: digestOf(found[attrPack]), Offset: numberOf(found[attrOffset]), Size: numberOf(found[attrSize])}
	if place.Pack == "" || place.Offset < 0 || place.Size < 0 {
		// It counts as lost, so that extracting its parent again replaces it.
		return packs.Place{}, fmt.Errorf("the place of the blob %s is damaged: %w", blob, store.ErrCutShort)
	}
	return place, nil
}

// Has implements packs.Index.
func (x *Index) Has(ctx context.Context, blob evidence.Digest) (bool, error) {
	found, err := x.get(ctx, blob, false)
	return len(found) > 0, err
}

// Add implements packs.Index.
func (x *Index) Add(ctx context.Context, blob evidence.Digest, place packs.Place) error {
	return x.put(ctx, blob, place, &dynamodb.PutItemInput{
		ConditionExpression: new("attribute_not_exists(#sha256)"), ExpressionAttributeNames: map[string]string{"#sha256": attrSHA256},
	})
}

// Replace implements packs.Index.
func (x *Index) Replace(ctx context.Context, blob evidence.Digest, place packs.Place) error {
	return x.put(ctx, blob, place, new(dynamodb.PutItemInput))
}

func (x *Index) put(ctx context.Context, blob evidence.Digest, place packs.Place, input *dynamodb.PutItemInput) error {
	input.TableName = &x.Table
	input.Item = key(blob)
	input.Item[attrPack] = text(place.Pack)
	input.Item[attrOffset] = number(place.Offset)
	input.Item[attrSize] = number(place.Size)
	_, err := x.Client.PutItem(ctx, input)
	if _, taken := errors.AsType[*types.ConditionalCheckFailedException](err); taken {
		err = store.ErrExists
	}
	if err != nil {
		return fmt.Errorf("recording the place of the blob %s: %w", blob, err)
	}
	return nil
}

// Remove implements packs.Index. None of the template's policies allows it.
func (x *Index) Remove(ctx context.Context, blob evidence.Digest) error {
	if _, err := x.Client.DeleteItem(ctx, &dynamodb.DeleteItemInput{TableName: &x.Table, Key: key(blob)}); err != nil {
		return fmt.Errorf("deleting the blob %s: %w", blob, err)
	}
	return nil
}

// Blobs implements packs.Index.
func (x *Index) Blobs(ctx context.Context) iter.Seq2[evidence.Digest, error] {
	return func(yield func(evidence.Digest, error) bool) {
		for _, shard := range shards {
			pages := dynamodb.NewQueryPaginator(x.Client, &dynamodb.QueryInput{
				TableName: &x.Table, ConsistentRead: new(true), KeyConditionExpression: new("#shard = :shard"),
				ExpressionAttributeNames: map[string]string{"#shard": attrShard}, ExpressionAttributeValues: item{":shard": text(string(shard))},
			})
			for pages.HasMorePages() {
				page, err := pages.NextPage(ctx)
				if err != nil {
					yield("", fmt.Errorf("listing the packed blobs: %w", err))
					return
				}
				for _, found := range page.Items {
					if !yield(digestOf(found[attrSHA256]), nil) {
						return
					}
				}
			}
		}
	}
}
