package ooxml_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/internal/zippackage/ziptest"
	"custody/shared/extract/office/ole"
	"custody/shared/extract/office/ooxml"
	"custody/shared/testkit/extracttest"
)

type parts = map[string]string

type relationship struct{ role, target string }

func link(role, target string) relationship { return relationship{role: role, target: target} }

// rels gives the relationships the ids r0, r1 and so on.
func rels(all ...relationship) string {
	const element = `<Relationship Id="r%d" Type="http://purl.oclc.org/ooxml/officeDocument/relationships/%s" Target="%s"/>`
	out := "<Relationships>"
	for i, rel := range all {
		out += fmt.Sprintf(element, i, rel.role, rel.target)
	}
	return out + "</Relationships>"
}

func pkg(main, contentType string, p parts) parts {
	p["[Content_Types].xml"] = `<Types><Override PartName="/` + main + `" ContentType="application/vnd.` + contentType + `"/></Types>`
	p["_rels/.rels"] = rels(link("officeDocument", main), link("core-properties", "docProps/core.xml"))
	p["docProps/core.xml"] = `<c><dc:creator>Ada</dc:creator><dc:title>R&amp;D</dc:title><t:created>2020-01-02T03:04:05</t:created></c>`
	return p
}

func run(text string) string { return "<w:r><w:t>" + text + "</w:t></w:r>" }

func document(paragraph string) parts {
	return pkg("word/document.xml", "ms-word.document.macroEnabled.main+xml", parts{
		"word/document.xml":            "<w:document><w:p>" + paragraph + "</w:p></w:document>",
		"word/_rels/document.xml.rels": rels(link("styles", "styles.xml")),
		"word/styles.xml":              `<w:styles><w:style w:styleId="Secret"><w:vanish/></w:style></w:styles>`,
	})
}

func workbook() parts {
	return pkg("xl/workbook.xml", "ms-excel.sheet.macroEnabled.main+xml", parts{
		"xl/workbook.xml": `<workbook><workbookPr date1904="1"/><sheet name="Fees" state="veryHidden" r:id="r0"/></workbook>`,
		"xl/_rels/workbook.xml.rels": rels(
			link("worksheet", "sheet1.xml"),
			link("sharedStrings", "sharedStrings.xml"),
			link("styles", "styles.xml"),
			link("person", "p.xml")),
		"xl/styles.xml": `<s><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/>
			<cellStyleXfs><xf/></cellStyleXfs><xf/><xf numFmtId="164"/></s>`,
		"xl/sharedStrings.xml": `<sst><si><r><t>re</t></r><r><t>bate_x000D_due</t></r></si><si><t>remnant</t></si></sst>`,
		"xl/sheet1.xml": `<w><row><c t="s"><v>0</v></c><c s="1"><f>A1</f><v>1</v></c><c t="b"><v>1</v></c></row>
			<row><c t="inlineStr"><is><t>inline</t></is></c><c><f>B1*2</f></c></row>
			<headerFooter><oddHeader>&amp;L&amp;"Arial"&amp;12left&amp;Rright</oddHeader></headerFooter></w>`,
		"xl/_rels/sheet1.xml.rels": rels(link("comments", "c.xml"), link("threadedComment", "t.xml")),
		"xl/p.xml":                 `<l><person displayName="Bo" id="b"/></l>`,
		"xl/t.xml":                 `<l><threadedComment id="1" personId="b"><text>thread</text></threadedComment></l>`,
		"xl/c.xml": `<l><author>tc=1</author><author>Cy</author><comment authorId="0"><text><t>copy</t></text></comment>
			<comment authorId="1"><text><t>note</t></text></comment></l>`,
	})
}

