// Package locate turns the hits in a page's text into boxes on its image, checks
// them against the ink, and says what a person should look at.
package locate

import (
	"image"

	"custody/shared/extract/image/raster"
	"custody/shared/ocr/tesseract"
)

// A Sheet is one page with both of its readings.
type Sheet struct {
	// Image has its top left at the origin.
	Image *image.Gray
	DPI   int
	// Characters are a PDF's own text, and Lines what OCR has just read.
	Characters []raster.Character
	Lines      []tesseract.Line
}

// Turn turns the sheet clockwise by a multiple of 90 degrees.
func (s *Sheet) Turn(degrees int) {
	for range degrees / 90 {
		from, size := s.Image, s.Image.Rect.Size()
		s.Image = image.NewGray(image.Rect(0, 0, size.Y, size.X))
		for y := range size.Y {
			for x, grey := range from.Pix[y*from.Stride:][:size.X] {
				s.Image.Pix[x*size.Y+size.Y-1-y] = grey
			}
		}
		turn := func(r *image.Rectangle) {
			if *r != (image.Rectangle{}) {
				*r = image.Rect(size.Y-r.Max.Y, r.Min.X, size.Y-r.Min.Y, r.Max.X)
			}
		}
		for i := range s.Characters {
			turn(&s.Characters[i].Box)
			turn(&s.Characters[i].Cell)
		}
		for _, line := range s.Lines {
			for i := range line.Words {
				turn(&line.Words[i].Box)
			}
		}
	}
}
