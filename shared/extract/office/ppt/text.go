package ppt

import (
	"bytes"

	"custody/shared/evidence"
	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/internal/symbolfont"
	"custody/shared/extract/office/internal/officeart"
	"custody/shared/extract/office/ole"
)

// An outlineKey names one of the texts that the document's list of slides holds.
type outlineKey struct{ slideID, index int64 }

// readTextTables finds in the document what its texts refer to: the fonts, and the numbering of the placeholders.
func (p *presentation) readTextTables(parent record, depth int) {
	const faceNameSize, maxStyle = 64, 1 << 20
	var key outlineKey
	for rec := range p.inside(parent) {
		switch rec.Type {
		case rtFontEntityAtom:
			p.fonts[rec.Instance] = symbolfont.Named(rec.body(faceNameSize).WideString())
		case rtOutlineTextPropsHeader9Atom:
			key = outlineKey{slideID: rec.body(4).U32(0), index: rec.Instance}
		case rtStyleTextProp9Atom:
			p.outlineSchemes[key] = readSchemes(rec.body(maxStyle))
		case rtEnvironment, rtFontCollection, rtList, rtProgTags, rtProgBinaryTag, rtBinaryTagDataBlob, rtOutlineTextProps9:
			if depth < maxDepth {
				p.readTextTables(rec, depth+1)
			}
		}
	}
}

func (p *presentation) textOf(rec record) ole.Data {
	const maxText = 16 << 20
	text := rec.body(maxText)
	if text.Len() == maxText && rec.End-rec.Start > maxText {
		p.fault = evidence.Limit.Faultf("A text is longer than 16 MiB and was cut.")
	}
	return text
}

// styledText returns a TextCharsAtom or TextBytesAtom in UTF-8, with its automatic numbers and its symbols as they are shown.
func (p *presentation) styledText(rec, parent record, s *scope) []byte {
	const maxStyle = 1 << 20
	raw := p.textOf(rec)
	width := int64(1)
	decode := ole.Data.AppendNarrow
	if rec.Type == rtTextCharsAtom {
		width = 2
		decode = ole.Data.AppendWide
	}
	var paragraphs []paragraphRun
	var characters []characterRun
	if style, ok := officeart.RecordAt(rec.in, rec.End); ok && style.Type == rtStyleTextPropAtom && style.End <= parent.End {
		paragraphs, characters = readRuns(style.Body(rec.in, maxStyle), raw.Len()/width)
	}
	isMark := func(at int64) bool { return raw.U8(at*width) == '\r' && (width == 1 || raw.U8(at*width+1) == 0) }

	text := p.text[:0]
	var box numbering.TextBox
	at := int64(0)
	for _, run := range characters {
		for end := min(run.end, raw.Len()/width); at < end; {
			for len(paragraphs) > 0 && paragraphs[0].end <= at {
				paragraphs = paragraphs[1:]
			}
			if len(paragraphs) > 0 && (at == 0 || isMark(at-1)) && !isMark(at) {
				if label := box.Next(int(paragraphs[0].level), s.schemeOf(paragraphs[0], run)); label != "" {
					text = append(text, label+" "...)
				}
			}
			next := at + 1
			for next < end && !isMark(next-1) {
				next++
			}
			piece := decode(raw[at*width:next*width], nil)
			text = append(text, p.fonts[run.symbolFont].ConvertPrivate(p.fonts[run.font].Convert(piece))...)
			at = next
		}
	}
	return decode(raw.From(at*width), text)
}

// schemeOf returns the numbering of a paragraph that begins in a run of characters.
func (s *scope) schemeOf(paragraph paragraphRun, run characterRun) numbering.Scheme {
	for _, entry := range [...]int64{run.entry, run.pp9rt} {
		if !paragraph.bulletOff && entry < int64(len(s.schemes)) {
			return s.schemes[entry]
		}
	}
	return numbering.Scheme{}
}

func (p *presentation) write(text []byte, s *scope) error {
	p.text = text
	// A lone asterisk stands for a slide number, date or footer.
	if trimmed := bytes.TrimSpace(text); s.prompt || len(trimmed) == 0 || string(trimmed) == "*" {
		return nil
	}
	if s.notes {
		p.out.Meta().HiddenContent = true
	}
	for i, c := range text {
		if c == '\r' || c == '\v' {
			text[i] = '\n'
		}
	}
	_, err := p.out.Write(append(text, '\n'))
	return err
}
