package cull

// A Fate is the one line of the waterfall in which an item is counted. Its value
// is stored with each delivery, and appears in the report's tables.
type Fate string

// These fates belong to one item, whatever becomes of its family.
const (
	// Container was opened in full, so its members stand for it.
	Container Fate = "container"
	// Withheld is quarantined or missing.
	Withheld Fate = "withheld"
	// Unfinished belongs to a family that is still being processed.
	Unfinished Fate = "unfinished"
	// Withdrawn belongs to a collection that the operator has taken back.
	Withdrawn Fate = "withdrawn"
	// Superseded is no longer listed by its parent, which has been extracted again.
	Superseded Fate = "superseded"
	// InlinePicture is shown in its parent's body, and was asked to be left there.
	InlinePicture Fate = "inline_picture"
)

// These fates take a whole family. The first that applies is the one that counts.
const (
	System    Fate = "system_file"
	Duplicate Fate = "duplicate"
	Outside   Fate = "outside_dates"
	// Undated has no date to judge by, and such families were asked to be left out.
	Undated Fate = "undated"
	// Filtered is not of the custodians or the kinds that were asked for.
	Filtered Fate = "filtered"
	// NotListed has no member on the list of documents to keep.
	NotListed Fate = "not_listed"
	// NoHit has no member that matches a search term.
	NoHit Fate = "no_hit"
	// Covered is a mail that a later one holds whole, when only inclusive mail was asked for.
	Covered Fate = "covered"

	// Earlier went out in an earlier delivery, and New goes out in the next.
	Earlier Fate = "delivered_earlier"
	New     Fate = "new"
	// Delivered stands for both Earlier and New in the record of a delivery.
	Delivered Fate = "delivered"
)

// ForReview reports whether an item with this fate has a control number, or is to get one.
func (f Fate) ForReview() bool { return f == Earlier || f == New || f == Delivered }
