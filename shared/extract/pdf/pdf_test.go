package pdf

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"custody/shared/evidence"
	"custody/shared/extract/pdf/pdftest"
	"custody/shared/testkit/extracttest"
)

func build(fill func(b *pdftest.Builder)) []byte {
	var b pdftest.Builder
	fill(&b)
	return b.Bytes()
}

func numbered(lines int) (text string) {
	for i := range lines {
		text += fmt.Sprintf("line %d\n", i*7919)
	}
	return text
}

func annotated() []byte {
	return build(func(b *pdftest.Builder) {
		const box = "/Rect[72 72 272 92]"
		widget := b.Object("<</Subtype/Widget/Parent 5 0 R" + box + ">>")
		payee := b.Object("<</FT/Tx/T(payee)/V(Ada Quill)/Kids[" + widget + "]>>")
		choice := b.Object("<</Subtype/Widget/FT/Ch/T(state)/V(OR)/Opt[[(OH)(Ohio)][(OR)(Oregon)]]" + box + ">>")
		outline := b.Object("<</Title(Exhibit A)/Next 7 0 R>>")
		data := b.Stream("", `<xfa:datasets xmlns:xfa="x"><xfa:data><sum>41 &amp; 9</sum></xfa:data></xfa:datasets>`)
		stamp := b.Stream("/Subtype/Form/BBox[0 0 200 20]"+pdftest.Resources, "BT /F 12 Tf 2 4 Td (APPROVED) Tj ET")
		b.Catalog = "/Outlines<</First " + outline + ">>/AcroForm<</Fields[" + payee + " " + choice + "]/XFA[(datasets)" + data + "]>>"
		b.Info = "/Author(Ada)/Title<FEFF00E9D83DDE00>/CreationDate(D:20200102030405+01'30')"
		b.Page(pdftest.Lines("body"), "/Annots["+widget+" "+choice+"<</Subtype/Text/T(Bo)/Contents(too high)"+box+">>"+
			"<</Subtype/Stamp/AP<</N "+stamp+">>"+box+">><</Subtype/Link/A<</S/URI/URI(https://example.com/x)>>"+box+">>]")
	})
}

func TestRead(t *testing.T) {
	secret := build(func(b *pdftest.Builder) { b.Password = "sesame"; b.Page(pdftest.Lines("secret"), "") })
	whole := pdftest.Text("one", "two")
	page := func(content string) []byte { return build(func(b *pdftest.Builder) { b.Page(content, "") }) }
	for name, c := range map[string]struct {
		file      []byte
		passwords []string
		text      string
		exception evidence.Exception
		detail    string
	}{
		"pages":        {file: whole, text: "one\n\ftwo\n\f"},
		"divided word": {file: pdftest.Text("an agree-\nment\nsigned"), text: "an agreement\nsigned\n\f"},
		"tight words": {
			// The gaps are 2, 1.6 and 0 points.
			file: page("BT /F 12 Tf 72 720 Td (sack) Tj 26.7 0 Td (cask) Tj 26.3 0 Td (mask) Tj 28.7 0 Td (ing) Tj ET"),
			text: "sack cask masking\n\f",
		},
		"preamble":       {file: append([]byte("junk\r\n"), whole...), text: "one\n\ftwo\n\f"},
		"wrong xref":     {file: bytes.ReplaceAll(whole, []byte("00000 n"), []byte("n")), text: "one\n\ftwo\n\f"},
		"blank page":     {file: page(""), text: "\f"},
		"only a frame":   {file: page("9 9 590 770 re S"), text: "\f"},
		"logo and words": {file: page(pdftest.Picture(90, 90) + pdftest.Lines("Annex")), text: "Annex\n\f"},
		"scan": {
			file: build(func(b *pdftest.Builder) { b.Page(pdftest.Lines("cover"), ""); b.Page(pdftest.Picture(612, 792), "") }),
			text: "cover\n\f\f", exception: evidence.NeedsOCR, detail: "page 2",
		},
		"stamped scan": {
			file:      page(pdftest.Picture(612, 792) + pdftest.Lines("ABC0001")),
			text:      "ABC0001\n\f",
			exception: evidence.NeedsOCR,
		},
		"outlines":       {file: page(strings.Repeat("9 9 m 20 30 40 9 50 50 c f\n", 30)), text: "\f", exception: evidence.NeedsOCR},
		"password":       {file: secret, passwords: []string{"wrong", "sesame"}, text: "secret\n\f"},
		"wrong password": {file: secret, passwords: []string{"wrong"}, exception: evidence.Encrypted},
		"header alone":   {file: []byte("%PDF-1.4\n"), exception: evidence.Corrupt},
		"trailer lost": {
			file:      whole[:bytes.Index(whole, []byte("xref"))],
			text:      "one\n\ftwo\n\f",
			exception: evidence.Corrupt,
			detail:    "cut short",
		},
		"catalog lost": {
			file:      whole[:bytes.Index(whole, []byte("\n1 0 obj"))],
			text:      "one\n\ftwo\n\f",
			exception: evidence.Corrupt,
			detail:    "cut short",
		},
		"page lost": {
			file:      bytes.Replace(whole, []byte("7 0 R]"), []byte("9 0 R]"), 1),
			text:      "one\n\f\f",
			exception: evidence.Corrupt,
			detail:    "page 2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := extracttest.Read(t, format, extracttest.Input(t, "file", c.file, c.passwords...))
			if got.Text != c.text || got.Exception != c.exception || !strings.Contains(got.Detail, c.detail) {
				t.Errorf("got %q, %q: %s", got.Text, got.Exception, got.Detail)
			}
		})
	}
}

