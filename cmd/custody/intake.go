package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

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
			conflict, a.assignAdvice(in.Collection, in.Custodian))
	}
	return err
}

func (a *app) assignAdvice(collection, custodian string) string {
	return fmt.Sprintf(`custody assign %s --custodian %s --matter %s --reason "WHY"`,
		reconcile.Quote(collection), reconcile.Quote(custodian), reconcile.Quote(a.matterName))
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
