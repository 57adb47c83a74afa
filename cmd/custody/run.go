package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"custody/shared/audit/export"
	"custody/shared/audit/reconcile"
	"custody/shared/evidence"
	"custody/shared/intake/passwords"
	"custody/shared/intake/upload"
	"custody/shared/matter/host"
	"custody/shared/pipeline"
)

// An intake is what `run` and `upload` are told about a collection.
type intake struct {
	upload.Upload
	passwordFile, ocr string
	passwords         []string
	replace           bool
	reason            *string
	sent              *pipeline.Sent
}

func newIntake(c *cobra.Command) *intake {
	in, flags := new(intake), c.Flags()
	flags.StringVar(&in.Collection, "collection", "", "the collection's `name` (default: the folder's)")
	flags.StringVar(&in.Custodian, "custodian", "", "every file's custodian `name` (default: its first folder)")
	flags.StringVar(&in.HashList, "hashlist", "", "the collector's hash list `file`")
	flags.StringVar(&in.passwordFile, "passwords", "", "a `file` of passwords to try, one a line")
	flags.StringVar(&in.ocr, "ocr", "auto", "`auto` or off")
	flags.BoolVar(&in.replace, "replace", false, "these files replace those at the same paths; needs --reason")
	in.reason = reasonFlag(c)
	return in
}

// check finds what is wrong with the arguments before a matter is made for them.
func (a *app) check(in *intake, dir string) (err error) {
	switch {
	case in.replace && strings.TrimSpace(*in.reason) == "":
		return usagef("--replace needs a --reason, which goes on the record")
	case !in.replace && *in.reason != "":
		return usagef("--reason goes with --replace")
	}
	if in.OCR, err = a.wantOCR(in.ocr); err != nil {
		return err
	}
	h, err := a.host()
	if err != nil {
		return err
	}
	in.Dir = dir
	in.ReplaceReason = *in.reason
	if err := in.Check(); err != nil {
		return err
	}
	if err := h.CheckSource(dir); err != nil {
		return err
	}
	if a.logPath != "" && a.logPath != "-" && host.Within(a.logPath, dir) {
		return fmt.Errorf("the log %q is inside the folder %q, which is never written to", a.logPath, dir)
	}
	in.passwords, err = passwords.ReadFile(in.passwordFile)
	return err
}

// wantOCR turns the --ocr flag into what an item's row holds.
func (a *app) wantOCR(flag string) (evidence.OCRChoice, error) {
	if flag == "off" {
		return evidence.OCROff, nil
	}
	if flag != "auto" {
		return "", usagef("--ocr takes auto or off, not %q", flag)
	}
	h, err := a.host()
	if err != nil {
		return "", err
	}
	return h.AutoOCR(), nil
}

// send uploads the collection.
func (a *app) send(ctx context.Context, in *intake, s *session, p *pipeline.WorkList) (err error) {
	if err := pipeline.AddPasswords(ctx, s.Derived, in.passwords); err != nil {
		return err
	}
	s.host.Announce(&in.Upload)
	in.sent, err = p.Operator().Send(ctx, &in.Upload, *in.reason)
	if conflict, ok := errors.AsType[*upload.CustodianConflict](err); ok {
		return fmt.Errorf("%w; if these are another person's files, give --collection a new name; if the record is wrong, run %s",
			conflict, a.assignAdvice(in.Collection, reconcile.Quote(in.Custodian)))
	}
	return err
}

func (a *app) assignAdvice(collection, custodian string) string {
	return fmt.Sprintf(`custody assign %s --custodian %s --matter %s --reason "WHY"`,
		reconcile.Quote(collection), custodian, reconcile.Quote(a.matterName))
}

// summary says what the upload did.
func (in *intake) summary() string {
	line := fmt.Sprintf("Uploaded %s (%s) to collection %q", plural(in.Files.Load(), "file"), size(in.Bytes.Load()), in.Collection)
	if kept := in.Kept.Load(); kept > 0 {
		line += fmt.Sprintf(", of which it had %s already", humanize.Comma(kept))
	}
	if notSent := in.NotSent.Load(); notSent > 0 {
		line += fmt.Sprintf("; %s more could not be uploaded, and each is recorded with the reason", humanize.Comma(notSent))
	}
	if n := in.NotCompared.Load(); n > 0 {
		line += fmt.Sprintf("; %s that it had can no longer be read in the folder, so the earlier upload stands", plural(n, "file"))
	}
	line += "."
	if in.replace {
		line += fmt.Sprintf(" Replaced %s.", plural(in.sent.Replaced.Load(), "file"))
	}
	if n := in.sent.Restored.Load(); n > 0 {
		line += fmt.Sprintf(" Restored %s whose stored copy was lost or altered.", plural(n, "file"))
	}
	if in.sent.HaltLifted {
		line += " The halt is lifted."
	}
	if n := in.NoCustodian.Load(); n > 0 {
		line += fmt.Sprintf(" No custodian was named for %s outside any folder; custody assign gives one.", plural(n, "file"))
	}
	if n := in.KeptCustodian.Load(); n > 0 {
		line += fmt.Sprintf(" The custodian on record stands for %s uploaded before with --custodian.", plural(n, "file"))
	}
	return line + in.namesakeCaution()
}

// namesakeCaution names the folders whose files have joined a custodian that the matter had already.
func (in *intake) namesakeCaution() string {
	if len(in.Namesakes) == 0 {
		return ""
	}
	const named = 10
	text := "\nCaution: each folder's name was taken for its custodian, and the matter already had folders of these names:"
	for _, namesake := range in.Namesakes[:min(len(in.Namesakes), named)] {
		text += fmt.Sprintf("\n  %q, in collection %q", namesake.Folder, namesake.Collection)
	}
	if more := len(in.Namesakes) - named; more > 0 {
		text += fmt.Sprintf("\n  and %d more", more)
	}
	return text + "\nEach name now stands for one person. If these are another person's files, custody assign corrects a folder or a file."
}

func plural(n int64, noun string) string { return english.Plural(int(n), noun, "") }

func (a *app) runCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "run DIR --matter M", Short: "Take in a folder and process it, from start to finish", Args: arguments("the folder to process"),
		Long: `Run uploads a folder, or one file, as a collection, closes it, waits until every item has its
outcome, and exports the manifest. The folder is only read. If the run is stopped, the same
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
			fmt.Fprintf(a.stdout, "\nTook %s. The manifest is in %s\n", time.Since(start).Round(100*time.Millisecond), result.Location)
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