func TestWhatPageTextLeavesOut(t *testing.T) {
	got := extracttest.Read(t, format, extracttest.Input(t, "a.pdf", annotated()))
	for _, want := range []string{"body", "payee: Ada Quill", "state: Oregon", "Bo: too high", "APPROVED", "https://example.com/x",
		"Exhibit A", "sum: 41 & 9"} {
		if strings.Count(got.Text, want) != 1 {
			t.Errorf("%q is not once in %q", want, got.Text)
		}
	}
	meta := got.Metadata
	if got.Exception != "" || meta.Pages != 1 || meta.Author != "Ada" || meta.Title != "é😀" || !meta.HiddenContent ||
		!meta.Created.Equal(time.Date(2020, 1, 2, 1, 34, 5, 0, time.UTC)) {
		t.Errorf("got %+v, %s", meta, got.Detail)
	}
	extracttest.Read(t, format, extracttest.Input(t, "b.pdf", pdftest.Text("another")))
	if again := extracttest.Read(t, format, extracttest.Input(t, "a.pdf", annotated())); !reflect.DeepEqual(again, got) {
		t.Errorf("after another document, got %+v", again)
	}
}

// field adds a text field on one line of the page, whose appearance shows shows.
func field(b *pdftest.Builder, left int, value, shows string) string {
	shown := b.Stream("/Subtype/Form/BBox[0 0 40 60]"+pdftest.Resources, "BT /F 12 Tf 14 TL 2 40 Td "+shows+" ET")
	return b.Object(fmt.Sprintf("<</Subtype/Widget/FT/Tx/T(f%d)/V(%s)/Rect[%[1]d 600 %[3]d 660]/AP<</N %s>>>>", left, value, left+40,
		shown))
}

func TestALongFieldGivesItsValueOnceAndWhateverElseItShows(t *testing.T) {
	rest := strings.Repeat(" more", longValue/5)
	for name, c := range map[string]struct{ value, shows, adds string }{
		"wrapped":   {`caf\351 \(ten\) units`, `(caf\351 ) Tj T* [(\(te)9(n\))] TJ (units) '`, ""},
		"formatted": {"1234", "($1,234.00) Tj", "$1,234.00"},
		"spaced":    {"078051120", "(078 05 1120) Tj", "078 05 1120"},
		"other":     {"owed", "(owed twice) Tj", "owed twice"},
		"in hex":    {"owed", "<6c656e74> Tj", "lent"},
	} {
		t.Run(name, func(t *testing.T) {
			file := build(func(b *pdftest.Builder) {
				fields := field(b, 72, c.value+rest, c.shows) + " " + field(b, 400, "", "(PAID) Tj")
				b.Catalog = "/AcroForm<</Fields[" + fields + "]>>"
				b.Page("", "/Annots["+fields+"]")
			})
			got := extracttest.Read(t, format, extracttest.Input(t, "a.pdf", file))
			shown, value, _ := strings.Cut(got.Text, "f72: ")
			if !reflect.DeepEqual(strings.Fields(shown), strings.Fields(c.adds+" PAID")) || !strings.Contains(value, rest) {
				t.Errorf("got %q", got.Text)
			}
		})
	}
}

