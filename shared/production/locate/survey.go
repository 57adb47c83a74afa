package locate

import (
	"image"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"custody/shared/evidence"
	"custody/shared/production/plan"
	"custody/shared/production/rules"
)

// Thresholds are the OCR confidences under which a hit, or a page, is held.
type Thresholds struct {
	Word int `json:"word"`
	Page int `json:"page"`
}

// A Survey finds the boxes of one document, a page at a time.
type Survey struct {
	Rules      *rules.Set
	Thresholds Thresholds

	pages []plan.Page
	// last holds the previous page's layers.
	last []*layer
	// owed counts the hits in the source that no page has shown yet, and broken
	// lists those that tracked changes interrupt.
	owed   map[secret]int
	broken []secret
	// hidesText is set once a page has no text of its own, or has some that it does not show.
	hidesText bool
}

// Add surveys the next page, whose image has this digest.
func (s *Survey) Add(sheet *Sheet, digest evidence.Digest) {
	size := sheet.Image.Rect.Size()
	p := pageSurvey{
		Survey: s, image: sheet.Image, own: ownText(sheet), read: readText(sheet.Lines, sheet.DPI),
		Page: plan.Page{Image: digest, Width: size.X, Height: size.Y, DPI: sheet.DPI},
	}
	p.read.confirm(sheet.Image, p.own)
	ownHits, readHits := s.Rules.Find(p.own.text), s.Rules.Find(p.read.text)
	for _, hit := range readHits {
		p.readHit(hit, ownHits)
	}
	for _, hit := range ownHits {
		p.ownHit(hit)
	}
	p.findBroken()
	p.judge()
	s.hidesText = s.hidesText || !p.own.allShown()
	layers := []*layer{p.own, p.read}
	for i, before := range s.last {
		p.bridge(before, layers[i])
	}
	s.pages = append(s.pages, p.Page)
	s.last = layers
}

// Plan returns what was found in the source with this digest.
func (s *Survey) Plan(source evidence.Digest) *plan.Plan {
	for i := range s.pages {
		s.pages[i].Sort()
	}
	return &plan.Plan{Source: source, Pages: s.pages, Doubts: s.unfound(), OwnText: !s.hidesText}
}

type pageSurvey struct {
	*Survey
	plan.Page
	image     *image.Gray
	own, read *layer
}

func (p *pageSurvey) readHit(hit rules.Hit, ownHits []rules.Hit) {
	words := p.read.within(hit.Span)
	if !slices.ContainsFunc(words, func(word piece) bool { return !word.drawn }) {
		// OCR's box follows the shapes of the glyphs, and would give them away. The
		// PDF's own is used where it is known to be right.
		if hit.Near || slices.ContainsFunc(ownHits, func(own rules.Hit) bool {
			return own.Rule == hit.Rule && allTouch(words, strips(p.own.within(own.Span)))
		}) {
			return
		}
	}
	boxes := p.read.boxes(hit.Rule, hit.Cover, p.Bounds(), p.image)
	switch {
	case hit.Near:
		doubted(plan.NearMiss, boxes)
	case slices.ContainsFunc(boxes, func(b plan.Box) bool { return b.Confidence < p.Thresholds.Word }):
		doubted(plan.LowConfidence, boxes)
	}
	p.Boxes = append(p.Boxes, boxes...)
}

func allTouch(words []piece, areas []image.Rectangle) bool {
	return !slices.ContainsFunc(words, func(word piece) bool { return !slices.ContainsFunc(areas, word.box.Overlaps) })
}

func (p *pageSurvey) ownHit(hit rules.Hit) {
	boxes := p.own.boxes(hit.Rule, hit.Cover, p.Bounds(), p.image)
	if key := secretOf(hit, p.own.text); !hit.Near && len(boxes) > 0 && p.owed[key] > 0 {
		p.owed[key]--
	}
	drawn := mostlyDrawn(p.own.within(hit.Span))
	for _, box := range boxes {
		area := box.Detected.Rectangle()
		seen := slices.ContainsFunc(p.Boxes, func(b plan.Box) bool {
			return b.Finder == plan.ByOCR && b.Rule == box.Rule && b.Detected.Rectangle().Overlaps(area)
		})
		// An earlier black box leaves nothing to see, though it may be a little lower than the cells.
		middle := area.Inset(min(area.Dx(), area.Dy()) / 4)
		_, ink := patchOf(p.image, middle).inked(middle)
		switch {
		case hit.Near && !drawn && seen:
			// A scan's old layer misread what OCR has now found.
			continue
		case hit.Near:
			box.Doubt = plan.NearMiss
		case blank(p.image, area):
			box.Doubt = plan.NoInk
		case !drawn && !seen && (ink > 0 || blank(p.image, middle)):
			box.Doubt = plan.Unplaced
		}
		p.Boxes = append(p.Boxes, box)
	}
}

