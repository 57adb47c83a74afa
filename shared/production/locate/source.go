package locate

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"custody/shared/production/plan"
	"custody/shared/production/rules"
)

// A secret is a hit, without what layout may change. It is only ever in memory.
type secret struct {
	rule    *rules.Rule
	letters string
}

func secretOf(hit rules.Hit, text string) secret {
	return secret{hit.Rule, strings.ToLower(only(inWord, norm.NFKC.String(text[hit.Start:hit.End])))}
}

// Expect takes the text of a converted source, before the first page: as it
// should be shown, and in its other versions. Each hit there must reappear as a box.
func (s *Survey) Expect(shown string, versions ...string) {
	s.owed = map[secret]int{}
	for i, text := range append([]string{shown}, versions...) {
		if i > 0 && text == shown {
			continue
		}
		counts := map[secret]int{}
		for _, hit := range s.Rules.Find(text) {
			if hit.Near {
				continue
			}
			key := secretOf(hit, text)
			counts[key]++
			if counts[key] > s.owed[key] {
				s.owed[key]++
				if i > 0 && !slices.Contains(s.broken, key) {
					s.broken = append(s.broken, key)
				}
			}
		}
	}
}

// unfound says, for each rule, how many expected hits no page showed.
func (s *Survey) unfound() (doubts []string) {
	missing := map[*rules.Rule]int{}
	for key, count := range s.owed {
		missing[key.rule] += count
	}
	for _, rule := range s.Rules.Rules {
		if missing[rule] > 0 {
			doubts = append(doubts, fmt.Sprintf("The source has hits of the rule %q (%d) that were not found whole on its pages. "+
				"They may be broken up by tracked changes, or be in comments or hidden text, which are left out.", rule.ID, missing[rule]))
		}
	}
	return doubts
}

// findBroken proposes a box wherever the letters of a broken hit come in order
// and close together, with deleted or inserted ones among them.
func (p *pageSurvey) findBroken() {
	const mostBetween = 24
	for _, key := range p.broken {
		want := []rune(key.letters)
		for start := 0; start < len(p.own.text) && len(want) > 0; start++ {
			matched, between, end := 0, 0, 0
			for at, r := range p.own.text[start:] {
				if unicode.ToLower(r) == want[matched] {
					matched++
				} else if inWord(r) {
					between++
				}
				end = start + at + 1
				if matched == 0 || matched == len(want) || between > min(mostBetween, len(want)) {
					break
				}
			}
			if matched < len(want) {
				continue
			}
			// The rest of the word may be the other version's last letters.
			rest, _, _ := strings.Cut(strings.ReplaceAll(p.own.text[end:min(end+mostBetween, len(p.own.text))], "\r", " "), " ")
			span := rules.Span{Start: start, End: end + len(rest)}
			p.Boxes = append(p.Boxes, doubted(plan.Interrupted, p.own.boxes(key.rule, []rules.Span{span}, p.Bounds(), p.image))...)
			start = span.End - 1
		}
	}
}