func TestNeighbouringFieldsReadAsOneLine(t *testing.T) {
	file := build(func(b *pdftest.Builder) {
		fields := field(b, 72, "078", "(078) Tj") + " " + field(b, 112, "05", "(05) Tj") + " " + field(b, 152, "1120", "(1120) Tj")
		b.Catalog = "/AcroForm<</Fields[" + fields + "]>>"
		b.Page("", "/Annots["+fields+"]")
	})
	if got := extracttest.Read(t, format, extracttest.Input(t, "a.pdf", file)); !strings.Contains(got.Text, "078 05 1120") {
		t.Errorf("got %q", got.Text)
	}
}

func TestAFilledInScanNeedsOCR(t *testing.T) {
	file := build(func(b *pdftest.Builder) {
		value := strings.Repeat("typed ", 50)
		typed := field(b, 72, value, "("+value+") Tj")
		b.Catalog = "/AcroForm<</Fields[" + typed + "]>>"
		b.Page(pdftest.Picture(612, 792), "/Annots["+typed+"]")
	})
	if got := extracttest.Read(t, format, extracttest.Input(t, "a.pdf", file)); got.Exception != evidence.NeedsOCR {
		t.Errorf("got %q", got.Exception)
	}
}

func TestBrokenContentStream(t *testing.T) {
	file := build(func(b *pdftest.Builder) {
		b.PageOf(b.BrokenStream("", pdftest.Lines(numbered(45))), "")
		b.Page(pdftest.Lines("intact"), "")
	})
	got := extracttest.Read(t, format, extracttest.Input(t, "a.pdf", file))
	if got.Exception != evidence.Corrupt || !strings.Contains(got.Detail, "page 1 ") || !strings.Contains(got.Text, "intact") {
		t.Errorf("got %q, %q: %s", got.Text, got.Exception, got.Detail)
	}
}

func TestAttachments(t *testing.T) {
	large := strings.Repeat("ledger ", 50_000)
	file := build(func(b *pdftest.Builder) {
		pinned := pdftest.FileSpec("pinned.txt", b.Stream("", "pinned"))
		b.Page(pdftest.Lines("cover"), "/Annots[<</Subtype/FileAttachment/Rect[0 0 9 9]/FS"+pinned+">>]")
		b.Attach(pdftest.FileSpec("broken.txt", b.BrokenStream("", numbered(200))))
		b.Attach("<</Type/Filespec/F(outside.txt)>>")
		b.Attach(pdftest.FileSpec("large.txt", b.Stream("", large)))
	})
	got := extracttest.Read(t, format, extracttest.Input(t, "a.pdf", file))
	var list []string
	for _, child := range got.Children {
		list = append(list, child.Path+":"+string(child.Exception))
	}
	if fmt.Sprint(list) != "[pinned.txt: broken.txt:corrupt outside.txt:corrupt large.txt:]" || got.Exception != "" {
		t.Fatalf("got %v, %s", list, got.Detail)
	}
	if string(got.Children[0].Data) != "pinned" || string(got.Children[3].Data) != large {
		t.Error("the bytes differ")
	}
}

func TestSniffLeavesOtherFiles(t *testing.T) {
	for _, file := range []string{"Files start with %PDF-1.4 and go on.", "From: a@example.com\n\n" + string(pdftest.Text("x"))} {
		if _, ok := Sniff(extracttest.Input(t, "file", []byte(file))); ok {
			t.Errorf("claimed %.30q", file)
		}
	}
}

func FuzzRead(f *testing.F) {
	extracttest.Fuzz(f, format, annotated(), hungEverywhere(), pdftest.Text("one", "two"), pdftest.Text("cut")[:300])
}

func FuzzStrings(f *testing.F) {
	f.Add("D:20200102030405+01'30'")
	f.Add(`BT (a\(\351(b)) Tj ET`)
	f.Add("<p>a<b>agree\ufffement</b>\r\n</p>")
	f.Fuzz(func(t *testing.T, s string) {
		if parseDate(s).Location() != time.UTC {
			t.Error("a date is not in UTC")
		}
		if echoes(s, "") && !echoes(s, "more") || echoes("(x)"+s, "") {
			t.Error("an appearance is judged by something other than what it shows")
		}
		if joined, _ := joinLines([]byte(s)); utf8.ValidString(s) && bytes.Contains(joined, []byte(dividingHyphen)) {
			t.Errorf("the mark of a hyphen is left in %q", joined)
		}
		if clean := tidy([]byte(richText(s))); bytes.ContainsAny(clean, PageEnd+"\r\x00") {
			t.Errorf("a control character is left in %q", clean)
		}
	})
}

func BenchmarkOnePage(b *testing.B) {
	file := pdftest.Text(numbered(45))
	for b.Loop() {
		extracttest.Read(b, format, extracttest.Input(b, "a.pdf", file))
	}
}
