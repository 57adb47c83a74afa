package ppt_test

import (
	"slices"
	"testing"
)

// saved ends a stream whose objects are a document and one slide.
func saved(document, slide []byte) []byte {
	directory := rec(0, 0x1772, numbers(1|2<<20, 0, len(document)))
	return slices.Concat(document, slide, directory, rec(0, 0xff5, numbers(0, 0, 0, len(document)+len(slide), 1, 0, 0)))
}

// outline keeps a placeholder's text and numbering in the document, as PowerPoint itself does.
func outline() []byte {
	const slideID, hasNumberAndScheme, romanUcPeriod, typeface = 256, 3 << 24, 7, 1 << 16
	schemes := slices.Concat(numbers(hasNumberAndScheme), []byte{1, 0, romanUcPeriod, 0, 4, 0}, numbers(0, 0))
	numbering := rec(15, 0xfae, rec(1<<4, 0xfaf, numbers(slideID, 1)), rec(0, 0xfac, schemes))
	// One run covers all the paragraphs. Of the characters, the last is in font 1.
	runs := slices.Concat(numbers(12), []byte{0, 0}, numbers(0), numbers(10, 0), numbers(2, typeface), []byte{1, 0})
	document := rec(15, 0x3e8,
		rec(15, 0x3f2, rec(15, 0x7d5, rec(1<<4, 0xfb7, wide("Symbol")))),
		rec(15, 0x7d0, rec(15, 0x1388, rec(15, 0x138a, rec(0, 0x138b, numbering)))),
		rec(15, 0xff0, rec(0, 0x3f3, numbers(2, 0, 0, slideID)),
			rec(0, 0xf9f, numbers(0)), text("Title"),
			rec(0, 0xf9f, numbers(1)), text("Cost\r\rSum S"), rec(0, 0xfa1, runs)))
	return saved(document, rec(15, 0x3ee))
}

func TestPlaceholderHasItsNumbersAndSymbols(t *testing.T) {
	read(t, outline(), nil).WantText(t, "Title\nIV. Cost\n\nV. Sum Σ\n")
}

func TestSoundIsAChild(t *testing.T) {
	got := read(t, saved(rec(15, 0x3e8, rec(15, 0x7e6, rec(0, 0x7e7, []byte("RIFF sound")))), nil), nil)
	if !slices.Equal(got.ChildPaths(), []string{"sound1.wav"}) || string(got.Children[0].Data) != "RIFF sound" || got.Children[0].Inline {
		t.Errorf("the children are %+v", got.Children)
	}
}
