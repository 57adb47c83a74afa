package reconcile

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// WriteJSON writes the report as one indented object.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r.inOwnWording())
}

// Summary says in one line where the matter stands.
func (r *Report) Summary() string {
	total := r.Total
	files := total.Received
	if r.isFormat1() {
		files = total.Roots
	}
	items := fmt.Sprintf("%s from %s (%s)", plural(total.Items, "item", "items"), plural(files, "file", "files"), size(total.RootBytes))
	switch {
	case r.State == Problem && r.Finished:
		return "Custody problem: " + items + ", with problems that need an operator."
	case r.State == Problem:
		return "Custody problem: " + items + ", unfinished, with problems that need an operator."
	case r.State == Working:
		open := r.Total.Status[evidence.Pending] + r.Total.Status[evidence.Hashed]
		return fmt.Sprintf("Still working, unfinished: %s, %s without an outcome yet.", items, humanize.Comma(open))
	case r.State == Waiting && slices.ContainsFunc(r.Collections, (*Collection).uploading):
		return "Waiting for an upload that is still running or was interrupted, unfinished: " + items + "."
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
	if n := total.Withdrawn; n > 0 {
		summary += " " + plural(n, "is withdrawn.", "are withdrawn.")
	}
	for _, c := range r.Collections {
		if len(c.Uploads) > 0 && c.WithdrawnFor == "" {
			summary += fmt.Sprintf(" An upload to %q never finished, and the rest of it is written off.", c.Name)
		}
	}
	return summary
}

func (c *Collection) uploading() bool {
	return c.WithdrawnFor == "" && slices.ContainsFunc(c.Uploads, Upload.open)
}

// WriteText writes the whole report for a person. An export holds this text.
func (r *Report) WriteText(w io.Writer) error {
	return r.inOwnWording().write(w, &page{format1: r.isFormat1()})
}

// WriteBrief is WriteText in an analyst's words, without the internal counts that balance.
func (r *Report) WriteBrief(w io.Writer) error { return r.write(w, &page{brief: true}) }

func (r *Report) write(w io.Writer, p *page) error {
	p.line("%s", r.Summary())
	if n := r.Total.Unlogged; n > 0 {
		p.line("%s no event yet, and so no row in this export.", plural(n, "item has", "items have"))
	}
	for _, c := range r.Collections {
		p.collection(c)
	}
	p.milestones(r.Other)
	for _, name := range sortedKeys(r.Other) {
		class := r.Other[name]
		if p.brief && class.settled() {
			continue
		}
		p.line("")
		if p.format1 {
			p.line("Class %q: %s", name, plural(class.Rows, "row", "rows"))
		} else {
			p.line("On the record: %s", countRows(name, class.Rows))
		}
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
	p.mismatches(r.Mismatches)
	p.pairs(r.Pairs)
	p.corrections(r.Corrections)
	p.bullets("Problems", r.Problems)
	p.advice(r.Next)
	_, err := io.WriteString(w, p.String())
	return err
}

type page struct {
	strings.Builder
	format1, brief bool
}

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
	if c.WithdrawnFor != "" {
		intake = "withdrawn"
	}
	p.line("")
	p.line("Collection %q (%s): %s", c.Name, intake, c.State)
	p.row("Withdrawn", c.WithdrawnFor)
	items := fmt.Sprintf("%s: %s received (%s) and %s found inside them (%s)", humanize.Comma(c.Items),
		plural(c.Received, "file", "files"), size(c.RootBytes), humanize.Comma(c.Items-c.Roots), size(c.Bytes-c.RootBytes))
	if n := c.Roots - c.Received; n > 0 {
		items += fmt.Sprintf(", and %s not received", humanize.Comma(n))
	}
	if p.format1 {
		items = format1Items(c)
	}
	p.row("Items", items)
	if n := c.NoCustodian; n > 0 {
		p.row("Custodian", plural(n, "file has", "files have")+" none; custody assign gives one")
	}
	if n := c.Retired; n > 0 {
		p.row("Retired", plural(n, "item", "items")+" superseded, since a parent that was read again holds no such thing")
	}
	if p.brief {
		p.outcomes(c)
	} else {
		p.row("Status", countsByName(c.Status))
		p.row("Exceptions", countsByName(c.Exception))
		p.row("Integrity", countsByName(c.Integrity))
	}
	p.work(&c.Work)
	if p.format1 {
		p.row("Stored", format1Store(c.Store))
	} else if !p.brief || !c.Store.balances() {
		p.row("Storage", describeStore(c.Store))
	}
	for _, upload := range c.Uploads {
		text := "not finished: " + upload.Source
		if upload.WrittenOff != "" {
			text += "; the rest is written off: " + upload.WrittenOff
		}
		p.row("Upload", text)
	}
	if c.Parents.Count > 0 && (!p.brief || c.Imbalances > 0 && c.Parents.Listed != c.Parents.Found) {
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
	p.row("Open", countsByName(map[string]int64{
		"queued or in progress": w.Active, "waiting for a hash list": w.AwaitingList, "waiting for the rest of a set": w.AwaitingClose,
		"held by the halt": w.Halted, "held by a freeze": w.Frozen, "held for review": w.InReview,
	}))
}

func describeStore(s Store) string {
	text := "everything stored is on the record"
	if n := s.Objects - s.WithRow - s.FolderMarkers; n > 0 {
		text = plural(n, "stored file is", "stored files are") + " not on the record yet"
	}
	if s.Lost > 0 {
		text = plural(s.Lost, "stored file is", "stored files are") + " lost; otherwise " + text
	}
	if n := s.FolderMarkers; n > 0 {
		text += ", apart from " + plural(n, "folder marker", "folder markers")
	}
	return text
}

// countRows counts the rows of a class that another package defines, in an operator's words.
func countRows(class ledger.Class, n int64) string {
	switch class {
	case deliveryClass:
		return plural(n, "delivery", "deliveries")
	case "redaction":
		return plural(n, "document sent for redaction", "documents sent for redaction")
	case "imaging":
		return plural(n, "document drawn for production", "documents drawn for production")
	case "bates":
		return plural(n, "series of Bates numbers", "series of Bates numbers")
	case productionClass:
		return plural(n, "production", "productions")
	case proofClass:
		return plural(n, "proof or receipt", "proofs or receipts")
	}
	return plural(n, string(class)+" record", string(class)+" records")
}

func (p *page) hashList(list HashList) {
	label := "Hash list"
	text := fmt.Sprintf("%s: %s", list.Name, plural(list.Entries, "entry", "entries"))
	switch {
	case p.format1:
		label, text = format1HashList(list)
	case list.Own && list.Settled && list.ProblemLines == 0 && !list.Lost:
		// Custody's own list of an upload is news only when something is wrong with it.
		return
	case list.Own:
		label, text = "Upload", "Custody's own record of it, "+list.Name
	case list.Withdrawn != "":
		p.row(label, text+"; withdrawn: "+list.Withdrawn)
		return
	case list.Applied < list.Entries:
		text += ", " + humanize.Comma(list.Applied) + " of them in use"
	}
	if list.Streams > 0 {
		text += "; " + plural(list.Streams, "NTFS stream was", "NTFS streams were") + " listed and not collected"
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

// section writes a title, and the first few entries with write.
func section[T any](p *page, title string, entries Bounded[T], write func(T)) {
	if entries.Count == 0 {
		return
	}
	p.line("")
	p.line("%s: %s", title, humanize.Comma(entries.Count))
	shown := entries.First[:min(len(entries.First), named)]
	for _, entry := range shown {
		write(entry)
	}
	switch rest := entries.Count - int64(len(shown)); {
	case entries.Omitted() > 0:
		p.line("  and %s more; custody status --json lists only the first %s, and the rest are in an export's log",
			humanize.Comma(rest), humanize.Comma(int64(len(entries.First))))
	case rest > 0:
		p.line("  and %s more; custody status --json lists them", humanize.Comma(rest))
	}
}

func (p *page) mismatches(all Bounded[Mismatch]) {
	section(p, "Digests that differed", all, func(m Mismatch) {
		p.line("  %s", fileName(m.Collection, m.Path))
		if m.Expected != "" {
			p.line("    expected %s %s (%s)", m.Algorithm, m.Expected, m.ExpectedBy)
		}
		p.line("    found    %s %s", m.Algorithm, m.Found)
		p.line("    %s", m.Outcome)
		if m.Decision.Actor != "" {
			p.decision(m.Decision)
		}
	})
}

func (p *page) pairs(all Bounded[Pair]) {
	section(p, "Missing files that probably came under another name", all, func(pair Pair) {
		p.line("  %s is missing, and %s is on no hash list", fileName(pair.Collection, pair.Missing), fileName(pair.Collection, pair.Unlisted))
		p.line("    both have the digest %s", pair.Digest)
	})
}

func (p *page) corrections(all Bounded[Correction]) {
	section(p, "Corrections", all, func(c Correction) {
		if c.Unfinished {
			p.line("  Not finished: %s", c.What)
		} else {
			p.line("  %s", c.What)
		}
		p.decision(c.Decision)
	})
}

func (p *page) decision(d ledger.Decision) {
	p.line("    %s, %s: %s", d.Time.UTC().Format("2006-01-02 15:04 MST"), d.Actor, d.Reason)
}

// advice gives each command a line of its own, from which it can be copied.
func (p *page) advice(next []string) {
	if len(next) > 0 {
		p.line("")
		p.line("What to do next")
	}
	for _, advice := range next {
		sentence, command, hasCommand := strings.Cut(advice, adviceSeparator)
		if !hasCommand {
			p.line("  - %s", advice)
			continue
		}
		p.line("  - %s:", sentence)
		p.line("      custody %s", command)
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

func countsByName[K ~string](counts map[K]int64) string {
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
