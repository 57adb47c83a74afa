package pdf

import (
	"fmt"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/pdf/pdftest"
	"custody/shared/testkit/extracttest"
)

// format is shared by the tests, since loading PDFium takes a while.
var format = Format()

func readFile(t *testing.T, file []byte, passwords ...string) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, format, extracttest.Input(t, "file", file, passwords...))
}

func onePage(content string) []byte {
	return build(func(b *pdftest.Builder) { b.Page(content, "") })
}

// withFont returns a page whose content may use a font /X, as well as /F.
func withFont(content string, font func(b *pdftest.Builder) string) []byte {
	return build(func(b *pdftest.Builder) {
		resources := strings.Replace(pdftest.Resources, "/Font<<", "/Font<</X "+font(b), 1)
		b.Page("/Form Do", "/Resources<</XObject<</Form "+b.Stream("/Subtype/Form/BBox[0 0 612 792]"+resources, content)+">>>>")
	})
}

// japanese is a font that the file does not hold.
func japanese(encoding string) func(*pdftest.Builder) string {
	return func(*pdftest.Builder) string {
		return "<</Type/Font/Subtype/Type0/BaseFont/Mincho/Encoding/" + encoding + "/DescendantFonts[<</Type/Font/Subtype/CIDFontType2" +
			"/BaseFont/Mincho/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>/FontDescriptor<</FontName/Mincho/Flags 4>>>>]>>"
	}
}

// mapped is an embedded font whose map says that some codes stand for other text than they show.
func mapped(meanings map[byte]string) func(*pdftest.Builder) string {
	return func(b *pdftest.Builder) string {
		cmap := fmt.Sprintf("1 begincodespacerange <00> <ff> endcodespacerange %d beginbfchar\n", len(meanings))
		for code, meaning := range meanings {
			cmap += fmt.Sprintf("<%02x> <", code)
			for _, r := range meaning {
				cmap += fmt.Sprintf("%04x", r)
			}
			cmap += ">\n"
		}
		return b.EmbeddedFont("/ToUnicode " + b.Stream("", cmap+"endbfchar"))
	}
}

// symbolic is a font of this name whose map gives private characters, as Word writes for a symbol font.
func symbolic(name string) func(*pdftest.Builder) string {
	return func(b *pdftest.Builder) string {
		cmap := "1 begincodespacerange <00> <ff> endcodespacerange 1 beginbfrange <20> <ff> <f020> endbfrange"
		return "<</Type/Font/Subtype/TrueType/BaseFont/" + name + "/ToUnicode " + b.Stream("", cmap) + ">>"
	}
}

func TestTextThatPDFiumGetsWrong(t *testing.T) {
	for _, c := range []struct {
		name string
		file []byte
		want string
	}{
		{
			name: "Japanese without its font, glyph by glyph",
			file: withFont("BT /X 12 Tf 72 700 Td <652f> Tj 12 0 Td <6255> Tj 12 0 Td <65e5> Tj 12 0 Td <65e5> Tj ET",
				japanese("UniJIS-UCS2-H")),
			want: "支払日日",
		},
		{
			name: "a sign in Symbol",
			file: withFont("BT /F 12 Tf 72 700 Td (50 ) Tj /X 12 Tf (m) Tj /F 12 Tf (g) Tj ET", symbolic("ABCDEF+SymbolMT")),
			want: "50 μg",
		},
		{
			name: "a ticked box in Wingdings 2",
			file: withFont("BT /X 12 Tf 72 700 Td (R) Tj /F 12 Tf ( Paid) Tj ET", symbolic("Wingdings2")),
			want: "☑ Paid",
		},
		{
			name: "Japanese without its font, in a column",
			file: withFont("BT /X 12 Tf 500 700 Td <652f625565e5> Tj ET", japanese("UniJIS-UCS2-V")),
			want: "支払日",
		},
		{
			name: "Japanese without its font, in a column and glyph by glyph",
			file: withFont("BT /X 12 Tf 500 700 Td <652f> Tj 0 -12 Td <6255> Tj 0 -12 Td <65e5> Tj ET", japanese("UniJIS-UCS2-V")),
			want: "支払日",
		},
		{
			name: "accents drawn before their letters",
			file: onePage(`BT /F 12 Tf 72 700 Td [(Herr J) -111 (\250) 444 (ager, caf) -111 (\264) 444 (e)] TJ ET`),
			want: "Herr Jäger, café",
		},
		{
			name: "an accent drawn after the line",
			file: onePage(`BT /F 12 Tf 72 700 Td (Jager and others) Tj 7.3 0 Td (\250) Tj ET`),
			want: "Jäger and others",
		},
		{
			name: "accents that stand alone",
			file: onePage("BT /F 12 Tf 72 700 Td (a^e, it\\264s `a` and ~n) Tj ET"),
			want: "a^e, it´s `a` and ~n",
		},
		{
			name: "Windows codes mapped as Mac OS Roman",
			file: withFont(`BT /X 12 Tf 72 700 Td (Gesch\344ft \334bung) Tj ET`, mapped(map[byte]string{0xe4: "‰", 0xdc: "‹"})),
			want: "Geschäft Übung",
		},
		{
			name: "signs that really are inside words",
			file: withFont(`BT /X 12 Tf 72 700 Td (a\211b x\210y l\310ve) Tj ET`, mapped(nil)),
			want: "a‰b xˆy lÈve",
		},
		{
			name: "an Arabic ligature mapped to its letters",
			file: withFont("BT /X 12 Tf 72 700 Td (abc) Tj ET", mapped(map[byte]string{'a': "م", 'b': "لا", 'c': "ك"})),
			want: "كلام",
		},
		{
			name: "an Arabic ligature mapped to a presentation form",
			file: withFont("BT /X 12 Tf 72 700 Td (abc) Tj ET", mapped(map[byte]string{'a': "م", 'b': "\ufefc", 'c': "ك"})),
			want: "كلام",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := readFile(t, c.file)
			if text := strings.TrimSpace(got.Text); text != c.want || got.Exception != "" {
				t.Errorf("got %q and %q, want %q", text, got.Detail, c.want)
			}
		})
	}
}

