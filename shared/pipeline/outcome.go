package pipeline

import (
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// setStatus gives an item a final status other than an exception.
func setStatus(row *ledger.Row, status evidence.Status, detail string) {
	record := &row.Item.Record
	record.Status, record.Exception, record.Detail = status, "", detail
	row.Work.Finish()
}

// Conclude gives an item its outcome: extracted, or an exception if fault is set.
func Conclude(row *ledger.Row, fault *evidence.Fault) {
	setStatus(row, evidence.Extracted, "")
	record := &row.Item.Record
	if fault != nil {
		record.Status, record.Exception, record.Detail = evidence.Excepted, fault.Code, cleanDetail(fault.Detail)
	}
	row.Item.Checkpoint, row.Item.Expanded, row.Item.Recognised = evidence.ChildList{}, 0, ledger.OCRProgress{}
}

// maxDetail keeps an error that quotes a whole response out of the manifest.
const maxDetail = 1000

func cleanDetail(detail string) string {
	if len(detail) > maxDetail {
		detail = detail[:maxDetail] + "…"
	}
	if detail == "" {
		return "No reason was given."
	}
	return evidence.CleanText(detail)
}

// reopen clears an item's outcome, and everything that extraction gave it.
func reopen(item *ledger.Item) {
	r := &item.Record
	r.Status, r.Exception, r.Detail, r.WrittenOff = evidence.Pending, "", "", ""
	r.Children, r.ChildrenDigest, r.TextSHA256, r.OCR, r.OCRConfidence = nil, "", "", false, nil
	r.Metadata = evidence.Metadata{}
	item.Checkpoint, item.Expanded = evidence.ChildList{}, 0
	item.Recognised = ledger.OCRProgress{}
	item.AwaitsParent = false
}

// extractAgain clears an item's outcome and offers it to the workers. Its next
// extraction replaces its children.
func extractAgain(row *ledger.Row) {
	if row.Item.Record.OCR {
		// Text that OCR once gave must not be lost to a setting that has changed since.
		row.Item.WantOCR = evidence.OCROn
	}
	reopen(row.Item)
	row.Item.Extraction++
	row.Work.Restart(evidence.IngestLane)
}
