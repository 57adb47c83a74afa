package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// MaxDistance is the largest n of W/n.
const MaxDistance = 10_000

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordsToken
	operatorToken
	openToken
	closeToken
)

type token struct {
	kind tokenKind
	// text is the token as it was written.
	text     string
	words    []word
	quoted   bool
	op       operator
	distance int64
}

// Tidy undoes what a word processor does to a term: curly quotes, invisible
// characters, full-width signs and unusual spaces.
func Tidy(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case strings.ContainsRune("“”„‟«»″「」", r):
			return '"'
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cf, unicode.Cc):
			return -1
		case r >= '！' && r <= '～':
			return width.LookupRune(r).Narrow()
		}
		return r
	}, text)
	return strings.Join(strings.Fields(text), " ")
}

var (
	proximity = regexp.MustCompile(`^(?i)(w|pre) ?/ ?(\d+)(?:$|[ ("])`)
	// A section such as 401(k) or 10(b)(5) has brackets that group nothing.
	section = regexp.MustCompile(`^\pN[\pL\pN.-]*(?:\([\pL\pN]{1,4}\))+[^ ()"]*`)
	// foreignConnector matches the connectors of Westlaw, Lexis and others, and a W/ that lacks its number.
	foreignConnector = regexp.MustCompile(`^(?i)(?:[/+](?:s|p|\d+)|(?:w|pre|near|within|adj|onear|[np])[/\\].*|near\d+|adj\d+|&&|\|\|?|%)$`)
	recognizer       = regexp.MustCompile(`^(?i)(?:date|mail|creditcard|xfilter)\(`)
	// spelledDistance matches W/n as a letter between counsel puts it.
	spelledDistance = regexp.MustCompile(`^(?i)within (?:\S+|\S+ \(\d+\)) words? of `)
	listSeparator   = regexp.MustCompile(`[;、،؛]|,\pL|\pL,[^ ]`)
	// nameOrDate matches the rest of a term from a comma that belongs to a name or a date, and not to a list.
	nameOrDate = regexp.MustCompile(`^(?i)(?:\S*\pL\.?, (?:inc|llc|llp|ltd|l\.?p|plc|corp|co|n\.?a|p\.?c|jr|sr|esq)\.?|` +
		`\d{1,2}, (?:19|20)\d\d)(?:$|[ )])`)
	// colourCode matches what a terminal takes for a colour, and the ways in which an editor shows that.
	colourCode = regexp.MustCompile(`[\x1B\x{9B}]|(?:\^\[|\\033|\\e|\\x1[bB]|␛|←)\[[\d;]*m`)
)

func isReserved(word string) bool {
	return slices.Contains([]string{"and", "or", "not", "andany", "contains"}, word) || foreignConnector.MatchString(word)
}

// lex cuts a tidy term into tokens.
func lex(text string) ([]token, error) {
	var tokens []token
	// doubt is about the token before this one, and stands unless a connector or a bracket follows.
	var doubt error
	for text != "" {
		t, err := nextToken(text)
		if err != nil {
			return nil, err
		}
		if doubt != nil && t.kind == wordsToken && len(t.words) > 0 {
			return nil, doubt
		}
		if t.kind != wordsToken {
			doubt = nil
		}
		switch bare := t.kind == wordsToken && !t.quoted; {
		case bare && listSeparator.MatchString(t.text):
			return nil, errSeveralTerms
		case bare && strings.HasSuffix(t.text, ",") && !nameOrDate.MatchString(text):
			doubt = errSeveralTerms
		case bare && len(t.words) == 0 && strings.ContainsFunc(t.text, mayConnect) && strings.ContainsFunc(text, isAlphanumeric):
			return nil, fmt.Errorf("%s connects nothing in dtSearch's syntax; use AND, OR or AND NOT, "+
				`or put a phrase in quotes, as in "Johnson & Johnson"`, t.text)
		}
		text = strings.TrimLeft(text[len(t.text):], " ")
		// Other punctuation alone, as in § 1983, is no word in a text either.
		if t.kind != wordsToken || len(t.words) > 0 {
			tokens = append(tokens, t)
		}
	}
	return tokens, nil
}