func TestHyphensAtALinesEnd(t *testing.T) {
	for _, c := range []struct {
		name, lines, want string
	}{
		{name: "before an ending", lines: "an agree-\nment", want: "an agreement"},
		{name: "in a number", lines: "call 555-01-\n9999 now", want: "call 555-01-9999 now"},
		{name: "spelt elsewhere as one word", lines: "a ware-\nhouse, the warehouse", want: "a warehouse, the warehouse"},
		{name: "spelt elsewhere with the hyphen", lines: "a set-\noff, the set-off", want: "a set-off, the set-off"},
		{
			name:  "in doubt",
			lines: "it falls under the work-\nproduct rule as well",
			want:  "it falls under the work-product rule as well\nunder the workproduct rule as",
		},
		{
			name:  "in doubt on a page that divides words",
			lines: "pay-\nment to the sup-\nplier",
			want:  "payment to the supplier\nto the sup-plier",
		},
		{
			name:  "in a double name on a page that divides words",
			lines: "pay-\nment to Ann Oake-\nMarsh",
			want:  "payment to Ann Oake-Marsh\nto Ann OakeMarsh",
		},
		{name: "a page number", lines: "-2-\nthen go", want: "-2-\nthen go"},
		{name: "a dash", lines: "wait -\nthen go", want: "wait -\nthen go"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := strings.TrimSpace(readFile(t, pdftest.Text(c.lines)).Text); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

// prose is page content with this many lines of sixty letters, from a height on the page.
func prose(lines, top int) string {
	line := "(" + strings.Repeat("these words are typed and ", 3) + ") Tj T* "
	return fmt.Sprintf("BT /F 10 Tf 12 TL 110 %d Td %s ET\n", top, strings.Repeat(line, lines))
}

// picture is page content that draws a blank picture at 72 dpi.
func picture(left, bottom, width, height int) string {
	pixels := strings.Repeat("ff", (width+7)/8*height)
	return fmt.Sprintf("q %d 0 0 %d %d %d cm BI /W %[1]d /H %[2]d /BPC 1 /CS /G /F /AHx ID %[5]s> EI Q\n", width, height, left,
		bottom, pixels)
}

func TestWhatNeedsOCRBesideText(t *testing.T) {
	letter := prose(5, 640)
	var strips, markers string
	for i := range 20 {
		strips += picture(100, 300+5*i, 300, 5)
		markers += fmt.Sprintf("q 1 0 0 1 %d 300 cm 0 3 m 0 5 1 6 3 6 c 5 6 6 5 6 3 c 6 1 5 0 3 0 c 1 0 0 1 0 3 c f Q\n", 100+7*i)
	}
	unnamed := func(*pdftest.Builder) string {
		return `<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[28/g1/g2/g3/g4]>>` +
			`/FirstChar 28/LastChar 31/Widths[500 500 500 500]>>`
	}
	for _, c := range []struct {
		name     string
		file     []byte
		needsOCR bool
	}{
		{name: "a scan under a long stamp", file: onePage(picture(0, 0, 612, 792) + prose(4, 775)), needsOCR: true},
		{name: "a screenshot", file: onePage(letter + picture(100, 300, 300, 80)), needsOCR: true},
		{name: "a screenshot on the last lines", file: onePage(letter + picture(72, 72, 468, 80)), needsOCR: true},
		{name: "a tall picture at the foot", file: onePage(letter + picture(72, 12, 468, 180)), needsOCR: true},
		{name: "a screenshot in strips", file: onePage(letter + strips), needsOCR: true},
		{
			name:     "a screenshot on stationery",
			file:     onePage(picture(0, 0, 612, 792) + prose(12, 640) + picture(100, 200, 300, 80)),
			needsOCR: true,
		},
		{name: "outlined words", file: onePage(letter + pdftest.Outlines("Paid in cash", 100, 300, 11)), needsOCR: true},
		{
			name:     "outlined words on their side",
			file:     onePage(letter + "0 1 -1 0 612 0 cm " + pdftest.Outlines("Paid in cash", 300, 300, 11)),
			needsOCR: true,
		},
		{
			name:     "a second font with no map",
			file:     withFont(letter+`BT /X 12 Tf 99 300 Td (\034\035\036a) Tj ET`, unnamed),
			needsOCR: true,
		},
		{
			name:     "one glyph with no map in a word",
			file:     withFont(letter+`BT /X 12 Tf 99 300 Td (o\037er) Tj ET`, unnamed),
			needsOCR: true,
		},
		{
			name: "a map that gives private characters",
			file: withFont(letter+"BT /X 12 Tf 99 300 Td (abc) Tj ET",
				mapped(map[byte]string{'a': "\ue001", 'b': "\ue002", 'c': "\ue003"})),
			needsOCR: true,
		},
		{
			name:     "a word in an unknown symbol font",
			file:     withFont(letter+"BT /X 12 Tf 99 300 Td (abc) Tj ET", symbolic("Marks")),
			needsOCR: true,
		},
		{
			name: "a bullet in an unknown symbol font",
			file: withFont(letter+"BT /X 12 Tf 99 300 Td (l) Tj /F 12 Tf (first) Tj ET", symbolic("Marks")),
		},
		{name: "a bullet with no map", file: withFont(letter+`BT /X 12 Tf 99 300 Td (\037) Tj /F 12 Tf (first) Tj ET`, unnamed)},
		{name: "a logo", file: onePage(letter + picture(72, 690, 220, 70))},
		{name: "a banner in the header", file: onePage(letter + picture(72, 680, 468, 76))},
		{name: "a banner", file: onePage(letter + picture(0, 690, 612, 102))},
		{
			name: "a banner on a page that is shown sideways",
			file: build(func(b *pdftest.Builder) { b.Page(letter+picture(50, 0, 40, 792), "/Rotate 90") }),
		},
		{name: "an outlined logo", file: onePage(letter + pdftest.Outlines("Harrow Mills", 72, 720, 24))},
		{name: "a signature", file: onePage(letter + picture(100, 300, 150, 50))},
		{name: "stationery", file: onePage(picture(0, 0, 612, 792) + prose(12, 640))},
		{name: "a scan that was recognised before", file: onePage(picture(0, 0, 612, 792) + "3 Tr " + letter)},
		{name: "the markers of a chart", file: onePage(letter + markers)},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := evidence.Exception("")
			if c.needsOCR {
				want = evidence.NeedsOCR
			}
			if got := readFile(t, c.file); got.Exception != want || !strings.Contains(got.Text, "these words are typed") {
				t.Errorf("got %q (%s), want %q; the text is %.40q", got.Exception, got.Detail, want, got.Text)
			}
		})
	}
}

func TestALateHeader(t *testing.T) {
	const warning = "Warning: the session has expired\n"
	for _, c := range []struct {
		name     string
		warnings int
	}{
		{name: "within the head", warnings: 50},
		{name: "beyond the head", warnings: 2000},
	} {
		t.Run(c.name, func(t *testing.T) {
			preamble := strings.Repeat(warning, c.warnings)
			got := readFile(t, append([]byte(preamble), pdftest.Text("overdue")...))
			if got.Text != "overdue\n\f"+preamble || got.Exception != "" {
				t.Errorf("got %.60q, %s", got.Text, got.Detail)
			}
		})
	}
}

func TestPasswordProtected(t *testing.T) {
	locked := build(func(b *pdftest.Builder) {
		b.Password = "sesame"
		b.Page(pdftest.Lines("secret"), "")
	})
	for _, c := range []struct {
		name     string
		file     []byte
		password string
		want     bool
	}{
		{name: "opened", file: locked, password: "sesame", want: true},
		{name: "not opened", file: locked, password: "wrong", want: true},
		{name: "not locked", file: pdftest.Text("plain"), password: "sesame"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := readFile(t, c.file, c.password).Metadata.PasswordProtected; got != c.want {
				t.Errorf("got %v", got)
			}
		})
	}
}
