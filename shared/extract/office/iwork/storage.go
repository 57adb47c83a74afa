package iwork

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf16"

	"google.golang.org/protobuf/encoding/protowire"

	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/office/internal/textwriter"
)

// plainText returns the characters of a StorageArchive, which holds one flow of text.
func plainText(storage *object) string {
	const text = 3
	var all strings.Builder
	for piece := range storage.all(text) {
		all.Write(piece)
	}
	return all.String()
}

// isParagraphEnd also knows the control characters that end a section, a page or a column.
func isParagraphEnd(r rune) bool { return r < ' ' && r != '\t' && r != footnoteMark || r == '\u2029' }

const (
	footnoteMark = 0x0e
	// attachmentMark stands where a picture, a table or a page number is anchored.
	attachmentMark = '\ufffc'
)

func readable(text string) []byte {
	return bytes.TrimSpace(bytes.Map(func(r rune) rune {
		switch {
		case r == footnoteMark:
			return -1
		case r == attachmentMark:
			return ' '
		case r == '\u2028' || isParagraphEnd(r):
			return '\n'
		}
		return r
	}, []byte(text)))
}

// An attributeTable gives a property of a text from each of a series of positions, counted in UTF-16 units.
type attributeTable struct {
	entries []message
	// current is the last entry that has been reached.
	current message
}

func attributesOf(storage *object, field protowire.Number) attributeTable {
	const entries = 1
	return attributeTable{entries: slices.Collect(storage.get(field).all(entries))}
}

// at returns the entry in force at a position, and whether it begins there. Positions must not go back.
func (t *attributeTable) at(position uint64) (entry message, begins bool) {
	const characterIndex = 1
	for len(t.entries) > 0 && t.entries[0].number(characterIndex) <= position {
		t.current = t.entries[0]
		t.entries = t.entries[1:]
	}
	return t.current, t.current.number(characterIndex) == position
}

// writeStorage writes each paragraph after its automatic number.
func (d *document) writeStorage(storage *object) {
	const paragraphData, listStyles, paragraphStarts, insertions, deletions = 6, 7, 14, 21, 22
	const entryValue = 2
	text := plainText(storage)
	if d.prompts[text] {
		return
	}
	if d.prompts != nil {
		d.prompts[text] = true
	}
	if storage.get(insertions) != nil || storage.get(deletions) != nil {
		d.meta.HiddenContent = true
	}
	levels := attributesOf(storage, paragraphData)
	styles := attributesOf(storage, listStyles)
	starts := attributesOf(storage, paragraphStarts)
	var counters numbering.Counters
	var style *object
	var list *numbering.List
	for position := uint64(0); text != ""; {
		paragraph := firstParagraph(text)
		if entry, _ := styles.at(position); entry.get(entryValue) != nil && d.follow(entry.get(entryValue)) != style {
			style = d.follow(entry.get(entryValue))
			list = d.listOf(style)
		}
		data, _ := levels.at(position)
		level := int(min(data.number(entryValue), numbering.Levels-1))
		if start, begins := starts.at(position); begins && start.number(entryValue) > 0 {
			counters.Set(list, level, int(uint32(start.number(entryValue))))
		}
		if shown := readable(paragraph); len(shown) > 0 {
			d.text.Gap(textwriter.Line)
			if list != nil && list.Levels[level].Pattern != "" {
				d.text.Label(counters.Next(list, level))
			}
			d.text.Text(shown)
		}
		position += uint64(len(utf16.Encode([]rune(paragraph))))
		text = text[len(paragraph):]
	}
	d.text.Gap(textwriter.Line)
}

// firstParagraph includes the character that ends it.
func firstParagraph(text string) string {
	for i, r := range text {
		if isParagraphEnd(r) {
			return text[:i+len(string(r))]
		}
	}
	return text
}

// inherited returns the values, one for each level, of a field of a ListStyleArchive or of the nearest parent that has it.
func (d *document) inherited(style *object, field protowire.Number) (values []uint64) {
	const super, parent = 1, 3
	for depth := 0; len(values) == 0 && style.kind != 0 && depth < maxDepth; depth++ {
		for value := range style.all(field) {
			values = slices.AppendSeq(values, value.numbers())
		}
		style = d.follow(style.get(super, parent))
	}
	return append(values, make([]uint64, numbering.Levels)...)
}

// listOf returns how a list style labels each level. A level that is not numbered has no Pattern.
func (d *document) listOf(style *object) *numbering.List {
	const labelTypes, numberTypes, tieredNumbers, numberLabel = 11, 15, 25, 3
	labels := d.inherited(style, labelTypes)
	types := d.inherited(style, numberTypes)
	tiered := d.inherited(style, tieredNumbers)
	// The types come in threes, for "1.", "(1)" and "1)".
	styles := [...]numbering.Style{
		numbering.Decimal, numbering.UpperRoman, numbering.LowerRoman, numbering.UpperLetter, numbering.LowerLetter,
	}
	list := &numbering.List{}
	var tiers string
	for i := range list.Levels {
		level := &list.Levels[i]
		level.Start = 1
		if types[i]/3 < uint64(len(styles)) {
			level.Style = styles[types[i]/3]
		}
		number := numbering.Placeholder(i)
		if tiered[i] != 0 {
			number = tiers + number
		}
		tiers += numbering.Placeholder(i) + "."
		if labels[i] == numberLabel {
			level.Pattern = [...]string{number + ".", "(" + number + ")", number + ")"}[types[i]%3]
		}
	}
	return list
}
