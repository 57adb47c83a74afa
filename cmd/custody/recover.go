package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"custody/shared/evidence"
	"custody/shared/matter/host"
	"custody/shared/pipeline"
)

func reasonFlag(c *cobra.Command) *string {
	return c.Flags().String("reason", "", "the `text` that says why, for the audit event")
}

// decision completes a command that must be given a reason, and at least one argument.
func decision(c *cobra.Command, argument string) (reason *string) {
	reason = reasonFlag(c)
	c.Args = func(c *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s needs %s", c.Name(), argument)
		}
		if strings.TrimSpace(*reason) == "" {
			return fmt.Errorf("%s needs a --reason, which goes on the record", c.Name())
		}
		return nil
	}
	return reason
}

func (a *app) acceptCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "accept ITEM... --matter M --reason TEXT", Short: "Take a corrected upload out of quarantine",
		Long: `Accept makes the newest upload of a quarantined file the one that counts, and processes it.
The other uploads stay stored. ITEM is an id, or COLLECTION/PATH. The halt stays until custody resume.`,
		Example: `  custody upload ./corrected --matter ./acme --collection laptop
  custody accept laptop/smith/notes.txt --matter ./acme --reason "Collected again on 3 May"
  custody resume --matter ./acme`,
	}
	reason, wait := decision(c, "an id, or COLLECTION/PATH"), waitFlag(c)
	sha256 := c.Flags().String("sha256", "", "accept the upload with this `digest`, even if the hash list differs")
	return a.working(c, func(ctx context.Context, args []string) error {
		return a.act(ctx, *wait, func(ctx context.Context, _ *session, p *pipeline.WorkList) (string, error) {
			ids, err := p.Operator().Subjects(ctx, itemNames(args))
			for _, id := range ids {
				if err == nil {
					err = p.Operator().Accept(ctx, id, evidence.Digest(strings.ToLower(*sha256)), *reason)
				}
			}
			return fmt.Sprintf("Accepted %s.", plural(int64(len(ids)), "upload")), err
		})
	})
}

func (a *app) writeOffCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "write-off ITEM... --matter M --reason TEXT", Short: "Go on without a missing or quarantined file",
		Long: `Write-off records that the matter goes on without a missing or quarantined file, a dead letter,
a stored file that is lost and cannot be uploaded again, the unusable lines of a hash list, or
the rest of an interrupted upload. It stays in every report, with the reason.
ITEM is an id, COLLECTION/PATH, or _hashlists/COLLECTION/NAME.`,
	}
	reason := decision(c, "an id, or COLLECTION/PATH")
	return a.command(c, func(ctx context.Context, args []string) error {
		return a.operate(ctx, host.MustExist, func(_ *session, p *pipeline.Operator) error {
			ids, err := p.Subjects(ctx, itemNames(args))
			for _, id := range ids {
				if err == nil {
					err = p.WriteOff(ctx, id, *reason)
				}
			}
			if err == nil {
				fmt.Fprintf(a.stdout, "Wrote off %s.\n", plural(int64(len(ids)), "item"))
			}
			return err
		})
	})
}
