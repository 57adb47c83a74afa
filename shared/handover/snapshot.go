// Package handover takes a processed matter to review: it delivers volumes, and
// reports on them to counsel.
package handover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"custody/shared/audit/reconcile"
	"custody/shared/audit/seal"
	"custody/shared/backend/ledger"
	"custody/shared/handover/cull"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/nsrl"
	"custody/shared/handover/options"
	"custody/shared/handover/report"
	"custody/shared/matter"
	"custody/shared/release"
)

// A Snapshot is a matter as it stood at one moment, with what it had delivered.
type Snapshot struct {
	History        deliveries.History
	Reconciliation *reconcile.Report

	matter *matter.Matter
	title  string
}

// Open reconciles a matter whose history has just been loaded. Title is its name
// in reports.
func Open(ctx context.Context, m *matter.Matter, title string, history deliveries.History) (*Snapshot, error) {
	reconciliation, err := reconcile.Matter(ctx, m)
	if err != nil {
		return nil, err
	}
	return &Snapshot{History: history, Reconciliation: reconciliation, matter: m, title: title}, nil
}

// Report writes the page that a delivery on these options would have, less the
// control numbers that it would give. Its tables go in the folder tables, unless
// that is empty. It works on a matter in any state, and changes nothing.
func (c *Snapshot) Report(ctx context.Context, t options.Options, page io.Writer, tables string) error {
	s, err := c.draft(ctx, t, tables, nil)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Finish(page, s.facts)
}

// A draft is a report that has counted every family, and is not yet written.
type draft struct {
	*report.Builder
	facts report.Facts
	list  *nsrl.Info
}

// draft culls the matter. Take is given each family if new ones are to be
// numbered, and is nil otherwise.
func (c *Snapshot) draft(ctx context.Context, t options.Options, tables string, take func(*cull.Family) error) (*draft, error) {
	zone, err := t.Zone()
	if err != nil {
		return nil, err
	}
	key, err := seal.PublicKey(ctx, c.matter)
	if err != nil {
		return nil, err
	}
	s := &draft{facts: report.Facts{
		Title: c.title, MatterID: c.matter.ID, Key: key.String(), Tool: "Custody, version " + release.Version(), Time: ledger.Now(),
		Options: t, Reconciliation: c.Reconciliation, Deliveries: c.History,
	}}
	var provisional deliveries.Range
	if take == nil {
		provisional, take = c.History.Next(t.Prefix), func(*cull.Family) error { return nil }
	}
	if s.Builder, err = report.NewBuilder(tables, zone, provisional); err != nil {
		return nil, err
	}
	s.list, err = cull.Run(ctx, c.matter, t, c.History, func(f *cull.Family) error { return errors.Join(take(f), s.Add(f)) })
	// A misspelt name would otherwise choose other masters, for good.
	for _, name := range t.Custodians {
		if err == nil && !s.HasCustodian(name) {
			err = fmt.Errorf("the custodian order cannot be followed: %w custodian %q", ErrUnknown, name)
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if s.list != nil {
		s.facts.SystemFiles = s.list.String()
	}
	return s, nil
}

func (s *draft) writePage(dir, name string) error {
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	return errors.Join(s.Finish(file, s.facts), file.Close())
}
