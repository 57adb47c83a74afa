package reconcile

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"custody/shared/evidence"
)

// WriteJSON writes the report as one indented object.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// Summary says in one line where the matter stands.
func (r *Report) Summary() string {
	items := fmt.Sprintf("%s from %s (%s)", plural(r.Total.Items, "item", "items"), plural(r.Total.Roots, "file", "files"), size(r.Total.RootBytes))
	switch {
	case r.State == Problem && r.Finished:
		return "Custody problem: " + items + ", with problems that need an operator."
	case r.State == Problem:
		return "Custody problem: " + items + ", unfinished, with problems that need an operator."
	case r.State == Working:
		open := r.Total.Status[evidence.Pending] + r.Total.Status[evidence.Hashed]
		return fmt.Sprintf("Still working, unfinished: %s, %s without an outcome yet.", items, humanize.Comma(open))
	case r.State == Waiting:
		return "Waiting for a hash list or `custody close`, unfinished: " + items + "."
	case r.State == InReview:
		return "Held for review, unfinished: " + items + "."
	case len(r.Collections) == 0:
		return "Nothing has been uploaded to this matter."
	}
	summary := "Done and balanced: " + items + ", all accounted for."
	// Neither is a problem, but whoever reads only this line must not miss them.
	var writtenOff int64
	for _, c := range r.Collections {
		writtenOff += c.WrittenOff.Count
	}
	if writtenOff > 0 {
		summary += " " + plural(writtenOff, "is written off.", "are written off.")
	}
	if n := r.Total.Exception[evidence.Unreadable]; n > 0 {
		summary += " " + plural(n, "is unreadable.", "are unreadable.")
	}
	return summary
}

// WriteText writes the report for a person.
func (r *Report) WriteText(w io.Writer) error {
	var p page
	p.line("%s", r.Summary())
	if n := r.Total.Unlogged; n > 0 {
		p.line("%s no event yet, and so no row in this export.", plural(n, "item has", "items have"))
	}
	for _, c := range r.Collections {
		p.collection(c)
	}
	for _, name := range sortedKeys(r.Other) {
		class := r.Other[name]
		p.line("")
		p.line("Class %q: %s", name, plural(class.Rows, "row", "rows"))
		p.work(&class.Work)
		p.list("Dead letters", class.Dead)
		p.list("Written off", class.WrittenOff)
	}
	if r.Imbalances.Count+r.Messages.Count+r.MessagesWrittenOff.Count > 0 {
		p.line("")
		p.line("The matter as a whole")
		p.list("Not in balance", r.Imbalances)
		p.list("Unreadable messages", r.Messages)
		p.list("Unreadable messages, written off", r.MessagesWrittenOff)
	}
	p.bullets("Problems", r.Problems)
	p.bullets("What to do next", r.Next)
	_, err := io.WriteString(w, p.String())
	return err
}

type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(evidence.Printable(fmt.Sprintf(format, args...)))
	p.WriteByte('\n')
}

func (p *page) row(label, text string) {
	if text != "" {
		p.line("  %-12s%s", label, text)
	}
}

func (p *page) bullets(title string, lines []string) {
	if len(lines) > 0 {
		p.line("")
		p.line("%s", title)
	}
	for _, line := range lines {
		p.line("  - %s", line)
	}
}

