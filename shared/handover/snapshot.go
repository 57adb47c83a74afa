// Package handover takes a processed matter to review: it searches and culls it, delivers
// volumes, and reports on them to counsel.
package handover

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"custody/shared/audit/export"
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
	// Productions are shown in the report. The caller sets them, since they come from a later step.
	Productions []report.Production

	matter *matter.Matter
	title  string
	// only is the list that ReadOnlyList has read, which no delivery has stored yet.
	only *deliveries.List[cull.Listed]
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

// CheckLedger compares the rows, from which everything here is made, with the sealed log. A
// difference becomes a custody problem of the Reconciliation, so nothing is delivered.
func (s *Snapshot) CheckLedger(ctx context.Context) error {
	err := export.CheckLedger(ctx, s.matter)
	if !errors.Is(err, ledger.ErrDamaged) {
		return err
	}
	s.Reconciliation.State = reconcile.Problem
	s.Reconciliation.Problems = append(s.Reconciliation.Problems, err.Error())
	return nil
}

// Close removes the snapshot's temporary files.
func (s *Snapshot) Close() error { return s.only.Close() }

// A draft is a report that has counted every family, and is not yet written.
type draft struct {
	*report.Builder
	facts       report.Facts
	systemFiles *nsrl.Info
}

// A culling is one pass over the matter.
type culling struct {
	options options.Options
	// tables is the folder for the report's tables, or empty.
	tables string
	// numbering is set if the control numbers that new families get are to be kept.
	numbering bool
	// visit, unless it is nil, is given each family.
	visit func(*cull.Family) error
}

// cull culls the matter, and counts the result.
func (s *Snapshot) cull(ctx context.Context, c culling) (*draft, error) {
	zone, err := c.options.Zone()
	if err != nil {
		return nil, err
	}
	key, err := seal.PublicKey(ctx, s.matter)
	if err != nil {
		return nil, err
	}
	d := &draft{facts: report.Facts{
		Title: s.title, MatterID: s.matter.ID, Key: key.String(), Tool: "Custody, version " + release.Version(), Time: ledger.Now(),
		Options: c.options, Reconciliation: s.Reconciliation, Deliveries: s.History, Productions: s.Productions,
	}}
	var provisional deliveries.Range
	if !c.numbering {
		provisional = s.History.Next(c.options.Prefix)
	}
	if d.Builder, err = report.NewBuilder(c.tables, zone, provisional); err != nil {
		return nil, err
	}
	request := cull.Request{Options: c.options, History: s.History, Only: s.onlyEntries(ctx, c.options.Only)}
	request.OnlyIsNew = s.only != nil
	d.systemFiles, err = cull.Run(ctx, s.matter, request, func(f *cull.Family) error {
		if c.visit != nil {
			if err := c.visit(f); err != nil {
				return err
			}
		}
		return d.Add(f)
	})
	if err == nil {
		err = d.checkCustodians(s.History.Options())
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	if d.systemFiles != nil {
		d.facts.SystemFiles = d.systemFiles.String()
	}
	return d, nil
}

// checkCustodians refuses a misspelt name, which would choose other masters for good, or leave
// a custodian's data out. A name in the last delivery's order may since have been corrected away.
func (d *draft) checkCustodians(last options.Options) error {
	for _, name := range d.facts.Options.Custodians {
		if !d.HasCustodian(name) && !slices.Contains(last.Custodians, name) {
			return options.Errorf("the custodian order cannot be followed: this matter has no custodian %q", name)
		}
	}
	for _, name := range d.facts.Options.KeepCustodians {
		if !d.HasCustodian(name) {
			return options.Errorf("the filter by custodian cannot be followed: this matter has no custodian %q", name)
		}
	}
	return nil
}

func (d *draft) writePage(dir, name string) error {
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	return errors.Join(d.Finish(file, d.facts), file.Close())
}
