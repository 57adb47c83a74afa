package rtf

import (
	"cmp"

	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/office/internal/textwriter"
)

// maxLists bounds the list table and the table of overrides.
const maxLists = 1 << 12

// lists holds the \listtable and \listoverridetable. Most writers also store each paragraph's
// number as text, in a \listtext or \pntext group. The count here serves those that do not.
type lists struct {
	byID       map[int]*numbering.List
	byOverride map[int]*numbering.List
	// current is the list or override that is being read, and level its last level so far.
	current *numbering.List
	level   int
	// inOverride is set in the table of overrides.
	inOverride bool
	counters   numbering.Counters

	// begun is set once the current paragraph has text, and stored once the file has shown that it stores its numbers.
	begun, stored bool
}

// listWord acts on a control word in either table.
func (p *parser) listWord() {
	l := &p.lists
	switch string(p.text) {
	case "list", "listoverride":
		l.inOverride = string(p.text) == "listoverride"
		l.current = &numbering.List{}
		l.level = -1
	case "listid":
		if definition := l.byID[p.number]; l.inOverride && definition != nil && l.current != nil {
			*l.current = *definition
		} else if !l.inOverride && l.current != nil && len(l.byID) < maxLists {
			l.current.Sequence = p.number
			l.byID[p.number] = l.current
		}
	case "ls":
		if len(l.byOverride) < maxLists && p.number != noList {
			l.byOverride[p.number] = l.current
		}
	case "lfolevel":
		l.level++
	case "listlevel":
		if !l.inOverride {
			l.level++
		}
	default:
		p.levelWord()
	}
}

// currentLevel returns the level that is being read, or one that nothing uses.
func (l *lists) currentLevel() *numbering.Level {
	if l.current == nil || l.level < 0 || l.level >= numbering.Levels {
		return &numbering.Level{}
	}
	return &l.current.Levels[l.level]
}

func (p *parser) levelWord() {
	l := &p.lists
	switch string(p.text) {
	case "levelnfc", "levelnfcn":
		l.currentLevel().Style = numbering.StyleOfCode(p.number)
	case "levelstartat":
		l.currentLevel().Start = p.number
	case "levellegal":
		l.currentLevel().Legal = p.number != 0
	case "levelnorestart":
		l.currentLevel().KeepsCounting = p.number * numbering.Levels
	case "listoverridestartat":
		if l.current != nil && l.level >= 0 && l.level < numbering.Levels {
			l.current.Restarts[l.level] = true
		}
	case "leveltext":
		p.collect(levelText)
	}
}

// setPattern takes a \leveltext, whose first character is its length.
func (l *lists) setPattern(text string) {
	if pattern := []rune(text); len(pattern) > 0 {
		l.currentLevel().Pattern = string(pattern[1:min(1+int(pattern[0]), len(pattern))])
	}
}

// beginText counts the current paragraph of the body at its first text, and writes its number if the file does not.
func (p *parser) beginText() {
	l := &p.lists
	if l.begun || l.stored {
		return
	}
	l.begun = true
	p.flow.Label(l.counters.Next(l.byOverride[p.list], p.level))
}

// writeNumberField writes the number that an AUTONUM or LISTNUM field shows.
func (p *parser) writeNumberField(instruction []byte) {
	if p.deleted || p.html {
		return
	}
	number, err := p.lists.counters.Field(instruction, p.heading)
	p.write([]byte(number))
	p.omitted = cmp.Or(p.omitted, err)
}

func (p *parser) endParagraph() {
	if p.destination != body || p.story != textwriter.Main || p.deleted || p.html {
		return
	}
	// An empty paragraph has its number too.
	p.beginText()
	p.lists.begun = false
	p.extent.Lines++
}
