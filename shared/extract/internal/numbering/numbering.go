// Package numbering works out the automatic numbers of paragraphs. A document
// stores only how they are to be counted, yet "Article II" is what people cite.
package numbering

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Levels is how deep a list can go: Word allows 9 levels and OpenDocument 10.
const Levels = 10

// maxPattern bounds a label, which is written once for every paragraph.
const maxPattern = 1024

// A Level says how the paragraphs at one depth of a list are labelled.
type Level struct {
	Style Style
	Start int
	// Pattern is the label, with a Placeholder wherever a number goes.
	Pattern string
	// Legal writes every number of the label in Arabic digits: "Section 2.1" under "Article II".
	Legal bool
	// KeepsCounting is how many of the levels just above do not restart this one.
	KeepsCounting int
}

// Placeholder stands in a Pattern for the number of a level, counted from 0.
// It is the character with that code, as in DOC and RTF.
func Placeholder(level int) string { return string(rune(level)) }

// A List is a definition that paragraphs refer to.
type List struct {
	Levels [Levels]Level
	// Sequence identifies the count. Lists with the same Sequence continue one another.
	Sequence int
	// Restarts marks the levels that go back to their Start when this List first uses them.
	Restarts [Levels]bool
}

// Counters holds how far each list has come in one flow of text. The zero value is ready for use.
type Counters struct {
	sequences map[int]*sequence
	used      map[*List]*[Levels]bool
	fields    fieldCounts
}

// A sequence is the current number at each level.
type sequence [Levels]struct {
	number  int
	started bool
}

func (c *Counters) sequenceOf(list *List) *sequence {
	if c.sequences == nil {
		c.sequences = map[int]*sequence{}
		c.used = map[*List]*[Levels]bool{}
	}
	if c.sequences[list.Sequence] == nil {
		c.sequences[list.Sequence] = new(sequence)
	}
	return c.sequences[list.Sequence]
}

// Set makes number the next one at a level.
func (c *Counters) Set(list *List, level, number int) {
	if list != nil && level >= 0 && level < Levels {
		current := &c.sequenceOf(list)[level]
		current.number = number - 1
		current.started = true
	}
}

// Forget frees the count of a sequence that has ended.
func (c *Counters) Forget(sequence int) { delete(c.sequences, sequence) }

// Next counts a paragraph and returns its label. That is empty for a bullet, a nil list or a level that no list has.
func (c *Counters) Next(list *List, level int) string {
	if list == nil || level < 0 || level >= Levels {
		return ""
	}
	if list.Levels[level].Style != Bullet {
		c.fields.last = list
		c.fields.lastUnknown = false
	}
	counts := c.sequenceOf(list)
	if c.restartsNow(list, level) {
		counts[level].started = false
	}
	counts[level].number++
	// A level that was skipped counts as having had its first paragraph.
	for above := range level + 1 {
		if !counts[above].started {
			counts[above].number = list.Levels[above].Start
			counts[above].started = true
		}
	}
	for below := level + 1; below < Levels; below++ {
		if below-level > list.Levels[below].KeepsCounting {
			counts[below].started = false
		}
	}
	return list.label(level, counts)
}

func (c *Counters) restartsNow(list *List, level int) bool {
	if !list.Restarts[level] {
		return false
	}
	if c.used[list] == nil {
		c.used[list] = new([Levels]bool)
	}
	first := !c.used[list][level]
	c.used[list][level] = true
	return first
}

func (l *List) label(level int, counts *sequence) string {
	own := l.Levels[level]
	// A bullet is one character, often a letter of a picture font. Anything longer may be a word, such as "Note:".
	if own.Style == Bullet && (utf8.RuneCountInString(own.Pattern) < 2 || !strings.ContainsFunc(own.Pattern, unicode.IsLetter)) {
		return ""
	}
	var label strings.Builder
	for _, r := range own.Pattern {
		switch {
		case label.Len() > maxPattern:
			return label.String()
		case r >= Levels || r == '\t' && level < Levels-1:
			label.WriteRune(r)
		case int(r) <= level:
			style := l.Levels[r].Style
			if own.Legal && style != DecimalZero && style != None {
				style = Decimal
			}
			label.WriteString(style.Format(counts[r].number))
		}
	}
	return strings.TrimSpace(label.String())
}
