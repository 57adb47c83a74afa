package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"custody/shared/handover"
	"custody/shared/handover/options"
	"custody/shared/matter/host"
)

func (a *app) reportCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "report --matter M [--out DIR]", Short: "Write counsel's report, and deliver nothing",
		Long: `Report writes the page that a delivery with these settings would have, less the control numbers
that it would give. It changes nothing in the matter. It exits 3 on a custody problem, which the
page then names.`,
		Example: `  custody report --matter ./acme --out ./report --from 2021-01-01 --to 2023-12-31 --terms terms.txt`,
	}
	out := c.Flags().String("out", "", "a `folder` for the page and its tables, or an .html file (default: the page to standard output)")
	flags := newOptionFlags(c.Flags())
	flags.addThreading()
	return a.command(c, func(ctx context.Context, _ []string) error {
		return a.with(ctx, host.MustExist, func(s *session) error {
			return a.withSnapshot(ctx, s, flags, *out, func(snapshot *handover.Snapshot, o options.Options) error {
				if err := a.writeReport(ctx, snapshot, o, *out); err != nil {
					return err
				}
				fmt.Fprintln(a.stderr, snapshot.Reconciliation.Summary())
				return statusOf(snapshot.Reconciliation)
			})
		})
	})
}

func (a *app) writeReport(ctx context.Context, snapshot *handover.Snapshot, o options.Options, out string) error {
	if out == "" {
		return snapshot.Report(ctx, o, a.stdout, "")
	}
	page, err := snapshot.SaveReport(ctx, o, out)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(a.stdout, page)
	return err
}
