package rtf

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/internal/symbolfont"
	"custody/shared/extract/office/internal/officeart"
	"custody/shared/extract/office/internal/pagecount"
	"custody/shared/extract/office/internal/textwriter"
)

const (
	maxDepth = 1 << 16
	maxFonts = 1 << 16
	noList   = -1
	noFont   = -1
)

// A destination is where a group's text goes.
type destination byte

const (
	body destination = iota
	// skipped groups are passed over with everything in them.
	skipped
	// silent groups have no text of their own, but may hold groups that do.
	silent
	fontTable
	listTable
	formField
	formEntry
	data
	htmlTag
	// The text of the rest is collected, and used when the group ends.
	title
	levelText
	author
	instruction
	propertyName
	propertyValue
	revisers
	created
	revised
)

// A group is the state that a closing brace restores.
type group struct {
	destination destination
	// story is where the group's text goes unless it is deleted or hidden.
	story           textwriter.Story
	font, fallback  int
	deleted, hidden bool
	// rtfOnly is \htmlrtf: text that was no part of the encapsulated HTML.
	rtfOnly bool
	// preview marks the picture that stands in for an object.
	preview bool
	// outer is the destination that \ud returns to.
	outer destination
	// list and level are the paragraph's \ls and \ilvl.
	list, level int
	// heading is the paragraph's level in the outline from 1, or 0.
	heading           int
	inNote, inEndnote bool
	// noteDeleted is set in a note that a tracked change has deleted, and which therefore takes no number.
	noteDeleted bool
}

type parser struct {
	scanner
	group
	stack []group

	out  extract.Output
	flow *textwriter.Writer
	art  officeart.Reader
	// html is set when the encapsulated HTML is wanted, not the text.
	html bool

	decoder
	// groupOpened is set just after an opening brace, and starred after a \* there.
	groupOpened, starred bool
	// ignore counts what is left of a \u fallback.
	ignore int

	collected  []byte
	property   string
	properties textwriter.Properties
	date       [6]int
	hasCreated bool
	stories    textwriter.Story

	footnotes, endnotes notes
	// omitted says why an automatic number was left out.
	omitted error

	lists lists
	form  form
	// extent measures the body, to judge the stored count of pages.
	extent pagecount.Body

	payload      *payload
	payloadDepth int
	objects      int
	previewed    bool
}

func parse(source *io.SectionReader, out extract.Output, html bool) error {
	p := parser{scanner: newScanner(source), out: out, html: html, stories: textwriter.Aside}
	p.flow = textwriter.New(out)
	p.art.Out = out
	p.font = noFont
	p.list = noList
	p.fallback = 1
	p.fonts = map[int]int{}
	p.symbolFonts = map[int]*symbolfont.Font{}
	p.lists = lists{byID: map[int]*numbering.List{}, byOverride: map[int]*numbering.List{}}
	p.endnotes.document.Style = numbering.LowerRoman
	p.endnotes.section = p.endnotes.document
	err := p.document()
	p.extent.Bytes = p.flow.Written()
	out.Meta().Pages = pagecount.OfWord(out.Meta().Pages, p.extent)
	// In a mail body these would describe the editor's template, and change its digest.
	if _, isMail := out.(*collector); !isMail {
		p.flow.Line(p.properties.Lines())
	}
	return cmp.Or(p.flow.Close(), err, p.properties.Err(), p.omitted)
}

func (p *parser) document() error {
	for p.flow.Err() == nil {
		kind := p.next()
		// Padding, or whatever else followed the document on its disk, is not text.
		if kind == endOfFile || kind == plainText && len(p.stack) == 0 && bytes.ContainsFunc(p.text, isBinary) {
			break
		}
		if err := p.token(kind); err != nil {
			return err
		}
	}
	p.decodePending(true)
	if len(p.stack) == 0 || p.flow.Err() != nil {
		return p.flow.Err()
	}
	if p.payload != nil {
		p.payload.cut = true
		if err := p.emit(p.payload); err != nil {
			return err
		}
	}
	return evidence.Corrupt.Faultf("The RTF ends before its last group is closed.")
}

func isBinary(r rune) bool { return r < '\t' || r > '\r' && r < ' ' }

