// Package plan says where a document is to be covered, and what a person must
// still decide. A plan holds coordinates and digests, and never any of the text.
package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"image"
	"slices"

	"custody/shared/evidence"
)

// Format is the version of a stored Plan.
const Format = 2

// A Plan is every box of one document.
type Plan struct {
	Format int             `json:"format"`
	Source evidence.Digest `json:"source"`
	// Doubts concern the document as a whole, so a reviewer sees every page.
	Doubts []string `json:"doubts,omitempty"`
	Pages  []Page   `json:"pages"`
	// OwnText is set if the pages have text of their own, and show all of it.
	OwnText bool `json:"own_text,omitempty"`
	// Withheld names the Fields that a reviewer chose to withhold. It is nil if none has chosen.
	Withheld []string `json:"withheld,omitzero"`
}

// Fields returns the names of the metadata that may repeat what a box covers.
func Fields() []string {
	return []string{"FileName", "FilePath", "From", "To", "CC", "BCC", "Subject", "Author", "Title"}
}

// FieldValues returns an item's value for each of the Fields.
func FieldValues(item *evidence.Record) []string {
	return []string{
		item.Name, item.Path, item.EmailFrom, item.EmailTo, item.EmailCc, item.EmailBcc, item.EmailSubject, item.Author, item.Title,
	}
}

// Withholds reports whether one of the Fields is withheld whole. No rule describes what a
// drawn box covers, so that withholds them all unless the reviewer has chosen.
func (p *Plan) Withholds(field string) bool {
	if p.Withheld != nil {
		// A path ends with the file's name.
		return slices.Contains(p.Withheld, field) || field == "FilePath" && slices.Contains(p.Withheld, "FileName")
	}
	return slices.ContainsFunc(p.Pages, func(page Page) bool {
		return slices.ContainsFunc(page.Boxes, func(b Box) bool { return b.Finder == ByPerson && !b.Rejected })
	})
}

// A Page is one page, turned upright. Its coordinates are pixels from the top left.
type Page struct {
	// Image is the digest of the picture on which the boxes were found.
	Image  evidence.Digest `json:"image"`
	Width  int             `json:"width"`
	Height int             `json:"height"`
	DPI    int             `json:"dpi"`
	Boxes  []Box           `json:"boxes,omitempty"`
	Doubts []Doubt         `json:"doubts,omitempty"`
}

// A Doubt is a reason for a person to look at a page, and where.
type Doubt struct {
	Why   Why    `json:"why"`
	Areas []Rect `json:"areas,omitempty"`
}

// A Why is a kind of doubt, in words for the reviewer.
type Why string

// The doubts about a box.
const (
	LowConfidence Why = "OCR is unsure of this hit"
	NearMiss      Why = "This only resembles what the rule describes"
	NoInk         Why = "The hit is in text that does not show"
	Unplaced      Why = "The text layer has a hit here, and OCR does not confirm its place"
	Interrupted   Why = "The hit is broken up, by a tracked change or the end of a page"
	Survived      Why = "This could be read after the other boxes were burned"
)

// The doubts about a page.
const (
	PoorPage      Why = "OCR read this page poorly, so it may have missed something"
	UnreadInk     Why = "There are marks that could not be read as words"
	UnclearNumber Why = "There is a number that OCR could not read with confidence"
	UnseenWords   Why = "There is text that does not show, and will not be in the output"
)

// A Rect is left, top, right and bottom. The last two are just outside it.
type Rect [4]int

// RectOf converts a rectangle.
func RectOf(r image.Rectangle) Rect { return Rect{r.Min.X, r.Min.Y, r.Max.X, r.Max.Y} }

// Rectangle reverses RectOf.
func (r Rect) Rectangle() image.Rectangle {
	return image.Rectangle{Min: image.Pt(r[0], r[1]), Max: image.Pt(r[2], r[3])}
}

// A Finder is who found a box.
type Finder string

// The finders.
const (
	ByText   Finder = "text"
	ByOCR    Finder = "ocr"
	ByPerson Finder = "reviewer"
)

// A Box is one line's part of one hit.
type Box struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	Finder Finder `json:"finder"`
	// Detected is where the text was said to be, and Applied what is burned.
	Detected Rect `json:"detected"`
	Applied  Rect `json:"applied"`
	// Confidence is OCR's lowest for the words of the hit, or 100.
	Confidence int `json:"confidence"`
	Doubt      Why `json:"doubt,omitempty"`
	// Reviewer is who accepted, rejected or drew the box.
	Reviewer string `json:"reviewer,omitempty"`
	Rejected bool   `json:"rejected,omitempty"`
}

// Correction is how far each side moved from Detected to Applied.
func (b *Box) Correction() (by Rect) {
	for i := range by {
		by[i] = b.Applied[i] - b.Detected[i]
	}
	return by
}

// Undecided reports whether the box awaits a person.
func (b *Box) Undecided() bool { return b.Doubt != "" && b.Reviewer == "" }

// Bounds returns the page's rectangle.
func (p *Page) Bounds() image.Rectangle { return image.Rect(0, 0, p.Width, p.Height) }

// Sort puts the boxes in an order that owes nothing to how they were found.
func (p *Page) Sort() {
	slices.SortStableFunc(p.Boxes, func(a, b Box) int {
		return cmp.Or(cmp.Compare(a.Applied[1], b.Applied[1]), slices.Compare(a.Applied[:], b.Applied[:]), cmp.Compare(a.Rule, b.Rule))
	})
}

// Burned returns the rectangles that are to be solid.
func (p *Page) Burned() (all []image.Rectangle) {
	for _, box := range p.Boxes {
		if !box.Rejected {
			all = append(all, box.Applied.Rectangle())
		}
	}
	return all
}

// Reasons returns the reason for each burned box, once and in order.
func Reasons(pages ...Page) (all []string) {
	for _, page := range pages {
		for _, box := range page.Boxes {
			if !box.Rejected && !slices.Contains(all, box.Reason) {
				all = append(all, box.Reason)
			}
		}
	}
	slices.Sort(all)
	return all
}

// HeldPages returns the pages that a person must see, counting from 0.
func (p *Plan) HeldPages() (held []int) {
	for i, page := range p.Pages {
		if len(p.Doubts)+len(page.Doubts) > 0 || slices.ContainsFunc(page.Boxes, func(b Box) bool { return b.Undecided() }) {
			held = append(held, i)
		}
	}
	return held
}

// Boxes counts the boxes, rejected ones included.
func (p *Plan) Boxes() (count int) {
	for _, page := range p.Pages {
		count += len(page.Boxes)
	}
	return count
}

// Encode returns the plan as it is stored and hashed.
func (p *Plan) Encode() ([]byte, error) {
	p.Format = Format
	return json.Marshal(p)
}

// Decode reverses Encode.
func Decode(data []byte) (*Plan, error) {
	p := new(Plan)
	err := json.Unmarshal(data, p)
	if p.Format > Format {
		return nil, &evidence.NewerFormat{What: "redaction plan", Found: p.Format, Known: Format}
	}
	if err != nil {
		return nil, fmt.Errorf("a redaction plan is damaged: %w", err)
	}
	return p, nil
}
