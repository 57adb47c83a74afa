package report

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"custody/shared/analysis/search"
	"custody/shared/analysis/search/query"
	"custody/shared/handover/cull"
	"custody/shared/handover/loadfile"
)

// What the hit report's folder holds.
const (
	HitsPage = "hits.html"
	// PrivateFolder has the tables that name documents. Nothing else in the report does.
	PrivateFolder = "private"
)

// wordsShown is how many of a pattern's words the page names. The table has more.
const wordsShown = 40

// Hits counts the hits of a list of terms, in memory that depends only on the number of
// terms and custodians.
type Hits struct {
	*search.List
	// All counts every document once. A custodian's tally has the documents of which it held a copy.
	All        *Tally
	custodians map[string]*Tally
	indexOf    map[string]int
	words      map[string]*wordCounts
	// reasons counts the unsearchable documents by their exception.
	reasons map[string]int64

	files                   *csvFiles
	documents, unsearchable *loadfile.Writer
}

// A Tally counts the hits in some documents.
type Tally struct {
	Custodian string
	// Searched includes Unsearchable. KeptUnread counts the members of the families that have
	// an unsearchable member and no hit.
	Searched, Unsearchable, KeptUnread int64
	// Any counts what matches any term, and Terms each term in the list's order.
	Any   Count
	Terms []Count
}

// A Count is one line of a hit report.
type Count struct {
	// Unique counts the Documents that match no other term.
	Documents, WithFamily, Unique int64
}

// NewHits returns a Hits that writes its files to dir, unless that is empty.
func NewHits(list *search.List, dir string) (*Hits, error) {
	h := &Hits{
		List: list, All: &Tally{Terms: make([]Count, len(list.Terms))}, files: &csvFiles{dir: dir},
		custodians: map[string]*Tally{}, indexOf: map[string]int{}, words: map[string]*wordCounts{}, reasons: map[string]int64{},
	}
	for i, term := range list.Terms {
		h.indexOf[term.Text] = i
		for _, pattern := range term.Patterns() {
			h.words[pattern] = &wordCounts{documents: map[string]int64{}}
		}
	}
	if dir != "" {
		h.files.err = os.Mkdir(filepath.Join(dir, PrivateFolder), 0o777)
	}
	h.documents = h.files.create(PrivateFolder+"/documents.csv", io.Discard,
		"ItemID", "ControlNumber", "Custodian", "Collection", "Path", "TermHits")
	h.unsearchable = h.files.create(PrivateFolder+"/unsearchable.csv", io.Discard,
		"ItemID", "ControlNumber", "Custodian", "Collection", "Path", "Exception")
	if h.files.err != nil {
		return nil, errors.Join(h.files.err, h.Close())
	}
	return h, nil
}

// Close releases the files. Only Finish completes them.
func (h *Hits) Close() error { return h.files.close() }

// Add counts one family, if it was searched.
func (h *Hits) Add(f *cull.Family) error {
	if !f.Searched {
		return nil
	}
	h.All.add(f, h.indexOf)
	custodians := f.Custodians
	if f.Members[0].Record.Custodian == "" {
		custodians = append([]string{""}, custodians...)
	}
	for _, name := range custodians {
		if h.custodians[name] == nil {
			h.custodians[name] = &Tally{Custodian: name, Terms: make([]Count, len(h.Terms))}
		}
		h.custodians[name].add(f, h.indexOf)
	}
	for m := range f.Rows() {
		h.list(m)
	}
	return h.files.err
}

func (h *Hits) list(m *cull.Member) {
	r := m.Record
	var number string
	if m.Fate == cull.Earlier {
		number = m.Number
	}
	if len(m.TermHits) > 0 {
		h.files.write(h.documents, string(r.ItemID), number, r.Custodian, r.Collection, r.Path, strings.Join(m.TermHits, ";"))
	}
	if m.Unsearchable {
		h.reasons[problem(r)]++
		h.files.write(h.unsearchable, string(r.ItemID), number, r.Custodian, r.Collection, r.Path, problem(r))
	}
	for _, e := range m.Expansions {
		h.words[e.Pattern].add(e.Word)
	}
}

func (t *Tally) add(f *cull.Family, indexOf map[string]int) {
	var size int64
	matched := map[int]bool{}
	for m := range f.Rows() {
		size++
		if m.Unsearchable {
			t.Unsearchable++
		}
		if len(m.TermHits) > 0 {
			t.Any.Documents++
		}
		for _, term := range m.TermHits {
			i := indexOf[term]
			matched[i] = true
			t.Terms[i].Documents++
			if len(m.TermHits) == 1 {
				t.Terms[i].Unique++
				t.Any.Unique++
			}
		}
	}
	t.Searched += size
	for i := range matched {
		t.Terms[i].WithFamily += size
	}
	if len(matched) > 0 {
		t.Any.WithFamily += size
	} else if f.HasUnsearchable() {
		t.KeptUnread += size
	}
}

