package ppt

import (
	"iter"
	"maps"
	"slices"

	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/office/internal/officeart"
)

const maxDepth = 64

// The instances of SlideListWithTextContainer, [MS-PPT] 2.4.14.
const (
	slideList = 0
	notesList = 2
)

// A page is a slide or its notes, as the document lists it.
type page struct {
	persistID, slideID int64
	// outline spans the placeholders' text, which is kept in the list.
	outline record
	notes   bool
}

// A scope is what a walk has learnt about the object that it is in.
type scope struct {
	depth int
	// master is set on a master, and prompt in a shape of it that only says "Click to edit".
	master, prompt bool
	notes          bool
	notesID        int64
	// outline names the next text of the slide's placeholders, and schemes is the numbering of the current text.
	outline outlineKey
	schemes []numbering.Scheme
}

// inside yields the records in a container.
func (p *presentation) inside(parent record) iter.Seq[record] {
	return func(yield func(record) bool) {
		for offset := parent.Start; offset+officeart.HeaderSize <= parent.End; {
			rec, ok := officeart.RecordAt(parent.in, offset)
			// Objects that share their bytes could make a small file endless.
			p.budget--
			if !ok || p.budget < 0 {
				p.damaged("A slide is cut short.")
				return
			}
			if rec.End > parent.End {
				// Other programs use the tags for data of their own.
				if parent.Type == rtBinaryTagDataBlob {
					return
				}
				p.damaged("A record reaches past the end of its container.")
				rec.End = parent.End
			}
			if !yield(record{rec, parent.in}) {
				return
			}
			offset = rec.End
		}
	}
}

// pages reads one of the document's lists: the pages in order, and by their ids.
func (p *presentation) pages(document record, instance int64) (inOrder []*page, byID map[int64]*page) {
	const atSlideID = 12 // [MS-PPT] 2.4.14.5
	byID = map[int64]*page{}
	for list := range p.inside(document) {
		if list.Type != rtSlideListWithText || list.Instance != instance {
			continue
		}
		current := &page{}
		for rec := range p.inside(list) {
			if rec.Type == rtSlidePersistAtom {
				atom := rec.body(atSlideID + 4)
				current = &page{persistID: atom.U32(0), slideID: atom.U32(atSlideID), outline: list, notes: instance == notesList}
				current.outline.Start = rec.End
				inOrder = append(inOrder, current)
				byID[current.slideID] = current
			}
			current.outline.End = rec.End
		}
	}
	return inOrder, byID
}

// document writes each slide with its notes, and then whatever else is live.
func (p *presentation) document(document record) error {
	p.readTextTables(document, 0)
	slides, _ := p.pages(document, slideList)
	notes, notesByID := p.pages(document, notesList)
	p.out.Meta().Pages = int64(len(slides))
	for _, next := range slices.Concat(slides, notes) {
		for next != nil && next.persistID >= 0 {
			var s scope
			if err := p.page(next, &s); err != nil {
				return err
			}
			next.persistID = -1
			next = notesByID[s.notesID]
		}
	}
	for rec := range p.inside(document) {
		if rec.Type != rtSlideListWithText {
			if err := p.visit(rec, document, &scope{}); err != nil {
				return err
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(p.offsets)) {
		if rec, ok := p.take(id); ok {
			if err := p.object(rec); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *presentation) page(page *page, s *scope) error {
	_, listed := p.offsets[page.persistID]
	rec, ok := p.take(page.persistID)
	if !ok || rec.Type != rtSlide && rec.Type != rtNotes {
		// PowerPoint can go on listing notes that it has dropped from the directory.
		if listed || !page.notes {
			p.damaged("A slide that it lists is missing.")
		}
		rec = record{}
	}
	s.notes = rec.Type == rtNotes
	s.outline.slideID = page.slideID
	if err := p.walk(page.outline, s); err != nil {
		return err
	}
	return p.walk(rec, s)
}

// object reads a persist object that no list of pages has claimed.
func (p *presentation) object(rec record) error {
	switch rec.Type {
	case rtSlide, rtNotes, rtMainMaster, rtHandout:
		return p.walk(rec, &scope{master: true})
	case rtExternalOleObjectStg:
		return p.embedded(rec)
	}
	return nil
}

// salvage reads the stream from end to end, earlier saves included.
func (p *presentation) salvage() error {
	p.damaged("Its directory of slides is damaged.")
	if p.key != nil {
		return nil
	}
	for rec := range p.inside(record{officeart.Record{End: p.stream.Size()}, p.stream}) {
		err := p.object(rec)
		if rec.Type == rtDocument {
			err = p.walk(rec, &scope{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *presentation) walk(parent record, s *scope) error {
	s.depth++
	if s.depth > maxDepth {
		p.damaged("Its records nest too deeply.")
		parent = record{}
	}
	defer func() { s.depth-- }()
	for rec := range p.inside(parent) {
		if err := p.visit(rec, parent, s); err != nil {
			return err
		}
	}
	return nil
}

func (p *presentation) visit(rec, parent record, s *scope) error {
	switch rec.Type {
	case rtTextHeaderAtom:
		if parent.Type == rtSlideListWithText {
			s.schemes = p.outlineSchemes[s.outline]
			s.outline.index++
		}
	case rtStyleTextProp9Atom:
		// A shape's numbering comes before its text.
		s.schemes = readSchemes(rec.body(1 << 20))
	case rtTextCharsAtom, rtTextBytesAtom:
		return p.write(p.styledText(rec, parent, s), s)
	case rtCString:
		const initials, target = 2, 1 // [MS-PPT] 2.5.25 and 2.10.19
		if parent.Type == rtHeadersFooters || parent.Type == rtExternalHyperlink && rec.Instance == target ||
			parent.Type == rtComment10 && rec.Instance != initials {
			return p.write(p.textOf(rec).AppendWide(p.text[:0]), &scope{})
		}
	case rtComment10:
		p.out.Meta().HiddenContent = true
	case rtOfficeArtSpContainer:
		s.prompt = false
		s.schemes = nil
	case rtPlaceholderAtom:
		const atPlacementID, masterTitle, masterNotesBody = 4, 1, 6 // [MS-PPT] 2.7.8
		kind := rec.body(atPlacementID + 1).U8(atPlacementID)
		s.prompt = s.master && kind >= masterTitle && kind <= masterNotesBody
	case rtSlideAtom:
		const atNotesIDRef = 16 // [MS-PPT] 2.5.10
		s.notesID = rec.body(atNotesIDRef + 4).U32(atNotesIDRef)
	case rtSlideShowSlideInfoAtom:
		const atFlags, fHidden = 10, 4 // [MS-PPT] 2.6.6
		if parent.Type == rtSlide && rec.body(atFlags+2).U16(atFlags)&fHidden != 0 {
			p.out.Meta().HiddenContent = true
		}
	case rtRoundTripCustomTableStyles:
		return nil // PowerPoint 2007 marks this atom as a container.
	case rtVbaInfoAtom:
		delete(p.offsets, rec.body(4).U32(0))
	case rtSoundDataBlob:
		return p.sound(rec)
	}
	switch {
	case rec.Container || rec.Type == rtBinaryTagDataBlob:
		return p.walk(rec, s)
	case rec.Type >= rtOfficeArtFirstRecordType:
		return p.art.Atom(rec.in, rec.Record)
	}
	return nil
}
