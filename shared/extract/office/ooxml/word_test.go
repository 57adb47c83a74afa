package ooxml_test

import (
	"fmt"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/office/ooxml"
)

const numberingPart = `<w:numbering>
	<w:abstractNum w:abstractNumId="1">
		<w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="upperRoman"/><w:lvlText w:val="Part %1"/></w:lvl>
		<w:lvl w:ilvl="1"><w:start w:val="1"/><w:pStyle w:val="Section"/><w:isLgl/><w:lvlText w:val="%1.%2"/></w:lvl>
	</w:abstractNum>
	<w:abstractNum w:abstractNumId="2"><w:numStyleLink w:val="Outline"/></w:abstractNum>
	<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>
	<w:num w:numId="2"><w:abstractNumId w:val="2"/></w:num>
	<w:num w:numId="3"><w:abstractNumId w:val="1"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num>
</w:numbering>`

const stylesPart = `<w:styles>
	<w:style w:styleId="Section"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>
	<w:style w:styleId="BoldSection"><w:basedOn w:val="Section"/></w:style>
	<w:style w:styleId="Outline"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>
	<w:style w:styleId="Titre1"><w:name w:val="heading 1"/></w:style>
	<w:style w:styleId="Greek"><w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr></w:style>
</w:styles>`

func wordDocument(body string) parts {
	return pkg("word/document.xml", "ms-word.document.macroEnabled.main+xml", parts{
		"word/document.xml": "<w:document>" + body + "</w:document>",
		"word/_rels/document.xml.rels": rels(
			link("footnotes", "footnotes.xml"), link("numbering", "numbering.xml"), link("styles", "styles.xml")),
		"word/numbering.xml": numberingPart,
		"word/styles.xml":    stylesPart,
		"word/footnotes.xml": "<w:footnotes/>",
	})
}

func paragraph(properties, text string) string {
	return "<w:p><w:pPr>" + properties + "</w:pPr>" + run(text) + "</w:p>"
}

func inList(id int) string { return fmt.Sprintf(`<w:numPr><w:numId w:val="%d"/></w:numPr>`, id) }

func TestAutomaticNumbers(t *testing.T) {
	first := paragraph(inList(1), "a")
	for _, c := range []struct{ name, second, want string }{
		{name: "the same list", second: paragraph(inList(1), "b"), want: "Part II b\n"},
		{name: "a list that is defined through a style", second: paragraph(inList(2), "b"), want: "Part II b\n"},
		{name: "a restart", second: paragraph(inList(3), "b") + paragraph(inList(3), "c"), want: "Part IX b\nPart X c\n"},
		{name: "an inherited style", second: paragraph(`<w:pStyle w:val="BoldSection"/>`, "b"), want: "1.1 b\n"},
		{name: "a style's number taken off", second: paragraph(`<w:pStyle w:val="Section"/>`+inList(0), "b"), want: "b\n"},
		{name: "a number that a tracked change took off", second: paragraph("<w:pPrChange>"+inList(1)+"</w:pPrChange>", "b"), want: "b\n"},
		{
			name:   "a deleted paragraph is not counted",
			second: paragraph(inList(1)+"<w:rPr><w:del/></w:rPr>", "") + paragraph(inList(1), "b"),
			want:   "Part II b\n",
		},
		{
			name:   "an empty hidden paragraph skips a number",
			second: paragraph(inList(1)+"<w:rPr><w:vanish/></w:rPr>", "") + paragraph(inList(1), "b"),
			want:   "Part III b\n",
		},
		{
			name:   "a text box has its own count",
			second: "<w:p><w:txbxContent>" + paragraph(inList(1), "box") + "</w:txbxContent></w:p>" + paragraph(inList(1), "b"),
			want:   "Part I box\nPart II b\n",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			readParts(t, ooxml.DOCX(), wordDocument(first+c.second)).WantText(t, "Part I a\n"+c.want)
		})
	}
}

