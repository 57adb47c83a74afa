package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"custody/shared/audit/reconcile"
	"custody/shared/matter/host"
	"custody/shared/pipeline"
)

// working completes a command that sets work going.
func (a *app) working(c *cobra.Command, run func(ctx context.Context, args []string) error) *cobra.Command {
	flags := c.Flags()
	flags.IntVar(&a.workers, "workers", 0, "parsers at once in an embedded matter (default: from the cores and free memory)")
	flags.StringVar(&a.logPath, "log", "", "append JSON logs to this `file`, or - for standard error")
	flags.StringVar(&a.metricsAddr, "metrics-addr", "", "serve Prometheus metrics at this `address`; :PORT is loopback only")
	return a.command(c, func(ctx context.Context, args []string) error {
		if a.workers < 0 || a.workers > 1000 {
			return usagef("--workers takes a number from 1 to 1000")
		}
		return run(ctx, args)
	})
}

// work runs start, which gives the matter something to do, and reports whether
// that work has ended. On AWS it waits for the stack only if asked to.
func (a *app) work(
	ctx context.Context, s *session, wait bool, bar *progress, start func(context.Context, *pipeline.WorkList) error,
) (ended bool, err error) {
	actor, err := s.host.Actor(ctx)
	if err != nil {
		return false, err
	}
	config := pipeline.Config{Actor: actor}
	stopObserving, err := a.observe(ctx, &config)
	if err != nil {
		return false, err
	}
	defer stopObserving()
	defer bar.show(ctx, a.stderr)()
	return s.host.Work(ctx, host.Job{
		Config: config, Start: start, Wait: wait, Workers: a.workers,
		Waiting: func() { bar.follow(s) },
	})
}

// act does an operator's action that sets work going, and then says where the
// matter stands, unless the work is left to a stack.
func (a *app) act(ctx context.Context, wait bool, action func(context.Context, *session, *pipeline.WorkList) (string, error)) error {
	return a.with(ctx, host.MustExist, func(s *session) error {
		var said string
		ended, err := a.work(ctx, s, wait, &progress{newWorkOnly: true}, func(ctx context.Context, p *pipeline.WorkList) (err error) {
			said, err = action(ctx, s, p)
			return err
		})
		if err != nil {
			return err
		}
		fmt.Fprintln(a.stdout, said)
		if !ended {
			return nil
		}
		return a.conclude(ctx, s)
	})
}

func waitFlag(c *cobra.Command) *bool {
	return c.Flags().Bool("wait", false, "on AWS, wait for the work as an embedded matter does")
}

// conclude reports on the matter, and gives the exit status that goes with that.
func (a *app) conclude(ctx context.Context, s *session) error {
	report, err := reconcile.Matter(ctx, s.Matter)
	if err != nil {
		return err
	}
	if err := a.writeStanding(report); err != nil {
		return err
	}
	return statusOf(report)
}

// writeStanding says where the matter stands, and what to do next.
func (a *app) writeStanding(report *reconcile.Report) error {
	report.SuggestNext()
	report.NameMatter(a.matterName)
	if a.verbose {
		return report.WriteText(a.stdout)
	}
	return report.WriteBrief(a.stdout)
}

func (a *app) verboseFlag(c *cobra.Command) {
	c.Flags().BoolVar(&a.verbose, "verbose", false, "also show the internal counts that balance")
}
