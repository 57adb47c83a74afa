package redaction_test

import (
	"strings"
	"testing"

	"custody/shared/extract/pdf/pdftest"
	"custody/shared/production/plan"
)

// withProse returns a page that has too much text of its own to be sent for OCR, under some other content.
func withProse(content string) []byte {
	prose := strings.Repeat("This page has plenty of ordinary words of its own\n", 5)
	return onePage(content+" 1 0 0 1 0 -30 cm "+pdftest.Lines(prose), "/CropBox[60 610 380 740]")
}

// unmapped returns a page that shows a word in a font whose map of characters says nothing of use.
func unmapped(word string) []byte {
	var b pdftest.Builder
	characters := b.Stream("", "begincmap 1 begincodespacerange <00> <ff> endcodespacerange "+
		"1 beginbfrange <00> <ff> <e000> endbfrange endcmap")
	font := b.EmbeddedFont("/ToUnicode " + characters)
	form := b.Stream("/Subtype/Form/BBox[0 0 612 792]/Resources<</Font<</U "+font+">>>>", "BT /U 12 Tf 72 720 Td ("+word+") Tj ET")
	prose := strings.Repeat("This page has plenty of ordinary words of its own\n", 8)
	b.Page("1 0 0 1 0 -30 cm "+pdftest.Lines(prose),
		"/CropBox[60 570 380 740]/Annots[<</Subtype/Stamp/F 4/Rect[0 0 612 792]/AP<</N "+form+">>>>]")
	return b.Bytes()
}

func TestSearchFindsHitsThatTheTextDoesNotSay(t *testing.T) {
	for _, c := range []struct {
		name string
		file []byte
	}{
		{name: "letters drawn as outlines", file: withProse(pdftest.Outlines("Number "+ssn, 72, 720, 12))},
		{name: "a font with no map", file: unmapped("About Bluebird today")},
		{name: "accents drawn apart", file: withProse(`BT /F 12 Tf 72 720 Td [(Paid Ren) -111 (\264) 444 (ee today)] TJ ET`)},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newBench(t, map[string][]byte{"a.pdf": c.file})
			b.rules += "  - {id: name, terms: [Renée], reason: Privacy}\n"
			s := b.redact()
			if s.Rules["ssn"].Boxes+s.Rules["project"].Boxes+s.Rules["name"].Boxes == 0 {
				t.Errorf("got %+v", s)
			}
		})
	}
}

func TestALineInAMissingFontIsHeld(t *testing.T) {
	const japanese = "<</Type/Font/Subtype/Type0/BaseFont/MS-Gothic/Encoding/90ms-RKSJ-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType2" +
		"/BaseFont/MS-Gothic/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>" +
		"/FontDescriptor<</Type/FontDescriptor/FontName/MS-Gothic/Flags 4/FontBBox[0 -200 1000 900]/Ascent 800/Descent -200>>>>]>>"
	var source pdftest.Builder
	// Each character is placed on its own, as many programs write Japanese.
	form := source.Stream("/Subtype/Form/BBox[0 0 612 792]/Resources<</Font<</J"+japanese+">>>>",
		"BT /J 12 Tf 72 680 Td <82a0> Tj 12 0 Td <82a2> Tj 12 0 Td <82a4> Tj 12 0 Td <82a6> Tj ET")
	source.Page(pdftest.Lines(sentence), small+"/Annots[<</Subtype/Stamp/Rect[0 0 612 792]/AP<</N "+form+">>>>]")
	b := newBench(t, map[string][]byte{"a.pdf": source.Bytes()})
	if s := b.redact("a.pdf"); len(s.Held) != 1 || !strings.Contains(s.Held[0].Why, string(plan.UnseenWords)) {
		t.Errorf("got %+v", s)
	}
}

func TestABoxSparesTightlySetNeighbours(t *testing.T) {
	const leading = 11.5
	b := newBench(t, map[string][]byte{"a.pdf": onePage(
		"BT /F 12 Tf 11.5 TL 72 720 Td (Paying gypsy judges jog) Tj T* (Before "+ssn+" after) Tj T* (The tall bold letters hold) Tj ET", small)})
	b.redact("a.pdf")
	jobs := b.events()
	job, err := b.jobs.Job(t.Context(), jobs[0].Subject)
	must(t, err)
	p, err := b.jobs.Vault.Plan(t.Context(), job)
	must(t, err)
	// In pixels from the top: the first line's descenders end here, and the third line's ascenders begin here.
	const perPoint = 300.0 / 72
	above, below := (20+0.19*12)*perPoint, (20+2*leading-0.72*12)*perPoint
	if box := p.Pages[0].Boxes[0].Applied; float64(box[1]) < above || float64(box[3]) > below {
		t.Errorf("the box is %v, and its neighbours reach %.0f and %.0f", box, above, below)
	}
}

func TestACommentInTheRulesRenumbersNothing(t *testing.T) {
	b := newBench(t, map[string][]byte{"a.pdf": smallPDF(sentence)})
	b.redact("a.pdf")
	b.rules += "# checked\n"
	if s := b.redact("a.pdf"); s.First != "ABC000001" || s.Rules["ssn"].Boxes != 1 || len(s.Rules) != 3 {
		t.Errorf("got %+v", s)
	}
}

func TestANamedDocumentThatCannotBeRedactedIsNoSuccess(t *testing.T) {
	b := newBench(t, map[string][]byte{"a.bin": []byte(strings.Repeat("\x00\x01\x02\xfe", 50))})
	if s := b.redact("a.bin"); !s.Incomplete || len(s.Refused) != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestADocumentWithNoBoxKeepsItsOwnText(t *testing.T) {
	const text = "Write to zlti.com *********** today"
	b := newBench(t, map[string][]byte{"a.pdf": smallPDF(text)})
	b.redact("a.pdf")
	if got := b.files()["TEXT/0001/ABC000001.txt"]; !strings.Contains(string(got), text) {
		t.Errorf("got %q", got)
	}
}
