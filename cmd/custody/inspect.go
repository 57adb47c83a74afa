package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"custody/shared/audit/export"
	"custody/shared/audit/manifest"
	"custody/shared/audit/reconcile"
	"custody/shared/audit/seal"
	"custody/shared/pipeline"
)

func (a *app) statusCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "status --matter M", Short: "Show where a matter stands, and whether it balances",
		Long: `Status sets the store's listing, the hash lists, the ledger and each container's list of
children against each other, and names whatever does not balance. It exits 3 on a custody problem.`,
	}
	watch := c.Flags().Bool("watch", false, "show progress until nothing more can move, then report")
	asJSON := c.Flags().Bool("json", false, "report as JSON")
	return a.command(c, func(ctx context.Context, _ []string) error {
		return a.with(ctx, mustExist, func(s *session) error {
			if *watch {
				if err := a.watch(ctx, s); err != nil {
					return err
				}
			}
			report, err := reconcile.Matter(ctx, s.Matter)
			if err != nil {
				return err
			}
			write := report.WriteText
			if *asJSON {
				write = report.WriteJSON
			}
			if err := write(a.stdout); err != nil {
				return err
			}
			if report.Moving && s.folder != nil {
				if attended, err := s.folder.HasWorker(); err == nil && !attended {
					const advice = "work remains, and no process is doing it; run the interrupted command again, or custody resume"
					if *watch {
						return errors.New(advice)
					}
					fmt.Fprintln(a.stderr, "custody:", advice)
				}
			}
			return statusOf(report)
		})
	})
}

// watch shows progress for as long as there is any to be expected.
func (a *app) watch(ctx context.Context, s *session) error {
	bar := new(progress)
	bar.follow(s.Table)
	defer bar.show(ctx, a.stderr)()
	if s.folder == nil {
		return waitForStack(ctx, s, pipeline.New(s.Matter, pipeline.Config{}))
	}
	// A run that was started a moment ago has this long to take its lock.
	for seen := time.Now(); time.Since(seen) < time.Second; {
		attended, err := s.folder.HasWorker()
		if attended {
			seen = time.Now()
		}
		if err = errors.Join(err, sleep(ctx, 200*time.Millisecond)); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) itemsCommand() *cobra.Command {
	c := &cobra.Command{Use: "items --matter M", Short: "Print one line of JSON for each item"}
	text := c.Flags().Bool("text", false, `add each item's text, as "text"`)
	return a.command(c, func(ctx context.Context, _ []string) error {
		return a.with(ctx, mustExist, func(s *session) error { return manifest.WriteItems(ctx, a.stdout, s.Matter, *text) })
	})
}

func (a *app) exportOptions() export.Options {
	return export.Options{Waiting: func(events int64) {
		fmt.Fprintf(a.stderr, "Waiting for the sealer: %s to go.\n", plural(events, "event"))
	}}
}

func (a *app) exportCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "export --matter M", Short: "Write the signed audit manifest",
		Long: `Export writes the items and events as Parquet, the sealed log, the dead letters and the
reconciliation, under a signed index. It shows every path, subject and recipient, privileged or not.`,
	}
	out := c.Flags().String("out", "", "the `folder` that is to be the export (default: inside the matter)")
	return a.command(c, func(ctx context.Context, _ []string) error {
		return a.with(ctx, mustExist, func(s *session) (err error) {
			for _, own := range []string{"tmp", "log", "evidence", "derived"} {
				if dir := filepath.Join(a.matterName, own); s.folder != nil && *out != "" && within(*out, dir) {
					return fmt.Errorf("cannot export into %q, which is the matter's own; name another folder", dir)
				}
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
		Long: "Key prints the key that custody verify needs. Give it to the other side early, and apart from any export.",
	}
	return a.command(c, func(ctx context.Context, _ []string) error {
		return a.withUnchecked(ctx, mustExist, func(s *session) error {
			key, err := seal.PublicKey(ctx, s.Matter)
			if err == nil {
				_, err = fmt.Fprintln(a.stdout, key)
			}
			return err
		})
	})
}
