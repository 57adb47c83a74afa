package odf

import (
	"cmp"
	"strconv"
	"strings"

	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/office/internal/xmlscan"
)

// An openList is a text:list that is being read (OpenDocument 1.3 Part 3, 5.3).
type openList struct {
	style    string
	sequence int
	level    int
	// awaitsLabel is set from the start of an item to its first paragraph.
	awaitsLabel bool
	// startValue is the number that the item asks for, or -1.
	startValue int
}

// lists counts the lists and headings of one part.
type lists struct {
	counters numbering.Counters
	// open is the lists around the current paragraph. A note, frame or cell starts afresh, and outer keeps what it interrupts.
	open  []openList
	outer [][]openList
	// A list may continue the one with a given id, or the last one in its style.
	byID, byStyle map[string]int
	sequences     int
}

// outlineSequence is the count of the headings. Those of the lists follow it.
const outlineSequence = 0

func styleOfFormat(format string, letterSync bool) numbering.Style {
	switch {
	case format == "":
		return numbering.None
	case format == "I":
		return numbering.UpperRoman
	case format == "i":
		return numbering.LowerRoman
	case format == "A" && letterSync:
		return numbering.UpperLetter
	case format == "a" && letterSync:
		return numbering.LowerLetter
	case format == "A":
		return numbering.UpperAlphabetic
	case format == "a":
		return numbering.LowerAlphabetic
	}
	// LibreOffice names the other styles by their first few numbers.
	first, _, _ := strings.Cut(format, ",")
	for _, style := range [...]numbering.Style{
		numbering.DecimalZero, numbering.Ordinal, numbering.CardinalText, numbering.OrdinalText,
		numbering.RussianLower, numbering.RussianUpper, numbering.Circled, numbering.Chinese, numbering.Chicago,
		numbering.GreekLower, numbering.GreekUpper,
	} {
		if style.Format(1) == first {
			return style
		}
	}
	return numbering.Decimal
}

// readListStyle reads a text:list-style or text:outline-style, 16.32 and 16.36.
func readListStyle(s *xmlscan.Scanner) *numbering.List {
	list := &numbering.List{}
	for i := range list.Levels {
		list.Levels[i].Style = numbering.None
	}
	for depth := s.Depth; s.Inside(depth); {
		if !s.Is("list-level-style-number") && !s.Is("outline-level-style") {
			continue
		}
		if index := s.Int("level", 1) - 1; index >= 0 && index < numbering.Levels {
			list.Levels[index] = numbering.Level{
				Style:   styleOfFormat(string(s.Attr("num-format")), s.Bool("num-letter-sync", false)),
				Start:   s.Int("start-value", 1),
				Legal:   s.Bool("is-legal", false),
				Pattern: patternOf(s, list, index),
			}
		}
	}
	return list
}

func patternOf(s *xmlscan.Scanner, list *numbering.List, index int) string {
	if pattern := string(s.Attr("num-list-format")); pattern != "" {
		for i := range numbering.Levels {
			pattern = strings.ReplaceAll(pattern, "%"+strconv.Itoa(i+1)+"%", numbering.Placeholder(i))
		}
		return pattern
	}
	pattern := string(s.Attr("num-prefix"))
	shown := min(max(s.Int("display-levels", 1), 1), index+1)
	for i := index + 1 - shown; i < index; i++ {
		if list.Levels[i].Style != numbering.None {
			pattern += numbering.Placeholder(i) + "."
		}
	}
	return pattern + numbering.Placeholder(index) + string(s.Attr("num-suffix"))
}

func (l *lists) beginList(s *xmlscan.Scanner) {
	list := openList{style: string(s.Attr("style-name"))}
	if len(l.open) > 0 {
		parent := &l.open[len(l.open)-1]
		parent.awaitsLabel = false
		list.style = cmp.Or(list.style, parent.style)
		list.sequence = parent.sequence
		list.level = parent.level + 1
	} else {
		list.sequence = l.sequenceOf(s, list.style)
	}
	if len(l.open) < maxEntries {
		l.open = append(l.open, list)
	}
}

// sequenceOf returns the count that an outermost list continues, or a new one.
func (l *lists) sequenceOf(s *xmlscan.Scanner, style string) int {
	if l.byID == nil {
		l.byID = map[string]int{}
		l.byStyle = map[string]int{}
	}
	sequence := l.byID[string(s.Attr("continue-list"))]
	if sequence == 0 && s.Bool("continue-numbering", false) {
		sequence = l.byStyle[style]
	}
	if sequence == 0 {
		l.sequences++
		sequence = l.sequences
		l.counters.Forget(sequence - maxEntries)
	}
	if id := string(s.Attr("id")); id != "" && len(l.byID) < maxEntries {
		l.byID[id] = sequence
	}
	if len(l.byStyle) < maxEntries {
		l.byStyle[style] = sequence
	}
	return sequence
}

func (l *lists) endList() { l.open = l.open[:max(len(l.open)-1, 0)] }

func (l *lists) beginItem(s *xmlscan.Scanner) {
	if len(l.open) > 0 {
		list := &l.open[len(l.open)-1]
		list.awaitsLabel = s.Is("list-item")
		list.startValue = s.Int("start-value", -1)
	}
}

func (l *lists) interrupt() {
	if len(l.outer) < maxEntries {
		l.outer = append(l.outer, l.open)
		l.open = nil
	}
}

func (l *lists) resume() {
	if last := len(l.outer) - 1; last >= 0 {
		l.open = l.outer[last]
		l.outer = l.outer[:last]
	}
}

// label counts the paragraph or heading that s is at, and returns its number.
func (l *lists) label(s *xmlscan.Scanner, all *styles) string {
	if len(l.open) == 0 {
		return l.headingLabel(s, all)
	}
	item := &l.open[len(l.open)-1]
	if !item.awaitsLabel {
		return ""
	}
	item.awaitsLabel = false
	name := item.style
	if name == "" {
		name = all.resolve("paragraph", s.Attr("style-name")).list
	}
	return l.next(all.lists[name], item.sequence, item.level, item.startValue)
}

func (l *lists) headingLabel(s *xmlscan.Scanner, all *styles) string {
	if !s.Is("h") || s.Bool("is-list-header", false) {
		return ""
	}
	// A style that names a list style, even an empty one, takes its headings out of the outline's count.
	if style := all.resolve("paragraph", s.Attr("style-name")); style.setsList && (style.list == "" || style.list != all.outlineName) {
		return ""
	}
	// OpenOffice.org 1 calls the attribute "level".
	level := s.Int("outline-level", s.Int("level", 1)) - 1
	return l.next(all.outline, outlineSequence, level, s.Int("start-value", -1))
}

func (l *lists) next(style *numbering.List, sequence, level, startValue int) string {
	if style == nil {
		return ""
	}
	style.Sequence = sequence
	if startValue >= 0 {
		l.counters.Set(style, level, startValue)
	}
	return l.counters.Next(style, level)
}
