package search

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"custody/shared/analysis/listfile"
	"custody/shared/analysis/search/query"
	"custody/shared/evidence"
)

const (
	// MaxTerms is the most terms that one list can have.
	MaxTerms = 10_000
	// maxListBytes keeps a list small enough to be stored in a delivery's audit event.
	maxListBytes = 1 << 20
	// maxErrors is how many bad terms one error names.
	maxErrors = 20
)

// A List is a file of terms as it was read.
type List struct {
	// Terms has each term once, in the file's order.
	Terms []*query.Term
	// Notes say which lines were not taken as terms, and why.
	Notes []string
}

// numbering matches what a word processor puts before the entries of a list. A letter
// with only a dot and a space after it is left alone, since it may be an initial.
var numbering = regexp.MustCompile(`^(?:[•◦▪■●·‣⁃–—\x{F0A7}\x{F0B7}]\s*|[-*]\t|- |\(?\d{1,4}[.)]\s+|` +
	`\d{1,4}\t|\((?:[a-z]|[ivx]{1,5})\)\t|(?:[a-zA-Z]|[ivx]{1,5})(?:\.\t|\)\s))\s*`)

// outlineLabel matches a label that could also be an initial or a number within a term.
var outlineLabel = regexp.MustCompile(`^(?:[abAB]\.|ii?\.|II?\.|\d{1,2}\.[12]\.?) `)

// continuesOutline reports whether two entries in a row start as the first two of an outline do.
func continuesOutline(previous, text string) bool {
	first := outlineLabel.FindString(previous)
	second := outlineLabel.FindString(text)
	for _, step := range [][2]string{{"a.", "b."}, {"A.", "B."}, {"i.", "ii."}, {"I.", "II."}, {".1", ".2"}} {
		if strings.Contains(first, step[0]) && strings.Replace(first, step[0], step[1], 1) == second {
			return true
		}
	}
	return false
}

// ReadList reads a list of terms. Name is the file's, whose ending says whether it is
// CSV. The error names the line of each term that cannot be understood.
func ReadList(file io.Reader, name string) (*List, error) {
	format := listfile.Format{
		Headings:     []string{"searchterm", "searchterms", "term", "terms", "query", "keyword", "keywords"},
		Ambiguous:    []string{"term", "terms", "query", "keyword", "keywords"},
		QuotesMatter: !strings.EqualFold(filepath.Ext(name), ".csv"),
	}
	list := new(List)
	firstLine := map[string]int{}
	var problems []error
	size := 0
	previous := ""
	headingLine, err := format.Read(file, func(entry listfile.Entry) error {
		size += len(entry.Text)
		if len(list.Terms) == MaxTerms || size > maxListBytes {
			return fmt.Errorf("it has more than %d terms or %d bytes", MaxTerms, maxListBytes)
		}
		if strings.HasPrefix(entry.Text, "# ") {
			list.Notes = append(list.Notes, fmt.Sprintf("Line %d is a comment.", entry.Line))
			return nil
		}
		term, err := parseEntry(entry.Text)
		if continuesOutline(previous, entry.Text) {
			err = errors.New("it and the term before it seem to start with the labels of an outline, which would be searched for; " +
				"take the labels out, or put the terms in quotes")
		}
		previous = entry.Text
		switch {
		case err != nil && len(problems) == maxErrors:
			return errors.New("there may be more")
		case err != nil:
			problems = append(problems, fmt.Errorf("line %d (%.60s): %w", entry.Line, evidence.Printable(entry.Text), err))
		case firstLine[term.String()] > 0:
			list.Notes = append(list.Notes, fmt.Sprintf("Line %d repeats line %d.", entry.Line, firstLine[term.String()]))
		default:
			firstLine[term.String()] = entry.Line
			list.Terms = append(list.Terms, term)
		}
		return nil
	})
	if err := errors.Join(append(problems, err)...); err != nil {
		return nil, err
	}
	if headingLine > 0 {
		note := fmt.Sprintf("Line %d is a heading, so the terms start below it. To search for its words, put them in quotes.", headingLine)
		list.Notes = append([]string{note}, list.Notes...)
	}
	if len(list.Terms) == 0 {
		return nil, errors.New("it has no terms, or only a heading such as Term")
	}
	return list, nil
}

func parseEntry(text string) (*query.Term, error) {
	text = numbering.ReplaceAllString(text, "")
	switch {
	case strings.Contains(text, "\t"):
		return nil, errors.New("it has several columns; head the one that has the terms with Term")
	case strings.Contains(text, "\n"):
		return nil, errors.New("its cell has several lines; give each term a row of its own")
	case strings.Contains(text, "**"):
		return nil, errors.New("two stars are probably bold type, and would match more than the word; write one for a wildcard")
	case strings.HasPrefix(text, "* "):
		return nil, errors.New("a star alone matches any word; take it out if it is a bullet, or else put the phrase in quotes")
	}
	return query.Parse(text)
}

// Texts returns the terms as they were written, which is how a delivery stores them.
func (l *List) Texts() []string {
	var texts []string
	for _, term := range l.Terms {
		texts = append(texts, term.Text)
	}
	return texts
}

// Parse reverses Texts.
func Parse(texts []string) ([]*query.Term, error) {
	var terms []*query.Term
	for _, text := range texts {
		term, err := query.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("the term %q cannot be understood: %w", text, err)
		}
		terms = append(terms, term)
	}
	return terms, nil
}
