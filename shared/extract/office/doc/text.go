package doc

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"unicode/utf8"

	"math"

	"golang.org/x/text/encoding/charmap"

	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/ole"
	"custody/shared/internal/charset"
)

// Characters with a meaning of their own, [MS-DOC] 2.4.1 and 2.8.25.
const (
	picture           = 0x01
	noteNumber        = 0x02
	cellMark          = 0x07
	fieldBegin        = 0x13
	fieldSeparator    = 0x14
	fieldEnd          = 0x15
	nonBreakingHyphen = 0x1e
)

const maxFieldDepth = 256

type field struct {
	inResult bool
	// object is set if the result only previews an embedded object.
	object bool
}

// fields tracks the fields that are open in a story.
type fields struct {
	open []field
	// instructions counts those that have not reached their result, and
	// suppressedFrom is where the run with the outermost of them began.
	instructions   int
	suppressedFrom int64
	instruction    []byte
	// ignored is set when a story's fields have proved unbalanced.
	ignored bool
}

// story writes the text between two character positions.
func (d *document) story(start, end int64) error {
	d.fields = fields{}
	d.counters = numbering.Counters{}
	d.paragraphEnd = start
	if len(d.lists) == 0 && d.fib.version != word6 {
		d.paragraphEnd = math.MaxInt64 // Nothing is numbered, so the paragraphs need not be looked up.
	}
	err := d.span(start, end)
	if err == nil && d.instructions > 0 {
		// A field that never ends must not swallow the rest.
		from := d.suppressedFrom
		d.fields = fields{ignored: true}
		err = d.span(from, end)
	}
	return cmp.Or(err, d.flow.Close())
}

func (d *document) span(cp, end int64) error {
	const chunk = 16 << 10
	first := sort.Search(len(d.pieces), func(i int) bool { return d.pieces[i].end > cp })
	for i, p := range d.pieces[first:] {
		for cp = max(cp, p.start); cp < min(p.end, end) && d.flow.Err() == nil; {
			if cp >= d.paragraphEnd {
				d.paragraphEnd = d.beginParagraph(d.pieces[first+i:], cp)
			}
			fc := p.fc + (cp-p.start)*p.width
			props, runEnd := d.characterProperties(p, fc)
			count := min(p.end-cp, end-cp, d.paragraphEnd-cp, max((runEnd-fc)/p.width, 1), chunk)
			d.raw = slices.Grow(d.raw[:0], int(count*p.width))[:count*p.width]
			n, _ := d.text.ReadAt(d.raw, fc)
			raw := d.raw[:n]
			if count == chunk {
				raw = wholeCharacters(raw, p.width)
			}
			// Pieces that share their bytes could make a small file endless.
			d.budget -= raw.Len()
			if raw.Len() < p.width || d.budget < 0 {
				d.damaged("Part of its text is missing.")
				cp = min(p.end, end)
				break
			}
			if err := d.run(raw, p.width, &props, cp, fc); err != nil {
				return err
			}
			cp += raw.Len() / p.width
		}
		if p.end >= end {
			return d.flow.Err()
		}
	}
	if cp < end {
		d.damaged("Part of its text is missing.")
	}
	return d.flow.Err()
}

// wholeCharacters shortens a chunk so that it splits neither a surrogate pair
// nor a double-byte character.
func wholeCharacters(raw ole.Data, width int64) ole.Data {
	if width == 2 {
		if raw.U16(raw.Len()-2)&0xfc00 == 0xd800 {
			return raw[:len(raw)-2]
		}
		return raw
	}
	if i := bytes.LastIndexByte(raw, '\r'); i >= 0 {
		return raw[:i+1]
	}
	return raw
}

// run writes characters that have the same properties.
func (d *document) run(raw ole.Data, width int64, props *properties, cp, fc int64) error {
	if props.special && props.symbol != 0 {
		d.write(props, bytes.Repeat([]byte(string(d.fontAt(props.symbolFont).symbols.Rune(props.symbol))), int(raw.Len()/width)))
		return nil
	}
	from := int64(0)
	for at := int64(0); at+width <= raw.Len(); at += width {
		c := raw[at]
		if c >= ' ' || width == 2 && raw[at+1] != 0 {
			continue
		}
		d.write(props, d.decode(raw[from:at], width, props))
		from = at + width
		if c == fieldBegin && d.instructions == 0 {
			d.suppressedFrom = cp + from/width
		}
		if err := d.control(c, props, fc+at); err != nil {
			return err
		}
	}
	// Before Word 97, special characters above the controls stand for dates and page numbers.
	if !props.special || d.fib.version == word97 {
		d.write(props, d.decode(raw[from:], width, props))
	}
	return nil
}

