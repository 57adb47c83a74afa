package pdf

import (
	"math"
	"unicode"
	"unicode/utf8"

	"custody/shared/extract/pdf/pdfium"
)

// An Unread says what a page shows that its own text does not account for.
type Unread int

const (
	// NothingUnread is a page that needs no OCR.
	NothingUnread Unread = iota
	// PartUnread is a page whose text is sound, and which also has a picture or
	// words that are drawn as outlines.
	PartUnread
	// AllUnread is a scan, or a page whose fonts do not say what their glyphs mean.
	AllUnread
)

const (
	// Shares of the page: more than a speck, and enough to be the page itself.
	somePicture, mostlyPicture = 0.001, 0.4
	// fewLetters is more than a Bates stamp or the title of a slide has.
	fewLetters = 150
	// Pictures and outlines near a page's edges are taken for logos and ornaments.
	// These are shares of its height at the top and bottom, and of its width at the sides.
	letterhead, margin = 0.15, 0.08
)

// unreadOn judges a page, given its text. A blank page has nothing unread, nor
// has one with only a rule, a frame or a logo beside its text.
func unreadOn(page *pdfium.Page, text []byte) Unread {
	switch {
	case page.Garbled() || isScan(page, text):
		return AllUnread
	case hasUnreadPicture(page) || hasOutlinedWords(page):
		return PartUnread
	}
	return NothingUnread
}

// isScan reports whether a page has little text, and much else.
func isScan(page *pdfium.Page, text []byte) bool {
	// Path segments: about one word drawn as outlines, and about two lines.
	const someDrawing, muchDrawing = 40, 3000
	// A list has about this many bullets, which symbol fonts map to private characters.
	const bullets = 8
	letters, private := 0, 0
	for rest := text; len(rest) > 0 && letters < fewLetters+private; {
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			letters++
		} else if r == utf8.RuneError || unicode.Is(unicode.Co, r) {
			private++
		}
	}
	marks := page.Marks()
	switch {
	case letters >= fewLetters+private:
		return false
	case private > max(letters, bullets):
		return true
	case letters == 0:
		return marks.Pictures >= somePicture || marks.Segments >= someDrawing
	}
	return marks.Pictures >= mostlyPicture || marks.Segments >= muchDrawing
}

// bodyOf returns a page without its letterhead, its footer and its margins.
func bodyOf(page *pdfium.Page) pdfium.Box {
	if page.Sideways() {
		return page.Bounds().Inset(letterhead, margin)
	}
	return page.Bounds().Inset(margin, letterhead)
}

// hasUnreadPicture reports whether a picture could hold words, and has no text
// of the page lying over it. One that has is a background, or a scan that was
// recognised before. Text along its edges does not count: that is where stamps go.
func hasUnreadPicture(page *pdfium.Page) bool {
	const (
		// leastShare of the page is more than a signature or a logo takes.
		leastShare = 0.02
		// leastPixels to a square point is 50 dpi. A coarser picture is a tint or a gradient.
		leastPixels = 0.5
		edge        = 0.15
		// The letters that account for a picture as large as the page, and for the smallest.
		// Painted text may be a long stamp or a watermark, so more of it is needed.
		invisibleLetters = fewLetters
		paintedLetters   = 500
		leastLetters     = 30
	)
	marks := page.Marks()
	bounds := page.Bounds()
	letters := float64(paintedLetters)
	if marks.InvisibleText {
		letters = invisibleLetters
	}
	for _, image := range joinStrips(marks.Images) {
		shown := image.Intersect(bounds)
		share := shown.Area() / max(bounds.Area(), 1)
		if share < leastShare || float64(image.Pixels) < leastPixels*image.Area() || isLetterhead(page, shown) {
			continue
		}
		needed := max(int(letters*share), leastLetters)
		if page.LettersIn(shown.Inset(edge, edge), needed) < needed {
			return true
		}
	}
	return false
}