// wordCounts says in how many documents a pattern matched each word. Of too many words it
// keeps the first in the alphabet, so the result does not depend on the documents' order.
type wordCounts struct {
	documents map[string]int64
	cut       bool
}

func (w *wordCounts) add(word string) {
	w.documents[word]++
	if len(w.documents) >= 2*query.MaxExpansions {
		w.trim()
	}
}

func (w *wordCounts) trim() {
	if len(w.documents) < query.MaxExpansions {
		return
	}
	w.cut = true
	for _, word := range slices.Sorted(maps.Keys(w.documents))[query.MaxExpansions:] {
		delete(w.documents, word)
	}
}

// A hitsPage is what hits.html reads.
type hitsPage struct {
	*page
	*Hits
	Custodians []*Tally
	Patterns   []patternLine
	Reasons    []reasonLine
	// ByCustodianFits is set if the page has room for each custodian's hits by term.
	ByCustodianFits bool
}

type patternLine struct {
	Pattern string
	// Words has the commonest first. Cut is set if the pattern may match more than these.
	Words []wordLine
	Cut   bool
}

type wordLine struct {
	Word      string
	Documents int64
}

// Shown returns the words that the page names.
func (l patternLine) Shown() []wordLine { return l.Words[:min(len(l.Words), wordsShown)] }

type reasonLine struct {
	Advice
	Documents int64
}

// Finish completes the tables and writes the page. B has counted the same families.
func (h *Hits) Finish(b *Builder, facts Facts) error {
	p := &hitsPage{page: b.newPage(facts), Hits: h, Patterns: h.patternLines()}
	for _, name := range slices.Sorted(maps.Keys(h.custodians)) {
		p.Custodians = append(p.Custodians, h.custodians[name])
	}
	p.ByCustodianFits = len(p.Custodians)*len(h.Terms) <= 8*listed
	for _, code := range slices.Sorted(maps.Keys(h.reasons)) {
		p.Reasons = append(p.Reasons, reasonLine{advise(code), h.reasons[code]})
	}
	p.writeTables()
	if err := h.files.finish(); err != nil || h.files.dir == "" {
		return err
	}
	file, err := os.Create(filepath.Join(h.files.dir, HitsPage))
	if err != nil {
		return err
	}
	return errors.Join(render(file, HitsPage, p), file.Close())
}

func (h *Hits) patternLines() []patternLine {
	var lines []patternLine
	done := map[string]bool{}
	for _, term := range h.Terms {
		for _, pattern := range term.Patterns() {
			if done[pattern] {
				continue
			}
			done[pattern] = true
			counts := h.words[pattern]
			counts.trim()
			line := patternLine{Pattern: pattern, Cut: counts.cut}
			for word, documents := range counts.documents {
				line.Words = append(line.Words, wordLine{word, documents})
			}
			slices.SortFunc(line.Words, func(a, b wordLine) int {
				return cmp.Or(cmp.Compare(b.Documents, a.Documents), cmp.Compare(a.Word, b.Word))
			})
			lines = append(lines, line)
		}
	}
	return lines
}

func (p *hitsPage) writeTables() {
	files := p.Hits.files
	terms := files.create("terms.csv", io.Discard, "Term", "Documents", "WithFamily", "Unique")
	understood := files.create("understood.csv", io.Discard, "Term", "UnderstoodAs")
	for i, term := range p.Terms {
		c := p.All.Terms[i]
		files.write(terms, term.Text, itoa(c.Documents), itoa(c.WithFamily), itoa(c.Unique))
		files.write(understood, term.Text, term.String())
	}
	totals := files.create("totals.csv", io.Discard, "Custodian", "Searched", "Documents", "WithFamily", "Unsearchable")
	writeTotal := func(name string, t *Tally) {
		files.write(totals, name, itoa(t.Searched), itoa(t.Any.Documents), itoa(t.Any.WithFamily), itoa(t.Unsearchable))
	}
	writeTotal("(all)", p.All)
	byCustodian := files.create("terms-by-custodian.csv", io.Discard, "Custodian", "Term", "Documents", "WithFamily", "Unique")
	for _, t := range p.Custodians {
		writeTotal(t.Custodian, t)
		for i, c := range t.Terms {
			files.write(byCustodian, t.Custodian, p.Terms[i].Text, itoa(c.Documents), itoa(c.WithFamily), itoa(c.Unique))
		}
	}
	words := files.create("words.csv", io.Discard, "Pattern", "Word", "Documents")
	for _, line := range p.Patterns {
		for _, w := range line.Words {
			files.write(words, line.Pattern, w.Word, itoa(w.Documents))
		}
	}
}
