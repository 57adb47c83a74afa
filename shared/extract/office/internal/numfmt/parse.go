package numfmt

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

type kind uint8

const (
	literal kind = iota
	general
	digit // one of 0, # and ?
	point
	comma
	slash
	exponent
	year // this and the rest make a section a date
	month
	day
	weekday
	hour
	minute
	second
	elapsed
	meridiem
)

type token struct {
	kind kind
	text string
}

// A section is the part of a code between semicolons.
type section struct {
	tokens   []token
	operator string
	bound    float64

	date, twelveHour, fraction, scientific, grouped bool

	// scale is the power of ten that percent signs and trailing commas apply.
	scale int
	// whole, decimals and powers count the digit placeholders before the point,
	// after it and in the exponent.
	whole, decimals, powers int
}

func parse(code string) []section {
	var sections []section
	var s section
	for code != "" {
		if code[0] == ';' {
			sections = append(sections, s)
			s = section{}
			code = code[1:]
		} else {
			code = s.scan(code)
		}
	}
	sections = append(sections, s)
	if n := len(sections); n > 1 && n < 4 && s.isText() {
		sections = sections[:n-1]
	}
	for i := range sections {
		if s := &sections[i]; s.date {
			s.resolveDate()
		} else {
			s.resolveNumber()
		}
	}
	return sections
}

func (s *section) isText() bool {
	for _, t := range s.tokens {
		if t == (token{general, "@"}) {
			return true
		}
	}
	return false
}

func (s *section) add(k kind, text string) {
	s.date = s.date || k >= year
	s.tokens = append(s.tokens, token{k, text})
}

// scan takes one token from code and returns the rest.
func (s *section) scan(code string) string {
	switch c := code[0]; c {
	case '"':
		text, rest, _ := strings.Cut(code[1:], `"`)
		s.add(literal, text)
		return rest
	case '[':
		text, rest, _ := strings.Cut(code[1:], "]")
		s.bracket(text)
		return rest
	case '\\', '_', '*':
		_, n := utf8.DecodeRuneInString(code[1:])
		switch c {
		case '\\':
			s.add(literal, code[1:1+n])
		case '_':
			s.add(literal, " ")
		}
		return code[1+n:]
	case '0', '#', '?':
		s.add(digit, code[:1])
	case '.':
		s.add(point, ".")
	case ',':
		s.add(comma, ",")
	case '/':
		s.add(slash, "/")
	case '@':
		s.add(general, "@")
	case '%':
		s.scale += 2
		s.add(literal, "%")
	default:
		return s.scanLetters(code)
	}
	return code[1:]
}

func (s *section) scanLetters(code string) string {
	for _, word := range [...]token{
		{general, "General"}, {meridiem, "AM/PM"}, {meridiem, "A/P"}, {meridiem, "上午/下午"},
		{exponent, "E+"}, {exponent, "E-"}, {weekday, "aaaa"}, {weekday, "aaa"},
	} {
		if n := len(word.text); len(code) >= n && strings.EqualFold(code[:n], word.text) {
			s.add(word.kind, word.text)
			return code[n:]
		}
	}
	letter := code[0] | 0x20
	n := 1
	for n < len(code) && code[n]|0x20 == letter {
		n++
	}
	switch letter {
	case 'y':
		s.add(year, code[:n])
	case 'e', 'b': // The year of an era is shown as the Gregorian year.
		s.add(year, "yyyy")
	case 'g': // And so the era's name is left out.
	case 'm':
		s.add(month, code[:n])
	case 'd':
		if n > 2 {
			s.add(weekday, code[:n])
		} else {
			s.add(day, code[:n])
		}
	case 'h':
		s.add(hour, code[:n])
	case 's':
		s.add(second, code[:n])
	default:
		_, n = utf8.DecodeRuneInString(code)
		s.add(literal, code[:n])
	}
	return code[n:]
}

// bracket reads a currency, a condition or an elapsed time. Colours mean nothing in text.
func (s *section) bracket(text string) {
	lower := strings.ToLower(text)
	switch {
	case text == "":
	case text[0] == '$':
		symbol, _, _ := strings.Cut(text[1:], "-")
		s.add(literal, symbol)
	case strings.ContainsAny(text[:1], "<>="):
		number := strings.TrimLeft(text, "<>=")
		if bound, err := strconv.ParseFloat(strings.TrimSpace(number), 64); err == nil {
			s.operator = text[:len(text)-len(number)]
			s.bound = bound
		}
	case strings.Trim(lower, "hms") == "":
		s.add(elapsed, lower)
	}
}

// resolveDate tells minutes from months: "m" after hours or before seconds.
func (s *section) resolveDate() {
	var last *token
	for i := range s.tokens {
		t := &s.tokens[i]
		switch {
		case t.kind == digit && t.text == "0" && i > 0 && (s.tokens[i-1].kind == point || s.decimals > 0):
			s.decimals = min(s.decimals+1, 3)
		case t.kind == meridiem:
			s.twelveHour = true
		case t.kind >= year:
			if last != nil && t.kind == month && len(t.text) <= 2 && last.counts(hour, 'h') {
				t.kind = minute
			}
			if last != nil && last.kind == month && len(last.text) <= 2 && t.counts(second, 's') {
				last.kind = minute
			}
			last = t
		}
	}
}

func (t *token) counts(k kind, unit byte) bool {
	return t.kind == k || t.kind == elapsed && t.text[0] == unit
}

func (s *section) resolveNumber() {
	count := &s.whole
	for i := range s.tokens {
		t := &s.tokens[i]
		afterDigit := i > 0 && (s.tokens[i-1].kind == digit || s.tokens[i-1] == token{comma, ""})
		switch {
		case t.kind == digit:
			*count++
		case t.kind == point && count == &s.whole:
			count = &s.decimals
		case t.kind == exponent && !s.scientific:
			s.scientific = true
			count = &s.powers
		case t.kind == slash && afterDigit && count == &s.whole && s.hasDenominator(i):
			s.fraction = true
			return
		case t.kind == comma && afterDigit:
			t.text = ""
			if i+1 < len(s.tokens) && s.tokens[i+1].kind == digit {
				s.grouped = true
			} else {
				s.scale -= 3
			}
		case t.kind != general:
			t.kind = literal
		}
	}
}

// hasDenominator is false for a slash that only separates digits, as in 00/0000.
func (s *section) hasDenominator(slashAt int) bool {
	rest := s.tokens[slashAt+1:]
	return len(rest) > 0 && len(rest[0].text) == 1 && strings.Contains("?#123456789", rest[0].text)
}
