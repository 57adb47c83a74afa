package check

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"custody/shared/evidence"
	"custody/shared/proof/census"
)

// A Statement says in plain words what a proof shows, for a reader who is not a technician.
type Statement struct {
	Failed  bool
	Verdict string
	// Cautions are what a reader should ask about, although the proof is sound.
	Cautions []string
	Sections []Section
}

// A Section has its parts in the order in which they are shown.
type Section struct {
	Title      string
	Paragraphs []string
	Counts     []Count
	Entries    []Entry
	Points     []string
}

// A Count is a row of a table of figures.
type Count struct {
	Label  string
	Number string
	// Note is a word of the census, or some of its tokens, by which to find the lines.
	Note  string
	Total bool
}

// An Entry describes one thing by a few named values.
type Entry struct {
	Title  string
	Fields []Field
}

// A Field is one named value of an Entry.
type Field struct{ Name, Value string }

// plural takes the words for one and for any other number, verb included where it differs.
func plural(n int64, one, other string) string {
	if n == 1 {
		return "1 " + one
	}
	return humanize.Comma(n) + " " + other
}

func appendCount(counts []Count, label string, n int64, note string) []Count {
	if n == 0 {
		return counts
	}
	return append(counts, Count{Label: label, Number: humanize.Comma(n), Note: note})
}

func total(label string, n int64) Count {
	return Count{Label: label, Number: humanize.Comma(n), Total: true}
}

func describe(h *census.Header) string {
	what := string(h.Type)
	if h.Type == census.ProductionType {
		what += " " + h.Volume
	}
	return fmt.Sprintf("%s of %s", what, h.Time.UTC().Format("2 January 2006, 15:04 UTC"))
}

// Statement words the result. A proof that failed gets no figures, since none can be relied on.
func (r *Result) Statement() *Statement {
	if r.Problems > 0 {
		problems := Section{Title: "What is wrong", Points: r.FirstProblems}
		if more := r.Problems - int64(len(r.FirstProblems)); more > 0 {
			problems.Paragraphs = []string{fmt.Sprintf("The first are named here, and %s more are not.", humanize.Comma(more))}
		}
		verdict := fmt.Sprintf("Verification FAILED: %s.", plural(r.Problems, "problem", "problems"))
		return &Statement{Failed: true, Verdict: verdict, Sections: []Section{problems}}
	}
	s := &Statement{
		Verdict: fmt.Sprintf("Verified: this %s is as it was signed, and accounts for %s.",
			describe(&r.Header), plural(r.Header.Lines, "item", "items")),
		Cautions: r.cautions(),
		Sections: []Section{r.received(), r.dispositions()},
	}
	if r.Production != nil {
		s.Sections = append(s.Sections, r.Production.section(r.Since != nil))
	}
	if r.Chain != nil {
		s.Sections = append(s.Sections, r.Chain.section())
	}
	if r.Since != nil {
		s.Sections = append(s.Sections, r.Since.section())
	}
	if r.Header.Type == census.OpeningType {
		s.Sections = append(s.Sections, r.openedSection())
	}
	s.Sections = append(s.Sections, limits(), r.identity())
	return s
}

func (r *Result) cautions() []string {
	var cautions []string
	add := func(format string, args ...any) { cautions = append(cautions, fmt.Sprintf(format, args...)) }
	switch r.Header.Reconciliation {
	case "done", "review":
	case "working", "waiting":
		add("The producer had not finished receiving and processing, so more items may follow.")
	default:
		add("The producer's own check showed an unresolved problem at the time, such as a file that is missing, altered or not accounted for.")
	}
	if n := r.Received[evidence.Mismatch]; n > 0 {
		add("%s from the collector's hash list.", plural(n, "received file differs", "received files differ"))
	}
	if n := r.Dispositions[census.Missing]; n > 0 {
		add("%s never received.", plural(n, "expected file was", "expected files were"))
	}
	if p := r.Production; p != nil {
		for _, file := range p.FirstChanged {
			add("The native %s may have been swapped: its line, %s, commits to another record than it did in the earlier proof.",
				file.Path, file.Token)
		}
		if more := p.Changed - int64(len(p.FirstChanged)); more > 0 {
			add("So may %s. --changes lists every line that has another record.", plural(more, "more native", "more natives"))
		}
	}
	if r.Since != nil && r.Since.Replaced.Count > 0 {
		add("%s another record than in the earlier proof (%s). A corrected upload does that, and so would a substitution. "+
			"Ask for those lines to be opened, and verify the opening with --since the earlier proof, which forces the first record "+
			"into the open. Against this proof alone, a false opening would pass.",
			plural(r.Since.Replaced.Count, "item has", "items have"), r.Since.Replaced.tokens())
	}
	if r.Header.Type == census.OpeningType && r.Since == nil {
		add("This opening was not set against the proof from which its lines were picked. Give that proof to --since.")
	}
	if r.Sidecars.Count > 0 {
		add("%s", strings.TrimSpace(strings.TrimPrefix(r.Sidecars.Note(), "Note:")))
	}
	return cautions
}