var errSeveralTerms = errors.New("it looks like several terms in a row; put each on a line of its own, " +
	`join them with OR, or put a phrase in quotes, as in "Smith, John"`)

// mayConnect reports whether a sign that stands alone before a word could be meant as a connector.
func mayConnect(r rune) bool {
	return !strings.ContainsRune("§¶#©®™.'’‘", r) && !unicode.Is(unicode.Sc, r)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func nextToken(text string) (token, error) {
	switch text[0] {
	case '(':
		return token{kind: openToken, text: "("}, nil
	case ')':
		return token{kind: closeToken, text: ")"}, nil
	case '"':
		return quotedToken(text)
	}
	if match := proximity.FindStringSubmatchIndex(text); match != nil {
		t := token{kind: operatorToken, text: text[:match[5]], op: within}
		if strings.EqualFold(text[:match[3]], "pre") {
			t.op = precedes
		}
		var err error
		t.distance, err = strconv.ParseInt(text[match[4]:match[5]], 10, 64)
		if err != nil || t.distance < 1 || t.distance > MaxDistance {
			return t, fmt.Errorf("the distance in %s must be from 1 to %d", t.text, MaxDistance)
		}
		return t, nil
	}
	if name := recognizer.FindString(text); name != "" {
		return token{}, fmt.Errorf("dtSearch's %s) is not supported", name)
	}
	if words := spelledDistance.FindString(text); words != "" {
		return token{}, fmt.Errorf("%q is not a connector; write W/n, or put a phrase in quotes", strings.TrimSpace(words))
	}
	chunk := section.FindString(text)
	if chunk == "" {
		chunk = text[:strings.IndexAny(text+" ", ` ()"`)]
	}
	return bareToken(chunk)
}

func bareToken(chunk string) (t token, err error) {
	t = token{kind: operatorToken, text: chunk}
	switch lower := strings.ToLower(chunk); {
	case lower == "and":
		t.op = and
	case lower == "or":
		t.op = or
	case lower == "not":
		t.op = not
	case lower == "andany" || lower == "contains":
		err = fmt.Errorf("dtSearch's %s is not supported; to find the word itself, put it in quotes", chunk)
	case lower == "and/or" || lower == "or/and":
		err = fmt.Errorf("%s is not a connector; write OR, which also finds both, or put a phrase in quotes", chunk)
	case strings.ContainsAny(chunk, "[]{}"):
		err = fmt.Errorf("the bracket in %s groups nothing; use round brackets, or put a phrase in quotes", chunk)
	case foreignConnector.MatchString(chunk) || chunk == "NEAR" || strings.Contains(chunk, "|"):
		err = fmt.Errorf("%s is not a connector in dtSearch's syntax; use AND, OR, NOT, W/n or PRE/n, or put a phrase in quotes", chunk)
	case len(chunk) > 1 && strings.ContainsRune("-+&!", rune(chunk[0])) && unicode.IsLetter([]rune(chunk)[1]):
		err = fmt.Errorf("the sign before %s means nothing in dtSearch's syntax; use AND or AND NOT", chunk[1:])
	case len(chunk) > 1 && strings.HasSuffix(chunk, "!"):
		err = fmt.Errorf("%s ends in Westlaw's root expander; write %s* for any ending", chunk, strings.TrimRight(chunk, "!"))
	default:
		t.kind = wordsToken
		t.words, err = wordsOf(chunk)
	}
	return t, err
}

func quotedToken(text string) (token, error) {
	inside, _, closed := strings.Cut(text[1:], `"`)
	if !closed {
		return token{}, errors.New("a quotation mark is not closed")
	}
	t := token{kind: wordsToken, text: text[:len(inside)+2], quoted: true}
	if after := text[len(t.text):]; after != "" && strings.ContainsRune("*!", rune(after[0])) {
		return t, fmt.Errorf("the %c after %s completes no word; write a * inside the quotes for any ending", after[0], t.text)
	}
	chunks := strings.Fields(inside)
	// In a phrase that is all in capitals, AND is just another word.
	mixedCase := inside != strings.ToUpper(inside)
	for _, chunk := range chunks {
		connector := proximity.MatchString(chunk) || mixedCase && (chunk == "AND" || chunk == "OR" || chunk == "NOT")
		if connector && len(chunks) > 1 {
			return t, fmt.Errorf("%s stands inside quotes, where it connects nothing; move the quotes, "+
				"or write the phrase in lower case and without slashes", chunk)
		}
		words, err := wordsOf(chunk)
		if err != nil {
			return t, err
		}
		t.words = append(t.words, words...)
	}
	if len(t.words) == 0 {
		return t, fmt.Errorf("%s has no letter or digit to search for", t.text)
	}
	return t, nil
}

// wordsOf reads what stands between two spaces. It may be several words, as e-mail is.
func wordsOf(chunk string) ([]word, error) {
	switch {
	case strings.HasPrefix(chunk, "##"):
		return nil, errors.New("regular expressions (##) are not supported")
	case len(chunk) > 1 && chunk[0] == '#' && unicode.IsLetter([]rune(chunk)[1]):
		return nil, fmt.Errorf("phonic searching (%s) is not supported; to find the word, leave out the #", chunk)
	case strings.Contains(chunk, "~~"):
		return nil, fmt.Errorf("numeric ranges (%s) are not supported", chunk)
	case len(chunk) > 1 && strings.HasSuffix(chunk, "&"):
		return nil, fmt.Errorf("synonym searching (%s) is not supported", chunk)
	}
	text, stem := strings.CutSuffix(chunk, "~")
	if strings.Contains(text, "~") || stem && text == "" {
		return nil, fmt.Errorf("in %s, ~ can only end a word, to ask for its other forms", chunk)
	}
	var words []word
	s := newSplitter("*?=%", func(text []byte, _, _ int64) {
		// Neither 50% nor a lone % is a fuzzy word. The sign is dropped, as it is in a text.
		plain := strings.TrimRight(string(text), "%")
		if strings.TrimFunc(plain, unicode.IsDigit) != "" && strings.Trim(plain, "%") != "" {
			plain = string(text)
		}
		if plain != "" {
			words = append(words, newWord(plain))
		}
	})
	s.write([]byte(text), 0, true)
	s.endWord(0)
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && fold(r).class == alone }) {
		// Each character is a word there, so a star beside one has nothing to complete.
		words = trimStars(words)
	}
	for _, w := range words {
		if w.kind == fuzzy && strings.ContainsAny(w.text, "*?=") {
			return nil, fmt.Errorf("%s cannot be both fuzzy and a wildcard", chunk)
		}
	}
	if stem {
		if len(words) == 0 || words[len(words)-1].kind != literal {
			return nil, fmt.Errorf("in %s, ~ must follow a whole word with no other sign", chunk)
		}
		words[len(words)-1].kind = stemmed
	}
	return words, nil
}

func trimStars(words []word) []word {
	for len(words) > 0 && words[0].text == "*" {
		words = words[1:]
	}
	for len(words) > 0 && words[len(words)-1].text == "*" {
		words = words[:len(words)-1]
	}
	return words
}

func newWord(text string) word {
	switch {
	case text == "xfirstword":
		return word{firstWord, text}
	case text == "xlastword":
		return word{lastWord, text}
	case strings.Contains(text, "%"):
		return word{fuzzy, text}
	case strings.ContainsAny(text, "*?="):
		return word{wildcard, text}
	}
	return word{literal, text}
}