func (p *page) collection(c *Collection) {
	intake := "open"
	if c.Closed {
		intake = "closed"
	}
	if c.Halted != "" {
		intake += ", halted"
	}
	p.line("")
	p.line("Collection %q (%s): %s", c.Name, intake, c.State)
	p.row("Items", fmt.Sprintf("%s: %s (%s) and %s found inside them (%s)", humanize.Comma(c.Items),
		plural(c.Roots, "file", "files"), size(c.RootBytes), humanize.Comma(c.Items-c.Roots), size(c.Bytes-c.RootBytes)))
	p.row("Status", tally(c.Status))
	p.row("Exceptions", tally(c.Exception))
	p.row("Integrity", tally(c.Integrity))
	p.work(&c.Work)
	stored := fmt.Sprintf("%s of files and lists, %s on the record", plural(c.Store.Objects, "upload", "uploads"), humanize.Comma(c.Store.WithRow))
	if n := c.Store.FolderMarkers; n > 0 {
		stored += ", " + plural(n, "folder marker", "folder markers")
	}
	if n := c.Store.Lost; n > 0 {
		stored += "; " + humanize.Comma(n) + " lost"
	}
	p.row("Stored", stored)
	if c.Parents.Count > 0 {
		p.row("Children", fmt.Sprintf("%s listed by %s, %s on the record",
			humanize.Comma(c.Parents.Listed), plural(c.Parents.Count, "parent", "parents"), humanize.Comma(c.Parents.Found)))
	}
	for _, list := range c.HashLists {
		p.hashList(list)
	}
	p.list("Quarantined", c.Quarantined)
	p.list("Missing", c.Missing)
	p.list("Dead letters", c.DeadLetters)
	p.list("Written off", c.WrittenOff)
	p.list("On no hash list", c.Unlisted)
	p.list("Still to be registered", c.Arriving)
}

func (p *page) work(w *Work) {
	p.row("Open", tally(map[string]int64{
		"queued or in progress": w.Active, "waiting for a hash list": w.AwaitingList,
		"held by the halt": w.Halted, "held by a freeze": w.Frozen, "held for review": w.InReview,
	}))
}

func (p *page) hashList(list HashList) {
	text := fmt.Sprintf("%s: %s, %s applied", list.Name, plural(list.Entries, "entry", "entries"), humanize.Comma(list.Applied))
	if list.Absent > 0 {
		text += fmt.Sprintf(" (%s to a file not then uploaded)", humanize.Comma(list.Absent))
	}
	label := "Hash list"
	if list.Own {
		label, text = "Transfer", "Custody's own list of "+plural(list.Entries, "file", "files")+", which guards the upload only"
	}
	if !list.Settled {
		text += "; not settled yet"
	}
	if list.WrittenOff != "" {
		text += "; written off: " + list.WrittenOff
	}
	if list.troubled() {
		text += " (id " + string(list.ID) + ")"
	}
	p.row(label, text)
	rest := list.ProblemLines
	for _, problem := range list.Problems {
		rest -= 1 + max(0, problem.Through-problem.Line)
		switch {
		case problem.Line == 0:
			p.line("    the whole list: %s", problem.Reason)
		case problem.Through > problem.Line:
			p.line("    lines %d to %d: %s", problem.Line, problem.Through, problem.Reason)
		default:
			p.line("    line %d: %s", problem.Line, problem.Reason)
		}
	}
	if rest > 0 {
		p.line("    and %s", plural(rest, "more line", "more lines"))
	}
}

func (p *page) list(title string, list List) {
	if list.Count == 0 {
		return
	}
	p.line("  %s: %s", title, humanize.Comma(list.Count))
	for _, entry := range list.First {
		var parts []string
		if entry.Path != "" {
			parts = append(parts, entry.Collection+"/"+entry.Path)
		}
		if entry.ID != "" {
			parts = append(parts, "(id "+string(entry.ID)+")")
		}
		p.line("    %s", strings.Join(parts, " "))
		if entry.Detail != "" {
			p.line("      %s", entry.Detail)
		}
	}
	if rest := list.Count - int64(len(list.First)); rest > 0 {
		p.line("    and %s more", humanize.Comma(rest))
	}
}

func tally[K ~string](counts map[K]int64) string {
	var parts []string
	for _, name := range sortedKeys(counts) {
		if counts[name] > 0 {
			parts = append(parts, humanize.Comma(counts[name])+" "+string(name))
		}
	}
	return strings.Join(parts, ", ")
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

func plural(n int64, one, many string) string { return english.Plural(int(n), one, many) }
