package reconcile

import (
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// These are the classes of later steps, whose packages this one cannot import.
const (
	deliveryClass   ledger.Class = "delivery"
	productionClass ledger.Class = "production"
	proofClass      ledger.Class = "proof"
)

// SuggestNext adds the next steps of the job to Next, if nothing needs attention first.
// They depend on nothing that an export records, so an export's report never has them.
func (r *Report) SuggestNext() {
	if len(r.Next) > 0 {
		return
	}
	var live, encrypted, scans int64
	for _, c := range r.Collections {
		if c.WithdrawnFor == "" {
			live += c.Items
			encrypted += c.Exception[evidence.Encrypted]
			scans += c.Exception[evidence.NeedsOCR]
		}
	}
	switch {
	case r.State != Done:
		r.advise("To see every count behind this", "status", "--verbose")
		return
	case live == 0:
		r.advise("Load the first collection from its FOLDER", "run", "FOLDER")
		return
	}
	for _, c := range r.Collections {
		withdrawn := slices.ContainsFunc(c.HashLists, func(list HashList) bool { return list.Withdrawn != "" })
		if withdrawn && c.WithdrawnFor == "" && c.Integrity[evidence.Unverified] > 0 {
			r.advise("No hash list now vouches for the files in this FOLDER. Give the corrected LIST",
				"run", "FOLDER", "--collection", c.Name, "--hashlist", "LIST")
		}
	}
	delivered := r.count(deliveryClass) > 0
	if encrypted > 0 && !delivered {
		r.advise("If you have passwords for what is encrypted, put them in a FILE, one a line", "retry", "--passwords", "FILE")
	}
	if scans > 0 && !delivered {
		r.advise("To read the scans, with Tesseract installed", "retry", "--exception", string(evidence.NeedsOCR))
	}
	if r.count(proofClass) == 0 {
		r.advise("Write a receipt to serve early, which reveals no document", "prove", "--out", "RECEIPT")
	}
	switch {
	case r.count(productionClass) > 0:
		r.advise("Serve the production. To check it, the other side needs the key that this prints", "key")
		r.advise("Deliver anything that is loaded or corrected later, as a new volume", "deliver", "--out", "VOLUME")
	case delivered:
		r.advise("Deliver anything that is loaded or corrected later, as a new volume", "deliver", "--out", "VOLUME")
		r.advise("After review, produce the documents on its LIST", "produce", "--list", "LIST", "--prefix", "ABC", "--out", "PRODUCTION")
	default:
		r.advise("Try search terms, from a FILE with one a line", "search", "--terms", "FILE", "--out", "HITS")
		r.advise("Deliver the documents to your review platform", "deliver", "--out", "VOLUME")
	}
}

func (r *Report) count(class ledger.Class) int64 {
	if rows := r.Other[class]; rows != nil {
		return rows.Rows
	}
	return 0
}

func (c *Class) settled() bool {
	w := &c.Work
	return w.Active+w.AwaitingList+w.AwaitingClose+w.Halted+w.Frozen+w.InReview+c.Dead.Count+c.WrittenOff.Count == 0
}

func (s Store) balances() bool { return s.Lost == 0 && s.Objects <= s.WithRow+s.FolderMarkers }

// milestones says in one line what has left the matter.
func (p *page) milestones(other map[ledger.Class]*Class) {
	var parts []string
	for _, name := range []ledger.Class{deliveryClass, productionClass, proofClass} {
		if class := other[name]; class != nil && class.settled() {
			parts = append(parts, countRows(name, class.Rows))
		}
	}
	if p.brief && len(parts) > 0 {
		p.line("")
		p.line("On the record: %s", strings.Join(parts, ", "))
	}
}

// outcomes keeps the exceptions' codes, since retry and items take those.
func (p *page) outcomes(c *Collection) {
	status, integrity := c.Status, c.Integrity
	p.row("Outcome", listCounts([]labelledCount{
		{status[evidence.Extracted], "processed", "processed"},
		{status[evidence.Excepted], "exception", "exceptions"},
		{status[evidence.Quarantined], "quarantined", "quarantined"},
		{status[evidence.Missing], "missing", "missing"},
		{status[evidence.DeadLetter], "failed repeatedly (a dead letter)", "failed repeatedly (dead letters)"},
		{status[evidence.Pending] + status[evidence.Hashed], "not finished", "not finished"},
	}))
	p.row("Exceptions", countsByName(c.Exception))
	p.row("Hash check", listCounts([]labelledCount{
		{integrity[evidence.Matched], "file matches the collector's list", "files match the collector's list"},
		{integrity[evidence.Mismatch], "file does not match", "files do not match"},
		{integrity[evidence.Unlisted], "file is not on the collector's list", "files are not on the collector's list"},
		{integrity[evidence.Unverified], "file has no collector's list to match", "files have no collector's list to match"},
	}))
}

type labelledCount struct {
	count     int64
	one, many string
}

func listCounts(counts []labelledCount) string {
	var parts []string
	for _, c := range counts {
		if c.count > 0 {
			parts = append(parts, plural(c.count, c.one, c.many))
		}
	}
	return strings.Join(parts, ", ")
}