func (p *parser) token(kind tokenKind) error {
	if kind == plainText {
		p.groupOpened = p.groupOpened && len(bytes.TrimSpace(p.text)) == 0
		p.plain(p.text)
		return nil
	}
	if kind != escapedByte {
		p.decodePending(true)
	}
	starred := p.starred
	// Only at the start of a group does \* mark a destination. OpenOffice.org also
	// writes it before a style in the middle of one, where it covers that word alone.
	p.starred = p.groupOpened && kind == controlSymbol && p.symbol == '*'
	p.groupOpened = kind == groupStart || p.starred
	switch {
	case kind == groupStart:
		if len(p.stack) == maxDepth {
			return evidence.Limit.Faultf("The RTF nests more than %d groups.", maxDepth)
		}
		p.stack = append(p.stack, p.group)
		p.ignore = 0
	case kind == groupEnd:
		return p.endGroup()
	case kind == controlWord && string(p.text) == "bin":
		length := int64(max(p.number, 0))
		if p.destination == data {
			p.payload.addBinary(p.offset(), length)
		}
		p.skip(length)
	case p.destination == skipped:
	case p.ignore > 0 && (kind != controlWord || string(p.text) != "u"):
		p.ignore--
	case kind == escapedByte:
		p.encoded([]byte{p.symbol})
	case kind == controlSymbol:
		p.controlSymbol()
	default:
		if !p.enter() && !p.word() && starred {
			p.destination = skipped
		}
	}
	return nil
}

func (p *parser) plain(text []byte) {
	if p.destination == data {
		p.payload.addHex(p.offset()-int64(len(text)), text)
		return
	}
	for len(text) > 0 && p.destination != skipped {
		n := 0
		for n < len(text) && (text[n] >= ' ' || text[n] == '\t') {
			n++
		}
		drop := min(p.ignore, n)
		p.ignore -= drop
		p.encoded(text[drop:n])
		text = text[min(n+1, len(text)):]
	}
}

func (p *parser) endGroup() error {
	p.ignore = 0
	if len(p.stack) == 0 {
		return nil
	}
	ended := p.destination
	p.group = p.stack[len(p.stack)-1]
	p.stack = p.stack[:len(p.stack)-1]
	if ended >= title && ended != p.destination {
		p.useCollected(ended)
	}
	if ended == formField && p.destination == body {
		p.writeForm()
	}
	if p.payload == nil || len(p.stack) >= p.payloadDepth {
		return nil
	}
	done := p.payload
	p.payload = nil
	return p.emit(done)
}

func (p *parser) useCollected(from destination) {
	meta := p.out.Meta()
	text := p.collected
	p.collected = p.collected[:0]
	switch from {
	case title:
		meta.Title = cmp.Or(strings.TrimSpace(string(text)), meta.Title)
	case author:
		// LibreOffice gives the last editor as a second \author, after the time of creation.
		if p.hasCreated && meta.Author != "" {
			p.addProperty(textwriter.LastSavedBy, string(text))
		} else {
			meta.Author = cmp.Or(strings.TrimSpace(string(text)), meta.Author)
		}
	case created:
		p.hasCreated = true
		meta.Created = dateOf(p.date)
	case revised:
		meta.Modified = dateOf(p.date)
	case propertyName:
		p.property = string(text)
	case propertyValue:
		p.addProperty(p.property, string(text))
	case levelText:
		p.lists.setPattern(string(text))
	case revisers:
		for name := range strings.SplitSeq(string(text), ";") {
			if strings.TrimSpace(name) != "Unknown" {
				p.properties.Add(textwriter.RevisedBy, name)
			}
		}
	case instruction:
		if p.destination == body {
			p.write(textwriter.Shown(text))
			p.writeNumberField(text)
			p.writeForm()
			if !p.html {
				p.flow.Note(textwriter.Link(text))
			}
		}
	default:
	}
}

func (p *parser) addProperty(name, value string) {
	p.properties.Add(name, value)
	if name == textwriter.LastSavedBy {
		p.out.Meta().LastSavedBy = strings.TrimSpace(value)
	}
}

// shown returns the story of the current text, or false if it is not part of the output.
func (p *parser) shown() (textwriter.Story, bool) {
	switch {
	case p.html:
		return textwriter.Main, p.destination == htmlTag || p.destination == body && !p.rtfOnly
	case p.destination != body:
		return 0, false
	case p.deleted:
		return textwriter.Deleted, true
	case p.hidden:
		return textwriter.Hidden, true
	}
	return p.story, true
}

func (p *parser) write(text []byte) {
	if story, ok := p.shown(); ok {
		if (p.deleted || p.hidden) && len(bytes.TrimSpace(text)) > 0 {
			p.out.Meta().HiddenContent = true
		}
		if story == textwriter.Main && len(text) > 0 && !p.html {
			p.beginText()
		}
		p.flow.InStory(story, text)
	} else if p.destination == fontTable {
		p.addToFontName(text)
	} else if p.destination == formEntry {
		p.form.addToEntry(text)
	} else if p.destination >= title {
		p.gather(text)
	}
}

// gather keeps the text of a destination that is used when its group ends.
func (p *parser) gather(text []byte) {
	switch {
	case p.destination == instruction && len(p.collected) >= textwriter.MaxInstruction:
	case len(p.collected) >= textwriter.MaxProperties:
		p.properties.Overflow()
	default:
		p.collected = append(p.collected, text...)
	}
}

func (p *parser) endLine() {
	if story, ok := p.shown(); ok {
		if p.html {
			p.flow.Rune(story, '\r')
		}
		p.flow.Rune(story, '\n')
	}
}