func binaryWorkbook() parts {
	record := func(kind, data string) string { return kind + string([]byte{byte(len(data))}) + data }
	const zero = "\x00\x00\x00\x00"
	return pkg("xl/workbook.bin", "ms-excel.sheet.binary.macroEnabled.main", parts{
		"xl/workbook.bin":            record("\x9c\x01", "\x01\x00\x00\x00"+zero+"\x02\x00\x00\x00r\x000\x00\x01\x00\x00\x00S\x00"),
		"xl/_rels/workbook.bin.rels": rels(link("worksheet", "sheet1.bin"), link("sharedStrings", "s.bin")),
		"xl/s.bin":                   record("\x13", "\x00\x02\x00\x00\x00h\x00i\x00"),
		"xl/sheet1.bin":              record("\x07", zero+zero+zero) + record("\x02", zero+zero+"\xf7\x01\x00\x00"),
	})
}

func presentation() parts {
	text := func(s string) string { return "<a:p><a:r><a:t>" + s + "</a:t></a:r></a:p>" }
	return pkg("ppt/presentation.xml", "openxmlformats-officedocument.presentationml.slideshow.main+xml", parts{
		"ppt/presentation.xml": `<p><sldId id="9" r:id="r1"/><sldId id="8" r:id="r0"/></p>`,
		"ppt/_rels/presentation.xml.rels": rels(
			link("slide", "a.xml"),
			link("slide", "b.xml"),
			link("slideMaster", "m.xml"),
			link("commentAuthors", "who.xml")),
		"ppt/a.xml": `<sld show="0">` + text("second") + `</sld>`,
		"ppt/b.xml": `<sld>` + text("first") + `</sld>`,
		"ppt/_rels/b.xml.rels": rels(
			link("slide", "a.xml"),
			link("notesSlide", "n.xml"),
			link("comments", "c.xml"),
			link("chart", "ch.xml"),
			link("diagramData", "d.xml")),
		"ppt/n.xml":   `<notes>` + text("spoken") + `</notes>`,
		"ppt/d.xml":   `<d>` + text("smart") + `</d>`,
		"ppt/ch.xml":  `<c><formatCode>0%</formatCode><v>0.5</v></c>`,
		"ppt/who.xml": `<l><cmAuthor id="0" name="Di"/></l>`,
		"ppt/c.xml":   `<l><cm authorId="0"><text>remark</text></cm></l>`,
		"ppt/m.xml":   `<m><sp><ph type="title"/>` + text("prompt") + `</sp><sp>` + text("Confidential") + `</sp></m>`,
	})
}

func readParts(t *testing.T, format extract.Format, p parts) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, format, extracttest.Input(t, "misnamed.txt", ziptest.Build(t, p)))
}

func expect(t *testing.T, got extracttest.Result, text string, hidden bool) {
	t.Helper()
	if got.Text != text || got.Metadata.HiddenContent != hidden || got.Exception != "" {
		t.Errorf("got %q, hidden %v, %q; want %q, hidden %v", got.Text, got.Metadata.HiddenContent, got.Detail, text, hidden)
	}
}

func TestParagraphs(t *testing.T) {
	box := "<w:txbxContent><w:p>" + run("box") + "</w:p></w:txbxContent>"
	for _, c := range []struct {
		name, xml, want string
		hidden          bool
	}{
		{name: "runs", xml: run("con") + run("trol") + "<w:tab/>" + run("x"), want: "control\tx\n"},
		{
			name: "tracked change",
			xml: run("con") + "<w:del><w:delText>tr</w:delText></w:del><w:del><w:delText>act</w:delText></w:del>" +
				"<w:ins>" + run("trol") + "</w:ins>",
			want:   "control\ntract\n",
			hidden: true,
		},
		{
			name:   "reviser",
			xml:    strings.Repeat(`<w:ins w:author="Bo">`+run("a")+"</w:ins>", 2),
			want:   "aa\nRevised by: Bo\n",
			hidden: true,
		},
		{
			name: "text box",
			xml:  run("wo") + "<AlternateContent><Choice>" + box + "</Choice><Fallback>" + box + "</Fallback></AlternateContent>" + run("rd"),
			want: "word\nbox\n",
		},
		{
			name: "field",
			xml:  `<w:instrText>HYPERLINK "https://a.example"</w:instrText><w:fldChar/>` + run("here"),
			want: "here\nhttps://a.example\n",
		},
		{name: "hidden run", xml: "<w:r><w:vanish/><w:t>x</w:t></w:r>", want: "x\n", hidden: true},
		{name: "hidden style", xml: `<w:r><w:rStyle w:val="Secret"/><w:t>x</w:t></w:r>`, want: "x\n", hidden: true},
		{name: "hidden mark", xml: "<w:pPr><w:vanish/></w:pPr>" + run("x"), want: "x\n"},
	} {
		t.Run(c.name, func(t *testing.T) { expect(t, readParts(t, ooxml.DOCX(), document(c.xml)), c.want, c.hidden) })
	}
}

