package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"custody/shared/audit/export"
	"custody/shared/evidence"
	"custody/shared/matter/host"
	"custody/shared/pipeline"
	"custody/shared/production"
	"custody/shared/production/pageimage"
	"custody/shared/production/prodlist"
	"custody/shared/production/record"
)

func (a *app) produceCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "produce --matter M --list FILE --out DIR --prefix ABC",
		Short: "Write a Bates-stamped production for the other side",
		Long: `Produce the documents on a list, each with its family. The list is a CSV or DAT from
the review platform, or bare control numbers. Its columns are ControlNumber, and
optionally Treatment, Legend and Reason. The treatments:

  produce   stamped images and the document's own text; this is the default. A
            spreadsheet, or anything that cannot be drawn, goes as native
  native    the file itself, behind a slip sheet
  redact    images with boxes burned in, after custody review has shown every page
  withhold  a placeholder page, and a line in the draft privilege log

--out holds only what is to be served. While documents are held for review (exit
status 4) nothing is written; run the same command again afterwards. If a named
document could only be a placeholder, the exit status is 3.`,
		Example: `  custody produce --matter ./acme --list responsive.csv --out ./prod1 --prefix ACME --images tiff
  custody produce --matter ./acme --list clawback.csv --out ./prod1-replaced --prefix ACME --images tiff --replace`,
	}
	var options production.Options
	flags := c.Flags()
	listPath := flags.String("list", "", "the `file` that lists the documents")
	rulesPath := flags.String("rules", "", "a rules `file`, which proposes boxes on the documents to redact")
	images := flags.String("images", "pdf", "the `format`: pdf, or tiff for single pages in Group IV, with JPEG for colour")
	flags.StringVar(&options.Out, "out", "", "the `folder` to be served: new or empty")
	flags.StringVar(&options.Private, "private", "", "the `folder` for the privilege log and cross-reference (default: DIR-private)")
	flags.StringVar(&options.Start.Prefix, "prefix", "", "the `letters` before each Bates number")
	flags.Int64Var(&options.Start.First, "start", 1, "the lowest Bates `number` to give; one that is taken is passed over")
	flags.StringSliceVar(&options.AddFields, "add-fields", nil, "further `fields` to disclose, such as AllCustodians,AllPaths")
	flags.BoolVar(&options.DrawSpreadsheets, "draw-spreadsheets", false, "send spreadsheets as images, and not as natives")
	flags.BoolVar(&options.Replace, "replace", false, "issue new images under the documents' existing numbers, for a clawback or a correction")
	return a.working(c, func(ctx context.Context, _ []string) error {
		if *listPath == "" || options.Out == "" || options.Start.Prefix == "" {
			return usagef("produce needs --list, --out and --prefix")
		}
		options.Images = pageimage.Format(strings.ToLower(*images))
		if options.Images != pageimage.PDF && options.Images != pageimage.TIFF {
			return usagef("--images takes pdf or tiff")
		}
		if err := options.Start.Validate(); err != nil {
			return usageError{err}
		}
		if err := choosePrivate(&options); err != nil {
			return err
		}
		list, err := os.Open(*listPath)
		if err != nil {
			return fmt.Errorf("reading the list: %w", err)
		}
		defer list.Close()
		options.List = list
		if *rulesPath != "" {
			if options.RulesFile, _, err = readRules(*rulesPath); err != nil {
				return err
			}
		}
		return a.with(ctx, host.MustExist, func(s *session) error { return a.produce(ctx, s, options, *listPath) })
	})
}

// choosePrivate gives the private folder its default, and keeps it out of what is served.
func choosePrivate(options *production.Options) error {
	out, err := filepath.Abs(options.Out)
	if err != nil {
		return err
	}
	if options.Private == "" {
		options.Private = filepath.Clean(options.Out) + "-private"
		if base := filepath.Base(options.Out); base == "." || base == ".." {
			options.Private = out + "-private"
		}
	}
	private, err := filepath.Abs(options.Private)
	if err != nil {
		return err
	}
	// Windows and macOS do not tell one case from another, and the folders may not exist yet.
	separator := string(filepath.Separator)
	if strings.HasPrefix(strings.ToLower(private)+separator, strings.ToLower(out)+separator) || host.Within(private, out) {
		return usagef("--private is inside --out, so the privilege log would be served; give it a folder of its own")
	}
	if info, err := os.Stat(private); err == nil && !info.IsDir() {
		return usagef("--private takes a folder, and %q is a file", options.Private)
	}
	return nil
}

func (a *app) produce(ctx context.Context, s *session, options production.Options, listPath string) error {
	runner, err := a.runner(ctx, s, options.Out, options.Private)
	if err != nil {
		return err
	}
	options.Prove = a.proveProduction(s)
	result, err := production.Produce(ctx, runner, options)
	if mistake, ok := errors.AsType[*prodlist.Mistake](err); ok {
		return usagef("%s, %w", listPath, mistake)
	}
	if refusal, ok := errors.AsType[*production.Refusal](err); ok {
		prefix := "custody: "
		for line := range strings.SplitSeq(refusal.Why, "\n") {
			fmt.Fprintln(a.stderr, prefix+evidence.Printable(line))
			prefix = ""
		}
		return exitUsage
	}
	if errors.Is(err, production.ErrCheck) || errors.Is(err, production.ErrDiffers) || errors.Is(err, record.ErrDamaged) {
		fmt.Fprintln(a.stderr, "custody:", oneLine(err))
		return exitCustody
	}
	if err != nil {
		return a.routeHandover(err)
	}
	switch err := result.WriteText(a.stdout, options.Out); {
	case err != nil:
		return err
	case result.Lacking.Count > 0:
		return exitFailure
	case result.Stopped.Count+result.Failed.Count > 0:
		return exitCustody
	case result.Held.Count > 0:
		return exitReview
	}
	return nil
}

// runner lets package production set the matter's lanes to work, and shows its progress.
// It first checks the folders that are to be written, and the ledger.
func (a *app) runner(ctx context.Context, s *session, folders ...string) (production.Runner, error) {
	for _, dir := range folders {
		if err := s.host.CheckOutput(dir); err != nil {
			return production.Runner{}, usageError{err}
		}
	}
	if err := export.CheckLedger(ctx, s.Matter); err != nil {
		return production.Runner{}, err
	}
	actor, err := s.host.Actor(ctx)
	if err != nil {
		return production.Runner{}, err
	}
	var mu sync.Mutex
	var lastStep string
	var lastShown time.Time
	return production.Runner{
		Matter:   s.Matter,
		WorkList: pipeline.New(s.Matter, pipeline.Config{Actor: actor}),
		Work: func(ctx context.Context, start func(context.Context, *pipeline.WorkList) error) error {
			_, err := a.work(ctx, s, true, nil, start)
			return err
		},
		Progress: func(step string, done, total int) {
			mu.Lock()
			defer mu.Unlock()
			switch {
			case step != lastStep:
				fmt.Fprintf(a.stderr, "%s %s.\n", step, plural(int64(total), "document"))
			case time.Since(lastShown) >= 5*time.Second:
				fmt.Fprintf(a.stderr, "  %d of %d done\n", done, total)
			default:
				return
			}
			lastStep = step
			lastShown = time.Now()
		},
	}, nil
}
