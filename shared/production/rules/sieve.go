package rules

import (
	"iter"
	"regexp"
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

// A sieve finds the few stretches of a text that could hold a match. Without it
// regexp, at a few MB/s for each pattern and reading, would set the pace.
type sieve struct {
	// alphabet has each byte that a match can hold.
	alphabet [256]bool
	// These are the least that a match has of each.
	length, digits, ats int
}

// compile parses an expression in regexp's syntax.
func compile(expression string) (pattern, error) {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return pattern{}, err
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return pattern{}, err
	}
	s := &sieve{length: least(tree, 0, unicode.MaxRune), digits: least(tree, '0', '9'), ats: least(tree, '@', '@')}
	s.allow(tree)
	return pattern{Regexp: compiled, sieve: s}, nil
}

// least returns how many characters from low to high every match has. Neither
// bound may part the cases of a letter.
func least(tree *syntax.Regexp, low, high rune) (count int) {
	switch tree.Op {
	case syntax.OpLiteral:
		for _, r := range tree.Rune {
			if r >= low && r <= high {
				count++
			}
		}
	case syntax.OpCharClass:
		if n := len(tree.Rune); n > 0 && tree.Rune[0] >= low && tree.Rune[n-1] <= high {
			return 1
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, sub := range tree.Sub {
			count += least(sub, low, high)
		}
	case syntax.OpRepeat:
		return tree.Min * least(tree.Sub[0], low, high)
	case syntax.OpAlternate:
		count = least(tree.Sub[0], low, high)
		for _, sub := range tree.Sub[1:] {
			count = min(count, least(sub, low, high))
		}
	}
	return count
}

func (s *sieve) allow(tree *syntax.Regexp) {
	add := func(low, high rune) {
		if high >= utf8.RuneSelf {
			low, high = min(low, utf8.RuneSelf), 0xff
		}
		for c := low; c <= high; c++ {
			s.alphabet[c] = true
		}
	}
	switch tree.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		add(0, unicode.MaxRune)
	case syntax.OpCharClass:
		for i := 0; i < len(tree.Rune); i += 2 {
			add(tree.Rune[i], tree.Rune[i+1])
		}
	case syntax.OpLiteral:
		for _, r := range tree.Rune {
			add(r, r)
			for other := unicode.SimpleFold(r); other != r && tree.Flags&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
				add(other, other)
			}
		}
	}
	for _, sub := range tree.Sub {
		s.allow(sub)
	}
}

// stretches yields each run of the alphabet that is long and rich enough, with a
// character more on each side for the sake of \b, ^ and $. No match can use those two.
func (s *sieve) stretches(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for end := 0; end < len(text); end++ {
			start, digits, ats := end, 0, 0
			for ; end < len(text) && s.alphabet[text[end]]; end++ {
				if digit(text[end]) {
					digits++
				} else if text[end] == '@' {
					ats++
				}
			}
			if end-start < max(s.length, 1) || digits < s.digits || ats < s.ats {
				continue
			}
			_, before := utf8.DecodeLastRuneInString(text[:start])
			_, after := utf8.DecodeRuneInString(text[end:])
			if !yield(start-before, end+after) {
				return
			}
		}
	}
}
