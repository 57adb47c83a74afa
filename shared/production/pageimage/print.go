package pageimage

import (
	"image"
	"strings"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"custody/shared/production/imagepdf"
)

// narrowestInches is wide enough for the longest Bates number.
const narrowestInches = 5

// typeface is built in, so that a stamp is the same on every machine.
var typeface = sync.OnceValues(func() (*opentype.Font, error) { return opentype.Parse(goregular.TTF) })

func newPen(points, dpi int) (*font.Drawer, error) {
	parsed, err := typeface()
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: float64(points), DPI: float64(dpi)})
	return &font.Drawer{Src: image.Black, Face: face}, err
}

// drawMargin draws the strip that goes under a page: the note at the left, and the
// Bates number below it at the right.
func drawMargin(width, dpi int, note, number string) (*image.Gray, error) {
	pen, err := newPen(10, dpi)
	if err != nil {
		return nil, err
	}
	leading := dpi / 6
	var lines []string
	for word := range strings.FieldsSeq(note) {
		last := len(lines) - 1
		if last >= 0 && pen.MeasureString(lines[last]+" "+word).Ceil() <= width-2*leading {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	margin := whitePage(image.Pt(width, (len(lines)+2)*leading))
	pen.Dst = margin
	for i, line := range lines {
		pen.Dot = fixed.P(leading, (i+1)*leading)
		pen.DrawString(line)
	}
	pen.Dot = fixed.P(width-leading-pen.MeasureString(number).Ceil(), (len(lines)+1)*leading)
	pen.DrawString(number)
	return margin, nil
}

// SlipSheet returns a letter page with one short line in its middle.
func SlipSheet(text string, format Format) (*Page, error) {
	const dpi = 300
	pen, err := newPen(18, dpi)
	if err != nil {
		return nil, err
	}
	sheet := whitePage(image.Pt(dpi*17/2, dpi*11))
	width := pen.MeasureString(text).Ceil()
	box := image.Rect(0, -dpi/4, width, 0).Add(image.Pt((sheet.Rect.Dx()-width)/2, sheet.Rect.Dy()/2))
	pen.Dst = sheet
	pen.Dot = fixed.P(box.Min.X, box.Max.Y)
	pen.DrawString(text)
	page, err := Encode(sheet, dpi, format)
	if err != nil {
		return nil, err
	}
	page.Lines = [][]imagepdf.Word{{{Text: text, Box: box}}}
	return page, nil
}
