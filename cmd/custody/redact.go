package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"custody/shared/matter/host"
	"custody/shared/production"
	"custody/shared/production/rules"
)

func (a *app) redactCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "redact [ITEM_ID | CONTROL_NUMBER]... --matter M --rules FILE --out DIR",
		Short: "Burn out what the rules describe, and write Bates-stamped PDFs",
		Long: `Redact the documents given, or else every document that a rule hits. A doubtful
document is held (exit status 4) until custody review decides it; the same command
then collects it. It needs Tesseract, and LibreOffice for Office files and formatted
mail. To send whole families to the other side, use custody produce.

A Bates number is never given to a second page. A document keeps its numbers for as
long as the rules say the same, so try rules out under another --prefix.

A rules file:

  rules:
    - preset: ssn    # or taxpayer, card, account, phone, email
    - id: badge
      pattern: 'B-\d{6}'
      reason: Personal identifier
    - id: project
      terms: [Bluebird]
      reason: Privileged`,
		Args: cobra.ArbitraryArgs,
	}
	run := new(production.Redaction)
	flags := c.Flags()
	rulesPath := flags.String("rules", "", "the rules `file`")
	out := flags.String("out", "", "the `folder` to write: new, empty, or an earlier run's, which is replaced")
	flags.StringVar(&run.Start.Prefix, "prefix", "RED", "the `letters` before each Bates number")
	flags.Int64Var(&run.Start.First, "start", 1, "the lowest Bates `number` to give; one that is taken is passed over")
	flags.BoolVar(&run.DrawSpreadsheets, "draw-spreadsheets", false, "also redact the spreadsheets that a rule hits, as printed pages")
	return a.working(c, func(ctx context.Context, names []string) (err error) {
		if *rulesPath == "" || *out == "" {
			return usagef("redact needs --rules and --out")
		}
		if err := run.Start.Validate(); err != nil {
			return usageError{err}
		}
		if run.RulesFile, run.Rules, err = readRules(*rulesPath); err != nil {
			return err
		}
		if err := production.CheckFolder(*out); err != nil {
			return err
		}
		return a.with(ctx, host.MustExist, func(s *session) error { return a.redact(ctx, s, run, names, *out) })
	})
}

func readRules(path string) ([]byte, *rules.Set, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the rules: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, rules.MaxFile+1))
	if err != nil {
		return nil, nil, fmt.Errorf("reading the rules: %w", err)
	}
	set, err := rules.ParseNew(data)
	if err != nil {
		return nil, nil, usagef("%s, %w", path, err)
	}
	return data, set, nil
}

func (a *app) redact(ctx context.Context, s *session, run *production.Redaction, names []string, out string) error {
	defer run.Close()
	runner, err := a.runner(ctx, s, out)
	if err != nil {
		return err
	}
	summary, err := run.Run(ctx, runner, names, out, func(languages []string) error { return s.host.CheckOCR(ctx, languages) })
	if err != nil {
		return a.routeHandover(err)
	}
	switch err := run.WriteSummary(a.stdout, out); {
	case err != nil:
		return err
	case summary.Lacking:
		return exitFailure
	case summary.Incomplete:
		return exitCustody
	case len(summary.Held) > 0:
		return exitReview
	}
	return nil
}
