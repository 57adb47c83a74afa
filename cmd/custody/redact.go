package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"custody/shared/handover/loadfile"
	"custody/shared/matter/host"
	"custody/shared/production"
	"custody/shared/production/rules"
)

func (a *app) redactCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "redact [ITEM_ID | CONTROL_NUMBER]... --matter M --rules FILE --out DIR",
		Short: "Burn out what the rules describe, and write Bates-stamped PDFs",
		Long: `Redact PDFs, scans, Word documents and mail: those given, or else every document
that a rule hits. A doubtful document is held (exit status 4) until custody review
decides it; the same command then collects it. It needs Tesseract, and LibreOffice
for Word documents and mail.

A Bates number is never given to a second page. A document keeps its numbers for as
long as the rules file is the same, so try rules out under another --prefix.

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
	p, flags := new(production.Production), c.Flags()
	rulesPath := flags.String("rules", "", "the rules `file`")
	out := flags.String("out", "", "the `folder` to write: new, empty, or an earlier run's, which is replaced")
	flags.StringVar(&p.Start.Prefix, "prefix", "RED", "the `letters` before each Bates number")
	flags.Int64Var(&p.Start.First, "start", 1, "the lowest Bates `number` to give; one that is taken is passed over")
	return a.working(c, func(ctx context.Context, names []string) error {
		if *rulesPath == "" || *out == "" {
			return usagef("redact needs --rules and --out")
		}
		if err := loadfile.CheckPrefix(p.Start.Prefix); err != nil {
			return usageError{err}
		}
		// ABC1's first number would be ABC's 1,000,001st.
		if prefix := p.Start.Prefix; prefix != strings.TrimRight(prefix, "0123456789") {
			return usagef("a Bates prefix cannot end in a digit, which would read as part of the number; try --prefix %s-", prefix)
		}
		if p.Start.First < 1 || p.Start.First > 999_999_999 {
			return usagef("--start takes a number from 1 to 999999999")
		}
		if err := readRules(*rulesPath, p); err != nil {
			return err
		}
		if err := production.CheckFolder(*out); err != nil {
			return err
		}
		return a.with(ctx, host.MustExist, func(s *session) error { return a.redact(ctx, s, p, names, *out) })
	})
}

func readRules(path string, p *production.Production) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("reading the rules: %w", err)
	}
	defer file.Close()
	if p.RulesFile, err = io.ReadAll(io.LimitReader(file, rules.MaxFile+1)); err != nil {
		return fmt.Errorf("reading the rules: %w", err)
	}
	if p.Rules, err = rules.Parse(p.RulesFile); err != nil {
		return usagef("%s, %w", path, err)
	}
	return nil
}

func (a *app) redact(ctx context.Context, s *session, p *production.Production, names []string, out string) error {
	p.Matter = s.Matter
	reader := s.reader()
	controls, err := reader.Controls(ctx)
	if err != nil {
		return err
	}
	if err := p.Select(ctx, names, controls.Settings.ReviewPageConfidence); err != nil {
		return err
	}
	if p.Jobs() > 0 {
		if err := s.host.CheckOCR(ctx, controls.Settings.OCRLanguages); err != nil {
			return err
		}
	}
	fmt.Fprintf(a.stderr, "Documents to examine: %d.\n", p.Jobs())
	if _, err := a.work(ctx, s, true, nil, p.Request); err != nil {
		return err
	}
	if p.Jobs() > 0 {
		fmt.Fprintln(a.stderr, "Burning and checking.")
		if _, err := a.work(ctx, s, true, nil, p.Number); err != nil {
			return err
		}
	}
	summary, err := p.Write(ctx, reader, out)
	if err != nil {
		return err
	}
	switch err := p.WriteSummary(a.stdout, out); {
	case err != nil:
		return err
	case summary.Lacking:
		return exitFailure
	case len(summary.Failed)+len(summary.Waiting) > 0:
		return exitCustody
	case len(summary.Held) > 0:
		return exitReview
	}
	return nil
}

func (a *app) produceCommands() []*cobra.Command {
	return []*cobra.Command{a.redactCommand(), a.reviewCommand()}
}
