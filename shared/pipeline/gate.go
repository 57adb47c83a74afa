package pipeline

import (
	"fmt"
	"slices"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// The gate is a function of a root's row alone. Lists, uploads and `close` each
// write what they know to that row, so their order cannot change the result.

// mismatch says how digests differ from what was promised for them, or "".
// Known is false when that cannot be told without another kind of digest.
func mismatch(c *ledger.Custody, digests evidence.Digests) (why string, known bool) {
	known = true
	for _, listed := range c.Listed {
		if isTheList(listed, digests) {
			continue
		}
		same, complete := digests.Compare(listed.Digests)
		if !same {
			return fmt.Sprintf("Its digest differs from line %d of the hash list %q.", listed.Line, listed.Name), true
		}
		known = known && complete
	}
	if same, _ := digests.Compare(evidence.Digests{SHA256: c.Source}); !same {
		return "Its digest differs from the one taken at the source, so it changed during the upload.", true
	}
	return "", known
}

// isTheList reports whether a file is the very list that names it. A list written
// into the folder that it describes has a line for its own unfinished self, which
// no file could match.
func isTheList(listed ledger.Listed, digests evidence.Digests) bool {
	return listed.Self != "" && listed.Self == digests.SHA256
}

// quarantineReason says why a root with these digests must be quarantined, or "".
func quarantineReason(c *ledger.Custody, digests evidence.Digests) string {
	if why, _ := mismatch(c, digests); why != "" && c.Accepted != digests.SHA256 {
		return why
	}
	for _, upload := range c.Uploads {
		if !upload.Rejected && upload.SHA256 != "" && upload.SHA256 != digests.SHA256 {
			return fmt.Sprintf("It was uploaded again with other content, of SHA-256 %s.", upload.SHA256)
		}
	}
	return ""
}

// uncompared returns the uploads that have yet to be compared with the pinned one.
func uncompared(item *ledger.Item) []string {
	var versions []string
	for _, upload := range item.Custody.Uploads {
		if upload.SHA256 == "" && !upload.Rejected && upload.Version != item.Record.Version {
			versions = append(versions, upload.Version)
		}
	}
	return versions
}

// needsHashing reports whether a root must be hashed before anything else is done.
func needsHashing(item *ledger.Item) bool {
	record := &item.Record
	switch {
	case record.Version == "":
		return false
	case record.Status == evidence.DeadLetter:
		// It may have children already, which only a quarantine takes out of use.
		return record.SHA256 != "" && quarantineReason(item.Custody, record.Digests) != ""
	case record.Status == evidence.Pending || len(uncompared(item)) > 0:
		return true
	}
	_, known := mismatch(item.Custody, record.Digests)
	return record.Status != evidence.Quarantined && (!known || quarantineReason(item.Custody, record.Digests) != "")
}

func collectorListed(c *ledger.Custody) bool {
	return slices.ContainsFunc(c.Listed, func(listed ledger.Listed) bool { return !listed.Own })
}

// cleared reports whether a root has no more to wait for.
func cleared(c *ledger.Custody) bool {
	return collectorListed(c) || c.Closed || c.Accepted != "" || c.NotSent != nil || c.Source != "" && !c.AwaitList
}

// integrity returns a root's result, or "" while that is not known.
func integrity(item *ledger.Item) evidence.Integrity {
	c := item.Custody
	why, known := mismatch(c, item.Record.Digests)
	switch {
	case why != "":
		return evidence.Mismatch
	case collectorListed(c):
		if !slices.ContainsFunc(c.Listed, func(l ledger.Listed) bool { return !l.Own && !isTheList(l, item.Record.Digests) }) {
			return evidence.Unlisted
		}
		if known {
			return evidence.Matched
		}
		return ""
	case !cleared(c):
		return ""
	case c.HasList:
		return evidence.Unlisted
	}
	return evidence.Unverified
}

// applyGate brings a root's integrity and work in line with its custody. It leaves
// a held row's work alone, because the holder's commit applies the gate to it again.
func applyGate(row *ledger.Row) {
	item, work := row.Item, &row.Work
	item.Record.Integrity = integrity(item)
	switch {
	case work.Leased():
	case needsHashing(item):
		if work.Lane != evidence.IngestLane && work.Lane != evidence.LongLane || work.Parked == ledger.AwaitingList || work.Parked == ledger.Halted {
			work.Offer(evidence.IngestLane, 0)
		}
	case work.Parked == ledger.AwaitingList && cleared(item.Custody):
		work.Offer(work.Lane, 0)
	}
}
