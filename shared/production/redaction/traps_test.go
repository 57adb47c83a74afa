package redaction_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"

	"custody/shared/extract/pdf/pdftest"
	"custody/shared/production/plan"
	"custody/shared/testkit/testprog"
)

const sentence = "Before " + ssn + " after\nThe next line stays"

func onePage(content, entries string) []byte {
	var b pdftest.Builder
	b.Page(content, entries)
	return b.Bytes()
}

// scanned returns content that draws a small page of text as a picture.
func scanned(t *testing.T, text string) string {
	_, pixels := scan(t, smallPDF(text), 300)
	grey := image.NewGray(pixels.Bounds())
	draw.Draw(grey, grey.Rect, pixels, image.Point{}, draw.Src)
	return fmt.Sprintf("q 290 0 0 80 60 660 cm BI /W %d /H %d /BPC 8 /CS /G /F /AHx ID %x> EI Q\n", grey.Rect.Dx(), grey.Rect.Dy(), grey.Pix)
}

// poorScan returns text as a skewed, grainy picture of low resolution.
func poorScan(t *testing.T, text string, dpi int) []byte {
	_, clean := scan(t, smallPDF(text), dpi)
	poor := image.NewGray(image.Rect(0, 0, 640, 400))
	draw.Draw(poor, poor.Rect, image.White, image.Point{}, draw.Src)
	draw.BiLinear.Transform(poor, f64.Aff3{1, -0.02, 0, 0.02, 1, 0}, clean, clean.Bounds(), draw.Src, nil)
	grain := rand.New(rand.NewPCG(1, 2))
	for i, grey := range poor.Pix {
		poor.Pix[i] = byte(int(grey)*7/8 + grain.IntN(32))
	}
	return encode(t, poor)
}

func encode(t *testing.T, picture image.Image) []byte {
	var file bytes.Buffer
	must(t, png.Encode(&file, picture))
	return file.Bytes()
}

func docx(t *testing.T, body string) []byte {
	const (
		schemas   = "http://schemas.openxmlformats.org/"
		relations = `<Relationships xmlns="` + schemas + `package/2006/relationships"><Relationship Id="r1" Type="` +
			schemas + `officeDocument/2006/relationships/`
	)
	testprog.Path(t, "soffice")
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, part := range [][2]string{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Override PartName="/word/document.xml" ` +
			`ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`},
		{"_rels/.rels", relations + `officeDocument" Target="word/document.xml"/></Relationships>`},
		{"word/_rels/document.xml.rels", relations + `hyperlink" Target="outside.txt" TargetMode="External"/></Relationships>`},
		{"word/document.xml", `<w:document xmlns:w="` + schemas + `wordprocessingml/2006/main" xmlns:r="` +
			schemas + `officeDocument/2006/relationships"><w:body>` + body +
			`<w:sectPr><w:pgSz w:w="6400" w:h="2400"/>` +
			`<w:pgMar w:top="400" w:left="500" w:right="400" w:bottom="400"/></w:sectPr></w:body></w:document>`},
	} {
		w, err := archive.Create(part[0])
		must(t, err)
		_, err = w.Write([]byte(`<?xml version="1.0" encoding="UTF-8"?>` + part[1]))
		must(t, err)
	}
	must(t, archive.Close())
	return file.Bytes()
}

func wordRun(text string) string { return `<w:r><w:t xml:space="preserve">` + text + `</w:t></w:r>` }

// hiding returns a PDF with a secret in each place that is not its page.
func hiding(*testing.T) []byte {
	b := pdftest.Builder{Info: "/Title(Bluebird 111-11-1111)/Author(222-22-2222)"}
	content := b.Stream("", pdftest.Lines("An earlier 777-77-7777"))
	b.Object("<</Type/Outlines/First 6 0 R/Last 6 0 R/Count 1>>")
	b.Object("<</Title(333-33-3333)/Parent 5 0 R>>")
	b.Catalog = "/Outlines 5 0 R/Metadata " + b.Stream("/Type/Metadata/Subtype/XML", "<x>444-44-4444</x>")
	b.Attach(pdftest.FileSpec("a.txt", b.Stream("", "555-55-5555")))
	b.PageOf(content, small+"/Annots[<</Subtype/Link/Rect[0 0 9 9]/Contents(666-66-6666)/A<</S/URI/URI(x:888-88-8888)>>>>]")
	file := b.Bytes()
	// An incremental update replaces the page's content.
	later, object := pdftest.Lines(sentence), len(file)
	previous := bytes.Index(file, []byte("xref\n0 "))
	file = fmt.Appendf(file, "4 0 obj\n<</Length %d>>\nstream\n%s\nendstream\nendobj\n", len(later), later)
	return fmt.Appendf(file, "xref\n4 1\n%010d 00000 n \ntrailer\n<</Size 10/Root 1 0 R/Info 3 0 R/Prev %d>>\nstartxref\n%d\n%%%%EOF\n",
		object, previous, len(file))
}

