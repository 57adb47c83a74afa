package production

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"custody/shared/evidence"
)

// A Summary accounts for every selected document.
type Summary struct {
	Documents, Pages, Boxes int
	// First and Last are the Bates numbers written.
	First, Last string
	// Continued is the first new number, if earlier runs had taken Production.Start.
	Continued string

	// These are the documents that were selected and are not in the output.
	Held, Failed, Waiting, Refused []Omission
	// Lacking is set if any failed for want of an outside program.
	Lacking bool
	// Unsearched are the items in which a hit may have been missed.
	Unsearched []Omission
}

// An Omission is an item and why it was left out.
type Omission struct {
	Item      evidence.ItemID
	Path, Why string
}

func omit(item *evidence.Record, why string) Omission {
	return Omission{item.ItemID, item.Collection + "/" + item.Path, why}
}

// WriteSummary says what Write did. Paths are redacted, as this may end up in a log.
func (p *Production) WriteSummary(w io.Writer, dir string) error {
	var b strings.Builder
	s := &p.summary
	if s.Documents > 0 {
		fmt.Fprintf(&b, "Redacted %s (%s, %s) into %s: %s to %s.\n",
			english.Plural(s.Documents, "document", ""), english.Plural(s.Pages, "page", ""), english.Plural(s.Boxes, "box", ""), dir, s.First, s.Last)
	} else if len(s.Held)+len(s.Failed)+len(s.Waiting)+len(s.Refused) == 0 {
		b.WriteString("No rule hits any document.\n")
	} else {
		b.WriteString("No document was published.\n")
	}
	if s.Continued != "" {
		fmt.Fprintf(&b, "New numbers begin at %s, after those that this matter has already used.\n", s.Continued)
	}
	list := func(count int, omissions []Omission, title, advice string) {
		if count > 0 {
			fmt.Fprintf(&b, "\n%s %s%s\n", english.Plural(count, "document", ""), title, advice)
		}
		for _, o := range omissions {
			fmt.Fprintf(&b, "  %s  %s\n    %s\n", o.Item, evidence.Printable(p.Rules.Redact(o.Path)), evidence.Printable(o.Why))
		}
		if count > len(omissions) {
			fmt.Fprintf(&b, "  and %d more, which %s lists\n", count-len(omissions), omittedFile)
		}
	}
	list(len(s.Held), s.Held, "held for review", "; run `custody review`, and then this command again:")
	list(len(s.Failed), s.Failed, "failed, with nothing published", "; the same command tries again:")
	list(len(s.Waiting), s.Waiting, "not finished", "; see `custody status`, and then run this command again:")
	list(len(s.Refused), s.Refused, "cannot be redacted", ":")
	const examples = 20
	list(len(s.Unsearched), s.Unsearched[:min(examples, len(s.Unsearched))], "could not be searched in full, and may hold hits", ":")
	_, err := io.WriteString(w, b.String())
	return err
}
