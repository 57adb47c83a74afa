package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"custody/shared/audit/export"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter/host"
	"custody/shared/pipeline"
)

// oneDecision is decision for a command that takes just one argument.
func oneDecision(c *cobra.Command, argument string) (reason *string) {
	reason = decision(c, argument)
	c.Args = cobra.MatchAll(arguments(argument), c.Args)
	return reason
}

func (a *app) assignCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "assign COLLECTION[/FOLDER] --custodian NAME --matter M --reason TEXT", Short: "Give files another custodian",
		Long: `Assign gives the files of a collection, of one of its folders, or a single file, another custodian.
Everything that came out of them follows. Documents that have been delivered keep their numbers,
and the next delivery carries the change in its overlay.`,
		Example: `  custody assign laptop --custodian "Sara Shackleton" --matter ./acme --reason "Loaded as Jones by mistake"`,
	}
	reason := oneDecision(c, "COLLECTION or COLLECTION/FOLDER")
	custodian := c.Flags().String("custodian", "", "the custodian's `name`")
	return a.command(c, func(ctx context.Context, args []string) error {
		if strings.TrimSpace(*custodian) == "" {
			return usagef("assign needs --custodian")
		}
		return a.operate(ctx, host.MustExist, func(s *session, p *pipeline.Operator) error {
			// Each file's event carries its whole row, and would make a damaged one look right.
			if err := export.CheckLedger(ctx, s.Matter); err != nil {
				return err
			}
			done, err := p.Assign(ctx, itemNames(args)[0], *custodian, *reason)
			switch {
			case err != nil:
				return err
			case done.Count == 0:
				fmt.Fprintf(a.stdout, "Nothing changed: the custodian of %q is %q already.\n", args[0], *custodian)
			default:
				fmt.Fprintf(a.stdout, "Assigned %s, with everything found inside, to %q. Before: %s.\n",
					plural(done.Count, "file"), done.After, evidence.Printable(done.Before))
			}
			other, err := p.OtherSpelling(ctx, *custodian)
			if other != "" {
				fmt.Fprintf(a.stdout, "Caution: the matter also has a custodian %q. If they are one person, assign again with one spelling.\n", other)
			}
			return err
		})
	})
}

func (a *app) withdrawCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "withdraw COLLECTION | _hashlists/COLLECTION/NAME --matter M --reason TEXT", Short: "Take back a wrong load or a wrong hash list",
		Long: `A collection that is withdrawn stays on the record, and goes into no later search, delivery or
production. To load its files after all, give them another collection's name.

A hash list that is withdrawn stops counting, and each file is judged again by the lists that
remain. If that empties the quarantine, the halt is lifted. Where a list was uploaded more than
once under one name, the newest stays; give a version's id to withdraw just that one.`,
		Example: `  custody withdraw _hashlists/laptop/SHA256SUMS --matter ./acme --reason "Line 12 was mistyped"
  custody withdraw laptop2 --matter ./acme --reason "Belongs to another matter"`,
	}
	reason := oneDecision(c, "COLLECTION or _hashlists/COLLECTION/NAME")
	wait := waitFlag(c)
	return a.working(c, func(ctx context.Context, args []string) error {
		name := strings.TrimRight(itemNames(args)[0], "/")
		if strings.Contains(name, "/") && !strings.HasPrefix(name, store.HashListPrefix) {
			return usagef("withdraw takes a whole collection or _hashlists/COLLECTION/NAME, and %q is neither", args[0])
		}
		return a.act(ctx, *wait, func(ctx context.Context, s *session, p *pipeline.WorkList) (string, error) {
			if err := export.CheckLedger(ctx, s.Matter); err != nil {
				return "", err
			}
			isList, err := p.Operator().NamesList(ctx, name)
			switch {
			case err != nil:
				return "", err
			case isList:
				return withdrawList(ctx, p.Operator(), name, *reason)
			}
			done, err := p.Operator().WithdrawCollection(ctx, name, *reason)
			return fmt.Sprintf("Withdrew collection %q (%s).", name, plural(done.Count, "file")), err
		})
	})
}

func withdrawList(ctx context.Context, operator *pipeline.Operator, name, reason string) (string, error) {
	done, err := operator.WithdrawList(ctx, name, reason)
	if len(done.Lists) == 0 {
		return fmt.Sprintf("Nothing changed: %q was withdrawn already.", name), err
	}
	said := fmt.Sprintf("Withdrew the hash list %q.", done.Subject)
	if done.NewestKept {
		said = fmt.Sprintf("Withdrew %s of the hash list %q. The newest still counts.", plural(int64(len(done.Lists)), "earlier version"), name)
	}
	if done.Count > 0 {
		said += fmt.Sprintf(" That took %s out of quarantine.", plural(done.Count, "file"))
	}
	if done.HaltLifted {
		said += " The halt is lifted."
	}
	return said, err
}
