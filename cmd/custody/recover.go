package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/intake/passwords"
	"custody/shared/matter/host"
	"custody/shared/pipeline"
	"custody/shared/production/redaction"
)

func reasonFlag(c *cobra.Command) *string {
	return c.Flags().String("reason", "", "the `text` that says why, for the audit event")
}

// subjects returns the rows that an argument names: an id, COLLECTION/PATH for
// an uploaded file, or _hashlists/COLLECTION/NAME for each version of a list.
func subjects(ctx context.Context, s *session, name string) ([]evidence.ItemID, error) {
	if id := evidence.ItemID(strings.ToLower(name)); id.Valid() {
		return []evidence.ItemID{id}, nil
	}
	collection, path, isList := store.SplitKey(name)
	var ids []evidence.ItemID
	if isList {
		versions, err := s.Evidence.Versions(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, version := range versions {
			ids = append(ids, ledger.HashListID(collection, path, version))
		}
	} else {
		ids = append(ids, evidence.RootID(collection, path))
	}
	var found []evidence.ItemID
	for _, id := range ids {
		row, err := (&ledger.Ledger{Table: s.Table}).Find(ctx, id)
		if err != nil {
			return nil, err
		}
		if row.Class == ledger.ItemClass || row.HashList != nil && len(row.HashList.Problems) > 0 {
			found = append(found, id)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%q names no uploaded file, and no hash list with a problem; give an id or COLLECTION/PATH, as custody status shows them", name)
	}
	return found, nil
}

func allSubjects(ctx context.Context, s *session, names []string) (all []evidence.ItemID, err error) {
	for _, name := range names {
		ids, err := subjects(ctx, s, name)
		if err != nil {
			return nil, err
		}
		all = append(all, ids...)
	}
	return all, nil
}

func (a *app) retryCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "retry --matter M", Short: "Process dead letters, exceptions or single items again",
		Long: `Retry processes a selection again and leaves the rest alone. Earlier outcomes stay in the log.
With no selection it takes the dead letters, or the encrypted items if --passwords is given.`,
		Example: "  custody retry --matter ./acme --exception encrypted --passwords more.txt",
	}
	var selection pipeline.Selection
	flags, wait, reason := c.Flags(), waitFlag(c), reasonFlag(c)
	flags.BoolVar(&selection.DeadLetters, "dead-letters", false, "select the dead letters")
	codes := flags.StringSlice("exception", nil, "select the items with this exception `code`")
	items := flags.StringArray("item", nil, "select the item with this `id`, or at COLLECTION/PATH")
	flags.StringVar(&selection.Collection, "collection", "", "select only in the collection of this `name`")
	passwordFile := flags.String("passwords", "", "a `file` of more passwords to try, one a line")
	ocr := flags.String("ocr", "auto", "`auto` or off")
	return a.working(c, func(ctx context.Context, _ []string) (err error) {
		for _, code := range *codes {
			if !slices.Contains(evidence.Exceptions(), evidence.Exception(code)) {
				return usagef("%q is none of the exception codes %v", code, evidence.Exceptions())
			}
			selection.Exceptions = append(selection.Exceptions, evidence.Exception(code))
		}
		if !selection.DeadLetters && len(*codes)+len(*items) == 0 {
			selection.DeadLetters = *passwordFile == ""
			if !selection.DeadLetters {
				selection.Exceptions = []evidence.Exception{evidence.Encrypted}
			}
		}
		if flags.Changed("ocr") || slices.Contains(selection.Exceptions, evidence.NeedsOCR) {
			want, err := a.wantOCR(*ocr)
			if err != nil {
				return err
			}
			selection.OCR = &want
		}
		known, err := passwords.ReadFile(*passwordFile)
		if err != nil {
			return err
		}
		return a.act(ctx, *wait, func(ctx context.Context, s *session, p *pipeline.WorkList) (_ string, err error) {
			if selection.Items, err = allSubjects(ctx, s, *items); err != nil {
				return "", err
			}
			if err := pipeline.AddPasswords(ctx, s.Derived, known); err != nil {
				return "", err
			}
			count, err := p.Operator().Retry(ctx, selection, *reason)
			said := fmt.Sprintf("Retried %s.", plural(count, "item"))
			if err != nil || !selection.DeadLetters {
				return said, err
			}
			count, err = redaction.NewJobs(s.Matter, p).RetryDead(ctx, selection.Collection, *reason)
			if count > 0 {
				said += fmt.Sprintf(" Retried %s; run the same `custody redact` again to collect the documents.", plural(count, "redaction"))
			}
			return said, err
		})
	})
}

// decision completes a command that takes items and must be given a reason.
func decision(c *cobra.Command) (reason *string) {
	reason = reasonFlag(c)
	c.Args = func(c *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s needs an id, or COLLECTION/PATH", c.Name())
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
	reason, wait := decision(c), waitFlag(c)
	sha256 := c.Flags().String("sha256", "", "accept the upload with this `digest`, even if the hash list differs")
	return a.working(c, func(ctx context.Context, args []string) error {
		return a.act(ctx, *wait, func(ctx context.Context, s *session, p *pipeline.WorkList) (string, error) {
			ids, err := allSubjects(ctx, s, args)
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
or the unusable lines of a hash list. It stays in every report, with the reason.
ITEM is an id, COLLECTION/PATH, or _hashlists/COLLECTION/NAME.`,
	}
	reason := decision(c)
	return a.command(c, func(ctx context.Context, args []string) error {
		return a.operate(ctx, host.MustExist, func(s *session, p *pipeline.Operator) error {
			ids, err := allSubjects(ctx, s, args)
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

func (a *app) correctCommands() []*cobra.Command {
	return []*cobra.Command{a.retryCommand(), a.acceptCommand(), a.writeOffCommand()}
}
