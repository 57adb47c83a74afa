package dynamo

import (
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

type item = map[string]types.AttributeValue

// The attributes. Only what a key, a condition or a listing needs is plain.
const (
	attrID       = "id"
	attrPart     = "part"
	attrSeq      = "seq"
	attrRevision = "rev"
	attrClass    = "class"
	attrBytes    = "bytes"
	attrBody     = "body"
	attrSpill    = "spill"
	attrResealed = "resealed"

	// Only an open row has these, so the index on its shard holds open rows alone.
	attrShard  = "shard"
	attrLane   = "lane"
	attrDue    = "due"
	attrHeld   = "held"
	attrParked = "parked"
)

const (
	openIndex = "open"
	rowPart   = "row"
)

// catalogued reports whether a class has so few rows that their ids are kept in
// one partition. Listing them then needs no scan, and unlike an index it never lags.
func catalogued(class ledger.Class) bool {
	switch class {
	case ledger.CollectionClass, ledger.HashListClass, ledger.MatterClass, ledger.MessageClass:
		return true
	}
	return false
}

// catalogue returns that partition's key, which no row's id can equal.
func catalogue(class ledger.Class) string { return "class/" + string(class) }

func rowKey(id evidence.ItemID) item { return item{attrID: text(string(id)), attrPart: text(rowPart)} }

func eventKey(subject evidence.ItemID, seq int64) item {
	return item{attrID: text(string(subject)), attrSeq: number(seq)}
}

// rowItem returns a row's plain attributes.
func rowItem(row *ledger.Row) item {
	to := rowKey(row.ID)
	to[attrRevision] = number(row.Revision)
	to[attrClass] = text(string(row.Class))
	if row.Item != nil {
		to[attrBytes] = number(row.Item.Record.Bytes())
	}
	setTicket(to, row.Ticket())
	return to
}

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

func textOf(value types.AttributeValue) string {
	if s, ok := value.(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

func numberOf(value types.AttributeValue) int64 {
	if n, ok := value.(*types.AttributeValueMemberN); ok {
		parsed, _ := strconv.ParseInt(n.Value, 10, 64)
		return parsed
	}
	return 0
}
