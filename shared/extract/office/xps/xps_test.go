package xps_test

import (
	"fmt"
	"slices"
	"testing"

	"golang.org/x/image/font/gofont/gomono"

	"custody/shared/evidence"
	"custody/shared/extract/office/internal/zippackage/ziptest"
	"custody/shared/extract/office/xps"
	"custody/shared/testkit/extracttest"
)

const fontName = "Resources/00000000-0000-0000-0000-0000000000FF.odttf"

// obfuscatedFont is Go Mono, whose every letter is 0.6 of the font size wide, masked with the GUID in fontName.
func obfuscatedFont() string {
	data := slices.Clone(gomono.TTF)
	data[0] ^= 0xff
	data[16] ^= 0xff
	return string(data)
}

// glyphs draws text 10 units high, so 6 units a letter.
func glyphs(x, y float64, text string) string {
	return fmt.Sprintf(`<Glyphs FontUri="/%s" FontRenderingEmSize="10" OriginX="%v" OriginY="%v" UnicodeString="%s"/>`, fontName, x, y, text)
}

func document(page string) map[string]string {
	return map[string]string{
		"[Content_Types].xml": "<Types/>",
		"_rels/.rels": `<Relationships>
			<Relationship Type="http://schemas.microsoft.com/xps/2005/06/fixedrepresentation" Target="/sequence.fdseq"/>
			<Relationship Type="http://example.org/core-properties" Target="core.xml"/></Relationships>`,
		"core.xml":           "<coreProperties><dc:creator>Ada</dc:creator></coreProperties>",
		"sequence.fdseq":     `<FixedDocumentSequence><DocumentReference Source="Documents/d.fdoc"/></FixedDocumentSequence>`,
		"Documents/d.fdoc":   `<FixedDocument><PageContent Source="b.fpage"/><PageContent Source="a.fpage"/></FixedDocument>`,
		"Documents/b.fpage":  "<FixedPage>" + page + "</FixedPage>",
		"Documents/a.fpage":  "<FixedPage>" + glyphs(0, 0, "End") + "</FixedPage>",
		"Resources/scan.png": "picture",
	}
}

func read(t *testing.T, parts map[string]string) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, xps.Format(), extracttest.Input(t, "file", ziptest.Build(t, parts)))
}

const moved = `<Canvas><Canvas.RenderTransform><MatrixTransform Matrix="1,0,0,1,0,20"/></Canvas.RenderTransform>`

func TestRunsBecomeWords(t *testing.T) {
	for _, c := range []struct{ name, page, want string }{
		{name: "runs that touch", page: glyphs(0, 0, "Sett") + glyphs(24, 0, "le"), want: "Settle"},
		{name: "a gap without a space", page: glyphs(0, 0, "pay") + glyphs(21, 0, "now"), want: "pay now"},
		{name: "a space and a gap", page: glyphs(0, 0, "pay ") + glyphs(50, 0, "now"), want: "pay now"},
		{name: "the next line", page: glyphs(0, 0, "pay") + glyphs(0, 12, "now"), want: "pay\nnow"},
		{name: "a raised letter", page: glyphs(0, 0, "m") + glyphs(6, -3, "2"), want: "m2"},
		{name: "a canvas that is moved down", page: glyphs(0, 0, "pay") + moved + glyphs(18, 0, "now") + "</Canvas>", want: "pay\nnow"},
		{
			name: "stated advances",
			page: `<Glyphs FontRenderingEmSize="10" UnicodeString="fit" Indices="(2:1)9,150;,150"/>` + glyphs(30, 0, "s"),
			want: "fits",
		},
		{name: "an escaped brace", page: glyphs(0, 0, "{}{a}"), want: "{a}"},
	} {
		t.Run(c.name, func(t *testing.T) {
			parts := document(c.page)
			parts[fontName] = obfuscatedFont()
			read(t, parts).WantText(t, c.want+"\nEnd\n")
		})
	}
}

func TestPackageIsOneDocument(t *testing.T) {
	got := read(t, document(""))
	if m := got.Metadata; m.Kind != evidence.Document || m.Pages != 2 || m.Author != "Ada" {
		t.Errorf("the metadata is %+v", m)
	}
	if !slices.Equal(got.ChildPaths(), []string{"Resources/scan.png"}) || !got.Children[0].Inline {
		t.Errorf("the children are %+v", got.Children)
	}
}

// inPieces stores a part as a printer driver does.
func inPieces(parts map[string]string, name string) map[string]string {
	whole := parts[name]
	delete(parts, name)
	parts[name+"/[0].piece"] = whole[:30]
	parts[name+"/[1].piece"] = ""
	parts[name+"/[2].last.piece"] = whole[30:]
	return parts
}

func TestInterleavedParts(t *testing.T) {
	got := read(t, inPieces(inPieces(document(glyphs(0, 0, "Start")), "_rels/.rels"), "Documents/b.fpage"))
	got.WantText(t, "Start\nEnd\n")
	if len(got.Children) != 1 {
		t.Errorf("the children are %q", got.ChildPaths())
	}
}

func TestLossIsReported(t *testing.T) {
	withoutPage := document("")
	delete(withoutPage, "Documents/b.fpage")
	withoutPiece := inPieces(document(glyphs(0, 0, "Start")), "Documents/b.fpage")
	delete(withoutPiece, "Documents/b.fpage/[1].piece")
	for name, parts := range map[string]map[string]string{
		"a page is missing":         withoutPage,
		"a piece is missing":        withoutPiece,
		"glyphs without characters": document(`<Glyphs Indices="4;9"/>`),
	} {
		t.Run(name, func(t *testing.T) {
			if got := read(t, parts); got.Exception != evidence.Corrupt || got.Text != "End\n" {
				t.Errorf("got %q and %q", got.Exception, got.Text)
			}
		})
	}
}

func FuzzPart(f *testing.F) {
	page := moved + glyphs(0, 0, "a") + `</Canvas><Glyphs RenderTransform="0,1,1,0,2,2" BidiLevel="1" UnicodeString="ab" Indices="(2:1)3,50"/>`
	parts := inPieces(document(page), "Documents/d.fdoc")
	parts[fontName] = obfuscatedFont()[:512]
	ziptest.FuzzParts(f, xps.Format(), parts)
}