func TestTraps(t *testing.T) {
	fixed := func(file []byte) func(*testing.T) []byte { return func(*testing.T) []byte { return file } }
	number, around := []string{"123-", "-45", "6789"}, []string{"Before", "after", "The next line stays"}
	const wrapped = "Before the number 123-45-\n6789 after\nThe next line stays"
	for _, trap := range []struct {
		name                string
		file                func(*testing.T) []byte
		held                plan.Why
		secrets, neighbours []string
	}{
		{
			name:       "white text",
			file:       fixed(onePage(pdftest.Lines(sentence)+"1 g BT /F 12 Tf 72 680 Td (whitened 987-65-4321) Tj ET", small)),
			held:       plan.UnseenWords,
			secrets:    append(number, "whitened", "4321"),
			neighbours: around,
		},
		{
			name:       "text under an old black box",
			file:       fixed(onePage(pdftest.Lines(sentence+"\n\ncovered 987-65-4321")+"70 673 130 15 re f", small)),
			secrets:    append(number, "covered", "4321"),
			neighbours: around,
		},
		{
			name: "a scan whose own layer misreads",
			file: func(t *testing.T) []byte {
				return onePage(scanned(t, sentence)+"3 Tr "+pdftest.Lines(strings.Replace(sentence, ssn, "I23 4S G7B9", 1)), small)
			},
			secrets:    number,
			neighbours: around,
		},
		{
			name: "a scan whose own layer is out of place",
			file: func(t *testing.T) []byte {
				return onePage(scanned(t, sentence)+"3 Tr BT /F 7 Tf 120 721 Td ("+ssn+") Tj ET", small)
			},
			secrets:    number,
			neighbours: around,
		},
		{
			name:       "a wrapped number on a rotated page",
			file:       fixed(onePage(pdftest.Lines(wrapped), small+"/Rotate 90")),
			secrets:    number,
			neighbours: around,
		},
		{
			name:       "an inverted page with a CropBox",
			file:       fixed(onePage(pdftest.Lines(sentence), small+"/Rotate 180")),
			secrets:    number,
			neighbours: around,
		},
		{
			name: "a turned picture",
			file: func(t *testing.T) []byte {
				file, _ := scan(t, onePage(pdftest.Lines(sentence), small+"/Rotate 270"), 300)
				return file
			},
			secrets:    number,
			neighbours: around,
		},
		{
			name: "an annotation's text",
			file: func(*testing.T) []byte {
				var b pdftest.Builder
				look := b.Stream("/Subtype/Form/BBox[0 0 200 20]"+pdftest.Resources, "BT /F 12 Tf 2 5 Td (Before "+ssn+" after) Tj ET")
				b.Page(pdftest.Lines("The next line stays"),
					small+"/Annots[<</Subtype/FreeText/Rect[72 680 272 700]/Contents("+ssn+")/AP<</N "+look+">>>>]")
				return b.Bytes()
			},
			secrets:    number,
			neighbours: around,
		},
		{
			name: "a form that leaves its appearance to the viewer",
			file: func(*testing.T) []byte {
				b := pdftest.Builder{Catalog: "/AcroForm<</NeedAppearances true/Fields[5 0 R]/DR" +
					strings.TrimPrefix(pdftest.Resources, "/Resources") + ">>"}
				empty := b.Stream("/Subtype/Form/BBox[0 0 200 20]", "/Tx BMC EMC")
				field := b.Object("<</Subtype/Widget/FT/Tx/F 4/T(a)/DA(/F 12 Tf 0 g)/Rect[72 680 272 700]/V(Before " +
					ssn + " after)/AP<</N " + empty + ">>>>")
				b.Page(pdftest.Lines("The next line stays"), small+"/Annots["+field+"]")
				return b.Bytes()
			},
			secrets:    number,
			neighbours: around,
		},
		{
			name:       "a hyphen at a line's end",
			file:       fixed(smallPDF("Before the project Blue-\nbird after\nThe next line stays")),
			secrets:    []string{"Blue", "bird"},
			neighbours: around,
		},
		{
			name:       "a number that runs over a page",
			file:       fixed(smallPDF("Before the number 123-45-", "6789 after\nThe next line stays")),
			held:       plan.Interrupted,
			secrets:    number,
			neighbours: around,
		},
		{
			name:       "a capture group",
			file:       fixed(smallPDF("Before card 4111 2222 9876 after")),
			secrets:    []string{"4111", "2222"},
			neighbours: []string{"card", "9876"},
		},
		{
			name: "Japanese with no embedded font",
			file: func(*testing.T) []byte {
				var b pdftest.Builder
				form := b.Stream("/Subtype/Form/BBox[0 0 612 792]/Resources<</Font<</J<</Type/Font/Subtype/Type0"+
					"/BaseFont/HeiseiMin-W3/Encoding/UniJIS-UCS2-H"+
					"/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/HeiseiMin-W3"+
					"/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>"+
					"/FontDescriptor<</Type/FontDescriptor/FontName/HeiseiMin-W3/Flags 6/FontBBox[0 -200 1000 900]/Ascent 880/Descent -120>>>>]>>>>>>",
					"BT /J 12 Tf 72 680 Td <30533093306b3061306f> Tj ET")
				b.Page(pdftest.Lines(sentence), small+"/Annots[<</Subtype/Stamp/Rect[0 0 612 792]/AP<</N "+form+">>>>]")
				return b.Bytes()
			},
			held:       plan.UnseenWords,
			secrets:    number,
			neighbours: around,
		},
		{
			name:       "metadata, bookmarks, attachments and a revision",
			file:       hiding,
			secrets:    append(number, "Bluebird", "111-11", "222-22", "333-33", "444-44", "555-55", "666-66", "777-77", "888-88", "earlier"),
			neighbours: around,
		},
		{
			name: "a Word document",
			file: func(t *testing.T) []byte {
				return docx(t, `<w:p>`+wordRun("Before 123-4")+wordRun("5-6789 ")+`<w:hyperlink r:id="r1">`+wordRun("after")+
					`</w:hyperlink></w:p><w:p>`+wordRun("The next line stays")+`</w:p>`)
			},
			secrets:    number,
			neighbours: around,
		},
		{
			name: "a tracked deletion inside a number",
			file: func(t *testing.T) []byte {
				return docx(t, `<w:p>`+wordRun("Before 123-45-67")+`<w:del w:id="1" w:author="A"><w:r><w:delText>xx</w:delText></w:r></w:del>`+
					wordRun("89 after")+`</w:p><w:p>`+wordRun("The next line stays")+`</w:p>`)
			},
			held:       plan.Interrupted,
			secrets:    []string{"123-", "-45", "-67", "89 after"},
			neighbours: around,
		},
		{
			name: "a mail",
			file: func(t *testing.T) []byte {
				testprog.Path(t, "soffice")
				return []byte("From: ada@example.com\r\nTo: bob@example.com\r\nSubject: Bluebird news\r\n" +
					"MIME-Version: 1.0\r\nContent-Type: text/html\r\n\r\n" +
					"<p>Before <b>123</b>-45-6789 after</p><p>The next line stays &amp; &lt;more&gt;</p>")
			},
			secrets:    append(number, "Bluebird"),
			neighbours: append(around, "news"),
		},
	} {
		t.Run(trap.name, func(t *testing.T) {
			b := newBench(t, map[string][]byte{"file": trap.file(t)})
			summary := b.redact("file")
			if trap.held != "" {
				if len(summary.Held) != 1 || !strings.Contains(summary.Held[0].Why, string(trap.held)) || len(b.keys("redact/output/")) > 0 {
					t.Fatalf("want it held because %q, got %+v", trap.held, summary)
				}
				job, _, decision := b.held()
				must(t, b.jobs.Decide(t.Context(), job.ID, decision))
				summary = b.redact("file")
			}
			if summary.Documents != 1 {
				t.Fatalf("got %+v", summary)
			}
			b.judge(trap.secrets, trap.neighbours)
		})
	}
}