var integrities = []struct {
	integrity evidence.Integrity
	label     string
}{
	{evidence.Matched, "Matched the collector's hash list"},
	{evidence.Mismatch, "Differed from the collector's hash list"},
	{evidence.Unlisted, "Not on the collector's hash list"},
	{evidence.Unverified, "Came with no list from the collector"},
	{"", "Not yet set against a list"},
}

func integrityLabel(integrity evidence.Integrity) string {
	for _, entry := range integrities {
		if entry.integrity == integrity {
			return entry.label
		}
	}
	return string(integrity)
}

func (r *Result) received() Section {
	s := Section{Title: "What was received"}
	var files int64
	for _, entry := range integrities {
		files += r.Received[entry.integrity]
		s.Counts = appendCount(s.Counts, entry.label, r.Received[entry.integrity], string(entry.integrity))
	}
	s.Counts = append(s.Counts, total("Files received", files))
	s.Paragraphs = []string{fmt.Sprintf("The producer received %s, and found %s inside, such as mail in a mailbox and attachments.",
		plural(files, "file", "files"), plural(r.Found, "more item", "more items"))}
	return s
}

func (r *Result) dispositions() Section {
	s := Section{Title: "What became of each item"}
	s.Paragraphs = []string{"Each item is counted exactly once."}
	if r.Parents > 0 {
		s.Paragraphs[0] += fmt.Sprintf(" For %s, the contents add up.", plural(r.Parents, "item that holds others", "items that hold others"))
	}
	for _, d := range census.Dispositions() {
		s.Counts = appendCount(s.Counts, d.Meaning(), r.Dispositions[d], string(d))
	}
	s.Counts = append(s.Counts, total("All items", r.Header.Lines))
	return s
}

// natives claims no more for each native than was checked.
func (p *Production) natives(compared bool) (sentences []string) {
	add := func(n int64, format string) {
		if n > 0 {
			sentences = append(sentences, fmt.Sprintf(format, plural(n, "native file has", "native files have")))
		}
	}
	if !compared {
		add(p.Natives, "%s the digest that this proof commits to. To check that against the receipt, give the receipt to --since.")
		return sentences
	}
	add(p.Unchanged, "%s the digest that the earlier proof had already committed to.")
	add(p.Changed, "%s a record that differs from the earlier proof's, and so may not be what was first received.")
	add(p.Natives-p.Unchanged-p.Changed, "%s come since the earlier proof, so only this proof vouches for the digest.")
	return sentences
}

func (p *Production) section(compared bool) Section {
	s := Section{Title: "This production"}
	s.Paragraphs = []string{fmt.Sprintf("Each of its %s is the one that was signed for, under its Bates number if it has one. "+
		"None is absent, and none has been added.", plural(p.Files, "file", "files"))}
	s.Paragraphs = append(s.Paragraphs, p.natives(compared)...)
	if p.Elsewhere > 0 {
		s.Paragraphs = append(s.Paragraphs, fmt.Sprintf("%s counted as produced but not here, and should be in another production.",
			plural(p.Elsewhere, "further item is", "further items are")))
	}
	var documents int64
	for _, d := range []census.Disposition{census.Produced, census.Redacted, census.Withheld, ""} {
		label := d.Meaning()
		if d == "" {
			label = "Other placeholder pages"
		}
		documents += p.Documents[d]
		s.Counts = appendCount(s.Counts, label, p.Documents[d], "")
	}
	s.Counts = append(s.Counts, total("Documents", documents))
	return s
}

func (c *Chain) section() Section {
	s := Section{Title: "Where " + c.File.BegBates + " came from"}
	for i, line := range c.Lines {
		entry := Entry{Title: "A received file"}
		if i > 0 {
			entry.Title = "Found inside it, one of " + plural(c.Lines[i-1].Children, "item", "items")
		}
		entry.Fields = []Field{{"Line", string(line.Token)}, {"Kind", kindOf(line)}, {"Disposition", line.Disposition.Meaning()}}
		if i == 0 {
			entry.Fields = append(entry.Fields, Field{"On receipt", integrityLabel(line.Integrity)})
		}
		s.Entries = append(s.Entries, entry)
	}
	served := Entry{Title: "Served as " + c.File.BegBates}
	if c.File.EndBates != c.File.BegBates {
		served.Title += " to " + c.File.EndBates
	}
	served.Fields = []Field{{"File", c.File.Path}, {"SHA-256", string(c.File.SHA256)}}
	if c.File.Native != nil {
		served.Fields = append(served.Fields, Field{"Native", "It has the digest that its line commits to."})
	}
	if c.InEarlier {
		served.Fields = append(served.Fields, Field{"Earlier proof", "It had already committed to this very item."})
	} else if c.Changed {
		served.Fields = append(served.Fields, Field{"Earlier proof", "It committed to another record for this line."})
	}
	s.Entries = append(s.Entries, served)
	return s
}

