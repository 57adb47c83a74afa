package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"custody/shared/audit/export"
	"custody/shared/audit/seal"
	"custody/shared/matter/host"
)

func (a *app) exportOptions() export.Options {
	return export.Options{Waiting: func(events int64) {
		fmt.Fprintf(a.stderr, "Waiting for the log to be signed: %s to go.\n", plural(events, "event"))
	}}
}

func (a *app) exportCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "export --matter M", Short: "Write the whole signed audit record (private, and not a load file)",
		Long: `Export writes the items and events as Parquet, the sealed log, the dead letters and the
reconciliation, under a signed index. It shows every path, subject and recipient, privileged or not.
For something that can be served on the other side, see custody prove.`,
	}
	out := c.Flags().String("out", "", "the `folder` that is to be the export (default: inside the matter)")
	return a.command(c, func(ctx context.Context, _ []string) error {
		return a.with(ctx, host.MustExist, func(s *session) (err error) {
			if err := checkOutput(s, *out); err != nil {
				return err
			}
			var result *export.Result
			if *out == "" {
				result, err = export.ToMatter(ctx, s.Matter, a.exportOptions())
			} else {
				result, err = export.ToFolder(ctx, s.Matter, *out, a.exportOptions())
			}
			if err != nil {
				return err
			}
			fmt.Fprintln(a.stderr, result.Report.Summary())
			_, err = fmt.Fprintln(a.stdout, result.Location)
			return err
		})
	})
}

func (a *app) keyCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "key --matter M", Short: "Print the matter's public key",
		Long: "Key prints the key that custody verify needs. Give it to the other side early, and apart from any proof or export.",
	}
	return a.command(c, func(ctx context.Context, _ []string) error {
		return a.with(ctx, host.Unchecked, func(s *session) error {
			key, err := seal.PublicKey(ctx, s.Matter)
			if err == nil {
				_, err = fmt.Fprintln(a.stdout, key)
			}
			return err
		})
	})
}
