package pdf

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"custody/shared/extract/pdf/pdfium"
)

// A hyphen at a line's end may divide one word ("agree-ment") or belong to it
// ("attorney-client"), and a PDF does not say which. Where the page does not
// settle it either, a search must find both, so the other spelling is added.

const dividingHyphen = string(pdfium.Hyphen)

// joinLines removes each line end that follows a hyphen inside a word. It returns
// the text, and the other spelling of each word that remains in doubt, with its neighbours.
func joinLines(text []byte) (joined []byte, others []string) {
	pieces := strings.Split(string(markHyphens(text)), dividingHyphen)
	if len(pieces) == 1 {
		return []byte(pieces[0]), nil
	}
	spellings := wordsOf(pieces)
	verdicts := make([]verdict, len(pieces)-1)
	for i := range verdicts {
		verdicts[i] = judgeHyphen(pieces[i], pieces[i+1], spellings)
	}
	// Word processors divide no words unless they are asked to, whereas a typesetter divides many.
	typeset := slices.Contains(verdicts, divides)
	type doubt struct {
		// The lines meet at joined[from:to], which is a hyphen or nothing.
		from, to int
	}
	var doubts []doubt
	joined = append(joined, pieces[0]...)
	for i, v := range verdicts {
		from := len(joined)
		if v == belongs || v == probablyBelongs || v == unknown && !typeset {
			joined = append(joined, '-')
		}
		if v == probablyBelongs || v == unknown {
			doubts = append(doubts, doubt{from, len(joined)})
		}
		joined = append(joined, pieces[i+1]...)
	}
	for _, d := range doubts {
		between := ""
		if d.from == d.to {
			between = "-"
		}
		others = append(others, lastWords(joined[:d.from])+between+firstWords(joined[d.to:]))
	}
	return joined, others
}

// A verdict says what a hyphen at a line's end does in its word.
type verdict int

const (
	unknown verdict = iota
	divides
	belongs
	probablyBelongs
)

// markHyphens marks the hyphens at a line's end that PDFium does not: those
// after a digit, and U+2010.
func markHyphens(text []byte) []byte {
	marked := make([]byte, 0, len(text))
	for {
		line, rest, found := bytes.Cut(text, []byte("\n"))
		if !found {
			return append(marked, line...)
		}
		text = rest
		trimmed := bytes.TrimRight(line, " ")
		last, size := utf8.DecodeLastRune(trimmed)
		before, _ := utf8.DecodeLastRune(trimmed[:len(trimmed)-size])
		after, _ := utf8.DecodeRune(rest)
		// A page number may stand between hyphens.
		enclosed := bytes.HasPrefix(trimmed[bytes.LastIndexByte(trimmed, ' ')+1:], []byte("-"))
		if (last == '-' || last == '\u2010') && inWord(before) && inWord(after) && !enclosed {
			marked = append(marked, trimmed[:len(trimmed)-size]...)
			marked = append(marked, dividingHyphen...)
		} else {
			marked = append(marked, line...)
			marked = append(marked, '\n')
		}
	}
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) }

// wordsOf returns the page's words in lower case, and each pair of them that a hyphen joins.
func wordsOf(pieces []string) map[string]bool {
	words := map[string]bool{}
	for _, piece := range pieces {
		for compound := range strings.FieldsFuncSeq(strings.ToLower(piece), func(r rune) bool { return r != '-' && !inWord(r) }) {
			previous := ""
			for word := range strings.SplitSeq(compound, "-") {
				words[word] = true
				if previous != "" {
					words[previous+"-"+word] = true
				}
				previous = word
			}
		}
	}
	return words
}

// judgeHyphen judges the hyphen between two pieces of a page that has these spellings.
func judgeHyphen(before, after string, spellings map[string]bool) verdict {
	head := before[len(strings.TrimRightFunc(before, inWord)):]
	tail := after[:len(after)-len(strings.TrimLeftFunc(after, inWord))]
	last, _ := utf8.DecodeLastRuneInString(head)
	first, _ := utf8.DecodeRuneInString(tail)
	if !unicode.IsLetter(last) || !unicode.IsLetter(first) {
		// Numbers are never divided.
		return belongs
	}
	asOne := spellings[strings.ToLower(head+tail)]
	asTwo := spellings[strings.ToLower(head+"-"+tail)]
	token := before[strings.LastIndexAny(before, " \n")+1:] + after[:strings.IndexAny(after+" ", " \n")]
	switch {
	case asTwo && !asOne:
		return belongs
	case asOne && !asTwo, isEnding(tail):
		return divides
	case unicode.IsLower(last) && unicode.IsUpper(first), strings.ContainsAny(token, "@/"):
		// A double name or an address, unless it is a name like McDonald.
		return probablyBelongs
	}
	return unknown
}

// isEnding reports whether a syllable ends many English words and is not one itself.
func isEnding(syllable string) bool {
	endings := [...]string{
		"al", "ance", "ary", "ated", "ation", "ations", "ble", "cal", "ed", "ence", "er", "ers", "ful", "ing", "ings",
		"ity", "ive", "ly", "ment", "ments", "ness", "ous", "sion", "sions", "tial", "tion", "tional", "tions", "tive", "ture", "ty",
	}
	return slices.Contains(endings[:], syllable)
}

// The other spelling comes with two words on either side, so that a phrase is
// found too. contextBytes bounds that where the text has no spaces.
const contextWords, contextBytes = 3, 100

func lastWords(text []byte) string {
	words := strings.Fields(strings.ToValidUTF8(string(text[max(len(text)-contextBytes, 0):]), ""))
	return strings.Join(words[max(len(words)-contextWords, 0):], " ")
}

func firstWords(text []byte) string {
	words := strings.Fields(strings.ToValidUTF8(string(text[:min(len(text), contextBytes)]), ""))
	return strings.Join(words[:min(len(words), contextWords)], " ")
}