func (s *Sample) tokens() string {
	names := make([]string, len(s.First))
	for i, token := range s.First {
		names[i] = string(token)
	}
	if s.Count > int64(len(names)) {
		names = append(names, "...")
	}
	return strings.Join(names, " ")
}

func (c *Comparison) section() Section {
	s := Section{Title: "Since the " + describe(&c.Earlier)}
	s.Paragraphs = []string{fmt.Sprintf("Every item of that proof, %s in all, is still accounted for. %s new.",
		humanize.Comma(c.Earlier.Lines), plural(c.New, "item is", "items are"))}
	if len(c.Moved) == 0 {
		s.Paragraphs[0] += " No disposition has changed."
	}
	for _, from := range census.Dispositions() {
		for _, to := range census.Dispositions() {
			if moved := c.Moved[Move{From: from, To: to}]; moved != nil {
				label := fmt.Sprintf("From %q to %q", from.Meaning(), to.Meaning())
				s.Counts = appendCount(s.Counts, label, moved.Count, moved.tokens())
			}
		}
	}
	s.Counts = appendCount(s.Counts, "Another result against the hash list", c.Rejudged.Count, c.Rejudged.tokens())
	s.Counts = appendCount(s.Counts, "Another record", c.Replaced.Count, c.Replaced.tokens())
	return s
}

func (r *Result) openedSection() Section {
	s := Section{Title: "Opened lines"}
	s.Paragraphs = []string{fmt.Sprintf("%s opened, each to the very record that its line commits to.",
		plural(r.Opened, "line is", "lines are"))}
	if r.Opened > int64(len(r.FirstOpened)) {
		s.Paragraphs[0] += fmt.Sprintf(" The first %d are shown here, and %s has them all.", len(r.FirstOpened), census.OpenedFile)
	}
	for _, opened := range r.FirstOpened {
		entry := Entry{Title: string(opened.Token), Fields: []Field{
			{"Disposition", opened.Disposition.Meaning()},
			{"Path", opened.Record.Collection + "/" + opened.Record.Path},
		}}
		if opened.Record.SHA256 != "" {
			entry.Fields = append(entry.Fields, Field{"Bytes", humanize.Comma(opened.Record.Size)}, Field{"SHA-256", string(opened.Record.SHA256)})
		}
		if opened.Record.MessageID != "" {
			entry.Fields = append(entry.Fields, Field{"Message-ID", opened.Record.MessageID})
		}
		for _, earlier := range opened.Earlier {
			then := fmt.Sprintf("%s/%s, with SHA-256 %q", earlier.Collection, earlier.Path, earlier.SHA256)
			entry.Fields = append(entry.Fields, Field{"Earlier proof", then})
		}
		s.Entries = append(s.Entries, entry)
	}
	for _, name := range r.NotHeld {
		s.Points = append(s.Points, fmt.Sprintf("No opened line has %s. That does not prove that the producer lacks it.", name))
	}
	return s
}

func limits() Section {
	return Section{Title: "What this does not prove", Points: []string{
		"That everything was collected. It accounts only for what the producer's record says was received or expected.",
		"That the culling or the review was honest. It puts each decision on record, so that any can be questioned and none denied.",
		"That an image or a text file is a true picture of its source. Only a native is tied to the received bytes.",
		"That the list was true when it was first signed. A neutral expert who may see the producer's export can check that.",
		"When it was made, or by whom. The time is the producer's own, and the key must have reached you apart from this proof.",
	}}
}

func (r *Result) identity() Section {
	entry := Entry{Fields: []Field{
		{"Proof", fmt.Sprintf("number %d of this matter", r.Header.Number())},
		{"SHA-256", string(r.Digest)},
		{"Key", r.Key},
	}}
	const terms = "A digest, such as a SHA-256, is a fingerprint that changes with any change to a file. " +
		"A hash list gives the digests that the collector took."
	return Section{Title: "What was checked", Paragraphs: []string{terms}, Entries: []Entry{entry}}
}