func TestFootnoteNumbers(t *testing.T) {
	for _, c := range []struct{ name, settings, want string }{
		{name: "in the order of the references", want: "2 later\n1 earlier\n"},
		{name: "a style and a start", settings: `<w:numFmt w:val="lowerLetter"/><w:numStart w:val="3"/>`, want: "d later\nc earlier\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := wordDocument(`<w:footnoteReference w:id="7"/><w:footnoteReference w:id="4"/>
				<w:sectPr><w:footnotePr>` + c.settings + `</w:footnotePr></w:sectPr>`)
			p["word/footnotes.xml"] = `<w:footnotes>
				<w:footnote w:id="4"><w:p><w:footnoteRef/>` + run("later") + `</w:p></w:footnote>
				<w:footnote w:id="7"><w:p><w:footnoteRef/>` + run("earlier") + `</w:p></w:footnote></w:footnotes>`
			readParts(t, ooxml.DOCX(), p).WantText(t, c.want)
		})
	}
}

func TestFootnotesWhoseCountRestarts(t *testing.T) {
	for _, c := range []struct {
		name, restart, want string
		exception           evidence.Exception
	}{
		{name: "never", restart: "continuous", want: "i one\nii two\n3 three\n"},
		{name: "in each section", restart: "eachSect", want: "i one\nii two\n1 three\n"},
		{name: "on each page", restart: "eachPage", want: "i one\nii two\nthree\n", exception: evidence.Partial},
	} {
		t.Run(c.name, func(t *testing.T) {
			// The paragraph that holds a section's settings still belongs to that section.
			p := wordDocument(`<w:p><w:footnoteReference w:id="0"/></w:p>
				<w:p><w:pPr><w:sectPr><w:footnotePr><w:numFmt w:val="lowerRoman"/></w:footnotePr></w:sectPr></w:pPr>
				<w:footnoteReference w:id="1"/></w:p>
				<w:p><w:footnoteReference w:id="2"/></w:p>
				<w:sectPr><w:footnotePr><w:numRestart w:val="` + c.restart + `"/></w:footnotePr></w:sectPr>`)
			var notes string
			for id, text := range []string{"one", "two", "three"} {
				notes += fmt.Sprintf(`<w:footnote w:id="%d"><w:p><w:footnoteRef/>%s</w:p></w:footnote>`, id, run(text))
			}
			p["word/footnotes.xml"] = "<w:footnotes>" + notes + "</w:footnotes>"
			if got := readParts(t, ooxml.DOCX(), p); got.Text != c.want || got.Exception != c.exception {
				t.Errorf("got %q and %q", got.Text, got.Exception)
			}
		})
	}
}

func TestNumberingFields(t *testing.T) {
	field := func(instruction string) string {
		return "<w:fldChar/><w:instrText>" + instruction + "</w:instrText><w:fldChar/>"
	}
	for _, c := range []struct {
		name, xml, want string
		exception       evidence.Exception
	}{
		{
			name: "a deleted field is not counted",
			xml:  "<w:p><w:del>" + field("AUTONUM") + "</w:del>" + run("NO. ") + `<w:fldSimple w:instr="AUTONUM \s :"/></w:p>`,
			want: "NO. 1:\n",
		},
		{
			name: "under a heading",
			xml:  `<w:p><w:pPr><w:pStyle w:val="Titre1"/></w:pPr>` + field("AUTONUMLGL") + "</w:p><w:p>" + field("AUTONUMLGL") + "</w:p>",
			want: "1.\n1.1.\n",
		},
		{name: "an unknown list", xml: "<w:p>" + field("LISTNUM Clauses") + run("a") + "</w:p>", want: "a\n", exception: evidence.Partial},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := readParts(t, ooxml.DOCX(), wordDocument(c.xml)); got.Text != c.want || got.Exception != c.exception {
				t.Errorf("got %q and %q", got.Text, got.Exception)
			}
		})
	}
}

func TestSymbolsAndForms(t *testing.T) {
	form := func(data string) string { return "<w:fldChar><w:ffData>" + data + "</w:ffData></w:fldChar>" }
	const entries = `<w:listEntry w:val="Yes"/><w:listEntry w:val="No"/>`
	for _, c := range []struct{ name, xml, want string }{
		{name: "an inserted symbol", xml: `<w:sym w:font="Symbol" w:char="F06D"/>` + run("g"), want: "μg\n"},
		{name: "a symbol of an unknown font keeps its place", xml: `<w:sym w:font="Marks" w:char="F06D"/>` + run("g"), want: "\uf06dg\n"},
		{name: "a run's font", xml: `<w:r><w:rFonts w:ascii="Symbol"/><w:t>m</w:t></w:r>` + run("g"), want: "μg\n"},
		{name: "a style's font", xml: `<w:r><w:rStyle w:val="Greek"/><w:t>m</w:t></w:r>` + run("g"), want: "μg\n"},
		{name: "the font of the paragraph's mark", xml: `<w:pPr><w:rFonts w:ascii="Symbol"/></w:pPr>` + run("mg"), want: "mg\n"},
		{name: "a SYMBOL field", xml: `<w:instrText>SYMBOL 179 \f "Symbol" \s 10</w:instrText><w:fldChar/>`, want: "≥\n"},
		{name: "a ticked box", xml: form(`<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>`), want: "☒\n"},
		{name: "a box ticked by default", xml: form(`<w:checkBox><w:default w:val="1"/></w:checkBox>`), want: "☒\n"},
		{name: "a box that was cleared", xml: form(`<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>`), want: "☐\n"},
		{name: "a choice", xml: run("Paid: ") + form(`<w:result w:val="1"/>`+entries), want: "Paid: No\nYes\n"},
		{name: "a choice left at its first entry", xml: run("Paid: ") + form(entries), want: "Paid: Yes\nNo\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			readParts(t, ooxml.DOCX(), wordDocument("<w:p>"+c.xml+"</w:p>")).WantText(t, c.want)
		})
	}
}

func TestPageCountIsKeptOnlyIfTheTextAgrees(t *testing.T) {
	line := paragraph("", strings.Repeat("word ", 20))
	for _, c := range []struct {
		name, body   string
		stored, want int64
	}{
		{name: "a note on one page", body: line, stored: 1, want: 1},
		{name: "a document that was never laid out", body: strings.Repeat(line, 30), stored: 1, want: 0},
		{name: "a count that fits", body: strings.Repeat(line, 100), stored: 3, want: 3},
		{name: "too much text for the count", body: strings.Repeat(line, 1000), stored: 3, want: 0},
		{name: "too many page breaks", body: strings.Repeat(`<w:p><w:br w:type="page"/></w:p>`, 3), stored: 3, want: 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := wordDocument(c.body)
			p["docProps/core.xml"] = fmt.Sprintf("<Properties><Pages>%d</Pages></Properties>", c.stored)
			if got := readParts(t, ooxml.DOCX(), p).Metadata.Pages; got != c.want {
				t.Errorf("%d pages, want %d", got, c.want)
			}
		})
	}
}
