package pdftest

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// sans is the font with which PDFium draws Helvetica, as FPDFFont_GetFontData
// returns it. Its licence is PDFium's, in ../pdfium/licenses.
//
//go:embed sans.cff
var sans string

var packedSans = sync.OnceValue(func() []byte { return deflate(sans) })

// withFont embeds sans as the font /F, in an object after the others. Another
// viewer would otherwise draw whatever stands in for Helvetica on the machine.
func withFont(objects []object) []object {
	descriptor := fmt.Sprintf("/FontDescriptor<</Type/FontDescriptor/FontName/Helvetica/Flags 32/FontFile3 %d 0 R>>", len(objects)+1)
	for i := range objects {
		objects[i].body = strings.ReplaceAll(objects[i].body, helvetica, helvetica+descriptor)
	}
	return append(objects, object{"/Subtype/Type1C/Filter/FlateDecode", packedSans()})
}

// goFont returns the typeface of Go, which comes with x/image.
func goFont() *sfnt.Font {
	font, _ := sfnt.Parse(goregular.TTF) // The font is known to be sound.
	return font
}

// thousandths is the size at which one pixel is a thousandth of an em.
const thousandths = fixed.Int26_6(1000 << 6)

// EmbeddedFont adds the Go font with Windows encoding and these further entries,
// such as /ToUnicode, and returns a reference to it.
func (b *Builder) EmbeddedFont(entries string) string {
	const firstCode, lastCode = 32, 255
	font := goFont()
	var widths strings.Builder
	for code := rune(firstCode); code <= lastCode; code++ {
		glyph, _ := font.GlyphIndex(nil, code)
		advance, _ := font.GlyphAdvance(nil, glyph, thousandths, 0)
		fmt.Fprintf(&widths, "%d ", advance.Round())
	}
	program := b.Stream(fmt.Sprintf("/Length1 %d", len(goregular.TTF)), string(goregular.TTF))
	descriptor := b.Object("<</Type/FontDescriptor/FontName/GoRegular/Flags 32/FontBBox[-220 -300 1100 1100]" +
		"/ItalicAngle 0/Ascent 945/Descent -211/CapHeight 723/StemV 80/FontFile2 " + program + ">>")
	return b.Object(fmt.Sprintf("<</Type/Font/Subtype/TrueType/BaseFont/GoRegular/Encoding/WinAnsiEncoding"+
		"/FirstChar %d/LastChar %d/Widths[%s]/FontDescriptor %s%s>>", firstCode, lastCode, &widths, descriptor, entries))
}

// Outlines returns page content that draws a line of text as filled paths, one
// for each letter, from a point on the page and at a size in points.
func Outlines(text string, x, y, size float64) string {
	font := goFont()
	var content strings.Builder
	fmt.Fprintf(&content, "q %f 0 0 %f %f %f cm\n", size/1000, -size/1000, x, y)
	for _, r := range text {
		glyph, _ := font.GlyphIndex(nil, r)
		segments, _ := font.LoadGlyph(nil, glyph, thousandths, nil)
		for _, segment := range segments {
			first, second := segment.Args[0], segment.Args[1]
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				fmt.Fprintf(&content, "%d %d m ", first.X.Round(), first.Y.Round())
			case sfnt.SegmentOpLineTo:
				fmt.Fprintf(&content, "%d %d l ", first.X.Round(), first.Y.Round())
			default:
				// This cubic curve is near enough to the font's quadratic one.
				fmt.Fprintf(&content, "%d %d %d %d v ", first.X.Round(), first.Y.Round(), second.X.Round(), second.Y.Round())
			}
		}
		advance, _ := font.GlyphAdvance(nil, glyph, thousandths, 0)
		fmt.Fprintf(&content, "f 1 0 0 1 %d 0 cm\n", advance.Round())
	}
	return content.String() + "Q\n"
}
