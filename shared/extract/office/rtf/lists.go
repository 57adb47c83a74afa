package rtf

import (
	"custody/shared/extract/office/internal/numbering"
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
	// These count the notes of each kind.
	footnotes, endnotes notes
}

type notes struct {
	numbering.Notes
	count int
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

// noteWord acts on a control word that bears on the numbers of notes, and reports whether it was one.
func (p *parser) noteWord() bool {
	l := &p.lists
	switch string(p.text) {
	case "ftnalt":
		p.inEndnote = true
	case "ftnstart":
		l.footnotes.Start = p.number
	case "aftnstart":
		l.endnotes.Start = p.number
	case "ftnrstpg", "ftnrestart", "sftnrstpg", "sftnrestart":
		l.footnotes.Restarts = true
	case "aftnrestart", "saftnrestart":
		l.endnotes.Restarts = true
	case "ftnnar", "ftnnalc", "ftnnauc", "ftnnrlc", "ftnnruc", "ftnnchi":
		l.footnotes.Style = noteStyle(string(p.text[len("ftnn"):]))
	case "aftnnar", "aftnnalc", "aftnnauc", "aftnnrlc", "aftnnruc", "aftnnchi":
		l.endnotes.Style = noteStyle(string(p.text[len("aftnn"):]))
	case "chftn":
		p.writeNoteNumber()
	default:
		return false
	}
	return true
}

func noteStyle(suffix string) numbering.Style {
	switch suffix {
	case "alc":
		return numbering.LowerLetter
	case "auc":
		return numbering.UpperLetter
	case "rlc":
		return numbering.LowerRoman
	case "ruc":
		return numbering.UpperRoman
	case "chi":
		return numbering.Chicago
	}
	return numbering.Decimal
}

// writeNoteNumber writes the number at the head of a note. The one in the body is left out, since it would join a word.
func (p *parser) writeNoteNumber() {
	if !p.inNote || p.html {
		return
	}
	kind := &p.lists.footnotes
	if p.inEndnote {
		kind = &p.lists.endnotes
	}
	p.flow.LabelInStory(p.story, kind.Label(kind.count))
	kind.count++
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
