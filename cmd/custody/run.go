package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"custody/shared/audit/export"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/intake/passwords"
	"custody/shared/intake/upload"
	"custody/shared/pipeline"
)

// An intake is what `run` and `upload` are told about a collection.
type intake struct {
	upload.Upload
	passwordFile, ocr string
	passwords         []string
}

func newIntake(c *cobra.Command) *intake {
	in, flags := new(intake), c.Flags()
	flags.StringVar(&in.Collection, "collection", "", "the collection's `name` (default: the folder's)")
	flags.StringVar(&in.Custodian, "custodian", "", "every file's custodian `name` (default: its first folder)")
	flags.StringVar(&in.HashList, "hashlist", "", "the collector's hash list `file`")
	flags.StringVar(&in.passwordFile, "passwords", "", "a `file` of passwords to try, one a line")
	flags.StringVar(&in.ocr, "ocr", "auto", "`auto` or off")
	return in
}

// check finds what is wrong with the arguments before a matter is made for them.
func (a *app) check(in *intake, dir string) (err error) {
	if in.OCR, err = a.wantOCR(in.ocr); err != nil {
		return err
	}
	name, onAWS := a.stackName()
	if name == "" {
		return usagef("give --matter a folder, or aws://NAME")
	}
	in.Dir = dir
	if err := in.Check(); err != nil {
		return err
	}
	if !onAWS && within(name, dir) {
		return fmt.Errorf("the matter %q is inside the folder %q, which is never written to; put the matter elsewhere", name, dir)
	}
	if !onAWS && within(dir, name) {
		return fmt.Errorf("the folder %q is inside the matter %q; put the matter elsewhere", dir, name)
	}
	if a.logPath != "" && a.logPath != "-" && within(a.logPath, dir) {
		return fmt.Errorf("the log %q is inside the folder %q, which is never written to", a.logPath, dir)
	}
	in.passwords, err = passwords.ReadFile(in.passwordFile)
	return err
}

// within reports whether path, which need not exist yet, is dir or lies under it.
func within(path, dir string) bool {
	outer, err := os.Stat(dir)
	if err != nil {
		return false
	}
	path, _ = filepath.Abs(path)
	for last := ""; path != last; last, path = path, filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if info, err := os.Stat(path); err == nil && os.SameFile(info, outer) {
			return true
		}
	}
	return false
}

// send uploads the collection. An embedded matter has no events, so the upload
// itself tells the pipeline of each file.
func (in *intake) send(ctx context.Context, s *session, p *pipeline.Pipeline) error {
	if err := pipeline.AddPasswords(ctx, s.Derived, in.passwords); err != nil {
		return err
	}
	if s.folder != nil {
		in.Stored = func(ctx context.Context, listing store.Listing, object *store.Object) error {
			if err := p.Receive(ctx, listing, object); err != nil {
				return err
			}
			if _, _, isList := store.SplitKey(listing.Key); isList && in.Files.Load() == 0 {
				// Files that came before their entries would be hashed twice.
				s.folder.WaitForIdle(ctx)
			}
			s.folder.WaitForRoom(ctx)
			return nil
		}
	}
	return in.Run(ctx, s.Evidence, s.Scratch)
}

func (in *intake) String() string {
	line := fmt.Sprintf("Uploaded %s (%s) to collection %q", plural(in.Files.Load(), "file"), size(in.Bytes.Load()), in.Collection)
	if kept := in.Kept.Load(); kept > 0 {
		line += fmt.Sprintf(", of which it had %s already", humanize.Comma(kept))
	}
	if notSent := in.NotSent.Load(); notSent > 0 {
		line += fmt.Sprintf("; %s more could not be uploaded, and each has a row that says why", humanize.Comma(notSent))
	}
	if n := in.NotCompared.Load(); n > 0 {
		line += fmt.Sprintf("; %s that it had can no longer be read in the folder, so the earlier upload stands", plural(n, "file"))
	}
	return line + "."
}

func plural(n int64, noun string) string { return english.Plural(int(n), noun, "") }

func (a *app) runCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "run DIR --matter M", Short: "Upload a folder, close its collection, wait and export", Args: arguments("the folder to process"),
		Long: `Run uploads a folder as a collection, closes it, waits until every item has its outcome,
and exports the manifest. The folder is only read. If the run is stopped, the same command
carries on, and running it again adds nothing.`,
		Example: "  custody run ./collection --matter ./acme --hashlist SHA256SUMS",
	}
	in := newIntake(c)
	return a.working(c, func(ctx context.Context, args []string) error {
		if err := a.check(in, args[0]); err != nil {
			return err
		}
		start := time.Now()
		return a.with(ctx, mayCreate, func(s *session) error {
			if err := a.work(ctx, s, true, &progress{upload: &in.Upload}, func(ctx context.Context, p *pipeline.Pipeline) error {
				if err := in.send(ctx, s, p); err != nil {
					return err
				}
				return p.Close(ctx, in.Collection)
			}); err != nil {
				return err
			}
			result, err := export.ToMatter(ctx, s.Matter, a.exportOptions())
			if err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "%s\n\n", in)
			if err := result.Report.WriteText(a.stdout); err != nil {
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
	return a.working(c, func(ctx context.Context, args []string) error {
		if err := a.check(in, args[0]); err != nil {
			return err
		}
		return a.with(ctx, mayCreate, func(s *session) error {
			if err := a.work(ctx, s, false, &progress{upload: &in.Upload}, func(ctx context.Context, p *pipeline.Pipeline) error {
				return in.send(ctx, s, p)
			}); err != nil {
				return err
			}
			fmt.Fprintln(a.stdout, in)
			if s.folder == nil {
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
		return a.act(ctx, *wait, func(ctx context.Context, _ *session, p *pipeline.Pipeline) (string, error) {
			name := evidence.EscapeName(filepath.Clean(args[0]))
			return fmt.Sprintf("Closed collection %q.", name), p.Close(ctx, name)
		})
	})
}
