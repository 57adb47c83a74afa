package numbering

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"custody/shared/evidence"
)

// Headings is how many built-in heading styles Word has.
const Headings = 9

// fieldCounts is how far the numbering fields of one flow of text have come.
type fieldCounts struct {
	// headings holds the number at each level down to the last heading that had an
	// AUTONUM field, and body counts the fields in the paragraphs under that heading.
	headings []int
	body     int
	// builtIn holds the lists that LISTNUM fields have named, and levels the last level used in each.
	builtIn map[string]*List
	levels  map[*List]int
	// last is the list of the latest number, whether a paragraph's or a field's.
	last *List
	// lastUnknown is set if the latest number belongs to a list that is not being counted.
	lastUnknown bool
}

// SkipList says that a paragraph has a number which is not counted here, because the file stores it as text.
func (c *Counters) SkipList() { c.fields.lastUnknown = true }

// Field counts an AUTONUM, AUTONUMLGL, AUTONUMOUT or LISTNUM field (ECMA-376 Part 1, 17.16.5), for which
// Word stores no result, and returns the number that it shows. Any other instruction gives nothing.
//
// Heading is the level of the paragraph's built-in heading style from 1, or 0 in body text.
// The error is a Fault, for a number that cannot be worked out.
func (c *Counters) Field(instruction []byte, heading int) (string, error) {
	// These fields have few switches, and the instructions of others can be long.
	const longest = 256
	instruction = bytes.TrimSpace(instruction)
	words := strings.Fields(string(instruction[:min(len(instruction), longest)]))
	if len(words) == 0 {
		return "", nil
	}
	switch name := strings.ToUpper(words[0]); name {
	case "AUTONUM", "AUTONUMLGL", "AUTONUMOUT":
		return c.fields.autoNumber(name, words[1:], heading), nil
	case "LISTNUM":
		return c.listNumber(words[1:])
	}
	return "", nil
}

func (f *fieldCounts) autoNumber(name string, switches []string, heading int) string {
	numbers := f.count(heading)
	level := len(numbers) - 1
	if name == "AUTONUMOUT" {
		own := builtInList("outlinedefault").Levels[min(level, Headings-1)]
		return strings.Replace(own.Pattern, Placeholder(min(level, Headings-1)), own.Style.Format(numbers[level]), 1)
	}
	var label string
	if name == "AUTONUMLGL" {
		for _, number := range numbers[:level] {
			label += strconv.Itoa(number) + "."
		}
	}
	label += styleOfSwitch(switches).Format(numbers[level])
	if slices.Contains(switches, `\e`) {
		return label
	}
	if separator, ok := argument(switches, `\s`); ok {
		return label + separator
	}
	return label + "."
}

// count returns the numbers of the headings above a paragraph, and then its own.
func (f *fieldCounts) count(heading int) []int {
	if heading < 1 || heading > Headings {
		f.body++
		return append(slices.Clone(f.headings), f.body)
	}
	f.body = 0
	if heading <= len(f.headings) {
		f.headings = f.headings[:heading]
		f.headings[heading-1]++
	}
	for len(f.headings) < heading {
		f.headings = append(f.headings, 1)
	}
	return f.headings
}

// argument returns what follows a switch, with or without a space between them.
func argument(switches []string, name string) (value string, found bool) {
	for i, word := range switches {
		value, found = strings.CutPrefix(word, name)
		if !found {
			continue
		}
		if value == "" && i+1 < len(switches) {
			value = switches[i+1]
		}
		return strings.Trim(value, `"`), true
	}
	return "", false
}

// styleOfSwitch reads a general formatting switch, 17.16.4.3. The case of its first letter is that of the result.
func styleOfSwitch(switches []string) Style {
	format, _ := argument(switches, `\*`)
	upper := format != "" && format[0] < 'a'
	switch format = strings.ToLower(format); {
	case format == "roman" && upper:
		return UpperRoman
	case format == "roman":
		return LowerRoman
	case format == "alphabetic" && upper:
		return UpperLetter
	case format == "alphabetic":
		return LowerLetter
	case format == "ordinal":
		return Ordinal
	case format == "cardtext":
		return CardinalText
	case format == "ordtext":
		return OrdinalText
	}
	return Decimal
}

func (c *Counters) listNumber(arguments []string) (string, error) {
	f := &c.fields
	list := f.listOf(arguments)
	level, levelKnown := f.levels[list]
	if value, ok := argument(arguments, `\l`); ok {
		number, _ := strconv.Atoi(value)
		level = min(max(number, 1), Headings) - 1
		levelKnown = true
	}
	// In the list of a paragraph, Word chooses a level by where the field stands.
	if list == nil || !levelKnown {
		f.lastUnknown = true
		return "", evidence.Partial.Faultf("A LISTNUM field's number could not be worked out, and was left out.")
	}
	if value, ok := argument(arguments, `\s`); ok {
		if start, err := strconv.ParseInt(value, 10, 32); err == nil {
			c.Set(list, level, int(start))
		}
	}
	if _, isBuiltIn := f.levels[list]; isBuiltIn {
		f.levels[list] = level
	}
	return c.Next(list, level), nil
}

// listOf returns the list that a LISTNUM field belongs to, or nil. A field that names none continues the latest.
func (f *fieldCounts) listOf(arguments []string) *List {
	name := "numberdefault"
	switch {
	case len(arguments) > 0 && !strings.HasPrefix(arguments[0], `\`):
		name = strings.ToLower(strings.Trim(arguments[0], `"`))
	case f.lastUnknown:
		return nil
	case f.last != nil:
		return f.last
	}
	if list := f.builtIn[name]; list != nil {
		return list
	}
	list := builtInList(name)
	if list == nil {
		return nil
	}
	if f.builtIn == nil {
		f.builtIn = map[string]*List{}
		f.levels = map[*List]int{}
	}
	f.builtIn[name] = list
	f.levels[list] = 0
	return list
}

// builtInList returns one of the three lists that every Word document has, or nil.
func builtInList(name string) *List {
	// No document gives these sequences to lists of its own.
	const firstSequence = math.MinInt
	var list List
	var firstLabels []string
	switch name {
	case "numberdefault":
		list.Sequence = firstSequence
		firstLabels = []string{"1)", "a)", "i)", "(1)", "(a)", "(i)", "1.", "a.", "i."}
	case "outlinedefault":
		list.Sequence = firstSequence + 1
		firstLabels = []string{"I.", "A.", "1.", "a)", "(1)", "(a)", "(i)", "(a)", "(i)"}
	case "legaldefault":
		list.Sequence = firstSequence + 2
		var pattern string
		for level := range Headings {
			pattern += Placeholder(level) + "."
			list.Levels[level] = Level{Style: Decimal, Start: 1, Pattern: pattern}
		}
	default:
		return nil
	}
	styles := map[string]Style{"1": Decimal, "a": LowerLetter, "A": UpperLetter, "i": LowerRoman, "I": UpperRoman}
	for level, label := range firstLabels {
		first := strings.Trim(label, "().")
		list.Levels[level] = Level{Style: styles[first], Start: 1, Pattern: strings.Replace(label, first, Placeholder(level), 1)}
	}
	return &list
}
