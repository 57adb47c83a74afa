package rtf

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/internal/officeart"
	"custody/shared/extract/office/internal/textwriter"
)

const (
	maxDepth = 1 << 16
	maxFonts = 1 << 16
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
	data
	htmlTag
	// The text of the rest is collected, and used when the group ends.
	title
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
	// lane is where the group's text goes unless it is deleted or hidden.
	lane            textwriter.Lane
	font, fallback  int
	deleted, hidden bool
	// rtfOnly is \htmlrtf: text that was no part of the encapsulated HTML.
	rtfOnly bool
	// preview marks the picture that stands in for an object.
	preview bool
	// outer is the destination that \ud returns to.
	outer destination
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
	// starred is set after \*, and ignore counts what is left of a \u fallback.
	starred bool
	ignore  int

	collected  []byte
	property   string
	properties textwriter.Properties
	date       [6]int
	lanes      textwriter.Lane

	payload      *payload
	payloadDepth int
	objects      int
	previewed    bool
}

func parse(source *io.SectionReader, out extract.Output, html bool) error {
	p := parser{scanner: newScanner(source), out: out, html: html, lanes: textwriter.Aside}
	p.flow, p.art.Out = textwriter.New(out), out
	p.font, p.fallback = noFont, 1
	p.fonts = map[int]int{}
	err := p.document()
	// In a mail body these would describe the editor's template, and change its digest.
	if _, isMail := out.(*collector); !isMail {
		p.flow.Line(p.properties.Lines())
	}
	return cmp.Or(p.flow.Close(), err, p.properties.Err())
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
		p.plain(p.text)
		return nil
	}
	if kind != escapedByte {
		p.decodePending(true)
	}
	starred := p.starred
	p.starred = false
	switch {
	case kind == groupStart:
		if len(p.stack) == maxDepth {
			return evidence.Limit.Faultf("The RTF nests more than %d groups.", maxDepth)
		}
		p.stack, p.ignore = append(p.stack, p.group), 0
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
	p.group, p.stack = p.stack[len(p.stack)-1], p.stack[:len(p.stack)-1]
	if ended >= title && ended != p.destination {
		p.useCollected(ended)
	}
	if p.payload == nil || len(p.stack) >= p.payloadDepth {
		return nil
	}
	done := p.payload
	p.payload = nil
	return p.emit(done)
}

func (p *parser) useCollected(from destination) {
	meta, text := p.out.Meta(), p.collected
	p.collected = p.collected[:0]
	switch from {
	case title:
		meta.Title = cmp.Or(strings.TrimSpace(string(text)), meta.Title)
	case author:
		meta.Author = cmp.Or(strings.TrimSpace(string(text)), meta.Author)
	case created:
		meta.Created = dateOf(p.date)
	case revised:
		meta.Modified = dateOf(p.date)
	case propertyName:
		p.property = string(text)
	case propertyValue:
		p.properties.Add(p.property, string(text))
	case revisers:
		for name := range strings.SplitSeq(string(text), ";") {
			if strings.TrimSpace(name) != "Unknown" {
				p.properties.Add(textwriter.RevisedBy, name)
			}
		}
	case instruction:
		if p.destination == body {
			p.write(textwriter.Shown(text))
			if !p.html {
				p.flow.Note(textwriter.Link(text))
			}
		}
	default:
	}
}

// shown returns the lane of the current text, or false if it is not part of the output.
func (p *parser) shown() (textwriter.Lane, bool) {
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
	return p.lane, true
}

func (p *parser) write(text []byte) {
	if lane, ok := p.shown(); ok {
		if (p.deleted || p.hidden) && len(bytes.TrimSpace(text)) > 0 {
			p.out.Meta().HiddenContent = true
		}
		p.flow.InLane(lane, text)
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
	if lane, ok := p.shown(); ok {
		if p.html {
			p.flow.Rune(lane, '\r')
		}
		p.flow.Rune(lane, '\n')
	}
}
