package query

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func mustParse(t testing.TB, text string) *Term {
	t.Helper()
	term, err := Parse(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return term
}

func TestHowATermIsUnderstood(t *testing.T) {
	for _, test := range []struct{ name, term, want string }{
		{name: "words in a row are a phrase", term: "Apple Pie", want: `"apple pie"`},
		{name: "OR binds tighter than AND", term: "a and b or c", want: "a AND (b OR c)"},
		{name: "W/n binds tightest", term: "a OR b w/5 c AND d", want: "(a OR (b W/5 c)) AND d"},
		{name: "NOT after AND", term: "a AND NOT b", want: "a AND (NOT b)"},
		{name: "NOT W/n", term: "a not w/2 b", want: "a NOT W/2 b"},
		{name: "a chain of proximities", term: "a pre/1 b W / 3 c", want: "(a PRE/1 b) W/3 c"},
		{name: "curly quotes", term: "“terms and conditions”", want: `"terms and conditions"`},
		{name: "a phrase in capitals", term: `"TERMS AND CONDITIONS"`, want: `"terms and conditions"`},
		{name: "invisible characters", term: "con\u00ADtract\u200B\u00A0OR\u00A0deal", want: "contract OR deal"},
		{name: "full-width signs", term: "（契約　ＯＲ　deal）", want: `"契 約" OR deal`},
		{name: "punctuation divides", term: "can’t OR a@b.com", want: `"can t" OR "a b com"`},
		{name: "a firm's name", term: `"Johnson & Johnson" OR Acme, Inc.`, want: `"johnson johnson" OR "acme inc"`},
		{name: "a date", term: "May 5, 2020", want: `"may 5 2020"`},
		{name: "signs that connect nothing", term: `§ 1983 OR $ 500 OR AT&T, or "a b".`, want: `1983 OR 500 OR "at t" OR "a b"`},
		{name: "a section", term: "(401(k) OR 10(b)(5))", want: `"401 k" OR "10 b 5"`},
		{name: "a percentage is not fuzzy", term: "50% OR app%ly", want: "50 OR app%ly"},
		{name: "a sum", term: "$1,000,000.00", want: `"1 000 000 00"`},
		{name: "a star after Chinese", term: "合同*", want: `"合 同"`},
		{name: "a reserved word", term: `"not"`, want: `"not"`},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := mustParse(t, test.term).String(); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestABadTermIsRefusedByName(t *testing.T) {
	for _, test := range []struct{ term, want string }{
		{term: "(a OR b", want: "not closed"},
		{term: "a OR b)", want: "not opened"},
		{term: `"a b`, want: "quotation mark"},
		{term: "a AND", want: "must follow AND"},
		{term: "OR a", want: "before OR"},
		{term: "a NOT b", want: "NOT needs AND or OR"},
		{term: "(a OR b) (c OR d)", want: "nothing connects"},
		{term: `"a b" "c d"`, want: "nothing connects"},
		{term: "(a AND b) W/5 (c AND d)", want: "ambiguous"},
		{term: "a W/5 (b AND NOT c)", want: "NOT cannot stand"},
		{term: "a W/0 b", want: "from 1 to"},
		{term: "a w/s b", want: "not a connector"},
		{term: "a /p b", want: "not a connector"},
		{term: "a NEAR/5 b", want: "not a connector"},
		{term: "negligen!", want: "negligen*"},
		{term: "fraud and/or bribe", want: "write OR"},
		{term: "[a AND b] OR c", want: "round brackets"},
		{term: "fraud|bribe", want: "not a connector"},
		{term: `"price fix"*`, want: "inside the quotes"},
		{term: `"price fix"!`, want: "inside the quotes"},
		{term: "price within 5 words of fix", want: "write W/n"},
		{term: "price within five (5) words of fix", want: "write W/n"},
		{term: "a -b", want: "AND NOT"},
		{term: "#smith", want: "phonic"},
		{term: "12~~24", want: "numeric ranges"},
		{term: `"##[a-z]+"`, want: "regular expressions"},
		{term: "fast&", want: "synonym"},
		{term: "a AndAny b", want: "AndAny"},
		{term: "subject contains a", want: "contains"},
		{term: "date(jan 10 2006)", want: "date()"},
		{term: `"a b"~5`, want: "~ can only end"},
		{term: "app*~", want: "whole word"},
		{term: `"fraud AND audit"`, want: "inside quotes"},
		{term: "fraud, bribe, kickback", want: "several terms"},
		{term: "fraud, bribe", want: "several terms"},
		{term: "fraud , bribe", want: "several terms"},
		{term: `"price fixing", bribe`, want: "several terms"},
		{term: "fraud, bribe or kickback", want: "several terms"},
		{term: "fraud, incentive", want: "several terms"},
		{term: "詐欺、賄賂", want: "several terms"},
		{term: "a & b", want: "& connects nothing"},
		{term: "a + b", want: "+ connects nothing"},
		{term: "a / b", want: "/ connects nothing"},
		{term: "a – b", want: "– connects nothing"},
		{term: "a AND ! (b OR c)", want: "! connects nothing"},
		{term: "a !b", want: "AND NOT"},
		{term: "\"\x1b[31mfraud\x1b[0m\"", want: "colour code"},
		{term: `"^[[1;31mfraud"`, want: "colour code"},
		{term: "fraud; bribe", want: "several terms"},
		{term: "$ - @", want: "no letter or digit"},
		{term: "caf\uFFFD", want: "damaged"},
		{term: strings.Repeat("(", 99) + "a", want: "deep"},
	} {
		t.Run(test.term, func(t *testing.T) {
			if _, err := Parse(test.term); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

func TestWhatATermFinds(t *testing.T) {
	for _, test := range []struct{ name, term, finds, misses string }{
		{name: "a phrase across lines", term: "apple pie", finds: "APPLE,\n  pie", misses: "apple and pie"},
		{name: "and/or in quotes", term: `"buy and/or sell"`, finds: "buy and/or sell", misses: "buy or sell"},
		{name: "within as a word", term: "within 30 days of", finds: "within 30 days of notice", misses: "within days"},
		{name: "the underscore is a letter", term: "alloc", finds: "R-alloc", misses: "R_alloc"},
		{name: "distance", term: "Harry W/2 Truman", finds: "Truman, S Harry", misses: "Harry S S Truman"},
		{name: "order", term: "a PRE/1 b", finds: "a b", misses: "b a"},
		{name: "one word is not both sides", term: "a* W/5 *b", finds: "ab ab", misses: "ab"},
		{name: "NOT W/n needs only one", term: "a NOT W/1 b", finds: "a b x a", misses: "a b a"},
		{name: "each of an AND group is near", term: "(a AND b) W/1 c", finds: "a c b", misses: "a c x c b"},
		{name: "a digit", term: "n===", finds: "N123", misses: "n12x"},
		{name: "a character", term: "sm?th", finds: "smyth", misses: "smth"},
		{name: "a stem", term: "apply~", finds: "she applied", misses: "an apple"},
		{name: "a fuzzy word", term: "app%ly", finds: "apple", misses: "amply"},
		{name: "the start", term: "a W/2 xfirstword", finds: "x a x", misses: "x x a"},
		{name: "the end", term: "a W/1 xlastword", finds: "x a", misses: "a x"},
		{name: "accents", term: "muller strasse", finds: "Mu\u0308ller STRAẞE", misses: "mueller strasse"},
		{name: "a trade mark", term: "acme", finds: "Acme™", misses: "acmes"},
		{name: "a ligature and a soft hyphen", term: "confidential", finds: "conﬁ\u00ADdential", misses: "confi dential"},
		{name: "a log in colour", term: "no fraud", finds: "no \x1b[1;31mfra\x1b[0m\x1b[Kud\x1b[", misses: "no [31mfraud"},
		{name: "an escape alone divides", term: "no fraud", finds: "no\x1bfraud", misses: "no\x1b[mfraud"},
		{name: "Greek", term: "λόγος", finds: "ΛΟΓΟΣ", misses: "λόγο"},
		{name: "Japanese", term: "ガス", finds: "天然ｶﾞｽの", misses: "カス"},
		{name: "Korean", term: "계?", finds: "계약", misses: "계약서"},
		{name: "Arabic without its vowels", term: "محمد", finds: "مُحَمَّد", misses: "محمود"},
		{name: "Hindi keeps its vowels", term: "काम", finds: "यह काम", misses: "कम"},
		{name: "Thai", term: "สัญญา", finds: "ทำสัญญาแล้ว", misses: "สญญา"},
		{name: "a long word", term: strings.Repeat("a", 40), finds: strings.Repeat("a", 32) + "z", misses: strings.Repeat("a", 31)},
	} {
		t.Run(test.name, func(t *testing.T) {
			scanner := NewSet([]*Term{mustParse(t, test.term)}).NewScanner()
			for text, want := range map[string]int{test.finds: 1, test.misses: 0} {
				result, err := scanner.Scan(iotest.OneByteReader(strings.NewReader(text)))
				if err != nil || len(result.Terms) != want {
					t.Errorf("in %q: got %v and %v, want %d hits", text, result.Terms, err, want)
				}
			}
		})
	}
}

func TestHitsAreLocatedInALongText(t *testing.T) {
	text := "Price fixing. " + strings.Repeat("filler price ", 3*minWindow) + "we fixed the PRICE, legally"
	places, total, err := NewLocator(mustParse(t, "price W/2 fix* AND NOT legally")).Locate(strings.NewReader(text), 10)
	var got []string
	for _, p := range places {
		got = append(got, text[p.Start:p.End])
	}
	want := []string{"Price", "fixing", "price", "price", "fixed", "PRICE"}
	if err != nil || total != 6 || !slices.Equal(got, want) {
		t.Errorf("got %q of %d, and %v", got, total, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`(a OR "b c") w/3 d* AND NOT e~`, "app%ly pre/2 401(k)", "“契約” not w/9 xfirstword", "(a and b) w/2 (c or 50%)",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		term, err := Parse(text)
		if err != nil {
			return
		}
		if _, err := NewSet([]*Term{term}).NewScanner().Scan(strings.NewReader(text)); err != nil {
			t.Fatal(err)
		}
		if len(term.String()) > MaxTerm {
			return
		}
		if again := mustParse(t, term.String()); again.String() != term.String() {
			t.Errorf("%q is printed as %s, which is read as %s", text, term, again)
		}
	})
}
