package pipeline

import (
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// observe reports what an event changed. It logs no path, subject or text.
func (l *WorkList) observe(lane evidence.Lane, event ledger.EventType, before *evidence.Record, row *ledger.Row) {
	if row.Class != ledger.ItemClass {
		l.config.Log.Info(string(event), "item_id", row.ID, "stage", lane, "class", row.Class)
		return
	}
	now := &row.Item.Record
	l.config.Log.Info(string(event), "item_id", row.ID, "stage", lane, "status", now.Status, "exception", now.Exception)
	if now.Status != before.Status && !now.Status.Open() {
		l.config.Observer.Item(lane, now.Status, now.Bytes())
	}
	switch {
	case !now.IsRoot():
	case now.Status == evidence.Quarantined && before.Status != evidence.Quarantined:
		l.config.Observer.Integrity(evidence.Mismatch)
	case now.Integrity != before.Integrity && now.Integrity != "" && now.Integrity != evidence.Mismatch:
		l.config.Observer.Integrity(now.Integrity)
	}
}
