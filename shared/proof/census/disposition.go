package census

// A Disposition is what has become of an item. Each item has exactly one.
type Disposition string

// These follow from a production.
const (
	Produced Disposition = "produced"
	Redacted Disposition = "redacted"
	Withheld Disposition = "withheld"
)

// These follow from the latest delivery to the producer's own review.
const (
	NotProduced   Disposition = "not_produced"
	Duplicate     Disposition = "duplicate"
	SystemFile    Disposition = "system_file"
	OutsideDates  Disposition = "outside_dates"
	Undated       Disposition = "undated"
	NoHit         Disposition = "no_hit"
	Filtered      Disposition = "filtered"
	Covered       Disposition = "covered"
	InlinePicture Disposition = "inline_picture"
	NotDelivered  Disposition = "not_delivered"
)

// These follow from the item's own record.
const (
	Container     Disposition = "container"
	Exception     Disposition = "exception"
	Withdrawn     Disposition = "withdrawn"
	Superseded    Disposition = "superseded"
	Missing       Disposition = "missing"
	ListCorrected Disposition = "list_corrected"
)

var meanings = []struct {
	disposition Disposition
	meaning     string
}{
	{Produced, "Produced"},
	{Redacted, "Produced with redactions"},
	{Withheld, "Withheld"},
	{NotProduced, "Sent to review, and not produced"},
	{Duplicate, "Duplicate of another item"},
	{SystemFile, "Known system file"},
	{OutsideDates, "Outside the dates"},
	{Undated, "Left out for having no date"},
	{NoHit, "No search term hit its family"},
	{Filtered, "Left out by custodian, kind or list"},
	{Covered, "Contained in a later mail"},
	{InlinePicture, "Picture in its parent's body"},
	{Container, "Container, whose contents are counted"},
	{Exception, "Exception: not fully read, or quarantined"},
	{Withdrawn, "Withdrawn as loaded by mistake"},
	{Superseded, "Superseded by a correction"},
	{NotDelivered, "Not yet culled or sent to review"},
	{Missing, "Expected, but never received"},
	{ListCorrected, "Expected only by a list since corrected"},
}

// Dispositions returns them all, in the order in which a statement shows them.
func Dispositions() []Disposition {
	all := make([]Disposition, len(meanings))
	for i, entry := range meanings {
		all[i] = entry.disposition
	}
	return all
}

// Meaning returns the disposition in plain words, or nothing if it is unknown.
func (d Disposition) Meaning() string {
	for _, entry := range meanings {
		if entry.disposition == d {
			return entry.meaning
		}
	}
	return ""
}

// Received reports whether an item with this disposition ever came.
func (d Disposition) Received() bool { return d != Missing && d != ListCorrected }
