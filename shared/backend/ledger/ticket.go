package ledger

import (
	"time"

	"custody/shared/evidence"
)

// A Ticket is the part of an open row that is needed to schedule it.
type Ticket struct {
	ID     evidence.ItemID
	Lane   evidence.Lane
	Due    time.Time
	Leased bool
	Parked ParkReason
	// Collection is set for a Halted row, if the table's index keeps it.
	Collection string
}

// Ticket returns the row's ticket. Its Lane is empty unless the row is open.
func (r *Row) Ticket() Ticket {
	ticket := Ticket{ID: r.ID, Lane: r.Work.Lane, Due: r.Work.Due, Leased: r.Work.Leased(), Parked: r.Work.Parked}
	if ticket.Parked == Halted && r.Item != nil {
		ticket.Collection = r.Item.Record.Collection
	}
	return ticket
}

// A Group is a part of the open rows that can be listed without reading the others.
type Group string

// The groups. Each open row is in one.
const (
	// LongGroup has the long lane's rows that are not parked.
	LongGroup Group = "long"
	// QueuedGroup has the other lanes' rows that are not parked.
	QueuedGroup Group = "queued"
	// PausedGroup has the rows that wait for a halt or a freeze to be lifted.
	PausedGroup Group = "paused"
	// WaitingGroup has the rows that wait for a hash list or a reviewer.
	WaitingGroup Group = "waiting"
)

// Groups returns every group, with the rows that can move before those that are parked.
func Groups() []Group { return []Group{LongGroup, QueuedGroup, PausedGroup, WaitingGroup} }

// Group returns the group that the ticket's row belongs in.
func (t Ticket) Group() Group {
	switch {
	case t.Parked == Halted || t.Parked == Frozen:
		return PausedGroup
	case t.Parked != "":
		return WaitingGroup
	case t.Lane == evidence.LongLane:
		return LongGroup
	}
	return QueuedGroup
}
