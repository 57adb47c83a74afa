package rules

import (
	"cmp"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Find returns the hits and near misses in a page or so of text, in order.
func (s *Set) Find(text string) []Hit {
	f := finder{set: s, taken: map[*Rule][]bool{}, text: text}
	lines := normalise(text)
	readings := lines.readings()
	for _, v := range readings {
		f.patterns(v, adding)
		f.terms(v, adding)
	}
	if strings.Contains(lines.text, "\n") {
		f.patterns(lines, filling)
		unbroken := lines.unbroken()
		f.patterns(unbroken, filling)
		f.terms(unbroken, filling)
	}
	if strings.ContainsFunc(text, isAccent) {
		for _, v := range normalise(withoutAccents(text)).readings() {
			f.terms(v, filling)
		}
	}
	for _, v := range readings {
		f.nearMisses(v)
	}
	slices.SortStableFunc(f.hits, func(a, b Hit) int { return cmp.Compare(a.Start, b.Start) })
	return f.hits
}

// Touches reports whether a text of any length has a hit or a near miss.
func (s *Set) Touches(r io.Reader) (found bool, err error) {
	err = windows(r, func(text string) bool {
		found = len(s.Find(text)) > 0
		return !found
	})
	return found, err
}

// Withhold replaces with Mark each field that repeats a hit in text in a form
// that no rule describes, as 123456789.pdf does a number written with hyphens.
func (s *Set) Withhold(fields []string, text io.Reader) error {
	// Anything shorter turns up inside other words and numbers by chance.
	const shortest = 6
	plain := make([]string, len(fields))
	for i, field := range fields {
		plain[i] = bare(field)
	}
	return windows(text, func(text string) bool {
		for _, hit := range s.Find(text) {
			for _, span := range hit.Cover {
				secret := bare(text[span.Start:span.End])
				for i := range fields {
					if len(secret) >= shortest && strings.Contains(plain[i], secret) {
						fields[i] = Mark
					}
				}
			}
		}
		return true
	})
}

// bare returns only the letters and digits of a text, folded.
func bare(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return dropped
	}, normalise(text).folded().text)
}

// A match longer than the overlap can be lost between two windows.
const window, overlap = 256 << 10, 4 << 10

// windows gives visit a text of any length in overlapping parts, while it returns true.
func windows(r io.Reader, visit func(string) bool) error {
	var text []byte
	for {
		more, err := io.ReadAll(io.LimitReader(r, window))
		if err != nil {
			return err
		}
		text = append(text[max(0, len(text)-overlap):], more...)
		if !visit(string(text)) || len(more) < window {
			return nil
		}
	}
}

// A mode says how a reading's matches rank with those already found.
type mode int

const (
	// adding keeps a match that covers anything new.
	adding mode = iota
	// filling keeps a match only where the rule has none.
	filling
	// guessing is filling with near misses.
	guessing
)

type finder struct {
	set  *Set
	text string
	hits []Hit
	// taken marks the bytes that each rule has matched.
	taken map[*Rule][]bool
}

// add takes a match in v, as regexp gives it: the whole, then each group.
func (f *finder) add(rule *Rule, v view, match []int, how mode) {
	hit := Hit{Rule: rule, Span: v.source(match[0], match[1]), Near: how == guessing}
	if hit.Near && insideDate(f.text, hit.Start) {
		return
	}
	if f.taken[rule] == nil {
		f.taken[rule] = make([]bool, len(f.text))
	}
	taken := f.taken[rule][hit.Start:hit.End]
	if !slices.Contains(taken, false) || how != adding && slices.Contains(taken, true) {
		return
	}
	for i := range taken {
		taken[i] = true
	}
	for group := range slices.Chunk(match[2:], 2) {
		if group[0] < group[1] {
			hit.Cover = append(hit.Cover, v.source(group[0], group[1]))
		}
	}
	if hit.Cover == nil {
		hit.Cover = []Span{hit.Span}
	}
	f.hits = append(f.hits, hit)
}

func (f *finder) patterns(v view, how mode) {
	for _, rule := range f.set.Rules {
		for _, p := range rule.patterns {
			for match := range p.matches(v.text) {
				f.add(rule, v, match, how)
			}
		}
	}
}

func (p pattern) matches(text string) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for at, end := range p.sieve.stretches(text) {
			if !p.whole {
				for _, match := range p.FindAllStringSubmatchIndex(text[at:end], -1) {
					if match[0] < match[1] && !yield(shifted(match, at)) {
						return
					}
				}
				continue
			}
			// A match that is refused may overlap a good one, as when a year comes
			// before a card number, so the search goes on from just after its start.
			for match := p.FindStringSubmatchIndex(text[at:end]); match != nil; match = p.FindStringSubmatchIndex(text[at:end]) {
				match = shifted(match, at)
				from, to := match[0], match[1]
				at = from + 1
				if edge(text, from) && edge(text, to) && (p.valid == nil || p.valid(text[from:to])) && !yield(match) {
					return
				}
			}
		}
	}
}

func shifted(match []int, by int) []int {
	for i := range match {
		if match[i] >= 0 {
			match[i] += by
		}
	}
	return match
}

func (s *Set) hasTerms() bool {
	return slices.ContainsFunc(s.Rules, func(r *Rule) bool { return len(r.terms) > 0 })
}

func (f *finder) terms(v view, how mode) {
	if !f.set.hasTerms() {
		return
	}
	v = v.folded()
	for _, rule := range f.set.Rules {
		for _, term := range rule.terms {
			for at := range places(v.text, term) {
				if edge(v.text, at) && edge(v.text, at+len(term)) {
					f.add(rule, v, []int{at, at + len(term)}, how)
				}
			}
		}
	}
}

// places yields each offset of part in text.
func places(text, part string) iter.Seq[int] {
	_, step := utf8.DecodeRuneInString(part)
	return func(yield func(int) bool) {
		for at := 0; ; at += step {
			next := strings.Index(text[at:], part)
			at += next
			if next < 0 || !yield(at) {
				return
			}
		}
	}
}