func fullDocument() parts {
	p := document(run("body"))
	p["word/_rels/document.xml.rels"] = rels(
		link("footnotes", "f.xml"),
		link("header", "/word/h.xml"),
		link("comments", "c.xml"),
		link("aFChunk", "chunk.xml"),
		link("oleObject", "oleObject1.bin"))
	p["word/h.xml"] = "\xff\xfe<\x00t\x00>\x00h\x00<\x00/\x00t\x00>\x00"
	p["word/f.xml"] = "<f>" + run("foot") + "</f>"
	p["word/c.xml"] = `<c><w:comment w:author="Bo"><w:p>` + run("why") + "</w:p></w:comment></c>"
	p["word/chunk.xml"] = "<chunk/>"
	p["word/oleObject1.bin"] = string(ole.Build(map[string][]byte{"CONTENTS": []byte("%PDF-1.4")}))
	p["word/stowaway.txt"] = "stowaway"
	return p
}

func TestEveryPartIsAccountedFor(t *testing.T) {
	got := readParts(t, ooxml.DOCX(), fullDocument())
	expect(t, got, "body\nh\nfoot\nBo\nwhy\n", true)
	children := got.ChildPaths()
	if want := []string{"word/chunk.xml", "oleObject1.pdf", "word/stowaway.txt", "word/styles.xml"}; !slices.Equal(children, want) {
		t.Errorf("children %q, want %q", children, want)
	}
	if m := got.Metadata; m.Author != "Ada" || m.Title != "R&D" || !m.Created.Equal(time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)) ||
		m.MediaType != "application/vnd.ms-word.document.macroEnabled.12" {
		t.Errorf("metadata %+v", m)
	}
}

func TestAnotherVendorsPartIsAChild(t *testing.T) {
	p := document(run("body"))
	p["word/_rels/styles.xml.rels"] = `<l><Relationship Type="urn:vendor/notes" Target="notes.xml"/></l>`
	p["word/notes.xml"] = "<note>private</note>"
	if got := readParts(t, ooxml.DOCX(), p); len(got.Children) != 1 || string(got.Children[0].Data) != p["word/notes.xml"] {
		t.Errorf("children %+v", got.Children)
	}
}

func TestPropertiesFollowTheText(t *testing.T) {
	p := document(run("body"))
	p["_rels/.rels"] = rels(link("core-properties", "core.xml"), link("custom-properties", "custom.xml"))
	p["core.xml"] = `<c><dc:subject>Merger</dc:subject><cp:keywords/><cp:lastModifiedBy>Bo</cp:lastModifiedBy></c>`
	p["custom.xml"] = `<l><property name="Client"><lpwstr>Acme</lpwstr></property>
		<property name="Key">` + strings.Repeat("QQ", 400) + `</property></l>`
	expect(t, readParts(t, ooxml.DOCX(), p), "body\nSubject: Merger\nLast saved by: Bo\nClient: Acme\n", false)
}

func TestWorkbooks(t *testing.T) {
	expect(t, readParts(t, ooxml.XLSX(), workbook()),
		"Fees\nrebate due\t1904-01-02\tTRUE\ninline\t=B1*2\nleft right\nBo\nthread\nCy\nnote\nremnant\n", true)
	expect(t, readParts(t, ooxml.XLSX(), binaryWorkbook()), "S\nhi\t1.25\n", true)
}

