package main

import (
	"context"
	"errors"
	"fmt"

	"custody/shared/analysis"
	"custody/shared/handover"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/lookup"
	"custody/shared/handover/options"
	"custody/shared/handover/volume"
)

// withSnapshot reconciles the matter, and lays the flags over its last delivery's options.
// Out is where use will write, or empty.
func (a *app) withSnapshot(ctx context.Context, s *session, flags *optionFlags, out string,
	use func(*handover.Snapshot, options.Options) error,
) error {
	if err := checkOutput(s, out); err != nil {
		return err
	}
	history, err := deliveries.Load(ctx, s.Table)
	if err != nil {
		return err
	}
	o, err := flags.over(history.Options())
	if err != nil {
		return err
	}
	if flags.terms != nil {
		for _, note := range flags.terms.Notes {
			fmt.Fprintf(a.stderr, "%s: %s\n", flags.termsFile, note)
		}
	}
	snapshot, err := handover.Open(ctx, s.Matter, s.host.Title(), history)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	snapshot.Reconciliation.NameMatter(a.matterName)
	if snapshot.Productions, err = productionsOf(ctx, s); err != nil {
		return err
	}
	if err := snapshot.CheckLedger(ctx); err != nil {
		return err
	}
	if flags.onlyFile != "" {
		o.Only, err = snapshot.ReadOnlyList(flags.onlyFile)
	}
	if err == nil {
		err = use(snapshot, o)
	}
	return a.routeHandover(err)
}

// checkOutput refuses a path among the matter's own files. An empty one is standard output.
func checkOutput(s *session, out string) error {
	if out == "" {
		return nil
	}
	return s.host.CheckOutput(out)
}

// routeHandover gives the errors of searching, culling and delivering their exit statuses.
func (a *app) routeHandover(err error) error {
	if _, bad := errors.AsType[*options.Error](err); bad {
		return usageError{err}
	}
	for _, damage := range []error{volume.ErrDamaged, deliveries.ErrDamaged, analysis.ErrDamaged, lookup.ErrDamaged} {
		if errors.Is(err, damage) {
			fmt.Fprintln(a.stderr, "custody:", oneLine(err))
			return exitCustody
		}
	}
	return err
}