// decode returns characters in UTF-8, as their font shows them. The result is valid until the next call.
func (d *document) decode(raw ole.Data, width int64, props *properties) []byte {
	font := d.fontAt(props.font)
	switch {
	case width == 2 && (d.fib.version == word97 || font.symbols != nil):
		d.decoded = raw.AppendWide(d.decoded[:0])
	case font.symbols != nil:
		d.decoded = raw.AppendNarrow(d.decoded[:0])
	case width == 2:
		return d.decodeOldWide(raw, props)
	case !slices.ContainsFunc(raw, func(c byte) bool { return c >= utf8.RuneSelf }):
		return raw
	default:
		enc := cmp.Or(font.encoding, d.encoding)
		if meta := d.out.Meta(); d.fib.version != word97 && meta.Charset == "" {
			meta.Charset = charset.Name(enc)
			meta.CharsetGuessed = font.encoding == nil && d.encodingAssumed
		}
		d.decoded = slices.Grow(d.decoded[:0], utf8.UTFMax*len(raw))
		n, _, _ := enc.NewDecoder().Transform(d.decoded[:cap(d.decoded)], raw, true)
		return d.decoded[:n]
	}
	return font.symbols.Convert(d.decoded)
}

// decodeOldWide reads the two-byte characters of Word 6 and 95. Each holds one
// character of the code page, or of Unicode if it is too large for a page of single bytes.
func (d *document) decodeOldWide(raw ole.Data, props *properties) []byte {
	_, singleByte := cmp.Or(d.fontAt(props.font).encoding, d.encoding).(*charmap.Charmap)
	var text []byte
	for ; len(raw) >= 2; raw = raw[2:] {
		switch {
		case raw[1] == 0:
			text = append(text, d.decode(raw[:1], 1, props)...)
		case singleByte:
			text = utf8.AppendRune(text, rune(raw.U16(0)))
		default:
			text = append(text, d.decode(ole.Data{raw[1], raw[0]}, 1, props)...)
		}
	}
	return text
}

func storyOf(props *properties) textwriter.Story {
	switch {
	case props.deleted:
		return textwriter.Deleted
	case props.hidden:
		return textwriter.Hidden
	}
	return textwriter.Main
}

func (d *document) write(props *properties, text []byte) {
	if d.instructions > 0 {
		if d.instructions == 1 && len(d.instruction) < textwriter.MaxInstruction {
			d.instruction = append(d.instruction, text...)
		}
		return
	}
	if (props.deleted || props.hidden || props.inserted) && len(bytes.TrimSpace(text)) > 0 {
		d.out.Meta().HiddenContent = true
	}
	d.flow.InStory(storyOf(props), text)
}

func (d *document) control(c byte, props *properties, fc int64) error {
	r := '\n'
	switch c {
	case fieldBegin, fieldSeparator, fieldEnd:
		d.fieldMark(c, props, fc)
		return nil
	case picture:
		return d.picture(props)
	case noteNumber:
		d.writeNoteNumber(props)
		return nil
	case '\f':
		d.extent.Breaks++
	case '\r', '\v', 0x0e:
		d.extent.Lines++
	case '\t':
		r = '\t'
	case nonBreakingHyphen:
		r = '-'
	case cellMark:
		// Word 2's paragraph properties are not read: there a row ends in two marks.
		if !d.endsRow(fc) && (d.fib.version != word2 || fc != d.lastCellMark+1) {
			r = '\t'
		}
		d.lastCellMark = fc
	default:
		return nil
	}
	if d.instructions == 0 {
		d.flow.Rune(storyOf(props), r)
	}
	return nil
}

func (d *document) fieldMark(c byte, props *properties, fc int64) {
	top := len(d.open) - 1
	switch {
	case d.ignored:
		d.flow.Rune(storyOf(props), ' ')
	case c == fieldBegin:
		if len(d.open) < maxFieldDepth {
			d.open = append(d.open, field{})
			d.instructions++
		}
	case top < 0:
	default:
		if f := &d.open[top]; !f.inResult {
			f.inResult = true
			f.object = props.ole2 && d.hasObject(props.location)
			d.instructions--
			if d.instructions == 0 {
				d.write(props, textwriter.Shown(d.instruction))
				d.writeNumberField(props, fc)
				d.flow.Note(textwriter.Link(d.instruction))
				d.instruction = d.instruction[:0]
			}
		}
		if c == fieldEnd {
			d.open = d.open[:top]
		}
	}
}
