package rules

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// shortestNear is the length from which a term has near misses. A shorter one
// is a letter away from too many ordinary words.
const shortestNear = 6

// nearMisses finds what a slip of the typist or of OCR would have hidden.
func (f *finder) nearMisses(v view) {
	if f.set.Numeric() {
		digits := v.withDigits()
		searched := []string{v.text}
		for _, guess := range []view{digits, digits.withSeparators(false), digits.withSeparators(true)} {
			if !slices.Contains(searched, guess.text) {
				searched = append(searched, guess.text)
				f.patterns(guess, guessing)
			}
		}
	}
	if !f.set.hasTerms() {
		return
	}
	v = v.folded()
	for _, rule := range f.set.Rules {
		for _, term := range rule.terms {
			f.nearTerm(rule, v, term)
		}
	}
}

// insideDate reports whether at is in the middle of a date such as 2024-03-12.
// With the hour after it, that of every mail would resemble a longer number.
func insideDate(text string, at int) bool {
	for start := max(0, at-len(time.DateOnly)+1); start < at && start+len(time.DateOnly) <= len(text); start++ {
		date, err := time.Parse(time.DateOnly, text[start:start+len(time.DateOnly)])
		if err == nil && date.Year() >= 1900 && date.Year() < 2100 {
			return true
		}
	}
	return false
}

func digit(c byte) bool { return c >= '0' && c <= '9' }

// withDigits reads the stray letters and signs inside numbers as digits.
func (v view) withDigits() view {
	const looks, likes = "OoQDIl|!iZzASs$GbTBgq", "000011111224555667899"
	text := []byte(v.text)
	for start := 0; start < len(text); {
		end, digits, others := start, 0, 0
		for ; end < len(text) && !strings.ContainsRune(" :#=/(),", rune(text[end])); end++ {
			if digit(text[end]) {
				digits++
			} else if text[end] != '-' && text[end] != '.' {
				others++
			}
		}
		for at := start; at < end && others > 0 && digits >= 2*others; at++ {
			if i := strings.IndexByte(looks, text[at]); i >= 0 {
				text[at] = likes[i]
			} else if c := text[at]; joins(rune(c)) && c < utf8.RuneSelf && !digit(c) || c == '?' || c == '%' || c == '&' {
				text[at] = '0'
			}
		}
		start = end + 1
	}
	return view{string(text), v.from}
}

// withSeparators reads whatever stands between two digits as one hyphen. With
// closeUp, a bare space there is nothing.
func (v view) withSeparators(closeUp bool) view {
	const separators, longest = " -.,_~=", 3
	skipTo := 0
	return v.edit(func(at int, r rune) rune {
		if at < skipTo {
			return dropped
		}
		if at == 0 || !digit(v.text[at-1]) {
			return r
		}
		end := at
		for end < len(v.text) && end-at < longest && strings.IndexByte(separators, v.text[end]) >= 0 {
			end++
		}
		if end == at || end == len(v.text) || !digit(v.text[end]) || v.text[at:end] == ", " {
			return r
		}
		skipTo = end
		if closeUp && v.text[at:end] == " " {
			return dropped
		}
		return '-'
	})
}

// nearTerm finds a term inside a longer word, or one slip away. One slip leaves
// a side of the middle letter whole, so only places with such a side are tried.
func (f *finder) nearTerm(rule *Rule, v view, term string) {
	want := []rune(term)
	if len(want) < shortestNear {
		return
	}
	try := func(start, end int) {
		if edge(v.text, start) && edge(v.text, end) && v.text[start] != ' ' && v.text[end-1] != ' ' && oneSlip([]rune(v.text[start:end]), want) {
			f.add(rule, v, []int{start, end}, guessing)
		}
	}
	head, tail := string(want[:len(want)/2]), string(want[len(want)/2+1:])
	for _, length := range []int{len(want), len(want) + 1, len(want) - 1} {
		for start := range places(v.text, head) {
			end := start
			for range length {
				_, size := utf8.DecodeRuneInString(v.text[end:])
				end += size
			}
			try(start, end)
		}
		for at := range places(v.text, tail) {
			start := at + len(tail)
			for range length {
				_, size := utf8.DecodeLastRuneInString(v.text[:start])
				start -= size
			}
			try(start, at+len(tail))
		}
	}
	for at := range places(v.text, term) {
		f.add(rule, v, []int{at, at + len(term)}, guessing)
	}
}

// oneSlip reports whether a letter changed, added, lost or swapped turns a into b.
func oneSlip(a, b []rune) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
