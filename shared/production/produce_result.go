package production

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"

	"custody/shared/evidence"
	"custody/shared/production/record"
)

// A Wait is what a document needs before the production can go on.
type Wait string

// The waits.
const (
	ForReview Wait = "review"
	// ForProgram is Tesseract or LibreOffice.
	ForProgram Wait = "program"
	// ForLane is a freeze, or a failure that was not the document's.
	ForLane Wait = "lane"
)

// A Result accounts for every document of the families that were named.
type Result struct {
	// Production is nil unless the folder is finished.
	Production *record.Production
	// Repeated is set if the production had been finished before, and Present if Out held it already.
	Repeated, Present            bool
	PrivilegeLog, CrossReference string

	// These kept the production from being written.
	Held, Lacking, Stopped Notes
	// Failed and Unnamed are placeholders. Noted went out, but not simply as the list asked.
	Failed, Unnamed, Noted Notes
	// Inconsistent went out whole while a copy did not, and Again had been produced before.
	Inconsistent, Again Notes
	// Released went out whole after an earlier production had withheld or redacted them.
	Released Notes
	// Reissued are not on a clawback's list, and hold something that is.
	Reissued Notes
	Rules    RuleCounts
	// These are the last delivery's fields that the load file lacks. Options.AddFields can add the first kind.
	FieldsNotAsked, FieldsNotServed []string
}

// Notes count some documents, and keep the first few as examples.
type Notes struct {
	Count    int
	Examples []Note
}

// A Note says something about the document with a control number.
type Note struct{ Number, Text string }

func (n *Notes) add(number, text string) {
	const examples = 25
	n.Count++
	if n.Count <= examples {
		n.Examples = append(n.Examples, Note{number, text})
	}
}

// Ready reports whether no document keeps the production from being written.
func (r *Result) Ready() bool { return r.Held.Count+r.Lacking.Count+r.Stopped.Count == 0 }

func (r *Result) noteWait(d *document) {
	switch d.Wait {
	case ForReview:
		// The review page lists documents by their paths.
		r.Held.add(d.ControlNumber+"  "+d.item().Collection+"/"+d.item().Path, d.Detail)
	case ForProgram:
		r.Lacking.add(d.ControlNumber, d.Detail)
	case ForLane:
		r.Stopped.add(d.ControlNumber, d.Detail)
	}
}

func (r *Result) noteOutcome(d *record.Document) {
	numbers := d.ControlNumber + "  " + d.BegBates
	switch {
	case d.Outcome == record.Failed:
		r.Failed.add(numbers, d.Note)
	case d.Outcome == record.Unnamed:
		r.Unnamed.add(numbers, "")
	case d.Note != "" && d.Outcome == record.Native:
		r.Noted.add(numbers, "Native. "+d.Note)
	case d.Note != "":
		r.Noted.add(numbers, d.Note)
	}
}

// WriteText says what was done, and what the operator must do next.
func (r *Result) WriteText(w io.Writer, out string) error {
	var b strings.Builder
	if r.Production == nil {
		b.WriteString("Nothing has been produced yet.\n")
	} else {
		r.writeProduction(&b, out)
	}
	for _, group := range []struct {
		Notes
		title string
	}{
		{r.Held, "held for review; run `custody review`, and then this command again"},
		{r.Lacking, "in need of a program that is not installed; install it, and run this command again"},
		{r.Stopped, "not finished; see `custody status`, and then run this command again"},
		{r.Failed, "named, but only a placeholder; `custody produce --replace` can issue each under the same numbers"},
		{r.Unnamed, "in a named document's family but not on the list, so only a placeholder"},
		{r.Noted, "produced with a note"},
		{r.Inconsistent, "to go out whole though a copy does not; check that this is meant before serving"},
		{r.Released, "to go out whole though withheld or redacted before; check that this is meant before serving"},
		{r.Reissued, "issued again, for having shown, named or held what is clawed back"},
		{r.Again, "produced a second time, under new numbers"},
	} {
		if group.Count > 0 {
			fmt.Fprintf(&b, "\n%s %s:\n", english.Plural(group.Count, "document", ""), group.title)
		}
		for _, note := range group.Examples {
			fmt.Fprintf(&b, "  %s\n", evidence.Printable(strings.TrimSpace(note.Number+"  "+note.Text)))
		}
		if more := group.Count - len(group.Examples); more > 0 {
			fmt.Fprintf(&b, "  and %d more\n", more)
		}
	}
	r.Rules.write(&b)
	_, err := io.WriteString(w, b.String())
	return err
}

func (r *Result) writeProduction(b *strings.Builder, out string) {
	p := r.Production
	verb := "Produced"
	switch {
	case r.Present:
		verb = "Already produced"
	case r.Repeated:
		verb = "Wrote a copy of"
	case len(p.Replaces) > 0:
		verb = "Issued replacements as"
	}
	fmt.Fprintf(b, "%s %s: %s (%s), %s to %s.\n", verb, p.Volume(),
		english.Plural(int(p.DocumentCount()), "document", ""), english.Plural(int(p.Pages), "page", ""), p.BegBates, p.EndBates)
	labels := map[record.Outcome]string{
		record.Produced: "as images", record.Native: "in native form", record.Redacted: "redacted", record.Withheld: "withheld",
		record.Unnamed: "not on the list", record.Failed: "could not go out as asked",
	}
	for _, outcome := range record.Outcomes() {
		if count := p.Counts[outcome]; count > 0 {
			fmt.Fprintf(b, "%8d %s\n", count, labels[outcome])
		}
	}
	if len(r.FieldsNotAsked) > 0 {
		fmt.Fprintf(b, "Fields left out because they tell of other documents; --add-fields adds them: %s\n", strings.Join(r.FieldsNotAsked, ","))
	}
	if len(r.FieldsNotServed) > 0 {
		fmt.Fprintf(b, "Fields left out because they are for your own review: %s\n", strings.Join(r.FieldsNotServed, ","))
	}
	fmt.Fprintf(b, "To serve: %s, with the load file %s\n", evidence.Printable(filepath.Clean(out)), p.LoadFile())
	fmt.Fprintf(b, "To keep:  %s and %s\n", evidence.Printable(r.PrivilegeLog), evidence.Printable(r.CrossReference))
}
