package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"custody/shared/audit/export"
	"custody/shared/evidence"
	"custody/shared/intake/upload"
	"custody/shared/matter/host"
	"custody/shared/pipeline"
)

func (a *app) runCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "run DIR --matter M", Short: "Take in a folder and process it, from start to finish", Args: arguments("the folder to process"),
		Long: `Run uploads a folder, or one file, as a collection, closes it, waits until every item has its
outcome, and exports the audit record. The folder is only read. If the run is stopped, the same
command carries on, and running it again adds nothing. Each file's custodian is its first
folder, unless --custodian names one.`,
		Example: "  custody run ./collection --matter ./acme --hashlist SHA256SUMS",
	}
	in := newIntake(c)
	a.verboseFlag(c)
	return a.working(c, func(ctx context.Context, args []string) error {
		if err := a.check(in, args[0]); err != nil {
			return err
		}
		start := time.Now()
		return a.with(ctx, host.MayCreate, func(s *session) error {
			if _, err := a.work(ctx, s, true, &progress{upload: &in.Upload}, func(ctx context.Context, p *pipeline.WorkList) error {
				if err := a.send(ctx, in, s, p); err != nil {
					return err
				}
				return p.Intake().Close(ctx, in.Collection)
			}); err != nil {
				return err
			}
			options := a.exportOptions()
			options.Automatic = true
			result, err := export.ToMatter(ctx, s.Matter, options)
			if err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "%s\n\n", in.summary())
			if err := a.writeStanding(result.Report); err != nil {
				return err
			}
			took := time.Since(start).Round(100 * time.Millisecond)
			fmt.Fprintf(a.stdout, "\nTook %s. The private export of the record is in %s\n", took, result.Location)
			return statusOf(result.Report)
		})
	})
}

func (a *app) uploadCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "upload DIR --matter M", Short: "Upload a folder, and leave its collection open", Args: arguments("the folder to upload"),
		Long: `Upload sends a folder to the matter, with each file's date and digest. Files that are there
already are not sent again. An embedded matter processes them before the command ends.
When the last folder of a collection is in, run custody close.`,
	}
	in := newIntake(c)
	a.verboseFlag(c)
	return a.working(c, func(ctx context.Context, args []string) error {
		if err := a.check(in, args[0]); err != nil {
			return err
		}
		return a.with(ctx, host.MayCreate, func(s *session) error {
			ended, err := a.work(ctx, s, false, &progress{upload: &in.Upload}, func(ctx context.Context, p *pipeline.WorkList) error {
				return a.send(ctx, in, s, p)
			})
			if err != nil {
				return err
			}
			fmt.Fprintln(a.stdout, in.summary())
			if !ended {
				return nil
			}
			return a.conclude(ctx, s)
		})
	})
}

func (a *app) closeCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "close COLLECTION --matter M", Short: "Say that a collection is complete", Args: arguments("the collection's name"),
		Long: `Close says that no more files are coming. Files that were waiting for a hash list are
extracted, and hash list entries that name no file become missing.`,
	}
	wait := waitFlag(c)
	return a.working(c, func(ctx context.Context, args []string) error {
		return a.act(ctx, *wait, func(ctx context.Context, s *session, p *pipeline.WorkList) (string, error) {
			name := evidence.EscapeName(filepath.Clean(args[0]))
			if err := p.Intake().Close(ctx, name); err != nil {
				return "", err
			}
			said := fmt.Sprintf("Closed collection %q.", name)
			unfinished, err := upload.Unfinished(ctx, s.Evidence, name)
			if unfinished {
				said += " An upload to it never finished, so it may be incomplete; see custody status."
			}
			return said, err
		})
	})
}
