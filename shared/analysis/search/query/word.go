package query

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

type wordKind uint8

const (
	literal wordKind = iota
	wildcard
	stemmed
	fuzzy
	// firstWord and lastWord stand just outside the two ends of a text.
	firstWord
	lastWord
)

// A word is one word of a term, folded like the words of a text.
type word struct {
	kind wordKind
	// text keeps the signs of a wildcard or of a fuzzy word.
	text string
}

func (w word) String() string {
	if w.kind == stemmed {
		return w.text + "~"
	}
	return w.text
}

func (w word) expands() bool { return w.kind == wildcard || w.kind == stemmed || w.kind == fuzzy }

func stem(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// A pattern is a wildcard or a fuzzy word, ready to be tried on many words.
type pattern struct {
	word
	leaf int32
	// A match starts with prefix and holds longest, which rules most words out quickly.
	prefix, longest string
	// A fuzzy word matches what is at most this many edits away from plain.
	plain []rune
	edits int
}

func newPattern(w word, leaf int32) *pattern {
	const signs = "*?=%"
	p := &pattern{word: w, leaf: leaf, prefix: w.text[:strings.IndexAny(w.text, signs)]}
	if w.kind == fuzzy {
		p.plain = []rune(strings.ReplaceAll(w.text, "%", ""))
		p.edits = strings.Count(w.text, "%")
		return p
	}
	for part := range strings.FieldsFuncSeq(w.text, func(r rune) bool { return strings.ContainsRune(signs, r) }) {
		if len(part) > len(p.longest) {
			p.longest = part
		}
	}
	return p
}

func (p *pattern) matches(word string) bool {
	switch {
	case !strings.HasPrefix(word, p.prefix) || !strings.Contains(word, p.longest):
		return false
	case p.kind == fuzzy:
		return editDistance(p.plain, word) <= p.edits
	}
	return matchWildcard(p.text, word)
}

// matchWildcard goes back only to the latest star, so no pattern takes more than quadratic time.
func matchWildcard(pattern, word string) bool {
	var afterStar, resumeAt string
	starred := false
	for word != "" {
		want, wantSize := utf8.DecodeRuneInString(pattern)
		got, gotSize := utf8.DecodeRuneInString(word)
		switch {
		case want == '*':
			starred = true
			pattern = pattern[1:]
			afterStar = pattern
			resumeAt = word
		case pattern != "" && (want == got || want == '?' || want == '=' && unicode.IsDigit(got)):
			pattern = pattern[wantSize:]
			word = word[gotSize:]
		case starred:
			_, size := utf8.DecodeRuneInString(resumeAt)
			resumeAt = resumeAt[size:]
			pattern = afterStar
			word = resumeAt
		default:
			return false
		}
	}
	return strings.Trim(pattern, "*") == ""
}

// editDistance counts the characters that must be added, removed or replaced to turn a into b.
func editDistance(a []rune, b string) int {
	row := make([]int, len(a)+1, MaxWord+1)
	for i := range row {
		row[i] = i
	}
	for _, r := range b {
		diagonal := row[0]
		row[0]++
		for i, other := range a {
			replace := diagonal
			if r != other {
				replace++
			}
			diagonal = row[i+1]
			row[i+1] = min(replace, row[i]+1, row[i+1]+1)
		}
	}
	return row[len(a)]
}
