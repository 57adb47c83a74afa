// Package rules reads a rules file, and finds what its rules describe in text.
package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Mark stands in text for what was removed.
const Mark = "[REDACTED]"

// A Rule is one thing to remove. Its ID and Reason are published, and the rest is secret.
type Rule struct {
	ID, Reason string

	// Description says what the rule looks for, as its author wrote that. It is secret.
	Description string

	patterns []pattern
	// terms are folded.
	terms []string
}

type pattern struct {
	*regexp.Regexp
	sieve *sieve
	// whole refuses a match that is part of a longer word or number.
	whole bool
	// valid, if set, checks what an expression cannot.
	valid func(match string) bool
}

// A Set is the rules of one file. It is safe for concurrent use.
type Set struct {
	Rules []*Rule
}

// Equal reports whether two sets have the same rules, in whatever order and spelling.
func (s *Set) Equal(other *Set) bool { return slices.Equal(s.canonical(), other.canonical()) }

func (s *Set) canonical() (all []string) {
	for _, rule := range s.Rules {
		var patterns []string
		for _, p := range rule.patterns {
			patterns = append(patterns, fmt.Sprint(p.String(), p.whole, p.valid != nil))
		}
		terms := slices.Compact(slices.Sorted(slices.Values(rule.terms)))
		all = append(all, fmt.Sprintf("%q %q %q %q", rule.ID, rule.Reason, patterns, terms))
	}
	slices.Sort(all)
	return all
}

// A Span is a range of bytes in the text that was searched.
type Span struct{ Start, End int }

// Overlaps reports whether the spans share a byte.
func (s Span) Overlaps(o Span) bool { return s.Start < o.End && o.Start < s.End }

// A Hit is one place where a rule applies.
type Hit struct {
	Rule *Rule
	// Span is the whole match, and Cover the parts of it to remove.
	Span
	Cover []Span
	// Near is set if the text only resembles what the rule describes.
	Near bool
}

// Redact returns a short text, such as a file name, with Mark for every hit. No
// person looks at these, so near misses go too.
func (s *Set) Redact(text string) string {
	var spans []Span
	for _, hit := range s.Find(text) {
		spans = append(spans, hit.Cover...)
	}
	slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	var out strings.Builder
	done := 0
	for i, span := range spans {
		if i == 0 || span.Start > done {
			out.WriteString(text[done:span.Start] + Mark)
		}
		done = max(done, span.End)
	}
	return out.String() + text[done:]
}

// Numeric reports whether any rule looks for a number.
func (s *Set) Numeric() bool {
	for _, rule := range s.Rules {
		for _, p := range rule.patterns {
			if p.sieve.digits > 0 {
				return true
			}
		}
	}
	return false
}