// isLetterhead reports whether a picture lies outside the body of a page, and is as small as a logo or is a banner along an edge.
func isLetterhead(page *pdfium.Page, picture pdfium.Box) bool {
	// A header begins about half an inch from the edge, and the body about an inch.
	const logoShare, nearEdge = 0.05, 0.06
	if bodyOf(page).HoldsCentreOf(picture) {
		return false
	}
	bounds := page.Bounds()
	thickness, _ := sides(picture)
	_, pageLength := sides(bounds)
	inner := bounds.Inset(nearEdge, nearEdge)
	atEdge := picture.Top > inner.Top || picture.Bottom < inner.Bottom || picture.Left < inner.Left || picture.Right > inner.Right
	return picture.Area() < logoShare*bounds.Area() || atEdge && thickness <= letterhead*pageLength
}

// joinStrips makes one picture of the strips or tiles into which printer drivers cut it.
func joinStrips(images []pdfium.Image) []pdfium.Image {
	// seam is how far two strips may be apart or overlap, in points.
	const seam = 1.5
	var joined []pdfium.Image
	for _, image := range images {
		// A finished row of tiles is joined to the rows before it.
		for len(joined) > 0 {
			last := joined[len(joined)-1]
			shared := last.Intersect(image.Box)
			if math.Abs(min(shared.Width(), shared.Height())) > seam {
				break
			}
			image = pdfium.Image{Box: last.Union(image.Box), Pixels: last.Pixels + image.Pixels}
			joined = joined[:len(joined)-1]
		}
		joined = append(joined, image)
	}
	return joined
}

// The heights of a letter that is drawn as an outline, in points.
const lowestLetter, highestLetter = 2, 48

// hasOutlinedWords reports whether the body of a page has a row of shapes like
// letters, whether each is a path of its own or the whole row is one.
func hasOutlinedWords(page *pdfium.Page) bool {
	// The markers of a chart are all alike, whereas letters differ.
	const differentLetters = 4
	body := bodyOf(page)
	var row pdfium.Shape
	segmentCounts := map[int]bool{}
	for _, shape := range page.Marks().Shapes {
		short, long := sides(shape.Box)
		if short > highestLetter || long < lowestLetter || !body.HoldsCentreOf(shape.Box) {
			continue
		}
		if follows(row.Box, shape.Box) {
			row = pdfium.Shape{Box: row.Union(shape.Box), Segments: row.Segments + shape.Segments}
		} else {
			row = shape
			clear(segmentCounts)
		}
		segmentCounts[shape.Segments] = true
		if likeAWord(shape) || len(segmentCounts) >= differentLetters && likeAWord(row) {
			return true
		}
	}
	return false
}

func sides(box pdfium.Box) (short, long float64) {
	return min(box.Width(), box.Height()), max(box.Width(), box.Height())
}

// likeAWord reports whether a shape is as long, as thin and as intricate as some letters in a row.
func likeAWord(shape pdfium.Shape) bool {
	// The length is in heights of the row, each of which takes so many segments to draw.
	const leastSegments, leastLength, segmentsToAHeight = 80, 2.5, 12
	short, long := sides(shape.Box)
	return short >= lowestLetter && short <= highestLetter && long >= leastLength*short &&
		shape.Segments >= leastSegments && float64(shape.Segments) >= segmentsToAHeight*long/short
}

// follows reports whether a shape continues a row of letters, across the page or up or down it.
func follows(row, next pdfium.Box) bool {
	shared := row.Intersect(next)
	across := shared.Height() > 0 && -shared.Width() < max(row.Height(), next.Height()) && shared.Width() < next.Width()/2
	upOrDown := shared.Width() > 0 && -shared.Height() < max(row.Width(), next.Width()) && shared.Height() < next.Height()/2
	// A row that has a direction keeps it, so that the next line begins another.
	const elongated = 3
	return across && row.Height() <= elongated*next.Height() || upOrDown && row.Width() <= elongated*next.Width()
}