func TestPoorScanIsHeldThoughNothingMatched(t *testing.T) {
	b := newBench(t, map[string][]byte{"scan.png": poorScan(t, sentence, 62)})
	if summary := b.redact(); summary.Documents > 0 || len(summary.Held)+len(summary.Unsearched) != 1 {
		t.Fatalf("it was passed over: %+v", summary)
	}
	if summary := b.redact("scan.png"); len(summary.Held) != 1 {
		t.Fatalf("got %+v", summary)
	}
	job, _, decision := b.held()
	decision.Pages[0].Drawn = []plan.Drawn{{At: plan.Rect{40, 0, 105, 23}, Reason: "Personal identifier"}}
	must(t, b.jobs.Decide(t.Context(), job.ID, decision))
	b.redact("scan.png")
	b.judge([]string{"123-", "-45", "6789", "scan.png"}, nil)
}

func TestEveryNumberOfAScanIsCoveredOrHeld(t *testing.T) {
	const numbers = "One 123-45-6789 and 807-02-5494\nTwo 311-87-1160 and 575-38-9013\nThree 640-19-2277 and 498-66-0351"
	for _, dpi := range []int{80, 100, 150} {
		b := newBench(t, map[string][]byte{"scan.png": poorScan(t, numbers, dpi)})
		summary := b.redact("scan.png")
		t.Logf("%d dpi: %+v", dpi, summary)
		if len(summary.Held) == 0 {
			b.judge([]string{"123-", "6789", "807-", "5494", "311-", "1160", "575-", "9013", "640-", "2277", "498-", "0351"}, nil)
			if summary.Boxes < 6 {
				t.Errorf("at %d dpi it was published with %d boxes", dpi, summary.Boxes)
			}
		}
	}
}

