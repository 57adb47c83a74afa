package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"custody/shared/audit/reconcile"
	"custody/shared/matter/host"
)

func (a *app) statusCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "status --matter M", Short: "Show where a matter stands, and what to do next",
		Long: `Status checks that every file received, every entry of a hash list and everything found inside
another file is accounted for. It names whatever is not, and ends with the next step. It exits 3
on a custody problem. That reads the whole matter; to see only how much work is left, use --quick.`,
	}
	watch := c.Flags().Bool("watch", false, "show progress until nothing more can move, then report")
	quick := c.Flags().Bool("quick", false, "show only the queued work, halts and freezes, and reconcile nothing")
	a.verboseFlag(c)
	asJSON := c.Flags().Bool("json", false, "report as JSON")
	return a.command(c, func(ctx context.Context, _ []string) error {
		if *quick && *watch {
			return usagef("--watch ends with a full report, so it cannot go with --quick")
		}
		return a.with(ctx, host.MustExist, func(s *session) error {
			if *quick {
				return a.quickStatus(ctx, s, *asJSON)
			}
			if *watch {
				if err := a.watch(ctx, s); err != nil {
					return err
				}
			}
			report, err := reconcile.Matter(ctx, s.Matter)
			if err != nil {
				return err
			}
			if *asJSON {
				report.NameMatter(a.matterName)
				err = report.WriteJSON(a.stdout)
			} else {
				err = a.writeStanding(report)
			}
			if err != nil {
				return err
			}
			if report.Moving {
				if attended, err := s.host.Attended(); err == nil && !attended {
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
	bar.follow(s)
	defer bar.show(ctx, a.stderr)()
	return s.host.Watch(ctx)
}
