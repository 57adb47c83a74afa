package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"custody/shared/matter/host"
	"custody/shared/pipeline"
	"custody/shared/production/redaction"
	"custody/shared/production/review"
)

func (a *app) reviewCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "review --matter M",
		Short: "Decide held redactions in a browser",
		Long: `Serve a page on this machine that shows each held page with its boxes. Each
document is redacted as soon as it is decided, and the command ends when none is held.
Anyone with the printed address can see the pages, so keep it to yourself.`,
	}
	port := c.Flags().Uint16("port", 0, "the `port` on 127.0.0.1 (default: any that is free)")
	return a.working(c, func(ctx context.Context, _ []string) error {
		return a.with(ctx, host.MustExist, func(s *session) error { return a.review(ctx, s, int(*port)) })
	})
}

func (a *app) review(ctx context.Context, s *session, port int) error {
	held, err := redaction.NewJobs(s.Matter, s.reader()).Held(ctx)
	if err != nil {
		return err
	}
	if len(held) == 0 {
		fmt.Fprintln(a.stdout, "No document is held for review.")
		return nil
	}
	var server *review.Server
	_, err = a.work(ctx, s, false, nil, func(ctx context.Context, p *pipeline.WorkList) (err error) {
		if server, err = review.Listen(s.Matter, p, port); err != nil {
			return err
		}
		fmt.Fprintf(a.stderr, "Documents held: %d. Open this address in a browser; Ctrl-C stops.\n", len(held))
		fmt.Fprintln(a.stdout, server.URL())
		return server.Serve(ctx)
	})
	if server == nil || err != nil && ctx.Err() == nil {
		return err
	}

	// Ctrl-C is how a sitting ends early, and what it decided is sealed all the same.
	ctx = context.WithoutCancel(ctx)
	documents, err := server.Documents(ctx)
	if err == nil {
		err = s.Seal(ctx)
	}
	if err != nil {
		return err
	}
	count := map[redaction.State]int{}
	for _, d := range documents {
		count[d.State]++
	}
	fmt.Fprintf(a.stdout, "Decided: %d. Still held: %d. Failed: %d. Run the same `custody redact` again to collect the documents.\n",
		len(documents)-count[redaction.Held], count[redaction.Held], count[redaction.Failed])
	switch {
	case count[redaction.Failed] > 0:
		return exitCustody
	case count[redaction.Held] > 0:
		return exitReview
	}
	return nil
}