// judge gives the page its doubts, which are about what may have been missed.
func (p *pageSurvey) judge() {
	// Under this confidence a word is hardly more than a guess.
	const legible, numberDigits = 60, 5
	var understood, unclear []image.Rectangle
	for _, box := range p.Boxes {
		understood = append(understood, box.Applied.Rectangle())
	}
	boxed := understood
	for _, c := range p.own.pieces {
		if c.drawn {
			understood = append(understood, c.box)
		}
	}
	sum := 0
	for _, word := range p.read.pieces {
		if word.drawn {
			word.confidence = 100
		}
		// OCR makes a letter or two of a whole signature, and is fairly sure of them.
		text := p.read.text[word.Start:word.End]
		long, short := max(word.box.Dx(), word.box.Dy()), min(word.box.Dx(), word.box.Dy())
		sum += word.confidence
		if word.drawn || word.confidence >= legible && long <= 2*short*len(text) {
			understood = append(understood, word.box)
		}
		if digits := len(only(unicode.IsDigit, text)); word.confidence < p.Thresholds.Word && p.Rules.Numeric() && digits >= numberDigits &&
			!slices.ContainsFunc(boxed, word.box.In) && p.ownDigits(word.box) < digits-1 {
			unclear = append(unclear, word.box)
		}
	}
	if sum < p.Thresholds.Page*len(p.read.pieces) {
		p.Doubts = append(p.Doubts, plan.Doubt{Why: plan.PoorPage})
	}
	p.doubt(plan.UnclearNumber, unclear)
	if p.Thresholds.Page > 0 {
		p.doubt(plan.UnreadInk, unread(p.image, p.DPI, understood))
	}
	p.doubt(plan.UnseenWords, p.unseen())
}

// ownDigits counts the digits that the PDF's own text draws in an area. They need
// no OCR, which takes a table's rule or an underline for one more.
func (p *pageSurvey) ownDigits(area image.Rectangle) (count int) {
	for _, c := range p.own.pieces {
		if r, _ := utf8.DecodeRuneInString(p.own.text[c.Start:]); c.drawn && unicode.IsDigit(r) && c.box.Overlaps(area) {
			count++
		}
	}
	return count
}

func (p *pageSurvey) doubt(why plan.Why, areas []image.Rectangle) {
	doubt := plan.Doubt{Why: why}
	for _, area := range areas {
		doubt.Areas = append(doubt.Areas, plan.RectOf(area))
	}
	if len(areas) > 0 {
		p.Doubts = append(p.Doubts, doubt)
	}
}

// unseen returns the runs of the PDF's own text that left no ink: white text, or
// a font that is missing. A run is three letters, or one of a script like Japanese.
func (p *pageSurvey) unseen() (areas []image.Rectangle) {
	const leastBytes = 3
	var run []piece
	end := func() {
		if len(run) > 0 && run[len(run)-1].End-run[0].Start >= leastBytes {
			areas = append(areas, strips(run)...)
		}
		run = nil
	}
	for _, c := range p.own.pieces {
		r, _ := utf8.DecodeRuneInString(p.own.text[c.Start:])
		// A missing font's glyphs have no height, though their cells may touch the ink of another line.
		if inWord(r) && !c.drawn && c.box.Overlaps(p.Bounds()) && (c.glyph.Dx() > 0 && c.glyph.Dy() == 0 || blank(p.image, c.box)) {
			run = append(run, c)
		} else {
			end()
		}
	}
	end()
	return areas
}

// allShown reports whether a PDF's own text is all on the page. It allows for the odd
// glyph whose font misstates its box, but not for two in a row.
func (l *layer) allShown() bool {
	for i, c := range l.pieces {
		if i > 0 && !c.drawn && !l.pieces[i-1].drawn {
			return false
		}
	}
	return len(l.pieces) > 0
}

// HasOtherWriting reports whether a page has marks like writing that its own text does not
// explain, such as letters drawn as outlines or in a font that does not say what they are.
func HasOtherWriting(sheet *Sheet) bool {
	var explained []image.Rectangle
	for _, c := range ownText(sheet).pieces {
		if c.drawn {
			explained = append(explained, c.box)
		}
	}
	return len(unread(sheet.Image, sheet.DPI, explained)) > 0
}

// bridge finds a hit that runs from the foot of the last page to the head of this one.
func (p *pageSurvey) bridge(before, after *layer) {
	const reach = 200
	from := max(0, len(before.text)-reach)
	foot := strings.TrimRight(before.text[from:], " \r\n") + "\n"
	last := &p.pages[len(p.pages)-1]
	for _, hit := range p.Rules.Find(foot + after.text[:min(reach, len(after.text))]) {
		if hit.Near || hit.Start >= len(foot) || hit.End <= len(foot) {
			continue
		}
		add := func(page *plan.Page, l *layer, span rules.Span) {
			for _, box := range doubted(plan.Interrupted, l.boxes(hit.Rule, []rules.Span{span}, page.Bounds(), nil)) {
				if !slices.ContainsFunc(page.Boxes, func(b plan.Box) bool { return box.Detected.Rectangle().In(b.Applied.Rectangle()) }) {
					page.Boxes = append(page.Boxes, box)
				}
			}
		}
		for _, span := range hit.Cover {
			add(last, before, rules.Span{Start: from + span.Start, End: from + min(span.End, len(foot))})
			add(&p.Page, after, rules.Span{Start: span.Start - len(foot), End: span.End - len(foot)})
		}
	}
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func only(keep func(rune) bool, text string) string {
	return strings.Map(func(r rune) rune {
		if keep(r) {
			return r
		}
		return -1
	}, text)
}
