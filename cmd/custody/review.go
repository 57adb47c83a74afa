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
		Long: `Serve a page on this machine that shows each redacted document with its boxes. Every
change is saved as it is made. A finished document can be reopened until it is served.
The command ends when none is held; with --all it runs until Ctrl-C.
Anyone with the printed address can see the pages, so keep it to yourself.`,
	}
	port := c.Flags().Uint16("port", 0, "the `port` on 127.0.0.1 (default: any that is free)")
	all := c.Flags().Bool("all", false, "serve the page even if nothing is held, to look at or reopen any document")
	return a.working(c, func(ctx context.Context, _ []string) error {
		return a.with(ctx, host.MustExist, func(s *session) error { return a.review(ctx, s, int(*port), *all) })
	})
}

func (a *app) review(ctx context.Context, s *session, port int, all bool) error {
	held, err := redaction.NewJobs(s.Matter, s.reader()).Held(ctx)
	if err != nil {
		return err
	}
	if len(held) == 0 && !all {
		fmt.Fprintln(a.stdout, "No document is held for review. To look at or reopen a finished one, add --all.")
		return nil
	}
	var server *review.Server
	_, err = a.work(ctx, s, false, nil, func(ctx context.Context, p *pipeline.WorkList) (err error) {
		if server, err = review.Listen(s.Matter, p, port); err != nil {
			return err
		}
		server.Stay = all
		fmt.Fprintf(a.stderr, "Documents held: %d. Open this address in a browser; Ctrl-C stops.\n", len(held))
		fmt.Fprintln(a.stdout, server.URL())
		return server.Serve(ctx)
	})
	if server == nil || err != nil && ctx.Err() == nil {
		return err
	}

	// Ctrl-C is how a review ends early, and what was decided is sealed all the same.
	ctx = context.WithoutCancel(ctx)
	documents, err := server.Documents(ctx)
	if err == nil && s.Seal != nil {
		err = s.Seal(ctx)
	}
	if err != nil {
		return err
	}
	count := map[redaction.State]int{}
	reviewed := 0
	for _, d := range documents {
		if d.WasHeld {
			count[d.State]++
			reviewed++
		}
	}
	fmt.Fprintf(a.stdout, "Decided: %d. Still held: %d. Failed: %d. ",
		reviewed-count[redaction.Held], count[redaction.Held], count[redaction.Failed])
	fmt.Fprintln(a.stdout, "Run the same `custody redact` or `custody produce` again to collect the documents.")
	switch {
	case count[redaction.Failed] > 0:
		return exitCustody
	case count[redaction.Held] > 0:
		return exitReview
	}
	return nil
}
