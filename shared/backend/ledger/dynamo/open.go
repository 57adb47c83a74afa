package dynamo

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// This file holds the index of open rows. Its key is a shard and the row's id.

// shardsOf returns a group's partitions of the index. Each takes 1,000 writes a second.
//
// Format 1 kept every open row in what are now the queued group's shards. Such a row
// stays there until it is next written.
func shardsOf(group ledger.Group) []string {
	switch group {
	case ledger.LongGroup:
		return []string{"long"}
	case ledger.PausedGroup:
		return []string{"paused/0", "paused/1", "paused/2", "paused/3"}
	case ledger.WaitingGroup:
		return []string{"waiting/0", "waiting/1", "waiting/2", "waiting/3"}
	}
	return strings.Split("0123456789abcdef", "")
}

func shardOf(group ledger.Group, id evidence.ItemID) string {
	var sum byte
	for _, c := range []byte(id) {
		sum += c
	}
	shards := shardsOf(group)
	return shards[int(sum)%len(shards)]
}

// collectionMark parts the reason for parking from the collection. They share an
// attribute, since an index cannot be given another without being built again.
const collectionMark = ":"

// setTicket adds the attributes that put an open row in the index.
func setTicket(to item, ticket ledger.Ticket) {
	if ticket.Lane == "" {
		return
	}
	to[attrShard] = text(shardOf(ticket.Group(), ticket.ID))
	to[attrLane] = text(string(ticket.Lane))
	to[attrDue] = number(ticket.Due.UnixMilli())
	if ticket.Leased {
		to[attrHeld] = number(1)
	}
	switch {
	case ticket.Collection != "":
		to[attrParked] = text(string(ticket.Parked) + collectionMark + ticket.Collection)
	case ticket.Parked != "":
		to[attrParked] = text(string(ticket.Parked))
	}
}

func ticketOf(from item) ledger.Ticket {
	parked, collection, _ := strings.Cut(textOf(from[attrParked]), collectionMark)
	return ledger.Ticket{
		ID: evidence.ItemID(textOf(from[attrID])), Lane: evidence.Lane(textOf(from[attrLane])),
		Due: time.UnixMilli(numberOf(from[attrDue])).UTC(), Leased: numberOf(from[attrHeld]) != 0,
		Parked: ledger.ParkReason(parked), Collection: collection,
	}
}

// Open implements ledger.Table.
func (t *Table) Open(ctx context.Context) iter.Seq2[ledger.Ticket, error] {
	return func(yield func(ledger.Ticket, error) bool) {
		for _, group := range ledger.Groups() {
			for ticket, err := range t.Tickets(ctx, group, "") {
				if !yield(ticket, err) || err != nil {
					return
				}
			}
		}
	}
}

// Tickets implements ledger.Table. Its order is by shard, and then by id.
func (t *Table) Tickets(ctx context.Context, group ledger.Group, after evidence.ItemID) iter.Seq2[ledger.Ticket, error] {
	return func(yield func(ledger.Ticket, error) bool) {
		shards := shardsOf(group)
		if after != "" {
			shards = shards[slices.Index(shards, shardOf(group, after)):]
		}
		for i, shard := range shards {
			input := partition(t.RowTable, attrShard, shard)
			input.IndexName = new(openIndex)
			input.ConsistentRead = nil
			if i == 0 && after != "" {
				input.KeyConditionExpression = new("#key = :key AND #id > :after")
				input.ExpressionAttributeNames["#id"] = attrID
				input.ExpressionAttributeValues[":after"] = text(string(after))
			}
			for from, err := range t.query(ctx, input) {
				if !yield(ticketOf(from), err) || err != nil {
					return
				}
			}
		}
	}
}