func TestRowsAndColumnsOutOfSight(t *testing.T) {
	for element, hidden := range map[string]bool{
		`<col width="0"/>`:   true,
		`<row ht="0"/>`:      true,
		`<row hidden="1"/>`:  true,
		`<col width="0.5"/>`: false,
	} {
		p := pkg("xl/workbook.xml", "ms-excel.sheet.macroEnabled.main+xml", parts{
			"xl/workbook.xml":            `<workbook><sheet name="S" r:id="r0"/></workbook>`,
			"xl/_rels/workbook.xml.rels": rels(link("worksheet", "sheet1.xml")),
			"xl/sheet1.xml":              "<w>" + element + "<c><v>1</v></c></w>",
		})
		if got := readParts(t, ooxml.XLSX(), p); got.Metadata.HiddenContent != hidden {
			t.Errorf("%s: hidden is %v", element, !hidden)
		}
	}
}

func TestPresentation(t *testing.T) {
	got := readParts(t, ooxml.PPTX(), presentation())
	expect(t, got, "first\nspoken\nDi\nremark\n50%\nsmart\nsecond\nConfidential\n", true)
	if got.Metadata.Pages != 2 {
		t.Errorf("%d pages, want 2", got.Metadata.Pages)
	}
}

func TestDamageKeepsTheRest(t *testing.T) {
	for _, lost := range []string{"xl/sheet1.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/c.xml"} {
		p := workbook()
		delete(p, lost)
		if got := readParts(t, ooxml.XLSX(), p); got.Exception != evidence.Corrupt || !strings.Contains(got.Text, "rebate") {
			t.Errorf("without %s: %q, %q", lost, got.Exception, got.Text)
		}
	}
	data := ziptest.Build(t, document(run("kept")+run("gone")))
	got := extracttest.Read(t, ooxml.DOCX(), extracttest.Input(t, "cut", data[:bytes.Index(data, []byte("gone"))]))
	if got.Exception != evidence.Corrupt || got.Text != "kept\n" {
		t.Errorf("truncated: %q, %q", got.Exception, got.Text)
	}
}

func TestZipOfLookalikesIsNotClaimed(t *testing.T) {
	data := ziptest.Build(t, parts{"word/document.xml": "<a/>"})
	if _, ok := ooxml.DOCX().Sniff(extracttest.Input(t, "a.docx", data)); ok {
		t.Error("a plain ZIP was taken for a document")
	}
}

func FuzzPackage(f *testing.F) {
	extracttest.Fuzz(f, ooxml.DOCX(), ziptest.Build(f, fullDocument()))
}

// FuzzPart mutates one part, which the ZIP's checksums keep FuzzPackage from doing.
func FuzzPart(f *testing.F) {
	packages := []parts{fullDocument(), workbook(), binaryWorkbook(), presentation(), agenda(), visioDrawing()}
	packages = append(packages, wordDocument(paragraph(inList(3), "a")+paragraph(`<w:pStyle w:val="BoldSection"/>`, "b")))
	for i, p := range packages {
		for _, name := range slices.Sorted(maps.Keys(p)) {
			f.Add(uint8(i), name, p[name])
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, name, content string) {
		p := maps.Clone(packages[int(which)%len(packages)])
		if _, ok := p[name]; ok {
			p[name] = content
		}
		in := extracttest.Input(t, "fuzz", ziptest.Build(t, p))
		for _, format := range []extract.Format{ooxml.DOCX(), ooxml.XLSX(), ooxml.PPTX(), ooxml.VSDX()} {
			if _, ok := format.Sniff(in); ok {
				extracttest.Read(t, format, in)
			}
		}
	})
}

func BenchmarkWorksheet(b *testing.B) {
	p := workbook()
	const row = `<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" s="1"><v>45000</v></c></row>`
	p["xl/sheet1.xml"] = "<w>" + strings.Repeat(row, 50_000) + "</w>"
	data := ziptest.Build(b, p)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		extracttest.Read(b, ooxml.XLSX(), extracttest.Input(b, "big", data))
	}
}
