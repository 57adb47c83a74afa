// Package retry does everything that `custody retry` can be asked for, in the right
// order: the ledger's rows, then items, then the jobs of the other lanes.
package retry

import (
	"cmp"
	"context"

	"custody/shared/audit/export"
	"custody/shared/matter"
	"custody/shared/pipeline"
	"custody/shared/production/redaction"
)

// A Request says what to retry.
type Request struct {
	pipeline.Selection
	// Names adds to the Selection's Items, as pipeline.Operator.Subjects takes them.
	Names []string
	// Passwords are given to the matter first.
	Passwords []string
	Reason    string
}

// A Result says what was retried.
type Result struct {
	pipeline.Retried
	// Rows counts the ledger's rows that were restored from the log.
	Rows       int64
	Redactions int64
}

// Run sets the work going, and does not wait for it.
func Run(ctx context.Context, m *matter.Matter, list *pipeline.WorkList, request Request) (result Result, err error) {
	// A retry's event carries the whole row, and would make a damaged one look right.
	switch {
	case request.Damaged:
		result.Rows, err = export.RestoreLedger(ctx, m, list.Ledger().Actor, cmp.Or(request.Reason, "It differed from the log."))
	case request.OutdatedBy != nil:
		err = export.CheckLedger(ctx, m)
	}
	if err != nil {
		return result, err
	}
	named, err := list.Operator().Subjects(ctx, request.Names)
	if err != nil {
		return result, err
	}
	request.Items = append(request.Items, named...)
	if err := pipeline.AddPasswords(ctx, m.Derived, request.Passwords); err != nil {
		return result, err
	}
	result.Retried, err = list.Operator().RetryAndReport(ctx, request.Selection, request.Reason)
	if err == nil && request.DeadLetters {
		result.Redactions, err = redaction.NewJobs(m, list).RetryDead(ctx, request.Collection, request.Reason)
	}
	return result, err
}
