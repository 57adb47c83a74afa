package production

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"custody/shared/evidence"
)

// omitted is why an item is not in a Redaction's output, as not-redacted.csv says it.
type omitted string

const (
	held       omitted = "held for review"
	failed     omitted = "failed"
	waiting    omitted = "not finished"
	refused    omitted = "cannot be redacted"
	unsearched omitted = "not searched in full"
	leftBehind omitted = "attachment not named"
)

// A Summary accounts for every document that a Redaction selected.
type Summary struct {
	Documents, Pages, Boxes int
	// First and Last are the Bates numbers written.
	First, Last string
	// Continued is the first new number, if earlier runs had taken Redaction.Start.
	Continued string
	// Rules counts the boxes of the documents that were written or are held.
	Rules RuleCounts

	// Each list below has only the first few. These were selected and are not in the output.
	Held, Failed, Waiting, Refused []Omission
	// Unsearched may hold a hit that was missed. LeftBehind is inside a named document, and was not named.
	Unsearched, LeftBehind []Omission
	counts                 map[omitted]int
	// Lacking is set if any failed for want of an outside program.
	Lacking bool
	// Incomplete is set if a document failed or is not finished, or one that was named cannot be redacted.
	Incomplete bool
}

// An Omission is an item and why it was left out.
type Omission struct {
	// Name is the control number that was given, or else the item's id.
	Name, Path, Why string
}

func (c *candidate) name() string { return cmp.Or(c.Name, string(c.Item.ItemID)) }
func (c *candidate) path() string { return c.Item.Collection + "/" + c.Item.Path }

func (s *Summary) listOf(why omitted) *[]Omission {
	return map[omitted]*[]Omission{
		held: &s.Held, failed: &s.Failed, waiting: &s.Waiting, refused: &s.Refused, unsearched: &s.Unsearched, leftBehind: &s.LeftBehind,
	}[why]
}

func (s *Summary) omit(c *candidate, named bool) {
	examples := 200
	if c.Omitted == unsearched || c.Omitted == leftBehind {
		examples = 20
	}
	s.counts[c.Omitted]++
	if list := s.listOf(c.Omitted); len(*list) < examples {
		*list = append(*list, Omission{Name: c.name(), Path: c.path(), Why: c.Why})
	}
	s.Incomplete = s.Incomplete || c.Omitted == failed || c.Omitted == waiting || c.Omitted == refused && named
}

// WriteSummary says what Write did. Paths are redacted, as this may end up in a log.
func (r *Redaction) WriteSummary(w io.Writer, dir string) error {
	var b strings.Builder
	s := &r.summary
	switch {
	case s.Documents > 0:
		fmt.Fprintf(&b, "Redacted %s (%s, %s) into %s: %s to %s.\n", english.Plural(s.Documents, "document", ""),
			english.Plural(s.Pages, "page", ""), english.Plural(s.Boxes, "box", ""), dir, s.First, s.Last)
	case len(s.Held)+len(s.Failed)+len(s.Waiting)+len(s.Refused) == 0:
		b.WriteString("No rule hits any document.\n")
	default:
		b.WriteString("No document was published.\n")
	}
	if s.Continued != "" {
		fmt.Fprintf(&b, "New numbers begin at %s, after those that this matter has already used.\n", s.Continued)
	}
	s.Rules.write(&b)
	for _, group := range []struct {
		why   omitted
		title string
	}{
		{held, "held for review; run `custody review`, and then this command again"},
		{failed, "failed, with nothing published; the same command tries again"},
		{waiting, "not finished; see `custody status`, and then run this command again"},
		{refused, "cannot be redacted"},
		{leftBehind, "attached or embedded, and left out; name them too, or use `custody produce`, which keeps families whole"},
		{unsearched, "could not be searched in full, and may hold hits"},
	} {
		list := *s.listOf(group.why)
		if len(list) > 0 {
			fmt.Fprintf(&b, "\n%s %s:\n", english.Plural(s.counts[group.why], "document", ""), group.title)
		}
		for _, o := range list {
			fmt.Fprintf(&b, "  %s  %s\n    %s\n", o.Name, evidence.Printable(r.Rules.Redact(o.Path)), evidence.Printable(o.Why))
		}
		if more := s.counts[group.why] - len(list); more > 0 {
			fmt.Fprintf(&b, "  and %d more, which %s lists\n", more, omittedFile)
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}
