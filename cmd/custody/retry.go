package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"custody/shared/evidence"
	"custody/shared/extract/readers"
	"custody/shared/intake/passwords"
	"custody/shared/matter/retry"
	"custody/shared/pipeline"
)

// retryFlags is what `retry` is told.
type retryFlags struct {
	retry.Request
	codes             []string
	outdated          bool
	passwordFile, ocr string
}

func (a *app) retryCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "retry --matter M", Short: "Process items again: with more passwords, with OCR, or after a failure",
		Long: `Retry processes a selection again and leaves the rest alone. Earlier outcomes stay in the log.
With no selection it takes the dead letters, or the encrypted items if --passwords is given.
Extracting a parent again replaces its children: a changed one is processed again, and one
that is no longer found is retired.`,
		Example: `  custody retry --matter ./acme --exception encrypted --passwords more.txt
  custody retry --matter ./acme --outdated --reason "Upgraded Custody"
  custody retry --matter ./acme --damaged`,
	}
	f := new(retryFlags)
	flags := c.Flags()
	flags.BoolVar(&f.DeadLetters, "dead-letters", false, "select the dead letters")
	flags.StringSliceVar(&f.codes, "exception", nil, "select the items with this exception `code`")
	flags.StringArrayVar(&f.Names, "item", nil, "select the item with this `id`, or at COLLECTION/PATH")
	flags.BoolVar(&f.outdated, "outdated", false, "select what this release would read differently; needs --reason")
	flags.BoolVar(&f.Damaged, "damaged", false, "read everything stored, and make lost or altered children, text and rows again")
	flags.StringVar(&f.Collection, "collection", "", "select only in the collection of this `name`")
	flags.StringVar(&f.passwordFile, "passwords", "", "a `file` of more passwords to try, one a line")
	flags.StringVar(&f.ocr, "ocr", "auto", "`auto` or off")
	wait := waitFlag(c)
	reason := reasonFlag(c)
	return a.working(c, func(ctx context.Context, _ []string) error {
		f.Reason = *reason
		f.Names = itemNames(f.Names)
		if err := a.completeRetry(f, flags.Changed("ocr")); err != nil {
			return err
		}
		return a.act(ctx, *wait, func(ctx context.Context, s *session, p *pipeline.WorkList) (string, error) {
			result, err := retry.Run(ctx, s.Matter, p, f.Request)
			return f.summary(result), err
		})
	})
}

// completeRetry turns the flags into the request.
func (a *app) completeRetry(f *retryFlags, ocrGiven bool) (err error) {
	for _, code := range f.codes {
		if !slices.Contains(evidence.Exceptions(), evidence.Exception(code)) {
			return usagef("%q is none of the exception codes %v", code, evidence.Exceptions())
		}
		f.Exceptions = append(f.Exceptions, evidence.Exception(code))
	}
	if f.outdated {
		if strings.TrimSpace(f.Reason) == "" {
			return usagef("--outdated needs a --reason, which goes on the record")
		}
		f.OutdatedBy = readers.All()
	}
	if !f.DeadLetters && !f.Damaged && !f.outdated && len(f.codes)+len(f.Names) == 0 {
		f.DeadLetters = f.passwordFile == ""
		if !f.DeadLetters {
			f.Exceptions = []evidence.Exception{evidence.Encrypted}
		}
	}
	if ocrGiven || slices.Contains(f.Exceptions, evidence.NeedsOCR) {
		choice, err := a.wantOCR(f.ocr)
		if err != nil {
			return err
		}
		f.OCR = &choice
	}
	f.Passwords, err = passwords.ReadFile(f.passwordFile)
	return err
}

// summary says what a retry did, and if that was nothing, why.
func (f *retryFlags) summary(result retry.Result) string {
	said := fmt.Sprintf("Retried %s.", plural(result.Items, "item"))
	if result.Redactions > 0 {
		said += fmt.Sprintf(" Retried %s; run the same command that asked for them again to collect the documents.",
			plural(result.Redactions, "redaction"))
	}
	if result.Rows > 0 {
		said += fmt.Sprintf(" Put %s of the ledger back as the sealed log has them.", plural(result.Rows, "row"))
	}
	if len(result.Unrestorable) > 0 {
		said += "\nThe stored copies of these files are lost or altered. Upload them again, or write them off:"
		for _, name := range result.Unrestorable {
			said += "\n  " + evidence.Printable(name)
		}
		return said
	}
	if result.Items+result.Redactions+result.Rows > 0 {
		return said
	}
	return said + " " + f.whyNothing()
}

func (f *retryFlags) whyNothing() string {
	var lacks []string
	if f.DeadLetters {
		lacks = append(lacks, "no dead letter")
	}
	for _, code := range f.Exceptions {
		lacks = append(lacks, fmt.Sprintf("no item that is %s", code))
	}
	if f.Damaged {
		lacks = append(lacks, "nothing damaged")
	}
	if f.outdated {
		lacks = append(lacks, "nothing that this release would read differently")
	}
	if len(lacks) == 0 {
		return "The items named are being processed already."
	}
	where := ""
	if f.Collection != "" {
		where = fmt.Sprintf("Collection %q", f.Collection)
	}
	why := fmt.Sprintf("%s has %s, apart from anything written off or withdrawn.", cmp.Or(where, "The matter"), strings.Join(lacks, " and "))
	if f.DeadLetters {
		why += " For other items, add --exception CODE or --item PATH."
	}
	return why
}
