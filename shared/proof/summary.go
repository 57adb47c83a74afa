package proof

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"custody/shared/audit/reconcile"
	"custody/shared/evidence"
	"custody/shared/proof/census"
)

// WriteSummary tells counsel what the proof in dir will show, before they serve it.
func (r *Result) WriteSummary(w io.Writer, dir string) error {
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(evidence.Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	list := func(counts map[census.Disposition]int64) {
		for _, d := range census.Dispositions() {
			if counts[d] > 0 {
				line("  %9s  %s", humanize.Comma(counts[d]), d.Meaning())
			}
		}
	}
	line("Wrote proof %d of this matter to %s. It accounts for %s:", r.Header.Number(), dir, english.Plural(int(r.Header.Lines), "item", ""))
	list(r.Counts)
	if r.Header.Type == census.OpeningType {
		line("It reveals the path, size, digests and Message-ID of these:")
		list(r.Opened)
	} else {
		line("It shows each item's kind, integrity, disposition and place in the tree, and no name, digest or content.")
	}
	for _, name := range r.NotHeld {
		line("No item has %s.", name)
	}
	if r.Warnings.Count > 0 {
		line("Caution: a path or a digest may give away a withheld or redacted document, or confirm a guess at it. Read %s first, for %s:",
			census.OpenedFile, english.Plural(int(r.Warnings.Count), "line", ""))
	}
	for _, warning := range r.Warnings.First {
		line("  %s  %s %s", warning.Token, warning.Path, warning.Relation)
	}
	if more := r.Warnings.Count - int64(len(r.Warnings.First)); more > 0 {
		line("  and %s more", humanize.Comma(more))
	}
	if state := reconcile.State(r.Header.Reconciliation); state != reconcile.Done && state != reconcile.InReview {
		line("Caution: the matter's state is %q, and the proof says so; see custody status.", state)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
