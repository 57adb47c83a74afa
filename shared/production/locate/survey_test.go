package locate_test

import (
	"image"
	"testing"

	"custody/shared/extract/image/raster"
	"custody/shared/ocr/tesseract"
	"custody/shared/production/locate"
	"custody/shared/production/rules"
)

func TestUnclearNumberIsHeldUnlessThePDFDrawsIt(t *testing.T) {
	set, err := rules.Parse([]byte("rules: [{preset: ssn}]"))
	if err != nil {
		t.Fatal(err)
	}
	// The page shows six digits beside a table's rule, which OCR takes into the word.
	for own, held := range map[string]bool{"125000": false, "125": true, "": true} {
		sheet := &locate.Sheet{Image: image.NewGray(image.Rect(0, 0, 400, 100)), DPI: 300}
		locate.Fill(sheet.Image, []image.Rectangle{sheet.Image.Rect}, image.White)
		locate.Fill(sheet.Image, []image.Rectangle{image.Rect(20, 20, 26, 80)}, image.Black)
		for i := range 6 {
			cell := image.Rect(40+30*i, 20, 70+30*i, 80)
			locate.Fill(sheet.Image, []image.Rectangle{cell.Inset(10)}, image.Black)
			if i < len(own) {
				sheet.Characters = append(sheet.Characters, raster.Character{Rune: rune(own[i]), Cell: cell, Box: cell.Inset(10)})
			}
		}
		sheet.Lines = []tesseract.Line{{Words: []tesseract.Word{{Text: "1125000", Box: image.Rect(20, 20, 220, 80), Confidence: 50}}}}
		survey := locate.Survey{Rules: set, Thresholds: locate.Thresholds{Word: 80}}
		survey.Add(sheet, "")
		if found := survey.Plan(""); len(found.HeldPages()) > 0 != held {
			t.Errorf("with its own text %q, got %+v", own, found.Pages)
		}
	}
}