func TestMarksThatAreNotWordsAreHeld(t *testing.T) {
	scribble := "1 w 80 680 m"
	for x := 80; x < 200; x += 5 {
		scribble += fmt.Sprintf(" %d 700 %d 660 %d 680 c", x+12, x-7, x+5)
	}
	table := "0.5 w 65 665 280 70 re 65 700 m 345 700 l 250 665 m 250 735 l S 0.8 g 255 670 80 25 re f 0 g "
	b := newBench(t, map[string][]byte{
		"signed.pdf": onePage(pdftest.Lines(sentence)+scribble+" S", small), "table.pdf": onePage(table+pdftest.Lines(sentence), small),
	})
	if summary := b.redact(); summary.Documents != 1 || len(summary.Held) != 1 || summary.Held[0].Path != "c/signed.pdf" {
		t.Errorf("got %+v", summary)
	}
}

func TestPhotographIsNeitherHeldNorProduced(t *testing.T) {
	sky := image.NewGray(image.Rect(0, 0, 600, 400))
	for at := range sky.Pix {
		sky.SetGray(at%600, at/600, color.Gray{Y: byte(100 + at/600/4)})
	}
	b := newBench(t, map[string][]byte{"sky.png": encode(t, sky)})
	if summary := b.redact(); summary.Documents+len(summary.Held)+len(summary.Failed) > 0 || len(b.events()) == 0 {
		t.Errorf("got %+v", summary)
	}
}

func TestSecretsOfEqualWidthGiveIdenticalOutput(t *testing.T) {
	for name, source := range map[string]func(t *testing.T, secret string) []byte{
		"pdf": func(_ *testing.T, secret string) []byte {
			return smallPDF(strings.Replace(sentence, ssn, secret, 1), "Wrapped at "+secret[:7]+"\n"+secret[7:]+" again")
		},
		"scan": func(t *testing.T, secret string) []byte {
			file, _ := scan(t, smallPDF(strings.Replace(sentence, ssn, secret, 1)), 300)
			return file
		},
		"docx": func(t *testing.T, secret string) []byte {
			return docx(t, "<w:p>"+wordRun("Before "+secret+" after")+"</w:p>")
		},
	} {
		t.Run(name, func(t *testing.T) {
			var outputs []map[string][]byte
			for _, secret := range []string{"123-45-6781", "807-02-5494"} {
				b := newBench(t, map[string][]byte{"of " + secret: source(t, secret)})
				if summary := b.redact(); summary.Documents != 1 || summary.Boxes == 0 {
					t.Fatalf("got %+v", summary)
				}
				outputs = append(outputs, b.files())
			}
			for path, data := range outputs[0] {
				if !bytes.Equal(data, outputs[1][path]) {
					t.Errorf("%s differs:\n%.600q\n%.600q", path, data, outputs[1][path])
				}
			}
		})
	}
}
